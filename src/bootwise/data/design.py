"""The options that say how rows are grouped and drawn, read against one table."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bootwise.arrays import Array, Flags, Floats, Ints
from bootwise.data.containers import Container, wrap
from bootwise.data.factors import Factor, factorize
from bootwise.data.table import Table, check_aligned
from bootwise.messages import counted, listing

ROLES = ("by", "strata", "cluster", "frequencies")


@dataclass(frozen=True)
class Design:
    """A table and, for each of its rows, the group, stratum, cluster and frequency."""

    table: Table
    by: Factor | None = None
    strata: Factor | None = None
    cluster: Factor | None = None
    frequencies: Floats | None = None
    pseudo_counts: Floats | None = None

    def take(self, rows: Ints, table: Table) -> "Design":
        """The design of `table`, whose rows stand for these rows of ours."""
        factors = (self.by, self.strata, self.cluster)
        by, strata, cluster = (None if each is None else each.take(rows) for each in factors)
        return Design(table, by, strata, cluster)


@dataclass(frozen=True)
class Key:
    """One column that an option refers to."""

    role: str
    container: Container
    name: Hashable | None  # in the data; None for an array given beside it

    @property
    def title(self) -> str:
        return self.role if self.name is None else f"{self.role} column {self.name!r}"


def read_keys(table: Table, options: dict[str, Any]) -> list[Key]:
    keys = [key for role in ROLES for key in _keys(table, role, options[role])]
    if keys:
        data = [("data", container) for container in table.containers]
        check_aligned([*data, *((key.title, key.container) for key in keys)])
    if sum(key.role == "frequencies" for key in keys) > 1:
        raise ValueError("frequencies must be one column, with a count for each row.")
    return keys


def _keys(table: Table, role: str, given: Any) -> Iterator[Key]:
    if given is None:
        return
    if np.isscalar(given):
        yield Key(role, table.select(given).containers[0], given)
    elif isinstance(given, list | tuple) and _lists_keys(table, given):
        if not given:
            raise ValueError(f"{role} is an empty list. Leave it out, or name a column.")
        for each in given:
            yield from _keys(table, role, each)
    else:
        container = wrap(given, role)
        for name in container.names:
            yield Key(role, container.select([name], flat=True), None)


def _lists_keys(table: Table, given: Sequence[Any]) -> bool:
    """Whether a list holds column names or whole columns, rather than one label a row."""
    if len(given) == table.n_rows:
        names = all(isinstance(each, str) and each in table for each in given)
        return names and len(set(given)) == len(given)
    # A misspelt name should be reported as one, and labels of the wrong length as that.
    may_be_names = len(table.names) > 1 and len(given) < len(table.names)
    return all(
        each in table or not np.isscalar(each) or (isinstance(each, str) and may_be_names)
        for each in given
    )


def cluster_columns(table: Table, keys: Sequence[Key]) -> tuple[Hashable, ...]:
    """The columns that hold cluster labels, named or given as values; the finest first."""
    found: dict[Hashable, Array] = {}
    for key in keys:
        if key.role == "cluster":
            labels = key.container.values(key.container.names[0])
            for name in table.names if key.name is None else [key.name]:
                if name in table and np.array_equal(table.values(name), labels):
                    found[name] = labels
    if len(found) < 2:
        return tuple(found)
    return tuple(sorted(found, key=lambda name: -factorize([found[name]]).size))


def complete_rows(
    table: Table, columns: Sequence[Hashable], keys: Sequence[Key], nan_policy: str, hint: str
) -> Flags | None:
    """The rows with nothing missing, or None if that is all of them."""
    if nan_policy == "propagate":
        columns = ()
    masks = [(table.describe(name), table.missing(name)) for name in columns]
    masks += [(key.title, key.container.missing(key.container.names[0])) for key in keys]
    masks = [(title, mask) for title, mask in masks if mask.any()]
    if masks and nan_policy != "omit":
        title, mask = masks[0]
        raise ValueError(
            f"Found {counted(int(mask.sum()), 'missing value')} (NaN or null) in {title}, the "
            f"first at position {mask.argmax():,}. Pass nan_policy='omit' to drop such rows{hint}."
        )
    return ~np.any([mask for _, mask in masks], axis=0) if masks else None


def read_design(
    table: Table, keys: Sequence[Key], kept: Ints | None, keep_unseen: bool = False
) -> Design:
    """Code the keys of the rows that are kept, by default without those of frequency 0."""
    if not keys and kept is None and table.n_rows:
        return Design(table)

    def columns(role: str) -> list[Table]:
        tables = [Table([key.container]) for key in keys if key.role == role]
        return tables if kept is None else [each.take(kept) for each in tables]

    def factor(role: str) -> Factor | None:
        own = [(each.containers[0], each.names[0]) for each in columns(role)]
        if not own:
            return None
        values = [container.values(name) for container, name in own]
        if role != "by":
            return factorize(values)
        orders = [container.label_order(name) for container, name in own]
        return factorize(
            values, [v if o is None else o for v, o in zip(values, orders, strict=True)]
        )

    frequencies = next((_counts(each) for each in columns("frequencies")), None)
    if frequencies is not None and not (keep_unseen or frequencies.all()):
        present = np.flatnonzero(frequencies)
        return read_design(table, keys, present if kept is None else kept[present])
    design = Design(table if kept is None else table.take(kept), frequencies=frequencies)
    if design.table.n_rows == 0:
        raise ValueError("Need at least 2 rows to resample, but data has 0.")
    design = replace(design, by=factor("by"), strata=factor("strata"), cluster=factor("cluster"))
    _check_nested(design)
    return design


def _counts(column: Table) -> Floats:
    counts = column.numbers(column.names[0])
    wrong = (counts < 0) | (counts != np.floor(counts))
    if wrong.any():
        raise ValueError(
            f"frequencies must be whole counts of 0 or more, but holds {counts[wrong][0]:g}. "
            "For sampling weights w, use the 'ratio' of the columns w * x and w."
        )
    if counts.sum() > 1e15:
        raise ValueError(f"frequencies add up to {counts.sum():.3g}; the limit is 1e15.")
    return counts


def _check_nested(design: Design) -> None:
    cluster, strata = design.cluster, design.strata
    if cluster is None or strata is None:
        return
    astray = cluster.per_level(strata.codes)[cluster.codes] != strata.codes
    if astray.any():
        label = cluster.labels()[cluster.codes[astray.argmax()]]
        raise ValueError(
            f"Cluster {listing(label)} has rows in more than one stratum. If cluster labels "
            "start again in each stratum, give both columns: cluster=[stratum, cluster]."
        )
