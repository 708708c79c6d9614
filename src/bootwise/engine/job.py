"""The statistics of one independent part, with the scheme that resamples it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate

import numpy as np

from bootwise.arrays import Floats
from bootwise.data.parts import Units
from bootwise.data.table import Table
from bootwise.engine.runner import Runner, Work
from bootwise.schemes.base import Deletions, Plan
from bootwise.schemes.jackknife import LeaveOut, Pools
from bootwise.schemes.models import Model
from bootwise.schemes.multinomial import multinomial
from bootwise.schemes.resamples import Indices, Resamples, Sampler, Weights
from bootwise.schemes.simulated import Simulated
from bootwise.schemes.streams import Purpose, Stream
from bootwise.stats.base import Term

_BATCH_MEMORY = 2**26  # bytes of a statistic's own temporaries
_DIRECT_WIDTH = 10_000


@dataclass(frozen=True)
class Jackknife:
    values: Floats  # (outputs, units or groups of units)
    pools: Pools


@dataclass(frozen=True, eq=False)
class Job:
    """Terms that share each resample. Their outputs are stacked on the first axis."""

    terms: Sequence[Term]
    units: Units
    stream: Stream
    runner: Runner
    ordered: bool  # resamples are drawn as indices, because some term reads them
    source: Sampler | None = None  # the scheme's; None draws units with replacement
    rebind: Callable[[Table], list[Term]] | None = None  # the terms, on simulated data

    @property
    def model(self) -> Model | None:
        """What simulates the resamples, under a parametric scheme."""
        return self.source if isinstance(self.source, Model) else None

    @property
    def plan(self) -> Plan | None:
        """What draws them, under blocks, subsamples or residuals."""
        return self.source if isinstance(self.source, Plan) else None

    @cached_property
    def estimate(self) -> Floats:
        return np.concatenate([term.estimate for term in self.terms])

    @cached_property
    def term_of(self) -> list[Term]:
        """For each output."""
        return [term for term in self.terms for _ in term.estimate]

    @cached_property
    def outputs_of(self) -> dict[Term, range]:
        stops = accumulate(len(term.estimate) for term in self.terms)
        pairs = zip(self.terms, stops, strict=True)
        return {term: range(stop - len(term.estimate), stop) for term, stop in pairs}

    def rebound(self, term: Term, table: Table) -> "Job":
        """One term alone, on other data, with no model."""
        assert self.rebind is not None
        terms = [self.rebind(table)[self.terms.index(term)]]
        return replace(self, terms=terms, source=None, rebind=None)

    @cached_property
    def population_values(self) -> Floats:
        """Each output's value under the model; NaN where it cannot be had."""
        assert self.model is not None
        assert self.rebind is not None
        # A function written for the data's own length may raise anything on a longer sample.
        with suppress(Exception):
            if (table := self.model.population()) is not None:
                pairs = zip(self.rebind(table), self.terms, strict=True)
                return np.concatenate(
                    [new.origin - old.origin + new.estimate for new, old in pairs]
                )
        return np.full(len(self.estimate), np.nan)

    @cached_property
    def sampler(self) -> Sampler:
        return self.source or multinomial(self.units, self.stream, ordered=self.ordered)

    @property
    def draws_directly(self) -> bool:
        """A shortcut draws no weights, so it serves only a statistic that shares none."""
        return self.source is None and len(self.terms) == 1 and self.terms[0].has_shortcut

    @cached_property
    def observed(self) -> Resamples:
        """The data themselves, as a resample."""
        units = self.units
        if self.ordered:
            return Indices(np.arange(len(units))[None], units.total)
        if units.frequencies is None:
            return Weights(np.ones((len(units), 1), np.uint8), units.total)
        return Weights(units.frequencies[:, None].copy(), units.total)

    def resamples(self, start: int, stop: int) -> Resamples:
        batch = self.sampler.draw(start, stop)
        assert isinstance(batch, Weights | Indices)
        return batch

    def evaluate(self, batch: Resamples | Simulated) -> Floats:
        if isinstance(batch, Weights | Indices):
            return stacked([term.evaluate(batch) for term in self.terms])
        return stacked([term.simulated(batch) for term in self.terms])

    def work(
        self,
        compute: Callable[[int, int], Floats],
        out: Floats,
        width: int,
        *,
        first: int = 0,
        footprint: int = 0,
        noun: str = "resample",
    ) -> Work:
        """Work on this job's terms, in batches narrow enough for their temporaries."""
        footprint = max(footprint, *(term.footprint for term in self.terms))
        width = narrowed(width, footprint)
        compiled = self.rebind is None and all(term.compiled for term in self.terms)
        loops = any(term.loops for term in self.terms)
        return Work(compute, out, width, first, len(self.units) * compiled, loops, noun)

    def evaluation(
        self, sampler: Sampler, out: Floats, first: int = 0, noun: str = "resample"
    ) -> Work:
        def compute(start: int, stop: int) -> Floats:
            values = self.evaluate(sampler.draw(start, stop))
            if isinstance(sampler, Plan) and sampler.shrink != 1:
                return self.estimate[:, None] + sampler.shrink * (values - self.estimate[:, None])
            return values

        return self.work(compute, out, sampler.width, first=first, noun=noun)

    def replication(self, out: Floats, first: int) -> Work:
        """The work that fills out[output, first:] with replicates."""
        if not self.draws_directly:
            return self.evaluation(self.sampler, out, first)
        stream = self.stream.child(Purpose.VARIATES)

        def compute(start: int, stop: int) -> Floats:
            return self.terms[0].draw_directly(stream, start, stop)

        return Work(compute, out, _DIRECT_WIDTH, first, cost=100)

    @cached_property
    def under_hidden_errors(self) -> Floats:
        """[output, probe]: the values on the plan's `hidden` data, or else the estimate."""
        data = None if self.plan is None else self.plan.hidden()
        return self.estimate[:, None] if data is None else self.evaluate(data)

    @cached_property
    def jackknife(self) -> Jackknife:
        plan: Deletions | None = None if self.plan is None else self.plan.deletions
        if plan is None and not self.ordered:
            values = [term.leave_one_out() for term in self.terms]
            if all(each is not None for each in values):
                return Jackknife(stacked(values), Pools.of(self.units))  # type: ignore[arg-type]
        if plan is None:
            plan = LeaveOut(self.units, self.stream.child(Purpose.JACKKNIFE), ordered=self.ordered)
        out = np.empty((len(self.estimate), len(plan)))
        self.runner.run([self.evaluation(plan, out, noun="jackknife sample")])
        return Jackknife(plan.restore(out, self.estimate), plan.pools)


def narrowed(width: int, footprint: int) -> int:
    """As many of `width` resamples as a batch can hold, at `footprint` bytes each."""
    return max(1, min(width, _BATCH_MEMORY // max(footprint, 1)))


def stacked(arrays: Sequence[Floats], axis: int = 0) -> Floats:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays, axis)
