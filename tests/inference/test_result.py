"""Labels, contrasts, tables and the printed result."""

import pickle

import numpy as np
import pandas as pd
import pytest
from support import boot, quiet

import bootwise as bw

pytestmark = quiet
RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {"x": RNG.lognormal(size=60), "y": RNG.lognormal(size=60), "arm": list("ABC") * 20}
)


@pytest.fixture(scope="module")
def result():
    return boot(FRAME, {"mean": "mean", "sd": "std"}, by="arm", n_resamples=999)


def test_labels_have_named_levels(result):
    assert result.levels == ("group", "statistic", "column")
    assert result.labels[:3] == [("A", "mean", "x"), ("A", "mean", "y"), ("A", "sd", "x")]
    assert result.replicates.shape == (999, 12)


def test_selection(result):
    assert result["B", "sd", "y"].estimate == pytest.approx(FRAME.y[1::3].std())
    assert result["sd"]["y"].labels == result["sd", "y"].labels == ["A", "B", "C"]
    assert (
        result["B"]["sd"]["y"].confidence_interval() == result["B", "sd", "y"].confidence_interval()
    )
    with pytest.raises(KeyError, match="Did you mean 'mean'"):
        result["means"]


def test_shape_follows_the_call():
    assert boot(FRAME[::3], "mean", columns="x", by="arm").estimate.shape == (1,)
    assert boot(FRAME, "mean", columns=["x"]).replicates.shape == (9999,)
    assert boot(FRAME.x, {"only": "mean"}).replicates.shape == (9999, 1)


def test_each_statistic_may_have_its_own_columns():
    own = boot(FRAME, {"r": ("corr", ["x", "y"]), "m": ("median", "y")}, n_resamples=20)
    assert own.labels == ["r", "m"]
    assert own.estimate == pytest.approx([FRAME.x.corr(FRAME.y), FRAME.y.median()])


def test_summaries_are_those_of_the_replicates(result):
    values = result.replicates
    assert result.standard_error == pytest.approx(values.std(axis=0, ddof=1))
    assert result.bagged_estimate == pytest.approx(values.mean(axis=0))
    assert result.bias == pytest.approx(values.mean(axis=0) - result.estimate)
    assert result.covariance == pytest.approx(np.cov(values.T))
    expected = np.quantile(values, [0.05, 0.95], axis=0, method="weibull")
    assert np.array(result.confidence_interval(0.9, "Percentile")) == pytest.approx(expected)


def test_covariance_leaves_out_failed_resamples_pair_by_pair():
    own = boot(FRAME.x, lambda x: [x.mean(), x.std() if x.iloc[0] < 2 else np.nan], n_resamples=99)
    assert own.covariance == pytest.approx(pd.DataFrame(own.replicates).cov().to_numpy())


@pytest.mark.parametrize("method", ["auto", "standard", "basic", "bca", "abc", "studentized"])
def test_one_sided_limits_are_ends_of_two_sided_ones(result, method):
    own = result["A", "mean", "x"]
    low, high = own.confidence_interval(0.8, method)
    assert own.confidence_interval(0.9, method, alternative="less") == pytest.approx(
        (-np.inf, high)
    )
    assert own.confidence_interval(0.9, method, alternative="greater") == pytest.approx(
        (low, np.inf)
    )


@pytest.mark.parametrize("relative", [False, True])
@pytest.mark.parametrize(
    ("baseline", "size", "subject", "other"),
    [("A", 8, ("C", "sd", "y"), ("A", "sd", "y")), ("x", 6, ("B", "sd", "y"), ("B", "sd", "x"))],
)
def test_contrast_compares_along_one_level(result, relative, baseline, size, subject, other):
    contrast = result.contrast(baseline, relative=relative)
    b, a = result[subject].replicates, result[other].replicates
    assert len(contrast.labels) == size
    assert contrast[subject].replicates == pytest.approx(b / a - 1 if relative else b - a)


def test_a_paired_contrast_is_the_statistic_of_the_differences():
    contrast = boot(FRAME[["x", "y"]], "mean").contrast("x")["y"]
    direct = boot(FRAME.y - FRAME.x, "mean")
    for method in ("bca", "expanded-bca", "studentized", "abc", "double"):
        assert contrast.confidence_interval(0.9, method) == pytest.approx(
            direct.confidence_interval(0.9, method), rel=1e-6
        )


def test_a_contrast_of_contrasts(result):
    both = result["mean"].contrast("A").contrast("x")["B", "y"]
    differences = boot(FRAME.y - FRAME.x, "mean", by=FRAME.arm, n_resamples=999).contrast("A")["B"]
    assert both.confidence_interval() == pytest.approx(differences.confidence_interval())


def test_contrast_errors(result):
    with pytest.raises(ValueError, match=r"Unknown baseline 'a'\. Did you mean 'A'"):
        result.contrast("a")
    with pytest.raises(ValueError, match="needs several components"):
        result["A", "sd", "x"].contrast("A")
    with pytest.raises(ValueError, match="baseline of '1 / 0 - 1' is 0"):
        boot(([0, 0, 0], [1, 2]), "mean").contrast(0, relative=True)
    ambiguous = boot(FRAME[["x", "y"]].to_numpy(), "mean", by=np.arange(60) % 2, n_resamples=20)
    with pytest.raises(ValueError, match="with over"):
        ambiguous.contrast(0)
    assert ambiguous.contrast(0, over="column").labels == [(0, 1), (1, 1)]
    assert len(result.contrast("A", over="arm").labels) == 8


def test_a_result_cannot_be_changed(result):
    with pytest.raises(AttributeError):
        result.estimate = 0
    with pytest.raises(ValueError, match="read-only"):
        result.replicates[0] = 0
    assert (result.extend(1).n_resamples, result.n_resamples) == (1000, 999)


def test_results_and_intervals_survive_pickling(result):
    copy, interval = pickle.loads(pickle.dumps((result, result.confidence_interval())))
    assert interval.method == result.confidence_interval().method
    assert np.array_equal(copy.extend(5).replicates, result.extend(5).replicates)


def test_to_frame(result):
    frame = result.contrast("A").to_frame(0.9, "bca", null=0)
    assert " ".join(frame.columns) == (
        "group statistic column name estimate standard_error bias low high level method n "
        "n_resamples n_failed seed pvalue"
    )
    assert frame.loc[0, ["name", "level", "method", "n"]].tolist() == [
        "B - A, mean, x",
        0.9,
        "bca",
        40,
    ]


def test_print_shows_no_more_digits_than_are_stable():
    def low(n_resamples):
        text = boot(bw.datasets.cd4(), "corr", n_resamples=n_resamples).summary(0.9, "bca")
        assert text.startswith(f"90% interval from {n_resamples:,} resamples of rows (seed 1)")
        name, estimate, _, _, limit, *_ = text.splitlines()[2].split()
        assert name == "corr"
        assert estimate.startswith("0.72")
        return limit

    assert [len(low(count)) for count in (100, 9999, 200_000)] == [3, 4, 5]


@pytest.mark.parametrize(("scale", "shown"), [(1e-30, "e-30"), (1e30, "e+30"), (1e6, ",000")])
def test_print_at_any_scale(scale, shown):
    assert shown in str(boot(FRAME.x * scale, "mean"))


def test_print_is_short_for_many_components():
    text = str(boot(RNG.normal(size=(10, 100)), "mean", n_resamples=99))
    assert "70 more components" in text
    assert len(text.splitlines()) < 40


def test_labels_stay_text():
    own = boot(FRAME.x, "mean", by=["<b>x</b>", "\x1b[31m"] * 30, n_resamples=99)
    assert "\x1b" not in str(own)
    assert "<b>" not in own._repr_html_()


def test_one_warning_serves_all_components():
    with pytest.warns(bw.BootstrapWarning, match="Likewise '1', '2', '3' and 46 more") as caught:
        boot(np.full((5, 50), 2.0), "mean")
    assert len(caught) == 1
    assert caught[0].filename.endswith("support.py")


@quiet
@pytest.mark.parametrize(
    ("values", "shown"),
    [([0.1 + 0.2, 0.3], ["0.30000", "0.00000"]), ([1234567.0, 1234567.0], ["1,234,567", "0"])],
)
def test_rounding_noise_does_not_set_the_digits(values, shown):
    cells = str(boot(np.tile(values, 20), "mean")).splitlines()[2].split()
    assert cells[1:3] == shown
    assert cells[4:6] == [shown[0]] * 2
