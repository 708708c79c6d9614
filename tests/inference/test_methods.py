"""What the default chooses, and the methods that the reference values do not reach."""

import numpy as np
import pytest
from scipy import stats
from support import assert_limits, boot, quiet

import bootwise as bw
from bootwise import BootstrapWarning
from bootwise.schemes import Parametric

RNG = np.random.default_rng(0)
X = RNG.lognormal(size=(400, 2))
BINARY = RNG.random((400, 2)) < 0.3


@quiet
@pytest.mark.parametrize(
    ("data", "statistic", "options", "method"),
    [
        (X[:30, 0], "mean", {}, "studentized"),
        (X[:30, 0], {"a": "mean", "b": lambda x: x[0]}, {}, ("studentized", "adaptive-bca")),
        (X[:, 0], "mean", {"cluster": np.arange(400) % 30}, "studentized"),
        (X[:3, 0], "mean", {}, "studentized+t"),
        (X[:, 0], "mean", {}, "adaptive-bca"),
        (X[:30], "spearman", {}, "adaptive-bca"),
        (X[:, 0], "median", {}, "order-statistic"),
        (X[:, 0], "median", {"cluster": np.arange(400) % 30}, "woodruff"),
        (BINARY[:, 0], "mean", {}, "jeffreys"),
        (X[:30, 0], "mean", {"scheme": Parametric("normal")}, "expanded-bca"),
        (X[:30, 0], "median", {"scheme": Parametric("normal")}, "pivotal"),
    ],
)
def test_the_default_names_its_choice(data, statistic, options, method):
    assert boot(data, statistic, n_resamples=999, **options).confidence_interval().method == method


@pytest.mark.parametrize(("n", "statistic"), [(30, "std"), (400, "mean")])
def test_the_choice_is_the_method_of_that_name(n, statistic):
    result = boot(X[:n, 0] ** 0.2, statistic)
    chosen = result.confidence_interval()
    assert chosen == result.confidence_interval(method=chosen.method)


@quiet
@pytest.mark.parametrize("ones", [0, 1, 12, 30])
def test_a_proportion_gets_the_jeffreys_interval(ones):
    expected = np.array(stats.beta(ones + 0.5, 30.5 - ones).interval(0.95))
    expected = np.where([ones == 0, ones == 30], ones / 30, expected)
    data = np.arange(30) < ones
    assert boot(data, "mean").confidence_interval() == pytest.approx(expected)
    assert boot(data, "sum").confidence_interval() == pytest.approx(30 * expected)
    counted = boot([1, 0], "mean", frequencies=[ones, 30 - ones])
    assert counted.confidence_interval() == pytest.approx(expected)


@quiet
@pytest.mark.parametrize("ones", [0, 1])
@pytest.mark.parametrize(
    "options",
    [
        {"strata": np.arange(60) % 3},
        {"cluster": np.arange(60) % 12},
        {"cluster": np.arange(60) % 12, "per_cluster": "any"},
        {"by": np.arange(60) % 2},
        {"by": np.arange(60) % 2, "cluster": np.arange(60) // 4},
    ],
)
def test_a_proportion_never_collapses_or_leaves_its_range(ones, options):
    result = boot(np.arange(60) < ones, "mean", n_resamples=999, **options)
    low, high = result.confidence_interval()
    assert np.all((low >= 0) & (low < high) & (high <= 1))
    if "by" in options:
        low, high = result.contrast(0).confidence_interval()
        assert -1 <= low < 0 < high <= 1


@quiet
def test_two_equal_columns_of_outcomes_still_leave_doubt():
    same = np.repeat(np.arange(40)[:, None] < 20, 2, axis=1)
    low, high = boot(same, "mean").contrast(0)[1].confidence_interval()
    assert low < -0.02 < 0.02 < high


@pytest.mark.parametrize("relative", [False, True])
def test_contrasts_of_proportions_are_close_to_the_exact_posterior(relative):
    result = boot(BINARY.ravel(), "mean", by=np.tile([0, 1], 400)).contrast(0, relative=relative)
    a, b = (RNG.beta(k + 0.5, 400.5 - k, 200_000) for k in BINARY.sum(axis=0))
    expected = np.quantile(b / a - 1 if relative else b - a, [0.025, 0.975])
    interval = result[1].confidence_interval()
    assert interval.method == "mover"
    assert interval == pytest.approx(expected, abs=0.01 * np.ptp(expected))


@pytest.mark.parametrize(("q", "needed"), [(0.5, 6), (0.9, 36), (0.05, 72), (0.99, 368)])
def test_an_extreme_quantile_says_how_many_rows_would_do(q, needed):
    quantile = bw.stats.quantile(q)
    assert np.isfinite(boot(X[:needed, 0], quantile).confidence_interval()).all()
    with pytest.warns(BootstrapWarning, match=f"infinite. It takes at least {needed}"):
        assert np.isinf(boot(X[: needed - 1, 0], quantile).confidence_interval()).any()


def test_a_contrast_is_at_least_as_wide_as_welchs_interval():
    a, b = X[:8, 0], X[:25, 1]
    low, high = boot((a, b), "mean").contrast(0)[1].confidence_interval()
    welch = stats.ttest_ind(b, a, equal_var=False).confidence_interval()
    assert low <= welch.low < welch.high <= high


@quiet
def test_expansion_across_samples_follows_the_smallest():
    result = boot((X[:4, 0], 50 * X[:20, 1]), "mean").contrast(0)
    assert result._evidence[0].influence.degrees_of_freedom == 3


@quiet
def test_a_lift_with_few_buyers_is_finite_if_the_baseline_has_many():
    buyers = np.append(X[:2, 0], np.zeros(48))
    low, high = (
        boot((X[:40, 1], buyers), "mean").contrast(0, relative=True)[1].confidence_interval()
    )
    assert -1 <= low < high < np.inf


def test_monte_carlo_error_of_the_default_matches_reruns():
    runs = [bw.bootstrap(X[:25, 0], "mean", n_resamples=999, rng=seed) for seed in range(150)]
    actual = np.std([run.confidence_interval() for run in runs], axis=0, ddof=1)
    claimed = np.mean([run.monte_carlo_error() for run in runs[:40]], axis=0)
    assert claimed == pytest.approx(actual, rel=4 * np.hypot(1 / np.sqrt(300), 0.3 / np.sqrt(40)))
    assert boot(X[:, 0], "median").monte_carlo_error() == (0, 0)


def test_a_pvalue_is_no_smaller_than_the_resamples_can_show():
    assert boot(X[:, 0], "mean", n_resamples=999).pvalue(-5) == 2 / 1000


class TestABC:
    def test_takes_2n_plus_4_evaluations_beyond_the_estimate(self):
        calls = []
        bw.abc_interval(X[:20, 0], bw.stats.weighted(lambda x, w: calls.append(1) or w @ x))
        assert len(calls) == 1 + 2 * 20 + 4

    def test_keeps_its_digits_on_many_rows(self):
        data = 1e6 + np.random.default_rng(1).exponential(size=300_000)
        interval = bw.abc_interval(data, "var")
        u = (data - data.mean()) ** 2 - data.var()
        assert interval.sigma == pytest.approx(np.sqrt(u @ u) / (len(u) - 1), rel=1e-6)
        assert interval.a == pytest.approx(np.sum(u**3) / (6 * (u @ u) ** 1.5), rel=1e-5)
        assert interval.bias == pytest.approx(-data.var(ddof=1) / len(u), rel=1e-3)

    def test_frequencies_and_groups(self):
        counts = np.arange(1, 21) * 100
        interval = bw.abc_interval(X[:20], "std", frequencies=counts)
        expected = bw.abc_interval(
            np.repeat(X[:20], counts, axis=0), "std", cluster=np.arange(21000)
        )
        assert interval.labels == [0, 1]
        assert np.array(interval) == pytest.approx(np.array(expected))

    @pytest.mark.parametrize(
        "statistic",
        [
            "median",
            bw.stats.trimmed_mean(0.1),
            lambda x: x.mean(),
            bw.stats.weighted(
                lambda x, w: np.sort(x)[np.searchsorted(w[x.argsort()].cumsum(), 10)]
            ),
            bw.stats.weighted(lambda x, w: x[w > 0].max()),
        ],
    )
    def test_refuses_what_is_not_smooth(self, statistic):
        with pytest.raises(ValueError, match="ABC needs derivatives"):
            bw.abc_interval(X[:20, 0], statistic)


class TestParametric:
    def test_studentized_normal_mean_is_students_interval(self):
        result = boot(X[:8, 0], "mean", scheme=Parametric("normal"), n_resamples=2000)
        assert_limits(result, "studentized", stats.ttest_1samp(X[:8, 0], 0).confidence_interval())

    def test_poisson_acceleration(self):
        counts = np.array([3, 0, 5, 2, 2, 4, 1, 7])
        result = boot(counts, "mean", scheme=Parametric(stats.poisson(counts.mean())))
        assert result.acceleration == pytest.approx(1 / (6 * np.sqrt(counts.sum())), rel=0.01)

    def test_each_group_has_its_own_fit(self):
        result = boot(
            bw.datasets.mouse(), "mean", by="group", scheme=Parametric(stats.expon, floc=0)
        )
        expected = result.estimate / np.sqrt([9, 7])
        assert result.standard_error == pytest.approx(expected, rel=4 * np.sqrt(3 / 4 / 9999))
        exact = stats.f(14, 18).interval(0.95)
        lift = result.contrast("control", relative=True)["treatment"]
        assert_limits(lift, "bca", (1 + lift.estimate) / np.array(exact[::-1]) - 1)

    def test_a_simulator_gets_and_returns_the_users_frame(self):
        frame = bw.datasets.mouse()
        scheme = Parametric(
            lambda d, rng: d.assign(days=rng.normal(d.days.mean(), 1, len(d))),
            sufficient=lambda d: d.days.sum(),
        )
        result = boot(frame, lambda d: d.days[d.group != ""].mean(), scheme=scheme, n_resamples=200)
        assert result.standard_error == pytest.approx(0.25, rel=4 / 20)
        assert result.confidence_interval().method == "bca"

    @pytest.mark.parametrize(
        ("model", "options", "message"),
        [
            (stats.expon(), {}, "describes one column"),
            (stats.expon(), {"columns": 0, "by": np.arange(400) % 2}, "several groups"),
            (stats.expon(scale=-1), {"columns": 0}, "not valid parameters"),
            (stats.multivariate_normal([0, 0, 0]), {}, "3 dimensions"),
            ("normal", {"strata": np.arange(400) % 2}, "do not apply"),
            ("gamma", {}, "Unknown model"),
            (stats.poisson, {}, "with its parameters"),
            (lambda d, rng: d[1:], {}, "shaped like its input"),
        ],
    )
    def test_refusals(self, model, options, message):
        with pytest.raises((TypeError, ValueError), match=message):
            boot(X, "mean", scheme=Parametric(model), **options)
