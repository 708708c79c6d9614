import csv
import io
import json

import pytest
from trees_data import as_fasta, evolved
from typer.testing import CliRunner

import bootwise as bw
from bootwise.cli import app

SEQUENCES = evolved(7, 150, change=0.03)
FASTA = as_fasta(SEQUENCES)


def run(*arguments, stdin=FASTA):
    return CliRunner().invoke(app, ["tree", "--seed", "1", *map(str, arguments)], input=stdin)


def test_it_prints_draws_and_saves_what_the_library_gives(tmp_path):
    outcome = run("-", "--newick", tmp_path / "t.nwk", "--plot", tmp_path / "t.png")
    tree = bw.trees.support(SEQUENCES, rng=1)
    assert outcome.stdout == tree.summary() + "\n"
    assert (tmp_path / "t.nwk").read_text() == run("-", "--format", "newick").stdout
    assert (tmp_path / "t.nwk").read_text() == tree.to_newick() + "\n"
    assert (tmp_path / "t.png").read_bytes()[:4] == b"\x89PNG"


@pytest.mark.filterwarnings("ignore:Resamples of only 3 genes")
def test_options_reach_the_library():
    options = "--distance p --builder upgma --block 1-50,51-90,91-150 --resamples 50 --format json"
    outcome = run("-", *options.split(), "--measure", "support,transfer", "--consensus", "greedy")
    genes = {0: range(50), 1: range(50, 90), 2: range(90, 150)}
    tree = bw.trees.support(
        SEQUENCES, distance="p", builder="upgma", block=genes, n_resamples=50, rng=1
    )
    found = {frozenset(row["taxa"]): row["transfer"] for row in json.loads(outcome.stdout)}
    assert found == tree.consensus("greedy").measure("transfer")


def test_replicate_trees(tmp_path):
    (tmp_path / "best.nwk").write_text("((=a,c),b,d);")
    trees = "((=a,b),c,d);\n" * 3 + "((=a,c),b,d);\n"
    outcome = run("-", "--tree", tmp_path / "best.nwk", "--format", "csv", stdin=trees)
    (row,) = csv.DictReader(io.StringIO(outcome.stdout))
    assert (row["taxa"], row["support"]) == ("'=a;c", "0.25")


@pytest.mark.parametrize(
    ("arguments", "stdin", "message"),
    [
        ("nowhere.fasta", "", "no file 'nowhere.fasta'"),
        ("- --block 151", FASTA, "151 sites does not fit"),
        ("- --block 0-9,10-150", FASTA, "counting sites from 1"),
        ("- --measure bp", FASTA, "Unknown measure"),
        ("- --outgroup cat", FASTA, "Unknown taxon 'cat'"),
        ("- --rooted", FASTA, "--builder upgma"),
        ("- --distance p", "(a,b,c);", "--distance needs an alignment"),
        ("in.fasta --newick in.fasta", "", "overwrite"),
        ("- --newick nowhere/t.nwk", FASTA, "no folder"),
    ],
    ids=lambda value: value[:24],
)
def test_a_mistake_exits_2_with_its_cause(arguments, stdin, message):
    outcome = run(*arguments.split(), stdin=stdin)
    assert (outcome.exit_code, outcome.stdout) == (2, "")
    assert message in outcome.stderr
