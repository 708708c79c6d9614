"""What `bayesian_bootstrap` and `BootstrapResult.posterior` return."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from bootwise.arrays import Floats, read_only
from bootwise.inference.diagnostics import failures
from bootwise.inference.interval import ConfidenceInterval, Tails, pooled, shaped
from bootwise.inference.labels import Labels
from bootwise.inference.marginals import Drawn, Gridded, Marginal, shortest_interval
from bootwise.inference.report import Report, Row
from bootwise.inference.resampled import beyond_ranks
from bootwise.inference.simultaneous import JointTails, rank_depths
from bootwise.inference.tables import Provenance, as_frame, plain_columns
from bootwise.messages import choose, warn
from bootwise.stats.base import Curve

if TYPE_CHECKING:
    from matplotlib.axes import Axes

KINDS = ("equal-tailed", "shortest")
_CONTRAST_DRAWS = 100_000


@dataclass(frozen=True, eq=False, repr=False)
class Posterior:
    """The posterior distribution of one number or of k labelled components.

    Each summary is a number for a single number, and otherwise has a last axis of length k.
    """

    _marginals: Sequence[Marginal]
    _n_units: Sequence[int]
    _curves: Sequence[Curve | None]
    _labels: Labels
    _provenance: Provenance
    _source: str
    _n_resamples: int
    _cautions: Sequence[str]  # about the data, whatever is made of them

    def _each(self, function: Callable[[Marginal], Any]) -> Any:
        values = [np.asarray(function(each)) for each in self._marginals]
        result = np.stack(values, axis=-1) if self._labels.levels else values[0]
        return result if result.ndim else result.item()

    @property
    def labels(self) -> list[Hashable]:
        return self._labels.plain

    @property
    def levels(self) -> tuple[str, ...]:
        return self._labels.levels

    @property
    def seed(self) -> int:
        return self._provenance.seed

    @property
    def n_failed(self) -> Any:
        """How many draws are not numbers. They are left out of every summary."""
        return self._each(lambda each: each.n_failed)

    @cached_property
    def draws(self) -> Floats:
        """Shape (B,) or (B, k). From a prior and a likelihood, they are evenly spread quantiles."""
        values = self._draws(self._n_resamples)
        return read_only(np.transpose(values) if self._labels.levels else values[0])

    def _draws(self, count: int) -> list[Floats]:
        """Those of a grid are shuffled, so that components are independent."""
        generator = np.random.default_rng(self.seed)
        return [
            each.draws
            if isinstance(each, Drawn)
            else each.icdf((generator.permutation(count) + 0.5) / count)
            for each in self._marginals
        ]

    def mean(self) -> Any:
        return self._each(lambda each: each.moments[0])

    def std(self) -> Any:
        return self._each(lambda each: each.moments[1])

    def cdf(self, x: ArrayLike) -> Any:
        """The probability that the true value is at most `x`."""
        return self._each(lambda each: each.cdf(as_numbers(x, "x")))

    def ccdf(self, x: ArrayLike) -> Any:
        """The probability that it is above `x`; of a contrast at 0, that b is above a."""
        return 1 - self.cdf(x)

    def icdf(self, p: ArrayLike) -> Any:
        """The quantiles."""
        levels = as_numbers(p, "p")
        if ((levels < 0) | (levels > 1)).any():
            raise ValueError(f"p must be from 0 to 1, not {p!r:.60}.")
        return self._each(lambda each: each.icdf(levels.ravel()).reshape(levels.shape))

    def credible_interval(
        self,
        confidence_level: float = 0.95,
        method: str = "equal-tailed",
        *,
        alternative: str = "two-sided",
        simultaneous: bool = False,
    ) -> ConfidenceInterval:
        """The interval that holds this much of the posterior; it unpacks as ``low, high``.

        Parameters
        ----------
        confidence_level : float
        method : {"equal-tailed", "shortest"}
        alternative : {"two-sided", "less", "greater"}
        simultaneous : bool
            Widen equal-tailed intervals until this share of whole draws lies within them.
        """
        tails, method = Tails.of(confidence_level, alternative), choose("method", method, KINDS)
        if method == "shortest" and (simultaneous or tails.alternative != "two-sided"):
            raise ValueError("The shortest interval is two-sided, and for one component at a time.")
        if simultaneous:
            self._check_joint(range(len(self._marginals)))
            depths = map(rank_depths, self._draws(self._n_resamples))
            tails = JointTails(tails.alternative, depths).widened(tails)
        low, high = zip(
            *(
                shortest_interval(each, tails.level).tolist()
                if method == "shortest"
                else tails.open(each.icdf(tails.alpha))
                for each in self._marginals
            ),
            strict=True,
        )
        findings = [
            beyond_ranks(tails.alpha, each.distribution.size)
            if isinstance(each, Drawn) and each.moments[1] > 0
            else []
            for each in self._marginals
        ]
        for note in (notes := pooled(findings, self._labels)):
            warn(note)
        return ConfidenceInterval.create(
            shaped(low, self._labels),
            shaped(high, self._labels),
            **tails.details,
            method=method,
            notes=tuple(notes),
        )

    def __getitem__(self, label: Hashable) -> "Posterior":
        labels, chosen = self._labels.select(label)
        return replace(
            self,
            _marginals=[self._marginals[i] for i in chosen],
            _n_units=[self._n_units[i] for i in chosen],
            _curves=[self._curves[i] for i in chosen],
            _labels=labels,
        )

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self.labels)

    def contrast(
        self, baseline: Hashable, over: str | None = None, relative: bool = False
    ) -> "Posterior":
        """The posterior of b - a, or of b / a - 1, as in `BootstrapResult.contrast`."""
        labels, pairs = self._labels.against(baseline, over, relative)
        for pair in pairs:
            self._check_joint(pair)
        draws = self._draws(_CONTRAST_DRAWS)
        with np.errstate(all="ignore"):
            changes = [(draws[b] - draws[a]) / (draws[a] if relative else 1) for b, a in pairs]
        together = self._labels.levels.index("group") if "group" in self.levels else None
        keys, n = self._labels.keys, self._n_units
        sizes = [
            n[b] + n[a] * (together is not None and keys[b][together] != keys[a][together])
            for b, a in pairs
        ]
        curves = [own and Curve(own.names) for own in (self._curves[b] for b, _ in pairs)]
        for name, (_, a) in zip(labels.names, pairs, strict=True):
            if relative and not draws[a].any():
                raise ValueError(f"The baseline of {name!r} is 0. Use relative=False.")
        marginals = list(map(Drawn, changes))
        return checked_posterior(
            replace(self, _marginals=marginals, _n_units=sizes, _labels=labels, _curves=curves)
        )

    def _check_joint(self, positions: Sequence[int]) -> None:
        grids = [each for i in positions if isinstance(each := self._marginals[i], Gridded)]
        jobs = [job for each in grids for job in each.jobs]
        if len(set(jobs)) < len(jobs):
            raise ValueError(
                "These components share rows, and their implied likelihoods say nothing of how "
                "they vary together. Contrast first, result.contrast(...).posterior(prior), or "
                "use bw.bayesian_bootstrap."
            )

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What was found to weaken this posterior; each was also given as a warning."""
        found = pooled([_diagnose(each) for each in self._marginals], self._labels)
        return (*self._cautions, *found)

    def to_dict(
        self,
        confidence_level: float = 0.95,
        method: str = "equal-tailed",
        *,
        null: Any = None,
        **options: Any,
    ) -> dict[str, list[Any]]:
        """The summaries as columns of plain values. `options` go to `credible_interval`.

        With `null`, a last column holds the probability that the true value is above it.
        """
        interval = self.credible_interval(confidence_level, method, **options)
        summaries = {"mean": self.mean(), "std": self.std()}
        counts = self._n_units, self._n_resamples, self.n_failed
        columns = plain_columns(self._labels, summaries, interval, counts, self._provenance)
        return columns if null is None else columns | {"p_above": self._above(null)}

    def _above(self, null: ArrayLike) -> list[float]:
        nulls = as_numbers(null, "null").ravel()
        if len(nulls) not in (1, len(self._marginals)):
            raise ValueError(f"null must be a number, or one for each component: {null!r:.60}.")
        pairs = zip(self._marginals, np.resize(nulls, len(self._marginals)), strict=True)
        return [1 - float(each.cdf(np.array(value))) for each, value in pairs]

    def to_frame(
        self, confidence_level: float = 0.95, method: str = "equal-tailed", **options: Any
    ) -> Any:
        """`to_dict`, after a column for each level, as the data's kind of frame or else pandas."""
        columns = self.to_dict(confidence_level, method, **options)
        return as_frame(columns, self._labels, self._provenance)

    def plot(
        self, ax: "Axes | None" = None, *, confidence_level: float = 0.95, **options: Any
    ) -> "Axes":
        """Draw one posterior, with its prior and likelihood if it has them; or a band or forest."""
        from bootwise.inference.pictures import draw_posterior

        interval = self.credible_interval(confidence_level, **options)
        return draw_posterior(self._marginals, self._labels, self._curves, interval, ax)

    def summary(
        self,
        confidence_level: float = 0.95,
        method: str = "equal-tailed",
        *,
        null: Any = None,
        **options: Any,
    ) -> str:
        """The printed table, for any interval."""
        interval = self.credible_interval(confidence_level, method, **options)
        return self._report(interval, null=null).text()

    def _report(
        self, interval: ConfidenceInterval, most: int | None = None, null: Any = None
    ) -> Report:
        rows = []
        ends = np.reshape(interval, (2, -1)).T.tolist()
        chances = [None] * len(ends) if null is None else self._above(null)
        for name, each, n, (low, high), above in zip(
            self._labels.names[:most], self._marginals, self._n_units, ends, chances, strict=False
        ):
            mean, std = each.moments
            noise = std / math.sqrt(len(each.draws)) if isinstance(each, Drawn) else 0.0
            # At 2.5% a normal quantile is 2.7 times as noisy as the mean.
            details = interval.method, n, each.n_failed, [2.7 * noise] * 2, noise, above
            rows.append(Row(name, mean, std, None, low, high, *details))
        heading = f"{Tails.of_interval(interval)} of the posterior, from {self._source}"
        titles = "mean", "sd", f"P(> {null:g})" if isinstance(null, Real) else "P(> null)"
        return self._provenance.report(heading, self._labels, rows, self.notes, titles)

    def __repr__(self) -> str:
        return self._report(self.credible_interval(), Report.MOST_ROWS).text()

    def _repr_html_(self) -> str:
        return self._report(self.credible_interval(), Report.MOST_ROWS).html()


def checked_posterior(posterior: Posterior) -> Posterior:
    """Refuse a new posterior whose draws mostly failed, and warn of what weakens any other."""
    for name, each in zip(posterior._labels.names, posterior._marginals, strict=True):
        if isinstance(each, Drawn) and 2 * each.n_failed > len(each.draws):
            raise ValueError(f"{name!r} is not a number in most draws, so has no posterior.")
    for note in posterior.notes:
        warn(note)
    return posterior


def as_numbers(given: ArrayLike, name: str) -> Floats:
    values = np.asarray(given)
    if values.dtype.kind not in "biuf" or np.isnan(values).any():
        raise ValueError(f"{name} must be a number or an array of numbers, not {given!r:.60}.")
    return values.astype(np.float64)


def _diagnose(marginal: Marginal) -> list[str]:
    if isinstance(marginal, Gridded):
        if marginal.extrapolated < 0.025:
            return []
        low, high = marginal.likelihood.known
        return [
            f"{marginal.extrapolated:.0%} of the posterior lies outside {low:.4g} to {high:.4g}, "
            "where the likelihood is extrapolated. The prior conflicts with the data, or there "
            "are too few resamples."
        ]
    found = failures(marginal.n_failed, len(marginal.draws))
    mean, std = marginal.moments
    if std <= 1e-15 * abs(mean) < math.inf:
        found.append(
            "The data show no variation, and values that were never seen get no weight, so the "
            "posterior is a point. For discrete data, give them some with pseudo_counts."
        )
    return found
