"""Predictive distributions are distributions: their functions agree with each other."""

import pickle
import tracemalloc

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, stats
from support import Z

import bootwise as bw
from bootwise.models.predictor import PREDICTORS

SMALL = {"n_resamples": 50, "n_draws": 200, "rng": 1}


def predicted(frame, family, method="auto", n_rows=3):
    model = bw.fit(frame, f"{family} ~ x + g", family=family)
    return model.predictor(method, **SMALL).predict(frame[:n_rows])


@pytest.mark.parametrize("method", PREDICTORS)
@pytest.mark.parametrize("family", ["gaussian", "gamma"])
def test_continuous(frame, family, method):
    found = predicted(frame, family, method)
    grid = np.linspace(-15 if family == "gaussian" else 0, 40, 4001)
    density, levels = found.pdf(grid[:, None]), np.array([[1e-30], [0.2], [0.5], [0.999]])
    areas = integrate.cumulative_simpson(density, x=grid, axis=0, initial=0)
    assert_allclose(areas[::100], found.cdf(grid[::100, None]), atol=1e-4)
    moments = [integrate.simpson(grid**k * density.T, x=grid) for k in (1, 2)]
    assert_allclose(moments, [found.mean(), found.variance() + found.mean() ** 2], atol=1e-3)
    assert_allclose(found.cdf(found.icdf(levels)) / levels, 1, rtol=1e-8)
    assert_allclose(found.ccdf(found.iccdf(levels)) / levels, 1, rtol=1e-8)


@pytest.mark.parametrize("method", PREDICTORS)
@pytest.mark.parametrize("family", ["binomial", "poisson", "negative_binomial"])
def test_discrete(frame, family, method):
    found, grid = predicted(frame, family, method), np.arange(300)
    masses = found.pmf(grid[:, None])
    assert_allclose(masses.cumsum(axis=0), found.cdf(grid[:, None]), atol=1e-10)
    assert_allclose(masses[::-1].cumsum(axis=0)[::-1][1:30], found.ccdf(grid[:29, None]), 1e-6)
    assert_allclose(
        [grid @ masses, grid**2 @ masses - found.mean() ** 2], [found.mean(), found.variance()]
    )
    low, high = found.interval(0.9)
    assert low.dtype == high.dtype == np.int64
    assert_array_equal([low, high], [(masses.cumsum(axis=0) < p).sum(axis=0) for p in (0.05, 0.95)])
    assert not found.pmf([-1, 0.5, np.inf]).any()


@pytest.mark.parametrize("family", ["gaussian", "gamma", "binomial", "negative_binomial"])
def test_samples_follow_the_distribution(frame, family):
    found = predicted(frame, family)
    draws = found.sample(4000, rng=1)
    for cut in found.icdf([[0.1], [0.5], [0.9]]):
        assert_allclose((draws <= cut).mean(axis=0), found.cdf(cut), atol=Z * np.sqrt(0.25 / 4000))
    assert_array_equal(found.sample(4000, rng=1), draws)


@pytest.mark.parametrize(
    ("family", "share"),
    [
        (bw.families.Gaussian(sigma=1), 1 / 13),
        ("gaussian", 1 / 13),
        ("poisson", 1 / 13),
        ("binomial", 1 / 14),
        (bw.families.Gamma(shape=2), 2 / 25),
    ],
)
def test_the_rows_of_a_draw_share_their_parameters(family, share):
    """So the mean of 200 new rows varies mostly as the estimate from 12 rows does."""
    y = np.array([3, 5, 4, 4, 6, 2, 5, 3, 4, 7, 1, 4])
    y = y % 2 if family == "binomial" else y
    found = bw.fit(y, family=family).predictor("bayes").predict(np.empty((200, 0)))
    shared = found.variance()[0] * share
    expected = shared + (found.variance()[0] - shared) / 200
    squares = (found.sample(4000, rng=1).mean(axis=1) - found.mean()[0]) ** 2
    assert squares.mean() == pytest.approx(expected, abs=Z * stats.sem(squares))


def test_far_tails():
    found = bw.fit([-1.0, 1.0]).predictor("plugin").predict()
    assert found.logpdf(1e4) == pytest.approx(stats.norm.logpdf(1e4))
    assert found.ccdf(30) == pytest.approx(stats.norm.sf(30), rel=1e-9, abs=0)
    assert found.interval(0.9, alternative="less") == pytest.approx((-np.inf, stats.norm.ppf(0.9)))


def test_classes_keep_their_labels(frame):
    model = bw.fit(frame, "g ~ x", family="multinomial")
    found = model.predictor(**SMALL).predict(frame[:2])
    shares = found.probabilities()
    assert model.classes == found.classes == ("a", "b", "c")
    assert_allclose(shares.sum(axis=1), 1)
    assert_allclose(found.pmf(["c", "a"]), shares[[0, 1], [2, 0]])
    assert_allclose((found.sample(4000, 1) == "b").mean(axis=0), shares[:, 1], atol=Z * 0.008)
    with pytest.raises(TypeError, match="no order"):
        found.interval()
    with pytest.raises(ValueError, match="'d' is not among the classes"):
        found.pmf("d")


def test_mistaken_arguments(frame):
    found = predicted(frame, "gaussian", "plugin")
    for call, message in [
        (lambda: found.cdf([1, 2]), "do not match 3 rows"),
        (lambda: found.logpdf(np.nan), "missing value"),
        (lambda: found.icdf(95), "between 0 and 1"),
        (lambda: found.sample(0), "at least 1"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


def test_memory_does_not_grow_with_rows_times_resamples(frame):
    predictor, x = bw.fit((frame["x"], frame["gaussian"])).predictor(rng=1), np.zeros((10_000, 1))
    tracemalloc.start()
    predictor.predict(x).logpdf(x[:, 0])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000 * 1000  # one byte for each row and resample


def test_a_predictor_can_be_pickled(frame):
    predictor = bw.fit(frame, "poisson ~ scale(x) + g", family="poisson").predictor(**SMALL)
    restored = pickle.loads(pickle.dumps(predictor))
    assert_array_equal(restored.predict(frame).mean(), predictor.predict(frame).mean())


@pytest.mark.parametrize(
    ("family", "n_rows", "legend"),
    [
        ("gaussian", 2, ["row 1", "row 2"]),
        ("poisson", 20, ["95% interval", "median"]),
        ("binomial", 20, ["binomial = 0", "binomial = 1"]),
    ],
)
def test_plots(frame, family, n_rows, legend):
    ax = Figure().subplots()
    assert predicted(frame, family, "plugin", n_rows).plot(ax) is ax
    assert [text.get_text() for text in ax.get_legend().get_texts()] == legend


@pytest.mark.parametrize("family", ["binomial", "poisson", bw.families.Gamma(shape=2)])
def test_an_exact_predictor_without_covariates_can_be_pickled(frame, family):
    made = bw.fit(frame[getattr(family, "name", family)], family=family).predictor("bayes")
    copy = pickle.loads(pickle.dumps(made))
    assert_array_equal(copy.predict().sample(5, rng=1), made.predict().sample(5, rng=1))


def test_a_log_density_beyond_the_range_of_floats():
    made = bw.fit([0.0], family=bw.families.Gaussian(sigma=1)).predictor("plugin")
    y = np.array([0, 30, 38, 39, 1000])
    assert_allclose(made.predict().logpdf(y), stats.norm.logpdf(y), rtol=1e-13)
