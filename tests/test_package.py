"""The package as a whole: what importing costs, and which way imports run."""

import ast
import re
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
        if isinstance(node, ast.Import | ast.ImportFrom):
            origin = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                package, *path = (origin + alias.name).split(".")
                if package == "bootwise" and path:
                    yield path[0]


def test_imports_run_one_way():
    for file in PACKAGE.rglob("*.py"):
        own = file.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for layer in imported_layers(file):
            assert layer == own or RANK[layer] < RANK[own], f"{file} imports {layer}"


def test_the_architecture_page_lists_the_layers_in_order():
    page = (Path(__file__).parents[1] / "docs" / "architecture.md").read_text(encoding="utf-8")
    cells = re.findall(r"^\| (`.*?) \|", page, re.M)
    listed = [name for cell in cells for name in re.findall(r"`(\w+)/?`", cell)]
    assert sorted(listed) == sorted(RANK.keys() - LAYERS[-1])
    assert listed == sorted(listed, key=RANK.get)


def test_private_names_stay_in_their_own_file():
    for file in PACKAGE.rglob("*.py"):
        text = file.read_text(encoding="utf-8")
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.ImportFrom):
                assert not any(alias.name.startswith("_") for alias in node.names), file
            elif isinstance(node, ast.Attribute) and re.match("_[a-z]", node.attr):
                is_own = re.search(rf"(def |self\.|^ +){node.attr}\b", text, re.M)
                assert is_own or ast.unparse(node.value) in ("os", "sys"), f"{file}: {node.attr}"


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
