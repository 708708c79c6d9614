"""A model's bootstrap, Bayesian bootstrap and sandwich."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from support import Z, assert_error, quiet

import bootwise as bw

RARE = pd.DataFrame({"y": [1, 2, 3, 2, 2, 5, 6, 4, 5, 11], "g": list("aaaaabbbbc")})


def least_squares(rows, weights=None):
    root = np.ones(len(rows)) if weights is None else weights
    x = np.c_[np.ones(len(rows)), rows[:, 0]]
    return np.linalg.solve((x.T * root) @ x, (x.T * root) @ rows[:, 1])


@quiet
@pytest.mark.parametrize("design", [(), ("strata",), ("cluster",), ("strata", "cluster")])
def test_both_bootstraps_match_a_plain_function_on_the_same_weights(frame, design):
    frame = frame.assign(strata=frame["site"] % 3, cluster=frame["site"]).sample(
        frac=1, random_state=0
    )
    model = bw.fit(frame, "gaussian ~ x", **{name: name for name in design})
    rows, options = frame[["x", "gaussian"]].to_numpy(), {name: frame[name] for name in design}
    function = bw.stats.weighted(least_squares)
    expected = bw.bootstrap(rows, function, n_resamples=50, rng=1, **options)
    assert_allclose(model.bootstrap(50, rng=1).replicates[:, :2], expected.replicates)
    posterior = model.bayesian_bootstrap(50, rng=1)
    assert isinstance(posterior, bw.Posterior)
    expected = bw.bayesian_bootstrap(rows, function, n_resamples=50, rng=1, **options)
    assert_allclose(posterior.draws[:, :2], expected.draws)


def test_the_bayesian_bootstrap_has_the_sandwichs_spread(frame, family):
    model = bw.fit(frame, f"{family} ~ x", family=family)
    posterior, errors = model.bayesian_bootstrap(1000, rng=1), np.sqrt(np.diag(model.covariance()))
    assert posterior.labels == list(model.params.index)
    # Monte Carlo error, and terms of order parameters / n that the sandwich leaves out.
    assert_allclose(posterior.std(), errors, rtol=Z / np.sqrt(2000) + 3 * len(errors) / 120)


@quiet
def test_every_interval_method_works(frame):
    rows, model = frame[["x", "gaussian"]].to_numpy()[:40], bw.fit(frame[:40], "gaussian ~ x")
    ours = model.bootstrap(199, rng=1)["x"]
    plain = bw.bootstrap(
        rows, bw.stats.weighted(lambda *a: least_squares(*a)[1]), n_resamples=199, rng=1
    )
    for method in ("adaptive-bca", "standard", "percentile", "basic", "bca", "abc"):
        found, expected = (tuple(own.confidence_interval(method=method)) for own in (ours, plain))
        assert_allclose(found, expected, rtol=1e-5, err_msg=method)
    low, high = ours.confidence_interval(method="double")
    assert low < ours.estimate < high


def test_abc_gets_precise_fits_where_resamples_share_a_hessian(frame):
    def slope(rows, weights):
        x, beta = np.c_[np.ones(len(rows)), rows[:, 0]], np.array([1.0, 0.5])
        for _ in range(8):
            mean = np.exp(x @ beta)
            beta += np.linalg.solve(
                (x.T * weights * mean) @ x, (x.T * weights) @ (rows[:, 1] - mean)
            )
        return beta[1]

    expected = bw.abc_interval(frame[["x", "poisson"]].to_numpy(), bw.stats.weighted(slope))
    result = bw.fit(frame, "poisson ~ x", family="poisson").bootstrap(99, rng=1)["x"]
    assert_allclose(tuple(result.confidence_interval(method="abc")), tuple(expected), rtol=1e-4)


def test_each_resample_is_studentized_by_its_own_sandwich(frame):
    from support import job_of

    from bootwise.models.statistic import Refit

    estimate = bw.fit(frame, "gaussian ~ x")._estimate
    job = job_of(estimate.y[:, 0], Refit(estimate))
    resamples = job.resamples(0, 3)
    for lane, errors in enumerate(job.terms[0].with_errors(resamples)[1].T):
        drawn = frame.loc[frame.index.repeat(resamples.weights[:, lane])]
        expected = smf.ols("gaussian ~ x", drawn).fit(cov_type="HC0").bse * np.sqrt(120 / 119)
        assert_allclose(errors[:2], expected, rtol=1e-6)


def test_the_sandwich_follows_clusters(frame):
    options = {"groups": frame["site"], "use_correction": False}
    peer = smf.poisson("poisson ~ x + g", frame).fit(
        disp=False, cov_type="cluster", cov_kwds=options
    )
    model = bw.fit(frame, "poisson ~ x + g", family="poisson", cluster="site")
    names = model.params.index
    assert_allclose(model.covariance(), peer.cov_params().loc[names, names], rtol=1e-5)


def test_the_sandwich_follows_strata(frame):
    within = frame["gaussian"] - frame.groupby("g")["gaussian"].transform("mean")
    covariance = bw.fit(frame, "gaussian ~ 1", strata="g").covariance()
    assert covariance.iloc[0, 0] == pytest.approx((within**2).sum() / 120**2)


def test_the_parametric_bootstrap_has_the_models_errors(frame):
    model = bw.fit(frame, "gaussian ~ x")
    expected = smf.ols("gaussian ~ x", frame).fit().bse["x"] * np.sqrt(118 / 120)
    assert_error(model.bootstrap(2000, scheme="parametric", rng=1)["x"], expected)


@quiet
def test_threads_and_extending_change_nothing(frame):
    model = bw.fit(pd.concat([frame] * 40), "poisson ~ x", family="poisson")
    whole = model.bootstrap(200, rng=1, n_jobs=1).replicates
    assert_array_equal(model.bootstrap(200, rng=1, n_jobs=2).replicates, whole)
    assert_allclose(model.bootstrap(70, rng=1).extend(130).replicates, whole, rtol=1e-12)
    one, two = (model.predictor("bootstrap", n_resamples=200, rng=1, n_jobs=k) for k in (1, 2))
    assert_array_equal(one.predict(frame).mean(), two.predict(frame).mean())


@quiet
def test_results_return_the_inputs_kind_of_frame(frame):
    model = bw.fit(pl.DataFrame(frame.to_dict("list")), "gaussian ~ x + g")
    assert_allclose(model.params, bw.fit(frame, "gaussian ~ x + g").params)
    assert isinstance(model.bootstrap(99, rng=1).to_frame(), pl.DataFrame)


def test_case_19_an_absent_level_is_missing_for_its_own_term():
    model = bw.fit(RARE, "y ~ g")
    assert_allclose(model.params[:3], [2, 3, 9])
    with pytest.warns(bw.BootstrapWarning, match="as strata"):
        result = model.bootstrap(rng=1)
    rare, absent = result["g[T.c]"], 0.9**10 + 0.5**10 - 0.4**10  # c, or the baseline
    assert rare.n_failed / 9999 == pytest.approx(absent, abs=Z * np.sqrt(0.25 / 9999))
    assert f"{rare.n_failed / 9999:.1%}" in rare.notes[0]
    assert np.nanmin(rare.replicates) >= 8 - 1e-9
    assert np.nanmax(result["g[T.b]"].replicates) <= 6 - 1 + 1e-9  # never c's effect of 9
    assert result["g[T.b]"].n_failed < 0.01 * 9999


@quiet
def test_case_19_the_remedies():
    with pytest.warns(bw.BootstrapWarning, match="stratum of one row"):
        assert_error(bw.fit(RARE, "y ~ g", strata="g").bootstrap(rng=1)["g[T.c]"], np.sqrt(0.08))
    assert not bw.fit(RARE, "y ~ g").bayesian_bootstrap(999, rng=1).n_failed.any()


@quiet
@pytest.mark.parametrize("strata", [None, "g"])
def test_a_level_of_one_row_has_no_bounded_interval(strata):
    model = bw.fit(RARE, "y ~ g", strata=strata)
    low, high = model.bootstrap(199, rng=1).confidence_interval()
    assert np.isinf(high - low)[:3].tolist() == [False, False, True]
    with pytest.warns(bw.BootstrapWarning, match=r"single row or cluster decides 'g\[T.c\]'\."):
        model.bayesian_bootstrap(50, rng=1)


@quiet
def test_one_treated_cluster_has_no_bounded_interval(frame):
    model = bw.fit(frame, "poisson ~ x + I(site == 3)", family="poisson", cluster="site")
    low, high = model.bootstrap(199, rng=1).confidence_interval()
    assert np.isinf(high - low).tolist() == [False, False, True]


@quiet
def test_a_coefficient_reaches_as_far_as_the_cluster_jackknife(frame):
    rows, cluster = frame[["x", "gaussian"]].to_numpy(), np.arange(120) % 3
    result = bw.fit(frame, "gaussian ~ x", cluster=cluster).bootstrap(999, rng=1)
    slopes = [least_squares(rows[cluster != own])[1] for own in range(3)]
    reach = stats.t.ppf(0.975, 2) * np.std(slopes) * np.sqrt(2)
    low, high = result["x"].confidence_interval(method="adaptive-bca")
    centre = least_squares(rows)[1]
    assert min(centre - low, high - centre) < reach  # replicates of 3 clusters cannot go far
    expected = min(low, centre - reach), max(high, centre + reach)
    assert_allclose(tuple(result["x"].confidence_interval()), expected, rtol=1e-4)
    assert result["log_sigma"].confidence_interval().method == "adaptive-bca"


@quiet
def test_a_separated_level_fails_alone():
    data = {"g": list("a" * 30 + "b" * 6), "y": [0, 1] * 15 + [0, 0, 0, 0, 0, 1]}
    result = bw.fit(data, "y ~ g", family="binomial", strata="g").bootstrap(2000, rng=1)
    assert result["Intercept"].n_failed == 0
    assert result["g[T.b]"].n_failed / 2000 == pytest.approx((5 / 6) ** 6, abs=Z * 0.0106)
    assert np.nanmin(result["g[T.b]"].replicates) > -4


@pytest.mark.parametrize(
    ("scheme", "cluster", "covariance"),
    [
        (bw.schemes.Wild(), None, "HC2"),
        (bw.schemes.Wild(correction="hc3"), None, "HC3"),
        (bw.schemes.Residual(), None, "nonrobust"),
        ("wild", "site", "cluster"),
    ],
)
def test_residual_schemes_give_the_covariance_that_they_should(frame, scheme, cluster, covariance):
    frame = frame.sample(frac=1, random_state=0)
    settings = {"groups": frame["site"], "use_correction": False} if cluster else None
    peer = smf.ols("gaussian ~ x + g", frame).fit(cov_type=covariance, cov_kwds=settings)
    result = bw.fit(frame, "gaussian ~ x + g", cluster=cluster).bootstrap(scheme=scheme, rng=1)
    assert sorted(result.labels) == sorted(peer.params.index)
    for name, error in peer.bse.items():
        assert result[name].estimate == pytest.approx(peer.params[name])
        assert_error(result[name], error)
    low, high = result.confidence_interval()
    assert ((low < result.estimate) & (result.estimate < high)).all()


def test_residual_schemes_need_least_squares(frame):
    for options in ({"family": "poisson"}, {"ridge": 1}):
        with pytest.raises(ValueError, match="least squares alone"):
            bw.fit(frame, "poisson ~ x", **options).bootstrap(scheme=bw.schemes.Wild())
    with pytest.raises(ValueError, match="fitted values and the residuals"):
        bw.bootstrap(frame["x"], "mean", scheme=bw.schemes.Residual())
    with pytest.raises(ValueError, match="and no other"):
        bw.fit(frame, "gaussian ~ x").bootstrap(scheme=bw.schemes.Subsample())
    with pytest.raises(ValueError, match="resamples rows"):
        bw.fit(frame, "gaussian ~ x").predictor("bootstrap", scheme="wild")
