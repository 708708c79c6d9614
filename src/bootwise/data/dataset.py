"""From the user's data and options to checked, independent parts."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import narwhals as nw
import numpy as np

from bootwise.data.categories import add_pseudo_counts
from bootwise.data.containers import Container, wrap
from bootwise.data.design import (
    ROLES,
    Design,
    Key,
    cluster_columns,
    complete_rows,
    read_design,
    read_keys,
)
from bootwise.data.factors import factorize
from bootwise.data.parts import Part, Units
from bootwise.data.reshape import REDUCTIONS, pool_rows, reduce_clusters, repeat_rows
from bootwise.data.split import split
from bootwise.data.table import Table, check_aligned
from bootwise.messages import choose, counted, listing, warn

Columns = Hashable | list[Hashable] | None


@dataclass(frozen=True)
class DataOptions:
    """The data options of the entry points, as the user gave them."""

    columns: Any = None
    by: Any = None
    paired: bool | None = None
    strata: Any = None
    cluster: Any = None
    per_cluster: str | None = None
    frequencies: Any = None
    nan_policy: str = "raise"
    pseudo_counts: Any = None


@dataclass(frozen=True)
class Use:
    """What one statistic asks of the data."""

    columns: Columns  # None for the call's
    numeric: bool  # it reads columns as numbers, and never sees the user's own objects
    pairs: bool  # it takes the samples of a tuple as paired columns
    has_truth: bool = False  # its first column is the truth, which is often the stratum too


@dataclass(frozen=True)
class Dataset:
    parts: list[Part]
    columns: list[list[Columns]]  # for each independent sample, each statistic's selection
    sources: list[int]  # for each part, which of the independent samples it came from
    levels: tuple[str, ...]  # what the entries of a sample's label stand for
    several: bool  # the data were several independent samples
    unit: str
    n_dropped: int
    backend: nw.Implementation


def prepare(data: Any, options: DataOptions, uses: Sequence[Use], *, as_rows: bool) -> Dataset:
    """Check and arrange the data. With `as_rows`, no row stands for several."""
    options = checked(options, uses)
    tables = _tables(data, options, uses)
    several = None not in tables
    parts, columns, sources, n_dropped = [], [], [], 0
    for source, (title, table) in enumerate(tables.items()):
        own = _for_sample(options, source, len(tables)) if several else options
        keys = read_keys(table, {role: getattr(own, role) for role in ROLES})
        table, selections = _selections(table, own, keys, uses)
        numeric = all(use.numeric for use in uses)
        named = () if numeric else cluster_columns(table, keys)
        design, dropped = _design(table, own, keys, selections, numeric=numeric)
        n_dropped += dropped
        design = _reshaped(design, own, selections, numeric=numeric, as_rows=as_rows)
        found = split(design, (title,) if several else (), named)
        parts += found
        sources += [source] * len(found)
        columns.append(selections)
    unit = "row" if options.cluster is None else "cluster"
    for part in parts:
        for sample in part.samples:
            check_enough(sample.label, part.n_units(sample), part.units, unit)
    levels = level_names([key.name for key in keys if key.role == "by"], several)
    return Dataset(parts, columns, sources, levels, several, unit, n_dropped, table.backend)


def checked(options: DataOptions, uses: Sequence[Use]) -> DataOptions:
    if options.paired not in (None, True, False):
        raise TypeError(f"paired must be True or False, not {options.paired!r}.")
    if options.nan_policy != "raise":
        policy = choose("nan_policy", options.nan_policy, ("raise", "omit", "propagate"))
        if policy == "propagate" and (options.per_cluster or any(use.numeric for use in uses)):
            raise ValueError(
                "nan_policy='propagate' hands missing values to your own function. Built-in "
                "statistics and per_cluster need nan_policy='raise' or 'omit'."
            )
        options = replace(options, nan_policy=policy)
    if options.per_cluster is None:
        return options
    if options.cluster is None:
        raise ValueError("per_cluster needs cluster, to say which rows belong together.")
    return replace(options, per_cluster=choose("per_cluster", options.per_cluster, REDUCTIONS))


def _tables(data: Any, options: DataOptions, uses: Sequence[Use]) -> dict[Hashable, Table]:
    """Each independent sample by its title, or the only table under None."""
    if not isinstance(data, tuple | Mapping):
        if isinstance(data, list) and data and hasattr(data[0], "__len__") and np.ndim(data[0]):
            raise TypeError(
                "A list of lists or arrays could be several samples or the rows of one. Write "
                "tuple(data) for several samples, or np.array(data) for rows."
            )
        return {None: Table([wrap(data)])}
    members = list(data.values() if isinstance(data, Mapping) else data)
    if not members or any(np.isscalar(member) for member in members):
        raise TypeError("A tuple or dict holds several samples. For one sample, pass a list.")
    containers = [wrap(member, "Each sample") for member in members]
    titles = list(data) if isinstance(data, Mapping) else _titles(containers)
    if len(containers) == 1 and isinstance(data, tuple):
        return {None: Table(containers)}
    if not _is_paired(containers, options.paired, uses):
        return {title: Table([each]) for title, each in zip(titles, containers, strict=True)}
    check_aligned((f"sample {t!r}", each) for t, each in zip(titles, containers, strict=True))
    return {None: Table(containers, titles)}


def _titles(containers: Sequence[Container]) -> list[Hashable]:
    names = [each.names[0] for each in containers if each.is_flat and each.names != (0,)]
    return names if len(set(names)) == len(containers) else list(range(len(containers)))


def _is_paired(containers: Sequence[Container], paired: bool | None, uses: Sequence[Use]) -> bool:
    has_flat = any(each.is_flat for each in containers)
    if any(use.has_truth or (use.pairs and has_flat) for use in uses):
        if paired is False:
            raise ValueError("This statistic needs paired samples. Leave out paired=False.")
        return True
    if paired is None and len(containers) > 1 and len(set(map(len, containers))) == 1:
        raise ValueError(
            "The samples have equal length, so they may or may not be paired. Pass paired=True "
            "if row i of each is the same subject, or paired=False if they are independent."
        )
    return bool(paired)


def _for_sample(options: DataOptions, source: int, n_samples: int) -> DataOptions:
    """Independent samples take column names, or a tuple with one array for each."""
    own = {}
    for role in ROLES:
        given = getattr(options, role)
        names = given if isinstance(given, list | tuple) else [given]
        if isinstance(given, tuple) and len(given) == n_samples:
            own[role] = given[source]
        elif given is not None and not all(isinstance(key, str) for key in names):
            raise ValueError(
                f"With independent samples, {role} must be a column name or a tuple of "
                f"{n_samples} arrays, one for each sample."
            )
    return replace(options, **own)


def _selections(
    table: Table, options: DataOptions, keys: Sequence[Key], uses: Sequence[Use]
) -> tuple[Table, list[Columns]]:
    """The columns that each statistic reads; None for the whole of the user's objects."""
    columns = options.columns
    if getattr(columns, "shape", ())[:1] == (table.n_rows,) and not _are_names(table, columns):
        values = wrap(columns, "columns")
        check_aligned([("data", table.containers[0]), ("columns", values)])
        table, columns = Table([values]), None
    selections: list[Columns] = []
    for use in uses:
        chosen = columns if use.columns is None else use.columns
        if chosen is not None:
            if use.columns is not None and getattr(chosen, "shape", ())[:1] == (table.n_rows,):
                raise TypeError("In (statistic, columns), give column names instead of an array.")
            chosen = chosen if np.isscalar(chosen) or chosen in table else _names(chosen)
            table.select(chosen)
        else:
            # A function may read the group or the stratum, but not count frequencies twice.
            reads_all = not (use.numeric or options.per_cluster)
            hidden = {key.name for key in keys if key.role == "frequencies" or not reads_all}
            if use.numeric or options.per_cluster or hidden - {None}:
                chosen = [name for name in table.names if name not in hidden]
            if use.has_truth and isinstance(chosen, list):
                chosen = _with_truth(table, keys, chosen)
            if chosen == []:
                raise ValueError("The data have no column left for the statistic to use.")
        selections.append(chosen)
    return table, selections


def _with_truth(table: Table, keys: Sequence[Key], chosen: list[Hashable]) -> list[Hashable]:
    """Hiding a first column that is the stratum would put a model in the truth's place."""
    first = table.names[0]
    if not any(key.role == "strata" and key.name == first for key in keys):
        return chosen
    if len(chosen) > 1:
        raise ValueError(
            f"{first!r} gives the strata, and may or may not be the truth. Name the truth and "
            "then the models with columns."
        )
    return [first, *chosen]


def _names(columns: Any) -> list[Hashable]:
    names = list(columns.tolist() if isinstance(columns, np.ndarray) else columns)
    if any(np.ndim(name) and not isinstance(name, tuple) for name in names):
        raise TypeError("columns must list names. To use several arrays, pass them as the data.")
    return names


def _are_names(table: Table, columns: Any) -> bool:
    """Whether an array with an entry for each row names columns, as 0/1 values might seem to."""
    names = np.ravel(columns)[: len(table.names) + 1].tolist()
    return all(name in table for name in names) and len(set(names)) == len(names)


def used_columns(table: Table, selections: Sequence[Columns]) -> list[Hashable]:
    names = (table.names if each is None else as_list(each) for each in selections)
    return list(dict.fromkeys(name for each in names for name in each))


def as_list(columns: Columns) -> list[Hashable]:
    return columns if isinstance(columns, list) else [columns]


def _design(
    table: Table,
    options: DataOptions,
    keys: Sequence[Key],
    selections: Sequence[Columns],
    *,
    numeric: bool,
) -> tuple[Design, int]:
    used = used_columns(table, selections)
    if len(used) < len(table.names):
        table = table.select(used)
    hint = "" if numeric else ", 'propagate' to keep them, or name the columns that are needed"
    complete = complete_rows(table, used, keys, options.nan_policy, hint)
    kept = None if complete is None else np.flatnonzero(complete)
    keep_unseen = options.pseudo_counts is not None and options.cluster is None
    design = read_design(table, keys, kept, keep_unseen)
    if kept is None:
        return design, 0
    _warn_of_lost_groups(design, [key for key in keys if key.role == "by"])
    return design, table.n_rows - len(kept)


def _warn_of_lost_groups(design: Design, by: Sequence[Key]) -> None:
    if design.by is None:
        return
    columns = [(key.container, key.container.names[0]) for key in by]
    labelled = np.flatnonzero(~np.any([each.missing(name) for each, name in columns], axis=0))
    every = factorize([each.subset(labelled).values(name) for each, name in columns])
    left = set(design.by.labels())
    warn_of_lost([each for each in every.labels() if each not in left])


def warn_of_lost(groups: Sequence[tuple[Hashable, ...]]) -> None:
    if lost := [each[0] if len(each) == 1 else each for each in groups]:
        warn(f"No complete row is left in group {listing(lost)}, so it has no result.")


def _reshaped(
    design: Design,
    options: DataOptions,
    selections: Sequence[Columns],
    *,
    numeric: bool,
    as_rows: bool,
) -> Design:
    columns = used_columns(design.table, selections)
    if options.pseudo_counts is None or design.cluster is not None:
        design = repeat_rows(design, required=as_rows or not numeric or design.cluster is not None)
    if options.per_cluster is not None:
        design = reduce_clusters(design, columns, options.per_cluster)
    if options.pseudo_counts is not None:
        design = pool_rows(design, columns) if numeric else design
        return add_pseudo_counts(design, columns, options.pseudo_counts)
    if not numeric:  # the result keeps these objects, so the user's later edits must not show
        return replace(design, table=design.table.take(np.arange(design.table.n_rows)))
    return design if as_rows else pool_rows(design, columns)


def check_enough(label: tuple[Hashable, ...], count: int, units: Units, unit: str) -> None:
    """A sample has `count` of its part's `units`."""
    where = f"group {listing(label)}" if label else "data"
    if count < 2:
        remedy = " Leave that group out, or merge it with another." * bool(label)
        raise ValueError(f"Need at least 2 {unit}s to resample, but {where} has {count}.{remedy}")
    if units.total == len(units.sizes):
        raise ValueError(
            f"Each of the {counted(units.total, unit)} of {where} is a stratum of its "
            "own, so no resample can differ. Use coarser strata."
        )


def level_names(by: Sequence[Hashable | None], several: bool) -> tuple[str, ...]:
    if several + len(by) == 1:
        return ("group",)
    names = [f"by{i}" if name is None else str(name) for i, name in enumerate(by)]
    taken = ("statistic", "column", "output", *("group",) * several)
    return ("group",) * several + tuple(name + "_" * (name in taken) for name in names)
