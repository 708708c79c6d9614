"""The intervals that are read from replicates (DiCiccio and Efron 1996)."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

from bootwise.arrays import Floats
from bootwise.inference.evidence import Evidence
from bootwise.inference.limits import Limits

Levels = Callable[[Floats], Floats]

_SHOULDER, _TRUSTED_TAIL = 0.1, 0.01
_FARTHEST_SCORE = 5.0
_EXTREME = (
    "A limit rests on the most extreme replicate, so the interval is too short for its level. "
    "Use more resamples, or a lower confidence level."
)


def beyond_ranks(levels: Floats, size: int) -> list[str]:
    tail = min(min(level, 1 - level) for level in levels.tolist())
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
        levels,
    )


def continued(limits: Limits, evidence: Evidence) -> Limits:
    """Past the 1st and 99th percentiles, go on in a straight line against the normal score.

    A simultaneous band can ask for a level of 1e-5, where a single replicate would set it.
    """
    levels, own = limits.levels, evidence.distribution
    assert levels is not None
    near, far = -ndtri([_SHOULDER, _TRUSTED_TAIL])  # the slope is taken between these

    def at(alpha: Floats) -> Floats:
        asked = levels(alpha)
        start, end = (own.quantile(asked.clip(p, 1 - p)) for p in (_SHOULDER, _TRUSTED_TAIL))
        beyond = np.abs(ndtri(asked)).clip(far, _FARTHEST_SCORE) - far
        return evidence.origin + (end + beyond * (end - start) / (far - near))

    def cautions(alpha: Floats) -> list[str]:
        others = [each for each in limits.cautions(alpha) if each != _EXTREME]
        return others or beyond_ranks(
            levels(alpha).clip(_TRUSTED_TAIL, 1 - _TRUSTED_TAIL), own.size
        )

    return replace(limits, at=at, cautions=cautions)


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
    share = own.share_below(evidence.estimate, evidence.tolerance)
    return float(ndtri(min(max(share, 0.5 / own.size), 1 - 0.5 / own.size)))


def bca(evidence: Evidence) -> Limits:
    return _corrected("bca", evidence, ndtri)


def expanded_bca(evidence: Evidence) -> Limits:
    """BCa with Student's t for the normal, and the variance that resampling loses put back.

    Hesterberg (2015) gives it for one sample; the jackknife's shares extend it to several.
    """
    return _expanded("expanded-bca", evidence, evidence.influence.degrees_of_freedom)


def adaptive_bca(evidence: Evidence) -> Limits:
    """Expanded BCa with fewer degrees of freedom where a few units carry most of the variance."""
    return _expanded("adaptive-bca", evidence, evidence.influence.adaptive_df)


def _expanded(method: str, evidence: Evidence, df: float) -> Limits:
    stretch = evidence.influence.stretch
    return _corrected(method, evidence, lambda alpha: stretch * stdtrit(df, alpha))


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
    return replace(at_levels(method, evidence, levels, tuple(cautions), tuple(notes)), z0=z0)
