"""Functions that would go wrong in silence on a naive resample."""

from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support import boot, quiet

import bootwise as bw

pytestmark = quiet
RNG = np.random.default_rng(0)
PANEL = pd.DataFrame({"year": np.repeat(np.arange(2000, 2012), 4), "y": RNG.normal(size=48)})
PANEL["y"] += 0.5 * (PANEL.year - 2000)
TRIAL = pd.DataFrame(
    {"arm": np.repeat(["a", "b"], 24), "subject": np.arange(48) // 3 % 8, "y": RNG.normal(size=48)}
)


def replicates(data, statistic, **options):
    return boot(data, statistic, n_resamples=30, **options).replicates


def test_a_cluster_label_that_is_read_as_data_keeps_its_value():
    def slope(d):
        return np.polyfit(d.year, d.y, 1)[0]

    expected = replicates(PANEL.assign(id=PANEL.year), slope, cluster="id")
    assert replicates(PANEL, slope, cluster="year") == pytest.approx(expected)
    assert expected.mean() == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("cluster", ["year", PANEL.year, PANEL.year.to_numpy()])
def test_a_cluster_drawn_twice_stays_two(cluster):
    counts = replicates(PANEL, lambda d: d.groupby("year").ngroups, cluster=cluster)
    assert set(counts) == {12}


@pytest.mark.parametrize("data", [pl.from_pandas(PANEL), pa.table(PANEL), PANEL.to_numpy()])
def test_a_cluster_drawn_twice_stays_two_in_any_container(data):
    is_array = isinstance(data, np.ndarray)

    def count(d):
        return len(np.unique(d[:, 0] if is_array else d["year"]))

    assert set(replicates(data, count, cluster=0 if is_array else "year")) == {12}


def test_only_the_finest_of_two_cluster_columns_is_renumbered():
    def difference(d):
        means = d.groupby(["arm", "subject"]).y.mean()
        return means["b"].mean() - means["a"].mean()

    options = {"cluster": ["arm", "subject"], "strata": "arm"}
    expected = replicates(TRIAL, lambda d: np.diff(d.groupby("arm").y.mean())[0], **options)
    assert replicates(TRIAL, difference, **options) == pytest.approx(expected)


def test_a_label_that_is_both_grouped_by_and_read_is_refused():
    def trend(d):
        means = d.groupby("year").y.mean()
        return np.polyfit(means.index, means, 1)[0]

    with pytest.raises(ValueError, match="groups by 'year' and also reads"):
        replicates(PANEL, trend, cluster="year")


@pytest.mark.parametrize(
    "statistic",
    [
        lambda s: s.groupby(level=0).mean().std(),
        bw.stats.weighted(lambda s, w: np.average(s * s.index, weights=w)),
        bw.stats.of_means(lambda s: [s * s.index], lambda m: m),
    ],
)
def test_a_function_that_reads_the_index_is_refused(statistic):
    with pytest.raises(ValueError, match="reset_index"):
        replicates(PANEL.set_index("year").y, statistic)


def test_an_index_that_is_not_read_does_no_harm():
    noisy = np.random.default_rng(1)
    series = PANEL.set_index("year").y
    result = boot(series, lambda s: s.mean() + noisy.normal(0, 1e-3), n_resamples=30)
    assert result.estimate == pytest.approx(series.mean(), abs=4e-3)


@pytest.mark.parametrize(
    ("data", "statistic"),
    [
        (pl.from_pandas(TRIAL), lambda d: d.group_by("arm").agg(pl.col("y").mean())),
        (pa.table(TRIAL), lambda d: d.group_by("arm").aggregate([("y", "mean")])),
    ],
)
def test_rows_of_a_frame_without_an_index_are_matched_by_key(data, statistic):
    expected = boot(TRIAL, lambda d: d.groupby("arm").y.mean(), n_resamples=30)
    result = boot(data, statistic, n_resamples=30)
    for arm in "ab":
        assert result[arm].replicates == pytest.approx(expected[arm].replicates)


def test_numbers_in_the_order_of_appearance_are_refused():
    with pytest.raises(ValueError, match="change places"):
        replicates(TRIAL, lambda d: d.groupby("arm", sort=False).y.mean().to_numpy())


@pytest.mark.parametrize(
    ("make", "tally"),
    [
        (pd.Series, Counter),
        (pd.Series, lambda s: s.value_counts()),
        (pl.Series, lambda s: s.alias("x").value_counts()),
    ],
)
def test_a_value_that_a_resample_lacks_has_the_count_0(make, tally):
    values = list("aaaaaaaaab")
    expected = replicates(pd.Series(values), lambda s: (s == "b").sum())
    assert boot(make(values), tally, n_resamples=30)["b"].replicates == pytest.approx(expected)
    assert 0 in expected


def test_a_missing_group_of_a_column_named_count_is_a_failure():
    frame = pd.DataFrame({"g": list("aaaaaaaaab"), "count": np.arange(10)})
    assert boot(frame, lambda d: d.groupby("g")["count"].mean(), n_resamples=30)["b"].n_failed


def test_a_group_that_a_resample_misses_is_a_failure():
    frame = PANEL.assign(arm=np.where(np.isin(np.arange(48), [0, 4]), "rare", "usual"))
    result = boot(frame, lambda d: d.y.iloc[0], by="arm", cluster="year", n_resamples=99)
    assert 0 < result["rare"].n_failed < 30
    assert result["usual"].n_failed == 0
