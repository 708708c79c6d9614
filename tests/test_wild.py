"""The restricted wild cluster test, against refitting every resample."""

import json

import numpy as np
import pandas as pd
import pytest
from dependent_coverage import regression
from hypothesis import given
from hypothesis import strategies as st
from support import quiet
from typer.testing import CliRunner

import bootwise as bw
from bootwise.cli import app

X, Y, CLUSTER = regression(80, np.random.default_rng(0), clusters=15)


def wild(x=X, y=Y, coefficient=1, **options):
    return bw.wild_cluster_test(x, y, coefficient, **{"cluster": CLUSTER, "rng": 1} | options)


def plain_t(x, y, cluster, null):
    (n, k), count, solver = x.shape, cluster.max() + 1, np.linalg.pinv(x)
    scores = np.bincount(cluster, solver[1] * (y - x @ (solver @ y)))
    variance = scores @ scores * count / (count - 1) * (n - 1) / (n - k)
    return (solver[1] @ y - null) / np.sqrt(variance)


def test_reference(reference, orthodont):
    expected, (x, y, subject) = reference["wild_orthodont"], orthodont
    tests = [wild(x, y, j, cluster=subject, n_resamples=expected["B_test"]) for j in range(3)]
    for key, found in {
        "coef": [test.estimate for test in tests],
        "cr1_se": [test.standard_error for test in tests],
        "male_t_cr1": tests[2].statistic(),
        "male_p_restricted_wild_cluster": tests[2].pvalue(),
    }.items():
        assert np.all(np.abs(np.subtract(found, expected[key]["value"])) <= expected[key]["tol"])


@quiet
@given(st.integers(4, 20), st.floats(-2, 2), st.sampled_from(["rademacher", "mammen", "webb"]))
def test_p_values_equal_those_of_refitting_under_the_null(clusters, null, weights):
    x, y, cluster = regression(60, np.random.default_rng(clusters), clusters=clusters)
    cluster = np.unique(cluster, return_inverse=True)[1]
    test = wild(x, y, cluster=cluster, weights=weights, n_resamples=99)
    others = np.delete(x, 1, axis=1)
    fitted = null * x[:, 1] + others @ np.linalg.lstsq(others, y - null * x[:, 1])[0]
    multipliers = test._run.job.sampler.draw(0, 99).weights.T
    t = plain_t(x, y, cluster, null)
    drawn = np.array(
        [plain_t(x, fitted + (y - fitted) * v[cluster], cluster, null) for v in multipliers]
    )
    assert test.statistic(null) == pytest.approx(t)
    sides = {"two-sided": abs(drawn) - abs(t), "greater": drawn - t, "less": t - drawn}
    for alternative, excess in sides.items():
        assert test.pvalue(null, alternative=alternative) == (1 + (excess > -1e-9).sum()) / 100


@pytest.mark.parametrize("alternative", ["two-sided", "greater", "less"])
def test_the_interval_ends_where_the_test_begins_to_reject(alternative):
    test = wild()
    interval = test.confidence_interval(0.9, alternative=alternative)
    assert np.isinf(interval).tolist() == [alternative == "less", alternative == "greater"]
    for limit in filter(np.isfinite, interval):
        step = 1e-5 * (limit - test.estimate)
        inside, outside = (test.pvalue(limit + d, alternative=alternative) for d in (-step, step))
        assert outside <= 0.1 < inside


def test_frames_units_and_redundant_columns_change_nothing():
    plain = wild()
    frame = pd.DataFrame({"x": X[:, 1] * 1e-8, "z": X[:, 2] + 1e4, "again": X[:, 2]})
    test = wild(frame, pd.Series(Y + 1e5), "x", n_resamples=999).extend(9000)
    assert np.array(test.confidence_interval()) * 1e-8 == pytest.approx(plain.confidence_interval())
    assert test.pvalue() == plain.pvalue()
    assert test.to_dict()["name"] == ["x"]
    assert "a Rademacher weight for each cluster" in " ".join(str(test).split())


def test_too_few_patterns_give_no_limit():
    test = wild(cluster=np.arange(80) % 4, weights="rademacher")
    with pytest.warns(bw.BootstrapWarning, match="too few"):
        assert test.confidence_interval() == (-np.inf, np.inf)


def test_one_treated_cluster_is_pointed_out():
    with pytest.warns(bw.BootstrapWarning, match="very few are treated"):
        wild(np.c_[X[:, 0], CLUSTER == 7])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"coefficient": 3}, "coefficient"),
        ({"x": X[:, [0, 1, 1]]}, "combination of the others"),
        ({"y": X[:, 2]}, "the fit is exact"),
        ({"y": Y[1:]}, "79"),
        ({"y": np.r_[Y[:5], np.nan, Y[6:]]}, "position 5"),
        ({"cluster": np.zeros(80)}, "at least 2 clusters"),
        ({"cluster": np.r_[np.nan, CLUSTER[1:]]}, "missing label"),
    ],
)
def test_mistakes(options, message):
    with pytest.raises(ValueError, match=message):
        wild(**options)


def test_a_model_and_the_command_give_the_same_test(tmp_path):
    frame = pd.DataFrame({"y": Y, "x": X[:, 1], "z": X[:, 2], "firm": CLUSTER})
    expected = wild().to_dict(0.9, null=0.1) | {"name": ["x"]}
    test = bw.fit(frame, "y ~ x + z", cluster="firm").wild_cluster_test("x", rng=1)
    frame.to_csv(tmp_path / "firms.csv", index=False)
    command = ["wild", str(tmp_path / "firms.csv"), "y ~ x + z"]
    options = "X --cluster firm --seed 1 --level 0.9 --null 0.1 --format json"
    (row,) = json.loads(CliRunner().invoke(app, command + options.split()).stdout)
    for name, (value,) in expected.items():
        assert [row[name]] == test.to_dict(0.9, null=0.1)[name] == pytest.approx([value])
    mistake = CliRunner().invoke(app, [*command, "w"])
    assert (mistake.exit_code, "'x', 'z'" in mistake.stderr) == (2, True)
    with pytest.raises(ValueError, match="least squares alone"):
        bw.fit(frame, "y ~ x", ridge=1).wild_cluster_test("x")
