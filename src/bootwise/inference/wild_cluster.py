"""What `wild_cluster_test` returns."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from bootwise.engine.run import Run, check_count, extended
from bootwise.inference.interval import SIDES, ConfidenceInterval, Tails, check_alternative
from bootwise.inference.labels import Labels
from bootwise.inference.report import Report, Row
from bootwise.inference.tables import Provenance, plain_columns
from bootwise.messages import warn
from bootwise.stats.restricted import RestrictedTerm

_METHOD = "restricted-wild"
_TIE = 1e-9  # equal multipliers give back the data's own t, but for rounding
_FARTHEST = 1e6  # standard errors; a limit beyond it is infinite
_FEW_CLUSTERS = 3.0


@dataclass(frozen=True, eq=False, repr=False)
class WildClusterTest:
    """One coefficient's restricted wild cluster bootstrap, for any null and any level."""

    _run: Run
    _term: RestrictedTerm
    _labels: Labels
    _provenance: Provenance

    @property
    def estimate(self) -> float:
        """The least-squares coefficient."""
        return self._term.coefficient

    @property
    def standard_error(self) -> float:
        """Its cluster-robust error, CR1."""
        return self._term.standard_error

    @property
    def n_clusters(self) -> int:
        return self._term.n_clusters

    @property
    def n_resamples(self) -> int:
        return int(self._run.replicates.shape[1])

    @property
    def seed(self) -> int:
        """Pass it as `rng` to get the same resamples again."""
        return self._provenance.seed

    @property
    def notes(self) -> tuple[str, ...]:
        """What was found to weaken this result; each was also given as a warning."""
        if (effective := self._term.effective_clusters) >= _FEW_CLUSTERS:
            return ()
        return (
            f"The coefficient rests on about {effective:.1f} of the {self._provenance.unit}s, as "
            "when very few are treated. The test may then be far from its level.",
        )

    def extend(self, n_resamples: int) -> "WildClusterTest":
        """The test with this many more resamples, as if they had been asked for at first."""
        return replace(self, _run=extended([self._run], check_count(n_resamples, 1))[0])

    def statistic(self, null: float = 0) -> float:
        """The data's t for the hypothesis that the coefficient is `null`."""
        if not (isinstance(null, Real) and math.isfinite(null)):
            raise ValueError(f"null must be a finite number, not {null!r}.")
        return (self.estimate - float(null)) / self.standard_error

    def pvalue(self, null: float = 0, *, alternative: str = "two-sided") -> float:
        """The share of resamples under `null`, the data included, with a t as extreme as theirs."""
        return self._tail(self.statistic(null), check_alternative(alternative))

    def _tail(self, t: float, alternative: str) -> float:
        pivots = self._term.pivots(self._run.replicates, t)
        if alternative == "two-sided":
            pivots, t = np.abs(pivots), abs(t)
        elif alternative == "less":
            pivots, t = -pivots, -t
        milder = int(np.count_nonzero(pivots < t - _TIE * abs(t)))
        return (len(pivots) + 1 - milder) / (len(pivots) + 1)

    def confidence_interval(
        self, confidence_level: float = 0.95, *, alternative: str = "two-sided"
    ) -> ConfidenceInterval:
        """The nulls around the estimate that the test does not reject, as ``low, high``."""
        tails = Tails.of(confidence_level, alternative)

        def limit(side: int) -> float:
            def rejects(steps: float) -> bool:
                return self._tail(-side * steps, tails.alternative) <= 1 - tails.level + 1e-12

            return self.estimate + side * self.standard_error * _first(rejects)

        limits = np.array([limit(side) for side in SIDES[tails.alternative]])
        notes = ["No null is rejected on one side: the clusters or resamples are too few for it."]
        notes *= bool(np.isinf(limits).any())
        for note in notes:
            warn(note)
        details = tails.details | {"method": _METHOD, "notes": tuple(notes)}
        return ConfidenceInterval.create(*tails.open(limits), **details)

    def to_dict(
        self, confidence_level: float = 0.95, *, alternative: str = "two-sided", null: float = 0
    ) -> dict[str, list[Any]]:
        """One row, with the columns of `BootstrapResult.to_dict` but for the bias."""
        interval = self.confidence_interval(confidence_level, alternative=alternative)
        summaries = {"estimate": self.estimate, "standard_error": self.standard_error}
        counts = self.n_clusters, self.n_resamples, 0
        columns = plain_columns(self._labels, summaries, interval, counts, self._provenance)
        return columns | {"pvalue": [self.pvalue(null, alternative=alternative)]}

    def summary(
        self, confidence_level: float = 0.95, *, alternative: str = "two-sided", null: float = 0
    ) -> str:
        """The printed table, for any level and null."""
        return self._report(Tails.of(confidence_level, alternative), null).text()

    def _report(self, tails: Tails, null: float) -> Report:
        low, high = self.confidence_interval(tails.level, alternative=tails.alternative)
        noise = 3 * self.standard_error / math.sqrt(self.n_resamples)  # of a normal 2.5% point
        pvalue = self.pvalue(null, alternative=tails.alternative)
        numbers = self.estimate, self.standard_error, None, low, high
        row = Row(
            self._labels.names[0], *numbers, _METHOD, self.n_clusters, 0, [noise] * 2, 0, pvalue
        )
        heading = (
            f"{tails} and test of {null:g} from {self.n_resamples:,} resamples of "
            f"{self._provenance.resampled}"
        )
        return self._provenance.report(heading, self._labels, [row], self.notes)

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        return self._report(Tails(0.95, "two-sided"), 0).html()


def _first(rejects: Callable[[float], bool]) -> float:
    """Where rejection begins, going out from 0. Far out the p-value may rise again."""
    inside = 0.0
    while rejects(inside) and inside > -_FARTHEST:  # a one-sided level below a half
        inside = 2 * inside - 1
    while not rejects(outside := inside + max(1, abs(inside) / 4)):
        if (inside := outside) > _FARTHEST:
            return math.inf
    for _ in range(24):
        middle = (inside + outside) / 2
        inside, outside = (inside, middle) if rejects(middle) else (middle, outside)
    return outside
