"""The standard error of the replicates' mean, the bagged estimate (Efron 2014)."""

from collections.abc import Sequence

import numpy as np

from bootwise.arrays import Floats
from bootwise.inference.evidence import Evidence
from bootwise.messages import warn


def can_bag(evidence: Evidence) -> bool:
    return not evidence.is_parametric and evidence.plan is None


def bagged_errors(evidence: Sequence[Evidence]) -> Floats:
    """From each unit's covariance with the replicates, less what Monte Carlo noise adds to it."""
    if not can_bag(evidence[0]):
        raise ValueError(
            "The bagged standard error needs resampled rows or clusters, not a scheme."
        )
    deviations, errors = zip(*map(_standardised, evidence), strict=True)
    size = len(deviations[0])
    users: dict[int, list[int]] = {}
    for position, each in enumerate(evidence):
        for number in each.jobs:
            users.setdefault(number, []).append(position)
    shares, free = np.zeros(len(evidence)), np.zeros(len(evidence))
    for number, positions in users.items():
        job = evidence[0].runs[number].job
        own = np.array([deviations[position] for position in positions]).T
        covariances = np.zeros((len(job.units), len(positions)))
        for start in range(0, size, width := job.sampler.width):
            stop = min(start + width, size)
            covariances += job.resamples(start, stop).weights @ own[start:stop] / size
        shares[positions] += 1 / job.units.observed_weights() @ covariances**2
        free[positions] += len(job.units) - len(job.units.sizes)
    # The correction has the relative error sqrt(2 n) / B.
    if size < (needed := 10 * np.sqrt(2 * free.max()) + 200):
        warn(f"The bagged standard error is noisy with under {needed:,.0f} resamples.")
    return np.array(errors) * np.sqrt(np.maximum(shares - free / size, 0))


def _standardised(evidence: Evidence) -> tuple[Floats, float]:
    values = evidence.component.value(evidence.replayed)
    error = evidence.standard_error
    if not 0 < error < np.inf:
        return np.zeros(len(values)), error
    scaled = (values - evidence.estimate) / error
    deviations = np.nan_to_num(scaled - np.nanmean(scaled))
    return deviations / deviations.std(), error
