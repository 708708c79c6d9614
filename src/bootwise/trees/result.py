"""A tree with the support for its groups."""

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import filterfalse
from typing import TYPE_CHECKING, Any

import numpy as np

from bootwise.arrays import Array, Floats
from bootwise.engine.questions import NO, YES
from bootwise.inference import regions
from bootwise.inference.regions import RegionConfidence
from bootwise.inference.report import Grid, Report
from bootwise.messages import choose, counted, listing, warn
from bootwise.trees import display, newick
from bootwise.trees.forest import Finder, Forest
from bootwise.trees.study import Study
from bootwise.trees.taxa import Group
from bootwise.trees.tree import RULES, Tree, consensus

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MEASURES = ("support", "transfer", "au", "two-level")

Names = Iterable[Hashable] | str | int
Measures = Sequence[str] | str | None


@dataclass(frozen=True, eq=False, repr=False)
class TreeSupport:
    """A tree, and how often its groups recur in the trees of resamples.

    A group is any collection of names. In an unrooted tree it stands for a split, and either side
    names it. The *measures* of a group, all from 0 to 1, are:

    - ``"support"``: the share of trees that hold it (Felsenstein 1985).
    - ``"au"`` and ``"two-level"``: that share corrected, as by `bootwise.region_confidence`.
    - ``"transfer"``: 1 less the mean share of its taxa that must move to make it (Lemoine et al.
      2018). It suits large trees, and is not a probability.
    """

    _tree: Tree
    _forest: Forest
    _study: Study | None  # None for trees from elsewhere, which cannot be resampled further
    _title: str
    _shown: tuple[str, ...] = ("support",)
    _backend: Any = "pandas"
    _corrected: dict[tuple[str, int], RegionConfidence] = field(default_factory=dict)

    @property
    def taxa(self) -> tuple[Hashable, ...]:
        """The names, in the order of the input."""
        return self._tree.taxa.names

    @property
    def rooted(self) -> bool:
        return self._tree.taxa.rooted

    @property
    def n_resamples(self) -> int:
        return len(self._forest)

    @property
    def n_failed(self) -> int:
        """Resamples with an undefined distance. They give no tree, and count in no share."""
        return len(self._forest) - len(self._forest.built)

    @property
    def n_topologies(self) -> int:
        """How many different trees the resamples gave."""
        return self._forest.n_topologies

    @property
    def seed(self) -> int | None:
        return None if self._study is None else self._study.seed

    @property
    def splits(self) -> dict[Group, float]:
        """The support of each of the tree's groups: a clade, or the smaller side of a split."""
        return self.measure("support")

    @property
    def all_splits(self) -> dict[Group, float]:
        """The support of every group in any resample's tree, from high to low."""
        n_trees = len(self._forest.built)
        return {self._group(mask): count / n_trees for mask, count in self._forest.counts.items()}

    @property
    def lengths(self) -> dict[Group, float]:
        """The length of each edge, those of single taxa included; NaN where there is none."""
        return {self._group(mask): length for mask, length in self._tree.lengths.items()}

    @property
    def unresolved(self) -> set[Group]:
        """The groups that only a tie made: on edges of no length, or parting identical taxa."""
        return set(map(self._group, self._tied))

    @property
    def linkage(self) -> Floats:
        """The tree as `scipy.cluster.hierarchy.linkage` gives it, with leaves in `taxa`'s order."""
        builder = None if self._study is None else self._study.builder
        if builder is None or builder.linkage is None or builder.tree is not self._tree:
            raise AttributeError(
                "Only a tree built by a linkage, such as 'average', has this matrix."
            )
        return builder.linkage.copy()

    def support(self, group: Names) -> float:
        """The share of trees that hold any group, in this tree or not."""
        return self.confidence(group, "first-level").confidence

    def confidence(self, group: Names, method: str = "two-level") -> RegionConfidence:
        """How sure it is that the true tree holds a group, with the Monte Carlo error.

        `method` is as for `bootwise.region_confidence`. The first ``"au"`` builds nine more trees
        for each resample, and serves all groups of the tree. ``"two-level"`` builds four more for
        each resample, and up to 2,400 to find the boundary, for each group.
        """
        taxa = self._tree.taxa
        mask = taxa.mask(group)
        if not taxa.is_informative(mask):
            raise ValueError(
                f"The group {listing(taxa.members(mask))} is in every tree. Name two or more "
                f"taxa, and leave out at least {'one' if taxa.rooted else 'two'}."
            )
        (result,) = self._confidences([taxa.canonical(mask)], regions.check_method(method))
        for note in result.notes:
            warn(note)
        return result

    def measure(self, name: str) -> dict[Group, float]:
        """One measure for each of the tree's groups."""
        (column,) = self._columns([name]).values()
        return dict(zip(map(self._group, self._tree.groups), column.values, strict=True))

    def consensus(self, rule: str = "majority") -> "TreeSupport":
        """The tree of the groups in more than half of the resamples' trees.

        ``"strict"`` keeps those in all of them. ``"greedy"`` goes on below one half, adding each
        group that fits those before it. The result has no branch lengths.
        """
        rule, forest = choose("consensus rule", rule, RULES), self._forest
        tree = consensus(forest.taxa, forest.counts, len(forest.built), rule)
        return replace(self, _tree=tree, _title=f"{rule.capitalize()} consensus")

    def to_newick(
        self,
        measure: str = "support",
        *,
        percent: bool = True,
        outgroup: Names = (),
        plain_names: bool = False,
    ) -> str:
        """The tree as one line of Newick, with a measure as the label of each group.

        Parameters
        ----------
        percent : bool
            Write 95.3, not 0.953.
        outgroup : name or names, optional
            Hang an unrooted tree from the node beside these. Labels stay with their splits.
        plain_names : bool
            Put ``_`` for each character that needs quotes, and quote nothing. R's ape needs this:
            it keeps quotes as part of a name, and loses a name with an apostrophe.
        """
        (column,) = self._columns([measure]).values()
        labels = {
            mask: f"{round(value, 4) * (100 if percent else 1):g}"
            for mask, value in zip(self._tree.groups, column.values, strict=True)
            if not math.isnan(value)
        }
        return newick.write(self._tree, labels, self._tree.taxa.mask(outgroup), plain_names)

    def to_dict(self, measures: Measures = None) -> dict[str, list[Any]]:
        """Columns with a row for each group: its taxa, edge length, measures and their errors."""
        masks = self._tree.groups
        columns: dict[str, list[Any]] = {
            "taxa": [list(map(str, self._tree.taxa.members(mask))) for mask in masks],
            "size": [mask.bit_count() for mask in masks],
            "length": [self._tree.lengths[mask] for mask in masks],
        }
        for name, column in self._columns(measures).items():
            columns[name.replace("-", "_")] = column.values
            if column.errors is not None:
                columns[name.replace("-", "_") + "_error"] = column.errors
        run = {"n_resamples": self.n_resamples, "n_failed": self.n_failed, "seed": self.seed}
        columns["unresolved"] = [mask in self._tied for mask in masks]
        return columns | {name: [value] * len(masks) for name, value in run.items()}

    def to_frame(self, measures: Measures = None) -> Any:
        """`to_dict` as the table's kind of frame, or else pandas."""
        import narwhals as nw

        return nw.from_dict(self.to_dict(measures), backend=self._backend).to_native()

    def plot(
        self, ax: "Axes | None" = None, *, measures: Measures = None, outgroup: Names = ()
    ) -> "Axes":
        """Draw the tree with its measures in percent, and return the axes."""
        by_height = hasattr(self, "linkage")
        hung_from = self._tree.taxa.mask(outgroup)
        return display.draw(
            ax, self._tree, self._columns(measures), hung_from, self._title, by_height
        )

    def summary(self, measures: Measures = None) -> str:
        """A table of all groups, as text."""
        return self._report(measures, len(self.taxa)).text()

    def __repr__(self) -> str:
        return self._report(None, Report.MOST_ROWS).text()

    def _repr_html_(self) -> str:
        return self._report(None, Report.MOST_ROWS).html()

    def _report(self, measures: Measures, most: int) -> Grid:
        study, basis = self._study, counted(self.n_resamples, "tree")
        if study is not None:
            units = counted(study.measure.n_units, study.unit)
            basis = f"{counted(self.n_resamples, 'resample')} of {units}, seed {study.seed}"
        heading = f"{self._title}: {len(self.taxa):,} leaves; {basis}"
        columns = self._columns(measures)
        return display.report(heading, self._tree, columns, self._tied, self.n_failed, most)

    @cached_property
    def _tied(self) -> set[int]:
        if self._study is None:
            return self._tree.unresolved
        return set(filter(self._study.is_tied, self._tree.groups))

    def _group(self, mask: int) -> Group:
        return frozenset(self._tree.taxa.members(mask))

    @cached_property
    def _answers(self) -> dict[int, Array]:
        """For each of the tree's groups, whether each resample holds it."""
        masks = self._tree.groups
        return dict(zip(masks, Finder(self._tree.taxa, masks)(self._forest.parents), strict=True))

    def _answers_of(self, mask: int) -> Array:
        if mask in self._answers:
            return self._answers[mask]
        return Finder(self._tree.taxa, [mask])(self._forest.parents)[0]

    def _columns(self, measures: Measures) -> dict[str, display.Column]:
        names = [measures] if isinstance(measures, str) else measures or self._shown
        columns, masks = {}, self._tree.groups
        for name in [choose("measure", name, MEASURES) for name in names]:
            if name == "transfer":
                columns[name] = display.Column(self._forest.transfer(masks).tolist())
            else:
                method = "first-level" if name == "support" else name
                columns[name] = display.Column.of(self._confidences(masks, method))
        return columns

    def _confidences(self, masks: Sequence[int], method: str) -> list[RegionConfidence]:
        study, seed = self._study, self.seed or 0
        if method == "first-level":
            return [regions.first_level(self._answers_of(mask), seed) for mask in masks]
        if study is None:
            raise ValueError(
                f"{method!r} needs new resamples, which a file of trees cannot give. Start from "
                "the alignment, and give your own tree with it."
            )
        due = [mask for mask in masks if (method, mask) not in self._corrected]
        # Where the data lie on a tie, the corrections would turn a share of 1/3 into 1/2 or 2/3.
        for mask in filter(study.is_tied, due):
            plain = regions.first_level(self._answers_of(mask), seed)
            self._corrected[method, mask] = replace(plain, method=method, notes=(display.TIED,))
        if due := [mask for mask in due if (method, mask) not in self._corrected]:
            correct = self._multiscale if method == "au" else self._two_level
            self._corrected.update(((method, mask), each) for mask, each in correct(study, due))
        return [self._corrected[method, mask] for mask in masks]

    def _multiscale(self, study: Study, masks: list[int]) -> Iterator[tuple[int, RegionConfidence]]:
        """For the tree's own groups too, which the same resamples serve."""
        masks = list(dict.fromkeys([*masks, *filterfalse(study.is_tied, self._tree.groups)]))
        answers = np.array([self._answers_of(mask) for mask in masks])
        fits = regions.multiscale(study.question(masks), answers, study.seed)
        return zip(masks, fits, strict=True)

    def _two_level(self, study: Study, masks: list[int]) -> Iterator[tuple[int, RegionConfidence]]:
        for mask in masks:
            home = YES if mask in study.builder.tree.lengths else NO
            question, answers = study.question([mask]), self._answers_of(mask)
            yield mask, regions.two_level(question, answers, home, study.seed)
