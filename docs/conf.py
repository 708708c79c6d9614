"""Settings of the manual's site, which `make docs` builds."""

import sys
from pathlib import Path

import bootwise

sys.path.insert(0, str(Path(__file__).parents[1] / "examples"))

project, release = "bootwise", bootwise.__version__
extensions = [
    "matplotlib.sphinxext.plot_directive",
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
]
html_theme, html_show_copyright = "furo", False
default_role = "code"
myst_heading_anchors = 3
autodoc_default_options = {"members": True}
autodoc_member_order, autodoc_typehints = "bysource", "none"
plot_formats, plot_html_show_formats = [("png", 90)], False
plot_html_show_source_link = False
