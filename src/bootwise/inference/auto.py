"""The default interval: for each kind of statistic, the method that covers best.

docs/intervals.md gives the rule and the coverage that was measured for it.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bootwise.arrays import Floats
from bootwise.engine.job import Job
from bootwise.inference import exact, resampled
from bootwise.inference.components import Contrast, Output
from bootwise.inference.diagnostics import edge_side
from bootwise.inference.evidence import Empirical, Evidence, jackknife_influence
from bootwise.inference.limits import Limits
from bootwise.stats.base import Ranked, Term

# With this many effective units the bootstrap-t and expanded BCa agree, and BCa is cheaper.
LARGE = 100
# Studentizing a contrast within one part replays every resample in plain NumPy.
_MAX_REPLAYED_UNITS = 2000
_MOST_INFINITE = 0.005  # of the t values
_LEAST_EXPLAINED = 0.8  # of a parametric statistic's variance, by the model's scores


def auto(evidence: Evidence) -> Limits:
    limits = _choose(evidence)
    if evidence.traits.bounds is None:
        return limits
    low, high = evidence.traits.bounds
    return replace(limits, at=lambda alpha: np.minimum(np.maximum(limits.at(alpha), low), high))


def terms_to_studentize(jobs: Sequence[Job], outputs: Sequence[Output]) -> list[frozenset[Term]]:
    """For each job, the terms whose errors the default will need, so that one pass can do."""
    chosen: list[set[Term]] = [set() for _ in jobs]
    for output in outputs:
        job, traits = jobs[output.job], output.traits
        if job.model is None and traits.studentize and traits.proportion is None:
            is_small = job.units.total < LARGE
            if is_small or jackknife_influence(output, {output.job: job}).effective_units < LARGE:
                chosen[output.job].add(job.term_of[output.index])
    return list(map(frozenset, chosen))


def _choose(evidence: Evidence) -> Limits:
    component, traits = evidence.component, evidence.traits
    if evidence.is_parametric:
        # Other statistics are not centred on the model's value, which BCa would take for bias.
        estimates_model = evidence.is_constant or evidence.linear_part[1] > _LEAST_EXPLAINED
        return (resampled.bca if estimates_model else resampled.standard)(evidence)
    if traits.proportion is not None:
        return exact.jeffreys(evidence, traits.proportion)
    if traits.ranked is not None:
        return _quantile(evidence, traits.ranked)
    if isinstance(component, Contrast) and _is_recoverable(evidence, component):
        sides = (auto(evidence.side(side)) for side in (component.subject, component.baseline))
        return exact.recovered(evidence, *sides)
    if evidence.is_constant:
        return resampled.expanded_bca(evidence)
    if traits.bounds is None and (side := edge_side(evidence)):
        return _beyond_the_sample(evidence, side)
    if (
        traits.studentize
        and _is_affordable(evidence)
        and evidence.influence.effective_units < LARGE
    ):
        return _studentized(evidence)
    return resampled.expanded_bca(evidence)


def _is_recoverable(evidence: Evidence, contrast: Contrast) -> bool:
    def is_exact(leaf: Output) -> bool:
        return leaf.traits.proportion is not None or leaf.traits.ranked is not None

    if contrast.relative and contrast.traits.scale != "log1p":
        return False
    return any(map(is_exact, contrast.leaves()))


def _is_affordable(evidence: Evidence) -> bool:
    shared = (evidence.jobs[job] for job, leaves in evidence.leaves.items() if len(leaves) > 1)
    return all(len(job.units) <= _MAX_REPLAYED_UNITS for job in shared)


def _studentized(evidence: Evidence) -> Limits:
    t = Empirical(resampled.pivots(evidence))
    finite = t.values[t.values.searchsorted(-np.inf, "right") : t.values.searchsorted(np.inf)]
    if len(finite) < (1 - _MOST_INFINITE) * t.size or not resampled.is_studentizable(evidence, t):
        return resampled.expanded_bca(evidence)
    t.values = t.values.clip(finite[0], finite[-1])
    return resampled.studentized(evidence, t)


def _quantile(evidence: Evidence, ranked: Ranked) -> Limits:
    ordered = exact.order_statistic(ranked)
    (job,) = evidence.jobs.values()
    if ranked.probability in (0, 1) or (
        job.units.total == len(ranked) and not job.units.stratified
    ):
        return ordered
    limits = resampled.expanded_bca(evidence)

    def at(alpha: Floats) -> Floats:
        """Rows too few to bound the quantile if independent are too few in clusters or strata."""
        bounds = ordered.at(alpha)
        return np.where(np.isinf(bounds), bounds, limits.at(alpha))

    return replace(
        limits, at=at, cautions=lambda alpha: ordered.cautions(alpha) or limits.cautions(alpha)
    )


def _beyond_the_sample(evidence: Evidence, side: int) -> Limits:
    """For a function that acts like a maximum or minimum, resampling bounds one side only."""
    limits = resampled.percentile(evidence)
    return Limits(
        "percentile",
        lambda alpha: np.where(side * (alpha - 0.5) > 0, side * np.inf, limits.at(alpha)),
        resamples=limits.resamples,
    )
