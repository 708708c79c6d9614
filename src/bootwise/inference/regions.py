"""The problem of regions: from yes-or-no answers on resamples to a confidence."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import chdtrc, log_ndtr, ndtr, ndtri

from bootwise.arrays import Array, Floats, Ints
from bootwise.engine.questions import NO_ANSWER, YES, Question
from bootwise.messages import choose, paragraph

METHODS = ("first-level", "two-level", "au")

_MOST_POINTS = 200  # on the boundary; more add cost and little else
_FEW = 10  # resamples on one side, below which the normal approximation to its error fails
_SECOND_PER_FIRST = 4  # z0 enters twice, so it needs about this many times the resamples


@dataclass(frozen=True)
class RegionConfidence:
    """How sure it is that the truth lies in a region.

    Attributes
    ----------
    confidence : float
        From 0 to 1; also ``float(result)``. NaN only where `notes` say why there is none.
    monte_carlo_error : float
        Its standard deviation over seeds.
    method : str
    first_level : float
        The share of ordinary resamples in the region.
    n_resamples, n_failed : int
        Ordinary resamples drawn, and those that gave no answer and are left out of the share.
    details : mapping
        For ``"two-level"``: ``z0``, ``a``, ``boundary_points`` and ``second_level``, the share
        inside from the boundary. For ``"au"``: the signed distance ``v``, the curvature ``c``,
        the ``fitted`` first level, the ``selective`` value and the p-value of ``lack_of_fit``.
    notes : tuple of str
    seed : int
    """

    confidence: float
    monte_carlo_error: float
    method: str
    first_level: float
    n_resamples: int
    n_failed: int = 0
    details: Mapping[str, float] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    seed: int = 0

    def __float__(self) -> float:
        return self.confidence

    def __repr__(self) -> str:
        error = self.monte_carlo_error
        digits = min(4, max(2, 1 - math.ceil(math.log10(error)))) if error > 0 else 3
        value = f"{self.confidence:.{digits}f} ± {error:.{digits}f}"
        basis = f"{self.n_resamples:,} resamples, seed {self.seed}"
        if self.n_failed:
            basis = f"{basis}, {self.n_failed:,} failed"
        if self.method != "first-level":
            basis = f"first level {self.first_level:.3f}; {basis}"
        heading = "none" if math.isnan(self.confidence) else value
        notes = (paragraph(f"Note: {note}") for note in self.notes)
        return "\n".join([f"Confidence ({self.method}): {heading}  [{basis}]", *notes])


def check_method(method: str) -> str:
    return choose("method", method, METHODS)


def tallied(answers: Array) -> tuple[Ints, Ints]:
    """Along the last axis: how many are inside, and how many have an answer."""
    return (answers == YES).sum(axis=-1), (answers != NO_ANSWER).sum(axis=-1)


def first_level(answers: Array, seed: int) -> RegionConfidence:
    inside, valid = map(int, tallied(answers))
    share = inside / valid
    # A share of 0 or 1 is not exact: give it the error of one resample on the other side.
    error = max(math.sqrt(share * (1 - share) / valid), 1 / valid)
    return RegionConfidence(
        share, error, "first-level", share, len(answers), len(answers) - valid, seed=seed
    )


def two_level(question: Question, answers: Array, home: int, seed: int) -> RegionConfidence:
    """Efron, Halloran and Holmes (1996), for one region. `home` is the answer on the data."""
    plain = replace(first_level(answers, seed), method="two-level")
    away = (answers != home) & (answers != NO_ANSWER)
    n_away, n_valid = int(away.sum()), plain.n_resamples - plain.n_failed
    if plain.first_level == 0:
        return replace(plain, notes=("No resample is inside, so the share of 0 is uncorrected.",))
    if plain.first_level == 1:
        return _undefined(plain, "No resample is outside, so there is no boundary to correct for.")

    ends = question.resamples(np.flatnonzero(away)[:_MOST_POINTS].tolist())
    each = -(-_SECOND_PER_FIRST * len(answers) // len(ends))
    second = question.second_level(ends, question.boundary(ends, home), each)[:, 0]
    at_home, valid = (second == home).sum(axis=1), tallied(second)[1]
    if at_home.sum() in (0, valid.sum()):
        return _undefined(plain, "Resamples from the boundary all fall on one side of it.")
    share = at_home.sum() / valid.sum()
    variance = share * (1 - share) / valid.sum()
    if len(ends) > 1:  # the points differ in curvature, which adds to the binomial error
        between = np.square(at_home - share * valid).sum() / valid.sum() ** 2
        variance = max(variance, between * len(ends) / (len(ends) - 1))

    z, z0 = ndtri(1 - n_away / n_valid), ndtri(share)
    a = question.world.acceleration(question.flagged_batches(away))
    stretch = 1 + a * (z - z0)
    if stretch <= 0:
        return _undefined(plain, f"The acceleration, {a:.2f}, is too large for the correction.")
    corrected = (z - z0) / stretch - z0
    error = _density(corrected) * math.hypot(
        plain.monte_carlo_error / _density(z) / stretch**2,
        math.sqrt(variance) / _density(z0) * (1 + 1 / stretch**2),
    )
    sign = 1 if home == YES else -1  # from outside, all of the above describes the complement
    few = min(n_away, n_valid - n_away)
    note = f"Fewer than {_FEW} resamples fell on one side. Raise n_resamples."
    return replace(
        plain,
        confidence=float(ndtr(sign * corrected)),
        monte_carlo_error=error,
        details={
            "z0": float(sign * z0),
            "a": sign * a,
            "boundary_points": len(ends),
            "second_level": float(ndtr(sign * z0)),
        },
        notes=(note,) * (few < _FEW),
    )


def _undefined(plain: RegionConfidence, reason: str) -> RegionConfidence:
    note = f"{reason} Only the first level can be given."
    return replace(plain, confidence=math.nan, monte_carlo_error=math.nan, notes=(note,))


def multiscale(question: Question, answers: Array, seed: int) -> list[RegionConfidence]:
    """AU for every region, from one set of resamples. answers[region] is the first level."""
    ratios, others = question.other_scales(answers.shape[1])
    inside, valid = tallied(np.concatenate([others, answers[None]]))
    return [
        au_fit(first_level(own, seed), np.append(ratios, 1.0), inside[:, k], valid[:, k])
        for k, own in enumerate(answers)
    ]


def au_fit(plain: RegionConfidence, ratios: Floats, inside: Ints, valid: Ints) -> RegionConfidence:
    """Shimodaira's (2002) fit of -ndtri(share) = v sqrt(r) + c / sqrt(r), weighted as pvclust."""
    plain = replace(plain, method="au")
    shares = inside / np.maximum(valid, 1)
    usable = (shares > 0.001) & (shares < 0.999)
    if usable.sum() < 3:
        limit = float(2 * inside.sum() >= valid.sum())
        side = "inside" if limit else "outside"
        note = f"Nearly all resamples of every size are {side}, so {limit:.0f} is not a fit."
        return replace(plain, confidence=limit, notes=(note,))
    shares, roots = shares[usable], np.sqrt(ratios[usable])
    z = -ndtri(shares)
    weights = valid[usable] * np.exp(-z * z) / (2 * math.pi * shares * (1 - shares))
    design = np.array([roots, 1 / roots])
    covariance = np.linalg.inv(design * weights @ design.T)
    v, c = covariance @ (design * weights @ z)
    lack_of_fit = float(chdtrc(len(z) - 2, weights @ np.square(z - (v, c) @ design)))
    error = _density(v - c) * math.sqrt((1, -1) @ covariance @ (1, -1))
    doubts = {
        "The shares do not follow AU's curve, so it is doubtful.": lack_of_fit < 0.001,
        "AU is unstable, as few resamples fell on one side. Raise n_resamples.": error > 0.05,
    }
    return replace(
        plain,
        confidence=float(ndtr(c - v)),
        monte_carlo_error=error,
        details={
            "v": float(v),
            "c": float(c),
            "fitted": float(ndtr(-v - c)),
            "selective": 1 - math.exp(min(log_ndtr(v - c) - log_ndtr(-c), 0)),
            "lack_of_fit": lack_of_fit,
        },
        notes=tuple(doubt for doubt, applies in doubts.items() if applies),
    )


def _density(z: float) -> float:
    return math.exp(-z * z / 2) / math.sqrt(2 * math.pi)
