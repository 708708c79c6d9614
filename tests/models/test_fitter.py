"""The weighted fitter against statsmodels, scikit-learn and the definitions."""

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from models_refits import sample
from numpy.testing import assert_allclose
from scipy import optimize, stats
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge
from sklearn.preprocessing import scale

import bootwise as bw
from bootwise.models.fitter import Status
from bootwise.models.likelihood import Batch
from bootwise.models.linalg import Rows, quadratic_forms, solve, unpacked


def by_statsmodels(family, x, y):
    x = sm.add_constant(x)
    if family == "gaussian":
        fit = sm.OLS(y, x).fit()
        return [*fit.params, np.log(fit.ssr / len(y)) / 2]
    if family == "gamma":
        fit = sm.GLM(y, x, sm.families.Gamma(sm.families.links.Log())).fit(tol=1e-13)
        best = optimize.minimize_scalar(
            lambda u: -stats.gamma.logpdf(y, np.exp(u), scale=fit.mu / np.exp(u)).sum()
        )
        return [*fit.params, best.x]
    if family == "negative_binomial":
        rough = sm.NegativeBinomial(y, x).fit(disp=False, maxiter=200).params
        *slopes, alpha = sm.NegativeBinomial(y, x).fit(rough, "newton", disp=False).params
        return [*slopes, np.log(alpha)]
    model = {"binomial": sm.Logit, "multinomial": sm.MNLogit, "poisson": sm.Poisson}[family]
    return model(y, x).fit(disp=False).params.ravel(order="F")


def check_refits(family, n, p, standard_errors):
    x, y = sample(family, n, p)
    model = bw.fit((x, y), family=family)
    estimate, errors = model._estimate, np.sqrt(np.diag(model.covariance()))
    assert_allclose(model.params, by_statsmodels(family, x, y), atol=1e-6)
    counts = np.random.default_rng(1).multinomial(n, np.full(n, 1 / n), 3).astype(np.uint8)
    fits = estimate.fitter.fit(Batch(counts.T, estimate.y))
    for found, own in zip((estimate.to_parameters @ fits.theta).T, counts, strict=True):
        expected = by_statsmodels(family, x.repeat(own, axis=0), y.repeat(own))
        assert_allclose(found / errors, expected / errors, rtol=0, atol=standard_errors)
    return estimate.fitter


def test_a_count_is_a_repeated_row(family):
    assert check_refits(family, 55, 3, 1e-4)._shared_inverse is None


def test_refits_that_share_a_hessian(family):
    # They aim at 1e-3 of the whole move, which is about sqrt(parameters) standard errors long.
    p = 24 if family == "gaussian" else 3
    assert check_refits(family, 1500, p, 1e-3 * np.sqrt(2 * p + 2))._shared_inverse is not None


def test_derivatives_match_differences(frame, family):
    estimate = bw.fit(frame, f"{family} ~ x + g", family=family)._estimate
    likelihood, rng = estimate.likelihood, np.random.default_rng(2)
    theta = estimate.theta + rng.normal(0, 0.1, estimate.theta.shape)
    weights, steps = rng.exponential(size=(estimate.n, 1)), 1e-5 * np.eye(estimate.size)
    one, many = (Batch(weights.repeat(k, axis=1), estimate.y) for k in (1, estimate.size))
    for function, derivative in [
        (likelihood.value, likelihood.gradient(theta, one)[:, 0]),
        (likelihood.gradient, -likelihood.hessian(theta, one)[:, :, 0]),
    ]:
        differences = (function(theta + steps, many) - function(theta - steps, many)) / 2e-5
        assert_allclose(derivative, differences, atol=1e-5)


@pytest.mark.parametrize("family", ["binomial", "multinomial", "poisson"])
def test_firths_fit_maximizes_likelihood_times_jeffreys_prior(frame, family):
    estimate = bw.fit(frame[:30], f"{family} ~ x", family=family)._estimate
    likelihood = estimate.likelihood
    batch = Batch(np.random.default_rng(3).exponential(size=(30, 1)), estimate.y)

    def loss(theta):
        prior = np.linalg.slogdet(likelihood.hessian(theta[:, None], batch)[:, :, 0])[1] / 2
        return -likelihood.value(theta[:, None], batch)[0] - prior

    expected = optimize.minimize(loss, np.zeros(estimate.size)).x
    assert_allclose(estimate.firth.fit(batch).theta[:, 0], expected, atol=1e-4)


@pytest.mark.parametrize(
    ("family", "peer"),
    [
        ("gaussian", Ridge(alpha=7)),
        ("binomial", LogisticRegression(C=1 / 7, solver="newton-cholesky", tol=1e-10)),
        ("poisson", PoissonRegressor(alpha=7 / 120, solver="newton-cholesky", tol=1e-10)),
    ],
)
@pytest.mark.filterwarnings("ignore:'C' was deprecated")  # scikit-learn 1.7 has no other name
def test_ridge(frame, family, peer):
    x = frame[["x", "z"]].to_numpy()
    slopes = bw.fit((x, frame[family]), family=family, ridge=7).params[["x0", "x1"]]
    assert_allclose(slopes * x.std(axis=0), peer.fit(scale(x), frame[family]).coef_.ravel(), 1e-6)


def test_exposure_and_known_dispersion(frame):
    x, y = sm.add_constant(frame[["x"]]), frame["negative_binomial"]
    expected = sm.GLM(y, x, sm.families.NegativeBinomial(alpha=0.4), exposure=frame["z"]).fit()
    law = bw.families.NegativeBinomial(alpha=0.4)
    model = bw.fit(frame, "negative_binomial ~ x", family=law, exposure="z")
    assert_allclose([*model.params, model.aic], [*expected.params, expected.aic], rtol=1e-6)
    new = frame[["z", "x"]][:3]
    assert_allclose(model.predictor("plugin").predict(new).mean(), expected.mu[:3], rtol=1e-6)


def test_each_kind_of_failure_is_told_apart():
    x, y = np.array([0.0, 0, 1, 1, 2, 2]), np.array([0, 1, 0, 1, 0, 1])
    weights = np.array([[1, 1, 1, 1, 1, 1], [3, 0, 0, 0, 0, 3], [3, 3, 0, 0, 0, 0]], np.uint8).T
    for family, second in (("binomial", Status.SEPARATED), ("gaussian", Status.EXACT)):
        estimate = bw.fit((x, y), family=family)._estimate
        found = estimate.fitter.fit(Batch(weights, estimate.y)).status
        assert list(found) == [Status.CONVERGED, second, Status.DEFICIENT]


@given(shift=st.floats(-1e6, 1e6), power=st.integers(-12, 12))
def test_units_and_origins_do_not_matter(shift, power):
    x, y = sample("poisson", 40, 2)
    plain = bw.fit((x, y), family="poisson")
    moved = bw.fit(((x + shift) * 10.0**power, y), family="poisson")
    assert_allclose(moved.params[1:] * 10.0**power, plain.params[1:], rtol=1e-6)
    assert moved.tic == pytest.approx(plain.tic, rel=1e-8)


@given(p=st.integers(1, 9), lanes=st.integers(1, 70))
def test_batched_algebra_matches_numpy(p, lanes):
    rng = np.random.default_rng(p * lanes)
    x, weights = rng.normal(size=(30, p)), rng.exponential(size=(30, lanes))
    grams, sides = np.einsum("ij,ik,ib->jkb", x, x, weights), rng.normal(size=(p, 2, lanes))
    assert_allclose(unpacked(Rows(x).gram(slice(None), weights), p), grams, atol=1e-10)
    assert_allclose(quadratic_forms(x, grams), np.einsum("ij,jkb,ik->ib", x, grams, x))
    assert_allclose(np.einsum("jkb,ksb->jsb", grams, solve(grams, sides)[0]), sides, atol=1e-10)


@pytest.mark.parametrize(("n", "slope"), [(16, 1.0), (60, 8.0)], ids=["newton", "shared"])
def test_separation_agrees_with_a_linear_program(n, slope):
    rng = np.random.default_rng(4)
    x = rng.normal(size=n)
    y = 1 * (slope * x + rng.logistic(size=n) > 0)
    estimate, counts = bw.fit((x, y), family="binomial")._estimate, rng.poisson(1, (n, 40))
    fits = estimate.fitter.fit(Batch(counts.astype(np.uint8), estimate.y))

    def is_separated(drawn):
        signed = (np.c_[np.ones(n), x] * (2 * y - 1)[:, None])[drawn]
        best = optimize.linprog(-signed.sum(axis=0), -signed, np.zeros(len(signed)), bounds=(-1, 1))
        return best.fun < -1e-7

    expected = [is_separated(own > 0) for own in counts.T]
    assert 0 < sum(expected) < len(expected)
    assert (fits.status == Status.SEPARATED).tolist() == expected


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_large_fits_need_no_hessian_of_their_own(family):
    x, y = sample(family, 100_000, 50)
    estimate = bw.fit((x, y), family=family)._estimate
    counts = np.random.default_rng(5).poisson(1, (len(y), 8)).astype(np.uint8)
    fitter = estimate.fitter
    fits = fitter._with_shared_hessian(Batch(counts, estimate.y), fitter._shared_inverse)
    assert (fits.status == Status.CONVERGED).all()
