"""What `bootstrap` returns."""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any

import narwhals as nw
import numpy as np

from bootwise.arrays import Floats, read_only
from bootwise.engine.run import Run, check_count, extended
from bootwise.inference.components import Component, Contrast
from bootwise.inference.diagnostics import diagnose
from bootwise.inference.evidence import Evidence
from bootwise.inference.interval import (
    ConfidenceInterval,
    Tails,
    interval_details,
    pooled,
    shaped,
)
from bootwise.inference.labels import Labels
from bootwise.inference.methods import Methods
from bootwise.inference.report import Report
from bootwise.inference.resampled import bias_correction
from bootwise.inference.tables import level_columns, printed_rows
from bootwise.messages import counted, warn

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DEFAULT = Tails(0.95, "two-sided")
_MOST_PRINTED = 30


@dataclass(frozen=True)
class Provenance:
    seed: int
    unit: str
    n_dropped: int
    backend: nw.Implementation


@dataclass(frozen=True, eq=False, repr=False)
class BootstrapResult:
    """The replicates of one number or of k labelled components, and what follows from them.

    Each summary is a number for a single number, and otherwise an array of shape (k,). A result
    never changes: `contrast`, `extend` and ``result[label]`` return new ones.
    """

    _runs: Sequence[Run]
    _components: Sequence[Component]
    _labels: Labels
    _provenance: Provenance

    @cached_property
    def _evidence(self) -> list[Evidence]:
        return [Evidence(component, self._runs) for component in self._components]

    @cached_property
    def _methods(self) -> Methods:
        return Methods(self._evidence)

    def _shaped(self, values: Sequence[Any]) -> Any:
        return shaped(values, self._labels)

    @property
    def estimate(self) -> Any:
        """The statistic on the data."""
        return self._shaped([each.origin + each.estimate for each in self._evidence])

    @property
    def standard_error(self) -> Any:
        """The standard deviation of the replicates."""
        return self._shaped([each.standard_error for each in self._evidence])

    @property
    def bias(self) -> Any:
        """The replicates' mean less the estimate. Subtracting it usually adds more variance."""
        return self._shaped([each.bias for each in self._evidence])

    @property
    def bagged_estimate(self) -> Any:
        """The replicates' mean."""
        return self.estimate + self.bias

    @property
    def acceleration(self) -> Any:
        """BCa's a: from the jackknife, or under a parametric scheme from the model."""
        return self._shaped([each.influence.acceleration for each in self._evidence])

    @property
    def bias_correction(self) -> Any:
        """BCa's z0: the normal score of the share of replicates below the estimate."""
        evidence = self._evidence
        return self._shaped([np.nan if e.mostly_failed else bias_correction(e) for e in evidence])

    @cached_property
    def replicates(self) -> Floats:
        """Shape (B,) or (B, k). A failed resample is NaN."""
        values = np.array([each.origin + each.replicates for each in self._evidence])
        return read_only(values.T if self._labels.levels else values[0])

    @property
    def covariance(self) -> Any:
        """Of the replicates: (k, k), each pair over the resamples on which neither failed."""
        values = np.array([each.replicates - each.estimate - each.bias for each in self._evidence])
        usable = (~np.isnan(values)).astype(np.float64)
        values[usable == 0] = 0
        with np.errstate(all="ignore"):
            pairs, sums = usable @ usable.T, values @ usable.T
            covariance = (values @ values.T - sums * sums.T / pairs) / (pairs - 1)
        return covariance if self._labels.levels else float(covariance[0, 0])

    @property
    def labels(self) -> list[Hashable]:
        """One for each component; a tuple where there are several `levels`."""
        return self._labels.plain

    @property
    def levels(self) -> tuple[str, ...]:
        """What the entries of a label stand for: group, statistic, column or output."""
        return self._labels.levels

    @property
    def n_resamples(self) -> int:
        return int(self._runs[0].replicates.shape[1])

    @property
    def n_failed(self) -> Any:
        """How many replicates are not numbers. They are left out of every summary."""
        return self._shaped([each.n_failed for each in self._evidence])

    @property
    def n_units(self) -> Any:
        """How many rows or clusters the component rests on."""
        return self._shaped([each.n_units for each in self._evidence])

    @property
    def n_dropped(self) -> int:
        """How many rows ``nan_policy="omit"`` left out."""
        return self._provenance.n_dropped

    @property
    def unit(self) -> str:
        """What was resampled: "row", "cluster" or "simulated row"."""
        return self._provenance.unit

    @property
    def seed(self) -> int:
        """Pass it as `rng` to get the same replicates again."""
        return self._provenance.seed

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What was found to weaken this result; each was also given as a warning."""
        findings = [diagnose(each, self.unit) for each in self._evidence]
        return tuple(pooled(findings, self._labels))

    def _checked(self) -> "BootstrapResult":
        if all(each.mostly_failed for each in self._evidence):
            raise ValueError(self.notes[0])
        for note in self.notes:
            warn(note)
        return self

    def __getitem__(self, label: Hashable) -> "BootstrapResult":
        """One component by its label, or all that have one entry of a label in common."""
        labels, chosen = self._labels.select(label)
        return replace(self, _labels=labels, _components=[self._components[i] for i in chosen])

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self.labels)

    def contrast(
        self, baseline: Hashable, over: str | None = None, relative: bool = False
    ) -> "BootstrapResult":
        """Compare each component with the baseline along one level, within the others.

        Parameters
        ----------
        baseline : label
            The group, column, statistic or output to compare with. It is left out of the result.
        over : str, optional
            The level to compare along. Needed only if `baseline` is a label in several.
        relative : bool
            ``b / a - 1`` instead of ``b - a``.
        """
        labels, pairs = self._labels.against(baseline, over, relative)
        own = self._components
        contrasts = [Contrast(own[b], own[a], relative) for b, a in pairs]
        result = replace(self, _labels=labels, _components=contrasts)
        for name, each in zip(labels.names, result._evidence, strict=True):
            if not math.isfinite(each.estimate):
                raise ValueError(f"The baseline of {name!r} is 0. Use relative=False.")
        return result._checked()

    def extend(self, n_resamples: int) -> "BootstrapResult":
        """The result with this many more resamples, as if they had been asked for at first."""
        return replace(self, _runs=extended(self._runs, check_count(n_resamples, 1)))._checked()

    def confidence_interval(
        self,
        confidence_level: float = 0.95,
        method: str = "auto",
        *,
        alternative: str = "two-sided",
    ) -> ConfidenceInterval:
        """The interval, which unpacks as ``low, high``.

        Parameters
        ----------
        confidence_level : float
            Between 0 and 1.
        method : str
            ``"auto"`` picks the method that covers best for the statistic. The others are
            ``"standard"``, ``"percentile"``, ``"basic"``, ``"bca"``, ``"expanded-bca"``,
            ``"adaptive-bca"``, ``"studentized"``, ``"abc"`` and ``"double"``.
        alternative : {"two-sided", "less", "greater"}
            ``"less"`` gives an upper bound, with `low` at minus infinity; ``"greater"`` a lower.
        """
        tails = Tails.of(confidence_level, alternative)
        details, warnings = interval_details(self._methods.limits(method), tails, self._labels)
        for message in warnings:
            warn(message)
        return ConfidenceInterval.create(**details)

    def pvalue(self, null: Any = 0, method: str = "auto", *, alternative: str = "two-sided") -> Any:
        """The p-value for the hypothesis that the true value is `null`.

        It is below 0.05 exactly when the same method's 95% interval leaves `null` out, and so at
        every level. From replicates, each tail is at least 1 / (B + 1).
        """
        sides = {"two-sided": (-1, 1), "greater": (-1,), "less": (1,)}
        own = sides[Tails.of(0.5, alternative).alternative]
        nulls = np.ravel(null)
        if len(nulls) not in (1, len(self._components)) or not all(
            isinstance(each, Real) and math.isfinite(each) for each in nulls
        ):
            raise ValueError(f"null must be a finite number, or one for each component: {null!r}.")
        pairs = zip(self._methods.limits(method), np.resize(nulls, len(self.labels)), strict=True)
        return self._shaped(
            [
                min(1.0, *(len(own) * limits.tail(value, side) for side in own))
                if limits
                else np.nan
                for limits, value in pairs
            ]
        )

    def monte_carlo_error(
        self,
        confidence_level: float = 0.95,
        method: str = "auto",
        *,
        alternative: str = "two-sided",
    ) -> tuple[Any, Any]:
        """How far `low` and `high` would move with another seed, as standard deviations.

        Four times the resamples halve it. It is 0 for a method that uses no replicates.
        """
        tails = Tails.of(confidence_level, alternative)
        positions = range(len(self._components))
        errors = [self._methods.monte_carlo_error(method, i, tails).tolist() for i in positions]
        low, high = zip(*errors, strict=True)
        return self._shaped(low), self._shaped(high)

    def standard_error_table(self, sizes: Sequence[int] | None = None) -> dict[int, Any]:
        """The standard error from the first B resamples, for B = 100, 200, 400 and so on."""
        total = self.n_resamples
        if sizes is None:
            sizes = [*(100 << step for step in range(40) if 100 << step < total), total]
        if not all(2 <= size <= total for size in sizes):
            raise ValueError(f"Each size must be from 2 to the {total:,} resamples drawn.")
        first = np.arange(total)
        return {
            size: self._shaped(
                [each.subset(first < size).standard_error for each in self._evidence]
            )
            for size in sizes
        }

    def to_dict(
        self,
        confidence_level: float = 0.95,
        method: str = "auto",
        *,
        alternative: str = "two-sided",
        null: Any = None,
    ) -> dict[str, list[Any]]:
        """The summaries as columns of plain Python values, with a row for each component.

        With `null`, a last column holds the p-value for it.
        """
        interval = self.confidence_interval(confidence_level, method, alternative=alternative)
        columns = {
            "name": self._labels.names,
            "estimate": self.estimate,
            "standard_error": self.standard_error,
            "bias": self.bias,
            "low": interval.low,
            "high": interval.high,
            "level": interval.confidence_level,
            "method": interval.method,
            "n": self.n_units,
            "n_resamples": self.n_resamples,
            "n_failed": self.n_failed,
            "seed": self.seed if self.seed < 2**63 else str(self.seed),
        }
        if null is not None:
            columns["pvalue"] = self.pvalue(null, method, alternative=alternative)
        size = len(self._components)
        return {name: np.broadcast_to(values, size).tolist() for name, values in columns.items()}

    def to_frame(
        self,
        confidence_level: float = 0.95,
        method: str = "auto",
        *,
        alternative: str = "two-sided",
        null: Any = None,
    ) -> Any:
        """`to_dict`, after a column for each level, as the data's kind of frame or else pandas."""
        columns = self.to_dict(confidence_level, method, alternative=alternative, null=null)
        backend: Any = self._provenance.backend
        levels = level_columns(self._labels, list(columns))
        return nw.from_dict(levels | columns, backend=backend).to_native()

    def plot(
        self,
        ax: "Axes | None" = None,
        *,
        kind: str | None = None,
        confidence_level: float = 0.95,
        method: str = "auto",
        alternative: str = "two-sided",
    ) -> "Axes":
        """Draw the result, and return the axes.

        Parameters
        ----------
        kind : str, optional
            ``"histogram"`` (the default for one component): the replicates, with the estimate,
            the limits and the normal curve. ``"studentized"``: the bootstrap-t statistics.
            ``"methods"``: each method's limits against the level. ``"forest"`` (the default for
            several components): each estimate with its interval.
        """
        from bootwise.inference.pictures import draw

        tails = Tails.of(confidence_level, alternative)
        return draw(self._evidence, self._methods, self._labels, ax, kind, tails, method)

    def summary(
        self,
        confidence_level: float = 0.95,
        method: str = "auto",
        *,
        alternative: str = "two-sided",
        null: Any = None,
    ) -> str:
        """The printed table, for any interval. It shows no more digits than are stable."""
        return self._report(Tails.of(confidence_level, alternative), method, null).text()

    def _report(self, tails: Tails, method: str, null: Any, most: int | None = None) -> Report:
        shown = self._evidence[:most]
        pvalues = [None] * len(shown)
        if null is not None:
            pvalues = np.ravel(self.pvalue(null, method, alternative=tails.alternative)).tolist()
        rows, cautions = printed_rows(shown, self._methods, self._labels, tails, method, pvalues)
        notes = [*self.notes, *cautions]
        if self.n_dropped:
            notes.append(f"{counted(self.n_dropped, 'row')} with missing values left out.")
        if hidden := len(self._components) - len(shown):
            notes.append(f"{counted(hidden, 'more component')}; summary() has them all.")
        title = f"{self._labels.title}: " if self.levels and self._labels.title else ""
        source = f"{self.n_resamples:,} resamples of {self.unit}s (seed {self.seed})"
        return Report(f"{title}{tails} from {source}", rows, notes)

    def __repr__(self) -> str:
        return self._report(_DEFAULT, "auto", None, _MOST_PRINTED).text()

    def _repr_html_(self) -> str:
        return self._report(_DEFAULT, "auto", None, _MOST_PRINTED).html()
