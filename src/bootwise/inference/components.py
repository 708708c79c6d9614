"""The numbers that a result reports: outputs of jobs, and contrasts of them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bootwise.stats.base import UNBOUNDED, Curve, Traits

# Gives an output's value, or an array of them, measured from the output's origin.
Lookup = Callable[["Output"], Any]


@dataclass(frozen=True, eq=False)
class Output:
    job: int
    index: int
    origin: float
    traits: Traits
    n_units: int

    def leaves(self) -> Iterator["Output"]:
        yield self

    def value(self, lookup: Lookup) -> Any:
        return lookup(self)

    def slopes(self, lookup: Lookup) -> dict["Output", Any]:
        return {self: 1.0}


@dataclass(frozen=True, eq=False)
class Contrast:
    """subject - baseline, or subject / baseline - 1."""

    subject: "Component"
    baseline: "Component"
    relative: bool

    @property
    def origin(self) -> float:
        return 0.0 if self.relative else self.subject.origin - self.baseline.origin

    @property
    def is_signed(self) -> bool:
        """Whether it is a ratio whose sides may be negative, so that the baseline may cross 0."""
        return self.relative and self.traits.scale != "log1p"

    def leaves(self) -> Iterator[Output]:
        yield from self.subject.leaves()
        yield from self.baseline.leaves()

    def value(self, lookup: Lookup) -> Any:
        b, a = self.subject.value(lookup), self.baseline.value(lookup)
        with np.errstate(all="ignore"):
            if not self.relative:
                return b - a
            return (self.subject.origin - self.baseline.origin + (b - a)) / self._base(lookup)

    def _base(self, lookup: Lookup) -> Any:
        return self.baseline.origin + self.baseline.value(lookup)

    def slopes(self, lookup: Lookup) -> dict[Output, Any]:
        """The derivative with respect to each output."""
        outer: tuple[Any, Any] = (1.0, -1.0)
        slopes: dict[Output, Any] = {}
        with np.errstate(all="ignore"):
            if self.relative:
                outer = (1 / self._base(lookup), -(1 + self.value(lookup)) / self._base(lookup))
            for side, factor in zip((self.subject, self.baseline), outer, strict=True):
                for leaf, slope in side.slopes(lookup).items():
                    slopes[leaf] = slopes.get(leaf, 0.0) + factor * slope
        return slopes

    @property
    def traits(self) -> Traits:
        b, a = self.subject.traits, self.baseline.traits
        traits = Traits(studentize=b.studentize and a.studentize, smooth=b.smooth and a.smooth)
        traits = replace(traits, curve=b.curve and a.curve and Curve(b.curve.names))
        traits = replace(traits, leveraged=b.leveraged or a.leveraged, lone=b.lone or a.lone)
        if b.bounds is None or a.bounds is None:
            return traits
        if not self.relative:
            return replace(traits, bounds=(b.bounds[0] - a.bounds[1], b.bounds[1] - a.bounds[0]))
        if b.never_negative and a.never_negative:
            return replace(traits, bounds=(-1.0, np.inf), scale="log1p")
        return replace(traits, bounds=UNBOUNDED)


Component = Output | Contrast


def by_job(component: Component) -> dict[int, list[Output]]:
    """The outputs that a component is made of, each once."""
    leaves: dict[int, list[Output]] = {}
    for leaf in dict.fromkeys(component.leaves()):
        leaves.setdefault(leaf.job, []).append(leaf)
    return leaves


def varied(component: Component, job: int, values: Any, others: Lookup) -> Any:
    """The component with one job's outputs at values[output], and the rest from `others`."""
    return component.value(lambda leaf: values[leaf.index] if leaf.job == job else others(leaf))
