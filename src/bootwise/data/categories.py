"""Pseudo-counts: a prior on discrete data, as extra rows that were observed 0 times."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from bootwise.arrays import Array, Floats
from bootwise.data.design import Design
from bootwise.data.factors import factorize

MAX_PSEUDO_ROWS = 1_000_000
_MOST_SEEN_ONCE = 10


def add_pseudo_counts(design: Design, columns: Sequence[Hashable], given: Any) -> Design:
    """Give every category its pseudo-count in each stratum of each group."""
    if design.cluster is not None:
        raise ValueError("pseudo_counts apply to rows. With cluster, also pass per_cluster.")
    table = design.table
    categories, counts = _categories(design, columns, given)
    keys = [factor.codes for factor in (design.by, design.strata) if factor is not None]
    cells = factorize(keys).per_level(np.arange(table.n_rows)) if keys else np.zeros(1, np.int64)
    if len(cells) * len(counts) > MAX_PSEUDO_ROWS:
        raise ValueError(
            f"pseudo_counts are for discrete data, but {len(counts):,} distinct rows in "
            f"{len(cells):,} groups and strata pass the limit of {MAX_PSEUDO_ROWS:,}."
        )
    extended = {
        name: np.concatenate([table.values(name), np.tile(values, len(cells))])
        for name, values in zip(columns, categories, strict=True)
    }
    rows = np.append(np.arange(table.n_rows), np.repeat(cells, len(counts)))
    observed = np.ones(table.n_rows) if design.frequencies is None else design.frequencies
    prior = np.tile(counts, len(cells))
    return replace(
        design.take(rows, table.rebuilt(extended)),
        frequencies=np.append(observed, 0 * prior),
        pseudo_counts=np.append(0 * observed, prior),
    )


def _is_count(value: Any) -> bool:
    return isinstance(value, Real) and 0 <= float(value) < np.inf


def _categories(
    design: Design, columns: Sequence[Hashable], given: Any
) -> tuple[list[Array], Floats]:
    """Each column's value in each category, and the categories' pseudo-counts."""
    table = design.table
    counts = list(given.values()) if isinstance(given, Mapping) else [given]
    if not counts or not all(map(_is_count, counts)):
        raise ValueError(
            "pseudo_counts must be a number of 0 or more, or a dict of them by category, "
            f"not {given!r:.60}."
        )
    if isinstance(given, Mapping):
        keys = [key if isinstance(key, tuple) else (key,) for key in given]
        if any(len(key) != len(columns) for key in keys):
            raise ValueError(f"Each category of pseudo_counts needs {len(columns)} value(s).")
        categories = [np.array(values) for values in zip(*keys, strict=True)]
        for name, values in zip(columns, categories, strict=True):
            if table.is_numeric(name) != (values.dtype.kind in "biuf"):
                kind = "numbers" if table.is_numeric(name) else "text"
                raise ValueError(
                    f"The keys of pseudo_counts must be {kind}, as in {table.describe(name)}."
                )
    elif len(columns) <= 2 and all(
        table.is_numeric(name) and table.is_binary(name) for name in columns
    ):
        cells = np.indices([2] * len(columns)).reshape(len(columns), -1)
        categories = [
            own.astype(table.values(name).dtype) for own, name in zip(cells, columns, strict=True)
        ]
    else:
        seen = [table.values(name) for name in columns]
        distinct = factorize(seen)
        once = np.count_nonzero(np.bincount(distinct.codes, design.frequencies) == 1)
        if given and once > max(_MOST_SEEN_ONCE, distinct.size / 2):
            raise ValueError(
                f"pseudo_counts are for discrete data, but {once:,} of {distinct.size:,} distinct "
                "values were seen only once. Adding to each would count them again, and shift or "
                "narrow the posterior. Leave pseudo_counts out."
            )
        rows = distinct.per_level(np.arange(table.n_rows))
        categories = [each[rows] for each in seen]
    return categories, np.resize(np.array(counts, dtype=np.float64), len(categories[0]))
