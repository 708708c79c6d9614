"""Predictors compared on held-out rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING, Any

import narwhals as nw
import numpy as np

from bootwise.arrays import Floats, Ints
from bootwise.engine.progress import counting
from bootwise.engine.runner import Runner
from bootwise.messages import choose, counted
from bootwise.models import text
from bootwise.models.estimate import Estimate
from bootwise.models.families.categorical import Multinomial
from bootwise.models.predictor import PREDICTORS, Settings, recipe
from bootwise.models.predictors.mixture import Mixture, mixture_of
from bootwise.schemes.streams import Stream

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Cross-validated scores. A predictor that failed on some fold has NaN, and a note."""

    predictors: tuple[str, ...]
    log_scores: Floats  # (predictors, rows)
    confidence_level: float
    n_folds: int
    seed: int
    notes: tuple[str, ...]
    _below: Floats  # P(Y < y), and
    _above: Floats  # P(Y > y), for each predictor and row
    _units: Ints
    _backend: Any

    def _error(self, values: Floats) -> float:
        """Of a mean over rows, from the totals of the units."""
        totals = np.bincount(self._units, values - values.mean())
        totals = totals[np.bincount(self._units) > 0]
        return float(np.sqrt(totals @ totals * len(totals) / (len(totals) - 1)) / len(values))

    @property
    def best(self) -> str:
        return self.predictors[int(np.nanargmax(self.log_scores.mean(axis=1)))]

    def to_dict(self) -> dict[str, list[Any]]:
        """The mean log score, its paired difference from the best, and the intervals' coverage."""
        tail = (1 - self.confidence_level) / 2
        inside = (self._below < 1 - tail) & (self._above <= 1 - tail)
        covered = np.where(np.isnan(self._below), np.nan, inside)
        with np.errstate(invalid="ignore"):
            gaps = self.log_scores - self.log_scores[self.predictors.index(self.best)]
            return {
                "predictor": list(self.predictors),
                "log_score": self.log_scores.mean(axis=1).tolist(),
                "difference": gaps.mean(axis=1).tolist(),
                "difference_error": list(map(self._error, gaps)),
                "coverage": covered.mean(axis=1).tolist(),
                "coverage_error": list(map(self._error, covered)),
            }

    def to_frame(self) -> Any:
        return nw.from_dict(self.to_dict(), backend=self._backend).to_native()

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """How often held-out responses fell below each predicted quantile; return the axes."""
        from bootwise.plots.predictions import calibration

        levels, curves = np.linspace(0, 1, 101), {}
        for name, below, above in zip(self.predictors, self._below, self._above, strict=True):
            if not np.isnan(below).any():
                # A count's probability is spread evenly over the levels that it spans.
                step = np.maximum(1 - below - above, 1e-12)
                start = np.minimum(below, 1 - step)
                curves[name] = np.array([np.clip((p - start) / step, 0, 1).mean() for p in levels])
        return calibration(ax, levels, curves, len(np.unique(self._units)))

    def __repr__(self) -> str:
        heading = (
            f"{self.n_folds}-fold cross-validation of {counted(len(self._units), 'row')}, seed "
            f"{self.seed}: nats a row (higher is better), and {100 * self.confidence_level:g}% "
            "intervals"
        )
        titles = ["", "log score", "from best", "std. error", "coverage", "std. error "]
        return text.table(
            heading, dict(zip(titles, self.to_dict().values(), strict=True)), self.notes
        )


def predictor_names(given: str | Sequence[str]) -> tuple[str, ...]:
    names = [given] if isinstance(given, str) else given
    if not names:
        raise ValueError("Name at least one predictor.")
    return tuple(dict.fromkeys(choose("predictor", name, PREDICTORS) for name in names))


def compare(
    estimate: Estimate,
    names: tuple[str, ...],
    n_folds: int,
    level: float,
    settings: Settings,
    seed: int,
    runner: Runner,
) -> Comparison:
    if not (isinstance(n_folds, Integral) and n_folds >= 2) or estimate.n_units < 2:
        raise ValueError("Cross-validation needs at least 2 folds, and 2 rows or clusters.")
    stream, data, n_folds = Stream.from_seed(seed), estimate.data, min(n_folds, estimate.n_units)
    fold_of_row = _folds(estimate, n_folds, stream.child(n_folds).generator())
    scores = np.full((3, len(names), estimate.n), np.nan)
    scored, notes = np.ones(estimate.n, bool), dict[str, str]()
    for fold in counting(n_folds, runner.progress, "folds"):
        held = fold_of_row == fold
        try:
            own = Estimate(data.take(np.flatnonzero(~held)), estimate.family, estimate.ridge)
        except ValueError as error:
            scored[held] = False
            notes[""] = f"{counted(int(np.sum(~scored)), 'row')} not scored: without them, {error}"
            continue
        x, offset = own.basis.working(data.x[held]), data.take(np.flatnonzero(held)).offset
        for k, name in enumerate(names):
            try:
                made = recipe(own, name, settings, stream.child(fold), Runner(runner.n_jobs, False))
            except ValueError as error:
                notes[name] = f"{name!r} failed on a fold. {error}"
                continue
            if made.cautions:
                notes.setdefault(name, f"{name!r}, on a fold: {made.cautions[0]}")
            scores[:, k, held] = _scored(
                mixture_of(made.ensembles, x, offset, own.y), data.y[held, 0]
            )
    log_scores, below, above = scores[:, :, scored]
    units = estimate.unit_of_row[scored]
    if len(np.unique(units)) < 2 or np.isnan(log_scores).any(axis=1).all():
        raise ValueError(" ".join(notes.values()))
    said = tuple(notes.values())
    return Comparison(
        names, log_scores, level, n_folds, seed, said, below, above, units, data.backend
    )


def _folds(estimate: Estimate, n_folds: int, generator: np.random.Generator) -> Ints:
    """Whole clusters, with each stratum dealt evenly over the folds."""
    order = np.lexsort([generator.random(estimate.n_units), estimate.stratum_of_unit])
    fold = np.empty(estimate.n_units, np.int64)
    fold[order] = np.arange(estimate.n_units) % n_folds
    return fold[estimate.unit_of_row]


def _scored(mixture: Mixture, y: Floats) -> list[Floats]:
    """The log density of each response, and the probabilities below and above it."""
    rows, law = np.arange(len(y)), mixture.law
    if type(law) is not Multinomial:
        below, above = mixture.tail(y - law.discrete, rows, False), mixture.tail(y, rows, True)
        return [mixture.logpdf(y, rows), below, above]
    codes = np.arange(len(law.classes), dtype=np.float64)[:, None]
    shares = np.exp([mixture.logpdf(np.full(len(y), code), rows) for code in codes[:, 0]])
    below, above = (shares * (codes < y)).sum(axis=0), (shares * (codes > y)).sum(axis=0)
    return [mixture.logpdf(y, rows), below, above]
