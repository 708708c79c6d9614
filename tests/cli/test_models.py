"""bootwise fit and bootwise predict."""

import json

import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import quiet
from typer.testing import CliRunner

import bootwise as bw
from bootwise.cli import app

CD4, MOUSE = (str(bw.datasets.path(name)) for name in ("cd4", "mouse"))
FILES = {
    "new.csv": "note,baseline\nfirst,2.5\nsecond,4\n",
    "holed.csv": "note,baseline\nfirst,2.5\nsecond,\n",
    "groups.csv": "group,days\nplacebo,40\n",
    "week.csv": "count,weeks\n20,1\n",
    "next.csv": "weeks\n2\n",
}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)


def run(*arguments, stdin=None):
    return CliRunner().invoke(app, [*arguments, "--seed", "1"], input=stdin)


def table(*arguments, **options):
    outcome = run(*arguments, "--format", "json", **options)
    assert outcome.exit_code == 0, outcome.output
    return pd.DataFrame(json.loads(outcome.stdout))


@quiet
@pytest.mark.parametrize(
    ("name", "formula", "options"),
    [
        ("cd4", "oneyear ~ .", {}),
        ("cd4", "oneyear ~ log(baseline)", {"family": "gamma", "ridge": 2}),
        ("mouse", "days ~ group", {"family": "poisson", "strata": "group"}),
        ("gravity", "g ~ 1", {"cluster": "series"}),
        ("gravity", "g ~ C(series)", {}),
    ],
)
def test_fit_gives_the_librarys_answer(name, formula, options):
    flags = [f"--{key}={value}" for key, value in options.items()]
    found = table("fit", str(bw.datasets.path(name)), formula, "--resamples", "499", *flags)
    result = bw.fit(getattr(bw.datasets, name)(), formula, **options).bootstrap(499, rng=1)
    assert list(found["name"]) == result.labels
    assert_allclose([found["low"], found["high"]], tuple(result.confidence_interval()))


def test_fit_checks_the_model_and_draws(tmp_path):
    outcome = run("fit", CD4, "oneyear ~ baseline", "--check", "--plot", "fit.png")
    for words in ("TIC", "baseline", "Eigenvalues", "cross-validation of 20 rows"):
        assert words in outcome.stdout
    assert (tmp_path / "fit.png").read_bytes().startswith(b"\x89PNG")


def test_predict_gives_the_librarys_answer():
    predictor = bw.fit(bw.datasets.cd4(), "oneyear ~ baseline").predictor(rng=1)
    expected = predictor.predict({"baseline": [2.5, 4]})
    for source in ("new.csv", "-"):
        arguments = "predict", CD4, "oneyear ~ baseline", "--new", source, "--level", "0.9"
        found = table(*arguments, stdin=FILES["new.csv"])
        assert_allclose(
            found[["mean", "low", "high"]].T, [expected.mean(), *expected.interval(0.9)]
        )


def test_case_25_from_the_command():
    options = "--family", "poisson", "--exposure", "weeks", "--new", "next.csv"
    outcome = run("predict", "week.csv", "count ~ 1", *options)
    assert outcome.stdout.splitlines()[-1].split() == ["1", "41.00", "40", "22", "65"]


def test_predict_gives_the_probability_of_each_class():
    found = table("predict", MOUSE, "group ~ 1", "--family", "binomial", "--predictor", "plugin")
    assert_allclose(found[["P(control)", "P(treatment)"]], [[9 / 16, 7 / 16]])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fit", CD4, "oneyear ~ basline"], "Did you mean 'baseline'"),
        (["fit", CD4, "oneyear ~ open('made', 'w')"], "only columns, arithmetic"),
        (["fit", CD4, "oneyear ~ baseline", "--family", "poisson"], "'oneyear'"),
        (["fit", MOUSE, "group ~ days"], "'group'"),
        (["predict", CD4, "oneyear ~ baseline"], "--new FILE"),
        (["predict", CD4, "oneyear ~ baseline", "--new", "next.csv"], "'baseline'"),
        (["predict", CD4, "oneyear ~ baseline", "--new", "holed.csv"], "'baseline'"),
        (["predict", MOUSE, "days ~ group", "--new", "groups.csv"], "'placebo'"),
    ],
)
def test_a_mistake_exits_2_with_its_cause(arguments, message, tmp_path):
    outcome = run(*arguments)
    assert (outcome.exit_code, outcome.stdout) == (2, "")
    assert message in outcome.stderr
    assert {file.name for file in tmp_path.iterdir()} == set(FILES)


def test_new_rows_may_spell_a_level_in_another_case(tmp_path):
    (tmp_path / "arms.csv").write_text("arm,y\nold,1\nold,3\nnew,7\nnew,9\n")
    arguments = "predict", "arms.csv", "y ~ arm", "--new", "-", "--predictor", "plugin"
    assert_allclose(table(*arguments, stdin="arm\nNEW\nOld\n")["mean"], [8, 2])
    assert (
        "level that the fit did not see" in run(*arguments, "--keep-case", stdin="arm\nNEW").stderr
    )


@quiet
@pytest.mark.parametrize("option", ["--strata", "--cluster"])
def test_a_key_stays_a_number_in_the_formula(option):
    rows = "dose,y\n" + "".join(f"{n % 6},{n}\n" for n in range(18))
    found = table("fit", "-", "y ~ dose", option, "dose", "--resamples", "99", stdin=rows)
    assert found["name"].tolist() == ["Intercept", "dose", "log_sigma"]
    assert_allclose(found["estimate"][:2], [6, 1])


def test_errors_name_only_the_options_that_apply():
    outcome = run("predict", CD4, "oneyear ~ baseline", "--new", "-", stdin="baseline\ninf\n2\n")
    assert "not a finite number. Correct the cell." in outcome.stderr
    assert "--" not in outcome.stderr


def test_a_scheme_reaches_the_bootstrap():
    found = table("fit", CD4, "oneyear ~ baseline", "--scheme", "wild")
    expected = bw.fit(bw.datasets.cd4(), "oneyear ~ baseline").bootstrap(scheme="wild", rng=1)
    assert_allclose(found["standard_error"], expected.standard_error)
