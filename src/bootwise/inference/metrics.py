"""The default interval for model metrics that have a fixed range, such as AUC and F1.

Resampling cannot show an error that the test set lacks, so its intervals are too short for a rare
class and a point for a perfect score. Instead the metric is taken as a proportion, of as many
trials as match its bootstrap variance, and gets that proportion's Jeffreys interval.
docs/metrics.md gives the coverage that was measured.
"""

import math
from dataclasses import replace

import numpy as np
from scipy.special import ndtr, stdtrit

from bootwise.arrays import Floats
from bootwise.inference import exact
from bootwise.inference.components import Component, Contrast, Output
from bootwise.inference.evidence import Evidence
from bootwise.inference.limits import Limits

# The variance of one more trial, which stands for the errors that the test set lacks.
_UNSEEN = 0.25
# A power of two models' correlation. With 4, differences covered 92% where some rows mislead both.
_CANCELLING = 8


def applies(component: Component) -> bool:
    if isinstance(component, Output):
        return component.traits.trials is not None
    return not component.is_signed and applies(component.subject) and applies(component.baseline)


def limits(evidence: Evidence) -> Limits:
    component = evidence.component
    if isinstance(component, Contrast):
        return _for_contrast(evidence, component)
    traits, units = component.traits, evidence.jobs[component.job].units
    assert traits.bounds is not None
    (least, most), trials = traits.bounds, traits.trials
    if not trials:
        return Limits("jeffreys", lambda alpha: np.where(alpha < 0.5, least, most))
    if traits.proportion is not None and not units.stratified:
        return exact.jeffreys(evidence, traits.proportion)
    width = most - least
    share = min(max((evidence.estimate - least) / width, 0.0), 1.0)
    variance = (evidence.standard_error / width) ** 2
    # This is `trials` for a binomial share and for a perfect score. With many trials, it makes
    # the binomial variance equal to the bootstrap's.
    worth = (share * (1 - share) + _UNSEEN / trials) / (variance + _UNSEEN / trials**2)
    df = max(evidence.n_units - 1, 1)

    def at(alpha: Floats) -> Floats:
        """With Student's t, since the variance is estimated, perhaps from few clusters."""
        widened = ndtr(math.sqrt(1 + 1 / df) * stdtrit(df, alpha))
        return least + width * exact.jeffreys_limits(share, worth, widened)

    return Limits("matched-jeffreys", at, resamples=evidence.distribution.size)


def _for_contrast(evidence: Evidence, contrast: Contrast) -> Limits:
    """MOVER. Models that score alike share their skewness, and it cancels in their difference."""
    sides = evidence.side(contrast.subject), evidence.side(contrast.baseline)
    rarest = min(side.traits.rarest for side in sides)
    shared = max(exact.correlation(*sides) - 1 / rarest, 0) ** _CANCELLING if rarest else 0.0
    return exact.recovered(evidence, *(_evened(side, shared) for side in sides))


def _evened(evidence: Evidence, share: float) -> Limits:
    """The limits, without this share of their asymmetry about the estimate."""
    own, estimate = limits(evidence), evidence.origin + evidence.estimate
    if not share:
        return own

    def at(alpha: Floats) -> Floats:
        limit = own.at(alpha)
        return limit - share * ((limit + own.at(1 - alpha)) / 2 - estimate)

    return replace(own, at=at)
