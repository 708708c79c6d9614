"""What must hold for every statistic and method."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support import boot, quiet

import bootwise as bw

pytestmark = quiet
METHODS = ["auto", "standard", "percentile", "basic", "bca", "expanded-bca", "adaptive-bca"]
TRIMMED = bw.stats.trimmed_mean(0.1)


def sample(seed, n=25):
    """Multiples of 1/1024, so that a shift of up to 2**40 is exact."""
    return np.random.default_rng(seed).lognormal(7, size=(n, 2)).round() / 1024


def intervals(result, statistic):
    extra = {"median": [], "spearman": ["studentized"], TRIMMED: ["studentized"]}
    methods = METHODS + extra.get(statistic, ["studentized", "abc"])
    return np.array([result.confidence_interval(0.8, method) for method in methods])


@pytest.mark.parametrize(
    ("statistic", "moves", "power"),
    [
        ("mean", 1, 1),
        ("sum", 25, 1),
        ("median", 1, 1),
        (TRIMMED, 1, 1),
        ("std", 0, 1),
        ("var", 0, 2),
        ("corr", 0, 0),
        ("spearman", 0, 0),
    ],
)
@given(
    seed=st.integers(0, 2**32), shift=st.integers(-(2**40), 2**40), exponent=st.integers(-140, 140)
)
def test_intervals_move_with_the_data(statistic, moves, power, seed, shift, exponent):
    data = sample(seed) if power == 0 else sample(seed)[:, 0]
    scale = 10.0 ** (exponent * (2 if power < 2 else 1))
    plain, shifted, scaled = (
        intervals(boot(each, statistic, n_resamples=199), statistic)
        for each in (data, data + shift, data * scale)
    )
    rounding = 4 * np.spacing(float(abs(shift))) * moves
    assert shifted - moves * shift == pytest.approx(plain, rel=1e-5, abs=rounding + 1e-6)
    assert scaled / scale**power == pytest.approx(plain, rel=1e-5, abs=1e-6)


@pytest.mark.parametrize("statistic", ["mean", "corr", TRIMMED, lambda d: d.std()])
@pytest.mark.parametrize("design", [None, "strata", "cluster"])
def test_row_order_changes_only_the_noise(statistic, design):
    data, labels = sample(1, 60), np.arange(60) % 12
    data = data if statistic == "corr" else data[:, 0]
    first, second = (
        boot(
            data[rows],
            statistic,
            n_resamples=2000,
            rng=seed,
            **{design: labels[rows]} if design else {},
        )
        for seed, rows in enumerate([np.arange(60), np.argsort(data.reshape(60, -1)[:, 0])])
    )
    assert first.estimate == pytest.approx(second.estimate)
    assert stats.ks_2samp(first.replicates, second.replicates).pvalue > 1e-4
    if not (design == "strata" and callable(statistic)):  # whose stand-in rows are drawn
        assert first.acceleration == pytest.approx(second.acceleration)


@pytest.mark.parametrize(
    ("n", "statistic", "options"),
    [
        (30, "mean", {}),
        (150, "std", {"by": np.arange(150) % 3}),
        (10_000, "mean", {}),
        (10_000, {"a": "median", "b": TRIMMED}, {"strata": np.arange(10_000) < 9000}),
        (10_000, "median", {}),
        (500, "mean", {"frequencies": np.full(500, 1000)}),
        (9000, "var", {"cluster": np.arange(9000) // 2}),
        (30, lambda x: x.mean(), {}),
        (30, "mean", {"scheme": bw.schemes.Parametric("normal")}),
        (
            30,
            "mean",
            {"scheme": bw.schemes.Parametric(lambda x, rng: rng.permutation(x) * rng.random())},
        ),
    ],
)
def test_threads_and_batches_change_nothing(n, statistic, options):
    data = sample(0, n)[:, 0]
    whole = boot(data, statistic, n_resamples=2500, n_jobs=1, **options)
    threaded = boot(data, statistic, n_resamples=2500, n_jobs=3, **options)
    grown = boot(data, statistic, n_resamples=37, **options).extend(1).extend(2100).extend(362)
    for other in (threaded, grown):
        assert np.array_equal(other.replicates, whole.replicates)
        assert np.array_equal(other.confidence_interval(), whole.confidence_interval())


def results():
    data, rng = sample(2, 30), np.random.default_rng(0)
    binary = rng.random((40, 2)) < 0.2
    return {
        "mean": boot(data[:, 0], "mean", n_resamples=999),
        "corr": boot(data, "corr", n_resamples=999),
        "median": boot(data[:, 0], "median", n_resamples=999),
        "tied median": boot(data[:, 0].round(), "median", n_resamples=999),
        "proportion": boot(binary[:, 0], "mean", n_resamples=999),
        "paired proportions": boot(binary, "mean", n_resamples=999).contrast(0)[1],
        "lift": boot(tuple(data.T), "mean", paired=False, n_resamples=999).contrast(
            0, relative=True
        )[1],
        "no spread": boot([1, 1, 1, 1, 2, 6], "mean", n_resamples=999),
    }


@pytest.mark.parametrize("name", results())
@pytest.mark.parametrize("alternative", ["two-sided", "less", "greater"])
def test_pvalues_agree_with_intervals(name, alternative):
    result = results()[name]
    smooth = ["studentized", "abc"] * (name in ("mean", "corr", "lift"))
    nulls = result.estimate + result.standard_error * np.linspace(-3, 3, 13)
    for method in METHODS + smooth:
        pvalues = np.array([result.pvalue(x, method, alternative=alternative) for x in nulls])
        for level in (0.6, 0.9, 0.95):
            low, high = result.confidence_interval(level, method, alternative=alternative)
            assert ((pvalues < 1 - level) == ((nulls < low) | (nulls > high))).all(), method


@given(
    data=st.lists(
        st.tuples(*[st.sampled_from([0, 0, 0, 1, 1, 2, 3.5, 40])] * 2), min_size=2, max_size=12
    ),
    statistic=st.sampled_from(["mean", "var", "std", "corr", "spearman", TRIMMED]),
    level=st.sampled_from([0.5, 0.95, 0.999]),
)
@pytest.mark.parametrize("repeat", range(4))
def test_the_default_is_finite_and_in_range(data, statistic, level, repeat):
    data, is_paired = np.array(data), statistic in ("corr", "spearman")
    if is_paired and min(len(set(column)) for column in data.T) < 3:
        return
    result = boot(data if is_paired else data[:, 0], statistic, n_resamples=299, rng=repeat)
    low, high = result.confidence_interval(level)
    least = -1 if is_paired else 0 if statistic in ("var", "std") else -1e300
    assert least <= low <= high <= (1 if is_paired else 1e300)
    assert low < high or result.standard_error == 0 or level == 0.5
