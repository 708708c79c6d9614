"""Turning resampled units into the objects that a user's function receives."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from bootwise.arrays import Ints
from bootwise.data.containers import FrameContainer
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
        self._first_unit = sample.first_unit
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
        self._relabelled = [name for name in sample.cluster_columns if name in self.table]
        self._labels, self._label_row = sample.table, sample.cluster_rows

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
        offsets = np.repeat(self._starts[drawn] - (sizes.cumsum() - sizes), sizes)
        arguments = self.table.arguments(self._members[offsets + np.arange(len(offsets))])
        if not self._relabelled or self._label_row is None:
            return arguments
        if len(units) != len(self._sizes):
            raise ValueError(
                "Resamples of another size cannot give each cluster a label of its own. Leave "
                "the cluster's column out of what the function reads, with columns=."
            )
        # A cluster drawn twice must stay two under the user's groupby, so each takes the label
        # of the cluster whose place it fills.
        label_rows = np.repeat(self._label_row[places - self._first_unit], sizes)
        for name in self._relabelled:
            labels = self._labels.select(name).take(label_rows).containers[0]
            index, position = self.table.locate(name)
            container = self.table.like(arguments).containers[index]
            if position is None:
                arguments[index] = labels.native
            elif isinstance(container, FrameContainer) and isinstance(labels, FrameContainer):
                arguments[index] = container.replaced(labels)
            else:
                arguments[index][:, position] = labels.native
        return arguments
