"""The metrics by name, and scikit-learn's functions that amount to them."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from bootwise.messages import choose, listing
from bootwise.stats.functions import UserFunction, parameters_of
from bootwise.stats.metrics.base import Metric
from bootwise.stats.metrics.confusion import AVERAGES, Confusion
from bootwise.stats.metrics.foreign import Foreign
from bootwise.stats.metrics.losses import ProbabilityMetric, Regression
from bootwise.stats.metrics.ranges import Range
from bootwise.stats.metrics.ranking import RankingMetric

_OF_SCORES = ("pos_label",)
_OF_LABELS = ("pos_label", "threshold")
_OF_SHARES = (*_OF_LABELS, "average", "zero_division")

# Each metric, the options that it takes, and its name in sklearn.metrics.
_CATALOGUE: list[tuple[Metric, tuple[str, ...], str | None]] = [
    (RankingMetric("auc"), _OF_SCORES, "roc_auc_score"),
    (RankingMetric("average_precision"), _OF_SCORES, "average_precision_score"),
    (Confusion("accuracy", "recall", "micro"), _OF_LABELS, "accuracy_score"),
    (
        Confusion("balanced_accuracy", "recall", "macro", zero_division=np.nan),
        _OF_LABELS,
        "balanced_accuracy_score",
    ),
    (Confusion("precision", "precision"), _OF_SHARES, "precision_score"),
    (Confusion("recall", "recall"), _OF_SHARES, "recall_score"),
    (Confusion("f1", "f1"), _OF_SHARES, "f1_score"),
    (Confusion("f1_macro", "f1", "macro"), (*_OF_LABELS, "zero_division"), None),
    (ProbabilityMetric("log_loss"), _OF_SCORES, "log_loss"),
    (ProbabilityMetric("brier"), _OF_SCORES, "brier_score_loss"),
    (Regression("mse"), (), "mean_squared_error"),
    (Regression("rmse"), (), "root_mean_squared_error"),
    (Regression("mae"), (), "mean_absolute_error"),
    (Regression("r2"), (), "r2_score"),
]
METRICS = {each.name: each for each, _, _ in _CATALOGUE}
OPTIONS = {each.name: options for each, options, _ in _CATALOGUE}
_IN_SKLEARN = {theirs: each.name for each, _, theirs in _CATALOGUE}


def metric(name: str | UserFunction, **options: Any) -> Metric:
    """A model metric with options. Its data are the truth, and then a column for each model.

    Parameters
    ----------
    name : str or callable
        Of scores: ``"auc"``, ``"average_precision"``. Of probabilities: ``"log_loss"``,
        ``"brier"``. Of labels: ``"accuracy"``, ``"balanced_accuracy"``, ``"precision"``,
        ``"recall"``, ``"f1"``, ``"f1_macro"``. Of numbers: ``"mse"``, ``"rmse"``, ``"mae"``,
        ``"r2"``. Or any function ``f(truth, predictions, **options)`` of arrays.
    pos_label : label, optional
        The positive class. By default 1 or True; for AUC and log loss, the label that sorts last.
    threshold : float, optional
        For a metric of labels: the models give scores, and those of at least this are positive.
    average : {"binary", "macro", "weighted", "micro"}
        How precision, recall and F1 treat the classes, as in scikit-learn.
    zero_division : {0, 1, NaN}, optional
        Their value for a class with nothing to divide by. By default it counts as 0 in an
        average, and a resample on which a binary metric is undefined has failed, unless
        the data have at most one row to divide by.

    Examples
    --------
    >>> import bootwise as bw
    >>> truth, predicted = ["spam", "ham", "spam", "ham"] * 5, ["spam", "ham", "ham", "ham"] * 5
    >>> bw.bootstrap((truth, predicted), bw.stats.metric("recall", pos_label="spam")).estimate
    0.5
    """
    if callable(name):
        function = partial(name, **options) if options else name
        return recognised(function) or Foreign.of(function)
    name = choose("metric", name, METRICS)
    if extra := [option for option in options if option not in OPTIONS[name]]:
        takes = listing(OPTIONS[name]) or "none"
        raise TypeError(f"{name!r} has no option {extra[0]!r}. It takes {takes}.")
    return with_options(METRICS[name], options)


def with_options(own: Any, options: Mapping[str, Any]) -> Metric:
    """A built-in metric with those of these options that it takes."""
    return replace(own, **{key: options[key] for key in OPTIONS[own.name] if key in options})


def recognised(given: Any) -> Metric | None:
    """A function of sklearn.metrics, or a `partial` of one, known by its module and name."""
    function, keywords = given, {}
    if isinstance(given, partial) and not given.args:
        function, keywords = given.func, given.keywords
    if not is_from_sklearn(function):
        return None
    parameters = parameters_of(function)
    if next(iter(parameters), None) not in ("y_true", "labels_true", "y1"):
        return None
    if keywords.get("sample_weight") is not None:
        raise ValueError(
            "A fixed sample_weight would not follow its rows into the resamples. Pass whole "
            "counts as frequencies, or put the weights in the data and write a function of it."
        )
    defaults = {key: each.default for key, each in parameters.items()}
    changed = {
        key: value
        for key, value in keywords.items()
        if key == "pos_label" or key not in defaults or not _is_same(value, defaults[key])
    }
    name = _IN_SKLEARN.get(function.__name__)
    fast = None if name is None else _built_in(name, changed)
    return Foreign.of(given, fast, Range.of(function.__name__, defaults | keywords))


def is_from_sklearn(function: Any) -> bool:
    return str(getattr(function, "__module__", "")).startswith("sklearn.metrics.")


def _is_same(value: Any, default: Any) -> bool:
    return type(value) is type(default) and bool(value == default)


def _built_in(name: str, changed: dict[str, Any]) -> Metric | None:
    """The metric with these changes to scikit-learn's defaults, if it has them all."""
    if name == "auc" and changed.get("multi_class") == "ovr":
        del changed["multi_class"]
    if set(changed) <= set(OPTIONS[name]) and changed.get("average", "binary") in AVERAGES:
        return metric(name, **changed)
    return None
