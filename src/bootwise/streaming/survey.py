"""The first pass: which groups there are, their sizes and their ranges."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from operator import add

import numpy as np
import pandas as pd

from bootwise.arrays import Flags, Floats
from bootwise.data.dataset import warn_of_lost
from bootwise.data.factors import factorize
from bootwise.streaming.cells import Cells, Key, Label, Layout, check_cells
from bootwise.streaming.partitions import Partitions

_GLIMPSE = 64  # rows


@dataclass(frozen=True)
class Extent:
    """Of one group, for each column."""

    n_rows: int
    low: Floats
    high: Floats
    is_binary: Flags
    glimpse: Floats  # [column, row]: a few rows

    @classmethod
    def of(cls, values: Floats) -> "Extent":
        n_rows, low, high = values.shape[1], values.min(axis=1), values.max(axis=1)
        is_binary = (low >= 0) & (high <= 1)
        is_binary[is_binary] = ((own := values[is_binary]) == own.round()).all(axis=1)
        return cls(n_rows, low, high, is_binary, values[:, :: 1 + n_rows // _GLIMPSE].copy())

    def __add__(self, other: "Extent") -> "Extent":
        return Extent(
            self.n_rows + other.n_rows,
            np.minimum(self.low, other.low),
            np.maximum(self.high, other.high),
            self.is_binary & other.is_binary,
            np.hstack([self.glimpse, other.glimpse])[:, :_GLIMPSE],
        )


@dataclass(frozen=True)
class Survey:
    extents: dict[Label, Extent]
    sizes: list[dict[Key, int]]  # for each partition
    checksums: list[int]
    n_dropped: int = 0
    groups: frozenset[Label] = frozenset()  # all those of partitions that dropped rows

    @classmethod
    def of(cls, cells: Cells) -> "Survey":
        extents = _merged((group, Extent.of(cell.values)) for (group, _), cell in cells.items())
        sizes = {key: len(cell) for key, cell in cells.items()}
        return cls(extents, [sizes], [_checksum(cells)])

    def __add__(self, other: "Survey") -> "Survey":
        return Survey(
            _merged([*self.extents.items(), *other.extents.items()]),
            self.sizes + other.sizes,
            self.checksums + other.checksums,
            self.n_dropped + other.n_dropped,
            self.groups | other.groups,
        )

    @property
    def keys(self) -> list[Key]:
        keys = list(dict.fromkeys(key for own in self.sizes for key in own))
        check_cells(len(keys))
        return keys


def surveyed(frames: Partitions, layout: Layout) -> tuple[Survey, Partitions]:
    """The survey, and the partitions as `Cells` that are checked against it at every reading."""

    def look(_: int, frame: pd.DataFrame) -> Survey:
        cells = layout.cells(frame)
        n_dropped = len(frame) - sum(map(len, cells.values()))
        groups = frozenset(layout.groups(frame) if n_dropped else ())
        return replace(Survey.of(cells), n_dropped=n_dropped, groups=groups)

    survey = frames.fold(look, add, "reading")
    if not survey.extents:
        raise ValueError("Need at least 2 rows to resample, but data has 0.")
    warn_of_lost(in_order(survey.groups - survey.extents.keys()))
    checksums = survey.checksums

    def unchanged(number: int, frame: pd.DataFrame) -> Cells:
        cells = layout.cells(frame)
        if _checksum(cells) != checksums[number]:
            raise ValueError(
                "The data have changed since they were first read. Start again; a Dask frame "
                "with a random step needs a seed for it, or persist()."
            )
        return cells

    return survey, frames.map(unchanged)


def in_order(labels: Iterable[Label], orders: Sequence[pd.Index | None] = ()) -> list[Label]:
    """Each once, sorted as the labels of data in memory are, or else by an entry's order."""
    distinct = list(dict.fromkeys(labels))
    if len(distinct) < 2:
        return distinct
    entries = (np.array(each, object) for each in zip(*distinct, strict=True))
    pairs = zip_longest(entries, orders)
    codes = factorize(
        [own if order is None else order.get_indexer(own) for own, order in pairs]
    ).codes
    return [distinct[position] for position in codes.argsort()]


def _merged(extents: Iterable[tuple[Label, Extent]]) -> dict[Label, Extent]:
    merged: dict[Label, Extent] = {}
    for group, extent in extents:
        merged[group] = merged[group] + extent if group in merged else extent
    check_cells(len(merged))
    return merged


def _checksum(cells: Cells) -> int:
    """The same for any order of the rows, which Dask does not keep through a shuffle."""
    total = 0
    for key, cell in cells.items():
        arrays = [*cell.values, *([] if cell.clusters is None else [cell.clusters])]
        # Halves, because round numbers end in zeros and their high bits would overflow.
        sums = [int(each.view(np.uint32).sum(dtype=np.uint64)) for each in arrays]
        total += zlib.crc32(repr((key, len(cell), sums)).encode())
    return total
