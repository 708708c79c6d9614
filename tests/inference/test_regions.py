"""The problem of regions, against examples with exact answers."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import quiet

import bootwise as bw
from bootwise.data.parts import Units
from bootwise.schemes.streams import Stream
from bootwise.schemes.worlds import RowWorld

TIMES = np.linspace(0.2, 3.4, 10)  # their mean is 1.8
SKEWED = stats.expon.ppf((np.arange(40) + 0.5) / 40)


def confidence(data, in_region, method="two-level", **options):
    options = {"n_resamples": 2000, "rng": 1} | options
    return bw.region_confidence(data, in_region, method=method, **options)


def assert_near(result, expected, slack=0.0):
    assert result.monte_carlo_error < 0.025
    assert float(result) == pytest.approx(expected, abs=4 * result.monte_carlo_error + slack)


def weighted_mean_above(limit):
    return bw.stats.weighted(lambda x, w: x @ w / w.sum() > limit)


@pytest.mark.parametrize("method", ["first-level", "two-level", "au"])
def test_outside_a_sphere(method):
    first, second = stats.ncx2.sf(25, 4, 49), stats.ncx2.sf(25, 4, 25)
    two_level = stats.norm.cdf(stats.norm.ppf(first) - 2 * stats.norm.ppf(second))
    exact = stats.ncx2.cdf(49, 4, 25)
    assert (first, two_level, exact) == pytest.approx((0.98789, 0.95050, 0.95965), abs=1e-5)
    options = {"covariance": np.eye(4), "n_resamples": 20_000}
    result = confidence([7, 0, 0, 0], lambda y: y @ y > 25, method, **options)
    assert_near(result, {"first-level": first, "two-level": two_level, "au": exact}[method])
    inside = confidence([7, 0, 0, 0], lambda y: y @ y <= 25, method, **options)
    assert inside.confidence == pytest.approx(1 - result.confidence)


@pytest.mark.parametrize(
    "scheme",
    [
        bw.schemes.Parametric(stats.expon, floc=0),
        bw.schemes.Parametric(lambda x, rng: rng.exponential(x.mean(), len(x))),
    ],
    ids=["family", "simulator"],
)
def test_an_exponential_mean_has_the_right_acceleration(scheme):
    """The exact value is 0.9846. With a = 0 it would be 0.964, and with the wrong sign 0.938."""
    result = confidence(TIMES, lambda x: x.mean() > 1, scheme=scheme, n_resamples=5000)
    assert_near(result, stats.gamma.cdf(18, 10))
    assert result.monte_carlo_error < 0.003
    assert result.details["a"] == pytest.approx(-1 / (3 * math.sqrt(10)), abs=0.025)


@quiet  # one seed in a thousand fails AU's test of fit by chance
@pytest.mark.parametrize("method", ["two-level", "au"])
@pytest.mark.parametrize("form", ["model", "covariance"])
def test_a_flat_boundary_needs_no_correction(method, form):
    error = TIMES.std() / math.sqrt(10)
    if form == "model":
        scheme = bw.schemes.Parametric(stats.norm, fscale=TIMES.std())
        result = confidence(TIMES, lambda x: x.mean() > 1.4, method, scheme=scheme)
    else:
        result = confidence(1.8, lambda mean: mean > 1.4, method, covariance=error**2)
    assert_near(result, stats.norm.cdf(0.4 / error))


@pytest.mark.parametrize("in_region", [lambda x: x.mean() > 0.8, weighted_mean_above(0.8)])
def test_two_levels_for_a_mean_give_the_level_of_its_bca_limit(in_region):
    """The two agree to second order; 0.005 allows for the third, against a correction of 0.02."""
    pvalue = bw.bootstrap(SKEWED, "mean", n_resamples=10**5, rng=1).pvalue(0.8, "bca")
    result = confidence(SKEWED, in_region, n_resamples=10_000)
    assert_near(result, 1 - pvalue / 2, slack=0.005)

    weights = np.random.default_rng(0).multinomial(40, np.full(40, 1 / 40), (30, 10_000))
    directions = np.array([(w[w @ SKEWED / 40 <= 0.8] - 1).mean(axis=0) for w in weights])
    plain = (directions**3).sum(axis=1) / (6 * (directions**2).sum(axis=1) ** 1.5)
    assert result.details["a"] == pytest.approx(plain.mean(), abs=4 * plain.std())


@quiet
@pytest.mark.parametrize("method", ["first-level", "two-level", "au"])
def test_the_monte_carlo_error_is_the_spread_over_seeds(method):
    options = {"covariance": np.eye(2), "n_resamples": 400}
    runs = [confidence([3, 0], lambda y: y @ y > 4, method, **options, rng=k) for k in range(60)]
    ratio = np.std(list(map(float, runs)), ddof=1) / np.mean([r.monte_carlo_error for r in runs])
    assert ratio == pytest.approx(1, abs=4 / math.sqrt(2 * 59))


@pytest.mark.parametrize("method", ["two-level", "au"])
def test_samples_strata_and_clusters(method):
    a, b = stats.norm.ppf((np.arange(40) + 0.5) / 40), stats.norm.ppf((np.arange(30) + 0.5) / 30)
    exact = stats.norm.cdf(0.3 / math.sqrt(a.var() / 40 + b.var() / 30))
    assert_near(confidence((a + 0.3, b), lambda x, y: x.mean() > y.mean(), method), exact)

    rows = np.column_stack([np.r_[a + 0.3, b], np.arange(70) < 40])
    rows = np.random.default_rng(0).permutation(rows)

    def first_is_higher(x):
        return x[x[:, 1] == 1, 0].mean() > x[x[:, 1] == 0, 0].mean()

    assert_near(confidence(rows, first_is_higher, method, strata=rows[:, 1]), exact)
    cluster = np.arange(40).repeat(3)
    result = confidence(a[cluster], lambda x: x.mean() > -0.2, method, cluster=cluster)
    assert_near(result, stats.norm.cdf(0.2 / a.std() * math.sqrt(40)))


@quiet
@pytest.mark.parametrize("method", ["two-level", "au"])
def test_a_cluster_drawn_twice_stays_two_in_resamples_of_any_size(method):
    def by_label(frame):
        labels, values = frame["id"].to_numpy(), frame["x"].to_numpy()
        totals = np.bincount(labels, values)
        return totals[totals > 0].mean() > 3.1

    frame = pd.DataFrame({"x": TIMES, "id": np.arange(10) // 2})
    options = {"cluster": frame["id"].to_numpy(), "n_resamples": 100}
    plain = confidence(TIMES, lambda x: 2 * x.mean() > 3.1, method, **options)
    assert confidence(frame, by_label, method, cluster="id", n_resamples=100) == plain


@pytest.mark.parametrize("tenths", [5, 14])
def test_rescaled_resamples_are_multinomial_in_each_stratum(tenths):
    world = RowWorld(Units(np.array([0, 10, 5010])), whole=False)
    ratio, sampler = world.rescaled(tenths, Stream.from_seed(1))
    counts = sampler.draw(0, 500).weights.astype(int)
    assert ratio == tenths / 10
    assert (counts[:10].sum(axis=0) == tenths).all()
    assert (counts[10:].sum(axis=0) == 500 * tenths).all()
    for stratum in (counts[:10], counts[10:]):
        assert stats.chisquare(stratum.sum(axis=1)).pvalue > 1e-4
    assert np.array_equal(sampler.draw(77, 80).weights, counts[:, 77:80])


def test_a_labelled_estimate_keeps_its_labels():
    estimate = pd.Series({"a": 1.5, "b": 0.0})
    covariance = pd.DataFrame(np.diag([1, 100]), estimate.index, estimate.index)
    result = confidence(estimate, lambda y: y["a"] > 0, "first-level", covariance=covariance)
    assert_near(result, stats.norm.cdf(1.5))
    with pytest.raises(ValueError, match="different labels"):
        confidence(estimate, lambda y: y["a"] > 0, covariance=covariance.iloc[::-1, ::-1])


def test_with_no_resample_outside_there_is_no_correction():
    with pytest.warns(bw.BootstrapWarning, match="No resample is outside"):
        result = confidence(TIMES, lambda x: x.mean() > 0, n_resamples=100)
    assert math.isnan(result.confidence)
    assert "none  [first level 1.000" in str(result)
    with pytest.warns(bw.BootstrapWarning, match="1 is not a fit"):
        assert confidence(TIMES, lambda x: x.mean() > 0, "au", n_resamples=100).confidence == 1


def test_resamples_with_no_answer_are_counted():
    with pytest.warns(bw.BootstrapWarning, match="returned NaN on"):
        result = confidence(TIMES, lambda x: x.max() > 3.3 or np.nan, "first-level")
    assert result.confidence == 1
    assert result.n_failed == pytest.approx(2000 * 0.9**10, abs=4 * math.sqrt(2000 / 4))


def test_the_seed_repeats_a_run_and_the_data_stay():
    def destructive(x):
        x -= 1.4
        return x.mean() > 0

    data = TIMES.copy()
    first = confidence(data, destructive, n_resamples=300, rng=None)
    assert confidence(data, destructive, n_resamples=300, rng=first.seed) == first
    assert np.array_equal(data, TIMES)


@pytest.mark.parametrize(
    ("data", "in_region", "options", "message"),
    [
        (TIMES, np.mean, {}, "True or False, not 1.8"),
        (TIMES, lambda x: x > 1, {}, "one True or False, not 10"),
        (TIMES, "mean", {}, "must be a function"),
        (TIMES, lambda x: x.sum() > 17, {}, "every row is doubled"),
        (TIMES, lambda x: x.sum() > 17, {"method": "au"}, "every row is doubled"),
        (TIMES, lambda x: np.nan, {}, "on the data is nan"),
        (1.0, lambda x: np.nan, {"covariance": 1}, "True or False on the data"),
        (TIMES, np.any, {"method": "bca"}, "Unknown method"),
        (TIMES[:2], np.any, {"method": "au"}, "at least three sizes"),
        (TIMES, np.any, {"scheme": bw.schemes.Parametric(stats.expon())}, "needs a family"),
        (TIMES, np.any, {"scheme": bw.schemes.Blocks(2)}, "Parametric or None"),
        (TIMES, np.any, {"scheme": bw.schemes.Subsample(5)}, "Parametric or None"),
        (TIMES, np.any, {"covariance": np.eye(3)}, "k by k"),
        ([0, 1], np.any, {"covariance": [[1, 2], [2, 1]]}, "positive semidefinite"),
        ([0, 1], np.any, {"covariance": np.eye(2), "strata": [0, 1]}, "no option on rows"),
        ([0, 1], lambda y: y > 0, {"covariance": np.eye(2)}, "one True or False, not 2"),
    ],
)
def test_mistakes_are_named(data, in_region, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        confidence(data, in_region, **options, n_resamples=200)
