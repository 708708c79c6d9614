"""Under a model, the interval for a statistic that is not the model's own estimate."""

import math
from typing import Any

import numpy as np

from bootwise.arrays import Floats
from bootwise.inference.components import Output
from bootwise.inference.evidence import Evidence
from bootwise.inference.limits import Limits
from bootwise.inference.resampled import percentile


def pivotal(evidence: Evidence) -> Limits:
    """The estimate stands to the truth as a replicate stands to the model's own value.

    It compares them by ratio under a law of positive values, which is exact in a scale family,
    and otherwise by difference.
    """
    own, origin = evidence.distribution, evidence.origin
    centre, estimate = origin + _model_value(evidence), origin + evidence.estimate
    by_ratio = min(origin + own.values[0], estimate, centre) > 0 and all(
        job.model is not None and job.model.is_positive for job in evidence.jobs.values()
    )

    def at(alpha: Floats) -> Floats:
        replicate = origin + own.quantile(1 - alpha)
        return estimate * (centre / replicate) if by_ratio else estimate + (centre - replicate)

    return Limits("pivotal", at, percentile(evidence).cautions, resamples=own.size)


def _model_value(evidence: Evidence) -> float:
    """The statistic on a huge sample, or the replicates' median if that is not near them."""

    def on_population(leaf: Output) -> Any:
        return evidence.jobs[leaf.job].population_values[leaf.index]

    value = float(evidence.component.value(on_population))
    median = float(evidence.whole.distribution.quantile(np.array([0.5]))[0])
    is_near = math.isfinite(value) and abs(value - median) < 3 * evidence.whole.standard_error
    return value if is_near else median
