"""A custom family with no derivatives gives what the built-in one does."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

import bootwise as bw
from bootwise.families import Custom


def normal(y, mu, sigma):
    return -0.5 * ((y - mu) / sigma) ** 2 - np.log(sigma * np.sqrt(2 * np.pi))


def poisson(y, mu):
    return y * np.log(mu) - mu - special.gammaln(y + 1)


@pytest.mark.parametrize(
    ("family", "custom"),
    [
        ("gaussian", Custom(stats.norm)),
        ("gaussian", Custom(normal, {"mu": 0, "sigma": 1}, links={"sigma": "log"})),
        ("poisson", Custom(stats.poisson)),
        (
            "poisson",
            Custom(poisson, {"mu": 1}, links={"mu": "log"}, support=(0, np.inf), discrete=True),
        ),
    ],
)
def test_it_matches_the_built_in_family(frame, family, custom):
    found, expected = (bw.fit(frame, f"{family} ~ x", family=own) for own in (custom, family))
    assert_allclose(found.params, expected.params, rtol=1e-6)
    assert_allclose(found.covariance(), expected.covariance(), atol=1e-7)
    ours, theirs = (
        model.predictor("bootstrap", n_resamples=40, rng=1).predict(frame[:2])
        for model in (found, expected)
    )
    assert_allclose(ours.logpdf(2), theirs.logpdf(2), atol=1e-3)
    for summary in ("interval", "mean", "variance"):
        assert_allclose(getattr(ours, summary)(), getattr(theirs, summary)(), atol=2e-3)


def test_scipy_families_match_their_own_fit(frame):
    shape, _, scale = stats.weibull_min.fit(frame["gamma"], floc=0)
    model = bw.fit(frame["gamma"], family=Custom(stats.weibull_min))
    assert_allclose(
        [np.exp(model.params["Intercept"]), model.dispersion["c"]], [scale, shape], 1e-4
    )
    _, centre, scale = stats.t.fit(frame["gaussian"], fdf=4)
    model = bw.fit(frame["gaussian"], family=Custom(stats.t, df=4))
    assert_allclose(model.params, [centre, np.log(scale)], atol=1e-4)
    assert_allclose(model.predictor(rng=1).predict().median(), centre, atol=0.1 * scale)


def test_mistakes(frame):
    y = frame["gaussian"]
    with pytest.raises(TypeError, match="without its parameters"):
        Custom(stats.norm(0, 1))
    with pytest.raises(ValueError, match="Unknown parameter 'nu'"):
        Custom(stats.t, nu=3)
    with pytest.raises(ValueError, match="not their sum"):
        bw.fit(y, family=Custom(lambda y, mu: normal(y, mu, 1).sum(), {"mu": 0}))
    unnormalized = bw.fit(y, family=Custom(lambda y, mu: -((y - mu) ** 2), {"mu": 0}))
    with pytest.raises(ValueError, match=r"adds up to 1\.772"):
        unnormalized.predictor("plugin").predict().interval()
