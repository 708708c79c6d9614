import contextlib
import json
import logging
import os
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


@pytest.fixture(scope="session")
def local_cluster():
    """Two worker processes on loopback, which are started again when they die."""
    from distributed import Client, LocalCluster

    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            worker_dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def kill_a_worker(tmp_path):
    """A function that kills the first worker to call it, and the file that then exists."""
    marker, caller = tmp_path / "killed", os.getpid()

    def kill():
        if os.getpid() != caller:
            with contextlib.suppress(FileExistsError):
                marker.touch(exist_ok=False)
                os._exit(1)

    return kill, marker
