"""Estimates of how well the plug-in predicts new data, on the scale of -2 log likelihood."""

import numpy as np

from bootwise.arrays import Floats
from bootwise.messages import warn
from bootwise.models.estimate import Estimate
from bootwise.models.fitter import Status
from bootwise.models.information import Information
from bootwise.models.likelihood import Batch
from bootwise.models.predictors.bagging import Source


def log_likelihood(estimate: Estimate) -> float:
    estimate.require_maximum()
    return float(estimate.likelihood.log_likelihood(estimate.theta, estimate.whole)[0])


def effective_parameters(estimate: Estimate) -> float:
    """All of them; under a ridge, less the share that the penalty decides."""
    penalty, free = estimate.likelihood.penalty, slice(estimate.likelihood.n_coefficients)
    if penalty is None:
        return estimate.size
    hessian = estimate.likelihood.hessian(estimate.theta, estimate.whole)[free, free, 0]
    return estimate.size - float(np.trace(np.linalg.solve(hessian, penalty[free, free])))


def tic(estimate: Estimate, information: Information) -> float:
    """An alpha at its bound counts as one parameter, as it does in AIC."""
    return 2 * (
        float(information.eigenvalues.sum()) + information.pinned - log_likelihood(estimate)
    )


def eic(source: Source) -> float:
    """The optimism is the mean of (count - 1) x (refit's log density - fit's), summed over rows."""
    estimate = source.estimate
    likelihood, fitted = estimate.likelihood, log_likelihood(estimate)

    def optimism(batch: Batch) -> Floats:
        fits, surplus = estimate.fitter.fit(batch), Batch(batch.weights - 1.0, batch.y)
        with np.errstate(all="ignore"):
            gain = likelihood.log_likelihood(fits.theta, surplus)
        return np.array([gain - likelihood.log_likelihood(estimate.theta, surplus), fits.status])

    gains, status = source.map(optimism, 2)
    separated, failed = np.sum(status == Status.SEPARATED), np.sum(status > Status.SEPARATED)
    if separated or 2 * failed > source.count:
        raise ValueError(
            f"{separated + failed:,} of {source.count:,} resamples are separated or have no fit, "
            "so the bootstrap criterion has no finite value. Use tic, or a ridge penalty."
        )
    if failed:
        warn(f"{failed:,} of {source.count:,} resamples could not be fitted and are left out.")
    return 2 * (float(gains[status == Status.CONVERGED].mean()) - fitted)
