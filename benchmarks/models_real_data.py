"""Which predictor is best on real data? Fit random subsets of public tables, and score the rest.

Each table is FOLDER/name.csv, with numeric columns and the response in `y`;
docs/prediction-studies.md says where each comes from.

Usage: python benchmarks/models_real_data.py FOLDER [subsets] [family ...]
"""

from timing import print_header, print_row  # isort: skip

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import bootwise as bw

SETTINGS = [
    ("engel", "gaussian", (20, 80)),
    ("airquality", "gaussian", (20, 60)),
    ("cats", "gaussian", (20, 80)),
    ("engel", "gamma", (20, 80)),
    ("airquality", "gamma", (20, 60)),
    ("cats", "gamma", (20, 80)),
    ("birthwt", "binomial", (40, 120)),
    ("urine", "binomial", (30, 55)),
    ("anes96", "binomial", (50, 200)),
    ("quine", "poisson", (35, 100)),
    ("randhie", "poisson", (40, 200)),
    ("quine", "negative_binomial", (35, 100)),
    ("randhie", "negative_binomial", (40, 200)),
]
PREDICTORS = ("bayes", "plugin", "bootstrap", "expansion", "auto")
MOST_SCORED = 300


def scores_of_a_subset(x, y, family, n, rng):
    """Mean log scores; NaN for a predictor that does not exist because the subset is separated."""
    while True:
        train, test = np.split(rng.permutation(len(y))[: n + MOST_SCORED], [n])
        try:
            model = bw.fit((x[train], y[train]), family=family)
            break
        except ValueError:  # collinear columns, or a negative binomial level of all zeros
            continue
    scores, seed = dict.fromkeys(PREDICTORS, np.nan), int(rng.integers(2**32))
    for name in PREDICTORS if model.has_maximum else ("bayes", "auto"):
        predictor = model.predictor(name, rng=seed, n_jobs=1, progress=False)
        scores[name] = predictor.predict(x[test]).logpdf(y[test]).mean()
    return scores


def main(folder, n_subsets, families):
    titles = "data", "family", "N", "separated", *PREDICTORS, "auto less best rival"
    print_header(*titles, text_columns=2)
    for number, (name, family, sizes) in enumerate(SETTINGS):
        if families and family not in families:
            continue
        table = pd.read_csv(folder / f"{name}.csv")
        x, y = table.drop(columns="y").to_numpy(float), table["y"].to_numpy()
        x = np.log(x) if (name, family) == ("engel", "gamma") else x
        for n in sizes:
            rng = np.random.default_rng([number, n])
            scores = pd.DataFrame(
                scores_of_a_subset(x, y, family, n, rng) for _ in range(n_subsets)
            )
            gains = scores.sub(scores["bayes"], axis=0)
            leads = scores[["plugin", "bayes", "bootstrap"]].rsub(scores["auto"], axis=0)
            columns = [*(gains[own] for own in PREDICTORS[1:]), leads[leads.mean().idxmin()]]
            cells = (f"{own.mean():+.3f} ({own.sem():.3f})" for own in columns)
            separated = scores["plugin"].isna().sum()
            print_row(name, family, n, separated, f"{scores['bayes'].mean():.3f}", *cells)


if __name__ == "__main__":
    warnings.simplefilter("ignore", bw.BootstrapWarning)
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 20, sys.argv[3:])
