"""What a scheme is to the entry points, and what its samplers are to the engine."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from bootwise.arrays import Floats, Ints
from bootwise.data.dataset import Columns, DataOptions, used_columns
from bootwise.data.parts import Part, Sample
from bootwise.data.table import Table
from bootwise.schemes.jackknife import Pools
from bootwise.schemes.resamples import Resamples, Sampler
from bootwise.schemes.simulated import Simulated
from bootwise.schemes.streams import Stream


class Subject(Protocol):
    """What a scheme may ask of a statistic that is bound to the data. See `Term`."""

    def scale_totals(self) -> None: ...

    def depends_on_size(self, size: int) -> bool: ...

    def held_out(self, fold: Ints) -> tuple[Floats, Floats] | None: ...


@dataclass(frozen=True)
class Setting:
    """One independent part of the data, as a scheme finds it."""

    part: Part
    selections: Sequence[Columns]  # what each statistic reads
    n_parts: int
    stream: Stream
    ordered: bool  # some statistic reads rows, not weights
    effects: Iterator[Floats | None]  # of each unit on each statistic, if known; made when read
    terms: Sequence[Subject]

    @property
    def sample(self) -> Sample:
        if len(self.part.samples) > 1:
            raise ValueError(
                "This scheme takes each sample or group alone, so no function may read several "
                "and no cluster may span two. Bootstrap a statistic of one sample, and compare "
                "them with contrast()."
            )
        return self.part.samples[0]

    @cached_property
    def rows(self) -> Ints:
        """The sample's rows of the whole table, in the user's order."""
        return np.sort(self.sample.table_rows())

    @cached_property
    def table(self) -> Table:
        """Those rows, of the columns that the statistics read."""
        table = self.sample.table
        names = used_columns(table, self.selections)
        if tuple(names) != table.names:
            table = table.select(self.selections[0] if len(self.selections) == 1 else names)
        return table.take(self.rows)


class Scheme:
    """A way to resample, before it has met any data. This one draws units with replacement."""

    as_rows = False  # no row of its data may stand for several
    simulates = False  # its resamples are new values, not rows of the data
    fractional = False  # its weights are not counts

    def check(self, options: DataOptions) -> None:
        """Refuse the options that it cannot honour."""

    def sampler(self, setting: Setting) -> Sampler | None:
        """None leaves the engine to find the fastest way of drawing with replacement."""
        return None

    def unit(self, unit: str) -> str:
        """What is resampled, where the data have rows or clusters."""
        return unit

    def describe(self, samplers: Sequence[Any], unit: str) -> str:
        """The end of the phrase "9,999 resamples of ...", with whatever was chosen."""
        return f"{self.unit(unit)}s"


def resolve_scheme(given: Any) -> Scheme:
    if given is None:
        return Scheme()
    if not isinstance(given, Scheme):
        raise TypeError(
            "scheme must be made with bw.schemes, as in bw.schemes.Blocks() or "
            f"bw.schemes.Parametric('normal'); not {given!r:.60}."
        )
    return given


class Deletions(Protocol):
    """A jackknife: "resample" g does without unit g, or without group g of the units."""

    width: int
    pools: Pools

    def __len__(self) -> int: ...

    def draw(self, start: int, stop: int) -> Resamples | Simulated: ...

    def restore(self, values: Floats, estimate: Floats) -> Floats: ...


class Plan(ABC):
    """A sampler for which the theory of the ordinary bootstrap does not hold.

    It names the interval methods that do, and may bring a jackknife of its own.
    """

    width: int
    methods: tuple[str, ...] = ("auto", "standard", "percentile", "basic")
    refusal: str  # why the other methods do not hold
    if_off_centre: str  # the likely cause of replicates far from the estimate, and its remedy
    shrink = 1.0  # of each replicate's distance from the estimate
    cautions: tuple[str, ...] = ()  # what it found in the data
    deletions: Deletions | None = None

    @abstractmethod
    def draw(self, start: int, stop: int) -> Resamples | Simulated: ...

    def hidden(self) -> Simulated | None:
        """Data that differ from the real ones only in ways that no resample does, if any."""
        return None


def span(values: Sequence[float]) -> str:
    """The value that the parts share, or the range of theirs."""
    low, high = (f"{round(each, 1):,.10g}" for each in (min(values), max(values)))
    return low if low == high else f"{low} to {high}"
