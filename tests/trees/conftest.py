import json

import pytest


@pytest.fixture(scope="session")
def known(shared):
    """Values from ape, phangorn, pvclust and closed forms."""
    return json.loads((shared / "reference" / "trees.json").read_text())


@pytest.fixture(scope="session")
def folder(shared):
    return shared / "data" / "trees"
