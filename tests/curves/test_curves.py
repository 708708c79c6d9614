"""Smoothers against SciPy, plain least squares and the reference values."""

import numpy as np
import pandas as pd
import pytest
from scipy.interpolate import make_smoothing_spline
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from support import Z, boot, close, job_of, quiet

import bootwise as bw
from bootwise.curves import local_linear, regressor, smoothing_spline
from bootwise.schemes.resamples import Weights

CHOLESTEROL = bw.datasets.cholesterol()
X, Y = CHOLESTEROL.to_numpy().T
GRID = np.linspace(0, 100, 11)


def plain_spline(x, y, weights, lam):
    """SciPy's, on the weighted mean at each distinct x; straight beyond the ends."""
    knots, knot = np.unique(x[weights > 0], return_inverse=True)
    totals, sums = (np.bincount(knot, (weights * each)[weights > 0]) for each in (1, y))
    spline = make_smoothing_spline(knots, sums / totals, totals, lam)

    def at(grid):
        inside = np.clip(grid, knots[0], knots[-1])
        return spline(inside) + spline(inside, 1) * (grid - inside)

    return at


def on_weights(smoother, weights):
    (term,) = job_of(CHOLESTEROL, smoother).terms
    return term.origin + term.evaluate(Weights(weights, len(X))).T


@pytest.fixture(params=["counts", "fractions"])
def weights(request):
    rng, n = np.random.default_rng(0), len(X)
    if request.param == "counts":
        return rng.multinomial(n, np.full(n, 1 / n), 5).T.astype(np.uint8).copy()
    return n * rng.dirichlet(np.ones(n), 5).T.copy()


class TestSpline:
    def test_cholesterol(self, reference):
        entry = reference["smoothing_spline_cholost"]
        expected = entry["lambda_fixed"]
        spline = smoothing_spline(entry["df"], entry["grid"])
        result = boot(CHOLESTEROL, spline, n_resamples=expected["B_test"])
        close(result.estimate, entry["fit"])
        close(job_of(CHOLESTEROL, spline).terms[0].penalty * np.ptp(X) ** 3, entry["lambda"])
        close(result.standard_error, expected["se"])
        close(result.bagged_estimate, expected["bagged_mean"])
        close(result.bagged_standard_error, expected["smoothed_se"])
        low, high = result.confidence_interval(method="percentile")
        close(low, expected["percentile_95_lower"])
        close(high, expected["percentile_95_upper"])
        bands = (result.confidence_interval(p, "standard", simultaneous=True) for p in (0.9, 0.95))
        critical = [((high - low) / 2 / result.standard_error).mean() for low, high in bands]
        close(critical, expected["band_critical_value_90_95"])

    @pytest.mark.parametrize("lam", [1, 1756, 1e7])
    def test_equals_scipy_on_the_same_weights(self, weights, lam):
        grid = np.array([50, -20, 0, 3.3, 100, 130])
        expected = [plain_spline(X, Y, own, lam)(grid) for own in weights.T.astype(float)]
        fitted = on_weights(smoothing_spline(grid=grid, lam=lam), weights)
        np.testing.assert_allclose(fitted, expected, atol=1e-5)

    def test_two_degrees_of_freedom_are_a_line(self):
        fit = boot(CHOLESTEROL, smoothing_spline(2, GRID), n_resamples=99).estimate
        np.testing.assert_allclose(fit, np.polyval(np.polyfit(X, Y, 1), GRID), atol=1e-5)

    def test_cross_validation_finds_the_least_error(self):
        rng = np.random.default_rng(0)
        x = rng.integers(25, size=40) / 4
        y = np.sin(x) + 0.3 * rng.normal(size=40)

        def error(lam):
            left_out = [plain_spline(x, y, 1.0 - np.eye(40)[i], lam)(x[i]) for i in range(40)]
            return np.sum((y - left_out) ** 2)

        lam = job_of((x, y), smoothing_spline()).terms[0].penalty * np.ptp(x) ** 3
        assert error(lam) < min(error(lam * factor) for factor in (0.01, 0.7, 1.4, 100))

    def test_nearly_tied_x_act_as_tied(self):
        nudged = X + 1e-11 * np.arange(len(X))
        fits = [boot((x, Y), smoothing_spline(7, GRID), n_resamples=99) for x in (X, nudged)]
        np.testing.assert_allclose(*(each.replicates for each in fits), atol=1e-5)


def test_local_linear_is_weighted_least_squares(weights):
    def plain(own, centre):
        kernel = np.clip(1 - np.abs((X - centre) / 30) ** 3, 0, None) ** 3
        return np.polyfit(X - centre, Y, 1, w=np.sqrt(own * kernel))

    expected = [[plain(own, at)[1] for at in GRID] for own in weights.T]
    beyond = [np.polyval(plain(own, 100), 10) for own in weights.T]
    fitted = on_weights(local_linear(grid=[*GRID, 110], bandwidth=30), weights)
    np.testing.assert_allclose(fitted, np.column_stack([expected, beyond]), atol=1e-8)


@pytest.mark.parametrize("smoother", [smoothing_spline(4, GRID), local_linear(0.6, GRID)])
@pytest.mark.parametrize("cluster", [None, np.arange(len(X)) % 30])
def test_heavy_ties_are_pooled_exactly(smoother, cluster):
    tied = (X / 10).round() * 10
    nearly = tied + 1e-11 * np.arange(len(X))
    fits = [boot((x, Y), smoother, cluster=cluster, n_resamples=99) for x in (tied, nearly)]
    np.testing.assert_allclose(*(each.replicates for each in fits), atol=1e-5)


def test_a_span_is_a_share_of_the_rows():
    x = np.arange(101.0)
    smoothers = local_linear(0.21, [50]), local_linear(grid=[50], bandwidth=10)
    by_span, by_width = (boot((x, np.sin(x)), each, n_resamples=99) for each in smoothers)
    np.testing.assert_allclose(by_span.replicates, by_width.replicates)


@pytest.mark.parametrize("resample", [bw.bootstrap, bw.bayesian_bootstrap])
def test_a_regressor_gets_the_same_resamples(resample):
    line = make_pipeline(PolynomialFeatures(1), LinearRegression())
    smoothers = regressor(line, GRID), smoothing_spline(2, GRID)
    results = [resample(CHOLESTEROL, each, n_resamples=50, rng=1) for each in smoothers]
    values = [each.replicates if resample is bw.bootstrap else each.draws for each in results]
    np.testing.assert_allclose(*values, atol=1e-4)
    assert not hasattr(line[-1], "coef_")


@pytest.mark.parametrize("make", [smoothing_spline, lambda df, grid: local_linear(0.4, grid)])
def test_shifting_and_rescaling_move_the_band(make):
    plain = boot((X, Y), make(7, GRID), n_resamples=999)
    moved = boot((1e9 + 1e3 * X, 1e6 + Y / 100), make(7, 1e9 + 1e3 * GRID), n_resamples=999)
    back = 100 * (np.array(moved.confidence_interval()) - 1e6)
    np.testing.assert_allclose(back, plain.confidence_interval(), atol=1e-4)


@quiet
@pytest.mark.parametrize("method", ["abc", "studentized", "bca"])
def test_every_interval_applies(method):
    """To first order all are the standard interval, and n is 164."""
    result = boot(CHOLESTEROL, smoothing_spline(4, [20, 80]), n_resamples=999)
    ends = np.subtract(*(result.confidence_interval(0.9, each) for each in (method, "standard")))
    assert (np.abs(ends) < 0.4 * result.standard_error).all()


def test_curves_of_groups_contrast():
    frame = pd.concat([CHOLESTEROL.assign(arm="A"), CHOLESTEROL.assign(arm="B", decrease=Y + 5)])
    result = boot(frame, smoothing_spline(5), by="arm", n_resamples=999)
    change = result.contrast("A")
    assert change.estimate == pytest.approx(np.full(51, 5))
    expected = np.hypot(result["A"].standard_error, result["B"].standard_error)
    assert change.standard_error == pytest.approx(expected, rel=Z / np.sqrt(999))


def test_separate_samples_share_a_grid():
    halves = {"low": CHOLESTEROL[X < 70], "high": CHOLESTEROL[X > 30]}
    change = boot(halves, smoothing_spline(4), n_resamples=99).contrast("low")
    assert [x for _, x in change.labels] == list(np.linspace(0, 100, 51))


def test_groups_share_the_mean_of_their_cross_validated_df():
    def df(data, **options):
        heading = str(boot(data, smoothing_spline(grid=[50]), n_resamples=99, **options))
        return float(heading.partition("df ")[2].partition(":")[0])

    line = CHOLESTEROL.assign(decrease=X + np.random.default_rng(0).normal(size=len(X)))
    both = pd.concat([CHOLESTEROL.assign(arm="A"), line.assign(arm="B")])
    assert df(CHOLESTEROL) > df(line) + 2
    assert df(both, by="arm") == pytest.approx((df(CHOLESTEROL) + df(line)) / 2, abs=0.02)


def test_cross_validation_leaves_out_whole_clusters():
    """With ten clusters, copies of each row within its cluster tell it nothing new."""
    cluster = np.arange(len(X)) % 10
    once, thrice = (
        boot(
            (X.repeat(k), Y.repeat(k)),
            smoothing_spline(grid=GRID),
            cluster=cluster.repeat(k),
            n_resamples=99,
        ).estimate
        for k in (1, 3)
    )
    np.testing.assert_allclose(once, thrice, atol=1e-3)


def test_a_subsample_is_smoothed_as_much_as_the_data():
    (term,) = job_of(CHOLESTEROL, smoothing_spline(7, GRID)).terms
    quarter = term.evaluate(Weights(np.full((len(X), 1), 0.25), len(X) / 4))
    np.testing.assert_allclose(quarter[:, 0], term.estimate)


def test_no_single_replicate_sets_a_band():
    """At x = 64 the band's level is 1e-5, where the lowest replicate moves by 2 with the seed."""
    spline = smoothing_spline(7, np.arange(0, 101, 4))
    results = [boot(CHOLESTEROL, spline, n_resamples=9999, rng=seed) for seed in range(8)]
    lows = np.array([each.confidence_interval(simultaneous=True).low for each in results])
    assert (lows.std(axis=0) < results[0].standard_error / 5).all()


def test_a_contrast_of_curves_has_a_curves_method():
    result = boot(CHOLESTEROL, smoothing_spline(4, GRID), by=np.arange(len(X)) % 2, n_resamples=999)
    change = result.contrast(1, over="group")
    assert set(change.confidence_interval().method) == set(result.confidence_interval().method)


@quiet
def test_a_band_holds_whole_curves():
    from curves_coverage import held

    trials = 150
    pointwise, whole = held("cubic", "normal", trials)
    assert whole > 0.95 - Z * np.sqrt(0.95 * 0.05 / trials) > pointwise


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: smoothing_spline(1), "at least 2"),
        (lambda: smoothing_spline(5, lam=1), "not both"),
        (lambda: smoothing_spline(5, [1, np.nan]), "finite x"),
        (lambda: smoothing_spline(5, [1, 1]), "each once"),
        (lambda: boot(CHOLESTEROL, smoothing_spline), "with its brackets"),
        (lambda: local_linear("0.5"), "must be a number"),
        (lambda: boot((X, Y), smoothing_spline(9), by=X > 95), "in group True"),
        (lambda: local_linear(2), "share of the rows"),
        (lambda: regressor(np.mean), "fit and predict"),
        (lambda: boot(CHOLESTEROL, smoothing_spline(75)), "75 distinct x"),
        (lambda: boot(([1, 1, 2, 2], [1, 2, 3, 4]), smoothing_spline()), "3 distinct x"),
        (lambda: boot(CHOLESTEROL, local_linear(bandwidth=0.1)), "larger span"),
        (lambda: bw.bayesian_bootstrap((X, Y), regressor(KNeighborsRegressor())), "sample_weight"),
    ],
)
def test_slips_are_named(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


@pytest.mark.parametrize(
    ("kind", "legend"),
    [
        ("curve", ["fit", "95% pointwise band", "95% simultaneous band", "data"]),
        ("replicates", ["fit", "first 25 replicates"]),
        ("error", ["of the fit", "of the bagged fit"]),
        ("bagged", ["bagged fit", "original fit"]),
    ],
)
def test_plots_label_what_they_draw(kind, legend):
    ax = boot(CHOLESTEROL, smoothing_spline(7, GRID), n_resamples=999).plot(kind=kind)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == legend
    assert ax.get_xlabel() == "compliance"


def test_a_one_sided_band_fills_the_plot_to_its_edge():
    ax = boot(CHOLESTEROL, smoothing_spline(7, GRID), n_resamples=999).plot(alternative="less")
    for band in ax.collections:
        assert band.get_paths()[0].vertices[:, 1].min() == ax.get_ylim()[0]


@quiet
def test_the_error_is_drawn_under_a_scheme():
    result = boot(CHOLESTEROL, smoothing_spline(7, GRID), scheme=bw.schemes.Blocks(5))
    np.testing.assert_allclose(
        result.plot(kind="error").lines[0].get_ydata(), result.standard_error
    )


@quiet
@pytest.mark.parametrize("scheme", [bw.schemes.Wild, bw.schemes.Residual])
@pytest.mark.parametrize(
    "smoother",
    [
        smoothing_spline(2, GRID),
        local_linear(grid=GRID, bandwidth=1e6),
        regressor(LinearRegression(), GRID),
    ],
)
def test_a_curve_supplies_its_held_out_residuals(scheme, smoother):
    """Each of these is a straight line, and under 20 clusters each is left out alone."""
    rows = np.random.default_rng(0).permutation(len(X))[
        : 18 if scheme is bw.schemes.Residual else 90
    ]
    x, y = X[rows], Y[rows] + 1000
    unit = np.arange(len(rows)) % 18
    fitted = np.array(
        [
            np.polyval(np.polyfit(x[unit != u], y[unit != u], 1), at)
            for at, u in zip(x, unit, strict=True)
        ]
    )
    options = {"n_resamples": 30, "cluster": unit if scheme is bw.schemes.Wild else None}
    own, given = (
        boot(np.c_[x, y], smoother, scheme=each, **options)
        for each in (scheme(), scheme(fitted, y - fitted))
    )
    assert own.replicates == pytest.approx(given.replicates, abs=1e-4)


@quiet
@pytest.mark.parametrize(
    "smoother", [smoothing_spline(8, [0.2, 0.5]), local_linear(0.2, [0.2, 0.5])]
)
def test_wild_errors_of_a_curve_are_those_of_rows(smoother):
    rng = np.random.default_rng(0)
    x, group = rng.uniform(size=3000), np.arange(3000) % 2
    data = np.c_[x, np.sin(6 * x) + 5 * group + x * rng.normal(size=3000)]
    rows, wild = (
        boot(data, smoother, by=group, scheme=each, n_resamples=1000).standard_error
        for each in (None, bw.schemes.Wild())
    )
    assert wild == pytest.approx(rows, rel=Z / np.sqrt(1000))
