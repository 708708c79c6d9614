"""The Bayesian bootstrap, and priors times implied likelihoods."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import Z, boot, close, quiet

import bootwise as bw

B = 20_000
CD4, PRIOR = bw.datasets.cd4(), stats.norm(0.5, 0.1)
HOURS = bw.datasets.aircondit().hours.to_numpy()


def bayes(data, statistic, **options):
    return bw.bayesian_bootstrap(data, statistic, **{"rng": 1, "n_resamples": B} | options)


def assert_law(draws, law):
    assert stats.kstest(draws, law.cdf).pvalue > 1e-4


def assert_sd(posterior, exact):
    squares = (posterior.draws - posterior.mean()) ** 2
    assert squares.mean() == pytest.approx(exact**2, abs=Z * squares.std() / np.sqrt(len(squares)))


class TestBayesianBootstrap:
    def test_cd4(self, reference):
        entry, posterior = reference["bayesian_bootstrap"]["cd4_corr"], bayes(CD4, "corr")
        close(posterior.mean(), entry["mean"])
        close(posterior.std(), entry["sd"])
        close(posterior.icdf(entry["quantiles"]["probs"]), entry["quantiles"])

    def test_a_mean_has_the_variance_over_n_plus_one(self, reference):
        exact = reference["bayesian_bootstrap"]["aircondit_mean"]["posterior_sd"]["value"]
        assert_sd(bayes(HOURS, "mean"), exact)

    def test_shares_are_dirichlet(self, reference):
        entry = reference["bayesian_bootstrap"]["discrete"]
        draws = bayes(np.eye(4), "mean", frequencies=np.array(entry["counts"])).draws
        centred = draws - draws.mean(axis=0)
        products = centred[:, :, None] * centred[:, None, :]
        error = np.abs(products.mean(axis=0) - entry["posterior_cov"]["value"])
        assert (error < Z * products.std(axis=0) / np.sqrt(B)).all()

    @pytest.mark.parametrize(
        "mean",
        [
            "mean",
            np.mean,
            bw.stats.weighted(lambda x, w: w @ x / w.sum()),
            lambda x, weights: np.average(x, weights=weights),
            lambda x, sample_weight=None: np.average(x, weights=sample_weight),
        ],
    )
    def test_a_proportion_is_beta(self, mean):
        assert_law(bayes([0] * 7 + [1] * 3, mean, n_resamples=4000).draws, stats.beta(3, 7))

    @pytest.mark.parametrize(
        ("data", "counts", "shapes"),
        [
            ([0] * 7 + [1] * 3, 0.5, (3.5, 7.5)),
            ([0] * 10, 1, (1, 11)),
            ([False] * 10, 0.5, (0.5, 10.5)),
            ([0] * 10, {1: 2}, (2, 10)),
        ],
    )
    def test_pseudo_counts(self, data, counts, shapes):
        assert_law(bayes(data, "mean", pseudo_counts=counts).draws, stats.beta(*shapes))

    def test_pseudo_counts_fill_a_two_by_two_table(self):
        draws = bayes(np.zeros((10, 2)), "mean", pseudo_counts=0.5).draws
        assert_law(draws[:, 1], stats.beta(1, 11))

    def test_pseudo_counts_on_continuous_data_are_refused(self):
        """They would count each buyer again, and nearly double this mean."""
        revenue = np.append(np.zeros(170), np.arange(1, 31))
        with pytest.raises(ValueError, match="30 of 31 distinct values"):
            bayes(revenue, "mean", pseudo_counts=1)

    def test_data_far_from_zero_are_no_point(self):
        assert bayes(1e12 + HOURS / 1000, "mean").notes == ()

    @pytest.mark.parametrize(
        ("options", "message"),
        [
            ({"cluster": np.arange(12) % 3}, "3 clusters are few"),
            ({"strata": np.arange(12) > 0}, "stratum of one"),
            ({"n_resamples": 20}, "most extreme"),
        ],
    )
    def test_a_posterior_that_is_too_narrow_says_so(self, options, message):
        with pytest.warns(bw.BootstrapWarning, match=message):
            bayes(HOURS, "mean", **options).credible_interval()

    @quiet
    def test_no_lift_over_a_baseline_of_zero(self):
        with pytest.raises(ValueError, match="relative=False"):
            bayes({"a": [0, 0, 0], "b": [1, 2]}, "mean").contrast("a", relative=True)

    def test_a_null_for_each_component(self):
        posterior = bayes(CD4, "mean")
        expected = [posterior["baseline"].ccdf(3), posterior["oneyear"].ccdf(4)]
        assert posterior.to_dict(null=[3, 4])["p_above"] == expected
        assert "P(> null)" in posterior.summary(null=[3, 4])

    def test_a_point_posterior_is_pointed_out(self):
        with pytest.warns(bw.BootstrapWarning) as caught:
            bayes([0] * 10, "mean")
        assert any("pseudo_counts" in str(each.message) for each in caught)

    @quiet
    def test_clusters_share_a_weight(self):
        values, cluster = np.repeat([0, 0, 0, 1, 1], 4), np.repeat(range(5), 4)
        assert_law(bayes(values, "mean", cluster=cluster).draws, stats.beta(2, 3))

    @quiet
    def test_strata_keep_their_weight(self):
        values, strata = np.array([0, 0, 1, 5, 5]), np.array([0, 0, 0, 1, 1])
        assert_law(bayes(values, "sum", strata=strata).draws, stats.beta(1, 2, 10, 3))

    def test_how_likely_b_is_better(self):
        frame = pd.DataFrame({"arm": list("AABB"), "won": [1, 0, 1, 0], "n": [20, 80, 30, 70]})
        change = bayes(frame, "mean", by="arm", frequencies="n").contrast("A")["B"]
        exact = stats.beta(30, 70).expect(stats.beta(20, 80).cdf)
        assert change.ccdf(0) == pytest.approx(exact, abs=Z * np.sqrt(exact * (1 - exact) / B))

    @pytest.mark.parametrize(
        "statistic",
        ["sum", "median", "var", "std", "spearman", "ratio", bw.stats.trimmed_mean(0.2)],
    )
    def test_agrees_with_the_bootstrap_on_many_rows(self, statistic):
        """They differ by O(1/n), and for a median by O(n^-1/4) in its noise."""
        data = np.random.default_rng(0).gamma(3, size=(1000, 2))
        posterior, result = bayes(data, statistic, n_resamples=2000), boot(data, statistic)
        assert posterior.std() == pytest.approx(result.standard_error, rel=Z / np.sqrt(2000))
        assert np.all(np.abs(posterior.mean() - result.estimate) < 0.3 * result.standard_error)

    def test_a_function_without_weights_is_refused(self):
        with pytest.raises((TypeError, ValueError), match="weights"):
            bayes(HOURS, lambda x: x.max() - x.min())

    def test_threads_change_nothing(self):
        data = np.random.default_rng(0).normal(size=3000)
        one, two = (bayes(data, "std", n_resamples=300, n_jobs=jobs).draws for jobs in (1, 2))
        np.testing.assert_array_equal(one, two)

    def test_the_shortest_interval(self):
        posterior, law = bayes([0] * 9 + [1], "mean"), stats.beta(1, 9)
        low, high = posterior.credible_interval(0.9, "shortest")
        assert law.cdf(low) < 0.005
        assert law.cdf(high) - law.cdf(low) == pytest.approx(0.9, abs=Z * np.sqrt(0.09 / B))

    def test_simultaneous_intervals_hold_whole_draws(self):
        posterior = bayes(bw.datasets.scor(), "mean")
        low, high = posterior.credible_interval(0.9, simultaneous=True)
        inside = ((low <= posterior.draws) & (posterior.draws <= high)).all(axis=1)
        assert inside.mean() == pytest.approx(0.9, abs=10 / B)


class TestImpliedLikelihood:
    @pytest.mark.parametrize("name", ["bca_nonparametric", "bca_parametric", "abc_nonparametric"])
    def test_cd4(self, reference, name):
        entries, method = reference["confidence_distribution_cd4_corr"], name[:3]
        entry, theta = entries[name], np.array(entries["theta"])
        scheme = bw.schemes.Parametric("normal") if name == "bca_parametric" else None
        result = boot(CD4, "corr", scheme=scheme, n_resamples=B)
        window = theta + np.linspace(-0.0095, 0.0095, 20)[:, None]  # as the reference averages
        close(result.confidence_density(window, method).mean(axis=0), entry["confidence_density"])
        close(result.implied_likelihood(theta, method), entry["implied_likelihood"])
        posterior = result.posterior(PRIOR, method)
        close(posterior.mean(), entry["posterior_mean"])
        close(posterior.std(), entry["posterior_sd"])
        close(posterior.icdf([0.05, 0.5, 0.95]), entry["posterior_quantiles_05_50_95"])

    @pytest.mark.parametrize("method", ["bca", "abc"])
    def test_the_density_has_the_limits_for_quantiles(self, method):
        result = boot(HOURS, "mean")
        theta = np.linspace(*result.confidence_interval(0.9, method), 2000)
        mass = np.trapezoid(result.confidence_density(theta, method), theta)
        assert mass == pytest.approx(0.9, abs=0.005)

    @quiet
    @pytest.mark.parametrize(("centre", "spread"), [(0.3, 0.2), (5, 0.1), (-50, 1e-3), (0, 1e4)])
    def test_normal_with_normal(self, centre, spread):
        """ABC's likelihood for the mean of symmetric data is normal, however far out."""
        data = stats.norm.ppf(np.arange(1, 40) / 40)
        posterior = boot(data, "mean").posterior(stats.norm(centre, spread), "abc")
        precision = 1 / spread**2 + len(data) / data.var()
        sd = precision**-0.5
        assert posterior.std() == pytest.approx(sd, rel=1e-3)
        assert posterior.mean() == pytest.approx(centre / spread**2 / precision, abs=1e-3 * sd)

    def test_a_distant_prior_is_not_cut_off(self):
        result = boot(HOURS, "mean")
        with pytest.warns(bw.BootstrapWarning, match="extrapolated"):
            posterior = result.posterior(stats.norm(1000, 10))
        assert posterior.icdf(0.001) > result.replicates.max()

    def test_a_kernel_density_as_prior(self):
        result, kernel = boot(CD4, "corr"), stats.gaussian_kde([0.3, 0.5, 0.6])
        assert result.posterior(kernel.pdf).mean() == pytest.approx(result.posterior(kernel).mean())

    def test_any_form_of_prior(self):
        result = boot(CD4, "corr")
        priors = PRIOR, stats.Normal(mu=0.5, sigma=0.1), lambda r: np.exp(-50 * (r - 0.5) ** 2)
        means = [result.posterior(prior).mean() for prior in priors]
        assert means == pytest.approx([means[0]] * 3, abs=1e-5)

    @pytest.mark.parametrize(
        ("prior", "message"),
        [
            (stats.poisson(3), "continuous"),
            (0.5, "continuous"),
            (stats.beta, "with its parameters"),
            (stats.Normal, "with its parameters"),
            (stats.norm([0, 1]), "one continuous"),
            (lambda r: -1.0, "negative"),
            (stats.uniform(2, 1), "0 wherever"),
        ],
    )
    def test_bad_priors(self, prior, message):
        with pytest.raises((TypeError, ValueError), match=message):
            boot(CD4, "corr").posterior(prior)

    def test_independent_groups_contrast(self):
        result = boot(bw.datasets.mouse(), "mean", by="group")
        posterior = result.posterior(stats.norm(70, 50), "abc")
        change = posterior.contrast("control")["treatment"]
        assert change.mean() == pytest.approx(np.diff(posterior.mean())[0], abs=0.01)
        assert change.std() == pytest.approx(np.hypot(*posterior.std()), rel=Z / np.sqrt(1e5))

    def test_components_that_share_rows_do_not(self):
        with pytest.raises(ValueError, match="share rows"):
            boot(CD4, "mean").posterior(stats.norm(4, 2)).contrast("baseline")


def test_tables_and_plots():
    for posterior in (bayes(CD4, "corr"), boot(CD4, "corr").posterior(PRIOR)):
        row = posterior.to_frame(0.9, null=0.5).iloc[0]
        assert (row.low, row.high) == tuple(posterior.credible_interval(0.9))
        assert row.p_above == posterior.ccdf(0.5)
        assert row["mean"] == posterior.mean()
        assert "of the posterior" in str(posterior)
    legend = [text.get_text() for text in posterior.plot().get_legend().get_texts()]
    assert legend == ["prior", "likelihood", "posterior", "95% credible interval"]
