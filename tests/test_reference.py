"""Against values from R, SciPy and closed forms, each with its own tolerance."""

import numpy as np
import pandas as pd
import pytest
from coverage_settings import correlation
from scipy import stats
from support import boot, close, quiet

import bootwise as bw

pytestmark = quiet
B = 20_000


def largest_eigenvalue(x, w):
    centred = x - w @ x / w.sum()
    return np.linalg.eigvalsh((centred.T * w) @ centred / w.sum())[-1]


def eigenvalue_share(x, w):
    centred = x - w @ x / w.sum()
    values = np.linalg.eigvalsh((centred.T * w) @ centred)
    return values[-1] / values.sum()


def eigenvalue_of_means(x, y, xx, yy, xy):
    a, b, c = xx - x * x, yy - y * y, xy - x * y
    return (a + b) / 2 + np.hypot((a - b) / 2, c)


EIGENVALUE = bw.stats.of_means(
    lambda d: [d[:, 0], d[:, 1], d[:, 0] ** 2, d[:, 1] ** 2, d[:, 0] * d[:, 1]], eigenvalue_of_means
)

CALLS = {
    "cd4_corr": ("corr", {}),
    "cd4_max_eigenvalue": (EIGENVALUE, {}),
    "law_corr": ("corr", {}),
    "spatial_var_plugin": (np.var, {"columns": "a"}),
    "spatial_var": ("var", {"columns": "a"}),
    "patch_ratio": ("ratio", {"columns": ["y", "z"]}),
    "city_ratio": ("ratio", {"columns": ["x", "u"]}),
    "bigcity_ratio": ("ratio", {"columns": ["x", "u"]}),
    "aircondit_mean": ("mean", {}),
    "mouse_diff": ("mean", {"by": "group"}),
    "gravity_mean_stratified": ("mean", {"strata": "series"}),
    "orthodont_mean_clustered": ("mean", {"columns": "distance", "cluster": "subject"}),
    "gravity_mean_clustered": ("mean", {"cluster": "series"}),
    "scor_eigen_share": (bw.stats.weighted(eigenvalue_share), {}),
    "cholost_trimmed_mean": (bw.stats.trimmed_mean(0.2), {"columns": "decrease"}),
    "cholost_median": ("median", {"columns": "decrease"}),
    "cholost_p90": (bw.stats.quantile(0.9), {"columns": "decrease"}),
}


def close_interval(interval_at, entry):
    for level in ("90", "95"):
        error = np.abs(np.subtract(interval_at(int(level) / 100), entry[level]))
        assert (error <= entry[f"tol{level}"]).all(), (level, error)


def close_abc(interval_at, entry):
    close_interval(interval_at, entry)
    for ours, theirs in {"sigma": "sigma", "bias": "bias", "a": "a", "z0": "z0", "c": "cq"}.items():
        close(getattr(interval_at(0.9), ours), entry[theirs])


def close_summaries(result, entry):
    close(result.estimate, entry["estimate"])
    close(result.standard_error, entry["se"])
    close(result.bias, entry["bias"])
    close(result.bias_correction, entry["z0"])
    close(result.acceleration, entry["acceleration"])


def load(shared, name, entry):
    data = pd.read_csv(shared / "data" / entry["data"])
    return data.to_numpy(float) if "eigen" in name else data


def run(shared, reference, name):
    statistic, options = CALLS[name]
    data = load(shared, name, reference["nonparametric"][name])
    result = boot(data, statistic, n_resamples=B, **options)
    return result.contrast("control")["treatment"] if name == "mouse_diff" else result


def test_every_entry_is_checked(reference):
    assert set(CALLS) == set(reference["nonparametric"])


@pytest.mark.parametrize("name", CALLS)
def test_nonparametric(shared, reference, name):
    entry, result = reference["nonparametric"][name], run(shared, reference, name)
    close_summaries(result, entry)
    close(result._evidence[0].influence.standard_error, entry["jackknife_se"])
    intervals = dict(entry["intervals"])
    intervals["studentized"] = intervals.pop("boot_t", None)
    intervals["studentized"] = intervals.pop("boot_t_atanh", intervals["studentized"])
    for method, expected in intervals.items():
        if expected is not None:
            close_interval(lambda level, m=method: result.confidence_interval(level, m), expected)


@pytest.mark.parametrize(
    "name", [name for name in CALLS if "cholost" not in name and name != "mouse_diff"]
)
def test_abc_constants(shared, reference, name):
    entry, (statistic, options) = reference["nonparametric"][name], CALLS[name]
    data = load(shared, name, entry)
    close_abc(
        lambda level: bw.abc_interval(data, statistic, level, **options), entry["intervals"]["abc"]
    )


def test_weighted_function_has_the_same_abc(reference):
    data, statistic = bw.datasets.cd4().to_numpy(), bw.stats.weighted(largest_eigenvalue)
    expected = reference["nonparametric"]["cd4_max_eigenvalue"]["intervals"]["abc"]
    close_abc(lambda level: bw.abc_interval(data, statistic, level), expected)


def test_a_function_is_studentized_by_a_nested_jackknife(reference):
    data = tuple(bw.datasets.cd4().to_numpy().T)
    result = boot(data, correlation, paired=True, n_resamples=B)
    expected = reference["nonparametric"]["cd4_corr"]["intervals"]["boot_t"]
    close_interval(lambda level: result.confidence_interval(level, "studentized"), expected)


@pytest.mark.parametrize(
    ("name", "options"), [("mouse_diff", {}), ("gravity_mean_stratified", {"strata": "series"})]
)
def test_jackknife_of_a_function_with_samples_or_strata(reference, name, options):
    mouse = bw.datasets.mouse()
    data, statistic = bw.datasets.gravity(), lambda d: d.g.mean()
    if name == "mouse_diff":
        data = tuple(mouse.days[mouse.group == each] for each in ("treatment", "control"))
        statistic = lambda a, b: a.mean() - b.mean()  # noqa: E731
    result, entry = (
        boot(data, statistic, n_resamples=20, **options),
        reference["nonparametric"][name],
    )
    close(result.acceleration, entry["acceleration"])
    close(result._evidence[0].influence.standard_error, entry["jackknife_se"])


def parametric_calls():
    cd4, hours = bw.datasets.cd4().to_numpy(), bw.datasets.aircondit().hours
    normal = stats.multivariate_normal(cd4.mean(axis=0), np.cov(cd4.T, ddof=0))
    return {
        "corr": ("cd4_corr_parametric", cd4, "corr", "normal", {}),
        "corr, fitted": ("cd4_corr_parametric", cd4, "corr", normal, {}),
        "eigenvalue": ("cd4_max_eigenvalue_parametric", cd4, EIGENVALUE, "normal", {}),
        "fitted": ("aircondit_mean_parametric", hours, "mean", stats.expon(0, hours.mean()), {}),
        "family": ("aircondit_mean_parametric", hours, "mean", stats.expon, {"floc": 0}),
    }


@pytest.mark.parametrize("call", parametric_calls())
def test_parametric(reference, call):
    name, data, statistic, model, fixed = parametric_calls()[call]
    result = boot(data, statistic, scheme=bw.schemes.Parametric(model, **fixed), n_resamples=B)
    entry = reference["parametric"][name]
    close_summaries(result, entry)
    for method in ("standard", "percentile", "basic", "bca") + ("abc",) * ("cd4" in name):
        expected = entry["intervals"][method]
        close_interval(lambda level, m=method: result.confidence_interval(level, m), expected)


def test_simulator(reference):
    scheme = bw.schemes.Parametric(lambda x, rng: rng.exponential(x.mean(), len(x)))
    result = boot(bw.datasets.aircondit().hours.to_numpy(), "mean", scheme=scheme, n_resamples=B)
    expected = reference["parametric"]["aircondit_mean_parametric"]["intervals"]["bca"]
    close_interval(lambda level: result.confidence_interval(level, "bca"), expected)


def test_abc_in_an_exponential_family(reference):
    total = bw.datasets.aircondit().hours.sum()

    def interval(level):
        return bw.abc_exponential_family(
            lambda y: y[0] / 12, total, total**2 / 12, -12 / total, lambda eta: -12 / eta, level
        )

    close_abc(interval, reference["parametric"]["aircondit_mean_parametric"]["intervals"]["abc"])


@pytest.mark.parametrize("name", ["cd4_corr", "mouse_diff"])
@pytest.mark.parametrize("method", ["percentile", "bca"])
def test_pvalues(shared, reference, name, method):
    entry = reference["p_values"][name]
    close(run(shared, reference, name).pvalue(entry["null"], method), entry[method])


def test_monte_carlo_error(reference):
    entry, data, runs = reference["monte_carlo_error_cd4_corr_bca"], bw.datasets.cd4(), 100
    errors = []
    for seed in range(runs):
        result = bw.bootstrap(data, "corr", n_resamples=entry["B"], rng=seed)
        (low95, high95), (low90, high90) = (result.monte_carlo_error(p, "bca") for p in (0.95, 0.9))
        errors.append([low95, low90, high90, high95])
    noise = np.std(errors, axis=0) / np.sqrt(runs)
    true = entry["true_sd"]
    assert (np.abs(np.mean(errors, axis=0) - true["value"]) < 4 * noise + true["tol"]).all()
    assert (np.std(errors, axis=0) < entry["jackknife_10_groups"]["sd"]).all()


def test_double_bootstrap(reference):
    entry = reference["calibrated_percentile_cd4_corr"]
    result = boot(bw.datasets.cd4(), "corr", n_resamples=entry["B_outer_test"])
    close_interval(lambda level: result.confidence_interval(level, "double"), entry["interval"])
    levels = np.quantile(result._methods._shares[0], entry["calibrated_levels"]["nominal"])
    close(levels, entry["calibrated_levels"])


@pytest.mark.parametrize(
    ("name", "column", "q"),
    [
        ("cholost_median", bw.datasets.cholesterol().decrease, 0.5),
        ("cholost_p90", bw.datasets.cholesterol().decrease, 0.9),
        ("aircondit_median", bw.datasets.aircondit().hours, 0.5),
    ],
)
def test_order_statistic_interval(reference, name, column, q):
    interval = boot(column, bw.stats.quantile(q)).confidence_interval()
    assert interval.method == "order-statistic"
    close(interval, reference["order_statistics"][name]["interpolated_95"])


def test_exact_law_of_a_median(reference):
    entry = reference["order_statistics"]["mouse_treatment_median"]
    replicates = boot(entry["values"], "median", n_resamples=B).replicates
    counts = [(replicates == value).sum() for value in entry["values"]]
    expected = np.array(entry["probabilities"]["value"])
    assert stats.chisquare(counts, B * expected / expected.sum()).pvalue > 1e-4


def test_standard_error_against_b(reference):
    table = boot(bw.datasets.cd4(), "corr", n_resamples=3200).standard_error_table()
    assert list(map(str, table)) == list(reference["slides"]["cd4_bootstrap_se_by_B"])
    true = reference["nonparametric"]["cd4_corr"]["se"]
    for size, error in table.items():
        assert error == pytest.approx(true["value"], abs=true["tol"] * np.sqrt(B / size))
