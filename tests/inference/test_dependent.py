"""Which intervals hold under each scheme, and how often the default covers."""

import dependent_coverage as study
import numpy as np
import pytest
from scipy.stats import beta, norm
from support import boot, quiet

import bootwise as bw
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


SLOW = study.arma(300, np.random.default_rng(3), 0.9)
SLOW = SLOW - SLOW.mean() + 0.5  # four errors from 0 if rows were independent, but within one


@quiet
@pytest.mark.parametrize(
    ("data", "statistic", "unbounded"),
    [
        (np.c_[SLOW[::-1] + 5, SLOW], "ratio", [True, True]),
        (np.c_[SLOW[::-1] + 5, SLOW + 4], "ratio", [False, False]),
        (SLOW, "max", [False, True]),
        (SLOW, lambda x: x.min(), [True, False]),
        (SLOW, bw.stats.quantile(0.99), [False, True]),
        (SLOW, bw.stats.quantile(0.9), [False, False]),
    ],
)
def test_blocks_set_no_limit_that_the_data_cannot(data, statistic, unbounded):
    interval = boot(data, statistic, scheme=schemes.Blocks(), n_resamples=999).confidence_interval()
    assert np.isinf(interval).tolist() == unbounded


def test_a_baseline_that_may_be_zero_leaves_a_lift_unbounded():
    result = boot(np.c_[SLOW, SLOW[::-1] + 5], "mean", scheme=schemes.Blocks())
    with pytest.warns(bw.BootstrapWarning, match="baseline may be 0"):
        assert np.isinf(result.contrast(0, relative=True).confidence_interval()).all()


@quiet
@pytest.mark.parametrize("name", ["blocks", "subsample"])
def test_a_share_that_was_never_seen_may_still_be_above_zero(name):
    low, high = boot(np.zeros(60), "mean", scheme=SCHEMES[name]).confidence_interval()
    assert (low, high) == pytest.approx((0, beta.ppf(0.975, 0.5, 60.5)))


@quiet
@pytest.mark.parametrize("name", ["blocks", "subsample"])
def test_a_rare_share_is_no_surer_than_among_independent_rows(name):
    low, high = boot(
        1.0 * (np.arange(200) == 5), "mean", scheme=SCHEMES[name]
    ).confidence_interval()
    assert low <= beta.ppf(0.025, 1.5, 199.5)
    assert high == pytest.approx(beta.ppf(0.975, 1.5, 199.5))


@quiet
@pytest.mark.parametrize("n", [200, 1000])
def test_subsamples_know_no_more_of_a_far_quantile_than_the_order_statistics(n):
    x, far = np.random.default_rng(0).normal(size=n), bw.stats.quantile(0.99)
    low, high = boot(x, far, scheme=schemes.Subsample()).confidence_interval()
    exact = boot(x, far).confidence_interval()
    assert low <= exact.low
    assert high >= exact.high


@quiet
@pytest.mark.parametrize("name", ["blocks", "subsample"])
@pytest.mark.parametrize("centre", [0, 1000])
def test_an_own_sum_is_the_built_in_one(name, centre):
    x = np.random.default_rng(0).normal(size=203)  # so that batches differ in size
    x += centre - x.mean()
    options = {"scheme": SCHEMES[name], "n_resamples": 500}
    own = boot(x, lambda x: [x.sum(), x.mean()], **options)
    built_in = boot(x, {"sum": "sum", "mean": "mean"}, **options)
    assert own.replicates == pytest.approx(built_in.replicates, rel=1e-9, abs=1e-9)
    assert own._runs[0].job.jackknife.values == pytest.approx(
        built_in._runs[0].job.jackknife.values
        + [[each.origin] for each in built_in._runs[0].job.terms],
        abs=1e-6,
    )


def test_a_model_is_refitted_on_blocks_whose_length_its_scores_set():
    x, y = study.trending_regression(200, np.random.default_rng(0))
    result = bw.fit((x, y)).bootstrap(50, scheme="blocks", rng=1)
    design = np.c_[np.ones(200), x]
    rows = result._runs[0].job.sampler.draw(0, 50).indices
    refits = [np.linalg.lstsq(design[each], y[each])[0] for each in rows]
    assert result.replicates[:, :3] == pytest.approx(np.array(refits))
    steeper = bw.fit((x, y + 100 * x[:, 1])).bootstrap(50, scheme="blocks", rng=1)
    assert steeper.resampled == result.resampled != "circular blocks of 1 row"
