"""Against ape, hclust and pvclust, on published data."""

import re
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

import bootwise as bw
from bootwise.inference.regions import RegionConfidence, au_fit
from bootwise.trees.alignment import read_alignment


def distances(alignment, case):
    """The matrix that a builder is handed, as a frame."""
    seen = []

    def builder(matrix, names):
        seen.append(pd.DataFrame(matrix, names, names))
        return f"({','.join(names)});"

    options = {"distance": case["distance"], "gaps": case["gaps"], "n_resamples": 2, "rng": 1}
    bw.trees.support(alignment, builder=builder, **options)
    return seen[0]


@pytest.fixture(scope="module")
def malaria(folder):
    alignment = read_alignment(folder / "malaria_221.fasta")
    codes = np.zeros(128)
    codes[list(b"AGCT")] = 1, 2, 5, 6
    return pd.DataFrame(codes[alignment.letters].T, columns=alignment.names)


def test_distances(known, folder):
    for case in known["distances"]["cases"]:
        found = distances(folder / case["file"], case)
        assert found.sum().sum() / 2 == pytest.approx(case["sum_upper_triangle"], abs=1e-9)
        for first, second, distance in case["entries"]:
            assert found.loc[first, second] == pytest.approx(distance, abs=1e-9)


def test_ambiguity_codes_count_as_missing(known):
    entry = known["distances_with_ambiguity_codes"]
    for case in entry["cases"]:
        found = squareform(distances(entry["sequences"], case))
        assert found == pytest.approx(case["ab_ac_ad_bc_bd_cd"], abs=1e-9)


@pytest.mark.parametrize("number", range(8))
def test_trees_and_supports(known, folder, number):
    case = known["trees"]["cases"][number]
    options = {"distance": case["distance"], "gaps": case["gaps"], "builder": case["method"]}
    tree = bw.trees.support(folder / case["file"], **options, n_resamples=2000, rng=1)
    splits, lengths = tree.splits, tree.lengths
    assert tree.rooted == case["rooted"]
    assert set(splits) == {frozenset(group["taxa"]) for group in case["groups"]}
    assert sum(lengths.values()) == pytest.approx(case["total_length"], abs=1e-9)
    for group in case["groups"]:
        taxa = frozenset(group["taxa"])
        assert lengths[taxa] == pytest.approx(group["length"], abs=1e-9)
        assert splits[taxa] == pytest.approx(group["support"], abs=group["tolerance"])


def test_linkage_heights(known, malaria):
    for name, heights in known["linkage_heights"].items():
        if name == "source":
            continue
        # R applies these two to the distances as given, and SciPy to their squares.
        power = 2 if name in ("centroid", "median") else 1
        result = bw.trees.cluster_support(
            malaria,
            metric=lambda x, k=power: pdist(x) ** (1 / k),
            linkage=name,
            n_resamples=2,
            au=False,
        )
        assert result.linkage[:, 2] ** power == pytest.approx(heights, abs=1e-9)


def test_supports_from_a_file_of_trees(known, folder):
    entry = known["given_trees"]
    result = bw.trees.support_from_trees(folder / entry["trees"], folder / entry["reference_tree"])

    def expected(key, field="count", scale=100):
        return pytest.approx({frozenset(each["taxa"]): each[field] / scale for each in entry[key]})

    assert result.splits == expected("reference_splits")
    assert result.measure("transfer") == expected("reference_splits", "tbe", 1)
    assert result.all_splits == expected("all_splits")
    assert result.consensus().splits == expected("majority_splits")
    assert result.consensus("strict").splits == expected("strict_splits")
    assert result.n_topologies == entry["n_distinct_topologies"]


def test_saturation_is_counted_or_refused(known, folder):
    path, entry = folder / "malaria_221.fasta", known["saturation"]
    with pytest.warns(bw.BootstrapWarning, match="of 2,000 resamples gave no tree"):
        tree = bw.trees.support(path, distance="k80", n_resamples=2000, rng=1)
    share = pytest.approx(entry["share"]["k80"], abs=entry["tolerance_at_B2000"])
    assert tree.n_failed / 2000 == share
    assert max(tree.splits.values()) > 1 - entry["share"]["k80"] / 2  # they lower no share
    with pytest.raises(ValueError, match=r"tn93 distance between 'P\w+' and 'P\w+' is undefined"):
        bw.trees.support(path, distance="tn93")


def test_the_au_fit_on_pvclusts_counts(known):
    sizes, plain = np.array(known["lung"]["sizes"]), RegionConfidence(0.5, 0.1, "", 0.5, 1000)
    for cluster in known["lung"]["clusters"]:
        fit = au_fit(plain, sizes / 916, np.array(cluster["counts"]), np.full(10, 1000))
        assert fit.confidence == pytest.approx(cluster["au"], abs=1e-6)
        if cluster["se_au"] == 0:
            assert "not a fit" in fit.notes[0]
            continue
        assert fit.monte_carlo_error == pytest.approx(cluster["se_au"], abs=1e-6)
        expected = [cluster[key] for key in ("v", "c", "bp_fitted", "si", "pchi")]
        assert list(fit.details.values()) == pytest.approx(expected, abs=1e-6)


def test_lung(known, folder):
    result = bw.trees.cluster_support(pd.read_csv(folder / "lung.csv", index_col=0), rng=1)
    clusters, splits, au = known["lung"]["clusters"], result.splits, result.measure("au")
    assert result.linkage[:-1, 2] == pytest.approx([each["height"] for each in clusters], abs=1e-9)
    for cluster in clusters:
        members = frozenset(cluster["members"])
        assert splits[members] == pytest.approx(cluster["bp_raw"], abs=cluster["tolerance_bp_raw"])
        if cluster["tolerance_au"] is not None:
            assert au[members] == pytest.approx(cluster["au"], abs=cluster["tolerance_au"])


def test_malaria(known, malaria):
    entry, options = known["malaria"], {"metric": "euclidean", "linkage": "complete", "au": False}
    tree = bw.trees.cluster_support(malaria, **options, n_resamples=2000, rng=1)
    for clade in entry["clades"]:
        assert tree.support(clade["taxa"]) == pytest.approx(
            clade["support"], abs=clade["tolerance"]
        )
    found = tree.confidence(["Pcy9", "Pvi10"])
    mean, sd = entry["two_level"]["mean"], entry["two_level"]["sd_of_one_run"]
    assert found.confidence == pytest.approx(mean["confidence"], abs=4 * sd["confidence"])
    key = "a_of_mean_direction"
    assert found.details["a"] == pytest.approx(mean[key], abs=4 * sd[key])
    assert found.monte_carlo_error == pytest.approx(sd["confidence"], rel=0.5)


def test_the_malaria_example(known, folder, capsys):
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "malaria.py"))
    example["main"](folder / "malaria_1620.fasta")
    printed = capsys.readouterr().out
    found = re.findall(r"Confidence \(\S+\): (\S+) ± (\S+)", printed)
    entry = known["malaria"]
    expected = (
        entry["clades"][0]["support"],
        entry["two_level"]["mean"]["confidence"],
        entry["au"]["au"],
    )
    assert "221 columns" in printed
    for (value, error), right in zip(found, expected, strict=True):
        assert float(value) == pytest.approx(right, abs=4 * float(error) + 0.001)
