"""One sheet of a workbook, written out as CSV so that its table is found as in any other."""

import csv
import datetime
import re
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import python_calamine as calamine

from bootwise.data.reader.cells import fold
from bootwise.data.reader.text_table import TOP_LINES
from bootwise.data.reader.unpacking import damaged
from bootwise.messages import listing, unknown, warn

# The library holds the whole rectangle around a sheet's values, at 32 bytes a cell.
MAX_CELLS = 100_000_000
_FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]*(?<!/)>')


def choose_sheet(path: Path, name: str | None, wanted: Sequence[str]) -> calamine.CalamineSheet:
    """The named sheet, or else the first that has the `wanted` column names."""
    _check_extent(path)
    try:
        with path.open("rb") as file, calamine.CalamineWorkbook.from_filelike(file) as book:
            return _first_fitting(book, wanted) if name is None else _named(book, name)
    except calamine.PasswordError:
        raise ValueError("The workbook has a password. Save a copy without one.") from None
    except calamine.CalamineError as error:
        raise damaged(error) from None


def write_csv(sheet: calamine.CalamineSheet, copy: Path) -> Path:
    with copy.open("w", encoding="utf-8", newline="") as text:
        csv.writer(text, lineterminator="\n").writerows(_rows(sheet))
    return copy


def stores_lookalikes(sheet: calamine.CalamineSheet) -> bool:
    """Whether a stored number, once written out, looks like thousands: 1.234."""
    numbers = (cell for row in sheet.iter_rows() for cell in row if isinstance(cell, float))
    return any(
        1 < abs(each) < 1000 and round(each, 3) == each != round(each, 2) for each in numbers
    )


def _check_extent(path: Path) -> None:
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        for member in archive.namelist():
            if member.startswith("xl/worksheets/") and _n_cells(archive, member) > MAX_CELLS:
                raise ValueError(
                    f"A sheet's values span more than {MAX_CELLS:,} cells. Clear any stray cell "
                    "far from the table, or save the table as CSV."
                )


def _n_cells(archive: zipfile.ZipFile, member: str) -> int:
    columns: set[bytes] = set()
    height = 0
    with archive.open(member) as xml:
        while block := xml.read(2**22) + xml.readline(2**10):
            if cells := _FILLED_CELL.findall(block):
                columns.update(column for column, _ in cells)
                height = max(height, int(cells[-1][1]))
    widths = (sum((c - 64) * 26**i for i, c in enumerate(letters[::-1])) for letters in columns)
    return height * max(widths, default=0)


def _load(book: calamine.CalamineWorkbook, name: str) -> calamine.CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except calamine.MergedCellsNotSupported:  # as in OpenDocument
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _named(book: calamine.CalamineWorkbook, name: str) -> calamine.CalamineSheet:
    names = book.sheet_names
    matches = [own for own in names if fold(own) == fold(name)]
    if not matches and name.isdecimal() and 1 <= int(name) <= len(names):
        matches = [names[int(name) - 1]]
    if not matches:
        raise ValueError(unknown("sheet", name, names))
    return _load(book, name if name in matches else matches[0])


def _first_fitting(
    book: calamine.CalamineWorkbook, wanted: Sequence[str]
) -> calamine.CalamineSheet:
    shown = calamine.SheetTypeEnum.WorkSheet, calamine.SheetVisibleEnum.Visible
    sheets = (
        _load(book, own.name) for own in book.sheets_metadata if (own.typ, own.visible) == shown
    )
    filled = [sheet for sheet in sheets if sheet.start is not None]
    if not filled:
        raise ValueError("The workbook is empty. Check the step that wrote it.")
    first, *others = [sheet for sheet in filled if _may_hold(sheet, wanted)] or filled
    if others:
        warn(
            f"Sheet {first.name!r} is read, and not {listing(sheet.name for sheet in others)}. "
            "Choose one with --sheet."
        )
    return first


def _may_hold(sheet: calamine.CalamineSheet, wanted: Sequence[str]) -> bool:
    """Whether it has the wanted names or, if none are wanted, any number: a cover has none."""
    top = [cell for row in sheet.to_python(nrows=TOP_LINES) for cell in row]
    if not wanted:
        return any(isinstance(cell, int | float) for cell in top)
    return set(map(fold, wanted)) <= {fold(_text(cell)) for cell in top}


def _rows(sheet: calamine.CalamineSheet) -> Iterator[list[str]]:
    """One for each of the sheet's rows from the first, so that messages give its numbers."""
    top, left = sheet.start or (0, 0)
    yield from [[]] * top
    rows: list[list[Any]] = sheet.to_python(preserve_errors=True)
    for (first, column), (last, last_column) in _merged(sheet):
        # A label merged down the rows of its group belongs to each; a number may not.
        is_inside = 0 <= first - top < len(rows) and 0 <= column - left < sheet.width
        if is_inside and column == last_column:
            label = rows[first - top][column - left]
            for row in rows[first - top : last - top + 1] if isinstance(label, str) else ():
                row[column - left] = label
    for row in rows:
        cells = list(map(_text, row))
        yield cells if any(cells) else []


def _merged(sheet: calamine.CalamineSheet) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    try:
        return sheet.merged_cell_ranges
    except (calamine.MergedCellsNotSupported, calamine.MergedCellsNotLoaded):
        return []


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, str):
        return " ".join(cell.splitlines())
    if isinstance(cell, datetime.timedelta):
        return str(cell).replace(",", "")
    return cell.value if isinstance(cell, calamine.CellError) else str(cell)
