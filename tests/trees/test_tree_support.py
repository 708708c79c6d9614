"""What the entry points promise."""

import math
import pickle
from itertools import permutations

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib import pyplot
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform
from trees_data import evolved, expression

import bootwise as bw

SEQUENCES = evolved(8, 120, change=0.03)
TABLE = pd.DataFrame(expression(30, 6), columns=list("abcdef"))


def support(alignment=SEQUENCES, **options):
    return bw.trees.support(alignment, **{"n_resamples": 200, "rng": 1} | options)


def clusters(table=TABLE, **options):
    return bw.trees.cluster_support(table, **{"n_resamples": 200, "rng": 1} | options)


def near(share, count):
    return pytest.approx(share, abs=4 * math.sqrt(share * (1 - share) / count))


def mismatches(letters):
    return (letters[:, None] != letters).mean(axis=-1)


@pytest.mark.parametrize("builder", ["nj", "upgma", "single", "ward"])
@pytest.mark.filterwarnings("ignore:Resamples of only 2 blocks")
@pytest.mark.parametrize("block", ["site", 60])
def test_identical_sequences_get_chance_support(builder, block):
    """Two blocks give only three different resamples, and ties must still fall every way."""
    copies = dict.fromkeys("abc", SEQUENCES["t0"]) | {n: SEQUENCES[n] for n in ("t5", "t6", "t7")}
    tree = support(copies, builder=builder, block=block, n_resamples=3000)
    together = tree.support(["a", "b", "c"])
    assert together > 0.7
    (tied,) = tree.unresolved
    assert tied < set("abc")
    for pair in ("ab", "ac", "bc"):
        assert tree.support(list(pair)) == near(together / 3, 3000)
        for method in ("au", "two-level"):
            with pytest.warns(bw.BootstrapWarning, match="Only a tie"):
                assert tree.confidence(list(pair), method).confidence == tree.support(list(pair))
    assert "Only a tie" in str(tree)
    assert len(tree.consensus("greedy").unresolved) == 1


def test_a_group_that_parts_identical_sequences_is_marked_on_an_edge_with_length():
    sites = ["c"] * 7 + ["d"] * 11 + [""] * 100
    tree = support({name: ["AG"[name in site] for site in sites] for name in "abcd"})
    (group,) = tree.splits
    assert tree.lengths[group] > 0
    assert tree.unresolved == {group}


def test_a_fragment_that_matches_several_sequences_makes_no_tie():
    sites = ["ab"] * 9 + ["de"] * 9 + ["ac"] * 2 + [""] * 40
    sequences = {name: ["AG"[name in site] for site in sites] for name in "abcde"}
    tree = support(sequences | {"x": "-" * 20 + "A" * 40}, distance="p")
    assert tree.splits
    assert not tree.unresolved


def test_tied_distances_get_chance_support():
    def equal(letters):
        return 0.1 * (1 - np.eye(4))

    tree = support(dict.fromkeys("abcd", "ACGT"), distance=equal, n_resamples=1500)
    assert list(tree.all_splits.values()) == [near(1 / 3, 1500)] * 3
    assert tree.consensus().splits == {}


def test_rounding_breaks_no_tie():
    """The p distances fit a tree in which a, b and c meet at one node, but only to rounding."""
    sites = ["c"] * 7 + ["def"] * 20 + ["ef"] * 9 + [""] * 264
    sequences = {name: ["AG"[name in site] for site in sites] for name in "abcdef"}
    tree = support(sequences, distance="p", n_resamples=3000)
    assert [tree.support(list(pair)) for pair in ("ab", "ac", "bc")] == [near(1 / 3, 3000)] * 3

    evenly_spaced = pd.DataFrame([[0.1, 0.2, 0.3]] * 20, columns=list("abc"))
    result = clusters(evenly_spaced, metric="euclidean", n_resamples=3000, au=False)
    assert result.support(["a", "b"]) == near(1 / 2, 3000)


@pytest.mark.parametrize("metric", ["correlation", "euclidean"])
def test_identical_columns_get_chance_support(metric):
    result = clusters(TABLE.assign(g=TABLE.a, h=TABLE.a), metric=metric, n_resamples=3000, au=False)
    assert [result.support(list(pair)) for pair in ("ag", "ah", "gh")] == [near(1 / 3, 3000)] * 3


def test_support_is_the_exact_chance_of_drawing_a_site():
    """One site of 50 makes the group; without it, the three trees tie."""
    sequences = {name: first + "A" * 49 for name, first in zip("abcd", "CCTT", strict=True)}
    missed = (1 - 1 / 50) ** 50
    assert support(sequences, n_resamples=5000).splits == {
        frozenset("ab"): near(1 - 2 / 3 * missed, 5000)
    }


@pytest.mark.parametrize(
    "block", ["codon", 3, np.arange(360) // 3, {k: range(3 * k, 3 * k + 3) for k in range(120)}]
)
def test_blocks_are_drawn_whole(block):
    tripled = {name: "".join(3 * base for base in text) for name, text in SEQUENCES.items()}
    assert support(tripled, block=block).all_splits == support().all_splits


def test_your_function_sees_whole_codons():
    seen = []
    sequences = {"a": "ACGTTA", "b": "ACCTTA", "c": "ACGTTT"}
    support(
        sequences, block="codon", distance=lambda x: seen.append("".join(x[0])) or mismatches(x)
    )
    assert set(seen) == {"ACGACG", "ACGTTA", "TTATTA"}


def test_the_seed_alone_decides():
    tree = support(n_resamples=700, n_jobs=1)
    others = [
        support(n_resamples=700, n_jobs=2),
        support(dict(reversed(SEQUENCES.items())), n_resamples=700),
    ]
    for other in others:
        assert other.all_splits == tree.all_splits
        assert other.measure("au") == tree.measure("au")
    assert np.array_equal(support(n_resamples=33)._forest.parents, tree._forest.parents[:33])
    assert support(n_resamples=700, rng=2).all_splits != tree.all_splits
    fresh = support(rng=None)
    assert support(rng=fresh.seed).all_splits == fresh.all_splits


def test_your_own_distance_and_builder_agree_with_the_built_in():
    assert support(distance=mismatches).all_splits == support(distance="p").all_splits
    own = clusters(metric=lambda x: pdist(x, "correlation"), au=False)
    assert own.all_splits == clusters().all_splits
    own = clusters(linkage=lambda d, names: hierarchy.average(squareform(d)), au=False)
    assert own.rooted
    assert own.all_splits == clusters().all_splits
    assert own.lengths == pytest.approx(clusters().lengths)


def test_two_levels_from_copied_rows_agree_with_fractional_weights():
    options = {"n_resamples": 600, "au": False}
    exact = clusters(**options)
    group = min(exact.splits, key=lambda group: abs(exact.splits[group] - 0.8))
    copied = clusters(metric=lambda x: pdist(x, "correlation"), **options).confidence(group)
    found = exact.confidence(group)
    assert copied.confidence == pytest.approx(found.confidence, abs=4 * found.monte_carlo_error)


def test_a_builder_from_sequences():
    def builder(sequences):
        return bw.trees.support(sequences, n_resamples=2, rng=1).to_newick()

    far_apart = evolved(6, 600, change=0.02)
    own = support(far_apart, distance=None, builder=builder, n_resamples=30)
    assert own.splits == support(far_apart, n_resamples=30).splits


def test_a_builder_that_follows_the_order_of_the_taxa_gets_no_support():
    tree = support(builder=lambda d, n: f"(({n[0]},{n[1]}),{','.join(n[2:])});", n_resamples=1000)
    assert tree.splits == {frozenset({"t0", "t1"}): near(1 / 28, 1000)}


def test_a_group_never_seen_is_zero():
    sequences = {name: base * 9 + "ACGT" * 9 for name, base in zip("abcd", "AAGG", strict=True)}
    tree = support(sequences, tree="((a,c),b,d);")
    assert tree.splits == {frozenset("ac"): 0.0}
    assert (
        tree.to_newick() == tree.to_newick("au") == tree.to_newick("two-level") == "(b,d,(a,c)0);"
    )
    assert tree.support(["c", "d"]) == 1
    with pytest.warns(bw.BootstrapWarning, match="No resample is outside"):
        assert math.isnan(tree.confidence(["a", "b"]).confidence)


def test_all_trees_on_five_taxa():
    trees = [f"(({a},{b}),{c},({d},{e}));" for a, b, c, d, e in permutations("abcde")]
    result = bw.trees.support_from_trees(trees)
    assert result.n_topologies == 15
    assert list(result.all_splits.values()) == [3 / 15] * 10
    assert result.splits == {}
    assert len(result.consensus("greedy").splits) == 2


def test_rerooted_copies_are_one_tree():
    trees = "(((a,b),c),(d,e)); (a,(b,(c,(e,d)))); (d,e,((c),(b,a))); ((((d,e),c),b),a);"
    unrooted, rooted = (bw.trees.support_from_trees(trees, rooted=each) for each in (False, True))
    assert unrooted.n_topologies == 1
    assert unrooted.all_splits == {frozenset("ab"): 1, frozenset("de"): 1}
    assert (rooted.n_topologies, rooted.support(list("abc"))) == (3, 0.5)


def test_exactly_half_is_no_majority():
    result = bw.trees.support_from_trees(["((a,b),c,d);", "((a,c),b,d);"])
    assert result.splits == {}
    assert "no groups" in str(result)


def test_three_taxa_have_no_split_and_one_clade():
    three = dict(list(SEQUENCES.items())[:3])
    tree = support(three)
    assert tree.splits == tree.measure("au") == tree.measure("transfer") == tree.all_splits == {}
    assert len(tree.to_frame()) == 0
    assert len(support(three, builder="upgma").splits) == 1


def test_every_kind_of_table_gives_the_same_clusters():
    table = TABLE.mask(np.eye(30, 6, dtype=bool))
    before, expected = table.copy(), clusters(table)
    polars = clusters(pl.from_pandas(table))
    for other in (
        polars,
        clusters(table.astype("Float64")),
        clusters(table.T, objects="rows"),
        clusters(table.to_numpy(), names=list("abcdef")),
        clusters(table.to_dict("list")),
    ):
        assert other.to_dict() == expected.to_dict()
    assert isinstance(polars.to_frame(), pl.DataFrame)
    assert "Clusters of columns" in str(expected)
    assert "30 rows" in str(expected)
    pd.testing.assert_frame_equal(table, before)
    np.testing.assert_allclose(expected.linkage, hierarchy.average(squareform(1 - table.corr())))


@pytest.mark.parametrize("scale", [1e-200, 1e200])
@pytest.mark.parametrize("metric", ["euclidean", "correlation"])
def test_the_unit_of_measurement_does_not_matter(scale, metric):
    options = {"metric": metric, "linkage": "ward", "au": False}
    assert clusters(TABLE * scale, **options).all_splits == clusters(**options).all_splits


def test_resamples_with_an_undefined_distance_are_counted():
    rare = TABLE.assign(g=[1.0, 2.0] + [0.1] * 28)
    with pytest.warns(bw.BootstrapWarning, match="gave no tree.*between 'g' and"):
        result = clusters(rare, n_resamples=2000)
    assert result.n_failed / 2000 == near((28 / 30) ** 30, 2000)
    assert sum(result.all_splits.values()) == pytest.approx(5)
    assert "undefined distance left out" in str(result)
    with pytest.raises(ValueError, match="of 200 resamples gave no tree"):
        clusters(pd.DataFrame(np.eye(30, 6)))


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"t3": "ACGT"}, {}, "'t3' has 4 sites but 't0' has 120"),
        ({"t3": "-" * 120}, {}, "between 't3' and 't0' is undefined .one of 7"),
        ({"t3": "-" * 120}, {"gaps": "complete"}, "Every site has a gap"),
        ({"t3": "A" * 119 + "E"}, {}, "'t3' has 'E' at site 120"),
        ({"t3": "A" * 119 + "."}, {}, "A dot can mean"),
        ({"t3": "A" * 119 + "\N{EN DASH}"}, {}, "'t3' has '.' at site 120"),
        ({"t3": None}, {}, "'t3' must be text"),
        ({}, {"block": 121}, "block of 121 sites does not fit an alignment of 120"),
        ({}, {"block": 120}, "at least 2 blocks"),
        ({}, {"block": [range(50), range(50, 120)]}, "a dict from genes"),
        ({}, {"block": [1, 2] * 59 + [np.nan] * 2}, "Site 119 .* no label"),
        ({}, {"block": ["x", "y", None] * 40}, "Site 3 .* no label"),
        ({}, {"block": [1, 2]}, "one label for each of the 120 sites"),
        ({}, {"block": {"x": range(70), "y": range(60, 120)}}, "'x' and 'y' overlap"),
        ({}, {"block": {"x": range(50), "y": range(60, 120)}}, "Site 51"),
        ({}, {"block": {"x": range(50), "y": range(50, 121)}}, "'y' reaches beyond"),
        ({}, {"distance": "k08"}, "Did you mean 'k80'"),
        ({}, {"distance": "k80", "alphabet": "protein"}, "for DNA and RNA"),
        ({}, {"distance": lambda x: np.ones(3)}, "8 by 8 matrix"),
        ({}, {"distance": lambda x: np.tri(8)}, "symmetric"),
        ({}, {"distance": None}, "builder function of your own"),
        ({}, {"builder": lambda d, names: "(t0,t1,t2);"}, "builder's tree lacks 't3'"),
        ({}, {"rooted": True}, "builds an unrooted tree"),
        ({}, {"tree": "(t0,t1,x);"}, "The tree has 'x'"),
        ({}, {"n_resamples": 10**13}, "would not fit in memory"),
    ],
)
def test_mistakes_in_an_alignment_are_named(change, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        support(SEQUENCES | change, **options)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (TABLE[["a", "b"]], "at least 3 columns, but found 2"),
        (TABLE.assign(gene="x"), "'gene' does not hold numbers"),
        (TABLE.assign(g=0.1), "between 'g' and 'a' is undefined"),
        (TABLE.assign(g=np.nan), "'g' has no values"),
        (TABLE.assign(g=np.inf), "'g' has an infinite value"),
        (TABLE.rename(columns={"b": "a"}), "'a'"),
        (dict(TABLE) | {"g": TABLE.a[::-1]}, "'g' have different pandas indexes"),
        (dict(TABLE) | {"g": [1, 2]}, "'g' has 2"),
        (np.zeros((3, 6000)), "objects='rows'"),
    ],
)
def test_mistakes_in_a_table_are_named(table, message):
    with pytest.raises((ValueError, TypeError), match=message):
        clusters(table)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_frame_of_letters_is_refused(frame):
    with pytest.raises(TypeError, match="its rows or its columns"):
        support(frame({name: list(letters) for name, letters in SEQUENCES.items()}))


def test_a_number_can_name_the_outgroup():
    assert support(dict(enumerate(SEQUENCES.values()))).to_newick(outgroup=3).startswith("(3:")


def test_mistakes_in_a_question_are_named():
    tree = support()
    with pytest.raises(ValueError, match=r"Unknown taxon 'T1'\. Did you mean 't1'"):
        tree.support(["t0", "T1"])
    with pytest.raises(ValueError, match="in every tree"):
        tree.support("t0")
    with pytest.raises(ValueError, match="needs new resamples"):
        bw.trees.support_from_trees("((a,b),c,d);").measure("au")
    assert not hasattr(tree, "linkage")


def test_the_picture_has_each_support_beside_its_own_taxa():
    result = clusters(TABLE.rename(columns={"a": r"$\bad$"}))
    ax = result.plot(measures="support")
    ax.figure.canvas.draw()
    names = {
        row: each.get_text()
        for row, each in zip(ax.get_yticks(), ax.get_yticklabels(), strict=True)
    }
    heights = sorted(result.linkage[:-1, 2])
    labels = sorted(ax.texts, key=lambda text: text.xy[0])
    assert [text.xy[0] for text in labels] == pytest.approx(heights)
    for text, (group, share) in zip(
        labels,
        sorted(result.splits.items(), key=lambda each: height_of(result, each[0])),
        strict=True,
    ):
        rows = [row for row, name in names.items() if name in group]
        assert max(rows) - min(rows) == len(group) - 1
        assert min(rows) < text.xy[1] < max(rows)
        assert text.get_text() == f"{100 * share:.0f}"
    pyplot.close(ax.figure)


def test_the_scale_has_no_negative_lengths():
    ax = support().plot(measures=["support", "transfer"])
    ax.figure.canvas.draw()
    assert ax.get_xticks().min() == 0
    pyplot.close(ax.figure)


def height_of(result, group):
    members = [result.taxa.index(name) for name in group]
    return squareform(hierarchy.cophenet(result.linkage))[np.ix_(members, members)].max()


def test_few_genes_get_a_warning():
    with pytest.warns(bw.BootstrapWarning, match="only 2 genes"):
        support(block={"x": range(50), "y": range(50, 120)})


def test_a_result_can_be_saved():
    result = clusters()
    assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()


def test_names_stay_text():
    names = ["<b>", "\x1b[2J", "c", "d"]
    tree = support(dict(zip(names, SEQUENCES.values(), strict=False)), builder="upgma")
    assert "<b>" not in tree._repr_html_()
    assert "\x1b" not in str(tree) + tree.to_newick()
