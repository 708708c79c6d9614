"""The cells of one column, read as numbers or as labels.

SQL sorts every cell into a `Kind` in a single pass. What depends on the whole file, such as the
decimal mark, is settled afterwards.
"""

import re
import unicodedata
from enum import IntEnum

from bootwise.data.reader.sql import literal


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

MISSING = ("", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None", "\\N")
MISSING_SQL = f"({', '.join(map(literal, MISSING))})"
_SPACES = " \t\u00a0\u202f"
_MINUS = "\u2212"
_GAP = f"[{_SPACES}'\u2019]"  # between thousands, under either decimal mark
_INVISIBLE = re.compile("[\0\u200b\ufeff]")
_FIRST_GROUP = r"[-+]?[1-9]\d{0,2}"
_NUMBER_LIKE = re.compile(rf"[-+{_MINUS}]?[.,]?\d([\d.,]|{_GAP})*(e[-+]?\d+)?|true|false", re.I)
_AMOUNT = rf"\s*[-+{_MINUS}]?\d(?:[\d.,]|{_GAP})*"
_CURRENCY = "[A-Z]{0,2}[$\u00a2-\u00a5\u20a0-\u20bf]"
_WITH_SYMBOL = re.compile(rf"[-(]?({_CURRENCY}){_AMOUNT}\)?|{_AMOUNT}({_CURRENCY}|%)")
_IN_BRACKETS = re.compile(rf"\({_AMOUNT}\)")
_DURATION = re.compile(r"-?(\d+ days?,? ?)?\d+:\d\d(:\d\d)?([.,]\d+)?|-?\d+ days?")


def looks_numeric(cell: str) -> bool:
    return _NUMBER_LIKE.fullmatch(cell.strip()) is not None


def looks_missing(cell: str) -> bool:
    return cell.strip() in MISSING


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
    return f"""CASE
        WHEN {value} IS NULL OR NOT isfinite({value}) THEN
            if(isnan({value}) OR coalesce({tidy}, '') IN {MISSING_SQL},
                {Kind.MISSING}, {Kind.DAMAGED})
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
    return f"replace({trimmed_sql(cell)}, '{_MINUS}', '-')"


def _grouped(cell: str, separator: str, marks: str) -> str:
    pattern = rf"{_FIRST_GROUP}({separator}\d{{3}})+([{marks}]\d+)?"
    return f"regexp_full_match({cell}, {literal(pattern)})"


def _cast_either_mark(cell: str) -> str:
    return f"try_cast(replace({cell}, ',', '.') AS DOUBLE)"


def trimmed_sql(cell: str) -> str:
    return f"trim({cell}, '{_SPACES}')"


def padded_sql(cell: str) -> str:
    """SQL for whether a cell may have spaces around it. Trimming costs many times more."""
    return f"({_may_start_with_space(cell)} OR suffix({cell}, ' ') OR suffix({cell}, chr(160)))"


def blank_sql(cell: str) -> str:
    return f"if({_may_start_with_space(cell)}, {trimmed_sql(cell)} = '', {cell} IS NULL)"


def _may_start_with_space(cell: str) -> str:
    return f"({cell} < '!' OR {cell} >= chr(160))"


def advice(cell: str) -> str | None:
    """What to do about a cell that holds a quantity, but not as a plain number."""
    if _DURATION.fullmatch(cell):
        return "Convert times and durations to numbers of one unit, such as seconds."
    if _IN_BRACKETS.fullmatch(cell):
        return "If brackets mean a negative amount, write it with a minus sign."
    if found := _WITH_SYMBOL.fullmatch(cell):
        return (
            f"Remove {found[1] or found[2]!r} from the cells: in a spreadsheet, format the column "
            "as plain numbers, or give the workbook itself."
        )
    return None


def fold(name: str, *, keep_case: bool = False) -> str:
    """A name or label without the differences that a reader would overlook."""
    visible = _INVISIBLE.sub("", unicodedata.normalize("NFKC", name))
    return " ".join((visible if keep_case else visible.casefold()).split())
