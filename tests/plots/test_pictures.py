import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from support import boot, quiet

import bootwise as bw

pytestmark = quiet


@pytest.fixture
def ax():
    axes = Figure().add_subplot()
    yield axes
    axes.figure.draw_without_rendering()


@pytest.fixture(scope="module")
def result():
    return boot(bw.datasets.cd4(), "corr")


def vertical_lines(ax):
    return [line.get_xdata()[0] for line in ax.lines if len(line.get_xdata()) == 2]


def test_histogram_marks_the_estimate_and_limits(result, ax):
    assert result.plot(ax, confidence_level=0.9, method="bca") is ax
    assert vertical_lines(ax) == [result.estimate, *result.confidence_interval(0.9, "bca")]
    heights, edges, _ = ax.patches[0].get_data()
    assert heights @ np.diff(edges) == pytest.approx(1, abs=0.002)


def test_makes_its_own_axes(result):
    pyplot.close(figure := result.plot().figure)
    assert len(figure.axes) == 1


def test_studentized_marks_the_percentiles_that_give_the_limits(result, ax):
    high, low = vertical_lines(result.plot(ax, kind="studentized"))
    limits = np.arctanh(result.confidence_interval()) - np.arctanh(result.estimate)
    assert limits[0] / high == pytest.approx(limits[1] / low)


def test_methods_side_by_side(result, ax):
    lines = {line.get_label(): line for line in result.plot(ax, kind="methods").lines}
    for method in ("standard", "bca", "abc", "studentized"):
        assert lines[method].get_ydata()[40] == pytest.approx(
            result.confidence_interval(0.9, method).low
        )


def test_forest_shows_each_interval_and_keeps_labels_as_text(ax):
    labels = [r"$\nonsense{$", "b"] * 10
    result = boot(np.arange(20.0), "mean", by=labels)
    segments = result.plot(ax).collections[0].get_segments()
    assert pytest.approx(np.array(result.confidence_interval())) == np.array(segments)[:, :, 0].T
    assert ax.get_yticklabels()[0].get_text() == labels[0]
    with pytest.raises(ValueError, match="Choose it first"):
        result.plot(kind="histogram")


@pytest.mark.parametrize("kind", ["histogram", "methods", "forest"])
@pytest.mark.parametrize(
    ("data", "statistic"),
    [([4, 4, 4], "mean"), ([0] * 30, "mean"), ([1, 2, 5], "max"), ([1, 2, 3, 4, np.inf], "median")],
)
def test_awkward_results_still_draw(ax, kind, data, statistic):
    assert np.isfinite(boot(data, statistic).plot(ax, kind=kind).axis()).all()


@pytest.mark.parametrize("layout", [None, "constrained"])
@pytest.mark.parametrize("kind", ["histogram", "methods"])
def test_the_legend_stays_on_the_page_of_given_axes(result, kind, layout):
    figure = Figure(layout=layout)
    legend = result.plot(figure.add_subplot(), kind=kind).get_legend()
    figure.draw_without_rendering()
    assert all(figure.bbox.contains(*corner) for corner in legend.get_window_extent().corners())
