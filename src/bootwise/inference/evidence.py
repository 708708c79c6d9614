"""Everything that the runs say of one component."""

import copy
import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from bootwise.arrays import Flags, Floats, between, binary_scale, length
from bootwise.engine.errors import combination_errors
from bootwise.engine.job import Job
from bootwise.engine.run import Run
from bootwise.inference.components import Component, Output, by_job, varied
from bootwise.inference.influence import Influence, summarise
from bootwise.inference.scores import LinearPart, linear_part
from bootwise.schemes.base import Plan


class Empirical:
    """The distribution of those values that are numbers."""

    def __init__(self, values: Floats) -> None:
        ordered = np.sort(values)
        self.values = ordered[: ordered.searchsorted(np.nan)]
        self.size = len(self.values)
        self.finite = self.values
        if self.size and not (-math.inf < self.values[0] and self.values[-1] < math.inf):
            self.finite = self.values[np.isfinite(self.values)]

    def quantile(self, p: Floats) -> Floats:
        """At rank (B + 1) p, which covers better than NumPy's default rule."""
        rank = (p * (self.size + 1) - 1).clip(0, self.size - 1)
        below = rank.astype(np.int64)
        low, high = self.values[below], self.values.take(below + 1, mode="clip")
        if self.finite is self.values:
            return low + (rank - below) * (high - low)
        return between(low, high, rank - below)

    def around(self, value: float, tolerance: float) -> tuple[int, int]:
        """How many lie below a value, and how many above."""
        below = self.values.searchsorted(value - tolerance)
        return int(below), self.size - int(self.values.searchsorted(value + tolerance, "right"))

    def share_below(self, value: float, tolerance: float) -> float:
        """With ties counted as half below."""
        below, above = self.around(value, tolerance)
        return 0.5 + (below - above) / (2 * self.size) if self.size else math.nan


class Evidence:
    """Values are measured from `origin`. Each is worked out when first asked for."""

    def __init__(self, component: Component, runs: Sequence[Run]) -> None:
        self.component, self.runs = component, runs
        self.origin, self.traits = component.origin, component.traits
        self.leaves = by_job(component)
        self.estimate = float(component.value(self.observed))
        self.kept: Flags | slice = slice(None)
        self._whole: Evidence | None = None

    @property
    def whole(self) -> "Evidence":
        """The evidence of which this is a `subset`, or else itself."""
        return self._whole or self

    def observed(self, leaf: Output) -> Any:
        return self.runs[leaf.job].job.estimate[leaf.index]

    def resampled(self, leaf: Output) -> Floats:
        replicates: Floats = self.runs[leaf.job].replicates[leaf.index]
        return replicates

    def replayed(self, leaf: Output) -> Floats:
        """The replicates that go with the job's weights, which those of a shortcut do not."""
        run = self.runs[leaf.job]
        return run.from_weights[leaf.index]

    def subset(self, kept: Flags) -> "Evidence":
        """As if only these resamples had been drawn, for the Monte Carlo error."""
        part = copy.copy(self)
        part.kept, part._whole = kept, self.whole
        part.__dict__.pop("distribution", None)
        part.__dict__.pop("_moments", None)
        return part

    def side(self, component: Component) -> "Evidence":
        """The evidence on one side of a contrast, from the same resamples."""
        if component not in self.whole._sides:
            self.whole._sides[component] = Evidence(component, self.runs)
        side = self.whole._sides[component]
        return side if isinstance(self.kept, slice) else side.subset(self.kept)

    @cached_property
    def _sides(self) -> dict[Component, "Evidence"]:
        return {}

    @property
    def jobs(self) -> dict[int, Job]:
        return {job: self.runs[job].job for job in self.leaves}

    @property
    def is_parametric(self) -> bool:
        return self.runs[0].job.model is not None

    @property
    def plan(self) -> Plan | None:
        return self.runs[0].job.plan

    @property
    def n_units(self) -> int:
        return sum(
            leaves[0].n_units if len(leaves) == 1 else self.runs[job].job.units.total
            for job, leaves in self.leaves.items()
        )

    @cached_property
    def replicates(self) -> Floats:
        replicates: Floats = self.component.value(self.resampled)
        return replicates

    @cached_property
    def distribution(self) -> Empirical:
        return Empirical(self.replicates[self.kept])

    @property
    def n_failed(self) -> int:
        return len(self.replicates) - self.whole.distribution.size

    @property
    def mostly_failed(self) -> bool:
        return 2 * self.n_failed >= len(self.replicates)

    @property
    def is_constant(self) -> bool:
        values = self.whole.distribution.values
        return bool(values[-1] - values[0] <= 1e-15 * abs(self.estimate))

    @cached_property
    def _moments(self) -> tuple[float, float]:
        if self.mostly_failed:
            return math.nan, math.nan
        values = self.distribution.values
        low, high = float(values[0]), float(values[-1])
        if not math.isfinite(high - low):
            return low + high, math.inf
        if self.is_constant:
            return low - self.estimate, 0.0
        scale = binary_scale(high - low)
        deviations = (values - values[len(values) // 2]) / scale
        mean = float(deviations.sum()) / len(values)
        variance = (float(np.square(deviations).sum()) - len(values) * mean**2) / (len(values) - 1)
        middle = float(values[len(values) // 2])
        return middle - self.estimate + scale * mean, scale * math.sqrt(variance)

    @property
    def bias(self) -> float:
        return self._moments[0]

    @property
    def standard_error(self) -> float:
        return self._moments[1]

    @property
    def tolerance(self) -> float:
        """Values this close are equal: sums in another order differ in their last digits."""
        values = self.whole.distribution.values
        spread = float(values[len(values) * 7 // 8]) - float(values[len(values) // 8])
        return 1e-15 * abs(self.estimate) + (1e-10 * spread if math.isfinite(spread) else 0.0)

    @cached_property
    def influence(self) -> Influence:
        if self.whole is not self:
            return self.whole.influence
        if self.is_parametric:
            acceleration = self.linear_part.acceleration
            # With one parameter, BCa needs no allowance for having estimated the error.
            runs = [self.runs[job] for job in self.leaves]
            df = min(run.job.units.total - 1 if len(run.scores) > 1 else math.inf for run in runs)
            return Influence(acceleration, self.standard_error, math.sqrt(1 + 1 / df), df, math.inf)
        jackknives = {number: job.jackknife for number, job in self.jobs.items()}
        return summarise(
            [
                (varied(self.component, number, own.values, self.observed), own.pools)
                for number, own in jackknives.items()
            ]
        )

    @cached_property
    def linear_part(self) -> LinearPart:
        if self.whole is not self:
            return self.whole.linear_part
        runs = {job: self.runs[job] for job in self.leaves}
        return linear_part(self.component, self.observed, runs, self.standard_error)

    @property
    def studentized(self) -> tuple[Floats, Floats, float]:
        """Replicates, the error of each from its own resample, and the estimate's error."""
        values, errors, own = self.whole._studentized
        return values[self.kept], errors[self.kept], own

    @cached_property
    def _studentized(self) -> tuple[Floats, Floats, float]:
        component = self.component
        if isinstance(component, Output):
            return self.runs[component.job].studentized(component.index)
        slopes, own_slopes = component.slopes(self.replayed), component.slopes(self.observed)
        parts = [self._errors_in(job, slopes, own_slopes) for job in self.leaves]
        errors, own = (length(np.array(each)) for each in zip(*parts, strict=True))
        return component.value(self.replayed), errors, float(own)

    def _errors_in(
        self, job: int, slopes: dict[Output, Any], own_slopes: dict[Output, Any]
    ) -> tuple[Floats, float]:
        run, leaves = self.runs[job], self.leaves[job]
        if len(leaves) == 1:
            _, errors, own = run.studentized(leaves[0].index)
            with np.errstate(invalid="ignore"):
                return slopes[leaves[0]] * errors, own_slopes[leaves[0]] * own
        return combination_errors(
            run.job,
            [leaf.index for leaf in leaves],
            np.array([np.broadcast_to(slopes[leaf], len(self.replicates)) for leaf in leaves]),
            np.array([own_slopes[leaf] for leaf in leaves]),
            run.replicates,
        )
