"""What a call asks of streamed data, and the reasons for refusing the rest."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bootwise.data.dataset import Columns, DataOptions, as_list
from bootwise.messages import unknown
from bootwise.schemes.base import Scheme
from bootwise.stats.features import OfMeans
from bootwise.stats.moments import Moment
from bootwise.stats.order import Quantile
from bootwise.stats.reduction import PerCluster
from bootwise.stats.registry import Request
from bootwise.streaming.cells import Layout
from bootwise.streaming.job import LOAD


@dataclass(frozen=True)
class Call:
    asked: Sequence[Request]
    selections: Sequence[Columns]  # what each statistic reads
    layout: Layout
    per_cluster: str | None
    orders: Sequence[Any] = ()  # for each `by` column, its categories if they are ordered

    @classmethod
    def of(
        cls,
        names: Sequence[Hashable],
        asked: Sequence[Request],
        options: DataOptions,
        scheme: Scheme | None,
    ) -> "Call":
        by, strata, cluster = (
            _known(getattr(options, role), names, role) for role in ("by", "strata", "cluster")
        )
        rest = [name for name in names if name not in (*by, *strata, *cluster)]
        given: list[Any] = [
            options.columns if each.columns is None else each.columns for each in asked
        ]
        selections = [
            rest if own is None else own if np.isscalar(own) else list(own) for own in given
        ]
        numbers = [name for own in selections for name in _known(own, names, "columns")]
        if not numbers:
            raise ValueError("The data have no column left for the statistic to use.")
        omit = options.nan_policy == "omit"
        layout = Layout(list(dict.fromkeys(numbers)), by, strata, cluster, omit)
        if reason := _obstacle(asked, layout, options, scheme):
            raise ValueError(f"These data are streamed, and {reason}. {LOAD}")
        return cls(asked, selections, layout, options.per_cluster)

    @property
    def unit(self) -> str:
        return "cluster" if self.layout.cluster else "row"


def _known(given: object, names: Sequence[Hashable], role: str) -> list[Hashable]:
    listed = [] if given is None else as_list(list(given) if isinstance(given, tuple) else given)
    for name in listed:
        if not np.isscalar(name):
            raise TypeError(f"For streamed data, {role} must name columns of theirs.")
        if name not in names:
            raise ValueError(unknown("column", name, names))
    return listed


def _obstacle(
    asked: Sequence[Request], layout: Layout, options: DataOptions, scheme: Scheme | None
) -> str | None:
    if scheme is not None:
        return "only the ordinary bootstrap can divide its draws among partitions"
    if options.frequencies is not None:
        return "frequencies are for data in memory"
    for each in asked:
        if isinstance(each.statistic, PerCluster):
            return (
                f"all statistics share one reduction of the clusters. Ask for "
                f"{each.statistic.name!r} in a call of its own, with per_cluster"
            )
        if not isinstance(each.statistic, Moment | OfMeans | Quantile):
            return (
                f"{each.statistic.name!r} needs all rows at once. A mean, sum, var, std, ratio, "
                "corr, quantile or bw.stats.of_means does not"
            )
    is_quantile = [isinstance(each.statistic, Quantile) for each in asked]
    if any(is_quantile) and (layout.strata or layout.cluster):
        return "a quantile with strata or clusters needs a weight for every row"
    if any(is_quantile) and (len(layout.numbers) > 1 or not all(is_quantile)):
        return (
            "a quantile can share its resamples only with quantiles of the same column. Ask for "
            "each column's quantiles in a call of their own"
        )
    return None
