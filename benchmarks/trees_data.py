"""Simulated alignments and tables, for benchmarks and tests."""

import numpy as np


def evolved(n_taxa, n_sites, seed=0, change=0.02, gaps=0.0):
    """DNA from a random tree, with a share `change` of sites hit on an average edge."""
    rng = np.random.default_rng(seed)
    lineages = [rng.integers(4, size=n_sites, dtype=np.uint8)]
    while len(lineages) < n_taxa:
        parent = lineages.pop(rng.integers(len(lineages)))
        for _ in range(2):
            hit = rng.random(n_sites) < change * rng.exponential()
            # In the order AGCT, flipping the low bit is a transition.
            lineages.append(parent ^ hit * rng.choice(np.uint8([1, 1, 1, 1, 2, 3]), n_sites))
    letters = np.frombuffer(b"AGCT", np.uint8)[np.array(lineages)]
    letters[rng.random(letters.shape, np.float32) < gaps] = ord("-")
    return {f"t{i}": row.tobytes().decode() for i, row in enumerate(letters)}


def expression(n_features, n_objects, seed=0, missing=0.0):
    """table[feature, object], with the objects in loose families."""
    rng = np.random.default_rng(seed)
    families = rng.normal(size=(n_features, max(2, n_objects // 5)))
    table = families[:, rng.integers(families.shape[1], size=n_objects)]
    table = table + rng.normal(size=table.shape) * rng.uniform(0.5, 2, n_objects)
    table[rng.random(table.shape) < missing] = np.nan
    return table


def as_fasta(sequences):
    return "".join(f">{name}\n{sequence}\n" for name, sequence in sequences.items())
