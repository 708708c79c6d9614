"""Invert tail probabilities, for many rows at once."""

from collections.abc import Callable

import numpy as np
from scipy import special

from bootwise.arrays import Floats, Ints

Tail = Callable[[Floats, Ints], Floats]
Transform = Callable[[Floats], Floats]


def unbounded_scale(support: tuple[float, float]) -> tuple[Transform, Transform]:
    """A rising map from the support to all numbers, and its inverse."""
    low, high = support
    if np.isinf(low) and np.isinf(high):
        return np.positive, np.positive
    if np.isinf(high):
        return lambda y: np.log(y - low), lambda u: low + np.exp(u)
    if np.isinf(low):
        return lambda y: -np.log(high - y), lambda u: high - np.exp(-u)
    width = high - low
    return lambda y: special.logit((y - low) / width), lambda u: low + width * special.expit(u)


def _bracket(excess: Tail, start: Floats, step: Floats) -> tuple[Floats, Floats]:
    """Points below and at or above the root of each rising function."""
    near, step = start.copy(), step.copy()
    rising = excess(start, np.arange(len(start))) < 0
    step[~rising] *= -1
    far, active = near + step, np.arange(len(start))
    while len(active):
        short = (excess(far[active], active) < 0) == rising[active]
        active = active[short & np.isfinite(far[active])]
        step[active] *= 3
        near[active] = far[active]
        far[active] += step[active]
    return np.minimum(near, far), np.maximum(near, far)


def continuous_quantiles(
    tail: Tail,
    probability: Floats,
    rows: Ints,
    upper: bool,
    guess: tuple[Floats, Floats],
    support: tuple[float, float],
) -> Floats:
    from scipy.optimize.elementwise import find_root

    forward, back = unbounded_scale(support)
    start, unit = forward(guess[0]), guess[1]
    if np.isfinite(support).any():
        start = np.where(np.isfinite(start), start, np.nan_to_num(np.log(unit)))
        unit = np.full(len(rows), 0.25)

    def excess(u: Floats, chosen: Ints) -> Floats:
        """Relative, so that a far tail is found as exactly as the middle."""
        own, goal = tail(back(start[chosen] + unit[chosen] * u), rows[chosen]), probability[chosen]
        return (goal - own if upper else own - goal) / (own + goal)

    low, high = _bracket(excess, np.zeros(len(rows)), np.ones(len(rows)))
    tolerances = {"xatol": 1e-11, "xrtol": 1e-13, "fatol": 1e-13}
    root = find_root(excess, (low, high), args=(np.arange(len(rows)),), tolerances=tolerances).x
    return back(start + unit * np.where(np.isfinite(root), root, low + high))


def count_quantiles(
    tail: Tail,
    probability: Floats,
    rows: Ints,
    upper: bool,
    guess: tuple[Floats, Floats],
    support: tuple[float, float],
) -> Floats:
    """The least whole number whose lower tail reaches the probability, or upper tail is within."""

    def excess(y: Floats, chosen: Ints) -> Floats:
        own, goal = tail(y, rows[chosen]), probability[chosen]
        return (goal - own if upper else own - goal) + 1e-13 * goal  # a tie counts as reached

    low, high = _bracket(excess, np.clip(np.floor(guess[0]), *support), np.ceil(guess[1]))
    while True:
        middle = np.floor(low / 2 + high / 2)
        active = np.flatnonzero((middle > low) & (middle < high))
        if not len(active):
            return high
        reached = excess(middle[active], active) >= 0
        high[active[reached]], low[active[~reached]] = (
            middle[active[reached]],
            middle[active[~reached]],
        )
