import json
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

matplotlib.use("agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of reference values and data beside the checkout."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs ../shared")
    return folder


@pytest.fixture(scope="session")
def reference(shared):
    return json.loads((shared / "reference" / "inference.json").read_text())


@pytest.fixture(scope="session")
def orthodont(shared):
    """The design, the response and the clusters of the reference regression."""
    frame = pd.read_csv(shared / "data" / "orthodont.csv")
    design = np.c_[np.ones(len(frame)), frame.age, frame.sex == "Male"]
    return design, frame.distance.to_numpy(), frame.subject.to_numpy()
