"""From what the user passed as `statistic` to statistics."""

import builtins
import statistics
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from bootwise.data.dataset import Columns, Use
from bootwise.messages import choose
from bootwise.stats.base import Statistic
from bootwise.stats.functions import Function
from bootwise.stats.metrics.catalogue import METRICS, recognised
from bootwise.stats.moments import Moment
from bootwise.stats.order import Quantile, quantile
from bootwise.stats.spearman import Spearman
from bootwise.stats.weighting import by_keyword

NAMED: dict[str, Statistic] = {
    "mean": Moment("mean"),
    "sum": Moment("sum"),
    "median": Quantile(0.5, "median"),
    "var": Moment("var", ddof=1),
    "std": Moment("std", ddof=1),
    "min": Quantile(0.0, "min"),
    "max": Quantile(1.0, "max"),
    "corr": Moment("corr", pairs=True),
    "spearman": Spearman(),
    "ratio": Moment("ratio", pairs=True),
    **METRICS,
}

_KNOWN: list[tuple[Statistic, tuple[Any, ...]]] = [
    (NAMED["mean"], (np.mean, np.average, statistics.mean, statistics.fmean)),
    (NAMED["sum"], (np.sum, builtins.sum)),
    (NAMED["median"], (np.median, statistics.median)),
    (NAMED["var"], (statistics.variance,)),
    (NAMED["std"], (statistics.stdev,)),
    (Moment("var"), (np.var, statistics.pvariance)),
    (Moment("std"), (np.std, statistics.pstdev)),
    (NAMED["min"], (np.min, np.amin, builtins.min)),
    (NAMED["max"], (np.max, np.amax, builtins.max)),
    (NAMED["corr"], (statistics.correlation,)),
]


@dataclass(frozen=True)
class Request:
    """One statistic of a call. It has a label if it came in a dict."""

    statistic: Statistic
    label: Hashable | None = None
    columns: Columns = None

    @property
    def use(self) -> Use:
        own = self.statistic
        return Use(self.columns, own.numeric, own.pairs, own.has_truth)

    def of_weights(self) -> "Request":
        own = self.statistic
        weighted = by_keyword(own.function) if isinstance(own, Function) else own.of_weights()
        return replace(self, statistic=weighted)


def requests(given: Any) -> list[Request]:
    if isinstance(given, list | tuple):
        raise TypeError("Give several statistics as a dict, such as {'a': 'mean', 'b': 'std'}.")
    if not isinstance(given, Mapping):
        return [Request(resolve(given))]
    if not given:
        raise ValueError("The dict of statistics is empty.")
    if any(isinstance(each, tuple) and len(each) != 2 for each in given.values()):
        raise TypeError("Write a statistic with its columns as ('corr', ['x', 'y']).")
    pairs = (each if isinstance(each, tuple) else (each, None) for each in given.values())
    return [
        Request(resolve(statistic), label, columns)
        for label, (statistic, columns) in zip(given, pairs, strict=True)
    ]


def resolve(given: Any) -> Statistic:
    if isinstance(given, Statistic):
        return given
    if isinstance(given, str):
        return NAMED[choose("statistic", given, NAMED)]
    if not callable(given):
        raise TypeError(
            f"statistic must be a name such as 'mean' or a function, not {given!r:.60}."
        )
    return _known(given) or recognised(given) or Function(given)


def _known(function: Any) -> Statistic | None:
    """The built-in that a well-known function, or a `partial` of one, amounts to."""
    if not isinstance(function, partial):
        return next((each for each, alike in _KNOWN if any(function is f for f in alike)), None)
    if function.args or len(function.keywords) != 1:
        return None
    ((keyword, value),) = function.keywords.items()
    if not isinstance(value, Real):
        return None
    if keyword == "ddof" and function.func in (np.var, np.std):
        return Moment(function.func.__name__, ddof=float(value))
    if keyword == "q" and function.func in (np.quantile, np.percentile):
        return quantile(float(value) / (100 if function.func is np.percentile else 1))
    return None
