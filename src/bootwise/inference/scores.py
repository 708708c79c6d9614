"""Under a parametric model, the counterpart of the jackknife: the statistic's linear part."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from bootwise.arrays import Floats
from bootwise.engine.neighbours import neighbourhood
from bootwise.engine.run import Run
from bootwise.inference.components import Component, Lookup, varied
from bootwise.schemes.models import Normal


@dataclass(frozen=True)
class LinearPart:
    acceleration: float
    explained: float  # its share of the replicates' variance


def linear_part(
    component: Component, observed: Lookup, runs: Mapping[int, Run], standard_error: float
) -> LinearPart:
    second = third = 0.0
    for job, run in runs.items():
        model = run.job.model
        assert model is not None
        replicates = varied(component, job, run.replicates, observed) / (standard_error or 1.0)
        if not len(run.scores):
            continue
        direction, fitted = _regress(replicates, run.scores)
        if not fitted.any():
            continue
        if isinstance(model, Normal):  # derivatives give the direction with no Monte Carlo error
            near = neighbourhood(run.job)
            up, down = (varied(component, job, side, observed) for side in (near.up, near.down))
            direction = _refined(direction, (up - down) / standard_error)
        second += float(fitted.var())
        third += float(fitted.var()) ** 1.5 * model.skewness(direction, fitted)
    return LinearPart(third / (6 * second**1.5) if second else 0.0, second)


def _regress(replicates: Floats, scores: Floats) -> tuple[Floats, Floats]:
    """The direction among the scores in which the statistic grows, and the fitted values."""
    usable = np.isfinite(replicates)
    x = (scores[:, usable] - scores[:, usable].mean(axis=1, keepdims=True)).T
    spread = x.std(axis=0)
    spread[spread == 0] = 1
    y = replicates[usable] - replicates[usable].mean()
    direction = np.linalg.lstsq(x / spread, y, rcond=1e-8)[0] / spread
    return direction, x @ direction


def _refined(regressed: Floats, slopes: Floats) -> Floats:
    """The slopes, unless the statistic is too rough for them to agree with the regression."""
    lengths = np.linalg.norm(regressed) * np.linalg.norm(slopes)
    return slopes if regressed @ slopes > 0.95 * lengths else regressed
