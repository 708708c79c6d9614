"""Quantiles on partitions: only the values that a replicate can take are brought into memory."""

from collections import defaultdict
from collections.abc import Sequence
from math import isqrt
from operator import add
from typing import Any

import numpy as np
import pandas as pd

from bootwise.arrays import Floats
from bootwise.streaming.call import Call
from bootwise.streaming.cells import Cells, Label
from bootwise.streaming.partitions import Partitions
from bootwise.streaming.survey import Survey

COUNT = ("count",)  # a name that no column of the user's has
_REACH = 8  # standard deviations of a replicate's rank: one in 10**15 lies further

_Counted = tuple[Floats, Floats]  # values, and how many rows each stands for
_Found = list[tuple[Label, _Counted]]


def near_quantiles(
    partitions: Partitions, survey: Survey, call: Call, probabilities: Sequence[float]
) -> pd.DataFrame:
    """Rows with a `COUNT` each, whose ranks near the quantiles hold the same values as the data's.

    The rows further away are counted at the nearest value that is kept, or at an extreme.
    """
    extremes = {group: (extent.low[0], extent.high[0]) for group, extent in survey.extents.items()}
    sketches = _by_group(partitions.fold(_sketch, add, "sketching"))
    edges = {}
    for group, own in sketches.items():
        slack = sum(counts.max() for _, counts in own)  # by how much a sketch's ranks may be off
        edges[group] = _edges(_pooled(own), probabilities, slack, extremes[group])

    def gather(_: int, cells: Cells) -> _Found:
        return [
            (group, _within(_sorted(cell.values[0]), edges[group], extremes[group]))
            for (group, _), cell in cells.items()
        ]

    kept = {}
    for group, own in _by_group(partitions.fold(gather, add, "gathering")).items():
        pooled, ends = _pooled(own), extremes[group]
        kept[group] = _within(pooled, _edges(pooled, probabilities, 0, ends), ends)
    place = np.repeat(np.arange(len(kept)), [len(values) for values, _ in kept.values()])
    columns: dict[Any, Any] = {
        name: pd.Series([group[n] for group in kept]).to_numpy()[place]
        for n, name in enumerate(call.layout.by)
    }
    for name, order in zip(call.layout.by, call.orders, strict=False):
        if order is not None:
            columns[name] = pd.Categorical(columns[name], order, ordered=True)
    values, counts = np.hstack([np.array(own) for own in kept.values()])
    return pd.DataFrame(columns | {call.layout.numbers[0]: values, COUNT: counts})


def _sketch(_: int, cells: Cells) -> _Found:
    """Of n sorted values every sqrt(n)-th, standing for those since the last."""
    found = []
    for (group, _stratum), cell in cells.items():
        ranks = np.arange(len(cell), 0, -isqrt(len(cell)))[::-1]
        found.append((group, (np.sort(cell.values[0])[ranks - 1], np.diff(ranks, prepend=0.0))))
    return found


def _sorted(values: Floats) -> _Counted:
    return np.sort(values), np.ones(len(values))


def _by_group(found: _Found) -> dict[Label, list[_Counted]]:
    groups = defaultdict(list)
    for group, own in found:
        groups[group].append(own)
    return groups


def _pooled(parts: Sequence[_Counted]) -> _Counted:
    values, counts = np.hstack([np.array(own) for own in parts])
    distinct, codes = np.unique(values, return_inverse=True)
    return distinct, np.bincount(codes, counts).astype(np.float64)


def _edges(
    counted: _Counted, probabilities: Sequence[float], slack: float, extremes: tuple[float, float]
) -> Floats:
    """[quantile, 2]: the least and the greatest value that is kept for each."""
    values, counts = counted
    n, p = counts.sum(), np.array(probabilities)[:, None]
    reach = _REACH * (np.sqrt(n * p * (1 - p)) + _REACH) + slack
    ranks = n * p + reach * [-1, 1]
    found = values.take(counts.cumsum().searchsorted(ranks), mode="clip")
    return np.where(ranks <= 0, extremes[0], found)


def _within(counted: _Counted, edges: Floats, extremes: tuple[float, float]) -> _Counted:
    """Sorted values, with each run outside the edges made into one."""
    values, counts = counted
    moved, kept = np.full(len(values), extremes[0]), np.zeros(len(values), np.bool_)
    for low, high in edges[edges[:, 1].argsort()]:
        stop = values.searchsorted(high, "right")
        kept[values.searchsorted(low) : stop], moved[stop:] = True, high
    moved[stop:] = extremes[1]
    moved[kept] = values[kept]
    starts = np.flatnonzero(np.append(True, moved[1:] != moved[:-1]))
    return moved[starts], np.add.reduceat(counts, starts)
