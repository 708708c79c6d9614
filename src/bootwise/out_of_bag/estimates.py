"""The .632 and .632+ rules (Efron and Tibshirani 1997)."""

from dataclasses import dataclass

from bootwise.arrays import Floats
from bootwise.messages import printable

_IN_BAG = 0.632  # the share of the rows that a resample holds, as the paper rounds it


@dataclass(frozen=True, eq=False, repr=False)
class ErrorEstimates:
    """Estimates of the mean loss on new rows. `point632_plus` is usually the best of them.

    Attributes
    ----------
    apparent : float
        On the rows that the learner was fitted to: too low.
    out_of_bag : float
        The mean of `row_losses`. It is too high, since a resample lacks 37% of the rows.
    no_information : float
        The error if predictions had nothing to do with the truth.
    row_losses : ndarray
        Each row's mean loss under the fits that did not see it.
    """

    loss: str
    apparent: float
    no_information: float
    row_losses: Floats
    n_resamples: int
    unit: str
    seed: int

    @property
    def out_of_bag(self) -> float:
        return float(self.row_losses.mean())

    @property
    def point632(self) -> float:
        """A fixed blend of the apparent and out-of-bag errors. Too low if the learner memorizes."""
        return self.apparent + _IN_BAG * (self.out_of_bag - self.apparent)

    @property
    def overfitting(self) -> float:
        """How far the out-of-bag error goes from the apparent (0) to the no-information one (1)."""
        gap = min(self.out_of_bag, self.no_information) - self.apparent
        return gap / (self.no_information - self.apparent) if gap > 0 else 0.0

    @property
    def point632_plus(self) -> float:
        """The blend that leans to the out-of-bag error as far as the learner overfits."""
        gap, rate = min(self.out_of_bag, self.no_information) - self.apparent, self.overfitting
        return self.point632 + gap * _IN_BAG * (1 - _IN_BAG) * rate / (1 - (1 - _IN_BAG) * rate)

    def __repr__(self) -> str:
        rows = {
            ".632+": self.point632_plus,
            ".632": self.point632,
            "out of bag": self.out_of_bag,
            "apparent": self.apparent,
            "no information": self.no_information,
        }
        heading = f"{self.loss} from {self.n_resamples:,} resamples of {self.unit}s"
        lines = (f"{name:<16}{value:#.3g}".rstrip(".") for name, value in rows.items())
        return "\n".join([printable(f"{heading} (seed {self.seed})"), *lines])
