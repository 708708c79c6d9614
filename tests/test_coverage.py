"""A seeded slice of the coverage study."""

import numpy as np
import pandas as pd
import pytest
from coverage_settings import SETTINGS
from coverage_study import cell

TRIALS = 500
ALLOWANCE = 3.5  # standard errors


def coverage(cells, trials):
    table = pd.concat(cell(number, size, trials, with_scipy=False) for number, size in cells)
    return table.pivot(index=["setting", "size"], columns="method", values="coverage")


def noise(percent, trials):
    return ALLOWANCE * np.sqrt(percent * (100 - percent) / trials)


def test_the_core_settings():
    core = [
        (i, size) for i, each in enumerate(SETTINGS) if each.group == "core" for size in each.sizes
    ]
    table = coverage(core, TRIALS)
    assert (
        94 - noise(94, TRIALS * len(core)) < table.auto.mean() < 95 + noise(95, TRIALS * len(core))
    )
    assert table.auto.min() > 90 - noise(90, TRIALS)
    assert abs(table.auto.mean() - 95) < abs(table.bca.mean() - 95) / 2


@pytest.mark.parametrize(
    "group", ["quantile", "other laws", "counts", "contrasts", "designs", "functions"]
)
def test_the_smallest_samples_of_the_other_settings(group):
    cells = [(i, each.sizes[0]) for i, each in enumerate(SETTINGS) if each.group == group]
    trials = 250
    table = coverage(cells, trials)
    assert table.auto.mean() > 93 - noise(93, trials * len(cells))
    assert table.auto.mean() > table.bca.mean()
