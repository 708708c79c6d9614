"""From --stat and the options of model metrics to statistics."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from typer import Option

import bootwise as bw
from bootwise.cli.answer import spelled
from bootwise.cli.options import names
from bootwise.messages import choose

Stat = Annotated[
    list[str] | None,
    Option(
        metavar="NAMES",
        help="mean (the default), sum, median, var, std, min, max, quantile:0.9 or "
        "trimmed_mean:0.2 of each column; corr, spearman or ratio of two. Of the truth and then "
        "each model: auc, average_precision, log_loss, brier, accuracy, balanced_accuracy, "
        "precision, recall, f1 (these three also as f1:macro or f1:weighted), mse, rmse, mae, r2.",
    ),
]
Metric = Annotated[
    list[str] | None,
    Option(
        metavar="TEXT",
        help="Instead of --stat and --columns, once for each line of the table: 'ratio of "
        "clicks,views', or with each cluster first reduced, 'mean of sum of revenue'.",
    ),
]
Positive = Annotated[
    str | None, Option(metavar="LABEL", help="The positive class of a metric. By default 1.")
]
Threshold = Annotated[
    float | None,
    Option(
        metavar="SCORE", help="For accuracy, f1 and the like: scores from here up are positive."
    ),
]

_FLAGS = {"pos_label": "--positive", "threshold": "--threshold"}


@dataclass(frozen=True)
class Statistics:
    """Those that were asked for, checked before the file is read."""

    named: dict[str, Any]
    options: dict[str, Any]  # for the metrics that take them
    of_classes: bool  # all are metrics of classes, so a column may hold text

    @classmethod
    def of(
        cls, given: list[str], columns: list[str], positive: str | None, threshold: float | None
    ) -> "Statistics":
        from bootwise.stats.metrics.catalogue import OPTIONS

        named = dict(map(_parsed, given or ["mean"]))
        metrics = [each.name for each in named.values() if each.has_truth]
        if metrics and len(columns) < 2:
            raise ValueError(
                f"For {metrics[0]}, name the truth and then each model: --columns truth,model."
            )
        options = {"pos_label": positive, "threshold": threshold}
        options = {key: value for key, value in options.items() if value is not None}
        for key in options:
            if not any(key in OPTIONS[name] for name in metrics):
                takers = ", ".join(name for name in OPTIONS if key in OPTIONS[name])
                raise ValueError(f"{_FLAGS[key]} needs one of these in --stat: {takers}.")
        of_classes = sum("pos_label" in OPTIONS[name] for name in metrics) == len(named)
        return cls(named, options, of_classes)

    def on(self, table: Mapping[str, Any] | None, columns: list[str]) -> Any:
        """The `statistic` argument. Only the data tell whether a typed label is a number."""
        import numpy as np

        from bootwise.stats.metrics.catalogue import with_options

        options = dict(self.options)
        if table is not None and self.of_classes and "pos_label" not in options:
            self._check_positive_is_plain(table[columns[0]])
        if table is not None and "pos_label" in options:
            labels = np.unique(table[columns[0]]).tolist()
            typed = options["pos_label"]
            if not isinstance(labels[0], str):  # the reader has made numbers of TRUE and FALSE
                typed = {"true": "1", "false": "0"}.get(typed.lower(), typed)
            options["pos_label"] = spelled(typed, labels)
        named = {
            label: with_options(each, options) if each.has_truth else each
            for label, each in self.named.items()
        }
        return named if len(named) > 1 else named.popitem()[1]

    def _check_positive_is_plain(self, truth: Any) -> None:
        """The library follows scikit-learn, which takes scores to be for the last label."""
        from bootwise.stats.metrics.base import ScoreMetric

        of_scores = any(isinstance(each, ScoreMetric) for each in self.named.values())
        if of_scores and isinstance(truth[0], str) and len(labels := sorted(set(truth))) == 2:
            raise ValueError(
                f"Say with --positive whether the scores are for {labels[0]!r} or {labels[1]!r}."
            )


@dataclass(frozen=True)
class Metrics:
    """Statistics that each name their own columns, as in "mean of sum of revenue"."""

    named: dict[str, tuple[Any, list[str]]]
    of_classes = False

    @classmethod
    def of(cls, given: list[str]) -> "Metrics":
        named = {}
        for text in given:
            found = re.fullmatch(r"(\S+) of (?:(sum|mean|any) of )?(.+)", text.strip(), re.I)
            if found is None:
                raise ValueError(
                    f"Write --metric as 'median of ms' or 'mean of sum of revenue', not {text!r}."
                )
            statistic = _parsed(found[1])[1]
            statistic = bw.stats.per_cluster(found[2], statistic) if found[2] else statistic
            named[found[0]] = statistic, names([found[3]])
        return cls(named)

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for _, own in self.named.values() for name in own))

    def on(self, table: Mapping[str, Any] | None, columns: list[str]) -> Any:
        return self.named


def _parsed(text: str) -> tuple[str, Any]:
    """A statistic and its label, from a name that may have a setting, as in quantile:0.9."""
    from bootwise.stats.metrics.catalogue import OPTIONS
    from bootwise.stats.registry import NAMED

    with_number = {"quantile": bw.stats.quantile, "trimmed_mean": bw.stats.trimmed_mean}
    name, _, setting = re.sub(r"[(=]", ":", text).rstrip(")").partition(":")
    name = choose("statistic", name, [*NAMED, *with_number])
    if name in NAMED and not setting:
        return name, NAMED[name]
    if name in with_number and re.fullmatch(r"\d*\.?\d+", setting):
        statistic = with_number[name](float(setting))
        return statistic.name, statistic
    if "average" in OPTIONS.get(name, ()):
        return f"{name}_{setting.lower()}", bw.stats.metric(name, average=setting)
    raise ValueError(f"Write {text!r} as {name}{':0.2' * (name in with_number)}.")
