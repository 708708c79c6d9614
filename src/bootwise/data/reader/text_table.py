"""The table in a CSV or TSV file: its delimiter, its header and the rows below."""

import copy
import csv
import re
import shutil
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from statistics import median_high
from typing import NamedTuple, TextIO

from duckdb import DuckDBPyConnection

from bootwise.data.reader.cells import MISSING, fold, looks_missing, looks_numeric
from bootwise.data.reader.decoding import blocks
from bootwise.data.reader.sources import Source
from bootwise.data.reader.sql import file_literal, literal
from bootwise.messages import counted, warn

TOP_LINES = 200  # searched for the header
_NO_DELIMITER = "\x1f"
_DECIMAL_COMMA = re.compile(r"(^|[;\t|])([^\w,;\t|\n]*\d[\d. \u00a0]*),(?=\d+ *([;\t|]|$))", re.M)
_QUOTED = re.compile(r'"[^"]*"|"')
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]")
_DIGITS_APART = re.compile(rb"_(?<=\d_)\d")
_FOOT_BYTES = 2**15
_SUMMARY = r"(?i)\s*((grand |sub-?)?totals?|sum|summe|gesamt|mean|average)\s*:?\s*"


class _Row(NamedTuple):
    first_line: int
    last_line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell.strip() for cell in self.cells if cell.strip()]

    @property
    def n_values(self) -> int:
        """How many cells hold a number, or what is written in place of one."""
        return sum(
            looks_numeric(cell) or looks_missing(cell) or bool(_SPREADSHEET_ERROR.fullmatch(cell))
            for cell in self.filled
        )


class _Clues(NamedTuple):
    may_have_summary: bool
    misread_as_numbers: bool  # DuckDB takes 1_0 for 10 and +-1 for -1


class TextTable(Source):
    """Delimited text in UTF-8. `wanted` are column names, which help to find the header."""

    def __init__(
        self,
        connection: DuckDBPyConnection,
        path: Path,
        scratch: Path,
        wanted: Sequence[str],
        *,
        delimiter: str | None = None,
    ) -> None:
        self._connection, self._path = connection, path
        self.n_bytes = path.stat().st_size
        with self._open() as file:
            lines = list(islice(file, TOP_LINES))
        self._delimiter = delimiter or _sniff_delimiter(connection, lines, scratch / "top.csv")
        top = list(_rows(iter(lines), self._delimiter))
        self._header = _find_header(top, wanted)
        self.names = _column_names(self._header, top)
        self.types = ["VARCHAR"] * len(self.names)
        # Semicolons are what spreadsheets write where the comma is the decimal mark.
        self.usual_decimal = None if self._delimiter == ";" else "."
        if len(self.names) == 1:
            self._delimiter = _NO_DELIMITER  # any comma is then part of the number
            self._warn_of_gaps(lines)
        self._table = self._without_title(scratch / "table.csv")
        self.rows_sql = self._rows_sql()

    def plain(self, columns: Collection[int], mark: str) -> Source | None:
        if mark == self._delimiter or self._clues.misread_as_numbers:
            return None
        plain = copy.copy(self)
        plain.types = ["DOUBLE" if n in columns else kind for n, kind in enumerate(self.types)]
        missing = ", ".join(map(literal, MISSING))
        options = f"decimal_separator = {literal(mark)}, nullstr = [{missing}]"
        plain.rows_sql = self._read_sql(plain.types, options)
        return plain

    def check_rows(self) -> None:
        blank = literal(f' \t\r\n"{self._delimiter}')
        query = f"SELECT error_type FROM reject_errors WHERE trim(csv_line, {blank}) != '' LIMIT 1"
        if (rejected := self._connection.execute(query).fetchone()) is None:
            return
        width = len(self.names)
        for row in self._body(strict=True):
            if len(row.cells) < width or any(row.cells[width:]):
                raise ValueError(
                    f"Row {row.first_line} has {counted(len(row.cells), 'cell')} where the header "
                    f"has {width}. Correct or remove the row; a cell that holds "
                    f"{self._delimiter!r} needs quotes around it."
                )
        raise ValueError(f"A row is not valid CSV ({rejected[0].lower()}). Export the file again.")

    def row_number(self, index: int) -> int:
        # DuckDB passes over empty lines without counting them, so a message costs a second look.
        return next(islice(self._body(), index, None)).first_line

    def summary_sql(self, columns: Sequence[int]) -> str:
        if not self._clues.may_have_summary:
            return "false"
        tests = [f"regexp_full_match(c{column}, {literal(_SUMMARY)})" for column in columns]
        return f"coalesce({' OR '.join(tests) or 'false'}, false)"

    @cached_property
    def _clues(self) -> _Clues:
        """Searching the bytes takes a tenth as long as testing each cell."""
        has_total = is_odd = False
        end = b""
        for block in blocks(self._table):
            body = block if end else block.partition(b"\n")[2]
            has_total = has_total or _holds(body, b"otal") or _holds(body, b"OTAL")
            is_odd = is_odd or _holds(body, b"+-")
            is_odd = is_odd or (b"_" in body and _DIGITS_APART.search(body) is not None)
            end = end[-_FOOT_BYTES:] + block[-_FOOT_BYTES:]
        return _Clues(has_total or re.search(_SUMMARY.encode(), end) is not None, is_odd)

    def _open(self) -> TextIO:
        return self._path.open(encoding="utf-8-sig")

    def _body(self, *, strict: bool = False) -> Iterator[_Row]:
        """The same rows as `rows_sql` gives, with their line numbers."""
        with self._open() as file:
            lines = islice(file, self._header.last_line, None)
            for row in _rows(lines, self._delimiter, self._header.last_line, strict=strict):
                if row.filled or (len(self.names) == 1 and row.cells == [""]):
                    yield row

    def _rows_sql(self) -> str:
        columns = [f"c{column}" for column in range(len(self.names))]
        # Comparing is much faster than trimming, and settles every cell that starts with a sign.
        filled = [f"{cell} >= '!' OR trim({cell}, ' \t') != ''" for cell in columns]
        if len(columns) == 1:
            filled.append("c0 = ''")  # pandas writes a missing value as "" to keep its row
        rows = self._read_sql(self.types, "allow_quoted_nulls = false, store_rejects = true")
        tests = " ".join(f"WHEN {test} THEN true" for test in filled)
        return f"{rows} WHERE CASE {tests} ELSE false END"

    def _read_sql(self, types: Sequence[str], options: str) -> str:
        return f"""FROM read_csv(
            {file_literal(self._table)}, auto_detect = false, header = true,
            columns = {{{", ".join(f"c{n}: '{kind}'" for n, kind in enumerate(types))}}},
            delim = {literal(self._delimiter)}, quote = '"', escape = '"',
            compression = 'none', hive_partitioning = false, {options})"""

    def _without_title(self, rest: Path) -> Path:
        if self._header.first_line == 1:
            return self._path
        with self._open() as file, rest.open("w", encoding="utf-8", newline="\n") as table:
            for _ in range(self._header.first_line - 1):
                file.readline()
            shutil.copyfileobj(file, table)
        return rest

    def _warn_of_gaps(self, lines: list[str]) -> None:
        if "\n\n" in "".join(lines[self._header.last_line :]).strip():
            warn(
                f"Column {self.names[0]!r} has empty rows, which are skipped. "
                "In a file of one column they may be missing values."
            )


def _holds(block: bytes, word: bytes) -> bool:
    """One byte is looked for far faster than several, and is often not there."""
    return all(letter in block for letter in word) and word in block


def _sniff_delimiter(connection: DuckDBPyConnection, lines: list[str], sample: Path) -> str:
    text = "".join(line for line in lines if line.strip())
    if not text:
        raise ValueError("The file is empty. Check the step that wrote it.")
    # Hide what misleads DuckDB: it splits 1,5;2,5 at the commas, and gives up at an open quote.
    text = _DECIMAL_COMMA.sub(r"\1\2.", _QUOTED.sub("text", text))
    sample.write_text(text, encoding="utf-8")
    query = f"""SELECT delimiter FROM sniff_csv(
        {file_literal(sample)}, all_varchar = true, header = false, quote = '"', escape = '"',
        comment = '', null_padding = true, strict_mode = false)"""
    [(delimiter,)] = connection.execute(query).fetchall()
    return str(delimiter)


def _rows(
    lines: Iterator[str], delimiter: str, lines_above: int = 0, *, strict: bool = False
) -> Iterator[_Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    first_line = lines_above + 1
    try:
        for cells in reader:
            yield _Row(first_line, lines_above + reader.line_num, cells)
            first_line = lines_above + reader.line_num + 1
    except csv.Error:
        raise ValueError(
            f'Row {first_line} has a quote (") that does not close at the end of its cell. '
            "Correct or remove it."
        ) from None


def _find_header(rows: list[_Row], wanted: Sequence[str]) -> _Row:
    """The row above the data that has the wanted names, or else the one that best fits the data."""
    rows = [row for row in rows if row.filled and not row.cells[0].startswith("sep=")]
    if not rows:
        raise ValueError("The file is empty. Check the step that wrote it.")
    usual_values = max(1, median_high(row.n_values for row in rows))
    width = median_high(len(row.filled) for row in rows[len(rows) // 2 :])
    start = next((n for n, row in enumerate(rows) if row.n_values >= usual_values), len(rows))
    worded = [row for row in rows[:start] if not any(map(looks_numeric, row.cells))]
    fitting = min(
        _last_paragraph(worded),
        key=lambda row: (abs(len(row.filled) - width), row.cells[0].startswith("#")),
        default=None,
    )
    # Names such as 2020 make a header look like data, so it counts only if nothing above fits.
    fits = fitting is not None and len(fitting.cells) >= width
    names = set(map(fold, wanted))
    for row in rows[: start if fits else start + 1]:
        if names and names <= set(map(fold, row.cells)):
            return fitting if fitting and names <= set(map(fold, fitting.cells)) else row
    if fitting is None:
        raise ValueError(
            f"The file has no header: row {rows[0].first_line} holds numbers, not column names. "
            "Add a row of names above it. If these are the names, give them to --columns."
        )
    return fitting


def _column_names(header: _Row, rows: list[_Row]) -> list[str]:
    """The header's cells, without empty ones at the end that no row below reaches."""
    names = [cell.strip() for cell in header.cells]
    width = max((len(row.cells) for row in rows if row.first_line > header.last_line), default=1)
    while len(names) > width and not names[-1]:
        names.pop()
    return names


def _last_paragraph(rows: list[_Row]) -> list[_Row]:
    """The rows after the last gap; what stands before a gap is a title or notes."""
    starts = (n for n in range(1, len(rows)) if rows[n].first_line > rows[n - 1].last_line + 1)
    return rows[max(starts, default=0) :]
