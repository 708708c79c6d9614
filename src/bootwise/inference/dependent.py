"""Under blocks, subsamples and residuals: which intervals hold, and which is the default.

docs/dependent.md gives the rule and the coverage that was measured for it.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from bootwise.arrays import Floats
from bootwise.engine.job import Job
from bootwise.inference import resampled, studentized
from bootwise.inference.evidence import Empirical, Evidence
from bootwise.inference.limits import Limits
from bootwise.messages import listing
from bootwise.schemes.blocks import BlockSampler
from bootwise.schemes.regression import ResidualSampler, WildSampler
from bootwise.schemes.subsample import SubsampleSampler
from bootwise.stats.base import Term
from bootwise.stats.summed import SummedTerm

_OFF_CENTRE = 2.0  # standard errors
_UNDERSTATED = 0.6  # of the jackknife's error
_HIDDEN = 0.3  # of the standard error: about a tenth of the variance


def check_method(method: str, evidence: Evidence) -> None:
    plan = evidence.plan
    if plan is not None and method not in plan.methods:
        raise ValueError(
            f"The {method!r} method does not hold under this scheme: {plan.refusal}. "
            f"Choose from {listing(plan.methods)}."
        )


def cautions(evidence: Evidence) -> list[str]:
    """Signs that the scheme does not suit the data or the statistic."""
    plans = [job.plan for job in evidence.jobs.values() if job.plan is not None]
    found = [text for plan in plans for text in plan.cautions]
    error = evidence.standard_error
    if plans and abs(evidence.bias) > _OFF_CENTRE * error:
        found.append(
            f"The replicates lie {abs(evidence.bias) / error:.1f} standard errors from the "
            f"estimate, so the resamples do not mimic the data. {plans[0].if_off_centre}"
        )
    if _has_hidden_error(evidence):
        found.append(
            "It rests on a column that only one row or cluster has, as a cluster's own effect "
            "does. No residual shows that error, so the standard error is too small and the "
            "'auto' interval is unbounded."
        )
    elif isinstance(evidence.plan, WildSampler) and (
        error < _UNDERSTATED * evidence.influence.standard_error
    ):
        found.append(
            "The standard error is far below the jackknife's, so only the 'auto' interval holds. "
            "The wild bootstrap misses the error of a spread, and of a fit that a few rows or "
            "clusters decide."
        )
    return found


def _has_hidden_error(evidence: Evidence) -> bool:
    if not isinstance(evidence.plan, WildSampler):
        return False
    jobs = evidence.jobs
    values = evidence.component.value(lambda leaf: jobs[leaf.job].under_hidden_errors[leaf.index])
    return bool(np.abs(values - evidence.estimate).mean() > _HIDDEN * evidence.whole.standard_error)


def terms_to_studentize(job: Job) -> frozenset[Term]:
    """Under blocks, a function of sums has its error for nothing."""
    terms = job.terms if isinstance(job.plan, BlockSampler) else ()
    return frozenset(term for term in terms if isinstance(term, SummedTerm) and term.compiled)


def default(evidence: Evidence) -> Limits:
    if _has_hidden_error(evidence):
        return resampled.percentile(evidence).opened(lambda alpha: True)
    if evidence.is_constant:
        return resampled.percentile(evidence)
    return _RULES[type(evidence.plan)](evidence)


def denominator_score(evidence: Evidence) -> float:
    """How many standard errors a ratio's denominator lies from 0; under blocks, by its batches."""
    (leaf,) = evidence.component.leaves()
    job = evidence.jobs[leaf.job]
    term = job.term_of[leaf.index]
    if not (isinstance(job.plan, BlockSampler) and isinstance(term, SummedTerm)):
        return evidence.traits.denominator_score
    batches = job.plan.deletions
    means = np.add.reduceat(term.features[1], batches.ends - batches.sizes) / batches.sizes
    error = means.std(ddof=1) / math.sqrt(len(means))
    return float(abs(means.mean()) / error) if error else math.inf


def _for_blocks(evidence: Evidence) -> Limits:
    """Blocks miss the dependence between them. Fewer, longer batches miss less."""
    floor = studentized.student(evidence)
    leaves = ((evidence.runs[leaf.job], leaf.index) for leaf in evidence.component.leaves())
    if all(run.job.term_of[index] in run.with_errors for run, index in leaves):
        t = Empirical(studentized.pivots(evidence))
        if len(t.finite) == t.size and studentized.is_possible(evidence, t):
            return studentized.bootstrap_t(evidence, t).at_least(floor, "t")
    return _centred(evidence).at_least(floor, "t")


def _for_subsamples(evidence: Evidence) -> Limits:
    """Basic limits are the ones that always hold, but they mirror a smooth statistic's skew."""
    basic, own = resampled.basic(evidence), evidence.distribution
    if 0 in own.around(evidence.estimate, evidence.tolerance):  # as for a maximum
        return basic
    both = basic.at_least(resampled.percentile(evidence).at, "percentile")
    df = min(leaf.n_units for leaf in evidence.component.leaves()) - 1
    return both.at_least(studentized.student_of(evidence, evidence.standard_error, df), "t")


def _for_wild(evidence: Evidence) -> Limits:
    """The jackknife's error is HC3 or CR3. A few rows that carry most of it leave few df."""
    influence = evidence.influence
    floor = studentized.student_of(evidence, influence.standard_error, influence.adaptive_df)
    return _centred(evidence).at_least(floor, "t")


def _for_residuals(evidence: Evidence) -> Limits:
    plans = [job.plan for job in evidence.jobs.values() if isinstance(job.plan, ResidualSampler)]
    df = min(plan.degrees_of_freedom for plan in plans)
    # Residuals that no leverage enlarged have lost at least the mean's degree of freedom.
    stretch = 1.0 if plans[0].fit.leverage.total else math.sqrt(1 + 1 / df)
    floor = studentized.student_of(evidence, stretch * evidence.standard_error, df)
    return _centred(evidence).at_least(floor, "t")


def _centred(evidence: Evidence) -> Limits:
    """Percentile limits, with the replicates' median moved to the estimate.

    Joints between blocks, and the misfit of fitted values, shift the replicates but not the data.
    """
    limits = resampled.percentile(evidence)
    shift = evidence.estimate - float(evidence.distribution.quantile(np.array([0.5]))[0])

    def at(alpha: Floats) -> Floats:
        return limits.at(alpha) + (shift if math.isfinite(shift) else 0.0)

    return replace(limits, method="centred", at=at, levels=None)


_RULES: dict[type, Callable[[Evidence], Limits]] = {
    BlockSampler: _for_blocks,
    SubsampleSampler: _for_subsamples,
    WildSampler: _for_wild,
    ResidualSampler: _for_residuals,
}
