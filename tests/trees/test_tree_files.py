"""Alignments in, and Newick in and out."""

import gzip
import io
import shutil
import subprocess
import sys

import dendropy
import pandas as pd
import pytest
from Bio import Align, AlignIO, Phylo, SeqIO
from hypothesis import given
from hypothesis import strategies as st
from trees_data import as_fasta, evolved

import bootwise as bw
from bootwise.trees.alignment import read_alignment

SEQUENCES = evolved(6, 130, change=0.04, gaps=0.02)
FASTA = as_fasta(SEQUENCES)


def support(alignment, **options):
    return bw.trees.support(alignment, n_resamples=100, rng=1, **options)


def outcome(alignment, **options):
    tree = support(alignment, **options)
    return tree.all_splits, tree.lengths


def converted(form):
    text = io.StringIO()
    AlignIO.convert(io.StringIO(FASTA), "fasta", text, form, "DNA")
    return text.getvalue()


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "file.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


FILES = {
    **{form: converted(form) for form in ("fasta", "nexus", "clustal")},
    **{form: converted(form) for form in ("phylip", "phylip-relaxed", "phylip-sequential")},
    "one line each": "6 130\n\n" + "".join(f"{n}\t{s}\n" for n, s in SEQUENCES.items()),
    "wrapped": "6 130\n" + "".join(f"{n:10}{s[:70]}\n{s[70:]}\n" for n, s in SEQUENCES.items()),
    "lower-case RNA": as_fasta({n: s.lower().replace("t", "u") for n, s in SEQUENCES.items()}),
    "descriptions": as_fasta({f"{n} cytochrome b": s for n, s in SEQUENCES.items()}),
    "comments": "; aligned\n\n" + FASTA.replace("\n>", "\n\n; next\n>"),
    "Windows": ("\ufeff" + FASTA.replace("\n", "\r\n")).encode(),
    "NEXUS with its own signs": converted("nexus").replace("-", "."),
    "no-break spaces": converted("phylip-relaxed").replace(" ", "\N{NO-BREAK SPACE}"),
    "compressed": gzip.compress(FASTA.encode()),
    "old Mac": FASTA.replace("\n", "\r"),
    "UTF-16": FASTA.encode("utf-16"),
}


@pytest.mark.parametrize("form", FILES)
def test_every_file_gives_the_same_supports(form, saved):
    assert outcome(saved(FILES[form])) == outcome(SEQUENCES)


def test_every_object_gives_the_same_supports():
    for alignment in (
        AlignIO.read(io.StringIO(FASTA), "fasta"),
        Align.read(io.StringIO(FASTA), "fasta"),
        SeqIO.parse(io.StringIO(FASTA), "fasta"),
        SeqIO.to_dict(SeqIO.parse(io.StringIO(FASTA), "fasta")),
        {name: list(text) for name, text in SEQUENCES.items()},
        pd.Series(SEQUENCES),
        FASTA,
    ):
        assert outcome(alignment) == outcome(SEQUENCES)


def test_a_nexus_matrix_of_characters_with_uncertain_states():
    states = {
        name: text.translate(str.maketrans("ACGT", "0123")) for name, text in SEQUENCES.items()
    }
    matrix = "".join(f"{name} {text}\n" for name, text in states.items())
    matrix = matrix.replace("-", "(01)", 1).replace("-", "{12}", 1).replace("-", "?", 1)
    head = 'begin data; dimensions ntax=6 nchar=130; format datatype=standard symbols="0123";'
    assert outcome(f"#NEXUS\n{head}\nmatrix\n{matrix};\nend;") == outcome(SEQUENCES, distance="p")


@pytest.mark.parametrize("form", ["fasta", "nexus", "clustal", "phylip", "wrapped"])
@given(data=st.data())
def test_a_damaged_file_is_refused_or_keeps_its_other_sequences(form, data):
    text = FILES[form]
    start = data.draw(st.integers(0, len(text)))
    stop = start + data.draw(st.integers(0, 2))
    text = text[:start] + data.draw(st.text("A1é \n>;#[('-", max_size=2)) + text[stop:]
    try:
        alignment = read_alignment(text)
    except ValueError:
        return
    rows = {row.tobytes().decode() for row in alignment.letters}
    assert len(rows & set(SEQUENCES.values())) >= len(SEQUENCES) - 2


def test_titles_are_kept_where_first_words_repeat(saved):
    renamed = {f"Mus {name}": text for name, text in SEQUENCES.items()}
    path = saved(as_fasta(renamed))
    assert outcome(path) == outcome(AlignIO.read(path, "fasta")) == outcome(renamed)


@pytest.mark.parametrize("letters", ["NLEF?", "NLEFX", "0123-"])
def test_other_alphabets_count_mismatches(letters):
    """N is missing in DNA, but a residue in a protein."""
    table = str.maketrans("ACGT-", letters)
    other = {name: text.translate(table) for name, text in SEQUENCES.items()}
    assert outcome(other) == outcome(SEQUENCES, distance="p")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        *(
            (FILES[form].replace("t1", "t0"), "2 sequences are named 't0'")
            for form in ("fasta", "phylip", "clustal")
        ),
        (FILES["nexus"].replace("t1", "t0"), "t0"),
        (FASTA[:-5], "'t5' has 126 sites"),
        (FILES["one line each"][:-5], "'t5' has 126 sites"),
        (FILES["one line each"].replace("6 130", "7 130"), "promises 7 sequences"),
        (FILES["phylip-relaxed"].replace("t1", "Mus très petit"), "a name has a blank"),
        (FILES["nexus"][:-200], "as NEXUS"),
        ("#NEXUS\nbegin trees; tree t = (a,b,c); end;", "export them as Newick"),
        (">a\nAC\n>b\nAC\n", "at least 3 sequences, but found 2"),
        (">a\n>b\n>c\n", "at least 2 sites"),
        ("", "is empty"),
        ("x,y\n1,2\n", "starts with 'x,y'"),
        ("(a,b,c);", "holds trees"),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_faulty_files_are_refused_with_the_cause(content, message, saved):
    with pytest.raises(ValueError, match=message):
        support(saved(content))


def test_without_biopython_the_install_command_is_given(saved, monkeypatch):
    monkeypatch.setitem(sys.modules, "Bio", None)
    with pytest.raises(ImportError, match=r"bootwise\[trees\]"):
        support(saved(FASTA))


def by_biopython(text):
    for clade in Phylo.read(io.StringIO(text), "newick").get_nonterminals()[1:]:
        yield [leaf.name for leaf in clade.get_terminals()], clade.confidence


def by_dendropy(text):
    tree = dendropy.Tree.get(data=text, schema="newick")
    for node in tree.internal_nodes(exclude_seed_node=True):
        yield [leaf.taxon.label for leaf in node.leaf_iter()], float(node.label)


@given(
    endings=st.lists(st.text("a7 _'\"()[]:;,=&é/{}", max_size=5), min_size=6, max_size=6),
    outgroup=st.integers(0, 6),
)
def test_others_read_the_supports_on_the_right_edges(endings, outgroup):
    names = [f"{i}{ending}" for i, ending in enumerate(endings)]
    tree = support(dict(zip(names, SEQUENCES.values(), strict=True)))
    text = tree.to_newick(outgroup=names[outgroup : outgroup + 1])
    for read in (by_biopython, by_dendropy):
        found = list(read(text))
        assert len(found) == 3
        assert [label for _, label in found] == pytest.approx(
            [100 * tree.support(g) for g, _ in found]
        )
    assert bw.trees.support_from_trees(text, text).lengths == pytest.approx(tree.lengths)


APE = """
tree <- ape::read.tree(file("stdin"))
for (node in 2:tree$Nnode) cat(tree$node.label[node], ape::prop.part(tree)[[node]], "\\n")
writeLines(tree$tip.label)
"""


def has_ape():
    command = ["Rscript", "-e", "library(ape)"]
    return shutil.which("Rscript") and not subprocess.run(command, capture_output=True).returncode


@pytest.mark.parametrize("plain", [False, True])
def test_ape_reads_the_supports_on_the_right_edges(plain):
    if not has_ape():
        pytest.skip("needs R with ape")
    names = ["0", "1_a", "2 (b)", "3:c,d;", "4[e]", "5'f" if plain else '5"f']
    tree = support(dict(zip(names, SEQUENCES.values(), strict=True)))
    text = tree.to_newick(outgroup="0", plain_names=plain) + "\n"
    lines = subprocess.check_output(["Rscript", "-e", APE], input=text, text=True).splitlines()
    tips = [line if plain else line.strip("'") for line in lines[3:]]  # ape keeps the quotes
    assert sorted(tips) == (["0", "1_a", "2__b_", "3_c_d_", "4_e_", "5_f"] if plain else names)
    for label, *members in map(str.split, lines[:3]):
        group = [names[int(tips[int(tip) - 1][0])] for tip in members]
        assert float(label) == pytest.approx(100 * tree.support(group))


def test_plain_names_need_no_quotes():
    text = "(('O''Brien 1':1,x_y:2):3,c:4,d:5);"
    tree = bw.trees.support_from_trees(text, text)
    assert tree.to_newick() == "(c:4,d:5,('O''Brien 1':1,'x_y':2)100:3);"
    assert tree.to_newick(plain_names=True, percent=False) == "(c:4,d:5,(O_Brien_1:1,x_y:2)1:3);"
    with pytest.raises(ValueError, match="named 'a_b'"):
        bw.trees.support_from_trees("('a b',a_b,c);").to_newick(plain_names=True)


def test_an_outgroup_may_be_either_side_of_a_split():
    tree = bw.trees.support_from_trees(["((a,b),(c,d),(e,f));"] * 3 + ["((a,b),(c,d),e,f);"])
    assert tree.to_newick(outgroup=["e", "f"]) == "((e,f)75,(a,b)100,(c,d)100);"
    assert tree.to_newick(outgroup=list("abcd")) == "(((a,b)100,(c,d)100)75,e,f);"
    with pytest.raises(ValueError, match="No edge"):
        tree.to_newick(outgroup=["a", "c"])


def test_newick_as_other_programs_write_it(saved):
    text = "[&U] (\n(a:1e-2[&rate=1,x=(2)], 'b':[&y]2)95/88:0.5 ,\n(c:1,d:1)'n 1':.25):0.0;\n"
    plain = "((a:0.01,b:2):0.75,c:1,d:1)"
    expected = bw.trees.support_from_trees(plain, plain).lengths
    for source in (text, saved(text), Phylo.read(io.StringIO(plain), "newick")):
        assert bw.trees.support_from_trees(source, source).lengths == expected


def test_a_biopython_tree_without_lengths_gets_none():
    text = "((a,'b c'),d,(e,f));"
    given = Phylo.read(io.StringIO(text), "newick")
    for source in (given, given.root):
        tree = bw.trees.support_from_trees(source, source)
        assert tree.to_newick() == "(d,(a,'b c')100,(e,f)100);"
        assert not tree.unresolved


def test_blank_lines_and_last_comments_are_no_trees():
    assert bw.trees.support_from_trees(["(a,b,c);\n", "\n", "(a,b,c);[end]"]).n_resamples == 2


def test_a_deep_tree_needs_no_recursion():
    text = "(" * 1500 + "t" + "".join(f",t{i})" for i in range(1500)) + ";"
    again = bw.trees.support_from_trees(text, text, rooted=True).to_newick()
    assert bw.trees.support_from_trees([text, again], text, rooted=True).n_topologies == 1


@given(st.data())
def test_damaged_newick_is_refused_or_read_as_it_is_written_back(data):
    text = "((a:1,'b c':2e-1)9[x]:1,c,((d,e),f));"
    start = data.draw(st.integers(1, len(text)))
    stop = data.draw(st.integers(start, start + 3))
    text = text[:start] + data.draw(st.text("(),:;'[] g1", max_size=2)) + text[stop:]
    try:
        tree = bw.trees.support_from_trees(text, text)
    except ValueError:
        return
    again = tree.to_newick()
    assert bw.trees.support_from_trees(again, again).splits == tree.splits


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(a,b,c);(a,b,d);", "Tree 2 has 'd'"),
        (["(a,b,c,d);(a,b,c,d);", "(a,b,c)"], "Tree 3 lacks 'd'"),
        ("(a,b,c);(a,a,b,c);", "named 'a'"),
        ("(a,b,c);(a,(b,c", "Tree 2 "),
        ("(a,b,c)\n(a,b,c)", "not valid Newick at '\\('"),
        ("(a,,c);", "not valid"),
        ("(a:x,b,c);", "not valid"),
        ("(a,'b,c);", "not valid"),
        ([], "no trees"),
    ],
)
def test_faulty_newick_is_refused(text, message):
    with pytest.raises(ValueError, match=message):
        bw.trees.support_from_trees(text)
