"""A confidence interval, and the settings that ask for one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, Self

import numpy as np

from bootwise.arrays import Floats, read_only
from bootwise.inference.labels import Labels
from bootwise.inference.limits import Limits
from bootwise.messages import choose, listing

# The finite limits under each alternative: the lower is -1 and the upper 1.
SIDES = {"two-sided": (-1, 1), "less": (1,), "greater": (-1,)}


def check_alternative(alternative: Any) -> str:
    return choose("alternative", alternative, SIDES)


@dataclass(frozen=True)
class Tails:
    level: float
    alternative: str
    common_tail: float | None = None  # of each limit, where intervals hold simultaneously

    @classmethod
    def of_interval(cls, interval: "ConfidenceInterval") -> "Tails":
        common = 0.0 if interval.simultaneous else None
        return cls(interval.confidence_level, interval.alternative, common)

    @classmethod
    def of(cls, confidence_level: Any, alternative: Any) -> "Tails":
        if not isinstance(confidence_level, Real):
            raise TypeError(
                f"confidence_level must be a number such as 0.95, not {confidence_level!r}."
            )
        level = float(confidence_level)
        if not 0 < level < 1:
            nearest = level / 100 if 1 < level < 100 else 0.95
            raise ValueError(
                f"confidence_level must be between 0 and 1, not {level:g}. "
                f"Did you mean {nearest:g}?"
            )
        return cls(level, check_alternative(alternative))

    @cached_property
    def alpha(self) -> Floats:
        """The probability below each finite limit."""
        sides = SIDES[self.alternative]
        tail = self.common_tail or (1 - self.level) / len(sides)
        return np.array([tail if side < 0 else 1 - tail for side in sides])

    @property
    def details(self) -> dict[str, Any]:
        return {
            "confidence_level": self.level,
            "alternative": self.alternative,
            "simultaneous": self.common_tail is not None,
        }

    def open(self, values: Floats) -> tuple[float, float]:
        """The limits at `alpha`, with infinity on a side that was not asked for."""
        low = -np.inf if self.alternative == "less" else float(values[0])
        return low, np.inf if self.alternative == "greater" else float(values[-1])

    def ends(self, limits: Limits | None) -> tuple[float, float]:
        if limits is None:
            return np.nan, np.nan
        low, high = self.open(limits.at(self.alpha))
        if not low <= high:
            raise ValueError(
                f"The {limits.method} interval is undefined at this level: the sample is too "
                "small or too skewed for it. Use method='auto'."
            )
        return low, high

    def __str__(self) -> str:
        side = {"two-sided": "interval", "less": "upper bound", "greater": "lower bound"}
        joint = "simultaneous " * (self.common_tail is not None)
        return f"{100 * self.level:.10g}% {joint}{side[self.alternative]}"


class ConfidenceInterval(tuple[Any, Any]):
    """``(low, high)``: numbers for a single number, arrays for several components.

    Attributes
    ----------
    low, high : float or ndarray
    confidence_level : float
    alternative : str
    simultaneous : bool
    method : str or tuple of str
        The method used, one for each component. Never ``"auto"``, but what it chose.
    notes : tuple of str
        What to know when reading the limits.
    """

    confidence_level: float
    alternative: str
    simultaneous: bool
    method: Any
    notes: tuple[str, ...]

    @classmethod
    def create(cls, low: Any, high: Any, **details: Any) -> Self:
        interval = cls((low, high))
        interval.__dict__.update(details)
        return interval

    @property
    def low(self) -> Any:
        return self[0]

    @property
    def high(self) -> Any:
        return self[1]

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError("An interval cannot be changed.")

    def __repr__(self) -> str:
        details = {"low": self.low, "high": self.high} | self.__dict__
        shown = (f"{name}={value!r}" for name, value in details.items() if name != "notes")
        return f"{type(self).__name__}({', '.join(shown)})"


def shaped(values: Sequence[Any], labels: Labels) -> Any:
    """One value for a single number; otherwise an array, or a tuple of text."""
    if not labels.levels:
        return values[0]
    return tuple(values) if isinstance(values[0], str) else read_only(np.array(values))


def pooled(findings: Sequence[Sequence[str]], labels: Labels) -> list[str]:
    """One message for each kind of finding, naming the components that it concerns."""
    kinds: dict[str, list[tuple[int, str]]] = {}
    for position, own in enumerate(findings):
        for kind, text in {_kind(text): text for text in own}.items():
            kinds.setdefault(kind, []).append((position, text))
    if not labels.levels:
        return [found[0][1] for found in kinds.values()]
    messages = []
    for (first, text), *rest in kinds.values():
        others = listing((labels.names[position] for position, _ in rest), most=3)
        messages.append(f"{labels.names[first]!r}: {text}" + f" Likewise {others}." * bool(rest))
    return messages


def interval_details(
    limits: Sequence[Limits | None], tails: Tails, labels: Labels
) -> tuple[dict[str, Any], list[str]]:
    """The arguments of `ConfidenceInterval.create`, and the notes that deserve a warning."""
    low, high = zip(*map(tails.ends, limits), strict=True)
    alpha = tails.alpha
    cautions = [[] if each is None else each.cautions(alpha) for each in limits]
    notes = [() if each is None else each.notes for each in limits]
    warnings, remarks = pooled(cautions, labels), pooled(notes, labels)
    details = {
        "low": shaped(low, labels),
        "high": shaped(high, labels),
        **tails.details,
        "method": shaped(["none" if each is None else each.method for each in limits], labels),
        "notes": (*warnings, *remarks),
    }
    return details, warnings


def _kind(text: str) -> str:
    """Messages that differ only in their figures are of one kind."""
    return "".join(filter(str.isalpha, text))
