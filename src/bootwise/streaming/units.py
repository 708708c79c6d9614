"""The rows or clusters that are drawn, and the passes that sum their features."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from bootwise.arrays import Floats
from bootwise.schemes.streams import Purpose, Stream
from bootwise.streaming.cells import Cells, Key, Label
from bootwise.streaming.partitions import Partitions
from bootwise.streaming.shares import Stratum
from bootwise.streaming.survey import in_order

# A stratum's jackknife leaves out each of G random groups, or each unit if there are no more.
# The standard error that it gives has a relative error of 1 / sqrt(2 G).
MOST_GROUPS = 2**14
_FEWEST_GROUPS = 256
_GROUPS_IN_ALL = 2**20

Name = TypeVar("Name")


def find_strata(
    sizes: Sequence[Mapping[Key, int]], parts: Sequence[Label], stream: Stream
) -> dict[Label, dict[Label, Stratum]]:
    """The strata of each independent part, in order, from their sizes in each partition."""
    counts: dict[Label, dict[Label, Floats]] = {
        part: defaultdict(lambda: np.zeros(len(sizes) + 1)) for part in parts
    }
    for partition, own_sizes in enumerate(sizes):
        for (part, label), size in own_sizes.items():
            counts[part][label][partition + 1] = size
    return {
        part: {
            label: Stratum(own[label].cumsum().astype(np.int64), stream.child(number).child(place))
            for place, label in enumerate(in_order(own))
        }
        for number, (part, own) in enumerate(counts.items())
    }


@dataclass(frozen=True)
class Sweep:
    """`partitions` hold the features of each unit as `Cells`, keyed by part and stratum."""

    partitions: Partitions
    strata: dict[Label, dict[Label, Stratum]]

    def grouped(self) -> dict[Key, Floats]:
        """[feature, group] summed over each jackknife group, and last its number of units."""
        strata = self.strata
        n_strata = sum(map(len, strata.values()))
        most = min(MOST_GROUPS, max(_FEWEST_GROUPS, _GROUPS_IN_ALL // n_strata))

        def each(partition: int, cells: Cells) -> Iterator[tuple[Key, Floats]]:
            for (part, label), cell in cells.items():
                stratum = strata[part][label]
                if stratum.size <= most:
                    group = stratum.before[partition] + np.arange(len(cell))
                else:
                    stream = stratum.stream.child(Purpose.JACKKNIFE).child(partition)
                    group = stream.generator().integers(most, size=len(cell))
                count = min(stratum.size, most)
                sums = [np.bincount(group, row, count) for row in (*cell.values, None)]
                yield (part, label), np.array(sums, np.float64)

        return self.partitions.fold(lambda *own: dict(each(*own)), _added, "summing")

    def resampled(self, parts: frozenset[Label], start: int, stop: int) -> dict[Label, Floats]:
        """[feature, resample] for each of these parts."""
        strata = self.strata

        def sums(partition: int, cells: Cells) -> dict[Label, Floats]:
            found: dict[Label, Floats] = {}
            for part in parts:
                for label, stratum in strata[part].items():
                    if (cell := cells.get((part, label))) is not None:
                        own = stratum.sums(partition, cell.values, start, stop)
                        found[part] = found.get(part, 0) + own
            return found

        return self.partitions.fold(sums, _added, "resampling")


def _added(first: dict[Name, Floats], second: dict[Name, Floats]) -> dict[Name, Floats]:
    return first | {name: first.get(name, 0) + own for name, own in second.items()}
