"""Columns of numbers and labels from a CSV, TSV or Parquet file."""

import re
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import numpy as np
from numpy.typing import NDArray

from bootwise.data.reader import cells
from bootwise.data.reader.cells import PROVES
from bootwise.data.reader.scan import Scan
from bootwise.data.reader.sources import ParquetTable, Source
from bootwise.data.reader.sql import connect
from bootwise.data.reader.text_table import TextTable
from bootwise.messages import listing, unknown

_OTHER_FORMATS = {
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "a workbook or a zip archive. Save the table as CSV",
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd": "compressed. Decompress it first",
    rb'(\xef\xbb\xbf)?[\s\[]*\{\s*"': "JSON. Save the table as CSV or Parquet",
    rb"\0?.\0.\0": "UTF-16 without a byte order mark, or not text. Save it as CSV in UTF-8",
    rb"ARROW1|%PDF|\x89PNG|\x93NUMPY|SQLite format": "not CSV, TSV or Parquet. Save it as one",
}
_UNNAMED = re.compile(r"|Unnamed: \d+|__index_level_\d+__")  # as R and pandas write row indices


@dataclass(frozen=True)
class FileTable:
    """Columns of equal length, in the order and under the names by which they were asked for."""

    numbers: dict[str, NDArray[np.float64]]
    labels: dict[str, NDArray[Any]]
    n_dropped: int


def read_table(
    source: str,
    *,
    numbers: Sequence[str] | None,
    labels: Sequence[str] = (),
    identifiers: Sequence[str] = (),
    decimal: str | None = None,
    drop_missing: bool = False,
    text_as_labels: bool = False,
) -> FileTable:
    """Read columns from a CSV, TSV or Parquet file.

    Parameters
    ----------
    source
        The path of a local file, or ``"-"`` for standard input.
    numbers
        The columns to read as floats. None means all that are neither labels nor identifiers.
    labels
        Columns of group names. Spellings that differ only in letter case or spaces are merged,
        with a warning.
    identifiers
        Columns of labels that are only trimmed. They follow `labels` in ``FileTable.labels``.
    decimal
        The decimal mark, ``"."`` or ``","``. By default the numbers themselves tell.
    drop_missing
        Leave out and count the rows that lack a wanted cell, instead of refusing the file.
    text_as_labels
        Read those of `numbers` that hold no number at all as labels, instead of refusing them.

    Raises
    ------
    ValueError
        If the file cannot be read with certainty. The message gives the cause and the remedy.
    """
    if decimal not in (None, *PROVES):
        raise ValueError(unknown("decimal mark", decimal, PROVES))
    label_names = [*labels, *identifiers]
    try:
        with TemporaryDirectory() as folder, connect(scratch := Path(folder)) as connection:
            path = _regular_file(source, scratch / "input")
            table = _open_table(connection, path, scratch, [*(numbers or ()), *label_names])
            numeric, named, unnamed = _choose_columns(table.names, numbers, label_names)
            either = {
                name: n for name, n in numeric.items() if text_as_labels and name not in named
            }
            scan = Scan(connection, table, numeric, named | either, unnamed)
            scan.settle(either)
            scan.check_totals()
            values = scan.numbers(decimal)
            complete = scan.complete_rows(drop_missing)
    except OSError as error:
        raise ValueError(f"Cannot read {source!r}: {error.strerror}.") from None
    except UnicodeError:
        raise ValueError(
            "The file is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV in UTF-8."
        ) from None
    except (duckdb.InvalidInputException, duckdb.IOException, duckdb.ConversionException) as error:
        cause = str(error).splitlines()[0]
        raise ValueError(f"The file is damaged or incomplete ({cause}). Export it again.") from None
    n_dropped = int(np.count_nonzero(~complete))
    kept = complete if n_dropped else slice(None)
    return FileTable(
        {name: column[kept] for name, column in values.items()},
        {
            name: cells.clean_labels(column[kept], name, merge=name not in identifiers)
            for name, column in scan.labels.items()
        },
        n_dropped,
    )


def _regular_file(source: str, copy: Path) -> Path:
    """The file at `source`, or a copy if it is a stream, which can be read only once."""
    path = Path(source)
    if source != "-":
        if path.is_file():
            return path
        if not path.exists():
            raise ValueError(f"There is no file {source!r}. Give the path of one local file.")
        if path.is_dir():
            raise ValueError(f"{source!r} is a folder. Give the path of one file in it.")
    with copy.open("wb") as file:
        if source == "-":
            shutil.copyfileobj(sys.stdin.buffer, file)
        else:
            with path.open("rb") as pipe:
                shutil.copyfileobj(pipe, file)
    return copy


def _open_table(
    connection: duckdb.DuckDBPyConnection, path: Path, scratch: Path, wanted: Sequence[str]
) -> Source:
    with path.open("rb") as file:
        start = file.read(64)
    if re.match(rb"PAR1[^\w,;\t\r\n ]", start):  # not a header that names the gene PAR1
        return ParquetTable(connection, path)
    for magic, complaint in _OTHER_FORMATS.items():
        if re.match(magic, start):
            raise ValueError(f"The file is {complaint}.")
    return TextTable(connection, path, scratch, wanted)


def _choose_columns(
    header: Sequence[str], numbers: Sequence[str] | None, labels: Sequence[str]
) -> tuple[dict[str, int], dict[str, int], list[int]]:
    """The positions of the numbers, of the labels, and of unnamed columns that must be empty."""
    label_columns = {name: _position(name, header) for name in labels}
    if numbers is not None:
        if repeated := [name for n, name in enumerate(numbers) if name in numbers[:n]]:
            raise ValueError(f"Column {repeated[0]!r} is asked for twice. Name it once.")
        return {name: _position(name, header) for name in numbers}, label_columns, []
    rest = [column for column in range(len(header)) if column not in label_columns.values()]
    unnamed = [column for column in rest if _UNNAMED.fullmatch(header[column])]
    names = [header[column] for column in rest if column not in unnamed]
    if not names:
        raise ValueError("No column is left to read as numbers. Name one with --columns.")
    return {name.strip(): _position(name, header) for name in names}, label_columns, unnamed


def _position(name: str, header: Sequence[str]) -> int:
    exact = [n for n, found in enumerate(header) if found.strip() == name.strip()]
    matches = exact or [
        n for n, found in enumerate(header) if cells.fold(found) == cells.fold(name)
    ]
    if not matches:
        raise ValueError(unknown("column", name, [found for found in header if found]))
    if len(exact) > 1:
        raise ValueError(f"{len(exact)} columns are named {name!r}. Give each a name of its own.")
    if len(matches) > 1:
        candidates = listing(header[n] for n in matches)
        raise ValueError(f"Column {name!r} could be any of {candidates}. Spell it exactly.")
    return matches[0]
