"""The cells of one column, read as numbers or as labels.

SQL sorts every cell into a `Kind` in a single pass. What depends on the whole file, such as the
decimal mark, is then settled on the arrays.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bootwise.data.reader.sql import literal
from bootwise.messages import listing, warn


class Kind(IntEnum):
    WHOLE = 0  # 12: the same under either decimal mark
    POINT = 1  # 1.5 and 1,234,567: numbers only if the mark is a point
    COMMA = 2  # 1,5 and 1.234.567
    POINT_OR_THOUSANDS = 3  # 1.234
    COMMA_OR_THOUSANDS = 4  # 1,234
    MISSING = 5
    DAMAGED = 6


PROVES = {".": Kind.POINT, ",": Kind.COMMA}
AMBIGUOUS = {".": Kind.POINT_OR_THOUSANDS, ",": Kind.COMMA_OR_THOUSANDS}
OTHER_MARK = {".": ",", ",": "."}

_MISSING = ("", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None", "\\N")
_SPACES = " \t\u00a0\u202f"
_MINUS = "\u2212"
_GAP = f"[{_SPACES}'\u2019]"  # between thousands, under either decimal mark
_INVISIBLE = re.compile("[\0\u200b\ufeff]")
_FIRST_GROUP = r"[-+]?[1-9]\d{0,2}"
_NUMBER_LIKE = re.compile(rf"[-+{_MINUS}]?[.,]?\d([\d.,]|{_GAP})*(e[-+]?\d+)?|true|false", re.I)


def looks_numeric(cell: str) -> bool:
    return _NUMBER_LIKE.fullmatch(cell.strip()) is not None


def looks_missing(cell: str) -> bool:
    return cell.strip() in _MISSING


def text_value_sql(cell: str) -> str:
    """SQL for a text cell's number, or NULL. An ambiguous mark is read as the decimal one."""
    tidy = _tidy(cell)
    plain = f"""CASE
        WHEN {_grouped(tidy, ",", ".")} THEN replace({tidy}, ',', '')
        WHEN {_grouped(tidy, "[.]", ",")} THEN replace({tidy}, '.', '')
        WHEN {_grouped(tidy, _GAP, ".,")} THEN regexp_replace({tidy}, {literal(_GAP)}, '', 'g')
        WHEN lower({tidy}) = 'true' THEN '1'
        WHEN lower({tidy}) = 'false' THEN '0'
        END"""
    # A failed cast is slow, hence the test for a comma. Each step sees only what the last left.
    return f"""coalesce(
        CASE WHEN NOT contains({cell}, ',') THEN try_cast({cell} AS DOUBLE)
            ELSE {_cast_either_mark(cell)} END,
        {_cast_either_mark(tidy)},
        {_cast_either_mark(plain)})"""


def text_kind_sql(cell: str, value: str) -> str:
    """SQL for the `Kind` of a text cell, given what `text_value_sql` made of it."""
    tidy = _tidy(cell)
    missing = ", ".join(map(literal, _MISSING))
    return f"""CASE
        WHEN {value} IS NULL OR NOT isfinite({value}) THEN
            if(coalesce({tidy}, '') IN ({missing}), {Kind.MISSING}, {Kind.DAMAGED})
        WHEN contains({cell}, '_') OR prefix({cell}, '+-') THEN {Kind.DAMAGED}
        WHEN contains({cell}, ',') THEN {_marked_kind(cell, value, ",")}
        WHEN contains({cell}, '.') THEN {_marked_kind(cell, value, ".")}
        ELSE {Kind.WHOLE} END"""


def typed_kind_sql(value: str) -> str:
    """SQL for the `Kind` of a cell that was stored as a number."""
    return f"""CASE
        WHEN {value} IS NULL OR isnan({value}) THEN {Kind.MISSING}
        WHEN isinf({value}) THEN {Kind.DAMAGED}
        ELSE {Kind.WHOLE} END"""


def _marked_kind(cell: str, value: str, mark: str) -> str:
    """The `Kind` of a valid number that holds `mark`."""
    other = OTHER_MARK[mark]
    ambiguous = literal(rf"[^\d.,]*[1-9]\d{{0,2}}[{mark}]\d{{3}}[{_SPACES}]*")
    # Spares most cells the regular expression; those with spaces at the end still go to it.
    has_three_decimals = (
        f"(strlen({cell}) - instr({cell}, '{mark}') = 3 OR strlen({cell}) > length({cell})"
        f" OR suffix({cell}, ' ') OR suffix({cell}, '\t'))"
    )
    separates_thousands = literal(rf"[{mark}].*[.,]")
    return f"""CASE
        WHEN abs({value}) >= 1000 THEN
            if(regexp_matches({cell}, {separates_thousands}), {PROVES[other]}, {PROVES[mark]})
        WHEN NOT {has_three_decimals} THEN {PROVES[mark]}
        WHEN regexp_full_match({cell}, {ambiguous}) THEN {AMBIGUOUS[mark]}
        ELSE {PROVES[mark]} END"""


def _tidy(cell: str) -> str:
    return f"replace(trim({cell}, '{_SPACES}'), '{_MINUS}', '-')"


def _grouped(cell: str, separator: str, marks: str) -> str:
    pattern = rf"{_FIRST_GROUP}({separator}\d{{3}})+([{marks}]\d+)?"
    return f"regexp_full_match({cell}, {literal(pattern)})"


def _cast_either_mark(cell: str) -> str:
    return f"try_cast(replace({cell}, ',', '.') AS DOUBLE)"


def label_sql(cell: str) -> str:
    """SQL for a text cell without the spaces around it."""
    padded = f"ascii({cell}) IN (9, 32, 160) OR suffix({cell}, ' ') OR suffix({cell}, chr(160))"
    return f"CASE WHEN {padded} THEN trim({cell}, '{_SPACES}') ELSE {cell} END"


def clean_labels(labels: NDArray[Any], column: str, *, merge: bool) -> NDArray[Any]:
    """Warn of labels that may be missing values and, if asked, merge alike spellings."""
    if labels.dtype != object:
        return labels
    distinct = set(labels) if merge else set()
    # 'NA' may be North America and 'None' a dose, so such labels are kept, but not silently.
    if found := sorted(set(_MISSING).intersection(distinct or labels)):
        warn(
            f"Column {column!r} holds {listing(found)}, read as a label like any other. "
            "If it means missing, empty those cells and pass --drop-missing."
        )
    return _merge_spellings(labels, distinct, column) if distinct else labels


def _merge_spellings(labels: NDArray[Any], distinct: set[str], column: str) -> NDArray[Any]:
    """Give labels that differ only in letter case or spaces their commonest spelling."""
    spellings = defaultdict(list)
    for label in distinct:
        spellings[fold(label)].append(label)
    clashes = [sorted(group) for group in spellings.values() if len(group) > 1]
    if not clashes:
        return labels
    counts = Counter(labels)
    commonest = {label: max(group, key=counts.__getitem__) for group in clashes for label in group}
    example = min(clashes)
    warn(
        f"Column {column!r} has labels that differ only in letter case or spaces, such as "
        f"{listing(example)}, which are all read as {commonest[example[0]]!r}. "
        "If they are different groups, rename them."
    )
    return np.fromiter(map(commonest.get, labels, labels), dtype=object, count=len(labels))


def fold(name: str) -> str:
    """A name or label without the differences that a reader would overlook."""
    visible = _INVISIBLE.sub("", unicodedata.normalize("NFKC", name))
    return " ".join(visible.casefold().split())
