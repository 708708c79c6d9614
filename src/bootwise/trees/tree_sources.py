"""Trees as users hand them over."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from os import PathLike
from typing import Any

from bootwise.trees import files, newick


def parsed_trees(source: Any, noun: str) -> Iterator[newick.Parsed]:
    """From a path, Newick text, a Biopython tree, or several of these."""
    is_one = isinstance(source, str) or _is_biopython(source) or not isinstance(source, Iterable)
    number = 1
    for each in [source] if is_one else source:
        if _is_biopython(each):
            trees: Iterable[newick.Parsed] = [_of_clade(each.root, f"{noun} {number:,}")]
        else:
            trees = newick.parse(_newick_text(each, noun), noun, number)
        for tree in trees:
            number += 1
            yield tree


def _is_biopython(source: Any) -> bool:
    return hasattr(source, "find_clades")


def _of_clade(top: Any, title: str) -> newick.Parsed:
    """Not by way of Newick: Biopython would write 0 for a length that the tree lacks."""
    tree = newick.Parsed([], [], title)
    path = [(top, iter(top.clades), 0)]
    while path:
        clade, children, start = path[-1]
        if (child := next(children, None)) is not None:
            path.append((child, iter(child.clades), len(tree.leaves)))
            continue
        if not clade.clades:
            tree.leaves.append("" if clade.name is None else str(clade.name))
        length = math.nan if clade.branch_length is None else float(clade.branch_length)
        tree.edges.append((start, len(tree.leaves), length))
        path.pop()
    return tree


def _newick_text(source: Any, noun: str) -> str:
    if isinstance(source, str) and source.lstrip()[:1] in ("(", "[", ""):
        return source
    if not isinstance(source, str | PathLike):
        raise TypeError(
            f"{noun} must be Newick text, its file or a Biopython tree, not of type "
            f"{type(source).__name__}."
        )
    text = files.load(source)
    if text.format_name != "Newick":
        raise ValueError(f"{str(source)!r:.80} does not hold trees in Newick format. Export it so.")
    return text


def one_tree(source: Any, noun: str) -> newick.Parsed:
    trees = list(parsed_trees(source, noun))
    if len(trees) != 1:
        raise ValueError(f"{noun} must be one tree, but found {len(trees):,}.")
    return replace(trees[0], title=noun)
