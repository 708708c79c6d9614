"""Each fast path against the plain definition, on the same weights or trees."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform
from trees_data import evolved, expression

import bootwise as bw
from bootwise.trees.alignment import read_alignment
from bootwise.trees.builders import Joining
from bootwise.trees.joining import shuffled
from bootwise.trees.sequence_distances import SequenceDistance
from bootwise.trees.table_distances import METRICS

seeds = st.integers(0, 2**32)


def plain_distance(letters, weights, i, j, model, complete):
    known = np.isin(letters, list("ACGT"))
    used = weights * (known.all(axis=0) if complete else known[i] & known[j])
    pairs = np.array(["".join(sorted(pair)) for pair in zip(letters[i], letters[j], strict=True)])
    p, p1, p2 = (
        used @ hit / used.sum() for hit in (letters[i] != letters[j], pairs == "AG", pairs == "CT")
    )
    q = p - p1 - p2
    a, c, g, t = (
        (letters == base).sum(axis=0) @ weights / (known.sum(axis=0) @ weights) for base in "ACGT"
    )
    r, y = a + g, c + t
    return {
        "p": p,
        "jc69": -3 / 4 * np.log(1 - 4 / 3 * p),
        "k80": -np.log((1 - 2 * (p1 + p2) - q) * np.sqrt(1 - 2 * q)) / 2,
        "tn93": -2 * a * g / r * np.log(1 - r * p1 / (2 * a * g) - q / (2 * r))
        - 2 * c * t / y * np.log(1 - y * p2 / (2 * c * t) - q / (2 * y))
        - 2 * (r * y - a * g * y / r - c * t * r / y) * np.log(1 - q / (2 * r * y)),
    }[model]


@pytest.mark.parametrize("model", ["p", "jc69", "k80", "tn93"])
@pytest.mark.parametrize(
    ("scale", "complete", "gaps"),
    [(1, False, 0.1), (1, True, 0.05), (0.37, False, 0.1), (999, False, 0)],
)
def test_sequence_distances(model, scale, complete, gaps):
    """With several tiles of sites; counts that fit 16 bits, fractions, and counts that do not."""
    alignment = read_alignment(evolved(5, 1800, change=0.08, gaps=gaps))
    letters, codon = alignment.letters.view("S1").astype("U1"), np.arange(1800) // 3
    weights = np.random.default_rng(0).poisson(size=(600, 3)) * scale
    measure = SequenceDistance(alignment.codes("dna"), codon, model, complete=complete)
    expected = [
        [plain_distance(letters, w, i, j, model, complete) for i, j in combinations(range(5), 2)]
        for w in weights[codon].T
    ]
    assert np.vstack(list(measure.of(weights))) == pytest.approx(np.array(expected), rel=1e-10)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("missing", [0, 0.2])
def test_table_distances(metric, missing):
    values = expression(40, 6, missing=missing).T + (1e6 if "correlation" in metric else 1)
    counts = np.random.default_rng(0).poisson(size=(40, 3))
    found = np.vstack(list(METRICS[metric](values, metric).of(counts)))
    for own, count in zip(found, counts.T, strict=True):
        for value, pair in zip(own, combinations(values.repeat(count, axis=1), 2), strict=True):
            both = np.array(pair)[:, ~np.isnan(pair).any(axis=0)]
            (plain,) = pdist(both, metric.removeprefix("abs-").replace("manhattan", "cityblock"))
            stretch = count.sum() / both.shape[1]
            expected = {
                "abs-correlation": 1 - abs(1 - plain),
                "euclidean": plain * stretch**0.5,
                "cityblock": plain * stretch,
                "manhattan": plain * stretch,
            }
            assert value == pytest.approx(expected.get(metric, plain), abs=1e-9)


@pytest.mark.parametrize(
    "method", ["single", "complete", "average", "weighted", "ward", "centroid", "median"]
)
@given(seed=seeds, size=st.integers(3, 70))
def test_linkages_are_scipys(method, seed, size):
    distances = pdist(np.random.default_rng(seed).normal(size=(size, 4)))
    found = Joining(method, tuple(range(size)), distances).linkage
    np.testing.assert_allclose(found, hierarchy.linkage(distances, method), rtol=1e-9)


def random_groups(rng, size):
    """The groups of a random rooted binary tree, single taxa included, and its Newick text."""
    nodes = [(frozenset([f"t{i}"]), f"t{i}") for i in range(size)]
    groups = [group for group, _ in nodes]
    while len(nodes) > 1:
        (a, left), (b, right) = (nodes.pop(rng.integers(len(nodes))) for _ in range(2))
        nodes.append((a | b, f"({left},{right})"))
        groups.append(a | b)
    return groups[:-1], nodes[0][1] + ";"


@given(seed=seeds, size=st.integers(3, 70))
def test_neighbour_joining_recovers_any_additive_tree(seed, size):
    rng, names = np.random.default_rng(seed), tuple(f"t{i}" for i in range(size))
    groups, _ = random_groups(rng, size)
    lengths = rng.uniform(0.1, 1, len(groups))
    below = np.array([[name in group for group in groups] for name in names])
    tree = Joining("nj", names, pdist(below * lengths, "cityblock")).tree
    expected = {}
    for group, length in zip(groups, lengths, strict=True):
        key = tree.taxa.canonical(tree.taxa.mask(group))
        expected[key] = expected.get(key, 0) + length
    assert tree.lengths == pytest.approx(expected)


def test_neighbour_joining_is_biopythons():
    from Bio.Phylo.TreeConstruction import DistanceMatrix, DistanceTreeConstructor

    names, distances = list("abcdefghijklm"), pdist(np.random.default_rng(0).random((13, 5)))
    rows = [row[: i + 1] for i, row in enumerate(squareform(distances).tolist())]
    theirs = DistanceTreeConstructor().nj(DistanceMatrix(names, rows))
    tree = Joining("nj", tuple(names), distances).tree
    for clade in list(theirs.find_clades())[1:]:
        mask = tree.taxa.mask(leaf.name for leaf in clade.get_terminals())
        assert tree.length(mask) == pytest.approx(clade.branch_length)


@pytest.mark.parametrize("rooted", [False, True])
@pytest.mark.parametrize("size", [6, 64, 65, 131])
def test_support_and_transfer_by_their_definitions(size, rooted):
    rng = np.random.default_rng(size)
    groups, texts = zip(*(random_groups(rng, size) for _ in range(5)), strict=True)
    result = bw.trees.support_from_trees(texts, texts[0], rooted=rooted)
    splits, transfer = result.splits, result.measure("transfer")
    assert len(splits) == size - (2 if rooted else 3)
    for group, support in splits.items():
        apart = [np.array([len(group ^ other) for other in own]) for own in groups]
        moves = np.array([(h if rooted else np.minimum(h, size - h)).min() for h in apart])
        assert support == np.mean(moves == 0)
        assert transfer[group] == pytest.approx(1 - moves.mean() / (len(group) - 1))
    assert splits.items() <= result.all_splits.items()
    assert sum(result.all_splits.values()) == pytest.approx(len(splits))


def test_every_order_of_the_taxa_is_equally_likely():
    from scipy.stats import chisquare

    orders = shuffled(np.uint64(1), 0, 24_000, np.arange(4))
    distinct, counts = np.unique(orders, axis=0, return_counts=True)
    assert (np.sort(distinct) == np.arange(4)).all()
    assert len(counts) == 24
    assert chisquare(counts).pvalue > 1e-4
