"""Each fast path against the plain definition."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support import Z, boot, every_resample, job_of, quiet

import bootwise as bw
from bootwise.schemes.jackknife import LeaveOut
from bootwise.schemes.nudges import Nudges
from bootwise.schemes.resamples import Weights

pytestmark = quiet


def weighted_variance(x, w):
    return w @ (x - w @ x / w.sum()) ** 2 / w.sum()


# The statistic, its plain definition, and how many columns it reads.
STATISTICS = {
    "mean": ("mean", np.mean, 1),
    "sum": ("sum", np.sum, 1),
    "var": ("var", lambda x: np.var(x, ddof=1), 1),
    "std": ("std", lambda x: np.std(x, ddof=1), 1),
    "np.std": (np.std, np.std, 1),
    "median": ("median", np.median, 1),
    "max": ("max", np.max, 1),
    "p10": (bw.stats.quantile(0.1), lambda x: np.quantile(x, 0.1), 1),
    "trimmed": (bw.stats.trimmed_mean(0.2), lambda x: stats.trim_mean(x, 0.2), 1),
    "ratio": ("ratio", lambda d: d[:, 0].mean() / d[:, 1].mean(), 2),
    "corr": ("corr", lambda d: np.corrcoef(d.T)[0, 1], 2),
    "spearman": ("spearman", lambda d: np.corrcoef(stats.rankdata(d, axis=0).T)[0, 1], 2),
    "of_means": (bw.stats.of_means(lambda x: [x, x * x], lambda m, s: s - m * m), np.var, 1),
    "of_means, scalar": (bw.stats.of_means(np.log, lambda m: float(np.exp(m[0]))), stats.gmean, 1),
    "weighted": (bw.stats.weighted(weighted_variance), np.var, 1),
}
SUMMED = ["mean", "sum", "var", "std", "ratio", "corr", "of_means"]
DESIGNS = ["rows", "strata", "cluster", "both"]
each_statistic = pytest.mark.parametrize("name", STATISTICS)
each_design = pytest.mark.parametrize("design", DESIGNS)


def example(name, design="rows", seed=0, n=37):
    """Data with ties, in no order, and the options of a design."""
    rng = np.random.default_rng(seed)
    data = (1 + rng.lognormal(size=(n, 2)) + rng.normal(size=(n, 1)) ** 2).round(1)
    cluster = rng.permutation(np.append(np.arange(12), rng.integers(12, size=n - 12)))
    options = {"strata": cluster % 3} if design in ("strata", "both") else {}
    options |= {"cluster": cluster} if design in ("cluster", "both") else {}
    return data if STATISTICS[name][2] == 2 else data[:, 0], options


@each_statistic
@each_design
def test_replicates_equal_the_definition_on_the_same_resamples(name, design):
    (fast, plain, _), (data, options) = STATISTICS[name], example(name, design)
    # With a second statistic beside it, a quantile reads weights rather than taking its shortcut.
    ours = boot(data, {"a": fast, "b": fast}, n_resamples=70, **options)["a"]
    expected = boot(data, lambda d: plain(d), n_resamples=70, **options)
    assert ours.estimate == pytest.approx(plain(data), rel=1e-12)
    assert ours.replicates == pytest.approx(expected.replicates, rel=1e-10)
    if "strata" not in options:
        assert ours.acceleration == pytest.approx(expected.acceleration, abs=1e-9)


@each_statistic
@given(seed=st.integers(0, 2**32), huge=st.booleans())
def test_an_integer_weight_equals_a_repeated_row(name, seed, huge):
    (fast, plain, _), (data, _) = STATISTICS[name], example(name, seed=seed, n=14)
    counts = np.random.default_rng(seed).integers(0, 5, len(data)) + (np.arange(len(data)) < 5)
    repeated = np.repeat(data, counts, axis=0)
    job = job_of(data, fast)
    value = job.evaluate(Weights(counts[:, None].astype(float), counts.sum()))[0, 0]
    scale = len(data) / counts.sum() if name == "sum" else 1
    assert job.terms[0].origin + value == pytest.approx(scale * plain(repeated), rel=1e-10)
    counts = counts * (500 if huge and "of_means," not in name else 1)
    compact = boot(data, fast, frequencies=counts, n_resamples=2)
    assert compact.estimate == pytest.approx(plain(np.repeat(data, counts, axis=0)), rel=1e-10)


@pytest.mark.parametrize("name", [*SUMMED, "median", "p10", "max", "trimmed"])
@each_design
def test_closed_jackknife_equals_leaving_out(name, design):
    data, options = example(name, design)
    job = job_of(data, STATISTICS[name][0], **options)
    plan = LeaveOut(job.units, job.stream, ordered=False)
    assert job.jackknife.values == pytest.approx(job.evaluate(plan.draw(0, len(plan))), rel=1e-9)


@pytest.mark.parametrize("name", SUMMED)
@each_design
def test_closed_nudges_equal_nudging(name, design):
    data, options = example(name, design)
    job = job_of(data, STATISTICS[name][0], **options)
    expected = job.evaluate(Nudges(job.units, 0.01).draw(0, len(job.units)))
    assert job.terms[0].nudged(0.01) == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("name", SUMMED)
@each_design
def test_errors_equal_the_jackknife_of_each_resample(name, design):
    (fast, _, _), (data, options) = STATISTICS[name], example(name, design)
    job = job_of(data, fast, **options)
    batch, units = job.resamples(0, 5), job.units
    errors = job.terms[0].with_errors(batch)[1, 0]
    assert errors == pytest.approx(np.linalg.norm(job.terms[0].influence(batch)[0], axis=0))
    plan = LeaveOut(units, job.stream, ordered=False).draw(0, len(units))
    for lane, error in enumerate(errors):
        weights = np.zeros_like(plan.weights)
        np.add.at(weights, batch.units_of(lane), plan.weights)
        strata = np.split(job.evaluate(Weights(weights, plan.total))[0], units.bounds[1:-1])
        assert error == pytest.approx(np.sqrt(sum((len(v) - 1) * v.var() for v in strata)))


@pytest.mark.parametrize("name", ["spearman", "trimmed"])
@each_design
def test_influence_gives_the_bootstrap_error_in_large_samples(name, design):
    rng = np.random.default_rng(3)
    cluster = rng.integers(600, size=3000)
    data = rng.normal(size=(3000, 2)) + rng.normal(size=(600, 1))[cluster]
    options = {"strata": cluster % 3} if design in ("strata", "both") else {}
    options |= {"cluster": cluster} if design in ("cluster", "both") else {}
    data, fast = data if name == "spearman" else data[:, 0], STATISTICS[name][0]
    job = job_of(data, fast, **options)
    expected = boot(data, fast, n_resamples=4000, **options).standard_error
    error = job.terms[0].with_errors(job.observed)[1, 0, 0]
    assert error == pytest.approx(expected, rel=Z / np.sqrt(2 * 4000))


@pytest.mark.parametrize(("n", "q"), [(6, 0.5), (7, 0.5), (6, 0.9), (5, 0.0), (2, 0.3), (5, 1.0)])
def test_the_quantile_shortcut_has_the_exact_law(n, q):
    data, law = np.sqrt([2, 3, 5, 7, 11, 13, 17][:n]), {}
    for rows, probability in every_resample(n):
        value = round(np.quantile(data[rows], q), 9)
        law[value] = law.get(value, 0) + probability
    replicates = boot(data, bw.stats.quantile(q), n_resamples=200_000).replicates.round(9)
    assert set(replicates) <= set(law)
    observed = [(replicates == value).sum() for value in law]
    assert stats.chisquare(observed, 200_000 * np.array(list(law.values()))).pvalue > 1e-4


@pytest.mark.parametrize("name", ["mean", "std", "median", "trimmed", "corr", "spearman"])
@pytest.mark.parametrize("stratified", [False, True])
def test_pooled_rows_have_the_law_of_plain_rows(name, stratified):
    rng = np.random.default_rng(5)
    data = rng.integers(0, 2, (6000, 2)) + rng.integers(0, 2, (6000, 1)) * 3.0
    data, fast = data if STATISTICS[name][2] == 2 else data[:, 0], STATISTICS[name][0]
    strata = (data.reshape(6000, -1)[:, 0] > 3) * 1 if stratified else None
    assert job_of(data, fast, strata=strata).units.frequencies is not None
    pooled = boot(data, fast, strata=strata, n_resamples=1000)
    plain = boot(data, fast, strata=strata, cluster=np.arange(6000), n_resamples=1000, rng=2)
    assert pooled.estimate == pytest.approx(plain.estimate)
    assert stats.ks_2samp(pooled.replicates.round(9), plain.replicates.round(9)).pvalue > 1e-4
    if name in SUMMED:
        assert pooled.acceleration == pytest.approx(plain.acceleration, abs=1e-9)


@each_statistic
def test_simulated_data_get_the_plain_definition(name):
    (fast, plain, _), (data, _) = STATISTICS[name], example(name)
    scheme = bw.schemes.Parametric(lambda d, rng: d * rng.lognormal(size=d.shape))
    ours, expected = (
        boot(data, f, scheme=scheme, n_resamples=20) for f in (fast, lambda d: plain(d))
    )
    assert ours.replicates == pytest.approx(expected.replicates, rel=1e-10)


@pytest.mark.parametrize("strata", [None, 4, 500])
def test_the_grouped_jackknife_is_close_to_the_full_one(strata):
    data = np.random.default_rng(0).lognormal(sigma=1.5, size=3000)
    options = {"n_resamples": 2, "strata": None if strata is None else np.arange(3000) % strata}
    exact = boot(data, "mean", **options).acceleration
    grouped = boot(data, bw.stats.weighted(lambda x, w: w @ x / w.sum()), **options).acceleration
    assert exact > 0.01
    assert grouped == pytest.approx(exact, abs=Z * 0.4 / 250 + 0.1 * exact)


def test_an_outlier_does_not_cost_the_other_resamples_their_digits():
    data = np.array([1.001, 1.002, 1.004, 1.007, 1.011, 1e9])
    ours, plain = (boot(data, f, n_resamples=200) for f in (np.std, lambda x: x.std()))
    assert ours.replicates == pytest.approx(plain.replicates, rel=1e-9, abs=1e-15)


@pytest.mark.parametrize("q", [0, 0.05, 0.5, 0.99, 1])
@pytest.mark.parametrize("tilt", [-1, 0, 1])
@pytest.mark.parametrize("design", ["rows", "cluster", "frequencies"])
def test_a_quantile_is_found_near_or_far_from_the_estimate(q, tilt, design):
    rng = np.random.default_rng(0)
    data = np.sort(rng.normal(size=3000))
    options = {"cluster": np.arange(3000) // 3, "frequencies": np.full(3000, 300)}
    job = job_of(data, bw.stats.quantile(q), **{k: v for k, v in options.items() if k == design})
    chances = np.linspace(1 - tilt, 1 + tilt, len(job.units))
    counts = rng.multinomial(job.units.total, chances / chances.sum(), 4)
    expected = [np.quantile(data.repeat(own.repeat(3000 // len(own))), q) for own in counts]
    found = job.evaluate(Weights(counts.T.astype(float, order="C"), job.units.total))
    assert found[0] == pytest.approx(expected, rel=1e-12)
