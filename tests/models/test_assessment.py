"""The test of misspecification, cross-validation, and simulated risk."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy import special, stats
from support import Z

import bootwise as bw

UNIT_NORMAL = bw.families.Gaussian(sigma=1)


def test_g_and_h_of_a_normal_mean(frame):
    y = 3 * frame["gaussian"].to_numpy()
    found = bw.fit(y, family=bw.families.Gaussian(sigma=2)).misspecification(99, rng=1)
    assert_allclose([found.G.iloc[0, 0], found.H.iloc[0, 0]], [y.var() / 16, 1 / 4])
    assert_allclose(found.eigenvalues, y.var() / 4)
    assert found.pvalue == 0.01
    assert f"{y.std() / 2:.2g} times what it claims" in found.reading
    narrow = bw.fit(y / 10, family=UNIT_NORMAL).misspecification(99, rng=1)
    assert "'plugin' may predict best" in narrow.reading


def test_the_pvalue_is_uniform_when_the_model_is_right():
    rng = np.random.default_rng(6)
    x = rng.normal(size=40)
    models = (bw.fit((x, rng.poisson(np.exp(1 + x / 2))), family="poisson") for _ in range(150))
    pvalues = [model.misspecification(99, rng=rng).pvalue for model in models]
    assert stats.kstest(pvalues, "uniform").pvalue > 2 * stats.norm.sf(Z)


@pytest.mark.parametrize("cluster", [None, "site"])
def test_cross_validation_matches_a_plain_loop(frame, cluster):
    data = frame[:24].assign(site=np.arange(24) % 8)
    model, units = bw.fit(data, "gaussian ~ x", cluster=cluster), data[cluster or "x"]
    found = model.compare_predictors(["bayes", "plugin"], n_folds=24, confidence_level=0.8, rng=1)
    scores, inside = np.empty((2, 2, 24))
    for unit in units.unique():
        held = (units == unit).to_numpy()
        for k, name in enumerate(found.predictors):
            own, y = bw.fit(data[~held], "gaussian ~ x").predictor(name), data["gaussian"][held]
            low, high = own.predict(data[held]).interval(0.8)
            scores[k, held], inside[k, held] = (
                own.predict(data[held]).logpdf(y),
                y.between(low, high),
            )
    table = found.to_frame()
    assert_allclose(found.log_scores, scores)
    assert_allclose(table["coverage"], inside.mean(axis=1))
    gaps = data.assign(gap=scores[0] - scores[1]).groupby(units)["gap"].mean()
    assert table["difference_error"].max() == pytest.approx(gaps.sem())


def test_every_family_is_compared_and_drawn(frame, family):
    model = bw.fit(frame, f"{family} ~ x", family=family)
    found = model.compare_predictors(n_folds=3, n_resamples=50, n_draws=200, rng=1)
    assert np.isfinite(found.log_scores).all()
    assert found.best in repr(found)
    curves = found.plot(Figure().subplots()).lines[1:]
    assert [curve.get_label() for curve in curves] == list(found.predictors)
    # The model is about right, so the curves stay within Kolmogorov's bound.
    bound = stats.kstwo.isf(stats.norm.sf(Z), 120)
    assert all(np.abs(curve.get_ydata()).max() < bound for curve in curves)


def test_rows_that_cannot_be_scored_are_reported():
    data = {"y": np.arange(12.0) % 5, "g": ["a"] * 11 + ["b"]}
    found = bw.fit(data, "y ~ g").compare_predictors("bayes", n_folds=12, rng=1)
    assert found.log_scores.shape == (1, 11)
    assert "1 row not scored" in repr(found)


def assert_risks(risk, exact):
    table = risk.to_frame()
    assert (np.abs(table["risk"] - exact) < Z * table["risk_error"]).all()


def test_risks_of_a_normal_mean():
    risk = bw.simulate_risk(stats.norm(3), UNIT_NORMAL, 5, ["plugin", "bayes"], n_trials=500, rng=1)
    assert_risks(risk, [1 / 10, np.log(1.2) / 2])
    assert_allclose([*risk.eigenvalues, risk.approximation], [1, 0], atol=1e-9)


@pytest.mark.parametrize("truth", [stats.laplace(), stats.beta(0.5, 0.5, loc=-0.5)])
def test_the_risk_under_a_density_with_a_kink_or_a_pole(truth):
    risk = bw.simulate_risk(truth, UNIT_NORMAL, 1000, "plugin", n_trials=100, rng=1)
    closest = np.log(2 * np.pi) / 2 + truth.var() / 2 - truth.entropy()
    assert risk.approximation == pytest.approx(closest, abs=1e-4)
    assert_risks(risk, closest + truth.var() / 2000)


def test_an_infinite_risk_is_refused():
    with pytest.raises(ValueError, match="may be infinite"):
        bw.simulate_risk(stats.cauchy(), "gaussian", 20)


def test_the_risk_of_a_count():
    truth, totals, y = stats.nbinom(4, 0.5), np.arange(200)[:, None], np.arange(80)
    losses = special.rel_entr(truth.pmf(y), stats.nbinom.pmf(y, totals + 0.5, 6 / 7)).sum(axis=1)
    risk = bw.simulate_risk(truth, "poisson", 6, "bayes", n_trials=300, rng=1)
    assert_risks(risk, stats.nbinom.pmf(totals[:, 0], 24, 0.5) @ losses)
    assert_allclose(risk.eigenvalues, 2, rtol=1e-6)


def test_the_risk_with_several_covariates():
    truth = lambda size, rng: rng.normal(size=(size, 3)), lambda x: stats.norm(x.sum(axis=1))
    risk = bw.simulate_risk(truth, UNIT_NORMAL, 20, "plugin", intercept=False, n_trials=200, rng=1)
    assert_risks(risk, 3 / (20 - 3 - 1) / 2)


def test_training_sets_without_a_fit_are_counted():
    with pytest.warns(bw.BootstrapWarning, match="have no fit"):
        risk = bw.simulate_risk(stats.bernoulli(0.2), "binomial", 8, "plugin", n_trials=200, rng=1)
    assert risk.n_failed / 200 == pytest.approx(0.8**8, abs=Z * 0.0265)
    with pytest.raises(TypeError, match="truth must be"):
        bw.simulate_risk(stats.norm, "gaussian", 10)
