"""Efron's six figures on the correlation of the CD4 counts.

Usage: python examples/cd4_figures.py [picture]
"""

import sys

import numpy as np
from matplotlib import pyplot as plt
from scipy import stats
from scipy.special import gammaln, hyp2f1

import bootwise as bw


def normal_theory_density(r, rho, n):
    """Of the correlation of n bivariate normal pairs (Hotelling 1953)."""
    scale = (n - 2) * np.exp(gammaln(n - 1) - gammaln(n - 0.5)) / np.sqrt(2 * np.pi)
    shape = (1 - rho**2) ** ((n - 1) / 2) * (1 - r**2) ** ((n - 4) / 2) / (1 - rho * r) ** (n - 1.5)
    return scale * shape * hyp2f1(0.5, 0.5, n - 0.5, (1 + rho * r) / 2)


def draw():
    cd4 = bw.datasets.cd4()
    result = bw.bootstrap(cd4, "corr", rng=1)
    figure, axes = plt.subplots(3, 2, figsize=(12, 13), layout="constrained")
    scatter, histogram, beside, studentized, together, bayes = axes.flat

    scatter.plot(cd4.baseline, cd4.oneyear, "o")
    scatter.set(xlabel="baseline", ylabel="one year")
    scatter.set_title(f"CD4 counts of {len(cd4)} patients: correlation {result.estimate:.3f}")

    r = np.linspace(-1, 1, 2001)
    density = normal_theory_density(r, result.estimate, len(cd4))
    error = (1 - result.estimate**2) / np.sqrt(len(cd4) - 3)  # the textbook approximation
    label = f"bootstrap, standard error {result.standard_error:.3f}"
    histogram.hist(result.replicates, 60, density=True, color="0.8", label=label)
    histogram.plot(r, density, label=f"normal theory, standard error {error:.3f}")
    histogram.set(xlim=(0.2, 1), xlabel="correlation", ylabel="density")
    histogram.set_title("Replicates under the normal-theory density")
    histogram.legend()

    beside.hist(result.replicates, 60, density=True, color="0.8")
    for height, method in ((1, "standard"), (2, "bca")):
        low, high = result.confidence_interval(0.90, method)
        beside.plot(
            [low, high], [height] * 2, "|-", ms=12, label=f"{method}: {low:.2f} to {high:.2f}"
        )
    beside.set(xlim=(0.2, 1), xlabel="correlation", ylabel="density")
    beside.set_title("90% intervals: BCa follows the skewness")
    beside.legend()

    result.plot(studentized, kind="studentized", confidence_level=0.90)
    result.plot(together, kind="methods", method="bca")
    result.posterior(stats.norm(0.5, 0.1)).plot(bayes, confidence_level=0.90)
    return figure


if __name__ == "__main__":
    draw().savefig(sys.argv[1] if len(sys.argv) > 1 else "cd4.png", dpi=90)
