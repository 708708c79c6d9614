"""The default interval: for each kind of statistic, the method that covers best.

docs/intervals.md gives the rule and the coverage that was measured for it.
"""

import math
from dataclasses import replace

import numpy as np
from scipy.special import stdtr

from bootwise.arrays import Flags, Floats
from bootwise.engine.job import Job
from bootwise.inference import dependent, exact, metrics, resampled, studentized
from bootwise.inference.components import Contrast, Output
from bootwise.inference.diagnostics import edge_side
from bootwise.inference.evidence import Empirical, Evidence
from bootwise.inference.limits import Limits
from bootwise.inference.pivotal import pivotal
from bootwise.schemes.blocks import BlockSampler
from bootwise.schemes.subsample import SubsampleSampler
from bootwise.stats.base import UNBOUNDED, Ranked, Term, Traits

# Past this many units adaptive BCa covers as well as the bootstrap-t, at half the cost, unless
# nearly all of them are 0.
MAX_STUDENTIZED = 200
_FEW_WITHOUT_SPREAD = 0.01  # of the resamples
_FEW_INFINITE = 0.001
_FEW_BEYOND = 5  # replicates
_FEW_ROWS = 10  # of one kind, or beyond a quantile: too few for resamples to show their error
_LEAST_EXPLAINED = 0.8  # of a parametric statistic's variance, by the model's scores
_NEAR_ZERO = "The {} may be 0 at this level, so the interval is unbounded."
_LONE = (
    "It rests on a single row or cluster, whose noise no resample can show, so the interval is "
    "unbounded. Pool that level with another or, for a row, use the parametric scheme."
)


def auto(evidence: Evidence) -> Limits:
    component = evidence.component
    if evidence.is_parametric:
        limits = _for_model(evidence)
    elif evidence.plan is not None:
        limits = _for_plan(evidence)
    elif metrics.applies(component):
        limits = metrics.limits(evidence)
    elif isinstance(component, Output):
        limits = _for_output(evidence, component)
        if len(evidence.jobs[component.job].term_of[component.index].estimate) > 1:
            limits = _steadied(evidence, limits)
    else:
        limits = _for_contrast(evidence, component)
    low, high = evidence.traits.bounds or UNBOUNDED
    if (low, high) == UNBOUNDED:
        return limits
    return replace(limits, at=lambda alpha: limits.at(alpha).clip(low, high))


def terms_to_studentize(job: Job) -> frozenset[Term]:
    """The terms whose errors the default will need, so that one pass can record them."""
    if job.source is not None:
        return dependent.terms_to_studentize(job)
    wanted = (term for term in job.terms if _is_small(term.traits, job))
    return frozenset(term for term in wanted if not _is_binomial(term.traits, job))


def _is_small(traits: Traits, job: Job) -> bool:
    return traits.studentize and (job.units.total <= MAX_STUDENTIZED or traits.sparse)


def _is_binomial(traits: Traits, job: Job) -> bool:
    share = traits.proportion
    return share is not None and share.units == share.rows and not job.units.stratified


def _for_model(evidence: Evidence) -> Limits:
    if evidence.is_constant:
        share = evidence.traits.proportion
        return resampled.bca(evidence) if share is None else exact.jeffreys(evidence, share)
    # Other statistics are not centred on the model's value, which BCa would take for bias.
    if evidence.linear_part.explained < _LEAST_EXPLAINED:
        return pivotal(evidence)
    has_nuisance = evidence.influence.degrees_of_freedom < math.inf
    return (resampled.expanded_bca if has_nuisance else resampled.bca)(evidence)


def _for_plan(evidence: Evidence) -> Limits:
    """The scheme's own rule, unbounded wherever independent rows would be."""
    component, traits = evidence.component, evidence.traits
    if evidence.is_constant and traits.proportion is not None:
        return exact.jeffreys(evidence, traits.proportion)
    limits = dependent.default(evidence)
    if isinstance(component, Contrast):
        return _open_with_sides(limits, evidence, component)
    if traits.denominator_score < math.inf:
        return _open_with_denominator(limits, evidence, dependent.denominator_score(evidence))
    plan, share, ranked = evidence.plan, traits.proportion, traits.ranked
    if not isinstance(plan, BlockSampler | SubsampleSampler):
        return limits
    if share is not None and share.units == share.rows:
        ones = share.rows * (evidence.origin + evidence.estimate) / share.scale
        if min(ones, share.rows - ones) < _FEW_ROWS:
            return limits.at_least(exact.jeffreys(evidence, share).at, "jeffreys")
    if isinstance(plan, SubsampleSampler):
        if ranked is None or ranked.probability in (0, 1):  # subsamples do bound a maximum
            return limits
        ordered = exact.order_statistic(ranked)
        beyond = min(ranked.probability, 1 - ranked.probability) * len(ranked) * plan.size / plan.n
        if beyond < _FEW_ROWS:
            limits = limits.at_least(ordered.at, ordered.method)
        return limits.open_like(ordered)
    if ranked is not None:
        return limits.open_like(exact.order_statistic(ranked))
    side = edge_side(evidence)
    return limits.opened(lambda alpha: side * (alpha - 0.5) > 0)


def _for_output(evidence: Evidence, output: Output) -> Limits:
    traits, job = output.traits, evidence.jobs[output.job]
    if traits.ranked is not None:
        return _quantile(evidence, traits.ranked, job)
    if traits.proportion is not None and (evidence.is_constant or _is_binomial(traits, job)):
        return exact.jeffreys(evidence, traits.proportion)
    if traits.bounds is None and (side := edge_side(evidence)):
        # For a function that acts like a maximum or minimum, resampling bounds one side only.
        return resampled.percentile(evidence).opened(lambda alpha: side * (alpha - 0.5) > 0)
    if _is_smoothed(evidence):
        return _for_curve(evidence)
    if traits.leveraged:
        return _for_coefficient(evidence)
    if not traits.studentize or evidence.is_constant:
        return resampled.adaptive_bca(evidence)
    is_signed = traits.denominator_score < math.inf
    if _is_small(traits, job):
        limits = _bootstrap_t(evidence, widen=is_signed)
    else:
        limits = resampled.adaptive_bca(evidence)
    if (
        traits.spread_power
        and limits.method != "studentized"
        and not evidence.influence.standard_error
    ):
        return exact.chi_squared(evidence, traits.spread_power)
    if not is_signed:
        return limits
    return _open_with_denominator(limits, evidence, traits.denominator_score)


def _steadied(evidence: Evidence, limits: Limits) -> Limits:
    """Student's t backs up a limit that few replicates lie beyond, as in a vector's band."""
    error = evidence.whole.standard_error
    if not 0 < error < math.inf:
        return limits
    student = studentized.student_of(evidence, error, evidence.influence.degrees_of_freedom)

    def floor(alpha: Floats) -> Floats:
        beyond = np.minimum(alpha, 1 - alpha) * evidence.whole.distribution.size
        return np.where(beyond < _FEW_BEYOND, student(alpha), np.nan)

    return replace(limits.at_least(floor, "t"), method=limits.method)


def _for_coefficient(evidence: Evidence) -> Limits:
    limits = resampled.adaptive_bca(evidence)
    if evidence.traits.lone:
        return limits.opened(lambda _: True, _LONE)
    return limits if evidence.is_constant else _at_least_student(evidence, limits)


def _is_smoothed(evidence: Evidence) -> bool:
    traits = evidence.traits
    return bool(traits.curve and traits.smooth) and 0 < evidence.whole.standard_error < math.inf


def _for_curve(evidence: Evidence) -> Limits:
    """Near its ends a curve rests on few rows, whose leverage only the jackknife allows for."""
    limits = resampled.continued(resampled.adaptive_bca(evidence), evidence)
    return _at_least_student(evidence, limits)


def _open_with_denominator(limits: Limits, evidence: Evidence, score: float) -> Limits:
    doubt = stdtr(evidence.influence.degrees_of_freedom, -score)
    reason = _NEAR_ZERO.format("denominator")
    return limits.opened(lambda alpha: np.minimum(alpha, 1 - alpha) <= doubt, reason)


def _quantile(evidence: Evidence, ranked: Ranked, job: Job) -> Limits:
    if ranked.probability in (0, 1):
        return exact.order_statistic(ranked)
    if evidence.n_units < len(ranked):
        return exact.in_clusters(ranked, evidence.n_units)
    ordered = exact.order_statistic(ranked)
    return resampled.adaptive_bca(evidence).open_like(ordered) if job.units.stratified else ordered


def _for_contrast(evidence: Evidence, contrast: Contrast) -> Limits:
    subject, baseline = evidence.side(contrast.subject), evidence.side(contrast.baseline)
    independent = subject.leaves.keys().isdisjoint(baseline.leaves)
    leaves = [leaf.traits for leaf in contrast.leaves()]
    # MOVER would keep both quantiles' asymmetry where pairing cancels it.
    if not contrast.is_signed and (
        all(each.proportion is not None for each in leaves)
        or (independent and all(each.ranked is not None for each in leaves))
    ):
        return exact.recovered(evidence, auto(subject), auto(baseline))
    if contrast.traits.studentize and independent and subject.is_constant != baseline.is_constant:
        limits = studentized.borrowed(evidence, subject, baseline)
    elif _is_smoothed(evidence):
        limits = _for_curve(evidence)
    elif contrast.traits.leveraged:
        limits = _for_coefficient(evidence)
    elif not contrast.traits.studentize or evidence.is_constant:
        limits = resampled.adaptive_bca(evidence)
    elif all(job.units.total <= MAX_STUDENTIZED for job in evidence.jobs.values()):
        limits = _bootstrap_t(evidence, widen=True)
    else:
        limits = _at_least_student(evidence, resampled.adaptive_bca(evidence))
    return _open_with_sides(limits, evidence, contrast)


def _open_with_sides(limits: Limits, evidence: Evidence, contrast: Contrast) -> Limits:
    subject, baseline = evidence.side(contrast.subject), evidence.side(contrast.baseline)
    is_signed = contrast.is_signed
    for side, mirrored in ((subject, False), (baseline, True)):
        if _may_be_open(side):
            limits = limits.open_like(auto(side), mirrored=mirrored, both=is_signed)
    return _open_near_zero(limits, auto(baseline)) if is_signed else limits


def _may_be_open(side: Evidence) -> bool:
    if isinstance(side.component, Contrast):
        return True
    traits = side.traits
    return traits.ranked is not None or traits.denominator_score < math.inf or bool(edge_side(side))


def _open_near_zero(limits: Limits, baseline: Limits) -> Limits:
    def holds_zero(alpha: Floats) -> Flags:
        return np.sign(baseline.at(alpha)) * np.sign(baseline.at(1 - alpha)) <= 0

    return limits.opened(holds_zero, _NEAR_ZERO.format("baseline"))


def _bootstrap_t(evidence: Evidence, *, widen: bool = False) -> Limits:
    """Made finite. `widen` it for a contrast, whose skewness is mostly one side's outliers."""
    t = Empirical(studentized.pivots(evidence))
    if len(t.finite) < t.size:
        widen |= len(t.finite) < (1 - _FEW_WITHOUT_SPREAD) * t.size
        t = Empirical(studentized.pivots(evidence, 1 / math.sqrt(min(evidence.n_units, 50))))
    if len(t.finite) < (1 - _FEW_INFINITE) * t.size or not studentized.is_possible(evidence, t):
        return _at_least_student(evidence, resampled.adaptive_bca(evidence))
    if len(t.finite) < t.size:
        t = Empirical(t.values.clip(t.finite[0], t.finite[-1]))
    limits = studentized.bootstrap_t(evidence, t)
    return _at_least_student(evidence, limits) if widen else limits


def _at_least_student(evidence: Evidence, limits: Limits) -> Limits:
    return limits.at_least(studentized.student(evidence), "t")
