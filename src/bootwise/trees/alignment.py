"""Aligned sequences from any source, checked, and their sites grouped into units."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sized
from dataclasses import dataclass
from numbers import Integral
from os import PathLike
from typing import Any

import numpy as np

from bootwise.arrays import Array, Ints
from bootwise.data.containers import wrap
from bootwise.data.factors import factorize
from bootwise.messages import choose, counted
from bootwise.trees import files
from bootwise.trees.taxa import check_names

MISSING = 0  # the code of a gap, or of a letter that stands for several states

_GAPS = "-?~"
_DIGITS = "0123456789"
# The states, coded from 1, and the other letters that may occur. A and G, C and T are neighbours.
_ALPHABETS = {
    "dna": ("AGCT", "URYSWKMBDHVNX"),
    "protein": ("ACDEFGHIKLMNPQRSTVWYUO", "BZJX*"),
    "discrete": (_DIGITS + "ABCDEFGHIJKLMNOPQRSTUVWXYZ", ""),
}


@dataclass(frozen=True, eq=False)
class Alignment:
    names: tuple[Hashable, ...]
    letters: Array  # [taxon, site], upper-case ASCII

    @property
    def n_sites(self) -> int:
        return int(self.letters.shape[1])

    def guess_alphabet(self) -> str:
        counts = sum(np.bincount(row, minlength=128) for row in self.letters)

        def total(letters: str) -> int:
            return int(np.take(counts, list(letters.encode())).sum())

        known = self.letters.size - total(_GAPS + "NX")
        if 2 * total(_DIGITS) > known:
            return "discrete"
        # A few stray letters do not make a protein: they are refused by name.
        is_dna = total("ACGTURYSWKMBDHV") == known or total("ACGTU") > 0.9 * known
        return "dna" if is_dna else "protein"

    def codes(self, alphabet: str) -> Array:
        """[taxon, site]: states from 1, or MISSING."""
        states, others = _ALPHABETS[alphabet]
        table = np.full(128, 255, np.uint8)
        table[list((_GAPS + others).encode())] = MISSING
        table[list(states.encode())] = np.arange(1, len(states) + 1)
        if alphabet == "dna":
            table[ord("U")] = table[ord("T")]
        codes: Array = table[self.letters]
        if codes.max() == 255:
            taxon, site = np.unravel_index(codes.argmax(), codes.shape)
            letter = chr(self.letters[taxon, site])
            remedy = (
                "A dot can mean a gap or 'as above': write - or the letter itself."
                if letter == "."
                else "Correct it, or name another alphabet."
            )
            raise ValueError(
                f"Sequence {self.names[taxon]!r} has {letter!r} at site {site + 1:,}, which is not "
                f"in the {alphabet} alphabet. {remedy}"
            )
        return codes


def check_alphabet(alphabet: str) -> str:
    return choose("alphabet", alphabet, ("auto", "rna", *_ALPHABETS)).replace("rna", "dna")


def read_alignment(source: Any) -> Alignment:
    records = _records(source)
    names = check_names([name for name, _ in records])
    sequences = ["".join(text.split()) for _, text in records]
    usual = Counter(map(len, sequences)).most_common(1)[0][0]
    for name, text in zip(names, sequences, strict=True):
        if len(text) != usual:
            other = names[list(map(len, sequences)).index(usual)]
            raise ValueError(
                f"Sequence {name!r} has {counted(len(text), 'site')} but {other!r} has {usual:,}. "
                "Align the sequences first."
            )
        if not text.isascii():
            site = next(i for i, letter in enumerate(text) if not letter.isascii())
            raise ValueError(
                f"Sequence {name!r} has {text[site]!r} at site {site + 1:,}. Use plain letters, "
                "and - for a gap."
            )
    letters = np.frombuffer("".join(sequences).upper().encode(), np.uint8)
    return Alignment(names, letters.reshape(len(names), usual))


def _records(source: Any) -> list[tuple[Any, str]]:
    if isinstance(source, str | PathLike):
        return files.records_of(files.load(source))
    if hasattr(source, "columns"):
        raise TypeError(
            "A frame does not say whether its rows or its columns are the sequences. Pass a dict "
            "from names to sequences. For a table of numbers, use cluster_support."
        )
    if hasattr(source, "items"):  # a dict or a pandas series
        return [(name, _text(name, sequence)) for name, sequence in source.items()]
    if hasattr(source, "coordinates"):  # a Bio.Align.Alignment, whose records have no gaps
        return list(zip(_names(source.sequences), source, strict=True))
    records = list(source) if isinstance(source, Iterable) else [source]
    if not all(hasattr(record, "seq") for record in records):
        raise TypeError(
            "The alignment must be the path of a file, a Biopython alignment or a dict from names "
            f"to sequences, not of type {type(source).__name__}. For a table of numbers, use "
            "cluster_support."
        )
    return [(name, str(each.seq)) for name, each in zip(_names(records), records, strict=True)]


def _names(records: list[Any]) -> list[str]:
    """The same names as the file would give: a record from FASTA keeps its title line."""
    if not all(hasattr(record, "id") for record in records):
        raise TypeError("The alignment's sequences have no names. Pass a dict of them.")
    if all(record.description.split()[:1] == [record.id] for record in records):
        return files.named(record.description for record in records)
    return [record.id for record in records]


def _text(name: Hashable, sequence: Any) -> str:
    sequence = getattr(sequence, "seq", sequence)
    if isinstance(sequence, str):
        return sequence
    if isinstance(sequence, bytes):
        return sequence.decode("latin-1")
    if isinstance(sequence, Iterable):
        states = list(map(str, sequence))
        if all(len(state) == 1 for state in states):
            return "".join(states)
    raise TypeError(f"Sequence {name!r} must be text, one letter a site, not {sequence!r:.40}.")


def units_of_sites(block: Any, n_sites: int) -> tuple[Ints, str]:
    """For each site the unit that it is drawn with, and what such a unit is called."""
    noun = "gene"
    if isinstance(block, str):
        noun = choose("block", block, ("site", "codon"))
        if noun == "codon" and n_sites % 3:
            raise ValueError(
                f"{n_sites:,} sites are not whole codons. Trim the alignment to frame."
            )
        units = np.arange(n_sites) // (3 if noun == "codon" else 1)
    elif isinstance(block, Integral) and not isinstance(block, bool):
        if not 1 <= int(block) <= max(n_sites, 1):
            raise ValueError(
                f"A block of {block} sites does not fit an alignment of {n_sites:,}. Choose a "
                "length from 1 up that leaves many blocks."
            )
        units, noun = np.arange(n_sites) // int(block), "site" if block == 1 else "block"
    elif isinstance(block, Mapping):
        units = _genes(block, n_sites)
    elif isinstance(block, Sized) and len(block) == n_sites:
        units = _labelled(block)
    else:
        raise ValueError(
            "block must be 'site', 'codon', a length, a dict from genes to ranges of sites, or one "
            f"label for each of the {n_sites:,} sites; not {block!r:.40}."
        )
    if (count := int(units.max(initial=-1)) + 1) < 2:
        raise ValueError(f"Need at least 2 {noun}s to resample, but the alignment has {count}.")
    return units, noun


def _labelled(block: Any) -> Ints:
    labels = wrap(block, "block")
    if not labels.is_flat:
        raise ValueError("block must hold one label for each site, not a table of them.")
    (name,) = labels.names
    if (missing := labels.missing(name)).any():
        raise ValueError(
            f"Site {missing.argmax() + 1:,} (counted from 1) has no label in block. Give it one."
        )
    return factorize([labels.values(name)]).codes


def _genes(ranges: Mapping[Hashable, Any], n_sites: int) -> Ints:
    units, names = np.full(n_sites, -1), list(ranges)
    for unit, (name, sites) in enumerate(ranges.items()):
        if not isinstance(sites, range) or not sites:
            raise ValueError(
                f"Gene {name!r} needs a range(start, stop) of sites, not {sites!r:.40}."
            )
        if min(sites[0], sites[-1]) < 0 or max(sites[0], sites[-1]) >= n_sites:
            raise ValueError(f"Gene {name!r} reaches beyond the alignment's {n_sites:,} sites.")
        if (other := units[sites].max()) >= 0:
            raise ValueError(f"Genes {names[other]!r} and {name!r} overlap. A site has one gene.")
        units[sites] = unit
    if (units < 0).any():
        raise ValueError(
            f"Site {units.argmin() + 1:,} (counted from 1) is in no gene. Add it to one."
        )
    return units
