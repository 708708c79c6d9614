"""Kinds of input, the options that arrange them, and what is refused."""

import datetime
import decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support import boot, quiet

import bootwise as bw

pytestmark = quiet
RNG = np.random.default_rng(0)
COLUMNS = {
    "x": RNG.normal(size=48).tolist(),
    "y": RNG.integers(1, 9, 48).tolist(),
    "arm": ["b", "a"] * 24,
    "site": [1, 1, 2, 2] * 12,
    "user": [f"u{i % 24}" for i in range(48)],
}
FRAME = pd.DataFrame(COLUMNS)
X = np.array(COLUMNS["x"])
FRAMES = [pd.DataFrame, pl.DataFrame, pa.table]


def small(data, statistic="mean", **options):
    return boot(data, statistic, n_resamples=50, **options)


@pytest.mark.parametrize(
    "kind",
    [
        list,
        np.array,
        pd.Series,
        pl.Series,
        lambda x: pa.chunked_array([x[:5], x[5:]]),
        pa.array,
        lambda x: np.array(x, dtype=object),
        lambda x: np.repeat(x, 2)[::2],
        lambda x: np.array(x, dtype=">f4"),
        lambda x: np.array(x)[:, None],
        lambda x: pd.Series(x, dtype="Int64"),
        lambda x: pd.Series(x, dtype="int8[pyarrow]"),
        lambda x: pl.Series(map(decimal.Decimal, x)),
        lambda x: (x,),
    ],
)
def test_one_column_of_any_kind_gives_the_same_number(kind):
    result = small(kind(COLUMNS["y"]))
    assert isinstance(result.estimate, float)
    assert np.array_equal(result.replicates, small(COLUMNS["y"]).replicates)


@pytest.mark.parametrize("kind", FRAMES)
@pytest.mark.parametrize(
    "options",
    [
        {"by": "arm"},
        {"by": ["arm", "site"]},
        {"strata": "site"},
        {"cluster": "user"},
        {"by": "arm", "strata": "site", "cluster": "user"},
        {"cluster": "user", "per_cluster": "sum"},
        {"frequencies": "y"},
    ],
    ids=str,
)
def test_names_in_any_frame_equal_arrays(kind, options):
    def arrays(role, given):
        if role == "per_cluster":
            return given
        return [COLUMNS[name] for name in given] if isinstance(given, list) else COLUMNS[given]

    expected = small(X, **{role: arrays(role, given) for role, given in options.items()})
    for statistic in ("mean", lambda column: np.mean(np.asarray(column))):
        result = small(kind(COLUMNS), statistic, columns="x", **options)
        assert result.replicates == pytest.approx(expected.replicates)
        assert type(result.to_frame()) is type(kind(COLUMNS))


@pytest.mark.parametrize("kind", FRAMES)
def test_a_function_receives_the_kind_of_object_passed(kind):
    frame, seen = kind(COLUMNS), set()
    small(frame, lambda d: seen.add(type(d)) or 1.0, by="arm")
    small(frame, lambda d: seen.add(type(d)) or 1.0, columns="x")
    assert seen == {type(frame), type(frame["x"])}


def test_rows_of_any_shape_or_type_reach_a_function():
    images = np.arange(60.0).reshape(10, 2, 3)
    assert small(images, lambda d: d.mean(axis=0)).labels[-1] == (1, 2)
    assert small(list("aabac"), lambda d: np.mean(d == "a")).estimate == 0.6


def test_a_function_sees_rows_in_random_order():
    firsts = boot(np.arange(5000), lambda x: x[0], n_resamples=400).replicates
    assert firsts.mean() == pytest.approx(2499.5, abs=4 * 1443 / 20)


def test_paired_samples_share_their_resamples():
    paired = small((X, X + 1), paired=True).contrast(0)
    assert paired.replicates == pytest.approx(1)
    assert small((X, X + 1), paired=False).contrast(0).standard_error > 0.1


def test_samples_are_labelled_by_key_name_or_position():
    assert small({"old": X, "new": X[1:]}).labels == ["old", "new"]
    assert small((FRAME.x, FRAME.y), paired=True).labels == ["x", "y"]
    assert small((X, X[1:])).labels == [0, 1]


def test_independent_samples_take_their_own_clusters():
    ids = np.arange(48) // 4
    result = small((X, X[:40]), lambda a, b: b.mean() - a.mean(), cluster=(ids, ids[:40]))
    assert (result.n_units, result.unit) == (22, "cluster")
    separate = small((X, X[:40]), cluster=(ids, ids[:40])).contrast(0)
    assert result.acceleration == pytest.approx(separate.acceleration[0])


def test_columns_may_be_an_array():
    result = small(FRAME, columns=FRAME.x - FRAME.y, by="arm")
    assert result.estimate == pytest.approx((FRAME.x - FRAME.y).groupby(FRAME.arm).mean())


@pytest.mark.parametrize(
    "labels",
    [
        [-128, 127] * 24,
        np.array([-128, 127] * 24, np.int8),
        np.array([2**63 + 1, 2**63 + 2] * 24, np.uint64),
        [False, True] * 24,
        [0.5, 1.5] * 24,
        ["2", "10"] * 24,
        [1, "a"] * 24,
        pd.Series([datetime.datetime(2020, 1, 1), datetime.datetime(2021, 1, 1)] * 24),
        pd.Categorical(["a", "b"] * 24, ["a", "unused", "b"]),
    ],
    ids=range(9),
)
def test_groups_keep_their_labels(labels):
    result = small(X, by=labels)
    assert result.labels == list(labels[:2])
    assert result.estimate == pytest.approx([X[::2].mean(), X[1::2].mean()])


def test_by_fixes_each_size_unless_clusters_span_groups():
    assert small(FRAME, len, by="arm").standard_error == pytest.approx([0, 0])
    lopsided = np.append(np.zeros(10), np.ones(38))
    assert (small(FRAME, len, by=lopsided, cluster="user").standard_error > 0).all()


def test_a_cluster_in_two_groups_is_one_unit():
    frame = pd.DataFrame({"x": np.append(X, X + 1), "arm": np.repeat(["a", "b"], 48)})
    for statistic in ("mean", "median", lambda d: d.x.mean()):
        result = small(frame, statistic, by="arm", cluster=np.tile(np.arange(48), 2))
        assert result.contrast("a").replicates == pytest.approx(1)


@pytest.mark.parametrize("how", ["sum", "mean", "any"])
def test_per_cluster_reduces_first(how):
    frame = FRAME.assign(x=FRAME.x.clip(0))
    reduced = frame.groupby(["user", "arm"]).x.agg(how).astype(float).reset_index()
    result = small(frame, columns="x", by="arm", cluster="user", per_cluster=how)
    assert result.replicates == pytest.approx(small(reduced, columns="x", by="arm").replicates)
    assert (result.unit, result.n_units.tolist()) == ("cluster", [12, 12])


def test_frequencies_are_repeated_rows():
    counts = np.array(COLUMNS["y"]) - 1
    assert np.array_equal(
        small(X, frequencies=counts).replicates, small(np.repeat(X, counts)).replicates
    )
    frame = pd.DataFrame({"x": X, "n": counts})
    assert small(frame, lambda d: d.shape, frequencies="n").estimate.tolist() == [counts.sum(), 1]


def test_huge_frequencies_cost_nothing():
    result = boot([0.0, 2.0], "mean", frequencies=[3e11, 1e11])
    assert result.n_units == 4e11
    assert result.standard_error == pytest.approx(np.sqrt(0.75 / 4e11), rel=4 / np.sqrt(2 * 9999))


@pytest.mark.parametrize(
    "data",
    [
        [1, None, 3, 8],
        np.ma.array([1, 2, 3, 8], mask=[0, 1, 0, 0]),
        pd.Series([1, pd.NA, 3, 8], dtype="Int64"),
        pd.Series([1, pd.NA, 3, 8], dtype="Float64"),
        pl.Series([1, None, 3, 8]),
        pl.Series([1, np.nan, 3, 8], strict=False),
        pa.array([1, None, 3, 8]),
    ],
    ids=range(7),
)
def test_every_spelling_of_missing(data):
    with pytest.raises(ValueError, match="1 missing value"):
        small(data)
    assert small(data, nan_policy="omit").estimate == 4


@pytest.mark.parametrize("labels", [["a", "a", None, "b", "b"], ["a", "a", np.nan, "b", "b"]])
def test_missing_labels(labels):
    with pytest.raises(ValueError, match=r"missing value .* in by"):
        small([1, 3, 100, 5, 7], by=labels)
    assert small([1, 3, 100, 5, 7], by=labels, nan_policy="omit").estimate.tolist() == [2, 6]


def test_missing_values_matter_only_where_they_are_used():
    frame = FRAME.assign(y=np.nan)
    assert small(frame, columns="x").n_dropped == 0
    assert small([1, np.nan, 3, 5, 7], np.nanmean, nan_policy="propagate").estimate == 4


@pytest.mark.parametrize("statistic", ["mean", "median", lambda x: x.mean()])
@pytest.mark.parametrize("kind", [np.array, pd.Series])
def test_later_edits_to_the_data_do_not_reach_a_result(statistic, kind):
    data = kind(X.copy())
    result, expected = small(data, statistic), boot(X, statistic, n_resamples=60)
    data[:] = 0
    assert result.extend(10).confidence_interval() == pytest.approx(expected.confidence_interval())


@pytest.mark.parametrize(
    ("data", "statistic", "options", "message"),
    [
        (["1", "2"], "mean", {}, "found text such as '1'"),
        ([1, "two", 3], "mean", {}, "found text such as 'two'"),
        ([1j, 2j], "mean", {}, "complex128"),
        (np.array([1, 2], "datetime64[s]"), "mean", {}, "datetime64"),
        (FRAME, "mean", {}, "column 'arm'.*choose other columns"),
        (FRAME, "mean", {"columns": "xx"}, "Unknown column 'xx'. Did you mean 'x'"),
        (FRAME, "mean", {"columns": ["x", "x"]}, "each column once"),
        (FRAME, "mean", {"by": "Arm"}, "Did you mean 'arm'"),
        (FRAME, "mean", {"by": ["arm", "cite"]}, "Did you mean 'site'"),
        (FRAME, "corr", {"columns": "x"}, "needs two columns, but was given 1"),
        (FRAME.x, "meen", {}, "Did you mean 'mean'"),
        (FRAME.x, ["mean", "std"], {}, "as a dict"),
        (FRAME.x, 3, {}, "must be a name"),
        ([X, X], "mean", {}, r"tuple\(data\).*np.array\(data\)"),
        ((1.0, 2.0, 3.0), "mean", {}, "For one sample, pass a list"),
        (5, "mean", {}, "must be a list"),
        (pl.LazyFrame(COLUMNS), "mean", {}, "collect"),
        ((X, X[1:]), "corr", {}, "48 rows but sample 1 has 47"),
        ((X, X), "corr", {"paired": False}, "needs paired samples"),
        ((X, X[1:]), "mean", {"strata": COLUMNS["site"]}, "tuple of 2 arrays"),
        (X, "mean", {"strata": [1, 2, 1]}, "48 rows but strata has 3"),
        (X, "mean", {"strata": np.arange(48)}, "a stratum of its own"),
        (
            X,
            "mean",
            {"strata": COLUMNS["arm"], "cluster": COLUMNS["site"]},
            "more than one stratum",
        ),
        (X, "mean", {"per_cluster": "sum"}, "needs cluster"),
        (X, "mean", {"per_cluster": "total", "cluster": COLUMNS["user"]}, "Choose from 'sum'"),
        (X, "mean", {"frequencies": np.abs(X)}, "whole counts.*sampling weights"),
        (X, lambda x: x.mean(), {"frequencies": np.full(48, 1e9)}, "the limit is 100,000,000"),
        (X, "mean", {"nan_policy": "drop"}, "Choose from 'raise', 'omit'"),
        (X, "mean", {"nan_policy": "propagate"}, "your own function"),
        (X, "mean", {"n_resamples": 0}, "at least 2"),
        (X, "mean", {"n_resamples": 99.5}, "whole number"),
        (X, "mean", {"n_resamples": 10**13}, r"GB of memory.*At most [\d,]+ fit"),
        (X, "mean", {"rng": -1}, "0 or more"),
        (X, "mean", {"n_jobs": 0}, "-1 for all"),
        (X, "mean", {"scheme": "normal"}, "bw.schemes.Parametric"),
        ((X, np.ones(48)), "corr", {}, "constant column"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_refused_with_its_cause(data, statistic, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        bw.bootstrap(data, statistic, **options)


@pytest.mark.parametrize(
    "name", [file.stem for file in bw.datasets.path("cd4").parent.glob("*.csv")]
)
def test_data_sets_load_with_credit(name):
    load = getattr(bw.datasets, name)
    assert len(load()) >= 8
    assert "from boot" in load.__doc__


PAIRS = pd.DataFrame({"g": list("aabbcc"), "x": [1.0, 2, 3, 5, 8, 13], "y": [2.0, 1, 4, 4, 9, 7]})


@pytest.mark.parametrize(
    ("data", "statistic", "options", "message"),
    [
        ((PAIRS.x[:4], PAIRS.y), np.nanmean, {}, "fewer samples"),
        (PAIRS, "corr", {"columns": (PAIRS.x, PAIRS.y)}, "must list names"),
        (PAIRS, {"m": ("mean", PAIRS.x)}, {}, "column names instead"),
        (PAIRS, {"r": ("corr", "x", "y")}, {}, "with its columns as"),
        (PAIRS, "mean", {"by": []}, "empty list"),
        (PAIRS, "mean", {"by": list("aabb")}, "6 rows but by has 4"),
        ((PAIRS.x[:4], PAIRS.y), "mean", {"cluster": [PAIRS.g[:4], PAIRS.g]}, "a tuple of 2"),
        (PAIRS.groupby("g"), "mean", {}, "is grouped"),
        (pa.record_batch(PAIRS), "mean", {}, "record batch"),
        (PAIRS[:5], "mean", {"by": "g"}, "Leave that group out"),
        (PAIRS.assign(z=np.nan), lambda d: d.x.mean(), {}, "name the columns"),
    ],
)
def test_slips_are_named(data, statistic, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        bw.bootstrap(data, statistic, **options)


def test_a_group_that_loses_all_its_rows_is_named():
    frame = PAIRS.assign(x=PAIRS.x.where(PAIRS.g != "b"))
    with pytest.warns(bw.BootstrapWarning, match="left in group 'b'"):
        assert bw.bootstrap(frame, "mean", by="g", nan_policy="omit")["x"].labels == ["a", "c"]


@pytest.mark.parametrize(
    ("labels", "order"),
    [
        (pd.Categorical(PAIRS.g, list("cab"), ordered=True), list("cab")),
        (pl.Series(list(PAIRS.g), dtype=pl.Enum(list("cab"))), list("cab")),
        (["10.5", "10.5", "-1", "-1", "2.25", "2.25"], ["-1", "2.25", "10.5"]),
    ],
)
def test_groups_come_in_their_own_order(labels, order):
    by = pd.Series(labels) if isinstance(labels, pd.Categorical) else labels
    assert bw.bootstrap(PAIRS.x.to_numpy(), "mean", by=by).labels == order


def test_zeros_and_ones_beside_an_array_are_values_and_not_column_numbers():
    data, won = PAIRS[["x", "y"]].to_numpy(), np.array([0, 1, 1, 0, 1, 1])
    assert bw.bootstrap(data, "mean", columns=won).estimate == pytest.approx(2 / 3)


@pytest.mark.parametrize("make", [pl.Series, pa.chunked_array, pd.Series])
def test_per_cluster_takes_a_series_with_no_name(make):
    values = [list(PAIRS.x)] if make is pa.chunked_array else list(PAIRS.x)
    with pytest.warns(bw.BootstrapWarning, match="3 clusters"):
        result = bw.bootstrap(make(values), "mean", cluster=list(PAIRS.g), per_cluster="sum")
    assert result.estimate == pytest.approx(32 / 3)


def test_a_group_column_may_share_its_name_with_a_level():
    frame = pd.concat([PAIRS, PAIRS + PAIRS]).assign(g=0, column=[0, 1] * 6)
    assert bw.bootstrap(frame, "mean", by=["g", "column"]).levels == ("g", "column_", "column")
