"""Many trees on the same taxa, and the kernels that find groups in them.

A tree is a row of parents[tree, node]. The first nodes are the taxa, children come before their
parents, and the top and unused nodes have -1. A tree that could not be built is all -1.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bootwise.arrays import Array, Floats
from bootwise.compiled import inlined, kernel
from bootwise.engine.questions import NO, NO_ANSWER, YES
from bootwise.trees.taxa import Taxa

_CHUNK_WORDS = 2**21
_WORD = np.dtype("<u8")


@dataclass(frozen=True, eq=False)
class Forest:
    taxa: Taxa
    parents: Array

    def __len__(self) -> int:
        return len(self.parents)

    @cached_property
    def built(self) -> Array:
        """The rows of the trees that could be built."""
        return self.parents[self.parents[:, 0] >= 0]

    @cached_property
    def counts(self) -> dict[int, int]:
        """Of every group that occurs, most frequent first."""
        counter: Counter[bytes] = Counter()
        for groups in self._groups():
            distinct, counts = np.unique(groups, return_counts=True)
            counter.update(dict(zip(distinct.tolist(), counts.tolist(), strict=True)))
        masks = ((int.from_bytes(raw, "little"), count) for raw, count in counter.items())
        found = [(self.taxa.canonical(mask), count) for mask, count in masks if mask]
        return dict(sorted(found, key=lambda each: (-each[1], each[0].bit_count(), each[0])))

    @cached_property
    def n_topologies(self) -> int:
        return len({tree.tobytes() for groups in self._groups() for tree in np.sort(groups)})

    def _groups(self) -> Iterator[Array]:
        """In chunks, groups[tree, inner node] as raw bytes; zeros for the top and unused nodes."""
        everyone = _words([self.taxa.everyone], len(self.taxa))[0]
        step = max(1, _CHUNK_WORDS // (len(self.taxa) * len(everyone)))
        for start in range(0, len(self.built), step):
            bits = _group_bits(self.built[start : start + step], everyone, self.taxa.rooted)
            yield bits.view(f"V{everyone.nbytes}")[..., 0]

    def transfer(self, masks: Sequence[int]) -> Floats:
        """The transfer bootstrap expectation of Lemoine et al. (2018)."""
        bits = np.unpackbits(_words(masks, len(self.taxa)).view(np.uint8), 1, bitorder="little")
        member = np.ascontiguousarray(bits[:, : len(self.taxa)].T, dtype=np.int16)
        moves = _transfer_moves(self.built, member, self.taxa.rooted)
        return 1 - moves / len(self.built) / (member.sum(axis=0) - 1)


class Finder:
    """Looks for a fixed list of groups in trees."""

    def __init__(self, taxa: Taxa, masks: Sequence[int]) -> None:
        keys = [mask ^ taxa.everyone if mask & 1 and not taxa.rooted else mask for mask in masks]
        self._rows = np.array(sorted(range(len(keys)), key=keys.__getitem__), np.int64)
        self._sorted = _words(sorted(keys), len(taxa))
        self._everyone, self._rooted = _words([taxa.everyone], len(taxa))[0], taxa.rooted

    def __call__(self, parents: Array) -> Array:
        """answers[group, tree]."""
        answers = np.full((len(self._rows), len(parents)), NO, np.int8)
        step = max(1, _CHUNK_WORDS // (parents.shape[1] * len(self._everyone)))
        for start in range(0, len(parents), step):
            bits = _group_bits(parents[start : start + step], self._everyone, self._rooted)
            _mark(bits, self._sorted, self._rows, start, answers)
        answers[:, parents[:, 0] < 0] = NO_ANSWER
        return answers


def _words(masks: Sequence[int], n_taxa: int) -> Array:
    n_words = -(-n_taxa // 64)
    raw = bytearray().join(mask.to_bytes(8 * n_words, "little") for mask in masks)
    return np.frombuffer(raw, _WORD).reshape(len(masks), n_words)


@kernel
def _group_bits(parents: Array, everyone: Array, rooted: bool) -> Array:
    """bits[tree, inner node, word]. A split is stored as its side without taxon 0."""
    n_taxa, one = (parents.shape[1] + 1) // 2, np.uint64(1)
    bits = np.zeros((len(parents), n_taxa - 1, len(everyone)), np.uint64)
    for tree in range(len(parents)):
        if parents[tree, 0] < 0:
            continue
        for taxon in range(n_taxa):
            bits[tree, parents[tree, taxon] - n_taxa, taxon // 64] |= one << np.uint64(taxon % 64)
        for node in range(n_taxa - 1):
            parent = parents[tree, n_taxa + node] - n_taxa
            flip = not rooted and bits[tree, node, 0] & one
            for word in range(len(everyone)):
                if parent < 0:
                    bits[tree, node, word] = 0
                    continue
                bits[tree, parent, word] |= bits[tree, node, word]
                if flip:
                    bits[tree, node, word] ^= everyone[word]
    return bits


@inlined
def _compare(bits: Array, tree: int, node: int, wanted: Array, row: int) -> int:
    for word in range(wanted.shape[1] - 1, -1, -1):
        if bits[tree, node, word] != wanted[row, word]:
            return 1 if bits[tree, node, word] > wanted[row, word] else -1
    return 0


@kernel
def _mark(bits: Array, wanted: Array, rows: Array, start: int, answers: Array) -> None:
    """Look each node's group up among the sorted groups that are wanted, by bisection."""
    for tree in range(len(bits)):
        for node in range(bits.shape[1]):
            low, high = 0, len(wanted)
            while low < high:
                middle = (low + high) // 2
                order = _compare(bits, tree, node, wanted, middle)
                if order == 0:
                    answers[rows[middle], start + tree] = YES
                    break
                low, high = (middle + 1, high) if order > 0 else (low, middle)


@kernel
def _transfer_moves(parents: Array, member: Array, rooted: bool) -> Array:
    """For each group of member[taxon, group], the fewest taxa to move to get it, over all trees."""
    n_taxa, n_groups = member.shape
    sizes, total = np.zeros(n_groups, np.int16), np.zeros(n_groups, np.int64)
    shared = np.zeros((parents.shape[1], n_groups), np.int16)  # of a node's taxa, with each group
    for taxon in range(n_taxa):
        for group in range(n_groups):
            shared[taxon, group] = member[taxon, group]
            sizes[group] += member[taxon, group]
    below, fewest = np.ones(parents.shape[1], np.int64), np.empty(n_groups, np.int64)
    for tree in range(len(parents)):
        shared[n_taxa:], below[n_taxa:], fewest[:] = 0, 0, n_taxa
        for node, parent in enumerate(parents[tree]):
            if parent < 0:
                continue
            below[parent] += below[node]
            for group in range(n_groups):
                shared[parent, group] += shared[node, group]
            for group in range(n_groups):
                moves = sizes[group] + below[node] - 2 * shared[node, group]
                fewest[group] = min(fewest[group], moves, moves if rooted else n_taxa - moves)
        for group in range(n_groups):
            total[group] += fewest[group]
    return total
