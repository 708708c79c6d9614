import csv
import io
import json
import os
import subprocess
import sys

import pytest
from support import boot, quiet
from typer.testing import CliRunner

import bootwise as bw
from bootwise.cli import app

CD4, MOUSE, GRAVITY = (str(bw.datasets.path(name)) for name in ("cd4", "mouse", "gravity"))


def run(*arguments, stdin=None):
    return CliRunner().invoke(app, ["interval", "--seed", "1", *map(str, arguments)], input=stdin)


def rows(*arguments, **options):
    outcome = run(*arguments, "--format", "json", **options)
    assert outcome.exit_code == 0, outcome.output
    return json.loads(outcome.stdout)


def test_the_demo(tmp_path):
    arguments = [CD4, "--stat", "corr", "--level", "0.9", "--method", "BCa"]
    outcome = run(*arguments, "--plot", tmp_path / "cd4.png")
    assert outcome.stdout.splitlines()[2].split()[:2] == ["corr", "0.723"]
    assert [file.read_bytes()[:4] for file in tmp_path.iterdir()] == [b"\x89PNG"]
    (row,) = rows(*arguments)
    assert (
        " ".join(row)
        == "name estimate standard_error bias low high level method n n_resamples n_failed seed"
    )
    assert [row["low"], row["high"]] == pytest.approx([0.544, 0.841], abs=0.016)


@quiet
@pytest.mark.parametrize(
    ("arguments", "statistic", "options"),
    [
        ("--strata Series", "mean", {"strata": "series"}),
        ("--cluster series --stat quantile:0.4", bw.stats.quantile(0.4), {"cluster": "series"}),
        ("--cluster series --per-cluster sum", "mean", {"cluster": "series", "per_cluster": "sum"}),
        ("--by series --stat trimmed_mean(0.2)", bw.stats.trimmed_mean(0.2), {"by": "series"}),
        ("--frequencies SERIES", "mean", {"frequencies": "series"}),
        ("--frequencies series --columns g", "mean", {"frequencies": "series"}),
        ("--stat std,median --columns g", {"std": "std", "median": "median"}, {"columns": "g"}),
    ],
)
def test_options_mirror_the_function(arguments, statistic, options):
    expected = boot(bw.datasets.gravity(), statistic, **options).to_frame()
    assert rows(GRAVITY, *arguments.split()) == expected.loc[:, "name":].to_dict("records")


def test_contrast_with_a_pvalue():
    (row,) = rows(MOUSE, "--by", "group", "--baseline", "CONTROL", "--relative", "--null", "0")
    expected = boot(bw.datasets.mouse(), "mean", by="group").contrast("control", relative=True)
    assert (row["name"], row["pvalue"]) == ("treatment / control - 1", expected.pvalue()[0])


def test_parquet_and_standard_input(tmp_path):
    frame = bw.datasets.gravity()
    frame.to_parquet(tmp_path / "g.parquet")
    options = ["--by", "series", "--baseline", "2"]
    expected = rows(GRAVITY, *options)
    assert rows(tmp_path / "g.parquet", *options) == expected
    assert rows("-", *options, stdin=frame.to_csv(sep=";", index=False)) == expected


def test_an_open_end_is_null_in_json():
    assert rows(CD4, "--alternative", "less")[0]["low"] is None


def test_csv_labels_stay_text_in_a_spreadsheet():
    outcome = run("-", "--by", "g", "--format", "csv", stdin="g,x\n=1+1,1\n=1+1,2\nb,-3\nb,-5\n")
    table = list(csv.DictReader(io.StringIO(outcome.stdout)))
    assert [(row["name"], row["estimate"]) for row in table] == [("'=1+1", "1.5"), ("b", "-4.0")]


def test_messages_go_to_standard_error_once():
    outcome = run("-", "--drop-missing", "--format", "csv", stdin="x,y\n2,1\n,1\n2,4\n2,6\n")
    assert "1 row with missing cells left out" in outcome.stderr
    assert outcome.stderr.count("no variation") == 1
    assert run("-", stdin="x\n2\n2\n").output.count("no variation") == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([CD4, "--level", "95"], "Did you mean 0.95?"),
        ([CD4, "--method", "bcaa"], "Did you mean 'bca'?"),
        ([CD4, "--stat", "medain"], "Did you mean 'median'?"),
        ([CD4, "--stat", "quantile"], "Write 'quantile' as quantile:"),
        ([CD4, "--stat", "quantile:90"], "Did you mean 0.9?"),
        ([CD4, "--columns", "one year"], "Did you mean 'oneyear'?"),
        ([CD4, "--resamples", 10**13], "GB of memory"),
        ([CD4, "--relative"], "need --baseline"),
        ([CD4, "--baseline", "base"], "Did you mean 'baseline'?"),
        ([CD4, "--plot", "cd4.doc"], "Choose from '.png'"),
        ([CD4, "--plot", "absent/cd4.png"], "no folder"),
        ([CD4, "--stat", "median", "--method", "abc"], "needs derivatives"),
        ([MOUSE], "--columns"),
        (["absent.csv"], "no file"),
    ],
)
def test_a_mistake_exits_2_with_a_short_message(arguments, message):
    outcome = run(*arguments)
    assert (outcome.exit_code, outcome.stdout) == (2, "")
    assert message in outcome.stderr.splitlines()[-1]


def test_a_failed_write_leaves_nothing_behind(tmp_path):
    (tmp_path / "taken.png").mkdir()
    outcome = run(CD4, "--plot", tmp_path / "taken.png")
    assert outcome.exit_code == 2
    assert [file.name for file in tmp_path.iterdir()] == ["taken.png"]


def test_only_the_first_run_compiles_and_says_so(tmp_path):
    command = [sys.executable, "-m", "bootwise", "interval", CD4, "--stat", "median"]
    options = {"env": os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}, "capture_output": True}
    first, second = (subprocess.run(command, check=True, **options).stderr for _ in range(2))
    assert (first.count(b"Compiling"), second) == (1, b"")


def test_labels_are_written_whole_in_any_locale():
    label = "東京 👩\u200d🔧"
    command = [sys.executable, "-m", "bootwise", "interval", "-", "--by=arm", "--format=csv"]
    rows = "arm,y\n" + "".join(f"{label},{y}\n" for y in range(9))
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    outcome = subprocess.run(
        command, input=rows.encode(), capture_output=True, env=environment, check=True
    )
    assert label in outcome.stdout.decode()
