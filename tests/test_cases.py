"""Small inputs on which bootstrap tools go wrong. Exact values enumerate every resample."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from support import assert_error, assert_limits, boot, quiet

import bootwise as bw
from bootwise import BootstrapWarning

METHODS = ["auto", "standard", "percentile", "basic", "bca", "expanded-bca", "studentized"]


def own(function):
    """The function, hidden so that it is not taken for a built-in."""
    return lambda *arguments: function(*arguments)


class TestTies:
    @pytest.mark.parametrize("median", ["median", own(np.median)])
    def test_median(self, median):
        result = boot([1, 2, 3, 3, 3, 3, 4, 5, 9], median)
        assert (result.estimate, result.acceleration) == (3, 0)
        assert "acceleration is 0" in result.confidence_interval(method="bca").notes[0]
        assert_error(result, 0.543, 0.001)
        assert result.bias_correction == pytest.approx(-0.144, abs=4 * 1.26 / 100)
        assert_limits(result, "bca", (2, 4))
        assert_limits(result, "percentile", (2, 5))

    @pytest.mark.parametrize("method", ["bca", "percentile"])
    def test_high_quantile(self, method):
        result = boot(np.repeat([10, 20, 50, 100], [60, 25, 12, 3]), bw.stats.quantile(0.95))
        assert result.estimate == 50
        assert_limits(result, method, (50, 100))


@pytest.mark.parametrize("median", ["median", own(np.median)])
def test_a_median_of_mostly_zeros_is_not_taken_for_a_minimum(median):
    assert np.isfinite(boot([0] * 14 + [1, 2, 3, 4, 5, 6], median).confidence_interval()).all()


class TestIntegerOutput:
    data = np.array([0, 0, 1, 1, 1, 2, 2, 3, 7])

    @pytest.mark.parametrize("total", ["sum", np.sum, lambda x: int(x.sum()), lambda x: x.sum()])
    def test_sum(self, total):
        result = boot(self.data, total)
        assert result.estimate == 17
        assert (result.replicates % 1 == 0).all()
        assert_error(result, 6.074, 0.001)
        assert_limits(result, "bca", (9, 35))

    def test_count(self):
        result = boot(self.data, lambda x: (x > 1).sum())
        assert result.estimate == 4
        assert_error(result, 1.491, 0.001)
        assert_limits(result, "bca", (1, 7))


class TestNoVariation:
    @pytest.mark.parametrize("data", [[4] * 7, [0.1] * 8, [1e9 + 0.1] * 5000])
    @pytest.mark.parametrize("mean", ["mean", own(np.mean), bw.stats.trimmed_mean(0.1)])
    def test_constant(self, data, mean):
        with pytest.warns(BootstrapWarning, match="no variation") as caught:
            result = boot(data, mean, n_resamples=99)
        assert len(caught) == 1
        assert result.standard_error == 0
        for method in METHODS:
            assert result.confidence_interval(method=method) == (result.estimate,) * 2

    @pytest.mark.parametrize("zeros", [[0] * 30, np.zeros(30, bool), pl.Series([False] * 30)])
    def test_no_successes(self, zeros):
        with pytest.warns(BootstrapWarning, match=r"exact binomial.*\(0, 0.1157\)"):
            result = boot(zeros, "mean")
        assert result.confidence_interval(method="bca") == (0, 0)
        assert result.confidence_interval() == pytest.approx((0, 0.0797), abs=1e-4)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([5.0], {}, "at least 2 rows.*has 1"),
        ([], {}, "at least 2 rows.*has 0"),
        ([1, 2, 3], {"cluster": [7, 7, 7]}, "at least 2 clusters.*has 1"),
        ([1, 2, 3], {"by": ["a", "a", "b"]}, "group 'b' has 1"),
        ([1, np.nan], {"nan_policy": "omit"}, "has 1"),
        ([1, 2], {"frequencies": [0, 0]}, "has 0"),
    ],
)
def test_too_few(data, options, message):
    with pytest.raises(ValueError, match=message):
        boot(data, "mean", **options)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("opaque", [False, True])
def test_extreme(sign, opaque):
    extreme = np.max if sign > 0 else np.min
    data = sign * np.array([0.8, 2.1, 3.3, 4.6, 5.2, 6.9, 7.4, 9.1])
    with pytest.warns(BootstrapWarning, match=r"unreliable.*6\d\.\d% of replicates equal"):
        result = boot(data, own(extreme) if opaque else extreme)
    near, far = (sign * np.array(result.confidence_interval()))[::sign]
    assert near <= 9.1
    assert far == np.inf


class TestBadValues:
    def test_nan_is_refused(self):
        with pytest.raises(ValueError, match=r"1 missing value .* in data.*nan_policy='omit'"):
            boot([1, 2, np.nan, 4, 5, 9], "mean")

    def test_nan_is_dropped_on_request(self):
        result = boot([1, 2, np.nan, 4, 5, 9], "mean", nan_policy="omit")
        assert (result.estimate, result.n_dropped) == (4.2, 1)
        assert "1 row with missing values left out" in str(result)
        assert_error(result, 1.246, 0.001)
        assert_limits(result, "bca", (2.2, 7.2))

    @pytest.mark.parametrize("statistic", ["mean", "std", own(np.mean)])
    def test_infinity_is_never_dropped(self, statistic):
        with pytest.raises(ValueError, match="infinite"):
            boot([1, 2, np.inf, 4, 5, 9], statistic, nan_policy="omit")

    @pytest.mark.parametrize("statistic", ["median", {"a": "median", "b": "median"}])
    def test_median_of_infinite_data(self, statistic):
        with pytest.warns(BootstrapWarning, match="replicates are infinite"):
            result = boot([1, 2, 3, 4, 5, 6, 7, 8, np.inf], statistic)
        result = result[result.labels[0]]
        assert (result.estimate, result.n_failed) == (5, 0)
        assert_limits(result, "percentile", (2, 8))


class TestFailedResamples:
    def test_a_few(self):
        data = [1, 1, 1, 2, 2, 3, 4, 5], [2, 3, 1, 4, 3, 7, 6, 9]
        result = boot(data, "corr", n_resamples=50_000)
        assert result.n_failed == np.isnan(result.replicates).sum()
        assert result.n_failed == pytest.approx(21, abs=4 * np.sqrt(21))
        assert "failed" in str(result)
        assert result.estimate == pytest.approx(0.9365, abs=5e-5)
        assert_error(result, 0.0577, 0.0001)
        assert_limits(result, "bca", (0.792, 0.987), 0.001)

    def test_enough_to_move_a_limit(self):
        with pytest.warns(BootstrapWarning, match="can move a limit.*strata"):
            boot(([0, 0, 0, 0, 0, 0, 1, 1], [2, 3, 1, 4, 3, 7, 6, 9]), "corr")

    @staticmethod
    def fragile(x):
        return x.mean() if len(set(x)) == len(x) else np.nan

    def test_most_in_one_component(self):
        with pytest.warns(BootstrapWarning, match="'bad'.*no interval"):
            result = boot(np.arange(9), {"good": "mean", "bad": self.fragile}, n_resamples=999)
        assert np.isnan(result.confidence_interval().low).tolist() == [False, True]
        assert "none" in str(result)
        with pytest.raises(ValueError, match="failed on most resamples"):
            result["bad"].confidence_interval()

    def test_most_in_all(self):
        with pytest.raises(ValueError, match="not a number on"):
            boot(np.arange(9), self.fragile, n_resamples=999)


class TestLargeValues:
    def test_offset(self):
        data = 1e9 + np.arange(1, 9)
        sd, variance = boot(data, np.std), boot(data, np.var)
        assert (sd.estimate, variance.estimate) == pytest.approx((2.2913, 5.25), abs=5e-5)
        assert_error(sd, 0.4038, 0.0001)
        assert_error(variance, 1.662, 0.001)
        assert_limits(sd, "bca", (1.69, 3.15), 0.01)
        assert_limits(variance, "bca", (2.86, 9.86), 0.01)

    @pytest.mark.parametrize("shift", [0, 1e9])
    def test_abc(self, shift):
        interval = bw.abc_interval(shift + np.array([1, 2, 3, 4, 5, 30]), "mean")
        assert interval.a == pytest.approx(0.11731, abs=5e-6)
        assert np.subtract(interval, shift) == pytest.approx([2.3402, 22.5398], abs=5e-5)

    def test_abc_of_a_function_with_too_few_digits(self):
        mean = bw.stats.weighted(lambda x, w: w @ x / w.sum())
        with pytest.warns(BootstrapWarning, match="too few digits"):
            bw.abc_interval(1e9 + np.array([1, 2, 3, 4, 5, 30]), mean)

    def test_integers_do_not_overflow(self):
        data = np.arange(4, 10, dtype=np.int64)
        result = boot(data * 10**18, "mean")
        assert result.estimate == 6.5e18
        assert_error(result, 6.97e17, 1e15)
        assert_limits(result, "bca", (5.17e18, 7.83e18), 1e16)
        assert boot(data * 10**9, np.std).estimate == pytest.approx(1.7078e9, abs=5e4)


def test_bootstrap_t_without_spread():
    result = boot([1, 1, 1, 1, 2, 6], "mean")
    with pytest.warns(BootstrapWarning, match="no spread"):
        assert_limits(result, "studentized", (0.709, np.inf), 0.001)
    low, high = result.confidence_interval()
    assert -np.inf < low < result.estimate < high < np.inf


def test_neighbouring_seeds_share_no_resamples():
    data = np.sqrt(np.arange(50))
    first, second = (bw.bootstrap(data, "mean", n_resamples=1000, rng=seed) for seed in (1, 2))
    assert len(np.intersect1d(first.replicates, second.replicates)) == 0


@quiet
@pytest.mark.parametrize("statistic", ["mean", "median", own(np.mean)])
def test_bca_takes_linear_memory(statistic):
    def peak(n):
        tracemalloc.start()
        result = boot(np.arange(n), statistic, n_resamples=99, n_jobs=1)
        result.confidence_interval(method="bca")
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size, result

    peak(2000)  # compiles
    (small, result), (large, _) = peak(8000), peak(80_000)
    assert large < 12 * small < 12 * 30e6
    assert result.acceleration == pytest.approx(0, abs=4 * 0.4 / 250)
    if statistic != "median":
        assert_error(result, 25.82, 0.01)


class TestLevels:
    def test_percent(self):
        with pytest.raises(ValueError, match=r"not 95\. Did you mean 0\.95\?"):
            boot([1, 2, 3, 4, 5, 30], "mean").confidence_interval(95)

    @pytest.mark.parametrize("method", ["auto", "percentile", "basic", "bca"])
    def test_beyond_the_replicates(self, method):
        result = boot([1, 2, 3, 4, 5, 30], "mean", n_resamples=20)
        with pytest.warns(BootstrapWarning, match="most extreme replicate"):
            result.confidence_interval(0.999, method)


class TestTwoGroups:
    a, b = np.array([1.1, 2.3, 3.7, 4.2, 5.9, 30.4]), np.array([2.05, 3.31, 4.77, 6.13, 7.49, 25.6])

    @staticmethod
    def differences(a, b):
        yield boot((a, b), "mean", paired=False).contrast(1)[0]
        yield boot((a, b), lambda a, b, axis: a.mean(axis) - b.mean(axis), paired=False)

    @pytest.mark.parametrize("step", [1, -1])
    @pytest.mark.parametrize("sign", [1, -1])
    def test_any_row_order_and_either_way_round(self, step, sign):
        for result in self.differences(*(self.a, self.b[::step])[::sign]):
            assert result.estimate == pytest.approx(sign * -0.2917, abs=5e-5)
            assert result.acceleration == pytest.approx(sign * 0.0309, abs=5e-5)
            assert_error(result, 5.271, 0.001)
            assert_limits(result, "bca", sorted([sign * -8.97, sign * 12.31]), 0.01)

    def test_unequal(self):
        for result in self.differences(self.a, self.b[:-1]):
            assert result.acceleration == pytest.approx(0.1086, abs=5e-5)
            assert_error(result, 4.237, 0.001)
            assert_limits(result, "bca", (-2.20, 17.14), 0.01)

    def test_equal_lengths_need_a_word_on_pairing(self):
        with pytest.raises(ValueError, match=r"paired=True.*paired=False"):
            boot((self.a, self.b), "mean")


@pytest.mark.parametrize("by", [None, np.repeat([0, 1], 6)])
def test_strata_keep_their_positions(by):
    x, labels = np.array([10, 200, 11, 201, 12, 202]), np.array(list("bababa"))
    copies = 1 if by is None else 2

    def difference(x):
        return x[labels == "a"].mean() - x[labels == "b"].mean()

    result = boot(np.tile(x, copies), difference, strata=np.tile(labels, copies), by=by)
    result = result[result.labels[-1]]
    assert result.estimate == 190
    assert_error(result, 0.667, 0.001)
    assert_limits(result, "percentile", (188.67, 191.33), 0.01)
    assert result.acceleration == pytest.approx(0, abs=1e-12)


class TestClusters:
    values = np.array([1, 3, 4, 6, 7, 9])

    @pytest.mark.parametrize("mean", ["mean", own(np.mean)])
    def test_whole_clusters(self, mean):
        with pytest.warns(BootstrapWarning, match="6 clusters are few"):
            result = boot(np.repeat(self.values, 10), mean, cluster=np.repeat(range(6), 10))
        assert (result.estimate, result.unit, result.n_units) == (5, "cluster", 6)
        assert result.replicates == pytest.approx(boot(self.values, "mean").replicates)
        assert_error(result, 1.080, 0.001)
        assert_limits(result, "bca", (2.83, 7.17), 0.01)

    @quiet
    @pytest.mark.parametrize(
        ("kind", "mean_of_means"),
        [
            (pd.DataFrame, lambda d: d.groupby("id").x.mean().mean()),
            (pl.DataFrame, lambda d: d.group_by("id").agg(pl.col("x").mean())["x"].mean()),
        ],
    )
    def test_a_cluster_drawn_twice_stays_two(self, kind, mean_of_means):
        sizes = [1, 2, 3, 4, 5, 6]
        frame = kind({"x": np.repeat(self.values, sizes), "id": np.repeat(list("abcdef"), sizes)})
        result = boot(frame, mean_of_means, cluster="id", n_resamples=50)
        expected = boot(self.values, "mean", n_resamples=50)
        assert result.replicates == pytest.approx(expected.replicates)
        assert result.acceleration == pytest.approx(expected.acceleration)


@quiet
@pytest.mark.parametrize("as_events", [False, True])
def test_ratio_by_user(as_events):
    frame = pd.DataFrame(
        {
            "clicks": [0, 1, 0, 9, 1, 2, 1, 0, 12, 2, 3, 0],
            "views": [4, 10, 2, 12, 8, 4, 5, 3, 15, 6, 9, 2],
            "arm": list("AAAAAABBBBBB"),
        }
    )
    if as_events:
        events = frame.loc[frame.index.repeat(frame.views)].reset_index(names="user")
        events["clicked"] = events.groupby("user").cumcount() < events.clicks
        result = boot(events, "mean", columns="clicked", by="arm", cluster="user")
    else:
        result = boot(frame, "ratio", by="arm")
    result = result.contrast("A")["B"]
    assert result.estimate == pytest.approx(0.125)
    assert_error(result, 0.2101, 0.0001)
    assert_limits(result, "percentile", (-0.314, 0.492), 0.001)


class TestPandasLabels:
    before = pd.Series([10, 20, 30, 40, 50], list("abcde"), name="before")
    after = pd.Series([53, 41, 32, 22, 11], list("edcba"), name="after")

    def test_different_indexes_are_refused(self):
        with pytest.raises(ValueError, match=r"different pandas indexes.*align"):
            boot((self.before, self.after), lambda a, b: (b - a).mean(), paired=True)
        with pytest.raises(ValueError, match="data and by have different pandas indexes"):
            boot(self.before, "mean", by=self.after > 30)

    def test_aligned(self):
        data = self.before.align(self.after)
        result = boot(data, lambda a, b: (b - a).mean(), paired=True, n_resamples=2000)
        assert result.estimate == 1.8
        assert_error(result, 0.335, 0.001)
        assert_limits(result, "percentile", (1.2, 2.4))

    def test_a_resampled_frame_keeps_columns_and_types(self):
        frame = pd.DataFrame({"x": self.before, "kind": pd.Categorical(list("uuvvw"))})

        def mean(resample):
            assert resample.index.is_unique
            assert resample.dtypes.equals(frame.dtypes)
            return resample["x"].mean()

        assert boot(frame, mean, n_resamples=50).estimate == 30


class TestOutputsAndEdits:
    def test_outputs_are_matched_by_name(self):
        data = pd.Series([0] * 11 + [1] * 9)
        result = boot(data, lambda s: s.value_counts(normalize=True), n_resamples=2000)
        assert result.labels == [0, 1]
        assert_limits(result[0], "percentile", (0.35, 0.75))
        assert_limits(result[1], "percentile", (0.25, 0.65))

    def test_dict(self):
        result = boot([5, 3, 9, 4, 12, 7], lambda x: {"mean": x.mean(), "sd": x.std()})
        assert result.labels == ["mean", "sd"]
        assert result["sd"].replicates == pytest.approx(
            boot([5, 3, 9, 4, 12, 7], np.std).replicates
        )

    @pytest.mark.parametrize("kind", [np.array, pd.Series])
    @pytest.mark.parametrize("form", ["loop", "axis", "weighted"])
    def test_a_function_that_edits_its_input(self, kind, form):
        def doubled(x, axis=0):
            x *= 2
            return x.mean(axis=axis)

        forms = {
            "loop": lambda x: doubled(x),
            "axis": doubled,
            "weighted": bw.stats.weighted(lambda x, w: 0 * doubled(x) + w @ x / w.sum()),
        }
        data = kind([5, 3, 9, 4, 12, 7])
        result = boot(data, forms[form], n_resamples=2000)
        assert list(data) == [5, 3, 9, 4, 12, 7]
        assert result.estimate == pytest.approx(40 / 3)
        assert_limits(result, "percentile", (8.67, 18.67), 0.01)
