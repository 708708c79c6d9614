import json

import pytest
from support import boot, quiet
from typer.testing import CliRunner

import bootwise as bw
from bootwise import schemes
from bootwise.cli import app


def run(*arguments):
    file = str(bw.datasets.path("lutenhorm"))
    return CliRunner().invoke(app, ["interval", file, "--columns=level", "--seed=1", *arguments])


@pytest.mark.parametrize(
    ("text", "scheme"),
    [
        ("Blocks", schemes.Blocks()),
        ("moving-blocks:4", schemes.Blocks(4, "moving")),
        ("stationary:2.5", schemes.Stationary(2.5)),
        ("subsample::1", schemes.Subsample(rate=1)),
        ("m-out-of-n:0.25", schemes.Subsample(12, replace=True)),
        ("normal", schemes.Parametric("normal")),
    ],
)
def test_the_command_gives_what_the_function_does(text, scheme):
    (row,) = json.loads(run("--scheme", text, "--format", "json").stdout)
    result = boot(bw.datasets.lutenhorm().level, "mean", scheme=scheme)
    assert (row["low"], row["high"]) == pytest.approx(result.confidence_interval())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("block", "blocks"),
        ("blocks:long", "as blocks or blocks:20"),
        ("blocks:2:3", "as blocks or blocks:20"),
        ("blocks:2.5", "whole number"),
        ("wild", "bootwise fit"),
        ("blocks --method bca", "does not hold"),
        ("blocks --bayes", "no --scheme"),
    ],
)
def test_mistakes(arguments, message):
    outcome = run("--scheme", *arguments.split())
    assert outcome.exit_code == 2
    assert message in outcome.stderr


def test_a_fit_takes_a_block_length():
    arguments = ["fit", str(bw.datasets.path("lutenhorm")), "level ~ period", "--scheme=blocks:6"]
    assert "circular blocks of 6 rows" in CliRunner().invoke(app, arguments).stdout


@quiet
@pytest.mark.parametrize(
    ("text", "scheme"),
    [("Wild", schemes.Wild()), ("moving-blocks", schemes.Blocks(kind="moving"))],
)
def test_curve_and_fit_spell_schemes_alike(text, scheme):
    file, data = str(bw.datasets.path("cd4")), bw.datasets.cd4()
    line = bw.curves.smoothing_spline(2, [3])
    expected = {
        ("curve", file, "baseline", "oneyear", "--df=2", "--grid=3"): boot(
            data, line, scheme=scheme
        ),
        ("fit", file, "oneyear ~ baseline"): bw.fit(data, "oneyear ~ baseline").bootstrap(
            scheme=scheme, rng=1
        ),
    }
    for command, result in expected.items():
        outcome = CliRunner().invoke(app, [*command, "--scheme", text, "--seed=1", "--format=json"])
        errors = [row["standard_error"] for row in json.loads(outcome.stdout)]
        assert errors == pytest.approx(result.standard_error)
