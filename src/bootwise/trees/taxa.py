"""The leaves of a tree, and groups of them as the bits of an integer."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bootwise.arrays import Ints
from bootwise.messages import counted, listing, unknown

Group = frozenset[Hashable]

MAX_TAXA = 5000  # a tree takes time in the cube of this, and memory in its square


@dataclass(frozen=True)
class Taxa:
    """Taxon i is bit i of a mask. In an unrooted tree a group and its complement are one split."""

    names: tuple[Hashable, ...]
    rooted: bool

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def everyone(self) -> int:
        return (1 << len(self)) - 1

    @cached_property
    def position(self) -> dict[Hashable, int]:
        """By name, and by its text, which is all that Newick can hold."""
        by_text: dict[Hashable, int] = {str(name): i for i, name in enumerate(self.names)}
        return by_text | {name: i for i, name in enumerate(self.names)}

    @cached_property
    def alphabetical(self) -> Ints:
        """Ties are broken from this order, so that the order of the input changes nothing."""
        return np.array(sorted(range(len(self)), key=lambda i: str(self.names[i])))

    def canonical(self, mask: int) -> int:
        """Of a split, the smaller side; of equal sides, the one with the first name."""
        excess = 2 * mask.bit_count() - len(self)
        if self.rooted or excess < 0 or (excess == 0 and mask >> int(self.alphabetical[0]) & 1):
            return mask
        return mask ^ self.everyone

    def is_informative(self, mask: int) -> bool:
        """Whether some trees lack the group."""
        return 2 <= mask.bit_count() <= len(self) - (1 if self.rooted else 2)

    def mask(self, names: Any) -> int:
        """Of one name, or a collection of them."""
        mask = 0
        is_one = isinstance(names, str) or not isinstance(names, Iterable)
        for name in [names] if is_one else names:
            if name not in self.position:
                raise ValueError(unknown("taxon", name, self.names))
            mask |= 1 << self.position[name]
        return mask

    def members(self, mask: int) -> list[Hashable]:
        """In alphabetical order."""
        names = []
        while mask:
            names.append(self.names[lowest(mask)])
            mask &= mask - 1
        return sorted(names, key=str)


def lowest(mask: int) -> int:
    return (mask & -mask).bit_length() - 1


def check_names(names: Sequence[Hashable], noun: str = "sequence") -> tuple[Hashable, ...]:
    if len(names) < 3:
        found = counted(len(names), noun) + (f": {listing(names)}" if names else "")
        raise ValueError(f"A tree needs at least 3 {noun}s, but found {found}.")
    if len(names) > MAX_TAXA:
        raise ValueError(f"A tree can have at most {MAX_TAXA:,} {noun}s, not {len(names):,}.")
    texts = list(map(str, names))
    if "" in texts:
        raise ValueError(f"The {noun} at position {texts.index('') + 1} has no name. Give it one.")
    name, count = Counter(texts).most_common(1)[0]
    if count > 1:
        raise ValueError(f"{count} {noun}s are named {name!r}. Give each a name of its own.")
    return tuple(names)
