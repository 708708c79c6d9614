"""The range of scikit-learn's other metrics of classes, so that they get the same default."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from bootwise.data.parts import Sample, Units
from bootwise.stats.base import Traits
from bootwise.stats.metrics.columns import Names, classes, effective_counts

_OF_ROWS = ("zero_one_loss", "hamming_loss", "top_k_accuracy_score")
_OF_AGREEMENT = ("matthews_corrcoef", "cohen_kappa_score")
_OF_CLASSES = ("precision_score", "recall_score", "f1_score", "fbeta_score", "jaccard_score")
_OF_RANKS = ("roc_auc_score", "average_precision_score")


@dataclass(frozen=True)
class Range:
    """From `low` to 1. `scarce` names the rows that limit what a test set can tell."""

    scarce: Literal["all", "minority", "positive", "each class", "rarest"]
    low: float = 0.0
    pos_label: Any = 1

    @classmethod
    def of(cls, name: str, settings: Mapping[str, Any]) -> "Range | None":
        average = settings.get("average", "")
        if average is None or not settings.get("normalize", True):
            return None  # a value for each class, or a count
        if name in _OF_AGREEMENT:
            return cls("minority", -1.0)
        if name in _OF_RANKS:
            return cls("rarest")
        if name in _OF_CLASSES and average == "binary":
            return cls("positive", pos_label=settings["pos_label"])
        if name in _OF_CLASSES and average == "macro":
            return cls("each class")
        return cls("all") if name in _OF_ROWS + _OF_CLASSES else None

    def traits(self, sample: Sample, truth: Names, units: Units) -> Traits:
        own = classes(sample.table, truth[0])
        codes = own.of(sample)
        counts = effective_counts(codes, len(own.labels), sample, units)
        present = counts[counts > 0]
        trials = float(
            {
                "all": effective_counts(0 * codes, 1, sample, units)[0],
                "minority": 2 * (counts.sum() - counts.max()),
                "positive": dict(zip(own.labels, counts, strict=True)).get(self.pos_label, 0),
                "each class": len(present) * present.min(),
                "rarest": present.min(),
            }[self.scarce]
        )
        step = 1 / max(trials, 1)
        return Traits((self.low, 1.0), never_negative=not self.low, trials=trials, step=step)
