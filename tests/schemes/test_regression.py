"""Wild and Residual, against the covariances that least squares has under them."""

import numpy as np
import pandas as pd
import pytest
from dependent_coverage import regression
from scipy.stats import t as student
from support import Z, assert_error, boot, quiet

import bootwise as bw
from bootwise.schemes import Residual, Wild
from bootwise.schemes.multipliers import Multipliers
from bootwise.schemes.streams import Stream

X, Y, CLUSTER = regression(60, np.random.default_rng(0), clusters=12, spread=0.5)
ORDER = np.random.default_rng(1).permutation(60)  # so that no cluster's rows are together
X, Y, CLUSTER = X[ORDER], Y[ORDER], CLUSTER[ORDER]
SOLVER = np.linalg.pinv(X)
FITTED, HAT = X @ SOLVER @ Y, np.diag(X @ SOLVER)
RESIDUALS = Y - FITTED
SLOPE = bw.stats.function(lambda y: y @ SOLVER[1], vectorized=True)


def by_row(y):
    return dict(enumerate(y))


@pytest.mark.parametrize(
    ("key", "correction"),
    [
        ("se_raw_residuals", "hc0"),
        ("se_hc2_residuals", None),
        ("se_hc3_residuals", "hc3"),
        ("se_cluster_subject", None),
    ],
)
def test_reference(key, correction, reference, orthodont):
    expected, (x, y, subject) = reference["wild_orthodont"], orthodont
    solver = np.linalg.pinv(x)
    fitted = x @ (solver @ y)
    result = boot(
        y,
        lambda y: solver @ y,
        scheme=Wild(fitted, y - fitted, x, correction=correction),
        cluster=subject if "cluster" in key else None,
        n_resamples=expected["B_test"],
    )
    for found, own in ((result.estimate, expected["coef"]), (result.standard_error, expected[key])):
        assert (np.abs(found - own["value"]) <= own["tol"]).all()


@pytest.mark.parametrize(
    ("law", "third", "fourth"), [("rademacher", 0, 1), ("mammen", 1, 2), ("webb", 0, 7 / 6)]
)
def test_multipliers_have_their_moments_and_are_independent(law, third, fourth):
    v = Multipliers(law, 20, Stream.from_seed(0)).draw(0, 20_000).weights
    products = [v, v**2, v**3, v**4, v[1:] * v[:-1], v[:, 1:] * v[:, :-1]]
    for values, expected in zip(products, [0, 1, third, fourth, 0, 0], strict=True):
        assert values.mean() == pytest.approx(expected, abs=Z * values.std() / values.size**0.5)


@quiet
@pytest.mark.parametrize(("clusters", "law"), [(11, "Webb"), (12, "Rademacher")])
def test_a_cluster_shares_one_multiplier(clusters, law):
    cluster = CLUSTER % clusters
    result = boot(Y, by_row, scheme=Wild(FITTED, RESIDUALS), cluster=cluster, n_resamples=50)
    multipliers = pd.DataFrame(((result.replicates - FITTED) / RESIDUALS).T).round(6)
    assert (multipliers.groupby(cluster).nunique() == 1).all(axis=None)
    assert len(multipliers.drop_duplicates()) == clusters
    assert result.resampled == f"residuals, with a {law} weight for each cluster"


@pytest.mark.parametrize("cluster", [None, CLUSTER])
def test_the_default_holds_students_interval_on_the_jackknife_of_refits(cluster):
    unit = np.arange(60) if cluster is None else cluster
    count = unit.max() + 1
    slopes = np.array([np.linalg.lstsq(X[unit != g], Y[unit != g])[0][1] for g in range(count)])
    error = np.sqrt((count - 1) * slopes.var())
    result = boot(Y, SLOPE, scheme=Wild(FITTED, RESIDUALS, X), cluster=cluster)
    assert result._evidence[0].influence.standard_error == pytest.approx(error)
    low, high = result.confidence_interval()
    least = student.interval(0.95, count - 1, result.estimate, error)
    assert low <= least[0] + 1e-12 < least[1] - 1e-12 <= high


def test_residual_gives_the_classical_error():
    pool = RESIDUALS / np.sqrt(1 - HAT)
    result = boot(Y, SLOPE, scheme=Residual(FITTED, RESIDUALS, HAT))
    assert_error(result, pool.std() * np.linalg.norm(SOLVER[1]))
    assert abs(result.bias) < Z * result.standard_error / 100


@quiet
def test_residuals_stay_in_their_stratum():
    stratum = CLUSTER % 2
    result = boot(Y, by_row, scheme=Residual(FITTED, RESIDUALS), strata=stratum, n_resamples=99)
    for rows in (stratum == 0, stratum == 1):
        drawn = np.unique((result.replicates - FITTED)[:, rows].round(9))
        assert drawn == pytest.approx(np.sort(RESIDUALS[rows] - RESIDUALS[rows].mean()), abs=1e-8)


@quiet
@pytest.mark.parametrize("scheme", [Wild(FITTED, RESIDUALS, X), Residual(FITTED, RESIDUALS, X)])
def test_only_the_response_of_a_frame_changes(scheme):
    frame = pd.DataFrame({"x": X[:, 1], "y": Y, "z": X[:, 2], "name": CLUSTER.astype(str)})
    before = frame.copy()

    def slope(data):
        assert data.name.equals(before.name)
        return np.linalg.lstsq(np.c_[np.ones(60), data.x, data.z], data.y)[0][1]

    options = {"scheme": scheme, "n_resamples": 30}
    assert boot(frame, slope, **options).replicates == pytest.approx(
        boot(Y, SLOPE, **options).extend(5).replicates[:30]
    )
    assert frame.equals(before)
    both = boot(Y, {"fast": "mean", "plain": lambda y: y.mean()}, **options)
    assert both["fast"].replicates == pytest.approx(both["plain"].replicates)


@pytest.mark.parametrize("cluster", [None, CLUSTER])
def test_the_effect_of_one_unit_alone_has_no_interval(cluster):
    x = np.c_[X, (np.arange(60) if cluster is None else cluster) == 7]
    solver = np.linalg.pinv(x)
    fitted = x @ (solver @ Y)
    with pytest.warns(bw.BootstrapWarning, match="'3': It rests on a column that only one"):
        result = boot(Y, lambda y: solver @ y, scheme=Wild(fitted, Y - fitted, x), cluster=cluster)
    assert np.isinf(result.confidence_interval()).tolist() == [[False, False, False, True]] * 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Wild(FITTED, RESIDUALS[1:]), "one of each for every row"),
        (lambda: Wild(FITTED, RESIDUALS * np.nan), "residuals must hold one finite"),
        (lambda: Wild(FITTED, RESIDUALS, HAT + 1), "from 0 to 1"),
        (lambda: Wild(FITTED, RESIDUALS, X[1:]), "each of the 60"),
        (lambda: Wild(FITTED, RESIDUALS, correction="hc3"), "needs leverage"),
        (lambda: Wild(FITTED, RESIDUALS, weights="normal"), "rademacher"),
        (lambda: boot(Y[1:], "mean", scheme=Wild(FITTED, RESIDUALS)), "exactly the rows"),
        (lambda: boot(Y[::-1], "mean", scheme=Wild(FITTED, RESIDUALS)), "order of the data"),
        (lambda: boot(Y, "mean", scheme=Wild(FITTED, RESIDUALS), strata=CLUSTER), "strata out"),
        (lambda: boot(Y, "mean", scheme=Residual(FITTED, RESIDUALS), cluster=CLUSTER), "use Wild"),
    ],
)
def test_mistakes(call, message):
    with pytest.raises(ValueError, match=message):
        call()
