"""Turning resampled units into the objects that a user's function receives."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np

from bootwise.arrays import Ints, joined_ranges
from bootwise.data.dataset import Columns
from bootwise.data.parts import Sample, Units
from bootwise.data.table import Table
from bootwise.schemes.simulated import Simulated


class Gatherer:
    """One sample's rows, in the user's order. Position i is filled from row i's stratum."""

    def __init__(self, sample: Sample, columns: Columns, units: Units) -> None:
        rows = sample.table_rows()
        order = np.argsort(rows, kind="stable")
        self._columns = columns
        whole = self._selected(sample.table)
        self.table: Table = whole if sample.rows is None else whole.take(rows[order])
        self.clustered = sample.cluster is not None
        unit = sample.unit_of_row(units)
        self.unit_of_row = order if unit is None else unit[order]
        self._in_unit_order = not self.clustered and np.array_equal(
            self.unit_of_row, np.arange(len(units))
        )
        # The rows of unit u are members[starts[u] : starts[u] + sizes[u]].
        self._members = np.argsort(self.unit_of_row, kind="stable")
        self._sizes = np.bincount(self.unit_of_row, minlength=len(units))
        self._starts = self._sizes.cumsum() - self._sizes
        self.fills_units = not self.clustered or bool(self._sizes.all())
        self.cluster_columns = [name for name in sample.cluster_columns if name in self.table]
        self.relabelled: Hashable | None = None  # the column that numbers the clusters drawn

    def _selected(self, table: Table) -> Table:
        return table if self._columns is None else table.select(self._columns)

    def simulated(self, data: Simulated) -> Iterator[list[Any]]:
        """The arguments for each simulated data set."""
        return (self._selected(data.table(lane)).copies() for lane in range(len(data)))

    def own_rows(self, units: Ints) -> Ints:
        """Rows for units[..., i], without clusters; -1 stays where a unit is left out."""
        if self._in_unit_order:
            return units
        if units.shape[-1] == len(self._sizes):
            picked = units[..., self.unit_of_row]
        else:  # resamples of another size, which share one layout, stratum by stratum
            picked = units[..., self._sizes[np.atleast_2d(units)[0]] > 0]
        return np.where(picked < 0, -1, self._members.take(self._starts[picked], mode="clip"))

    def each(self, units: Ints, *, complete: bool) -> Iterator[Sequence[Any]]:
        """The arguments for each resample. Unless `complete`, some units are left out."""
        if self.clustered:
            return map(self._of_clusters, units)
        rows = self.own_rows(units)
        if not complete:
            return (self.table.arguments(own[own >= 0]) for own in rows)
        return self.table.each(rows)

    def _of_clusters(self, units: Ints) -> list[Any]:
        places = np.flatnonzero((units >= 0) & (self._sizes[units] > 0))
        drawn = units[places]
        sizes = self._sizes[drawn]
        arguments = self.table.arguments(self._members[joined_ranges(self._starts[drawn], sizes)])
        if self.relabelled is None:
            return arguments
        return self.table.with_column(arguments, self.relabelled, np.repeat(places, sizes))
