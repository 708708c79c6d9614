"""The package as a whole: what importing costs, and which way imports run."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import bootwise as bw

PACKAGE = Path(bw.__file__).parent
# Each layer may import those before it. Names in one set do not import each other.
LAYERS = [
    {"arrays", "compiled", "messages"},
    {"data", "datasets"},
    {"plots"},
    {"schemes"},
    {"stats"},
    {"engine"},
    {"inference"},
    {"assembly"},
    {"streaming"},
    {"api", "out_of_bag", "regions", "wild"},
    {"curves", "models", "trees"},
    {"families", "sklearn"},
    {"cli"},
    {"__init__", "__main__"},
]
RANK = {name: rank for rank, names in enumerate(LAYERS) for name in names}


def imported_layers(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            for alias in node.names:
                package, layer, *_ = f"{node.module}.{alias.name}".split(".")
                if package == "bootwise":
                    yield layer


def test_imports_run_one_way():
    for file in PACKAGE.rglob("*.py"):
        own = file.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for layer in imported_layers(file):
            assert layer == own or RANK[layer] < RANK[own], f"{file} imports {layer}"


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("", {"numba", "scipy", "narwhals"}),
        ("str(bw.bootstrap([1, 2, 4, 9], 'mean'))", {"pandas", "matplotlib", "scipy.stats"}),
    ],
)
def test_libraries_load_only_when_needed(code, absent):
    script = f"import sys, bootwise as bw\n{code}\nprint(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "bootwise" in loaded
    assert absent.isdisjoint(loaded)


def test_every_public_name_is_documented():
    assert all(getattr(bw, name).__doc__ for name in bw.__all__)
