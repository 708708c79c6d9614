import runpy
from pathlib import Path

import pytest
from matplotlib import pyplot

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.mark.parametrize(
    ("name", "panels", "text"),
    [
        ("cd4", 6, "normal theory, standard error 0.116"),
        ("cholesterol", 4, "95% simultaneous band"),
    ],
)
def test_the_figures_are_drawn(name, panels, text):
    figure = runpy.run_path(str(EXAMPLES / f"{name}_figures.py"))["draw"]()
    assert [ax.has_data() for ax in figure.axes] == [True] * panels
    assert any(text in ax.get_legend_handles_labels()[1] for ax in figure.axes)
    pyplot.close(figure)
