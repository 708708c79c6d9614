"""Trees as Newick text. Neither direction recurses, so a tree may be of any depth."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate
from operator import or_

from bootwise.messages import listing, printable
from bootwise.trees.taxa import Taxa, check_names
from bootwise.trees.tree import Tree

_TOKEN = re.compile(
    r"(?P<mark>[(),;])|(?P<quoted>'(?:[^']|'')*')|:\s*(?:\[[^\]]*\]\s*)?(?P<length>[^\s(),;\[]*)"
    r"|(?P<plain>[^\s(),:;'\[\]]+(?: +[^\s(),:;'\[\]]+)*)|\[[^\]]*\]|(?P<stray>\S)"
)
_UNSAFE = re.compile(r"[^A-Za-z0-9.|/+-]")


@dataclass(frozen=True)
class Parsed:
    """The leaves in the order written, and each edge as the span of the leaves below it."""

    leaves: list[str]
    edges: list[tuple[int, int, float]]
    title: str

    def on(self, taxa: Taxa) -> Tree:
        check_names(self.leaves, "leaf name")
        if extra := [name for name in self.leaves if name not in taxa.position]:
            raise ValueError(
                f"{self.title} has {listing(extra)}, not among the taxa {listing(taxa.names, 4)}. "
                "All trees need the same leaves, spelled alike."
            )
        before = list(accumulate((1 << taxa.position[n] for n in self.leaves), or_, initial=0))
        if absent := taxa.members(taxa.everyone ^ before[-1]):
            raise ValueError(f"{self.title} lacks {listing(absent)}. All trees need every taxon.")
        edges = ((before[stop] ^ before[start], length) for start, stop, length in self.edges)
        return Tree.of_edges(taxa, edges)


def parse(text: str, noun: str, number: int) -> Iterator[Parsed]:
    """Each tree in the text, titled from `number` on. Inner labels and comments are ignored."""
    tree, opened, previous = Parsed([], [], f"{noun} {number:,}"), [], ";"
    for token in _TOKEN.finditer(text):
        kind = token["mark"] or token.lastgroup
        if kind is None:
            continue
        value, count = token[token.lastgroup or 0], len(tree.leaves)
        ends_node = previous not in ("(", ",", ";")
        if kind == "(" and not ends_node:
            opened.append(count)
        elif kind in ("plain", "quoted") and previous in ("(", ",", ")"):
            if previous != ")":
                tree.leaves.append(value if kind == "plain" else value[1:-1].replace("''", "'"))
                tree.edges.append((count, count + 1, math.nan))
        elif kind == "length" and ends_node and previous != kind and _is_number(value):
            tree.edges[-1] = (*tree.edges[-1][:2], float(value))
        elif kind == ")" and ends_node and opened:
            tree.edges.append((opened.pop(), count, math.nan))
        elif kind == ";" and ends_node and not opened:
            yield tree
            number += 1
            tree = Parsed([], [], f"{noun} {number:,}")
        elif not (kind == "," and ends_node and opened):
            near = text[max(token.start() - 20, 0) : token.end() + 10]
            raise ValueError(
                f"{tree.title} is not valid Newick at {token[0]!r:.30}, in {near!r:.80}."
            )
        previous = kind
    if opened:
        raise ValueError(f"{tree.title} breaks off before its last ')'. Is the file complete?")
    if tree.leaves:
        yield tree


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True


def write(tree: Tree, labels: Mapping[int, str], outgroup: int, plain_names: bool) -> str:
    """A group's label follows its ')', and belongs to the edge above."""
    names = [printable(str(name)) for name in tree.taxa.names]
    if plain_names:
        names = [_UNSAFE.sub("_", name) for name in names]
        check_names(names, "plain name")
    else:
        names = list(map(_quoted, names))
    nesting = tree.nesting(outgroup)
    texts: dict[int, str] = {}
    for node, (mask, children) in enumerate(zip(nesting.masks, nesting.children, strict=True)):
        if children:
            label = labels.get(tree.taxa.canonical(mask), "")
            texts[node] = f"({','.join(texts.pop(child) for child in children)}){label}"
        else:
            texts[node] = names[node]
        if not math.isnan(length := tree.length(mask)):
            texts[node] += f":{length:.10g}"
    return texts[node] + ";"


def _quoted(name: str) -> str:
    """An underscore needs quotes too: without them the standard reads it as a blank."""
    return "'" + name.replace("'", "''") + "'" if _UNSAFE.search(name) else name
