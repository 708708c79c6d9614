"""Model metrics through the command."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk
from support import boot
from typer.testing import CliRunner

from bootwise.cli import app

RNG = np.random.default_rng(0)
Y = RNG.random(60) < 0.4
OLD, NEW = ((Y + 2 * RNG.random((2, 60))) / 3).round(2)
FRAME = pd.DataFrame(
    {"old": OLD, "new": NEW, "y": 1 * Y, "flag": Y, "site": np.arange(60) % 2}
    | {"truth": np.where(Y, "fraud", "ok"), "guess": np.where(NEW >= 0.5, "fraud", "ok")}
)


def run(arguments):
    given = ["interval", "-", "--seed", "1", "--format", "json", *arguments.split()]
    return CliRunner().invoke(app, given, input=FRAME.to_csv(index=False))


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("--stat f1 --columns truth,guess --positive Fraud", [sk.f1_score(Y, NEW >= 0.5)]),
        ("--stat f1:macro --columns truth,guess", [sk.f1_score(Y, NEW >= 0.5, average="macro")]),
        ("--stat auc --columns y,new --positive 0", [sk.roc_auc_score(~Y, NEW)]),
        ("--stat auc --columns flag,new --positive TRUE", [sk.roc_auc_score(Y, NEW)]),
        ("--stat auc --columns y,new --strata Y", [sk.roc_auc_score(Y, NEW)]),
        ("--stat rmse --columns old,new", [sk.root_mean_squared_error(OLD, NEW)]),
        (
            "--stat auc,recall --columns truth,new --positive fraud --threshold 0.5 --strata truth",
            [sk.roc_auc_score(Y, NEW), sk.recall_score(Y, NEW >= 0.5)],
        ),
    ],
)
def test_estimates_equal_sklearn_s(arguments, expected):
    outcome = run(arguments)
    assert outcome.exit_code == 0, outcome.output
    assert [row["estimate"] for row in json.loads(outcome.stdout)] == pytest.approx(expected)


def test_a_comparison_by_subgroup_equals_the_function_s():
    rows = json.loads(run("--stat auc --columns y,old,new --by site --baseline old").stdout)
    gain = boot(FRAME, "auc", columns=["y", "old", "new"], by="site").contrast("old")
    assert [row["low"] for row in rows] == pytest.approx(gain.confidence_interval().low)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--stat auc", "--columns truth,model"),
        ("--stat auc --columns truth,new", "--positive whether the scores are for 'fraud' or 'ok'"),
        ("--stat f1 --columns truth,guess", "as in --positive 'ok'"),
        ("--stat f1 --columns truth,guess --positive fraudd", "Did you mean 'fraud'?"),
        ("--stat f1 --columns y,new", "as in --threshold 0.5"),
        ("--stat f1:mean --columns y,new", "Unknown average"),
        ("--stat auc:macro --columns y,new", "Write 'auc:macro' as auc."),
        ("--stat auc --columns y,new --threshold 0.5", "--threshold needs one of these"),
        ("--columns y --positive 1", "--positive needs one of these"),
    ],
)
def test_mistakes_are_told_in_the_command_s_terms(arguments, message):
    outcome = run(arguments)
    assert outcome.exit_code == 2
    assert message in outcome.stderr
