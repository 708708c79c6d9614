"""An interval method, as the function from a tail probability to the limit with that tail."""

from collections.abc import Callable
from dataclasses import dataclass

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
