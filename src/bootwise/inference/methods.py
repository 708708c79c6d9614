"""Every interval method by name, for the components of one result."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from bootwise.arrays import Floats, length
from bootwise.engine.neighbours import Neighbourhood, neighbourhood
from bootwise.inference import dependent, resampled
from bootwise.inference.abc import NOT_SMOOTH, Derivatives
from bootwise.inference.auto import auto
from bootwise.inference.double import double, inner_shares
from bootwise.inference.evidence import Evidence
from bootwise.inference.interval import Tails
from bootwise.inference.labels import Labels
from bootwise.inference.likelihood import ImpliedLikelihood
from bootwise.inference.limits import Limits
from bootwise.inference.simultaneous import JointTails, normal_depths, rank_depths
from bootwise.inference.studentized import bootstrap_t
from bootwise.messages import choose

_OF_EVIDENCE: dict[str, Callable[[Evidence], Limits]] = {
    "auto": auto,
    "standard": resampled.standard,
    "percentile": resampled.percentile,
    "basic": resampled.basic,
    "bca": resampled.bca,
    "expanded-bca": resampled.expanded_bca,
    "adaptive-bca": resampled.adaptive_bca,
    "studentized": bootstrap_t,
}
METHODS = (*_OF_EVIDENCE, "abc", "double")

_GROUPS = 10
_SPLITS = 5  # one split's estimate is itself uncertain by 40%


class Methods:
    """Keeps what the costly methods share between components and calls."""

    def __init__(self, evidence: Sequence[Evidence], labels: Labels) -> None:
        self._evidence, self._labels = evidence, labels

    @cached_property
    def _shares(self) -> Floats:
        return inner_shares(self._evidence)

    @cached_property
    def _near(self) -> dict[int, Neighbourhood]:
        if not all(each.traits.smooth or _is_modelled(each) for each in self._evidence):
            raise ValueError(NOT_SMOOTH)
        jobs = {number: job for each in self._evidence for number, job in each.jobs.items()}
        return {number: neighbourhood(job) for number, job in jobs.items()}

    def _limits(self, method: str, position: int, evidence: Evidence) -> Limits:
        if method == "double":
            return double(evidence, self._shares[position])
        if method == "abc":
            return Derivatives(evidence.component, evidence.observed, self._near).limits()[0]
        return _OF_EVIDENCE[method](evidence)

    def limits(self, method: str, positions: Sequence[int] | None = None) -> list[Limits | None]:
        """None for a component whose resamples mostly failed."""
        method = choose("method", method, METHODS)
        dependent.check_method(method, self._evidence[0])
        if all(each.mostly_failed for each in self._evidence):
            raise ValueError("The statistic failed on most resamples, so there is no interval.")
        found: list[Limits | None] = []
        for position in positions or range(len(self._evidence)):
            own = self._evidence[position]
            with self._labels.naming(position):
                found.append(None if own.mostly_failed else self._limits(method, position, own))
        return found

    def simultaneous(self, tails: Tails, method: str) -> Tails:
        return self.joint(tails.alternative, method).widened(tails)

    def joint(self, alternative: str, method: str) -> JointTails:
        usable = [each for each in self._evidence if not each.mostly_failed]
        if choose("method", method, METHODS) == "standard":
            depths = (normal_depths(e.replicates, e.estimate, e.standard_error) for e in usable)
            return JointTails(alternative, depths)
        return JointTails(alternative, (rank_depths(each.replicates) for each in usable))

    def likelihoods(self, method: str) -> list[ImpliedLikelihood]:
        method = choose("method", method, ("bca", "abc"))
        found = []
        for each, limits in zip(self._evidence, self.limits(method), strict=True):
            if limits is None:
                raise ValueError("A component failed on most resamples. Select the others first.")
            found.append(ImpliedLikelihood(limits, each.traits.bounds))
        return found

    def monte_carlo_error(self, method: str, position: int, tails: Tails) -> Floats:
        """Of the low and high limit, by a jackknife over groups of resamples, as in bcaboot."""
        (limits,) = self.limits(method, [position])
        if limits is None or not limits.resamples:
            return np.full(2, np.nan if limits is None else 0.0)
        evidence, method = self._evidence[position], choose("method", method, METHODS)
        size, generator = len(evidence.replicates), np.random.default_rng(0)
        groups = min(_GROUPS, size)
        ends = np.empty((_SPLITS, groups, 2))
        for split in ends:
            group = generator.permutation(size) % groups
            for left_out in range(groups):
                subset = evidence.subset(group != left_out)
                split[left_out] = tails.ends(self._limits(method, position, subset))
        with np.errstate(invalid="ignore"):
            ends = np.where(ends == ends[:, :1], 0.0, ends - ends[:, :1])
            deviations = (ends - ends.mean(axis=1, keepdims=True)).reshape(-1, 2)
        errors = length(deviations) * np.sqrt((groups - 1) / groups / _SPLITS)
        return np.where(np.isnan(errors), np.inf, errors)


def _is_modelled(evidence: Evidence) -> bool:
    """Under a model ABC moves the data instead of their weights, so any function will do."""
    return evidence.is_parametric and evidence.traits.bounds is None
