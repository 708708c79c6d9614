"""One tree, as the set of its groups. So reordered and rerooted copies are equal."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bootwise.arrays import Array, Floats
from bootwise.messages import listing
from bootwise.trees.taxa import Taxa, lowest

RULES = ("majority", "strict", "greedy")

_ROUNDING = 1e-11  # an edge this much shorter than the longest has no length


@dataclass(frozen=True)
class Nesting:
    """Nodes with children before parents: first the taxa, and last the top."""

    masks: list[int]  # the taxa below each node
    children: list[list[int]]

    def parents(self) -> Array:
        """As a row of a `Forest`."""
        parents = np.full(2 * self.masks[-1].bit_count() - 1, -1, np.int32)
        for node, children in enumerate(self.children):
            for child in children:
                parents[child] = node
        return parents


@dataclass(frozen=True)
class Tree:
    taxa: Taxa
    lengths: Mapping[int, float]  # of each edge, by canonical mask; NaN where there is none

    @classmethod
    def of_edges(cls, taxa: Taxa, edges: Iterable[tuple[int, float]]) -> "Tree":
        """Edges that part the same taxa are one, as are the two at the root of an unrooted tree."""
        lengths: dict[int, float] = {}
        for mask, length in edges:
            if mask != taxa.everyone:
                key = taxa.canonical(mask)
                lengths[key] = lengths.get(key, 0.0) + length
        noise = _ROUNDING * max(map(abs, filter(math.isfinite, lengths.values())), default=0.0)
        return cls(
            taxa, {key: 0.0 if abs(each) <= noise else each for key, each in lengths.items()}
        )

    @classmethod
    def of_parents(cls, taxa: Taxa, parents: Array, lengths: Floats) -> "Tree":
        masks = [1 << node if node < len(taxa) else 0 for node in range(len(parents))]
        edges = []
        for node, parent in enumerate(parents.tolist()):
            if parent >= 0:
                masks[parent] |= masks[node]
                edges.append((masks[node], float(lengths[node])))
        return cls.of_edges(taxa, edges)

    @cached_property
    def groups(self) -> list[int]:
        return [mask for mask in self.lengths if self.taxa.is_informative(mask)]

    @cached_property
    def unresolved(self) -> set[int]:
        """Groups on an edge of no length, which only a tie put in the tree."""
        return {mask for mask in self.groups if self.lengths[mask] == 0}

    def length(self, mask: int) -> float:
        return self.lengths.get(self.taxa.canonical(mask), math.nan)

    def nesting(self, outgroup: int = 0) -> Nesting:
        """An unrooted tree hangs from its centre, or from the node beside the outgroup."""
        taxa = self.taxa
        groups = self._seen_from(outgroup) if outgroup else self.groups
        masks = [1 << i for i in range(len(taxa))]
        children: list[list[int]] = [[] for _ in masks]
        top = list(range(len(taxa)))  # by its lowest taxon, each subtree that has no parent yet
        for group in [*sorted(groups, key=int.bit_count), taxa.everyone]:
            own, left = [], group
            while left:
                own.append(top[lowest(left)])
                left &= ~masks[own[-1]]
            top[lowest(group)] = len(masks)
            masks.append(group)
            children.append(sorted(own, key=lambda n: (masks[n] != outgroup, masks[n].bit_count())))
        return Nesting(masks, children)

    def _seen_from(self, outgroup: int) -> list[int]:
        taxa = self.taxa
        if taxa.rooted:
            raise ValueError("This tree has a root of its own. Leave out the outgroup.")
        if outgroup.bit_count() > 1 and taxa.canonical(outgroup) not in self.lengths:
            raise ValueError(
                f"No edge of the tree parts the outgroup {listing(taxa.members(outgroup))} from "
                "the rest. Name one taxon, or one of the tree's groups."
            )
        stays = (mask & outgroup in (0, mask) for mask in self.groups)
        pairs = zip(self.groups, stays, strict=True)
        sides = [mask if keep else mask ^ taxa.everyone for mask, keep in pairs]
        return [outgroup if side == outgroup ^ taxa.everyone else side for side in sides]


def consensus(taxa: Taxa, counts: Mapping[int, int], n_trees: int, rule: str) -> Tree:
    """From each group's count, most frequent first."""
    # Two groups in exactly half of the trees can conflict, so a majority is more than half.
    least = {"strict": n_trees, "majority": n_trees // 2 + 1, "greedy": 1}[rule]
    kept: list[int] = []
    for mask, count in counts.items():
        if count < least or len(kept) == len(taxa) - (2 if taxa.rooted else 3):
            break
        # The smaller sides of compatible splits are nested or disjoint, as clades are.
        if all(mask & other in (0, mask, other) for other in kept):
            kept.append(mask)
    return Tree(taxa, dict.fromkeys(kept, math.nan))
