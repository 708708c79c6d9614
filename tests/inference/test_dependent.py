"""Which intervals hold under each scheme, and how often the default covers."""

import dependent_coverage as study
import numpy as np
import pytest
from scipy.stats import norm
from support import boot, quiet

from bootwise import schemes

X = study.arma(60, np.random.default_rng(0))
FIT = np.full(60, X.mean()), X - X.mean()
SCHEMES = {
    "blocks": schemes.Blocks(3),
    "stationary": schemes.Stationary(),
    "subsample": schemes.Subsample(),
    "wild": schemes.Wild(*FIT),
    "residual": schemes.Residual(*FIT),
}


@pytest.mark.parametrize("name", SCHEMES)
def test_methods_that_do_not_hold_are_refused(name):
    result = boot(X, "mean", scheme=SCHEMES[name])
    blocks = ["studentized"] * (name in ("blocks", "stationary"))
    holding = ["auto", "standard", "percentile", "basic", *blocks]
    for method in holding:
        low, high = result.confidence_interval(method=method)
        assert result.pvalue(low, method) == pytest.approx(0.05, abs=0.002)
        assert low < result.estimate < high
    for method in {"bca", "expanded-bca", "adaptive-bca", "abc", "double", "studentized"}:
        for ask in (result.confidence_interval, result.pvalue, result.monte_carlo_error):
            if method not in holding:
                with pytest.raises(ValueError, match=r"does not hold under this .* Choose from"):
                    ask(method=method)
    with pytest.raises(ValueError, match="does not hold"):
        result.posterior(norm())
    with pytest.raises(ValueError, match="not a scheme"):
        _ = result.bagged_standard_error


def coverage(own, trials, interval):
    found = (interval(*trial) for trial in own.trials(trials))
    return np.mean([low <= own.truth <= high for low, high in found])


@quiet
@pytest.mark.parametrize("scheme", [schemes.Blocks(), schemes.Stationary()], ids=repr)
def test_the_mean_of_an_autocorrelated_series_is_covered(scheme):
    def interval(x, seed):
        return study.boot(study.CASE, x, seed, scheme).confidence_interval()

    assert 0.92 <= coverage(study.CASE, 2000, interval) <= 0.97


@quiet
def test_subsamples_cover_a_maximum():
    own, rate = study.SUBSAMPLES[0]

    def interval(x, seed):
        return study.boot(own, x, seed, schemes.Subsample(rate=rate)).confidence_interval()

    assert coverage(own, 500, interval) == pytest.approx(0.95, abs=4 * np.sqrt(0.95 * 0.05 / 500))
