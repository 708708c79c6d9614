"""Changes to the rows before resampling: repeat them, pool equal ones, reduce clusters."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from bootwise.arrays import Array, Floats, Ints
from bootwise.data.design import Design
from bootwise.data.factors import Factor, factorize
from bootwise.data.table import Table

MAX_REPEATED_ROWS = 100_000_000
REDUCTIONS = ("sum", "mean", "any")

# Drawing one category's count costs about as much as drawing this many rows.
_ROWS_PER_COUNT = 128


def repeat_rows(design: Design, *, required: bool) -> Design:
    """Write frequencies out as rows, where that is required or is the faster form."""
    if design.frequencies is None:
        return design
    total, n_rows = int(design.frequencies.sum()), design.table.n_rows
    if not required and total > min(_ROWS_PER_COUNT * n_rows, MAX_REPEATED_ROWS // 5):
        return design
    if total > MAX_REPEATED_ROWS:
        raise ValueError(
            f"frequencies add up to {total:,} rows. With clusters, a scheme or your own function "
            f"the limit is {MAX_REPEATED_ROWS:,}; built-in statistics of rows have none."
        )
    rows = np.repeat(np.arange(n_rows), design.frequencies.astype(np.int64))
    return design.take(rows, design.table.take(rows))


def pool_rows(design: Design, columns: Sequence[Hashable]) -> Design:
    """Turn few distinct rows, as conversions or ratings have, into rows with frequencies."""
    table = design.table
    if design.cluster is not None or design.frequencies is not None:
        return design
    keys = [factor.codes for factor in (design.by, design.strata) if factor is not None]
    distinct = distinct_rows(table.n_rows, keys, (_sortable(table, name) for name in columns))
    if distinct is None:
        return design
    rows = distinct.per_level(np.arange(table.n_rows))
    counts = np.bincount(distinct.codes).astype(np.float64)
    return replace(design.take(rows, table.take(rows)), frequencies=counts)


def distinct_rows(n_rows: int, keys: Sequence[Array], columns: Iterable[Array]) -> Factor | None:
    """None unless they are so few that drawing their counts is faster than drawing rows."""
    if (most := n_rows // _ROWS_PER_COUNT) < 4:
        return None
    values = []
    for column in columns:
        glimpse = column[:: max(1, n_rows // 512)]
        if len(np.unique(glimpse)) > min(most, len(glimpse) // 2):
            return None
        values.append(column)
    distinct = factorize([*keys, *values])
    return distinct if distinct.size <= most else None


def _sortable(table: Table, name: Hashable) -> Array:
    """A column's numbers, or codes for its class labels."""
    values = table.values(name)
    if values.ndim == 1 and values.dtype.kind in "biu":
        return values  # these are counted, where floats would be sorted
    is_text = values.ndim == 1 and values.dtype.kind in "OUST" and not table.is_numeric(name)
    return factorize([values]).codes if is_text else table.numbers(name)


def reduced(values: Floats, codes: Ints, how: str) -> Floats:
    """One number for each code, of which none may be skipped."""
    if how == "any":
        return (np.bincount(codes, values != 0) > 0).astype(np.float64)
    sums: Floats = np.bincount(codes, values).astype(np.float64)
    return sums if how == "sum" else sums / np.bincount(codes)


def reduce_clusters(design: Design, columns: Sequence[Hashable], how: str) -> Design:
    """One row for each cluster, or for each cluster in each of its groups."""
    assert design.cluster is not None
    cells = design.cluster
    if design.by is not None:
        cells = factorize([cells.codes, design.by.codes])
    values = {name: reduced(design.table.numbers(name), cells.codes, how) for name in columns}
    table = design.table.rebuilt(values)
    result = design.take(cells.per_level(np.arange(len(cells.codes))), table)
    return result if cells.size > design.cluster.size else replace(result, cluster=None)
