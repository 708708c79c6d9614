"""A batch of simulated data sets, in the forms that statistics read."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from bootwise.arrays import Floats
from bootwise.data.table import Table


@dataclass(frozen=True)
class SimulatedArray:
    """values[column, row, resample], standing in for the columns of `template`."""

    template: Table
    values: Floats

    def __len__(self) -> int:
        return int(self.values.shape[-1])

    def column(self, name: Hashable) -> Floats:
        """values[resample, row], a copy."""
        return np.array(self.values[self.template.names.index(name)].T, order="C")

    def table(self, lane: int) -> Table:
        columns = zip(self.template.names, self.values[:, :, lane], strict=True)
        return self.template.rebuilt(dict(columns))


@dataclass(frozen=True)
class SimulatedTables:
    """Data sets as a user's simulator returned them."""

    tables: Sequence[Table]

    def __len__(self) -> int:
        return len(self.tables)

    def column(self, name: Hashable) -> Floats:
        return np.array([table.numbers(name) for table in self.tables])

    def table(self, lane: int) -> Table:
        return self.tables[lane]


@dataclass(frozen=True)
class SimulatedColumn:
    """values[resample, row] in place of one column of `template`, whose others stay."""

    template: Table
    name: Hashable
    values: Floats

    def __len__(self) -> int:
        return len(self.values)

    def column(self, name: Hashable) -> Floats:
        if name == self.name:
            return self.values.copy()
        return np.tile(self.template.numbers(name), (len(self), 1))

    def table(self, lane: int) -> Table:
        template = self.template
        return template.like(template.with_column(template.copies(), self.name, self.values[lane]))


Simulated = SimulatedArray | SimulatedTables | SimulatedColumn
