"""Streamed data against the same data in memory, and against exact laws."""

import re
from itertools import pairwise

import dask
import dask.array
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow
import pytest
from scipy import stats
from support import Z, assert_error, boot, quiet
from typer.testing import CliRunner

import bootwise as bw
from bootwise.cli import app
from bootwise.data import files
from bootwise.schemes.streams import Stream
from bootwise.streaming import cells, partitions, units
from bootwise.streaming.shares import Stratum

N, GROUPS = 30_000, 1024


def events():
    rng = np.random.default_rng(0)
    user = rng.integers(0, N // 4, N)
    x = rng.exponential(size=N) + rng.normal(size=N // 4)[user] + 5 * (user % 3)
    columns = {
        "x": x,
        "y": 3 + x + rng.exponential(9, N),
        "far": 1e9 * (user % 2) + rng.normal(size=N),
        "won": rng.random(N) < 0.1,
        "user": [f"u{each}" for each in user],
        "arm": np.array(["b", "a"])[user % 2],
        "page": rng.choice(["home", "cart"], N),
        "region": user % 3,
    }
    # Sorted, so that partitions differ and a wrong split of the draws shows in the error.
    return pd.DataFrame(columns).sort_values("x", ignore_index=True)


EVENTS = events()


def lazy(frame=EVENTS):
    return dd.from_pandas(frame, npartitions=5)


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr(files, "MOST_ROWS", 1000)
    monkeypatch.setattr(partitions, "ROWS", 7000)
    monkeypatch.setattr(units, "MOST_GROUPS", GROUPS)
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("streamed") / "events.parquet"
    EVENTS.to_parquet(path, row_group_size=4000)
    return path


def refused(message):
    return pytest.raises((ValueError, TypeError), match=re.escape(message))


ALL = {name: (name, "x") for name in ("mean", "sum", "var", "std")}
ALL |= {name: (name, ["x", "y"]) for name in ("ratio", "corr")}
ALL["geometric"] = bw.stats.of_means(np.log, np.exp), "y"
CALLS = {
    "rows": (ALL, {}),
    "groups and strata": (ALL, {"by": ["arm", "page"], "strata": "region"}),
    "clusters": (ALL, {"by": "arm", "cluster": "user"}),
    "spanning clusters": (ALL, {"by": "page", "cluster": "user", "strata": "region"}),
    "per cluster": (ALL, {"by": "arm", "cluster": "user", "per_cluster": "mean"}),
    "spanning sums": (
        "mean",
        {"columns": "x", "by": "page", "cluster": "user", "per_cluster": "sum"},
    ),
    "conversion": (
        "mean",
        {"columns": "won", "by": "arm", "cluster": "user", "per_cluster": "any"},
    ),
    "few values": ({"mean": "mean", "sum": "sum"}, {"columns": ["won", "region"]}),
    "far from zero": ({"mean": "mean", "std": "std"}, {"columns": "far", "by": "arm"}),
}


def assert_same_law(found, expected):
    """Two runs differ by Monte Carlo error, and ours by that of the grouped jackknife too."""
    assert (found.labels, found.levels, found.unit) == (
        expected.labels,
        expected.levels,
        expected.unit,
    )
    np.testing.assert_array_equal(found.n_units, expected.n_units)
    error, count = expected.standard_error, expected.n_resamples
    assert np.all(np.abs(found.estimate - expected.estimate) < 1e-5 * error)
    np.testing.assert_allclose(found.standard_error, error, Z / np.sqrt(count))
    assert np.all(np.abs(found.bias - expected.bias) < Z * error * np.sqrt(2 / count))
    ours, theirs = found.confidence_interval(), expected.confidence_interval()
    assert np.array_equal(ours.method, theirs.method)
    # In errors: 2.67 / sqrt(B) for a 2.5% quantile, and twice 1.25 / sqrt(B) for BCa's z0.
    noise = np.sqrt(2 * (2.67**2 + 2.5**2) / count + 1.96**2 / (2 * GROUPS))
    assert np.all(np.abs(np.subtract(tuple(ours), tuple(theirs))) < Z * noise * error)


@pytest.mark.parametrize("name", CALLS)
def test_a_file_agrees_with_memory(path, name):
    statistic, options = CALLS[name]
    found = boot(path, statistic, n_resamples=2000, **options)
    expected = boot(EVENTS, statistic, n_resamples=2000, rng=2, **options)
    assert_same_law(found, expected)
    if options.get("by") in ("arm", "page"):
        baseline = EVENTS[options["by"]].min()
        assert_same_law(found.contrast(baseline), expected.contrast(baseline))


@pytest.mark.parametrize("name", ["groups and strata", "spanning clusters", "conversion"])
def test_dask_agrees_with_memory(name):
    statistic, options = CALLS[name]
    found = boot(lazy(), statistic, n_resamples=1000, **options)
    assert_same_law(found, boot(EVENTS, statistic, n_resamples=1000, rng=2, **options))


def test_errors_are_the_ideal_bootstraps(path):
    assert_error(boot(path, "mean", columns="x"), EVENTS.x.std(ddof=0) / np.sqrt(N))
    within = EVENTS.x - EVENTS.groupby("region").x.transform("mean")
    result = boot(path, "mean", columns="x", strata="region")
    assert_error(result, within.std(ddof=0) / np.sqrt(N))
    jackknife = result._evidence[0].influence.standard_error
    # A variance from G groups of kurtosis k has the relative error sqrt((k - 1) / G).
    kurtosis = 3 + stats.kurtosis(within) * 3 * GROUPS / N
    assert jackknife == pytest.approx(within.std() / N**0.5, Z / 2 * (kurtosis / GROUPS) ** 0.5)


def test_an_outlier_still_sets_the_acceleration():
    frame = EVENTS[["x"]].copy()
    frame.loc[7, "x"] = 1e5
    found, expected = (boot(each, "mean", n_resamples=99) for each in (lazy(frame), frame))
    assert found.acceleration == pytest.approx(expected.acceleration, abs=Z * 0.4 / GROUPS)


def test_partitions_share_one_multinomial():
    sizes = np.array([3, 0, 40, 1, 0, 0, 156])
    stratum = Stratum(np.cumsum([0, *sizes]), Stream.from_seed(1))
    held = np.flatnonzero(sizes)
    quotas = np.hstack([[stratum.quotas(n, chunk) for n in held] for chunk in range(10)])
    assert (quotas.sum(axis=0) == 200).all()
    for own, size in zip(quotas, sizes[held], strict=True):
        law = stats.binom(200, size / 200)
        assert abs(own.mean() - law.mean()) < Z * law.std() / 100
        assert own.var() == pytest.approx(law.var(), Z * np.sqrt(2 + law.stats("k")) / 100)


def test_every_resample_has_all_its_draws():
    stratum = Stratum(np.array([0, 9000, 9001, 9300]), Stream.from_seed(1))
    draws = 0
    for number, size in enumerate(np.diff(stratum.before)):
        features = np.array([np.ones(size), np.arange(size)])
        draws += stratum.sums(number, features, 995, 1210)[0]
    assert draws.tolist() == [9300] * 215


@pytest.mark.parametrize("options", [{"columns": "x", "cluster": "user"}, {"columns": "won"}])
def test_threads_and_extending_change_nothing(path, options):
    whole = boot(path, "mean", n_resamples=1100, n_jobs=1, **options)
    extended = boot(path, "mean", n_resamples=13, n_jobs=3, **options).extend(1087)
    assert np.array_equal(whole.replicates, extended.replicates)


def test_a_small_group_is_treated_as_in_memory():
    frame = EVENTS[["x"]].assign(kind=np.where(np.arange(N) % 1000, "usual", "rare"))
    found, expected = (boot(d, "mean", by="kind", n_resamples=999) for d in (lazy(frame), frame))
    ours, theirs = found["rare"].confidence_interval(), expected["rare"].confidence_interval()
    assert ours.method == "studentized"
    assert tuple(ours) == pytest.approx(tuple(theirs), 1e-12)


@quiet
@pytest.mark.parametrize("q", [0, 0.001, 0.5, 0.9, 1])
@pytest.mark.parametrize("digits", [0, 9])
def test_a_quantile_is_exactly_that_in_memory(q, digits):
    frame = EVENTS[["y", "arm"]].round(digits)
    found, expected = (boot(d, bw.stats.quantile(q), by="arm") for d in (lazy(frame), frame))
    assert np.array_equal(found.replicates, expected.replicates)
    assert found.to_dict(0.999) == expected.to_dict(0.999)


def test_quantiles_share_their_resamples(path):
    both = {"low": bw.stats.quantile(0.2), "median": "median", "high": bw.stats.quantile(0.52)}
    found, expected = (boot(d, both, columns="y", n_resamples=1000) for d in (path, EVENTS))
    assert np.array_equal(found.estimate, np.quantile(EVENTS.y, [0.2, 0.5, 0.52]))
    errors = (each.contrast("median").standard_error for each in (found, expected))
    np.testing.assert_allclose(*errors, Z / np.sqrt(1000))


@pytest.mark.parametrize("statistic", ["mean", "median"])
def test_ordered_groups_keep_their_order(statistic):
    frame = EVENTS[["x"]].assign(arm=pd.Categorical(EVENTS.arm, ["b", "c", "a"], ordered=True))
    assert boot(lazy(frame), statistic, by="arm", n_resamples=20).labels == ["b", "a"]


def test_missing_values(tmp_path):
    frame = EVENTS[["x", "arm"]].assign(user=np.arange(N) % 5000.0)
    frame.loc[:5999, "x"] = frame.loc[9000, "user"] = frame.loc[20_000, "arm"] = np.nan
    frame.to_parquet(path := tmp_path / "gaps.parquet")
    options = {"by": "arm", "cluster": "user", "n_resamples": 99}
    expected = boot(frame, "mean", nan_policy="omit", **options)
    for source in (path, lazy(frame)):
        with refused("nan_policy='omit'"):
            boot(source, "mean", **options)
        found = boot(source, "mean", nan_policy="omit", **options)
        assert (found.n_dropped, *found.n_units) == (6002, *expected.n_units)
        assert found.estimate == pytest.approx(expected.estimate, 1e-12)


def in_pieces(*frames):
    return dd.from_delayed(list(map(dask.delayed, frames)), frames[0][:0], verify_meta=False)


@pytest.mark.parametrize("options", [{}, {"cluster": "user"}, {"cluster": "user", "by": "page"}])
def test_partitions_may_be_empty_or_hold_one_group(options):
    frame = EVENTS.assign(x=EVENTS.x.where(np.arange(N) % 9 > 0)).sort_values(["arm", "x"])
    pieces = [frame.iloc[start:stop] for start, stop in pairwise([0, 0, 1, 9000, 9000, 20_000, N])]
    options = {"columns": "x", "by": "arm", "strata": "region", "nan_policy": "omit"} | options
    found = boot(in_pieces(*pieces), "mean", n_resamples=600, **options).extend(400)
    expected = boot(frame, "mean", n_resamples=1000, rng=2, **options)
    assert_same_law(found, expected)
    assert_same_law(found.contrast(found.labels[0]), expected.contrast(found.labels[0]))


IDS = pd.Series(np.arange(60) - 30)
TIMES = IDS.astype("M8[s]").dt.tz_localize("UTC")
LABELS = {  # of the first partition and of the second
    "widths": (IDS.astype("int32"), IDS.astype("Int64")),
    "one fraction": (IDS / 1, IDS.replace(7, 0.5)),
    "precisions": ((IDS / 4).astype("float32"), (IDS / 4).astype("double[pyarrow]")),
    "past int64": (IDS * 1e19, IDS * 1e19),
    "past float64": (IDS + 2**60, (IDS + 2**60).astype(object)),
    "objects": (IDS / 2, (IDS / 2).astype(object)),
    "categories": ((IDS / 1).astype("category"), IDS),
    "text among numbers": (IDS.astype(str), IDS.astype(object).where(IDS > 0, IDS.astype(str))),
    "time units": (TIMES, TIMES.dt.as_unit("ns")),
}


@pytest.mark.parametrize("name", LABELS)
def test_a_cluster_is_its_labels_value_whatever_the_type(name):
    pieces = [pd.DataFrame({"x": EVENTS.y[:60], "user": each}) for each in LABELS[name]]
    with dask.config.set({"dataframe.convert-string": False}):
        frame = in_pieces(pieces[0], pieces[0][:0], pieces[1])
        result = boot(frame, "mean", cluster="user", n_resamples=20)
    assert result.n_units == len({label for each in LABELS[name] for label in each.tolist()})


@pytest.mark.parametrize("statistic", ["mean", "median"])
def test_a_group_without_a_complete_row_is_named(statistic):
    frame = EVENTS[["x", "region"]].assign(x=EVENTS.x.where(EVENTS.region != 1))
    frame.loc[5, "region"] = np.nan
    with pytest.warns(bw.BootstrapWarning, match="No complete row is left in group 1.0, so"):
        boot(lazy(frame), statistic, by="region", nan_policy="omit", n_resamples=20)


@pytest.mark.parametrize("statistic", ["mean", "median"])
def test_nan_in_an_arrow_column_is_missing(statistic):
    values = np.where(np.arange(N) % 100, EVENTS.x, np.nan)
    frame = pd.DataFrame({"x": pd.arrays.ArrowExtensionArray(pyarrow.array(values))})
    result = boot(lazy(frame), statistic, nan_policy="omit", n_resamples=20)
    assert result.n_dropped == N // 100
    assert result.estimate == pytest.approx(getattr(np, f"nan{statistic}")(values))


def test_a_small_file_takes_any_statistic(tmp_path):
    (frame := EVENTS[["x", "arm"]][:200]).to_parquet(path := tmp_path / "small.parquet")
    found, expected = (
        boot(each, lambda d: d.x.skew(), by="arm", n_resamples=20) for each in (str(path), frame)
    )
    assert np.array_equal(found.replicates, expected.replicates)


def test_changed_data_are_refused(tmp_path):
    EVENTS.to_parquet(path := tmp_path / "events.parquet")
    result = boot(path, "mean", columns="x", n_resamples=20)
    EVENTS[:-1].to_parquet(path)
    with refused("The file has changed"):
        result.extend(1)
    noisy = lazy().x.map_partitions(lambda x: x + np.random.default_rng().random())
    with refused("The data have changed"):
        boot(noisy, "mean")


REFUSED = {
    "'spearman' needs all rows at once": ("spearman", {"columns": ["x", "y"]}),
    "'statistic' needs all rows at once": (lambda x: x.mean(), {}),
    "only the ordinary bootstrap": ("mean", {"scheme": bw.schemes.Blocks()}),
    "a quantile with strata or clusters": ("median", {"cluster": "user"}),
    "only with quantiles of the same column": ({"a": "median", "b": "mean"}, {}),
    "of its own, with per_cluster": (bw.stats.per_cluster("sum"), {"cluster": "user"}),
    "frequencies are": ("mean", {"frequencies": "region"}),
    "by must name columns": ("mean", {"by": np.arange(N) % 2}),
    "Did you mean 'arm'?": ("mean", {"by": "arms"}),
}


@pytest.mark.parametrize("message", REFUSED)
def test_other_calls_are_refused_before_any_reading(message):
    unreadable = lazy().map_partitions(lambda _: 1 / 0, meta=EVENTS[:0])
    statistic, options = REFUSED[message]
    with refused(message):
        boot(unreadable, statistic, **{"columns": "x"} | options)


def test_mistakes_in_the_data(monkeypatch):
    with refused("more than one stratum"):
        boot(lazy(), "mean", columns="x", cluster="user", strata="page")
    with refused("must depend on that row alone"):
        boot(lazy().x, bw.stats.of_means(lambda x: (x - x.mean()) ** 2, np.sqrt))
    with refused("in column 'arm', but found text"):
        boot(lazy(), "mean", columns="arm")
    with refused("infinite value in column 'x'"):
        boot(lazy(EVENTS.replace(EVENTS.x[9], np.inf)).x, "mean")
    with refused("Need at least 2 rows to resample, but data has 0"):
        boot(lazy().query("x > 1e9").x, "mean")
    with refused("give a DataFrame"):
        boot(dask.array.ones(9), "mean")
    with refused("Each sample is held by Dask"):
        boot((lazy().x, lazy().y), "mean", paired=True)
    monkeypatch.setattr(cells, "MAX_CELLS", 100)
    with refused("100 combinations of group and stratum"):
        boot(lazy(), "mean", columns="x", by="user")


def test_methods_that_need_the_rows_are_refused(path):
    result = boot(path, "mean", columns=["x", "y"], n_resamples=99)
    for method in ("studentized", "abc", "double"):
        for each in (result, result.contrast("x")):
            with refused("streamed data keep only sums"):
                each.confidence_interval(method=method)
    with refused("streamed data keep only sums"):
        _ = result.bagged_standard_error


def test_the_command_streams_csv_and_parquet_alike(path, tmp_path):
    def run(file, *more):
        options = "--columns x --by arm --cluster user --seed 1 --resamples 99 --format csv"
        return CliRunner().invoke(app, ["interval", str(file), *options.split(), *more])

    EVENTS.to_csv(text := tmp_path / "events.csv.gz", index=False, sep=";", decimal=",")
    expected = boot(path, "mean", columns="x", by="arm", cluster="user", n_resamples=99)
    assert run(text).stdout == run(path).stdout
    assert repr(float(expected.standard_error[0])) in run(path).stdout
    refusal = run(path, "--stat", "trimmed_mean:0.1")
    assert refusal.exit_code == 2
    assert "Pass --no-stream to load the whole file" in refusal.stderr
    assert run(path, "--stat", "trimmed_mean:0.1", "--no-stream").exit_code == 0


@pytest.mark.parametrize("options", [{"by": "arm"}, {"by": "page", "cluster": "user"}])
def test_a_cluster_that_loses_a_worker_gives_the_same_result(local_cluster, kill_a_worker, options):
    kill, marker = kill_a_worker

    def features(x):
        kill()
        return np.log(x)

    def run():
        statistic = bw.stats.of_means(features, np.exp)
        return boot(lazy(), statistic, columns="y", n_resamples=200, **options).to_dict()

    expected = run()
    with dask.config.set(scheduler="distributed"), local_cluster.as_current():
        assert run() == expected
    assert marker.exists()


@pytest.mark.parametrize("mode", ["--stream", "--no-stream"])
@pytest.mark.parametrize(("suffix", "label"), [("csv", "'1'"), ("parquet", "1")])
def test_the_command_names_a_group_that_loses_every_row(tmp_path, mode, suffix, label):
    frame = EVENTS[["x", "region"]].assign(x=EVENTS.x.where(EVENTS.region != 1))[::50]
    getattr(frame, f"to_{suffix}")(file := tmp_path / "gaps", index=False)
    options = ["--by", "region", "--drop-missing", "--resamples", "99", mode]
    found = CliRunner().invoke(app, ["interval", str(file), *options])
    assert found.exit_code == 0
    assert f"No complete row is left of {label} in column 'region'." in found.stderr
