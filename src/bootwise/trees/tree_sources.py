"""Trees as users hand them over."""

from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from typing import Any

from bootwise.trees import files, newick


def parsed_trees(source: Any, noun: str) -> Iterable[newick.Parsed]:
    """From a path, Newick text, a Biopython tree, or several of these."""
    is_one = isinstance(source, str | PathLike) or hasattr(source, "format")
    if not is_one and not isinstance(source, Iterable):
        raise TypeError(
            f"{noun} must be Newick text, its file or a Biopython tree: {source!r:.60}."
        )
    texts = [_newick_text(each, noun) for each in ([source] if is_one else source)]
    return newick.parse("\n".join(text.rstrip().removesuffix(";") + ";" for text in texts), noun)


def _newick_text(source: Any, noun: str) -> str:
    if isinstance(source, str) and source.lstrip().startswith(("(", "[")):
        return source
    if not isinstance(source, str | PathLike):
        if not hasattr(source, "format"):
            raise TypeError(f"{noun} must be Newick text or a Biopython tree, not {source!r:.60}.")
        return str(source.format("newick"))
    text = files.load(source)
    if text.format_name != "Newick":
        raise ValueError(f"{str(source)!r:.80} does not hold trees in Newick format. Export it so.")
    return text


def one_tree(source: Any, noun: str) -> newick.Parsed:
    trees = list(parsed_trees(source, noun))
    if len(trees) != 1:
        raise ValueError(f"{noun} must be one tree, but found {len(trees):,}.")
    return replace(trees[0], title=noun)
