"""The histogram of replicates."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes

from bootwise.arrays import Floats
from bootwise.plots import canvas

_MOST_BINS = 60


def histogram(
    ax: Axes | None,
    ordered: Floats,
    *,
    centre: float,
    spread: float,
    limits: Sequence[float],
    legends: tuple[str | None, str, str],
    title: str,
    xlabel: str,
) -> Axes:
    """Sorted values under a normal curve. `legends` name the centre, the curve and the limits."""
    ax = canvas.axes(ax)
    finite = [limit for limit in limits if np.isfinite(limit)]
    edges = _edges(ordered[np.isfinite(ordered)], [centre, *finite])
    counts = np.histogram(ordered, edges)[0]
    ax.stairs(counts / (len(ordered) * np.diff(edges)), edges, fill=True, color=canvas.BARS)
    if legends[0] is not None:
        ax.axvline(centre, color=canvas.ESTIMATE, label=legends[0])
    for number, limit in enumerate(finite):
        ax.axvline(limit, color=canvas.LIMIT, ls="--", label=None if number else legends[2])
    if 0 < spread < np.inf:
        x = np.linspace(
            min(edges[0], centre - 3 * spread), max(edges[-1], centre + 3 * spread), 300
        )
        density = np.exp(-(((x - centre) / spread) ** 2) / 2) / (spread * np.sqrt(2 * np.pi))
        ax.plot(x, density, color=canvas.CURVE, label=legends[1])
    if ordered[0] == ordered[-1]:
        ax.margins(x=20 if np.ptp([centre, *finite]) == 0 else 0.05)
    beyond = len(ordered) - counts.sum()
    xlabel += f" ({beyond:,} beyond the axis)" if beyond else ""
    return canvas.finish(ax, title, xlabel, "density")


def _edges(ordered: Floats, marks: Sequence[float]) -> Floats:
    """Bins that leave out wild values, and do not beat against a lattice of values."""
    near, far = ordered[len(ordered) // 50], ordered[-1 - len(ordered) // 50]
    low, high = min(near - (far - near), *marks), max(far + (far - near), *marks)
    shown = ordered[(ordered >= low) & (ordered <= high)] if far > near else ordered
    span = shown[-1] - shown[0]
    if span == 0:
        return shown[0] + np.array([-0.005, 0.005]) * (max(np.ptp(marks), abs(shown[0])) or 1)
    gaps = np.diff(shown)
    step = gaps[gaps > 1e-9 * span].min()
    width = span / min(_MOST_BINS, max(10, int(np.sqrt(len(shown)))))
    width = step * np.ceil(width / step)
    return np.asarray(shown[0] - step / 2 + width * np.arange(int((span + step / 2) / width) + 2))


def updating(
    ax: Axes | None,
    theta: Floats,
    densities: Mapping[str, Floats],
    limits: Sequence[float],
    *,
    legend: str,
    xlabel: str,
) -> Axes:
    """The "prior", the "likelihood" and the "posterior", with the last shaded between limits."""
    ax = canvas.axes(ax)
    styles = {"prior": (canvas.LIMIT, ":"), "likelihood": (canvas.ESTIMATE, "--")}
    for name, density in densities.items():
        color, dashes = styles.get(name, (canvas.CURVE, "-"))
        ax.plot(theta, density, color=color, ls=dashes, label=name)
    inside = ((theta >= limits[0]) & (theta <= limits[1])).tolist()
    ax.fill_between(theta, densities["posterior"], where=inside, color=canvas.BARS, label=legend)
    ax.set_ylim(0, 1.15 * max(densities["posterior"].max(), densities["likelihood"].max()))
    return canvas.finish(ax, "Prior, implied likelihood and posterior", xlabel, "density")
