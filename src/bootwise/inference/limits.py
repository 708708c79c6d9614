"""An interval method, as the function from a tail probability to the limit with that tail."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import ndtr

from bootwise.arrays import Floats


def _no_cautions(alpha: Floats) -> list[str]:
    return []


@dataclass(frozen=True)
class Limits:
    """`at(alpha)` rises with alpha. A 95% interval is at([0.025, 0.975])."""

    method: str
    at: Callable[[Floats], Floats]
    cautions: Callable[[Floats], list[str]] = _no_cautions  # why those limits are doubtful
    notes: tuple[str, ...] = ()
    resamples: int = 0  # how many it rests on; 0 if it has no Monte Carlo error
    levels: Callable[[Floats], Floats] | None = None  # at which it reads the replicates, if it does
    z0: float = 0.0  # the bias correction of BCa and ABC

    def at_least(self, floor: Callable[[Floats], Floats], name: str) -> "Limits":
        """With each limit at least as far out as `floor` puts it."""

        def at(alpha: Floats) -> Floats:
            own, least = self.at(alpha), floor(alpha)
            return np.where(alpha < 0.5, np.fmin(own, least), np.fmax(own, least))

        # The floor is not held back by the replicates' range, so their warning is moot there.
        def cautions(alpha: Floats) -> list[str]:
            own = alpha[at(alpha) == self.at(alpha)]
            return self.cautions(own) if len(own) else []

        return replace(self, method=f"{self.method}+{name}", at=at, cautions=cautions)

    def opened(self, where: Callable[[Floats], Any], reason: str | None = None) -> "Limits":
        """With those limits infinite for which `where` holds."""
        reasons = [] if reason is None else [reason]
        return self._opened(where, lambda _: reasons)

    def open_like(self, other: "Limits", *, mirrored: bool = False, both: bool = False) -> "Limits":
        """Infinite where `other` is: on the same side, on the opposite one, or on both."""

        def levels(alpha: Floats) -> list[Floats]:
            return [alpha, 1 - alpha] if both else [1 - alpha if mirrored else alpha]

        return self._opened(
            lambda alpha: np.any([np.isinf(other.at(each)) for each in levels(alpha)], axis=0),
            lambda alpha: other.cautions(np.concatenate(levels(alpha))),
        )

    def _opened(
        self, where: Callable[[Floats], Any], reasons: Callable[[Floats], list[str]]
    ) -> "Limits":
        def at(alpha: Floats) -> Floats:
            return np.where(where(alpha), np.copysign(np.inf, alpha - 0.5), self.at(alpha))

        def cautions(alpha: Floats) -> list[str]:
            return reasons(alpha) if np.any(where(alpha)) else self.cautions(alpha)

        return replace(self, at=at, cautions=cautions)

    def tail(self, null: float, side: int) -> float:
        """The least tail probability at which the lower (-1) or upper (1) limit excludes `null`.

        Inverting the limits themselves keeps every p-value in step with its interval.
        """
        excluding, including = -8.0, 8.0  # normal scores of the limit, on its own side
        for _ in range(8):
            z = np.linspace(excluding, including, 65)
            excludes = side * (null - self.at(ndtr(side * z))) > 0
            centre = int(np.abs(z).argmin())
            # Far out ABC's limits may turn back, so search from the centre outward.
            if excludes[centre]:
                step = centre + int(np.append(excludes[centre:], False).argmin())
            else:
                step = centre + 1 - int(np.append(excludes[centre::-1], True).argmax())
            excluding, including = z[max(step - 1, 0)], z[min(step, 64)]
        floor = 1 / (self.resamples + 1) if self.resamples else 0.0
        return max(float(ndtr(-excluding)), floor)
