"""How sure is the clade 9-10 in the malaria tree of Efron, Halloran and Holmes (1996)?

Usage: python examples/malaria.py ALIGNMENT.fasta [PICTURE.png]

The alignment has 11 Plasmodium species, whose names end in their numbers. Efron's "The Bootstrap,
and Bayes Too" finds the clade in 96.5% of 200 resamples, and corrects that to 93.8%. It names
neither the distance nor the linkage: the choices below reproduce both figures within their Monte
Carlo error.
"""

import re
import sys

import numpy as np
from Bio import AlignIO

import bootwise as bw

# A transition, A-G or C-T, is a shorter step than a transversion.
CODES = {"A": 1, "G": 2, "C": 5, "T": 6}


def main(path, picture=None):
    alignment = AlignIO.read(path, "fasta")
    table = np.array([[CODES.get(base, np.nan) for base in each.seq.upper()] for each in alignment])
    table = table[:, np.ptp(table, axis=0) > 0]  # the 221 sites that vary and have no gap
    names = [each.id for each in alignment]
    tree = bw.trees.cluster_support(
        table,
        objects="rows",
        names=names,
        metric="euclidean",
        linkage="complete",
        n_resamples=10_000,
        rng=1,
    )
    print(tree)
    clade = [name for name in names if re.search(r"\D(9|10)$", name)]
    print(f"\nThe clade {' + '.join(clade)}")
    for method in ("first-level", "two-level", "au"):
        print(tree.confidence(clade, method))
    if picture:
        tree.plot().figure.savefig(picture, dpi=150)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
