"""Rows summed into clusters, which may lie scattered over the partitions."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from bootwise.arrays import Array, Floats
from bootwise.streaming.cells import Cell, Cells, Key, Label, members
from bootwise.streaming.partitions import Partitions


def summed(partitions: Partitions, keys: Sequence[Key], n_values: int) -> Partitions:
    """One row for each cluster of each cell, with all of a cluster in one partition.

    Rows are summed before they are moved too, so that a huge cluster takes no room.
    """
    number_of = {key: number for number, key in enumerate(keys)}
    names = [f"value{n}" for n in range(n_values)]
    types = {"cell": np.int32, "origin": np.int32, "cluster": np.uint64}
    like = pd.DataFrame(columns=[*types, *names]).astype(types | dict.fromkeys(names, np.float64))

    def pack(origin: int, cells: Cells) -> pd.DataFrame:
        if not cells:
            return like
        totals = [_totals(cell) for cell in cells.values()]
        numbers = np.array([number_of[key] for key in cells], np.int32)
        columns = {
            "cell": numbers.repeat([len(each) for each in totals]),
            "origin": np.int32(origin),
            "cluster": np.concatenate([_ids(each) for each in totals]),
        }
        values = np.hstack([each.values for each in totals])
        return pd.DataFrame(columns | dict(zip(names, values, strict=True)), copy=False)

    def unpack(_: int, frame: pd.DataFrame) -> Cells:
        if not frame["origin"].is_monotonic_increasing:  # the order of a sum must not vary
            frame = frame.sort_values("origin")
        values, clusters = frame[names].to_numpy().T, frame["cluster"].to_numpy()
        return {
            keys[number]: _totals(Cell(values[:, rows], clusters[rows]))  # type: ignore[call-overload]
            for (number,), rows in members(frame, ["cell"])
        }

    return partitions.map(pack).shuffled(like).map(unpack)


def reduced(partitions: Partitions, keys: Sequence[Key], n_values: int, how: str) -> Partitions:
    """Each cluster's "sum", "mean" or "any" in each cell."""

    def terms(values: Floats) -> Floats:
        if how == "mean":
            return np.vstack([values, np.ones(values.shape[1])])
        return values if how == "sum" else (values != 0).astype(np.float64)

    def outcome(sums: Floats) -> Floats:
        if how == "mean":
            return sums[:-1] / sums[-1]
        return sums if how == "sum" else (sums > 0).astype(np.float64)

    def before(_: int, cells: Cells) -> Cells:
        return {key: replace(cell, values=terms(cell.values)) for key, cell in cells.items()}

    def after(_: int, cells: Cells) -> Cells:
        return {key: replace(cell, values=outcome(cell.values)) for key, cell in cells.items()}

    return summed(partitions.map(before), keys, n_values + (how == "mean")).map(after)


def _by_stratum(cells: Cells) -> dict[Label, Array]:
    """The distinct clusters of each stratum, in order, from cells that are `summed`."""
    found = defaultdict(list)
    for (_, stratum), cell in cells.items():
        found[stratum].append(_ids(cell))
    return {stratum: _distinct(own) for stratum, own in found.items()}


def side_by_side(cells: Cells, groups: Sequence[Label]) -> Cells:
    """Where clusters span groups: one part, whose features are each group's in turn."""
    joined: Cells = {}
    for stratum, clusters in _by_stratum(cells).items():
        n_features = len(next(iter(cells.values())).values)
        values = np.zeros((len(groups), n_features, len(clusters)))
        for own, group in zip(values, groups, strict=True):
            if (cell := cells.get((group, stratum))) is not None:
                own[:, clusters.searchsorted(_ids(cell))] = cell.values
        joined[(), stratum] = Cell(values.reshape(-1, len(clusters)), clusters)
    return joined


def count_clusters(cells: Cells) -> dict[Label, int]:
    clusters = _by_stratum(cells)
    counts = {stratum: len(own) for stratum, own in clusters.items()}
    if len(counts) > 1 and sum(counts.values()) > len(_distinct(list(clusters.values()))):
        raise ValueError(
            "A cluster has rows in more than one stratum. If cluster labels start again in each "
            "stratum, give both columns: cluster=[stratum, cluster]."
        )
    return counts


def _distinct(arrays: Sequence[Array]) -> Array:
    ordered = np.sort(np.concatenate(arrays))
    return ordered[np.append(True, ordered[1:] != ordered[:-1])]


def _ids(cell: Cell) -> Array:
    assert cell.clusters is not None
    return cell.clusters


def _totals(cell: Cell) -> Cell:
    clusters, codes = np.unique(_ids(cell), return_inverse=True)
    return Cell(np.array([np.bincount(codes, row) for row in cell.values], np.float64), clusters)
