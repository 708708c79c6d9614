"""A tree's measures as a table and as a picture."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from bootwise.inference.regions import RegionConfidence
from bootwise.inference.report import Grid
from bootwise.messages import counted, printable
from bootwise.trees.tree import Tree

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TIED = "Only a tie decides this group, so its share is chance and is left uncorrected."

_NAMES_WIDTH = 48  # characters of a group's names in the table
_MARKS = "abcdefghijklmnopqrstuvwxyz"


@dataclass(frozen=True)
class Column:
    """One measure, for each of the tree's groups."""

    values: list[float]
    errors: list[float] | None = None
    notes: Sequence[tuple[str, ...]] = ()

    @classmethod
    def of(cls, results: Sequence[RegionConfidence]) -> "Column":
        return cls(
            [each.confidence for each in results],
            [each.monte_carlo_error for each in results],
            [each.notes for each in results],
        )


def report(
    heading: str,
    tree: Tree,
    columns: Mapping[str, Column],
    tied: set[int],
    n_failed: int,
    most: int,
) -> Grid:
    """A row for each group, the best supported first. Letters tie rows to their notes."""
    first = next(iter(columns.values())).values
    order = sorted(range(len(first)), key=lambda row: -np.nan_to_num(first[row]))
    marks = Counter[str]()
    header = []
    for name, column in columns.items():
        header += [name, "±"] if column.errors else [name]
    rows = [[*header, "size", "clade" if tree.taxa.rooted else "smaller side of the split"]]
    for row in order[:most]:
        mask, cells = tree.groups[row], []
        notes = [note for each in columns.values() if each.notes for note in each.notes[row]]
        if mask in tied:
            notes = [TIED]
        marks.update(notes)
        for column in columns.values():
            cells += [_share(each[row]) for each in (column.values, column.errors) if each]
        own = "".join(f" [{_mark(list(marks).index(note))}]" for note in dict.fromkeys(notes))
        rows.append([*cells, f"{mask.bit_count():,}", _names(tree.taxa.members(mask)) + own])
    notes = [f"[{_mark(number)}] {note}" for number, note in enumerate(marks)]
    if not order:
        notes.append("The tree has no groups.")
    if len(order) > most:
        notes.append(f"{counted(len(order) - most, 'more group')}: see summary() or to_frame().")
    if n_failed:
        notes.append(f"{counted(n_failed, 'resample')} with an undefined distance left out.")
    return Grid(heading, rows, (len(rows[0]) - 1,), notes)


def _mark(number: int) -> str:
    return _MARKS[number % 26] * (number // 26 + 1)


def _share(value: float) -> str:
    return "-" if math.isnan(value) else f"{value:.3f}"


def _names(members: Sequence[object]) -> str:
    names = [printable(str(name)) for name in members]
    ends = np.cumsum([len(name) + 2 for name in names])
    count = max(2, int((ends <= _NAMES_WIDTH).sum()))
    return ", ".join(names[:count] + ["..."] * (count < len(names)))


def draw(
    ax: "Axes | None",
    tree: Tree,
    columns: Mapping[str, Column],
    outgroup: int,
    title: str,
    by_height: bool,
) -> "Axes":
    from bootwise.plots import trees

    nesting, taxa = tree.nesting(outgroup), tree.taxa
    row_of = {mask: row for row, mask in enumerate(tree.groups)}
    rows = [row_of.get(taxa.canonical(mask)) for mask in nesting.masks]
    shares = {
        name: np.array([math.nan if row is None else column.values[row] for row in rows])
        for name, column in columns.items()
    }
    lengths = np.array([tree.length(mask) for mask in nesting.masks])
    names = [printable(str(name)) for name in taxa.names]
    return trees.tree(ax, names, nesting.children, lengths, shares, title, by_height=by_height)
