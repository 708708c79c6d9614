"""How wrong the model is: the eigenvalues of H⁻¹G, which are all 1 if it is right."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bootwise.arrays import Floats, read_only
from bootwise.engine.runner import Runner
from bootwise.messages import paragraph
from bootwise.models.estimate import Estimate
from bootwise.models.fitter import Status
from bootwise.models.information import Information, g_and_h
from bootwise.models.likelihood import Batch
from bootwise.models.predictors.bagging import Source
from bootwise.models.schemes import FromFit
from bootwise.schemes.streams import Stream


@dataclass(frozen=True, eq=False, repr=False)
class Misspecification:
    """
    Attributes
    ----------
    G, H : pandas.DataFrame
        The mean outer product of the scores, and the mean curvature, at the fit.
    eigenvalues : ndarray
        Of H⁻¹G, largest first. Each is the ratio, in one direction, of the estimate's real
        variance to the variance that the model claims.
    statistic : float
        The sum of (eigenvalue - 1)². It is positive by chance, so it is no estimate of any gain.
    pvalue : float
        The chance of so large a statistic in data simulated from the fit itself.
    """

    G: Any
    H: Any
    eigenvalues: Floats
    statistic: float
    pvalue: float
    n_resamples: int
    n_failed: int
    seed: int

    @property
    def reading(self) -> str:
        largest, least = np.sqrt(self.eigenvalues[[0, -1]])
        if self.pvalue > 0.05:
            return (
                f"No sign that the model is wrong (p = {self.pvalue:.2g}), though a small sample "
                "can hide much."
            )
        advice = (
            "Trust the bootstrap's errors over the model's, predict with 'auto', and look for a "
            "better family or a missing term."
            if largest > 1
            else "The data vary less than the model says, and 'plugin' may predict best."
        )
        return (
            f"The model looks wrong (p = {self.pvalue:.2g}): real standard errors are {least:.2g} "
            f"to {largest:.2g} times what it claims. {advice}"
        )

    def __repr__(self) -> str:
        values = ", ".join(f"{value:.3g}" for value in self.eigenvalues)
        failed = f" {self.n_failed:,} simulations had no fit." if self.n_failed else ""
        lines = [f"Eigenvalues, all 1 if the model is right: {values}", self.reading + failed]
        return "\n".join(map(paragraph, lines))


def misspecification(
    estimate: Estimate, information: Information, count: int, seed: int, runner: Runner
) -> Misspecification:
    def simulated(batch: Batch) -> Floats:
        fits, out = estimate.fitter.fit(batch), np.full((1, len(batch)), np.nan)
        if len(lanes := np.flatnonzero(fits.status == Status.CONVERGED)):
            g, h, _ = g_and_h(estimate, fits.theta[:, lanes], batch.lanes(lanes).y)
            out[0, lanes] = _distance(g, h)
        return out

    source = Source.of(estimate, count, Stream.from_seed(seed), runner, FromFit(estimate))
    null = source.map(simulated, 1)[0]
    null = null[~np.isnan(null)]
    if 2 * len(null) < count:
        raise ValueError(
            f"Only {len(null):,} of {count:,} data sets simulated from the fit could be fitted, "
            "too few for a p-value. Use fewer columns, or a ridge penalty."
        )
    statistic = float(np.square(information.eigenvalues - 1).sum())
    pvalue = (1 + int(np.count_nonzero(null >= statistic - 1e-9))) / (1 + len(null))
    back, names = np.linalg.inv(estimate.to_parameters), estimate.names
    g, h = (
        pd.DataFrame(back.T @ own @ back, names, names) for own in (information.g, information.h)
    )
    eigenvalues = read_only(information.eigenvalues)
    return Misspecification(g, h, eigenvalues, statistic, pvalue, count, count - len(null), seed)


def _distance(g: Floats, h: Floats) -> Floats:
    """The sum of (eigenvalue - 1)² for each lane, as the trace of (H⁻¹G - I)²."""
    gap = np.linalg.solve(h, g - h)
    return np.einsum("bij,bji->b", gap, gap)
