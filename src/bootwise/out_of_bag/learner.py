"""Any estimator with its data and a loss: fit to some rows, and score others."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import issparse

from bootwise.arrays import Array, Floats, Ints
from bootwise.data.containers import Container, wrap
from bootwise.data.table import check_aligned
from bootwise.messages import choose
from bootwise.schemes.streams import Stream
from bootwise.stats.functions import name_of, unseeded
from bootwise.stats.metrics.catalogue import is_from_sklearn
from bootwise.stats.metrics.losses import brier_losses, log_losses

Loss = Callable[[Array, Array], Any]


def _misclassification(truth: Array, predicted: Array) -> Any:
    return truth != predicted


def _mse(truth: Array, predicted: Array) -> Any:
    return np.subtract(truth, predicted, dtype=np.float64) ** 2


def _mae(truth: Array, predicted: Array) -> Any:
    return np.abs(np.subtract(truth, predicted, dtype=np.float64))


def _log_loss(truth: Ints, probabilities: Floats) -> Any:
    return log_losses(truth, probabilities.T, float(np.finfo(np.float64).eps))


def _brier(truth: Ints, probabilities: Floats) -> Any:
    return brier_losses(truth, probabilities.T)


_OF_PREDICTIONS = {"misclassification": _misclassification, "mse": _mse, "mae": _mae}
_OF_PROBABILITIES = {"log_loss": _log_loss, "brier": _brier}
_IN_SKLEARN = {
    "zero_one_loss": "misclassification",
    "mean_squared_error": "mse",
    "mean_absolute_error": "mae",
    "log_loss": "log_loss",
    "brier_score_loss": "brier",
}
_LOSSES: dict[str, Loss] = {**_OF_PREDICTIONS, **_OF_PROBABILITIES}


@dataclass(frozen=True)
class Learner:
    estimator: Any
    take: Callable[[Ints], Any]  # rows of X
    y: Container
    loss: Loss
    loss_name: str
    truth: Array  # y as the loss reads it: for probabilities, each row's class by number
    classes: Array | None  # in sorted order, if the loss reads probabilities

    @classmethod
    def of(cls, estimator: Any, X: Any, y: Any, loss: str | Loss | None) -> "Learner":
        if isinstance(estimator, type) or not (hasattr(estimator, "fit") or callable(estimator)):
            raise TypeError(
                "estimator must be an object with fit and predict, such as LinearRegression(), or "
                f"a function f(X_train, y_train, X_test), not {estimator!r:.60}."
            )
        target = wrap(y, "y")
        if issparse(X):
            rows, take = wrap(np.empty(X.shape[0])), X.tocsr().__getitem__
        else:
            rows = wrap(X, "X")
            take = rows.take
        check_aligned([("X", rows), ("y", target)])
        truth = target.values(target.names[0])
        if callable(loss) and is_from_sklearn(loss):
            loss = _IN_SKLEARN.get(getattr(loss, "__name__", ""), loss)
        if callable(loss):
            return cls(estimator, take, target, loss, name_of(loss), truth, None)
        name = choose("loss", loss or _default_loss(estimator, target), _LOSSES)
        if name in ("mse", "mae") and target.numbers(target.names[0]) is None:
            raise TypeError(
                f"loss={name!r} needs numbers in y. For labels, use 'misclassification'."
            )
        if name in _OF_PREDICTIONS:
            return cls(estimator, take, target, _LOSSES[name], name, truth, None)
        if not hasattr(estimator, "predict_proba"):
            raise TypeError(f"loss={name!r} needs an estimator that has predict_proba.")
        classes, codes = np.unique(truth, return_inverse=True)
        return cls(estimator, take, target, _LOSSES[name], name, codes, classes)

    def predictions(self, train: Ints, test: Ints, stream: Stream) -> Array:
        X, y, new = self.take(train), self.y.take(train), self.take(test)
        if not hasattr(self.estimator, "fit"):
            return _one_a_row(self.estimator(X, y, new), len(test), "prediction")
        model = _unfitted(self.estimator, stream)
        model.fit(X, y)
        if self.classes is None:
            return _one_a_row(model.predict(new), len(test), "prediction")
        probabilities = np.zeros((len(test), len(self.classes)))  # the fit may lack a class
        probabilities[:, np.searchsorted(self.classes, model.classes_)] = model.predict_proba(new)
        return probabilities

    def check_labels(self, fitted: Array) -> None:
        """A regressor's predictions would all count as wrong labels."""
        if self.loss is _misclassification and not np.isin(fitted, self.truth).any():
            raise ValueError(
                f"No prediction is a label of y: the first is {fitted[:1].tolist()[0]!r}. Use an "
                "estimator that predicts those labels, or loss='mse' for numbers."
            )

    def losses(self, rows: Ints, predictions: Array) -> Floats:
        losses = _one_a_row(self.loss(self.truth[rows], predictions), len(rows), "loss")
        if not np.isfinite(losses).all():
            raise ValueError("A loss is not finite. Look for NaN or infinite predictions.")
        return losses.astype(np.float64)

    def out_of_bag(self, counts: Ints, stream: Stream, number: int) -> Floats:
        """Fit to rows repeated `counts` times. The losses of the others, and 0 for those."""
        losses, left_out = np.zeros(len(counts)), np.flatnonzero(counts == 0)
        try:
            if len(left_out):
                train = np.repeat(np.arange(len(counts)), counts)
                losses[left_out] = self.losses(left_out, self.predictions(train, left_out, stream))
        except Exception as error:
            error.add_note(
                f"bootwise: raised on resample {number}. If it lacks a class, pass strata=y."
            )
            raise
        return losses


def _default_loss(estimator: Any, y: Container) -> str:
    name = y.names[0]
    is_label = y.values(name).dtype.kind == "b" or y.numbers(name) is None
    tags = estimator.__sklearn_tags__() if hasattr(estimator, "__sklearn_tags__") else None
    return "misclassification" if is_label or (tags and tags.classifier_tags) else "mse"


def _unfitted(estimator: Any, stream: Stream) -> Any:
    """scikit-learn's clone forgets an earlier fit, which a warm start would otherwise leak."""
    if not hasattr(estimator, "__sklearn_clone__"):
        return copy.deepcopy(estimator)
    model, generator = estimator.__sklearn_clone__(), stream.generator()
    return model.set_params(**{name: int(generator.integers(2**31)) for name in unseeded(model)})


def _one_a_row(values: Any, n_rows: int, noun: str) -> Array:
    array = np.asarray(values)
    if array.shape not in ((n_rows,), (n_rows, 1)):
        raise ValueError(
            f"Expected one {noun} for each of {n_rows:,} rows, but got the shape {array.shape}."
        )
    return array.ravel()
