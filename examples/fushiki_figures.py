"""Redraw Figures 1 to 3 of Fushiki (2005): how much less risk the bootstrap has than Bayes.

python examples/fushiki_figures.py [--trials 10000] [--plot fushiki.png]
"""

import argparse
import os
import time
from concurrent.futures import ProcessPoolExecutor

import matplotlib.pyplot as plt
import numpy as np
from scipy import stats

import bootwise as bw

SIZES = (20, 50, 100, 200)
NORMAL, GAMMA = bw.families.Gaussian(sigma=1), bw.families.Gamma(shape=2)
LINE = bw.families.Gaussian(sigma=0.1)


def power(exponent):
    return stats.uniform(), lambda x: stats.norm(x**exponent, 0.1)


# Each panel's title, its true law, and the wrong model that is fitted.
PANELS = {
    "1a": ("true sd 0.5, model's 1", stats.norm(0, 0.5), NORMAL),
    "1b": ("true sd 1.5, model's 1", stats.norm(0, 1.5), NORMAL),
    "2a": ("lognormal(0.5, 0.3), gamma model", stats.lognorm(0.3, scale=np.exp(0.5)), GAMMA),
    "2b": ("lognormal(0.3, 0.5), gamma model", stats.lognorm(0.5, scale=np.exp(0.3)), GAMMA),
    "3a": ("true curve x^0.5, model ax", power(0.5), LINE),
    "3b": ("true curve x^1.5, model ax", power(1.5), LINE),
}
POINTS = [(panel, n) for panel in PANELS for n in SIZES]


def simulate(panel, n, n_trials, predictors=("bayes", "bootstrap")):
    _, truth, family = PANELS[panel]
    intercept = family is not LINE
    return bw.simulate_risk(
        truth, family, n, predictors, n_trials=n_trials, intercept=intercept, rng=n, progress=False
    )


def draw(risks):
    figure, axes = plt.subplots(3, 2, figsize=(9, 9), layout="constrained")
    for ax, (panel, (title, *_)) in zip(axes.flat, PANELS.items(), strict=True):
        gains = [risks[panel, n].difference("bayes", "bootstrap") for n in SIZES]
        sizes = np.linspace(SIZES[0], SIZES[-1], 100)
        ax.plot(sizes, gains[0].theory * SIZES[0] / sizes, color="0.5", label="Theorem 3")
        errors = [2 * gain.standard_error for gain in gains]
        values = [gain.value for gain in gains]
        ax.errorbar(SIZES, values, errors, fmt="o", ms=4, label="simulated, with 2 standard errors")
        ax.set(title=f"{panel}: {title}", xlabel="N", ylabel="risk: Bayes less bootstrap")
        ax.set_ylim(bottom=0)
    figure.axes[0].legend(frameon=False)
    return figure


def sketch():
    """The six panels from few training sets, in a few seconds."""
    return draw({point: simulate(*point, 200) for point in POINTS})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=10_000, help="training sets for each point")
    parser.add_argument("--plot", default="fushiki.png")
    options = parser.parse_args()
    with ProcessPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        futures = {point: pool.submit(simulate, *point, options.trials) for point in POINTS}
        risks = {point: future.result() for point, future in futures.items()}
    print("N x (risk of Bayes - risk of the bootstrap), with standard errors")
    print("panel", *(f"{f'N = {n}':>16}" for n in SIZES), "   limit")
    for panel in PANELS:
        gains = {n: risks[panel, n].difference("bayes", "bootstrap") for n in SIZES}
        cells = (
            f"  {n * own.value:.4f} ({n * own.standard_error:.4f})" for n, own in gains.items()
        )
        print(f"{panel:5}", "".join(cells), f"  {SIZES[0] * gains[SIZES[0]].theory:.4f}")
    draw(risks).savefig(options.plot, dpi=110)
    spent = os.times().children_user + os.times().children_system + time.process_time()
    print(f"{spent:.0f} s of processor time")


if __name__ == "__main__":
    main()
