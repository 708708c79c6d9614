"""Fit to each resample, and test on the rows that it lacks."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from bootwise.arrays import Floats, Ints, read_only
from bootwise.data.containers import wrap
from bootwise.data.dataset import DataOptions, Use, prepare
from bootwise.engine.run import check_count
from bootwise.engine.runner import Runner
from bootwise.messages import counted
from bootwise.out_of_bag.estimates import ErrorEstimates
from bootwise.out_of_bag.learner import Learner, Loss
from bootwise.schemes.multinomial import multinomial
from bootwise.schemes.streams import Purpose, Seed, Stream, resolve_seed

_MOST_PAIRS = 2**22  # of a truth and a prediction, for the no-information error


def prediction_error(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    loss: str | Loss | None = None,
    strata: Any = None,
    cluster: Any = None,
    n_resamples: int = 200,
    rng: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> ErrorEstimates:
    """The out-of-bag, .632 and .632+ estimates of a learner's error on new rows.

    Parameters
    ----------
    estimator : object with `fit` and `predict`, or callable
        It is copied for each fit, and a `random_state` of None is seeded from `rng`. A function
        ``f(X_train, y_train, X_test)`` returns the predictions for `X_test`.
    X : array, sparse matrix, frame or list
    y : array, series or list
    loss : str or callable, optional
        ``"misclassification"``, the default for classifiers and for labels that are not numbers;
        ``"mse"``, the default otherwise; ``"mae"``; or, from `predict_proba`, ``"log_loss"`` or
        ``"brier"``. A function ``f(truth, predictions)`` returns one loss for each row.
    strata : array, optional
        Resample within each stratum. Pass `y` to keep a rare class in every fit.
    cluster : array, optional
        Resample whole clusters, for the error on new clusters.
    n_resamples, rng, n_jobs, progress
        As for `bootstrap` with a function of your own.

    Examples
    --------
    >>> import bootwise as bw, numpy as np
    >>> def line(x, y, new):
    ...     return np.polyval(np.polyfit(x, y, 1), new)
    >>> cd4 = bw.datasets.cd4()
    >>> error = bw.prediction_error(line, cd4["baseline"], cd4["oneyear"], rng=1)
    >>> round(error.apparent, 1), round(error.point632_plus, 1)
    (0.6, 0.7)
    """
    count, seed = check_count(n_resamples, 2), resolve_seed(rng)
    runner = Runner(n_jobs, progress)
    if not wrap(y, "y").is_flat:
        raise ValueError("y must hold one value a row. Pass one column, as a series or 1-D array.")
    options = DataOptions(strata=strata, cluster=cluster)
    dataset = prepare(y, options, [Use(None, numeric=False, pairs=False)], as_rows=True)
    learner, stream = Learner.of(estimator, X, y, loss), Stream.from_seed(seed)
    (part,), every = dataset.parts, np.arange(len(learner.truth))
    unit = np.empty_like(every)
    unit[part.samples[0].table_rows()] = part.samples[0].row_units(part.units)
    sampler = multinomial(part.units, stream, ordered=True)

    def counts(b: int) -> Ints:
        return sampler.draw(b, b + 1).weights[unit, 0]

    times_out = sum((counts(b) == 0).astype(np.int64) for b in range(count))
    if never := int(np.count_nonzero(times_out == 0)):
        raise ValueError(
            f"Every resample holds {counted(never, 'row')}, so no fit can be tested there. Use "
            f"more resamples, and merge any stratum of one {dataset.unit} with another."
        )
    seeds = stream.child(Purpose.NESTED)
    fitted = learner.predictions(every, every, seeds.child(0))
    learner.check_labels(fitted)
    apparent = float(learner.losses(every, fitted).mean())

    def losses(b: int) -> Floats:
        return learner.out_of_bag(counts(b), seeds.child(b + 1), b)

    totals = sum(runner.each(losses, count, "fit"), np.zeros(len(every)))
    pairings = _pairings(len(every), stream.child(Purpose.VARIATES))
    chance = float(np.mean([learner.losses(rows, fitted).mean() for rows in pairings]))
    row_losses = read_only(totals / times_out)
    return ErrorEstimates(
        learner.loss_name, apparent, chance, row_losses, count, dataset.unit, seed
    )


def _pairings(n: int, stream: Stream) -> Iterator[Ints]:
    """Orders of the truth that meet each prediction with all of it, or with a random sample."""
    if n * n <= _MOST_PAIRS:
        return (np.roll(np.arange(n), shift) for shift in range(n))
    generator = stream.generator()
    return (generator.permutation(n) for _ in range(1 + _MOST_PAIRS // n))
