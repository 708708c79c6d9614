"""Each predictor against a closed form, an enumeration or a quadrature."""

import numpy as np
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import optimize, special, stats
from support import Z, every_resample, quiet

import bootwise as bw
from bootwise.models.predictors import stacking
from bootwise.models.predictors.bayes import pareto_shape

TIMES = np.array([0.4, 1.1, 1.9, 2.6, 7.0])


def test_bayes_for_a_linear_model_is_the_classical_interval(frame):
    expected = smf.ols("gaussian ~ x + g", frame).fit().get_prediction(frame[:5]).conf_int(obs=True)
    found = bw.fit(frame, "gaussian ~ x + g").predictor("bayes").predict(frame[:5]).interval()
    assert_allclose(np.transpose(found), expected)


@pytest.mark.parametrize(
    ("y", "family", "exact"),
    [
        (TIMES, bw.families.Gaussian(sigma=2), stats.norm(2.6, 2 * np.sqrt(1.2))),
        (TIMES, bw.families.Gamma(shape=2), stats.betaprime(2, 10, scale=13)),
        ([3, 0, 4], "poisson", stats.nbinom(7.5, 3 / 4)),
        ([1, 0, 0, 0], "binomial", stats.bernoulli(1.5 / 5)),
    ],
)
def test_conjugate_predictions(y, family, exact):
    predictor = bw.fit(y, family=family).predictor("bayes")
    found, points = predictor.predict(), exact.ppf([0.01, 0.5, 0.99])
    assert predictor.diagnostics["exact"]
    assert_allclose(found.cdf(points), exact.cdf(points))
    assert_allclose(found.pdf(points), (getattr(exact, "pmf", None) or exact.pdf)(points))
    assert_allclose([found.mean(), found.variance()], exact.stats())


def assert_matches_in_mean(estimates, exact):
    """Independent Monte Carlo runs, against their own standard error."""
    error = stats.sem(estimates, axis=0) * stats.t.isf(stats.norm.sf(Z), len(estimates) - 1)
    assert (np.abs(np.mean(estimates, axis=0) - exact) < error).all()


@pytest.mark.parametrize("slope_prior", [None, stats.norm(-1, 0.5)])
def test_importance_sampling_matches_quadrature(frame, slope_prior):
    x, y = frame["x"][:15].to_numpy(), frame["binomial"][:15].to_numpy()
    a, b = (own.reshape(-1, 1) for own in np.meshgrid(*[np.linspace(-12, 12, 161)] * 2))
    p = special.expit(a + b * x)
    w = p * (1 - p)
    jeffreys = np.sqrt(np.maximum(w.sum(1) * (w @ x**2) - (w @ x) ** 2, 0))
    prior = jeffreys if slope_prior is None else slope_prior.pdf(b[:, 0])
    posterior = np.where(y, p, 1 - p).prod(axis=1) * prior
    exact = posterior @ special.expit(a + b * [-1, 2]) / posterior.sum()
    model, given = bw.fit((x, y), family="binomial"), slope_prior and {"x0": slope_prior}
    runs = [model.predictor("bayes", prior=given, n_draws=2000, rng=seed) for seed in range(12)]
    assert_matches_in_mean([run.predict([[-1], [2]]).mean() for run in runs], exact)
    assert all(run.diagnostics["pareto_k"] < 0.7 for run in runs)


def test_a_prior_may_be_one_law_or_a_function():
    model, prior = bw.fit(TIMES, family=bw.families.Gaussian(sigma=1)), stats.norm(0, 0.5)
    for given in (prior, lambda named: prior.logpdf(named["Intercept"])):
        runs = [model.predictor("bayes", prior=given, rng=seed).predict() for seed in range(8)]
        assert_matches_in_mean([run.variance() for run in runs], 1 + 1 / 9)
        assert_matches_in_mean([run.cdf(1) for run in runs], stats.norm.cdf(1, 13 / 9, 10**0.5 / 3))


@pytest.mark.parametrize("shape", [0.2, 0.9])
def test_the_pareto_diagnostic_finds_the_tail(shape):
    weights = stats.genpareto(shape).rvs(100_000, random_state=1)
    error = (1 + shape) / np.sqrt(3 * np.sqrt(100_000))
    assert pareto_shape(np.log(weights)) == pytest.approx(shape, abs=Z * error)


def test_the_papers_bootstrap_is_the_mean_density_over_all_resamples():
    rows, chances = map(np.array, zip(*every_resample(5), strict=True))
    points = np.array([0.5, 3, 12])
    densities = stats.gamma.pdf(points, 2, scale=TIMES[rows].mean(axis=1, keepdims=True) / 2)
    exact = chances @ densities
    error = np.sqrt(chances @ (densities - exact) ** 2 / 20_000)
    model = bw.fit(TIMES, family=bw.families.Gamma(shape=2))
    found = model.predictor("bootstrap", n_resamples=20_000, rng=1).predict().pdf(points)
    assert (np.abs(found - exact) < Z * error).all()


@quiet
def test_the_predictor_mixes_the_refits_of_the_models_bootstrap(frame):
    model = bw.fit(frame, "gaussian ~ x", cluster="site")
    a, b, log_sigma = model.bootstrap(200, rng=1).replicates.T
    found = model.predictor("bootstrap", n_resamples=200, rng=1).predict({"x": 2}).pdf(0.5)
    assert found == pytest.approx(stats.norm.pdf(0.5, a + 2 * b, np.exp(log_sigma)).mean())


def test_case_25_a_count_from_one_row():
    model = bw.fit([20], family="poisson", exposure=1)
    assert model.predictor("plugin").predict(exposure=2).interval() == (28, 53)
    # The exact tails at the limits are 0.0008 or more from 0.025; this B's error is 0.00015.
    bagged = model.predictor("bootstrap", scheme="parametric", n_resamples=400_000, rng=1)
    limits = bagged.predict(exposure=2).interval()
    assert limits == (20, 63)
    assert all(isinstance(limit, np.integer) for limit in limits)
    auto = model.predictor()
    assert auto.diagnostics["bootstrap_weight"] == 0
    assert auto.predict(exposure=2).interval() == stats.nbinom(20.5, 1 / 3).interval(0.95)
    with pytest.raises(ValueError, match="scheme='parametric'"):
        model.predictor("bootstrap")


def test_the_expansion_agrees_with_theorem_1_to_second_order():
    """For a gamma of known shape r and rate b, k2 = b v and V = b² v, with v = var / mean²."""
    for n in (100, 1000):
        y, points = stats.lognorm(0.6).ppf((np.arange(n) + 0.5) / n), np.array([0.3, 1, 4])
        rate, v = 2 / y.mean(), y.var() / y.mean() ** 2
        score = 2 - rate * points
        theorem = (v * score + v * (score**2 - 2) / 2) / n
        model = bw.fit(y, family=bw.families.Gamma(shape=2))
        found = model.predictor("expansion", rng=1).predict().pdf(points)
        assert_allclose(
            found / stats.gamma.pdf(points, 2, scale=1 / rate) - 1, theorem, rtol=10 / n
        )


def test_the_expansion_stays_sound_as_alpha_nears_zero():
    """In log alpha the normal draws would reach alphas that put all their mass on 0."""
    counts = np.array([1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 9])
    model = bw.fit(counts, family="negative_binomial")
    assert np.sqrt(model.covariance().iloc[1, 1]) > 3  # so draws reach alpha x exp(9)
    found, bagged = (model.predictor(own, rng=1).predict() for own in ("expansion", "bootstrap"))
    assert np.abs(found.pmf(np.arange(50)) - bagged.pmf(np.arange(50))).sum() < 1 / len(counts)


def test_counts_with_less_spread_than_poisson():
    counts = [3, 4, 3, 4, 5, 3, 4, 4]
    model = bw.fit(counts, family="negative_binomial")
    assert model.log_likelihood == pytest.approx(stats.poisson.logpmf(counts, 3.75).sum(), abs=1e-3)
    assert model.predictor("expansion", rng=1).predict().interval() == (1, 8)


@quiet
@pytest.mark.parametrize("family", ["poisson", "negative_binomial"])
def test_sparse_counts_do_not_send_the_default_to_infinity(family):
    data = {"x": np.arange(12.0), "y": [0, 0, 0, 0, 0, 0, 1, 0, 0, 3, 0, 4]}
    predictor = bw.fit(data, "y ~ x", family=family).predictor(rng=1)
    assert predictor.diagnostics["n_anchored"] > 0
    assert predictor.predict({"x": 11}).interval(0.99)[1] < 1000


def test_a_mean_that_one_draw_decides_is_flagged():
    data = {"x": np.arange(10.0), "y": [0, 0, 0, 0, 0, 0, 1, 0, 0, 3]}
    with pytest.warns(bw.BootstrapWarning, match="separated"):
        predictor = bw.fit(data, "y ~ x", family="poisson").predictor("bootstrap", rng=1)
    with pytest.warns(bw.BootstrapWarning, match="Use the median"):
        predictor.predict({"x": 12}).mean()


def test_failed_refits_are_counted_by_the_paper_and_kept_by_the_default():
    data = {"y": np.arange(20.0) % 7, "g": ["a"] * 19 + ["b"]}
    model = bw.fit(data, "y ~ g")
    with pytest.warns(bw.BootstrapWarning, match="could not be fitted"):
        failed = model.predictor("bootstrap", rng=1).diagnostics["n_failed"]
    assert failed / 1000 == pytest.approx(0.95**20, abs=Z * 0.0152)
    kept = model.predictor(rng=1).diagnostics
    assert (kept["n_failed"], kept["n_anchored"]) == (0, failed)


def test_the_stacking_weight_maximizes_its_objective():
    ratios = np.random.default_rng(4).normal(0.1, 1, 50)
    best = optimize.minimize_scalar(
        lambda w: -np.log(w * np.exp(ratios) + 1 - w).sum() - np.log(w * (1 - w)), bounds=(0, 1)
    )
    assert stacking.stacking_weight(ratios) == pytest.approx(best.x, abs=1e-4)
    assert stacking.stacking_weight(np.full(50, np.inf)) == pytest.approx(51 / 52)


@pytest.mark.parametrize("cluster", [None, "pair"])
@pytest.mark.parametrize("formula", ["gaussian ~ x", "poisson ~ 1", "poisson ~ x"])
def test_held_out_bayes_matches_refitting_without_each_unit(frame, formula, cluster, monkeypatch):
    data, family = frame[:16].assign(pair=np.arange(16) % 8), formula.split()[0]
    name = "_reweighted_without_each" if formula == "poisson ~ x" else "_refitted_without_each"
    function, seen = getattr(stacking, name), []
    monkeypatch.setattr(stacking, name, lambda *given: seen.append(function(*given)) or seen[-1])
    bw.fit(data, formula, family=family, cluster=cluster).predictor(n_resamples=20, rng=1)
    rest = data.drop([0, 8] if cluster else [0])
    runs = [bw.fit(rest, formula, family=family).predictor("bayes", rng=seed) for seed in range(8)]
    expected = [run.predict(data[:1]).logpdf(data[family][0])[0] for run in runs]
    # Reweighting is a few times noisier than the direct runs, and exact predictors have no noise.
    assert seen[0][0] == pytest.approx(np.mean(expected), abs=3 * Z * np.std(expected) + 1e-9)


def test_the_default_leans_on_the_bootstrap_when_the_model_is_wrong(frame):
    model = bw.fit(frame.assign(y=5 * frame["poisson"]), "y ~ x", family="poisson")
    assert model.predictor(rng=1).diagnostics["bootstrap_weight"] > 0.9


@pytest.mark.parametrize("cluster", [None, "site"])
def test_the_bootstrap_predictor_shares_the_resamples_of_the_coefficients(frame, cluster):
    model = bw.fit(frame, "gaussian ~ x", cluster=cluster)
    expected = model.bootstrap(50, rng=1).replicates[:, :2].mean(axis=0) @ [1, 3]
    found = model.predictor("bootstrap", n_resamples=50, rng=1).predict({"x": [3]}).mean()
    assert_allclose(found, expected)
