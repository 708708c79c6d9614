"""What the engine resamples: independent parts, their units, and the samples in them."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bootwise.arrays import Floats, Ints
from bootwise.data.table import Table


@dataclass(frozen=True)
class Units:
    """The rows or clusters that are drawn, numbered stratum by stratum.

    Stratum j holds units ``bounds[j]`` to ``bounds[j + 1]``. With `frequencies`, a unit stands
    for that many identical ones. They may be fractions, if each stratum's sum is whole.
    """

    bounds: Ints
    frequencies: Floats | None = None
    stratified: bool = False  # the user gave strata, beyond the division into samples
    pseudo_counts: Floats | None = None  # a prior, added to the frequencies

    @classmethod
    def plain(cls, count: int) -> "Units":
        """So many, in one stratum."""
        return cls(np.array([0, count]))

    def __len__(self) -> int:
        return int(self.bounds[-1])

    @cached_property
    def sizes(self) -> Ints:
        return self.bounds[1:] - self.bounds[:-1]

    @cached_property
    def draws(self) -> Ints:
        """How many units a resample takes from each stratum."""
        if self.frequencies is None:
            return self.sizes
        return np.rint(np.add.reduceat(self.frequencies, self.bounds[:-1])).astype(np.int64)

    @cached_property
    def total(self) -> int:
        return int(self.draws.sum())

    @cached_property
    def n_lone(self) -> int:
        """How many strata have a single unit."""
        return int(np.count_nonzero(self.draws == 1))

    def observed_weights(self) -> Floats:
        """The data themselves, as one weight for each unit."""
        return np.ones(len(self)) if self.frequencies is None else self.frequencies

    def per_unit(self, per_stratum: Floats | Ints) -> Floats:
        return np.repeat(per_stratum.astype(np.float64), self.sizes, axis=0)


@dataclass(frozen=True)
class Sample:
    """The rows of one group, or of one of several samples."""

    table: Table
    label: tuple[Hashable, ...] = ()
    rows: Ints | None = None  # in the table; None for all. Without clusters, in unit order.
    cluster: Ints | None = None  # the unit of each row
    cluster_columns: tuple[Hashable, ...] = ()  # the columns that label the clusters, finest first
    first_unit: int = 0  # above 0 where other independent samples come before it in the part

    def __len__(self) -> int:
        return self.table.n_rows if self.rows is None else len(self.rows)

    def numbers(self, name: Hashable) -> Floats:
        column = self.table.numbers(name)
        return column if self.rows is None else column[self.rows]

    def table_rows(self) -> Ints:
        return np.arange(len(self)) if self.rows is None else self.rows

    def unit_of_row(self, units: Units) -> Ints | None:
        """The unit that weights each row; None where row i is unit i."""
        if self.cluster is not None or len(self) == len(units):
            return self.cluster
        return self.first_unit + np.arange(len(self))

    def row_units(self, units: Units) -> Ints:
        """`unit_of_row`, always written out."""
        unit = self.unit_of_row(units)
        return np.arange(len(self)) if unit is None else unit


@dataclass(frozen=True)
class Part:
    """Samples that share one weight vector. Parts are independent of each other."""

    samples: tuple[Sample, ...]
    units: Units

    def n_units(self, sample: Sample) -> int:
        """How many of the units have rows in one of the samples."""
        if len(self.samples) == 1:
            return self.units.total
        if sample.cluster is None:
            return len(sample)
        return int(np.count_nonzero(np.bincount(sample.cluster)))


def join(parts: list[Part]) -> Part:
    """Independent parts as one, for a function that takes all their samples at once."""
    samples, bounds, offset = [], [np.zeros(1, np.int64)], 0
    for part in parts:
        for sample in part.samples:
            cluster = None if sample.cluster is None else sample.cluster + offset
            samples.append(replace(sample, cluster=cluster, first_unit=offset))
        bounds.append(part.units.bounds[1:] + offset)
        offset += len(part.units)
    return Part(tuple(samples), replace(parts[0].units, bounds=np.concatenate(bounds)))
