"""The default interval: for each kind of statistic, the method that covers best.

docs/intervals.md gives the rule and the coverage that was measured for it.
"""

import math
from dataclasses import replace

import numpy as np

from bootwise.arrays import Floats
from bootwise.engine.job import Job
from bootwise.inference import exact, resampled, studentized
from bootwise.inference.components import Contrast
from bootwise.inference.diagnostics import edge_side
from bootwise.inference.evidence import Empirical, Evidence
from bootwise.inference.limits import Limits
from bootwise.stats.base import Ranked, Term

# Past this many units adaptive BCa covers as well as the bootstrap-t, at half the cost.
MAX_STUDENTIZED = 200
_FEW_WITHOUT_SPREAD = 0.01  # of the resamples
_FEW_INFINITE = 0.001
_LEAST_EXPLAINED = 0.8  # of a parametric statistic's variance, by the model's scores


def auto(evidence: Evidence) -> Limits:
    limits = _choose(evidence)
    if evidence.traits.bounds is None:
        return limits
    low, high = evidence.traits.bounds
    return replace(limits, at=lambda alpha: np.minimum(np.maximum(limits.at(alpha), low), high))


def terms_to_studentize(job: Job) -> frozenset[Term]:
    """The terms whose errors the default will need, so that one pass can record them."""
    if job.model is not None or job.bayesian or job.units.total > MAX_STUDENTIZED:
        return frozenset()
    smooth = (term for term in job.terms if term.traits.studentize)
    return frozenset(term for term in smooth if not _is_binomial(term, job))


def _is_binomial(term: Term, job: Job) -> bool:
    share = term.traits.proportion
    return share is not None and share.units == share.rows and not job.units.stratified


def _choose(evidence: Evidence) -> Limits:
    component, traits = evidence.component, evidence.traits
    if evidence.is_parametric:
        # Other statistics are not centred on the model's value, which BCa would take for bias.
        estimates_model = evidence.is_constant or evidence.linear_part.explained > _LEAST_EXPLAINED
        return (resampled.bca if estimates_model else resampled.standard)(evidence)
    if isinstance(component, Contrast):
        if _is_recoverable(component):
            sides = (auto(evidence.side(side)) for side in (component.subject, component.baseline))
            return exact.recovered(evidence, *sides)
    else:
        job = evidence.jobs[component.job]
        if traits.ranked is not None:
            return _quantile(evidence, traits.ranked, job)
        if traits.proportion is not None and (
            evidence.is_constant or _is_binomial(job.term_of[component.index], job)
        ):
            return exact.jeffreys(evidence, traits.proportion)
    if traits.studentize and not evidence.is_constant:
        return _smooth(evidence)
    if traits.bounds is None and (side := edge_side(evidence)):
        return _beyond_the_sample(evidence, side)
    return resampled.adaptive_bca(evidence)


def _is_recoverable(contrast: Contrast) -> bool:
    if contrast.relative and contrast.traits.scale != "log1p":
        return False
    leaves = (leaf.traits for leaf in contrast.leaves())
    return any(each.proportion is not None or each.ranked is not None for each in leaves)


def _smooth(evidence: Evidence) -> Limits:
    # In a contrast the skewness of one side's outliers is mostly noise, and correcting for it
    # alone rejects one true null in ten.
    widen = isinstance(evidence.component, Contrast)
    if any(job.units.total > MAX_STUDENTIZED for job in evidence.jobs.values()):
        limits = resampled.adaptive_bca(evidence)
        return _at_least_student(evidence, limits) if widen else limits
    t = Empirical(studentized.pivots(evidence))
    if len(t.finite) < t.size:
        widen |= len(t.finite) < (1 - _FEW_WITHOUT_SPREAD) * t.size
        t = Empirical(studentized.pivots(evidence, 1 / math.sqrt(evidence.n_units)))
    if len(t.finite) < (1 - _FEW_INFINITE) * t.size or not studentized.is_possible(evidence, t):
        return _at_least_student(evidence, resampled.adaptive_bca(evidence))
    if len(t.finite) < t.size:
        t = Empirical(t.values.clip(t.finite[0], t.finite[-1]))
    limits = studentized.bootstrap_t(evidence, t)
    return _at_least_student(evidence, limits) if widen else limits


def _at_least_student(evidence: Evidence, limits: Limits) -> Limits:
    floor = studentized.student(evidence)

    def at(alpha: Floats) -> Floats:
        own, least = limits.at(alpha), floor(alpha)
        return np.where(alpha < 0.5, np.fmin(own, least), np.fmax(own, least))

    # Student's limits are not held back by the replicates' range, so its warning is moot.
    def cautions(alpha: Floats) -> list[str]:
        return limits.cautions(alpha) if (at(alpha) == limits.at(alpha)).any() else []

    return replace(limits, method=f"{limits.method}+t", at=at, cautions=cautions)


def _quantile(evidence: Evidence, ranked: Ranked, job: Job) -> Limits:
    ordered = exact.order_statistic(ranked)
    is_independent = evidence.n_units == len(ranked) and not job.units.stratified
    if is_independent or ranked.probability in (0, 1):
        return ordered
    limits = resampled.adaptive_bca(evidence)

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
