"""The bootstrap-t, and Student's t that it replaces."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import stdtrit

from bootwise.arrays import Floats
from bootwise.inference.components import Contrast
from bootwise.inference.evidence import Empirical, Evidence
from bootwise.inference.limits import Limits
from bootwise.inference.resampled import at_levels, beyond_ranks


@dataclass(frozen=True)
class Scale:
    """A transformation h under which the standard error is steadier."""

    h: Callable[[Any], Any]
    flatness: Callable[[Any], Any]  # 1 / h'
    inverse: Callable[[Any], Any]


_SCALES = {
    "plain": Scale(lambda x: x, lambda x: 1.0, lambda y: y),
    "atanh": Scale(np.arctanh, lambda x: 1 - x * x, np.tanh),
    "log1p": Scale(np.log1p, lambda x: 1 + x, np.expm1),
}


def pivots(evidence: Evidence, stand_in: float = 0.0) -> Floats:
    """T* = (h(replicate) - h(estimate)) / (error * h'(replicate)).

    A resample with no spread has the share `stand_in` of the data's error; by default its T* is
    infinite.
    """
    values, errors, own = evidence.studentized
    scale, estimate = _SCALES[evidence.traits.scale], np.float64(evidence.estimate)
    with np.errstate(all="ignore"):
        change = scale.h(values) - scale.h(estimate)
        t: Floats = change * scale.flatness(values) / errors
        odd = np.flatnonzero(~(np.isfinite(t) & (errors > 1e-7 * own)))
        if len(odd):
            t[odd] = change[odd] * scale.flatness(estimate) / (stand_in * own)
            t[odd[np.abs(values[odd] - estimate) <= evidence.tolerance]] = 0
            t[odd[~np.isfinite(errors[odd]) & np.isfinite(change[odd])]] = np.nan
    return t


def _stepped(evidence: Evidence, error: float, steps: Floats) -> Floats:
    """The estimate moved by so many standard errors, on the statistic's own scale."""
    scale, estimate = _SCALES[evidence.traits.scale], np.float64(evidence.estimate)
    with np.errstate(all="ignore"):
        moved = scale.inverse(scale.h(estimate) + steps * error / scale.flatness(estimate))
    return np.asarray(evidence.origin + moved)


def student(evidence: Evidence) -> Callable[[Floats], Floats]:
    influence = evidence.influence
    return student_of(evidence, influence.standard_error, influence.degrees_of_freedom)


def student_of(evidence: Evidence, error: float, df: float) -> Callable[[Floats], Floats]:
    return lambda alpha: _stepped(evidence, error, stdtrit(df, alpha))


def is_possible(evidence: Evidence, t: Empirical) -> bool:
    values, _, error = evidence.studentized
    flatness = _SCALES[evidence.traits.scale].flatness(evidence.estimate)
    return 0 < error < math.inf and flatness > 0 and 2 * t.size > len(values)


def bootstrap_t(evidence: Evidence, t: Empirical | None = None) -> Limits:
    if evidence.is_constant:
        return at_levels("studentized", evidence, lambda alpha: alpha)
    own = Empirical(pivots(evidence)) if t is None else t
    if not is_possible(evidence, own):
        raise ValueError(
            "The standard error is 0 or undefined on the data or on most resamples, so the "
            "statistic cannot be studentized. Use method='auto'."
        )
    values, _, error = evidence.studentized

    def cautions(alpha: Floats) -> list[str]:
        if len(own.finite) == own.size or np.isfinite(own.quantile(1 - alpha)).all():
            return beyond_ranks(alpha, own.size)
        return [
            f"{1 - len(own.finite) / own.size:.1%} of resamples have no spread, which makes their "
            "t infinite and leaves a limit unbounded. method='auto' gives a finite interval."
        ]

    dropped = int(np.count_nonzero(~np.isnan(values))) - own.size
    return Limits(
        "studentized",
        lambda alpha: _stepped(evidence, error, -own.quantile(1 - alpha)),
        cautions,
        (f"{dropped:,} resamples with no standard error are left out.",) if dropped else (),
        own.size,
    )


def borrowed(evidence: Evidence, subject: Evidence, baseline: Evidence) -> Limits:
    """Student's t for a contrast with one constant side, such as an arm with no buyers.

    That side's units are taken to vary as the other's do.
    """
    varied, constant = (baseline, subject) if subject.is_constant else (subject, baseline)
    error = varied.influence.standard_error * math.sqrt(1 + varied.n_units / constant.n_units)
    if isinstance(evidence.component, Contrast) and evidence.component.relative:
        error /= abs(baseline.origin + baseline.estimate)
    df, estimate = varied.influence.degrees_of_freedom, evidence.origin + evidence.estimate
    return Limits("pooled-t", lambda alpha: estimate + error * stdtrit(df, alpha))
