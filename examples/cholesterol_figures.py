"""Efron's four figures on the decrease in cholesterol against compliance.

Usage: python examples/cholesterol_figures.py [picture]
"""

import sys

from matplotlib import pyplot as plt

import bootwise as bw


def draw():
    result = bw.bootstrap(bw.datasets.cholesterol(), bw.curves.smoothing_spline(df=7), rng=1)
    figure, axes = plt.subplots(2, 2, figsize=(12, 9), layout="constrained")
    for ax, kind in zip(axes.flat, ("curve", "replicates", "error", "bagged"), strict=True):
        result.plot(ax, kind=kind)
    return figure


if __name__ == "__main__":
    draw().savefig(sys.argv[1] if len(sys.argv) > 1 else "cholesterol.png", dpi=90)
