"""The user's own functions."""

import statistics
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import assert_limits, boot, quiet

import bootwise as bw

pytestmark = quiet
X = np.random.default_rng(0).lognormal(size=(30, 2))


def small(data, statistic, **options):
    return boot(data, statistic, n_resamples=40, **options)


@pytest.mark.parametrize(
    "function",
    [
        np.mean,
        np.std,
        np.var,
        np.median,
        max,
        statistics.stdev,
        statistics.pvariance,
        partial(np.std, ddof=2),
        partial(np.percentile, q=90),
    ],
)
def test_known_functions_act_column_by_column_with_their_own_settings(function):
    assert small(X, function).estimate == pytest.approx([function(column) for column in X.T])


def test_a_function_with_axis_is_called_on_batches():
    shapes = []

    def mean(x, axis=-1):
        shapes.append(x.shape)
        return x.mean(axis=axis)

    assert small(X[:, 0], mean).replicates == pytest.approx(small(X[:, 0], "mean").replicates)
    assert (40, 30) in shapes


@pytest.mark.parametrize(
    "function",
    [
        lambda x, axis: np.quantile(x, [0.1, 0.5, 0.9], axis=axis),
        lambda x, axis: np.stack([np.quantile(x, q, axis=axis) for q in (0.1, 0.5, 0.9)], -1),
        lambda x, axis: {i: np.quantile(x, q, axis=axis) for i, q in enumerate((0.1, 0.5, 0.9))},
        lambda x, axis=None: np.quantile(x, [0.1, 0.5, 0.9]),  # ignores its axis
        lambda x, axis=0: [np.quantile(x, q, axis=axis).item() for q in (0.1, 0.5, 0.9)],
        bw.stats.function(lambda x: np.quantile(x, [0.1, 0.5, 0.9], axis=1).T, vectorized=True),
    ],
)
def test_batches_never_change_the_answer(function):
    expected = small(X[:, 0], lambda x: np.quantile(x, [0.1, 0.5, 0.9]))
    result = small(X[:, 0], function)
    assert result.replicates == pytest.approx(expected.replicates)
    assert result.acceleration == pytest.approx(expected.acceleration)


@pytest.mark.parametrize("options", [{}, {"cluster": np.arange(30) % 11}])
def test_vectorized_on_rows_of_several_columns(options):
    ratio = bw.stats.function(lambda d: d[..., 0].sum(1) / d[..., 1].sum(1), vectorized=True)
    expected = small(X, "ratio", **options)
    assert small(X, ratio, **options).replicates == pytest.approx(expected.replicates)


def test_a_false_claim_to_be_vectorized_is_refused():
    with pytest.raises(ValueError, match="vectorized=True"):
        small(X[:, 0], bw.stats.function(lambda x: x.mean(), vectorized=True))


def test_named_tuples_and_frames_keep_their_names():
    assert small(tuple(X.T), stats.pearsonr, paired=True).labels == ["statistic", "pvalue"]
    frame = pd.DataFrame(X, columns=["a", "b"])
    assert small(frame, lambda d: d.corr())["a", "b"].estimate == pytest.approx(
        frame.a.corr(frame.b)
    )


def test_a_name_that_a_resample_lacks_has_failed():
    frame = pd.DataFrame({"g": list("aaaaabbbbc"), "x": np.arange(10) + 0.5})
    result = boot(frame, lambda d: d.groupby("g").x.mean(), n_resamples=1000)
    assert result["c"].n_failed == pytest.approx(1000 * 0.9**10, abs=4 * 15.1)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: "high", "must return a real number"),
        (lambda x: 1j, "must return a real number"),
        (lambda x: None, "must return a real number"),
        (lambda x: [], "no numbers"),
        (lambda x: np.unique(x), "matched by name"),
    ],
)
def test_outputs_that_cannot_be_read(function, message):
    with pytest.raises((TypeError, ValueError), match=message):
        small(X[:, 0], function)


def test_an_exception_propagates_and_names_its_resample():
    def fragile(x):
        if (x == X[0, 0]).sum() >= 4:
            raise KeyError("mine")
        return x.mean()

    counts = boot(X[:, 0], lambda x: (x == X[0, 0]).sum(), n_resamples=999).replicates
    with pytest.raises(KeyError, match="mine") as caught:
        boot(X[:, 0], fragile)
    assert caught.value.__notes__ == [f"bootwise: raised on resample {(counts >= 4).argmax()}"]


def test_its_own_standard_error_is_used_to_studentize():
    mean = bw.stats.function(lambda x: x.mean(), standard_error=stats.sem)
    ours, expected = (boot(X[:, 0], f, n_resamples=500) for f in (mean, "mean"))
    assert ours.confidence_interval(0.9, "studentized") == pytest.approx(
        expected.confidence_interval(0.9)
    )


@pytest.mark.parametrize(
    "options", [{}, {"strata": np.arange(30) % 3}, {"cluster": np.arange(30) % 11}]
)
def test_a_nested_jackknife_gives_the_built_in_interval(options):
    ours, expected = (
        boot(X[:, 0], f, n_resamples=100, **options) for f in (lambda x: x.mean(), "mean")
    )
    assert ours.confidence_interval(0.8, "studentized") == pytest.approx(
        expected.confidence_interval(0.8, "studentized")
    )


def test_many_rows_get_a_nested_bootstrap():
    data = np.random.default_rng(1).normal(size=150)
    exact = stats.ttest_1samp(data, 0).confidence_interval()
    assert_limits(boot(data, lambda x, axis: x.mean(axis), n_resamples=2000), "studentized", exact)


def test_weights_average_one():
    totals = []
    result = small(X[:, 0], bw.stats.weighted(lambda x, w: totals.append(w.sum()) or w @ x))
    result.confidence_interval(method="bca"), result.confidence_interval(method="abc")
    assert totals == pytest.approx([30] * (1 + 40 + 30 + 64))
