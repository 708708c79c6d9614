"""Ways to make a tree: neighbour joining, the linkages, or the user's function."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from bootwise.arrays import Array, Floats, Ints
from bootwise.trees import joining
from bootwise.trees.taxa import Taxa
from bootwise.trees.tree import Tree
from bootwise.trees.tree_sources import one_tree

# Each with its rule, and whether it works on squared distances. The last three are R's names.
LINKAGES = {
    "upgma": (joining.AVERAGE, False),
    "average": (joining.AVERAGE, False),
    "single": (joining.SINGLE, False),
    "complete": (joining.COMPLETE, False),
    "weighted": (joining.WEIGHTED, False),
    "ward": (joining.WARD, True),
    "centroid": (joining.CENTROID, True),
    "median": (joining.MEDIAN, True),
    "mcquitty": (joining.WEIGHTED, False),
    "ward.d": (joining.WARD, False),
    "ward.d2": (joining.WARD, True),
}
BUILDERS = {"nj": (joining.NEIGHBOURS, False), **LINKAGES}


class Builder(ABC):
    name: str
    taxa: Taxa
    tree: Tree  # on the data
    linkage: Floats | None = None  # the same, as SciPy's matrix
    compiled = False

    @abstractmethod
    def build(self, inputs: Array, orders: Ints) -> Array:
        """The rows of a `Forest`. Tree i meets the taxa in orders[i], which settles its ties."""


class Joining(Builder):
    compiled = True

    def __init__(self, name: str, names: tuple[Hashable, ...], distances: Floats) -> None:
        self.name, (self._rule, self._squared) = name, BUILDERS[name]
        self.taxa = Taxa(names, rooted=name != "nj")
        self._unit = float(distances.max()) or 1.0  # keeps squares in range
        (parents,), (values,) = self._join(distances[None], self.taxa.alphabetical[None])
        if self.taxa.rooted:
            heights = self._unit * np.sqrt(values.clip(0)) if self._squared else values
            children = np.argsort(parents[:-1], kind="stable").reshape(-1, 2)
            sizes = [1] * len(names)
            for left, right in children:
                sizes.append(sizes[left] + sizes[right])
            self.linkage = np.column_stack([children, heights[len(names) :], sizes[len(names) :]])
            values = (heights[parents] - heights) / 2  # in a phylogeny a node is at half its height
        self.tree = Tree.of_parents(self.taxa, parents, values)

    def _join(self, distances: Floats, orders: Ints) -> tuple[Array, Floats]:
        shape = (len(distances), 2 * len(self.taxa) - 1)
        parents, values = np.full(shape, -1, np.int32), np.zeros(shape)
        distances = np.square(distances / self._unit) if self._squared else distances
        joining.join(np.ascontiguousarray(distances), orders, self._rule, parents, values)
        return parents, values

    def build(self, inputs: Array, orders: Ints) -> Array:
        return self._join(inputs, orders)[0]


class UserBuilder(Builder):
    """``function(distances, names)``, or ``function(sequences)`` if the inputs are letters."""

    name = "custom"

    def __init__(
        self,
        function: Callable[..., Any],
        names: tuple[Hashable, ...],
        observed: Array,
        rooted: bool | None,
    ) -> None:
        self._function, self._names = function, names
        order = Taxa(names, rooted=False).alphabetical
        value = self._call(observed, order)
        self.taxa = Taxa(names, isinstance(value, np.ndarray) if rooted is None else rooted)
        self.tree = self._read(value, order)

    def _call(self, given: Array, order: Ints) -> Any:
        from scipy.spatial.distance import squareform

        names = [self._names[i] for i in order]
        if given.ndim == 2:
            return self._function(dict(zip(names, map("".join, given[order]), strict=True)))
        return self._function(squareform(given)[np.ix_(order, order)], names)

    def _read(self, value: Any, order: Ints) -> Tree:
        if isinstance(value, np.ndarray):
            return _of_linkage(self.taxa, value, order)
        return one_tree(value, "Your builder's tree").on(self.taxa)

    def build(self, inputs: Array, orders: Ints) -> Array:
        parents = np.full((len(inputs), 2 * len(self.taxa) - 1), -1, np.int32)
        for given, order, row in zip(inputs, orders, parents, strict=True):
            if given.ndim == 2 or np.isfinite(given).all():
                row[:] = self._read(self._call(given, order), order).nesting().parents()
        return parents


def _of_linkage(taxa: Taxa, matrix: Floats, order: Ints) -> Tree:
    from scipy.cluster.hierarchy import is_valid_linkage

    if matrix.shape != (len(taxa) - 1, 4) or not is_valid_linkage(matrix):
        raise ValueError(f"Your builder's array is not a linkage matrix of {len(taxa)} taxa.")
    masks, heights, edges = [1 << int(i) for i in order], [0.0] * len(taxa), []
    for left, right, height, _ in matrix.tolist():
        edges += [(masks[int(n)], (height - heights[int(n)]) / 2) for n in (left, right)]
        masks.append(masks[int(left)] | masks[int(right)])
        heights.append(height)
    return Tree.of_edges(taxa, edges)
