"""Block schemes: the references, exact moments, and each fast path against plain rows."""

import numpy as np
import pandas as pd
import pytest
from dependent_coverage import arma
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import t as student
from support import assert_error, boot, quiet

import bootwise as bw
from bootwise.schemes import Blocks, Stationary, block_lengths

KINDS = {"moving": Blocks(4, "moving"), "circular": Blocks(4), "stationary": Stationary(4)}
each_kind = pytest.mark.parametrize("kind", KINDS)
LEVEL = bw.datasets.lutenhorm().level.to_numpy()
SERIES = arma(83, np.random.default_rng(0), ar=0.6)


def rows_drawn(n, scheme, count):
    """[resample, position]"""
    result = boot(np.resize(SERIES, n), "mean", scheme=scheme, n_resamples=2)
    return result._runs[0].job.sampler.draw(0, count).indices


@each_kind
def test_reference(kind, reference):
    expected = reference["block_lutenhorm_mean"]
    result = boot(LEVEL, "mean", scheme=KINDS[kind], n_resamples=expected["B_test"])
    for name, found in (("se", result.standard_error), ("bias", result.bias)):
        assert found == pytest.approx(
            expected[kind][name]["value"], abs=expected[kind][name]["tol"]
        )
    limits = expected[kind]["percentile"]
    for level in (90, 95):
        gaps = np.subtract(
            result.confidence_interval(level / 100, "percentile"), limits[str(level)]
        )
        assert (np.abs(gaps) <= limits[f"tol{level}"]).all()


def test_automatic_lengths_are_those_of_arch():
    assert block_lengths(LEVEL) == pytest.approx((2.612037, 2.990037), abs=3e-6)
    assert boot(LEVEL, "mean", scheme=Blocks()).resampled == "circular blocks of 3 rows"
    assert "of 2.6 rows on average" in str(boot(LEVEL, "mean", scheme=Stationary()))


@pytest.mark.parametrize("ar", [-0.5, 0.5, 0.95])
def test_automatic_length_tends_to_the_optimum_of_an_autoregression(ar):
    n = 10**6
    found = [
        block_lengths(arma(n, np.random.default_rng(seed), ar)).stationary for seed in range(4)
    ]
    optimum = ((2 * ar / (1 - ar**2)) ** 2 * n) ** (1 / 3)
    assert found == pytest.approx([optimum] * 4, rel=0.15)  # its own error is about 4%


def test_each_group_and_statistic_gets_the_length_that_it_needs():
    rng = np.random.default_rng(1)
    volatile = rng.standard_normal(3000) * np.exp(0.2 * arma(3000, rng, 0.95))

    def length(statistic):
        return float(boot(volatile, statistic, scheme=Blocks(), n_resamples=9).resampled.split()[3])

    assert length("var") > 5 * length("mean")
    calm, slow = arma(400, rng), arma(400, rng, 0.8)
    both = boot(np.r_[calm, slow], "mean", by=np.repeat(["a", "b"], 400), scheme=Blocks())
    low, high = (round(block_lengths(each).circular) for each in (calm, slow))
    assert both.resampled == f"circular blocks of {low} to {high} rows"


@quiet
@given(st.integers(10, 40), st.integers(1, 5), st.sampled_from(["moving", "circular"]))
def test_a_resample_is_whole_blocks_cut_to_length(n, length, kind):
    rows = rows_drawn(n, Blocks(length, kind), 1000)
    starts = np.repeat(rows[:, ::length], length, axis=1)[:, :n]
    assert (rows == (starts + np.arange(n) % length) % n).all()
    assert set(starts.ravel()) == set(range(n if kind == "circular" else n - length + 1))


@pytest.mark.parametrize("length", [1, 2.5, 20])
def test_stationary_error_is_that_of_politis_and_romano(length):
    n, x, lags = len(SERIES), SERIES - SERIES.mean(), np.arange(1, len(SERIES))
    circular = np.array([x @ np.roll(x, lag) for lag in lags]) / n
    variance = (x.var() + 2 * ((1 - lags / n) * (1 - 1 / length) ** lags) @ circular) / n
    assert_error(boot(SERIES, "mean", scheme=Stationary(length)), np.sqrt(variance))


@each_kind
@pytest.mark.parametrize(
    ("statistic", "plain"),
    [
        ("mean", lambda x: x.mean()),
        ("std", lambda x: x.std(ddof=1)),
        ("median", lambda x: np.sort(x)[len(x) // 2 - 1 + len(x) % 2 : len(x) // 2 + 1].mean()),
        ("corr", lambda x: np.corrcoef(x.T)[0, 1]),
    ],
)
@quiet
def test_built_ins_equal_their_definition_on_the_same_rows(kind, statistic, plain):
    x = np.c_[SERIES, SERIES[::-1]] if statistic == "corr" else SERIES + 1e3
    options = {"scheme": KINDS[kind], "n_resamples": 99}
    rows = rows_drawn(len(x), KINDS[kind], 99)
    expected = [plain(x[each]) for each in rows]
    assert boot(x, statistic, **options).replicates == pytest.approx(expected, rel=1e-11)
    together = boot(x, {"fast": statistic, "plain": plain}, **options)
    assert together["fast"].replicates == pytest.approx(expected, rel=1e-11)
    if statistic != "corr":  # which is studentized on another scale than a function
        fast, slow = (together[name].confidence_interval(0.8, "studentized") for name in together)
        assert fast == pytest.approx(slow, rel=1e-9)


@each_kind
def test_the_default_is_the_wider_of_two_intervals_on_batch_means(kind):
    x = arma(200, np.random.default_rng(5), 0.8)
    result = boot(x, "mean", scheme=KINDS[kind], n_resamples=999)
    count = len(result._runs[0].job.plan.deletions)
    assert 200 % count == 0

    def error(series):
        means = series.reshape(*series.shape[:-1], count, -1).mean(axis=-1)
        return means.std(axis=-1, ddof=1) / np.sqrt(count)

    resamples = x[rows_drawn(200, KINDS[kind], 999)]
    pivots = (resamples.mean(axis=1) - x.mean()) / error(resamples)
    resampled = x.mean() - error(x) * np.quantile(pivots, [0.975, 0.025], method="weibull")
    plain = student.interval(0.95, count - 1, x.mean(), error(x))
    assert result.confidence_interval(method="studentized") == pytest.approx(resampled)
    widest = min(resampled[0], plain[0]), max(resampled[1], plain[1])
    assert result.confidence_interval() == pytest.approx(widest)
    assert result.pvalue(widest[0]) == pytest.approx(0.05)


@each_kind
def test_paired_series_are_compared_in_the_same_blocks(kind):
    frame = pd.DataFrame({"a": SERIES, "b": SERIES + SERIES[::-1] / 10})
    contrast = boot(frame, "mean", scheme=KINDS[kind]).contrast("a")
    difference = boot(frame.b - frame.a, "mean", scheme=KINDS[kind])
    assert contrast.replicates[:, 0] == pytest.approx(difference.replicates)


def test_interleaved_groups_keep_their_order():
    group = np.arange(2 * len(SERIES)) % 2
    mixed = boot(np.c_[SERIES, -SERIES].ravel(), "mean", by=group, scheme=Blocks())
    alone = boot(SERIES, "mean", scheme=Blocks())
    assert mixed[0].replicates == pytest.approx(alone.replicates)


@each_kind
def test_threads_and_extending_change_nothing(kind):
    whole = boot(SERIES, "var", scheme=KINDS[kind], n_resamples=20_000, n_jobs=1)
    grown = boot(SERIES, "var", scheme=KINDS[kind], n_resamples=777, n_jobs=2).extend(19_223)
    assert (whole.replicates == grown.replicates).all()
    assert whole.confidence_interval() == grown.confidence_interval()


@pytest.mark.parametrize(("shift", "scale"), [(1e9, 1), (0, 1e-150), (0, 1e150)])
def test_units_of_measure_do_not_matter(shift, scale):
    plain = boot(SERIES, "mean", scheme=Blocks()).confidence_interval()
    moved = boot(shift + scale * SERIES, "mean", scheme=Blocks()).confidence_interval()
    assert (np.array(moved) - shift) / scale == pytest.approx(plain, abs=1e-6)


def test_a_trend_is_pointed_out():
    with pytest.warns(bw.BootstrapWarning, match="If there is a trend"):
        boot(np.arange(500.0) + np.resize(SERIES, 500), "mean", scheme=Blocks())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Blocks(0), "whole number of rows, at least 1"),
        (lambda: Blocks(2.5), "whole number of rows"),
        (lambda: Stationary(np.nan), "at least 1"),
        (lambda: Blocks(kind="sliding"), "circular"),
        (lambda: boot(SERIES, "mean", scheme=Blocks(42)), "Use at most 41"),
        (lambda: boot(SERIES[:9], "mean", scheme=Blocks()), "at least 10 rows"),
        (lambda: boot(SERIES, "mean", scheme=Blocks(), strata=SERIES > 0), "strata does not"),
        (lambda: boot(SERIES, "mean", scheme=Blocks(), cluster=SERIES > 0), "cluster does not"),
        (lambda: boot(SERIES, "mean", scheme="blocks"), r"bw.schemes.Blocks\(\)"),
        (lambda: boot(list("abbabaabbb"), len, scheme=Blocks()), "Give a length"),
        (lambda: boot((SERIES, LEVEL), lambda a, b: a[0] - b[0], scheme=Blocks()), "contrast"),
        (lambda: block_lengths(np.c_[SERIES, SERIES]), "one series"),
    ],
)
def test_mistakes(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


@quiet
@pytest.mark.parametrize("name", ["auc", "f1", "accuracy", "brier", "rmse", "r2"])
def test_metrics_of_a_series_of_forecasts(name):
    metrics = pytest.importorskip("sklearn.metrics")
    plain = {
        "auc": metrics.roc_auc_score,
        "brier": metrics.brier_score_loss,
        "rmse": metrics.root_mean_squared_error,
    }.get(name) or getattr(metrics, f"{name}_score")
    truth = SERIES if name in ("rmse", "r2") else 1 * (SERIES > 0)
    forecast = 1 / (1 + np.exp(-np.roll(SERIES, 1)))
    forecast = 1 * (forecast > 0.5) if name in ("f1", "accuracy") else forecast
    result = boot((truth, forecast), name, scheme=Blocks(4), n_resamples=40)
    expected = [plain(truth[rows], forecast[rows]) for rows in rows_drawn(83, Blocks(4), 40)]
    assert result.replicates == pytest.approx(expected)
    low, high = result.confidence_interval()
    assert low < result.estimate < high
