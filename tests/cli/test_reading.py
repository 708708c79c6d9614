"""Every command reads files alike, and its messages name only the options that it has."""

import re

import pandas as pd
import pytest
from typer.testing import CliRunner

import bootwise as bw
from bootwise.cli import app

CD4 = str(bw.datasets.path("cd4"))
COMMANDS = [
    ["interval", "-"],
    ["curve", "-", "baseline", "oneyear"],
    ["fit", "-", "oneyear ~ baseline"],
    ["wild", "-", "oneyear ~ baseline", "baseline"],
    ["predict", CD4, "oneyear ~ baseline", "--new", "-"],
]


def run(*arguments, stdin=None):
    return CliRunner().invoke(app, list(arguments), input=stdin)


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
@pytest.mark.parametrize(
    ("rows", "remedy"),
    [
        ("baseline,oneyear\n#DIV/0!,1\n2,3\n4,4\n", "Correct the cell"),
        ("baseline,oneyear\n,1\n,3\n", "Fill it in"),
        ("1,2\n3,4\n", "Add a row of names"),
    ],
)
def test_a_refusal_has_a_remedy_that_the_command_offers(command, rows, remedy):
    message = run(*command, stdin=rows).stderr
    assert remedy in message
    offered = run(command[0], "--help").stdout
    assert all(flag in offered for flag in re.findall(r"--[a-z-]+", message))


def test_new_rows_have_their_own_sheet_option(tmp_path):
    with pd.ExcelWriter(book := tmp_path / "new.xlsx") as writer:
        for name in "ab":
            pd.DataFrame({"baseline": [3]}).to_excel(writer, sheet_name=name, index=False)
    command = "predict", CD4, "oneyear ~ baseline", "--predictor=plugin", "--new"
    assert "Choose one with --new-sheet" in run(*command, str(book)).stderr
    assert "Leave out --new-sheet" in run(*command, CD4, "--new-sheet=a").stderr
