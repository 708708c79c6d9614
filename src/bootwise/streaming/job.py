"""A job whose units stay in their partitions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from bootwise.arrays import Floats, Ints
from bootwise.engine.job import Jackknife, Job, stacked
from bootwise.engine.runner import Work
from bootwise.schemes.jackknife import Pools
from bootwise.schemes.resamples import Resamples, Sampler
from bootwise.stats.summed import SummedTerm
from bootwise.streaming.cells import Label
from bootwise.streaming.units import Sweep

LOAD = "Load the data into memory first."
_WIDTH = 10_000


@dataclass(eq=False)
class Resampling:
    """One pass draws for every part, and each part's job then takes its sums."""

    sweep: Sweep
    parts: set[Label] = field(default_factory=set)
    _waiting: dict[tuple[Label, int, int], Floats] = field(default_factory=dict)

    def take(self, part: Label, start: int, stop: int) -> Floats:
        if (sums := self._waiting.pop((part, start, stop), None)) is None:
            found = self.sweep.resampled(frozenset(self.parts), start, stop)
            sums = found.pop(part)
            self._waiting = {(other, start, stop): own for other, own in found.items()}
        return sums


@dataclass(frozen=True, eq=False, kw_only=True)
class StreamedJob(Job):
    """Its terms hold the sums over the jackknife's groups, and `units` only the strata's sizes."""

    terms: Sequence[SummedTerm]
    rows: Sequence[Ints]  # of the part's sums, for each term; the last is its divisor
    part: Label
    resampling: Resampling

    def replication(self, out: Floats, first: int) -> Work:
        sums = self.resampling.take(self.part, first, out.shape[-1])
        sums = np.vstack([sums, np.full(sums.shape[1], self.units.total)])
        pairs = list(zip(self.terms, self.rows, strict=True))

        def compute(start: int, stop: int) -> Floats:
            own = sums[:, start - first : stop - first]
            with np.errstate(all="ignore"):  # undefined values are counted by the engine
                return stacked([term.combine(own[n[-1]], own[n[:-1]]) for term, n in pairs])

        return Work(compute, out, _WIDTH, first, cost=1)

    @cached_property
    def jackknife(self) -> Jackknife:
        pools = Pools(self.terms[0].units.bounds, None, self.units.draws, self.units.stratified)
        return Jackknife(stacked([term.leave_one_out() for term in self.terms]), pools)

    @cached_property
    def sampler(self) -> Sampler:
        raise _needs_rows()

    @cached_property
    def observed(self) -> Resamples:
        raise _needs_rows()


def _needs_rows() -> ValueError:
    return ValueError(
        "Studentized, ABC and double intervals and the bagged error go through every row again, "
        f"and streamed data keep only sums. Use the default interval. Or: {LOAD}"
    )
