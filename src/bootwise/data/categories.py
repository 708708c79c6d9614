"""Pseudo-counts: a prior on discrete data, as extra rows that were observed 0 times."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from bootwise.arrays import Array, Floats
from bootwise.data.design import Design
from bootwise.data.factors import factorize
from bootwise.data.table import Table

MAX_PSEUDO_ROWS = 1_000_000


def add_pseudo_counts(design: Design, columns: Sequence[Hashable], given: Any) -> Design:
    """Give every category its pseudo-count in each stratum of each group."""
    if design.cluster is not None:
        raise ValueError("pseudo_counts apply to rows. With cluster, also pass per_cluster.")
    table = design.table
    categories, counts = _categories(table, columns, given)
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
    table: Table, columns: Sequence[Hashable], given: Any
) -> tuple[list[Array], Floats]:
    """Each column's value in each category, and the categories' pseudo-counts."""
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
                raise ValueError(
                    f"The categories of pseudo_counts are unlike {table.describe(name)}."
                )
    elif len(columns) == 1 and table.is_numeric(columns[0]) and table.is_binary(columns[0]):
        categories = [np.array([0, 1], table.values(columns[0]).dtype)]
    else:
        seen = [table.values(name) for name in columns]
        rows = factorize(seen).per_level(np.arange(table.n_rows))
        categories = [each[rows] for each in seen]
    return categories, np.resize(np.array(counts, dtype=np.float64), len(categories[0]))
