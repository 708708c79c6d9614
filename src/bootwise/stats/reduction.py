"""A statistic of each cluster's total, which can stand beside statistics of single rows."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from bootwise.data.containers import ArrayContainer
from bootwise.data.factors import factorize
from bootwise.data.parts import Sample, Units
from bootwise.data.reshape import REDUCTIONS, reduced
from bootwise.data.table import Table
from bootwise.messages import choose
from bootwise.stats.base import BuiltIn, Term
from bootwise.stats.moments import Moment
from bootwise.stats.order import Quantile, TrimmedMean
from bootwise.stats.registry import resolve


class PerCluster(BuiltIn):
    def __init__(self, how: str, inner: BuiltIn) -> None:
        self.how, self.inner = how, inner
        self.name, self.pairs = f"{inner.name} of {how}", inner.pairs

    def of_weights(self) -> "PerCluster":
        self.inner.of_weights()  # which refuses a minimum or maximum
        return self

    def term(self, sample: Sample, names: Sequence[Hashable], units: Units) -> Term:
        if sample.cluster is None:
            raise ValueError(
                f"{self.name!r} needs cluster, to say which rows belong together, and neither "
                "the per_cluster option nor a scheme that simulates rows."
            )
        present = factorize([sample.cluster])
        columns = [reduced(sample.numbers(name), present.codes, self.how) for name in names]
        table = Table([ArrayContainer(np.column_stack(columns), names)])
        cluster = None if present.size == len(units) else present.per_level(sample.cluster)
        return self.inner.term(Sample(table, sample.label, cluster=cluster), names, units)


def per_cluster(how: str, statistic: Any = "mean") -> PerCluster:
    """A statistic of one number for each cluster, such as the mean revenue per user.

    It does for one entry of a dict of statistics what the `per_cluster` option does for all.

    Parameters
    ----------
    how : {"sum", "mean", "any"}
        How a cluster's rows become one.
    statistic : str or built-in statistic
        A moment, ratio, correlation, quantile or trimmed mean.
    """
    inner = resolve(statistic)
    if not isinstance(inner, Moment | Quantile | TrimmedMean):
        raise TypeError(
            f"bw.stats.per_cluster does not take {inner.name!r}. Use the per_cluster option."
        )
    return PerCluster(choose("how", how, REDUCTIONS), inner)
