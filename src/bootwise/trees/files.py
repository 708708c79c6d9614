"""Alignments and trees from files. The format is told by the content, not the name."""

import io
import re
from collections.abc import Iterable
from os import PathLike
from typing import Any

from bootwise.data.text import read_text
from bootwise.messages import counted

Records = list[tuple[str, str]]  # name and sequence

_FORMATS = {
    r"(?:[;#](?!NEXUS).*\n\s*)*>": "FASTA",
    r"#NEXUS": "NEXUS",
    r"CLUSTAL|MUSCLE|PROBCONS|MSAPROBS|Kalign": "Clustal",
    r"\d+[^\S\n]+\d+\s": "PHYLIP",
    r"[(\[]": "Newick",
}


class Text(str):
    """The content of a file that has been read, since standard input can be read only once."""

    __slots__ = ()

    @property
    def format_name(self) -> str | None:
        return next((name for start, name in _FORMATS.items() if re.match(start, self, re.I)), None)


def load(source: str | PathLike[str]) -> Text:
    """From a path, or from a file's content: text with a line break is no path."""
    is_content = isinstance(source, Text) or (isinstance(source, str) and "\n" in source)
    return Text((str(source) if is_content else read_text(str(source))).lstrip())


def records_of(text: Text) -> Records:
    form = text.format_name
    if form == "Newick":
        raise ValueError("The file holds trees, not sequences. Use bw.trees.support_from_trees.")
    if form is None:
        start = f"starts with {text.partition(chr(10))[0][:40]!r}" if text else "is empty"
        raise ValueError(
            f"The file {start}. Give an alignment in FASTA, PHYLIP, NEXUS or Clustal format."
        )
    try:
        import Bio  # noqa: F401
    except ImportError:
        raise ImportError(
            "Reading an alignment file needs Biopython: pip install 'bootwise[trees]'"
        ) from None
    readers = {"FASTA": _fasta, "NEXUS": _nexus, "Clustal": _clustal, "PHYLIP": _phylip}
    try:
        return readers[form](text)
    except Exception as error:  # Biopython's parsers also fail by assertion, index and so on
        cause = f"{error!s:.200}".rstrip(".") or "it breaks off, or its blocks do not match"
        raise ValueError(f"Cannot read the file as {form}: {cause}.") from None


def named(titles: Iterable[str]) -> list[str]:
    """FASTA's first words, or the whole titles where two first words are the same."""
    whole = [title.strip() for title in titles]
    words = [(title.split() or [""])[0] for title in whole]
    return words if len(set(words)) == len(words) else whole


def _fasta(text: str) -> Records:
    from Bio.SeqIO.FastaIO import SimpleFastaParser

    lines = re.sub(r"(?m)^[ \t]*(?:[;#].*\n?|(?=>))", "", text)
    titles, sequences = zip(*SimpleFastaParser(io.StringIO(lines)), strict=True)
    return list(zip(named(titles), sequences, strict=True))


def _aligned(text: str, form: str) -> Any:
    from Bio import AlignIO

    return AlignIO.read(io.StringIO(text), form)


def _nexus(text: str) -> Records:
    from Bio.Nexus.Nexus import Nexus

    nexus = Nexus(io.StringIO(text))
    if not nexus.matrix:
        raise ValueError("it has no matrix of sequences. If it holds trees, export them as Newick")
    # The file chooses its own signs for a gap, and puts a site with several states in brackets.
    unknown = rf"\(.*?\)|\{{.*?\}}|{re.escape(nexus.gap)}|{re.escape(nexus.missing)}"
    sequences = (re.sub(unknown, "-", str(row)) for row in nexus.matrix.values())
    return list(zip(nexus.unaltered_taxlabels, sequences, strict=True))


def _clustal(text: str) -> Records:
    return [(record.id, str(record.seq)) for record in _aligned(text, "clustal")]


def _phylip(text: str) -> Records:
    """The file does not say which dialect it is in, so take the one that fits its first line."""
    head, _, body = text.replace("\N{NO-BREAK SPACE}", " ").partition("\n")
    n_taxa, n_sites = map(int, head.split()[:2])
    text, complaints = f"{n_taxa} {n_sites}\n" + re.sub(r"(?m)^\s*\n", "", body), []
    for dialect in ("phylip-relaxed", "phylip", "phylip-sequential"):
        try:
            alignment = _aligned(text, dialect)
        except UnicodeError:
            complaints.append("a site is no plain letter, or a name has a blank in it")
            continue
        except (ValueError, AssertionError) as error:
            complaints.append(str(error))
            continue
        if alignment.get_alignment_length() == n_sites:
            return [(record.id, str(record.seq)) for record in alignment]
    rows = [line.split() for line in text.splitlines()[1:]]
    if len(rows) == n_taxa:  # one line each, so the culprit can be named
        for name, *pieces in rows:
            if (length := sum(map(len, pieces))) != n_sites:
                complaints.insert(0, f"{name!r} has {counted(length, 'site')}")
                break
    raise ValueError(
        f"its first line promises {n_taxa:,} sequences of {n_sites:,} sites, and the rest does not "
        "match" + "".join(f" ({complaint})" for complaint in complaints[:1])
    )
