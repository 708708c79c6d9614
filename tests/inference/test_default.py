"""The default interval's rules for awkward data, each against a closed form."""

import numpy as np
import pytest
from scipy import stats
from support import Z, boot, quiet

import bootwise as bw

pytestmark = quiet


def test_an_arm_with_no_buyers_borrows_the_others_variance():
    buyers = np.append(np.zeros(17), [5, 20, 35])
    interval = boot((np.zeros(30), buyers), "mean").contrast(0)[1].confidence_interval()
    error = buyers.std(ddof=1) * np.sqrt(1 / 20 + 1 / 30)
    assert interval.method == "pooled-t"
    assert tuple(interval) == pytest.approx(stats.t(19, buyers.mean(), error).interval(0.95))


def test_few_buyers_among_many_are_studentized():
    revenue = np.append(np.zeros(5000), np.random.default_rng(0).lognormal(size=25))
    assert boot(revenue, "mean").confidence_interval().method == "studentized"


def test_a_variance_of_two_rows_has_width():
    interval = boot([1.0, 3.0], "var").confidence_interval()
    assert tuple(interval) == pytest.approx(2 / stats.chi2(1).ppf([0.975, 0.025]))


def test_copies_within_clusters_do_not_narrow_a_quantiles_interval():
    values = stats.norm.ppf(np.arange(1, 61) / 61)
    alone = boot(values, "median").confidence_interval()
    copied = boot(values.repeat(20), "median", cluster=np.arange(60).repeat(20))
    interval = copied.confidence_interval()
    assert interval.method == "woodruff"
    assert tuple(interval) == pytest.approx(tuple(alone), abs=np.diff(values)[37])  # one rank


@pytest.mark.parametrize(("shift", "is_bounded"), [(0.2, False), (2, True)])
def test_a_ratio_is_unbounded_if_its_denominator_may_be_zero(shift, is_bounded):
    noise = stats.norm.ppf(np.arange(1, 31) / 31)
    interval = boot((5 + np.sin(noise * 9), shift + noise), "ratio").confidence_interval()
    assert np.isfinite(interval).all() == is_bounded


def test_a_median_under_a_scale_family_is_exact():
    hours = bw.datasets.aircondit().hours.to_numpy()[:11]
    scheme = bw.schemes.Parametric(stats.expon, floc=0)
    result = boot(hours, "median", scheme=scheme)
    interval = result.confidence_interval()
    # The sample median over the true one is the 6th of 11 exponentials over log 2.
    tails = stats.beta(6, 6).sf(1 - 2 ** (-np.median(hours) / np.array(interval)))
    assert interval.method == "pivotal"
    assert tails == pytest.approx([0.025, 0.975], abs=Z * np.sqrt(0.025 / result.n_resamples))


def test_the_common_level_lets_out_no_more_replicates_than_it_may():
    """With few resamples, several replicates share each of the lowest ranks."""
    result = boot(np.random.default_rng(0).normal(size=(300, 6)), "mean", n_resamples=499)
    for level in np.linspace(0.8, 0.95, 16):
        low, high = result.confidence_interval(level, "percentile", simultaneous=True)
        outside = (result.replicates <= low) | (result.replicates >= high)
        assert outside.any(axis=1).mean() <= 1 - level + 1e-3


def test_a_far_limit_of_a_vector_does_not_stop_at_the_replicates():
    data = np.random.default_rng(0).normal(size=(300, 2))
    result = boot(data, lambda d: d.mean(axis=0), n_resamples=199)
    expected = stats.t(299, result.estimate, result.standard_error).interval(0.9999)
    assert np.allclose(result.confidence_interval(0.9999), expected)
