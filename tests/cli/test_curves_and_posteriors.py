import json

import pytest
from scipy import stats
from support import boot
from typer.testing import CliRunner

import bootwise as bw
from bootwise.cli import app

CD4, MOUSE, CHOLESTEROL = (str(bw.datasets.path(each)) for each in ("cd4", "mouse", "cholesterol"))
CURVE = ["curve", CHOLESTEROL, "compliance", "decrease", "--resamples", "999"]


def run(*arguments):
    return CliRunner().invoke(app, [*map(str, arguments), "--seed", "1"])


def column(name, *arguments):
    outcome = run(*arguments, "--format", "json")
    assert outcome.exit_code == 0, outcome.output
    return [row[name] for row in json.loads(outcome.stdout)]


@pytest.mark.parametrize(
    ("flags", "smoother"),
    [
        (["--df", 7], bw.curves.smoothing_spline(7, [0, 50, 100])),
        (["--span", 0.4], bw.curves.local_linear(0.4, [0, 50, 100])),
    ],
)
def test_a_curve_is_the_functions(flags, smoother):
    result = boot(bw.datasets.cholesterol(), smoother, n_resamples=999)
    low = column("low", *CURVE, *flags, "--grid", "0:100:3", "--simultaneous")
    assert low == pytest.approx(result.confidence_interval(simultaneous=True).low)


@pytest.mark.parametrize("flags", [[], ["--bayes"], ["--kind", "error"], ["--baseline", 0]])
def test_a_curve_is_drawn(tmp_path, flags):
    outcome = run(*CURVE, "--grid", "0,50,100", "--plot", tmp_path / "curve.png", *flags)
    assert outcome.exit_code == 0, outcome.output
    assert (tmp_path / "curve.png").read_bytes()[:4] == b"\x89PNG"


def test_how_likely_a_group_is_better():
    posterior = bw.bayesian_bootstrap(bw.datasets.mouse(), "mean", by="group", rng=1)
    flags = "--by", "group", "--baseline", "control", "--bayes", "--null", 0
    expected = posterior.contrast("control").ccdf(0)
    assert column("p_above", "interval", MOUSE, *flags) == pytest.approx(expected)


@pytest.mark.parametrize("likelihood", ["bca", "abc"])
def test_a_prior(likelihood):
    expected = boot(bw.datasets.cd4(), "corr").posterior(stats.norm(0.5, 0.1), likelihood).mean()
    flags = "--stat", "corr", "--prior", "norm:0.5,0.1", "--likelihood", likelihood
    assert column("estimate", "interval", CD4, *flags) == pytest.approx([expected])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([*CURVE, "--df", 5, "--span", 0.3], "one of them"),
        ([*CURVE, "--grid", "0:100"], "0:100:11"),
        ([*CURVE, "--bayes", "--kind", "error"], "kind"),
        (["curve", CHOLESTEROL, "compliance", "decrese"], "decrease"),
        ([*CURVE, "--kind", "error"], "Add --plot"),
        (["curve", CHOLESTEROL, "compliance", "Compliance"], "two different columns"),
        (["interval", CD4, "--likelihood", "abc"], "Add --prior"),
        (["interval", CD4, "--prior", "gamma:2,3"], "gamma:a,loc,scale"),
        (["interval", CD4, "--prior", "nrom:0,1"], "norm"),
        (["interval", CD4, "--prior", "beta:1"], "beta:a,b,loc,scale"),
        (["interval", CD4, "--prior", "norm:0,1", "--bayes"], "not both"),
        (["interval", CD4, "--pseudo-counts", 1], "Add --bayes"),
        (["interval", CD4, "--bayes", "--method", "bca"], "shortest"),
    ],
)
def test_mistakes(arguments, message):
    outcome = run(*arguments)
    assert outcome.exit_code == 2
    assert message in " ".join(outcome.stderr.split())
