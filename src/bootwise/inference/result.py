"""What `bootstrap` returns."""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from bootwise.arrays import Floats, read_only
from bootwise.engine.run import Run, check_count, extended
from bootwise.inference.bagging import bagged_errors
from bootwise.inference.components import Component, Contrast
from bootwise.inference.diagnostics import diagnose, scarcity
from bootwise.inference.evidence import Evidence
from bootwise.inference.interval import (
    SIDES,
    ConfidenceInterval,
    Tails,
    check_alternative,
    interval_details,
    pooled,
    shaped,
)
from bootwise.inference.labels import Labels
from bootwise.inference.marginals import Drawn, Gridded, Marginal, Prior
from bootwise.inference.methods import Methods
from bootwise.inference.posterior import Posterior, as_numbers, checked_posterior
from bootwise.inference.report import Report
from bootwise.inference.resampled import bias_correction
from bootwise.inference.tables import Provenance, as_frame, plain_columns, printed_rows
from bootwise.messages import warn

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DEFAULT = Tails(0.95, "two-sided")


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
        return Methods(self._evidence, self._labels)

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

    @cached_property
    def bagged_standard_error(self) -> Any:
        """The smoothed standard error that goes with `bagged_estimate`. It replays the run."""
        return self._shaped(bagged_errors(self._evidence).tolist())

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
        """What was resampled: "row", "cluster", "block", "residual" or "simulated row"."""
        return self._provenance.unit

    @property
    def resampled(self) -> str:
        """The same in words, with what the scheme chose: "circular blocks of 12 rows"."""
        return self._provenance.resampled

    @property
    def seed(self) -> int:
        """Pass it as `rng` to get the same replicates again."""
        return self._provenance.seed

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What was found to weaken this result; each was also given as a warning."""
        findings = [diagnose(each, self.unit) for each in self._evidence]
        return tuple(pooled(findings, self._labels))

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
        return checked(result)

    def extend(self, n_resamples: int) -> "BootstrapResult":
        """The result with this many more resamples, as if they had been asked for at first."""
        return checked(replace(self, _runs=extended(self._runs, check_count(n_resamples, 1))))

    def confidence_interval(
        self,
        confidence_level: float = 0.95,
        method: str = "auto",
        *,
        alternative: str = "two-sided",
        simultaneous: bool = False,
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
        simultaneous : bool
            Widen all components to one common level, at which they hold together.
        """
        tails = self._tails(confidence_level, method, alternative, simultaneous)
        details, warnings = interval_details(self._methods.limits(method), tails, self._labels)
        for message in warnings:
            warn(message)
        return ConfidenceInterval.create(**details)

    def _tails(self, level: float, method: str, alternative: str, simultaneous: bool) -> Tails:
        tails = Tails.of(level, alternative)
        return self._methods.simultaneous(tails, method) if simultaneous else tails

    def pvalue(
        self,
        null: Any = 0,
        method: str = "auto",
        *,
        alternative: str = "two-sided",
        simultaneous: bool = False,
    ) -> Any:
        """The p-value for the hypothesis that the true value is `null`.

        It is below 0.05 exactly when the same method's 95% interval leaves `null` out, and so at
        every level. From replicates, each tail is at least 1 / (B + 1). With `simultaneous` it is
        adjusted for testing all components, and goes with the simultaneous intervals.
        """
        alternative = check_alternative(alternative)
        own = SIDES[alternative]
        nulls = np.ravel(null)
        if len(nulls) not in (1, len(self._components)) or not all(
            isinstance(each, Real) and math.isfinite(each) for each in nulls
        ):
            raise ValueError(f"null must be a finite number, or one for each component: {null!r}.")
        pairs = zip(self._methods.limits(method), np.resize(nulls, len(self.labels)), strict=True)
        values = [
            min(1.0, *(len(own) * limits.tail(value, side) for side in own)) if limits else np.nan
            for limits, value in pairs
        ]
        if simultaneous:
            joint = self._methods.joint(alternative, method)
            values = [each if math.isnan(each) else joint.adjusted(each) for each in values]
        return self._shaped(values)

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

    def confidence_density(self, theta: ArrayLike, method: str = "bca") -> Any:
        """The density whose quantiles are the limits of ``"bca"`` or ``"abc"``."""
        points = as_numbers(theta, "theta")
        return self._stacked([each.density(points) for each in self._methods.likelihoods(method)])

    def implied_likelihood(self, theta: ArrayLike, method: str = "bca") -> Any:
        """The likelihood that those limits imply, with the maximum 1."""
        points, likelihoods = as_numbers(theta, "theta"), self._methods.likelihoods(method)
        return self._stacked([np.exp(each.log_likelihood(points)) for each in likelihoods])

    def _stacked(self, values: Sequence[Floats]) -> Any:
        return np.stack(values, axis=-1) if self.levels else values[0][()]

    def posterior(self, prior: Any, method: str = "bca") -> Posterior:
        """A prior times the implied likelihood, for each component.

        Parameters
        ----------
        prior : SciPy distribution or callable
            A function is a density, which need not integrate to 1.
        method : {"bca", "abc"}
        """
        own, likelihoods = Prior(prior), self._methods.likelihoods(method)
        grids = [
            Gridded(own, likelihood, frozenset(each.jobs))
            for likelihood, each in zip(likelihoods, self._evidence, strict=True)
        ]
        return self._as_posterior(grids, f"a prior and the {method.lower()} likelihood", self.notes)

    def _as_posterior(
        self, marginals: Sequence[Marginal], source: str, cautions: Sequence[str]
    ) -> Posterior:
        sizes = [each.n_units for each in self._evidence]
        curves = [each.traits.curve for each in self._evidence]
        details = self._labels, self._provenance, source, self.n_resamples, cautions
        return checked_posterior(Posterior(marginals, sizes, curves, *details))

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
        simultaneous: bool = False,
        null: Any = None,
    ) -> dict[str, list[Any]]:
        """The summaries as columns of plain Python values, with a row for each component.

        With `null`, a last column holds the p-value for it.
        """
        sides: Any = {"alternative": alternative, "simultaneous": simultaneous}
        interval = self.confidence_interval(confidence_level, method, **sides)
        summaries = {name: getattr(self, name) for name in ("estimate", "standard_error", "bias")}
        counts = self.n_units, self.n_resamples, self.n_failed
        columns = plain_columns(self._labels, summaries, interval, counts, self._provenance)
        if null is not None:
            columns["pvalue"] = np.ravel(self.pvalue(null, method, **sides)).tolist()
        return columns

    def to_frame(self, confidence_level: float = 0.95, method: str = "auto", **options: Any) -> Any:
        """`to_dict`, after a column for each level, as the data's kind of frame or else pandas."""
        columns = self.to_dict(confidence_level, method, **options)
        return as_frame(columns, self._labels, self._provenance)

    def plot(
        self,
        ax: "Axes | None" = None,
        *,
        kind: str | None = None,
        confidence_level: float = 0.95,
        method: str = "auto",
        alternative: str = "two-sided",
        simultaneous: bool = False,
    ) -> "Axes":
        """Draw the result, and return the axes.

        Parameters
        ----------
        kind : str, optional
            ``"histogram"`` (the default for one component): the replicates, with the estimate,
            the limits and the normal curve. ``"studentized"``: the bootstrap-t statistics.
            ``"methods"``: each method's limits against the level. ``"forest"`` (the default for
            several components): each estimate with its interval.

            For a curve: ``"curve"`` (its default), the data and the fit with pointwise and
            simultaneous bands; ``"replicates"``, the first 25; ``"error"``, the standard error
            against x; ``"bagged"``, the replicates' mean against the fit.
        """
        from bootwise.inference.pictures import draw

        tails = self._tails(confidence_level, method, alternative, simultaneous)
        return draw(self._evidence, self._methods, self._labels, ax, kind, tails, method)

    def summary(
        self,
        confidence_level: float = 0.95,
        method: str = "auto",
        *,
        alternative: str = "two-sided",
        simultaneous: bool = False,
        null: Any = None,
    ) -> str:
        """The printed table, for any interval. It shows no more digits than are stable."""
        tails = self._tails(confidence_level, method, alternative, simultaneous)
        return self._report(tails, method, null).text()

    def _report(self, tails: Tails, method: str, null: Any, most: int | None = None) -> Report:
        shown = self._evidence[:most]
        pvalues = [None] * len(shown)
        if null is not None:
            sides: Any = {name: tails.details[name] for name in ("alternative", "simultaneous")}
            pvalues = np.ravel(self.pvalue(null, method, **sides)).tolist()
        rows, cautions = printed_rows(shown, self._methods, self._labels, tails, method, pvalues)
        heading = f"{tails} from {self.n_resamples:,} resamples of {self.resampled}"
        return self._provenance.report(heading, self._labels, rows, [*self.notes, *cautions])

    def __repr__(self) -> str:
        return self._report(_DEFAULT, "auto", None, Report.MOST_ROWS).text()

    def _repr_html_(self) -> str:
        return self._report(_DEFAULT, "auto", None, Report.MOST_ROWS).html()


def checked(result: BootstrapResult) -> BootstrapResult:
    """Refuse a new result whose resamples mostly failed, and warn of what weakens any other."""
    if all(each.mostly_failed for each in result._evidence):
        raise ValueError(result.notes[0])
    for note in result.notes:
        warn(note)
    return result


def drawn_posterior(result: BootstrapResult) -> Posterior:
    """Replicates under Dirichlet weights, read as draws from the posterior."""
    evidence, unit = result._evidence, result.unit
    draws = [Drawn(each.origin + each.replicates) for each in evidence]
    findings = [scarcity(each, unit, "the posterior is too narrow") for each in evidence]
    source = f"{result.n_resamples:,} weightings of {unit}s"
    return result._as_posterior(draws, source, pooled(findings, result._labels))
