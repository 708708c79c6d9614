"""bootwise tree"""

import re
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import bootwise as bw
from bootwise.cli import options
from bootwise.cli.options import Format, names
from bootwise.cli.output import formatted
from bootwise.cli.saving import check_picture, check_target, save_picture, write_whole
from bootwise.cli.session import session
from bootwise.messages import choose

if TYPE_CHECKING:
    from bootwise.trees import TreeSupport


class TreeFormat(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    NEWICK = "newick"


File = Annotated[
    str,
    Argument(
        metavar="FILE",
        help="An alignment in FASTA, PHYLIP, NEXUS or Clustal format, or replicate trees in "
        "Newick; - for standard input.",
    ),
]
Distance = Annotated[
    str | None,
    Option(metavar="NAME", help="p, jc69, k80 or tn93. By default k80 for DNA, and otherwise p."),
]
Builder = Annotated[
    str | None,
    Option(metavar="NAME", help="nj (the default), upgma, or a linkage such as complete or ward."),
]
Gaps = Annotated[
    str | None, Option(metavar="RULE", help="pairwise (the default) or complete deletion.")
]
Alphabet = Annotated[
    str | None, Option(metavar="NAME", help="dna, rna, protein or discrete. By default it is seen.")
]
Block = Annotated[
    str | None,
    Option(
        metavar="UNIT",
        help="What is drawn whole: site (the default), codon, a number of sites, or genes as in "
        "1-600,601-965.",
    ),
]
Given = Annotated[
    str | None, Option("--tree", metavar="FILE", help="Give the support for this Newick tree.")
]
Rooted = Annotated[bool, Option("--rooted", help="Count clades, not splits, in replicate trees.")]
Consensus = Annotated[
    str | None, Option(metavar="RULE", help="Report the majority, strict or greedy consensus.")
]
Measure = Annotated[
    list[str] | None,
    Option(
        metavar="NAMES",
        help="support (the default), au, two-level or transfer. Newick gets the first.",
    ),
]
Outgroup = Annotated[
    list[str] | None, Option(metavar="NAMES", help="Write and draw the tree from these taxa.")
]
Newick = Annotated[Path | None, Option(metavar="FILE", help="Save the tree, with percentages.")]
PlainNames = Annotated[
    bool, Option("--plain-names", help="In Newick, use _ in place of quotes, as R's ape needs.")
]
Resamples = Annotated[int | None, Option(help="How many resamples to draw. By default 1000.")]
Output = Annotated[
    TreeFormat, Option("--format", case_sensitive=False, help="How to print results.")
]


def tree(
    file: File,
    distance: Distance = None,
    builder: Builder = None,
    gaps: Gaps = None,
    alphabet: Alphabet = None,
    block: Block = None,
    given: Given = None,
    rooted: Rooted = False,
    consensus: Consensus = None,
    measure: Measure = None,
    outgroup: Outgroup = None,
    resamples: Resamples = None,
    seed: options.Seed = None,
    jobs: options.Jobs = None,
    output: Output = TreeFormat.TABLE,
    newick: Newick = None,
    plain_names: PlainNames = False,
    plot: options.Plot = None,
    progress: options.Progress = None,
) -> None:
    """Build a tree from aligned sequences, with the support for each of its groups.

    \b
    Examples:
      bootwise tree primates.fasta --newick primates.nwk --plot primates.png
      bootwise tree primates.fasta --distance tn93 --block codon --measure support,au
      bootwise tree replicates.nwk --tree best.nwk --measure transfer --format newick
    """
    with session():
        from bootwise.trees.result import MEASURES
        from bootwise.trees.tree import RULES

        measures = [choose("measure", name, MEASURES) for name in names(measure) or ["support"]]
        if consensus is not None:
            choose("consensus rule", consensus, RULES)
            if given is not None:
                raise ValueError("--tree and --consensus each choose the tree to report. Use one.")
        for source in (file, given or file):
            check_picture(plot, source)
            if newick is not None:
                check_target(newick, source, "tree", "--newick")
        for_alignment = {
            "distance": distance,
            "builder": builder,
            "gaps": gaps,
            "alphabet": alphabet,
            "block": block and _block(block),
            "resamples": resamples,
        }
        run = {"rng": seed, "n_jobs": jobs, "progress": progress}
        result = _result(file, given, rooted, for_alignment, run)
        if consensus is not None:
            result = result.consensus(consensus)
        text = result.to_newick(measures[0], outgroup=names(outgroup), plain_names=plain_names)
        if plot is not None:
            save_picture(plot, lambda: result.plot(measures=measures, outgroup=names(outgroup)))
        if newick is not None:
            write_whole(newick, f"{text}\n".encode())
        print(text if output is TreeFormat.NEWICK else _table(result, measures, Format(output)))


def _result(
    file: str, given: str | None, rooted: bool, for_alignment: dict[str, Any], run: dict[str, Any]
) -> "TreeSupport":
    from bootwise.trees.files import load

    text = load(file)
    chosen = {name: value for name, value in for_alignment.items() if value is not None}
    tree = None if given is None else Path(given)
    if text.format_name == "Newick":
        if chosen:
            raise ValueError(f"--{next(iter(chosen))} needs an alignment, but FILE holds trees.")
        return bw.trees.support_from_trees(text, tree, rooted=rooted)
    if rooted:
        raise ValueError("--rooted is for replicate trees. For a rooted tree, use --builder upgma.")
    return bw.trees.support(
        text, n_resamples=chosen.pop("resamples", 1000), tree=tree, **chosen, **run
    )


def _block(text: str) -> Any:
    if text.isdecimal():
        return int(text)
    spans = [re.fullmatch(r"\s*(\d+)-(\d+)\s*", each) for each in text.split(",")]
    if not all(spans):
        return text
    genes = {span[0].strip(): range(int(span[1]) - 1, int(span[2])) for span in spans if span}
    if backwards := [name for name, sites in genes.items() if not sites or sites.start < 0]:
        raise ValueError(f"Write the gene {backwards[0]!r} as first-last, counting sites from 1.")
    return genes


def _table(result: "TreeSupport", measures: list[str], form: Format) -> str:
    if form is Format.TABLE:
        return result.summary(measures)
    columns = result.to_dict(measures)
    if form is Format.CSV:
        columns["taxa"] = [";".join(taxa) for taxa in columns["taxa"]]
    return formatted(columns, form)
