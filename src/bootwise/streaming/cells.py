"""A partition's rows, divided by group and stratum."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bootwise.arrays import Array, Flags, Floats
from bootwise.data.containers import wrap
from bootwise.data.table import Table
from bootwise.streaming.hashing import hashed

MAX_CELLS = 20_000  # each costs a fixed time in every partition

Label = tuple[Hashable, ...]
Key = tuple[Label, Label]  # a group and a stratum


@dataclass(frozen=True)
class Cell:
    values: Floats  # [column, row]
    clusters: Array | None  # a 64-bit hash of each row's cluster

    def __len__(self) -> int:
        return self.values.shape[1]


Cells = dict[Key, Cell]


@dataclass(frozen=True)
class Layout:
    """The columns that a call reads, by their role."""

    numbers: Sequence[Hashable]
    by: Sequence[Hashable]
    strata: Sequence[Hashable]
    cluster: Sequence[Hashable]
    omit: bool  # rows with a missing value

    @property
    def names(self) -> list[Hashable]:
        return list(dict.fromkeys([*self.numbers, *self.by, *self.strata, *self.cluster]))

    def cells(self, frame: pd.DataFrame) -> Cells:
        frame = self._complete(frame)
        table = Table([wrap(frame)])
        values = np.array([table.numbers(name) for name in self.numbers])
        clusters = hashed(frame[list(self.cluster)]) if self.cluster else None
        n_by = len(self.by)
        return {
            (label[:n_by], label[n_by:]): Cell(
                values if rows is None else values.take(rows, axis=1),
                clusters if clusters is None or rows is None else clusters[rows],
            )
            for label, rows in members(frame, [*self.by, *self.strata])
        }

    def groups(self, frame: pd.DataFrame) -> set[Label]:
        """With those that have no complete row."""
        return {label for label, _ in members(_without(frame, _gaps(frame, self.by)), [*self.by])}

    def _complete(self, frame: pd.DataFrame) -> pd.DataFrame:
        gaps = _gaps(frame, self.names)
        if gaps and not self.omit:
            raise ValueError(
                f"Found a missing value (NaN or null) in column {next(iter(gaps))!r}. "
                "Pass nan_policy='omit' to drop such rows."
            )
        return _without(frame, gaps)


def _gaps(frame: pd.DataFrame, names: Sequence[Hashable]) -> dict[Hashable, Flags]:
    """Where each column is missing, if anywhere."""
    container = wrap(frame)
    return {name: rows for name in names if (rows := container.missing(name)).any()}


def _without(frame: pd.DataFrame, gaps: dict[Hashable, Flags]) -> pd.DataFrame:
    return frame.loc[~np.any(list(gaps.values()), axis=0)] if gaps else frame


def members(frame: pd.DataFrame, names: list[Any]) -> Iterator[tuple[Label, Array | None]]:
    """Each label that occurs, with its rows; None for all of them."""
    if not names or frame.empty:
        yield from [((), None)] * (not frame.empty)
        return
    groups = frame.groupby([frame[name] for name in names], observed=True, sort=False).indices
    check_cells(len(groups))
    for label, rows in groups.items():
        entries = label if len(names) > 1 else (label,)
        yield tuple(each.item() if isinstance(each, np.generic) else each for each in entries), rows


def check_cells(n_cells: int) -> None:
    if n_cells > MAX_CELLS:
        raise ValueError(
            f"Streamed data may have {MAX_CELLS:,} combinations of group and stratum, and these "
            "have more. Take fewer in each call; to resample users, name them as cluster."
        )
