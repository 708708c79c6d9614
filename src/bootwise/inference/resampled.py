"""The intervals that are read from replicates (DiCiccio and Efron 1996)."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

from bootwise.arrays import Floats
from bootwise.inference.evidence import Empirical, Evidence
from bootwise.inference.limits import Limits

Levels = Callable[[Floats], Floats]

_EXTREME = (
    "A limit rests on the most extreme replicate, so the interval is too short for its level. "
    "Use more resamples, or a lower confidence level."
)


def beyond_ranks(levels: Floats, size: int) -> list[str]:
    tail = min(levels.min(), 1 - levels.max())
    return [_EXTREME] if tail * (size + 1) < 1 - 1e-9 else []


def at_levels(
    method: str,
    evidence: Evidence,
    levels: Levels,
    cautions: tuple[str, ...] = (),
    notes: tuple[str, ...] = (),
) -> Limits:
    """The replicates' own quantiles, at levels that the method adjusts."""
    own, is_point = evidence.distribution, evidence.is_constant
    return Limits(
        method,
        lambda alpha: evidence.origin + own.quantile(levels(alpha)),
        lambda alpha: [] if is_point else [*cautions] or beyond_ranks(levels(alpha), own.size),
        notes,
        own.size,
    )


def standard(evidence: Evidence) -> Limits:
    error = evidence.standard_error

    def at(alpha: Floats) -> Floats:
        z = ndtri(alpha)
        return evidence.origin + (evidence.estimate + z * np.where(z == 0, 0, error))

    return Limits("standard", at, resamples=evidence.distribution.size)


def percentile(evidence: Evidence) -> Limits:
    return at_levels("percentile", evidence, lambda alpha: alpha)


def basic(evidence: Evidence) -> Limits:
    own = evidence.distribution
    return Limits(
        "basic",
        lambda alpha: evidence.origin + (2 * evidence.estimate - own.quantile(1 - alpha)),
        percentile(evidence).cautions,
        resamples=own.size,
    )


def bias_correction(evidence: Evidence) -> float:
    """z0, with replicates equal to the estimate counted as half below it."""
    own = evidence.distribution
    below, above = own.around(evidence.estimate, evidence.tolerance)
    share = 0.5 + (below - above) / (2 * own.size)
    return float(ndtri(min(max(share, 0.5 / own.size), 1 - 0.5 / own.size)))


def bca(evidence: Evidence) -> Limits:
    return _corrected("bca", evidence, ndtri)


def expanded_bca(evidence: Evidence) -> Limits:
    """BCa with Student's t for the normal, and the variance that resampling loses put back.

    Hesterberg (2015) gives it for one sample; the jackknife's shares extend it to several.
    """
    influence = evidence.influence
    df, stretch = influence.degrees_of_freedom, influence.stretch
    return _corrected("expanded-bca", evidence, lambda alpha: stretch * stdtrit(df, alpha))


def _corrected(method: str, evidence: Evidence, score: Levels) -> Limits:
    if evidence.is_constant:
        return at_levels(method, evidence, lambda alpha: alpha)
    influence, own = evidence.influence, evidence.distribution
    z0, a = bias_correction(evidence), influence.acceleration

    def levels(alpha: Floats) -> Floats:
        w = z0 + score(alpha)
        # Past a w = 1 the level would wrap round; it stays at the extreme instead.
        adjusted: Floats = ndtr(z0 + w / np.maximum(1 - a * w, 1e-12))
        return adjusted

    cautions, notes = [], []
    if own.size in own.around(evidence.estimate, evidence.tolerance):
        cautions.append(
            "Every replicate lies on one side of the estimate, so BCa cannot correct the bias. "
            "The statistic may be sensitive to repeated rows."
        )
    if influence.standard_error == 0:
        notes.append("The jackknife values are all equal, so the acceleration is 0.")
    if influence.n_undefined:
        notes.append("The acceleration leaves out jackknife values that are not finite.")
    return at_levels(method, evidence, levels, tuple(cautions), tuple(notes))


# h, 1 / h' and the inverse of h, for each scale on which a statistic is studentized.
_SCALES: dict[str, tuple[Callable[[Any], Any], ...]] = {
    "plain": (lambda x: x, lambda x: 1.0, lambda y: y),
    "atanh": (np.arctanh, lambda x: 1 - x * x, np.tanh),
    "log1p": (np.log1p, lambda x: 1 + x, np.expm1),
}


def pivots(evidence: Evidence) -> Floats:
    """T* = (h(replicate) - h(estimate)) / (error * h'(replicate)). No spread makes it infinite."""
    values, errors, own = evidence.studentized
    h, flatness, _ = _SCALES[evidence.traits.scale]
    with np.errstate(all="ignore"):
        change = h(values) - h(evidence.estimate)
        t: Floats = change * flatness(values) / errors
        odd = np.flatnonzero(~(np.isfinite(t) & (errors > 1e-7 * own)))
        is_tie = np.abs(values[odd] - evidence.estimate) <= evidence.tolerance
        undefined = np.isnan(errors[odd]) & np.isfinite(change[odd])
        t[odd] = np.where(undefined, np.nan, np.where(is_tie, 0.0, change[odd] * np.inf))
    return t


def studentized(evidence: Evidence, t: Empirical | None = None) -> Limits:
    if evidence.is_constant:
        return at_levels("studentized", evidence, lambda alpha: alpha)
    own = Empirical(pivots(evidence)) if t is None else t
    values, _, error = evidence.studentized
    dropped = np.count_nonzero(~np.isnan(values)) - own.size
    if not is_studentizable(evidence, own):
        raise ValueError(
            "The standard error is 0 or undefined on the data or on most resamples, so the "
            "statistic cannot be studentized. Use method='expanded-bca'."
        )
    h, flatness, inverse = _SCALES[evidence.traits.scale]
    centre, step = h(evidence.estimate), error / flatness(evidence.estimate)

    def at(alpha: Floats) -> Floats:
        with np.errstate(over="ignore"):
            limits: Floats = evidence.origin + inverse(centre - step * own.quantile(1 - alpha))
        return limits

    def cautions(alpha: Floats) -> list[str]:
        if np.isfinite(own.quantile(1 - alpha)).all():
            return beyond_ranks(alpha, own.size)
        return [
            f"{np.isinf(own.values).mean():.1%} of resamples have no spread, which makes their t "
            "infinite and leaves a limit unbounded. method='auto' gives a finite interval."
        ]

    notes = (f"{dropped:,} resamples with no standard error are left out.",) if dropped else ()
    return Limits("studentized", at, cautions, notes, own.size)


def is_studentizable(evidence: Evidence, t: Empirical) -> bool:
    values, _, error = evidence.studentized
    flatness = _SCALES[evidence.traits.scale][1](evidence.estimate)
    return 0 < error < math.inf and flatness > 0 and 2 * t.size > len(values)
