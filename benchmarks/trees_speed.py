"""Time tree and cluster support beside the peers: one thread, CPU time, 1000 resamples.

Usage: python benchmarks/trees_speed.py [ALIGNMENT.fasta | TABLE.csv | TAXAxSITES]...
       python benchmarks/trees_speed.py large | start

Needs quicktree, and Rscript with ape, phangorn and pvclust, on the path. A slow peer runs
fewer resamples, and its time is scaled up. "z" is the largest difference between its supports and
ours, in standard errors. Each time is the best of three runs; Biopython, far behind, runs once.
"""

from timing import timed  # isort: skip

import io
import math
import os
import resource
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from Bio import AlignIO, Phylo
from trees_data import as_fasta, evolved, expression

import bootwise as bw

RESAMPLES = 1000
R_SCRIPT = Path(__file__).with_name("trees_peers.R")
SIMULATED = ("15x1000", "50x3000", "table")
PEER_SLOWDOWN, PEER_SECONDS = 100, 2  # to guess how many resamples a peer does in a few seconds


def timed_process(command, repeats=1, **environment):
    run = partial(subprocess.check_output, command, text=True, env=os.environ | environment)
    return timed(run, repeats=repeats)


def ours(call):
    def run():
        result = call(n_resamples=RESAMPLES, rng=1, n_jobs=1)
        assert result.splits  # they are counted on first use
        return result

    run()
    return timed(run, repeats=3)


def with_r(peer, path, count):
    lines = subprocess.check_output(["Rscript", R_SCRIPT, peer, path, str(count)], text=True)
    seconds, *rows = (line.split("\t") for line in lines.splitlines())
    return float(seconds[0]), {frozenset(names): float(share) for share, *names in rows}


def with_quicktree(path, count):
    stockholm = Path(path).with_suffix(".sto")
    AlignIO.convert(path, "fasta", stockholm, "stockholm")
    seconds, text = timed_process(["quicktree", "-boot", str(count), stockholm])
    clades = Phylo.read(io.StringIO(text.replace("\n", "")), "newick").get_nonterminals()[1:]
    return seconds, {
        frozenset(leaf.name for leaf in clade.get_terminals()): clade.confidence / 100
        for clade in clades
    }


def with_skbio(path, count):
    """It has no bootstrap, so this is the loop a user writes. Counting splits is not timed."""
    from skbio import DNA, TabularMSA
    from skbio.alignment import align_dists
    from skbio.tree import nj

    records, rng = AlignIO.read(path, "fasta"), np.random.default_rng(1)
    letters = np.array([np.frombuffer(bytes(each.seq).upper(), np.uint8) for each in records])

    def tree():
        drawn = letters[:, rng.integers(letters.shape[1], size=letters.shape[1])]
        rows = zip(np.ascontiguousarray(drawn), records, strict=True)
        sequences = [DNA(row, {"id": each.id}, validate=False) for row, each in rows]
        return nj(align_dists(TabularMSA(sequences, minter="id"), "k2p", shared_by_all=False))

    tree()
    seconds, trees = timed(lambda: [tree() for _ in range(count)], repeats=1)
    return seconds, bw.trees.support_from_trees([str(each) for each in trees]).splits


def with_biopython(path, count):
    from Bio.Phylo.Consensus import bootstrap_trees
    from Bio.Phylo.TreeConstruction import DistanceCalculator, DistanceTreeConstructor

    builder = DistanceTreeConstructor(DistanceCalculator("identity"), "nj")
    alignment = AlignIO.read(path, "fasta")
    return timed(lambda: list(bootstrap_trees(alignment, count, builder)), repeats=1)[0], {}


# Each with our options for the same job, and its share of the resamples.
N_IS_A_STATE = {"distance": "p", "alphabet": "discrete"}
PEERS = {
    "ape": (partial(with_r, "ape"), {"distance": "k80"}, 1),
    "phangorn": (partial(with_r, "phangorn"), {"distance": "p"}, 1),
    "quicktree": (with_quicktree, N_IS_A_STATE, 1),
    "scikit-bio": (with_skbio, {"distance": "k80"}, 0.5),
    "Biopython": (with_biopython, N_IS_A_STATE, 0.01),
}


def compare(job, peer, run, share, own_seconds, result):
    count = share * RESAMPLES * min(1, PEER_SECONDS / (PEER_SLOWDOWN * own_seconds))
    count = max(1, round(count))
    runs = (run(count) for _ in range(1 if peer == "Biopython" else 3))
    seconds, supports = min(runs, key=lambda each: each[0])
    z = [math.nan]
    for group, theirs in supports.items():
        own = result.support(group)
        pooled = (own * RESAMPLES + theirs * count + 2) / (RESAMPLES + count + 4)
        z.append(abs(own - theirs) / math.sqrt(pooled * (1 - pooled) * (1 / count + 1 / RESAMPLES)))
    seconds *= RESAMPLES / count
    print(
        f"{job:24} {peer:11} {count:5} {seconds:9.2f} {own_seconds:9.4f} "
        f"{seconds / own_seconds:7.0f} {np.fmax.reduce(z):5.1f}",
        flush=True,
    )


def alignment_job(job, path):
    for peer, (run, options, share) in PEERS.items():
        own = ours(partial(bw.trees.support, path, **options))
        compare(job, peer, partial(run, path), share, *own)


def table_job(job, path):
    own = ours(partial(bw.trees.cluster_support, pd.read_csv(path, index_col=0)))
    compare(job, "pvclust", partial(with_r, "pvclust", path), 5, *own)


def large():
    sequences = evolved(500, 20_000, change=0.01, gaps=0.01)
    seconds, _ = timed(
        lambda: bw.trees.support(sequences, rng=1, n_jobs=1, progress=True).splits, repeats=1
    )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"500 taxa x 20,000 sites: {seconds:.0f} s, {peak:.2f} GB at most")


def start():
    """Whole processes, with their imports, and the first run with its compilation."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "alignment.fasta")
        command = [sys.executable, "-m", "bootwise", "tree", path, "--jobs", "1"]
        own = partial(timed_process, command, NUMBA_CACHE_DIR=folder)
        ape = partial(timed_process, ["Rscript", R_SCRIPT, "ape", path, str(RESAMPLES)])
        for size in ((15, 1000), (50, 3000)):
            path.write_text(as_fasta(evolved(*size)))
            first, later, peer = own()[0], own(3)[0], ape(3)[0]
            print(f"{size}: bootwise {first:.2f} s at first, then {later:.2f} s; ape {peer:.2f} s")


def main(jobs):
    print(f"{'':24} {'peer':11} {'ran':>5} {'peer s':>9} {'our s':>9} {'ratio':>7} {'z':>5}")
    with TemporaryDirectory() as folder:
        for job in jobs:
            name, path = Path(job).name, Path(folder, "alignment.fasta")
            if job == "table":
                job = Path(folder, "table.csv")
                pd.DataFrame(expression(916, 73, missing=0.02)).add_prefix("c").to_csv(job)
            if str(job).endswith(".csv"):
                table_job(name, job)
                continue
            is_file = Path(job).is_file()
            sizes = () if is_file else map(int, job.split("x"))
            path.write_text(Path(job).read_text() if is_file else as_fasta(evolved(*sizes)))
            alignment_job(name, path)


if __name__ == "__main__":
    if sys.argv[1:] == ["large"]:
        large()
    elif sys.argv[1:] == ["start"]:
        start()
    else:
        main(sys.argv[1:] or SIMULATED)
