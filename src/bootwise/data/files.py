"""Columns of numbers and labels from a CSV, TSV, Excel, Parquet or JSON lines file."""

import re
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import duckdb
import numpy as np
from numpy.typing import NDArray

from bootwise.data.reader import cells
from bootwise.data.reader.cells import PROVES
from bootwise.data.reader.formats import open_source
from bootwise.data.reader.labels import (
    LabelColumn,
    group_column,
    identifier_column,
    warn_of_lost_labels,
)
from bootwise.data.reader.scan import Scan
from bootwise.data.reader.sql import connect
from bootwise.data.reader.stage import Stage
from bootwise.data.reader.unpacking import damaged
from bootwise.data.text import regular_file
from bootwise.messages import listing, unknown

if TYPE_CHECKING:
    from pandas import DataFrame

# Larger tables are streamed. The limits are fixed, so that a seed means the same on any machine.
MOST_ROWS = 20_000_000
MOST_CELLS = 100_000_000

_UNNAMED = re.compile(r"|Unnamed: \d+|__index_level_\d+__")  # as R and pandas write row indices


@dataclass(frozen=True)
class FileTable:
    """Columns of equal length, in the order and under the names by which they were asked for."""

    numbers: dict[str, NDArray[np.float64]]
    labels: dict[str, NDArray[Any]]
    n_dropped: int


@dataclass(frozen=True)
class OpenTable:
    """A file's chosen columns, checked in full but not yet in memory."""

    _source: str
    _stage: Stage
    _numbers: Mapping[str, str]  # SQL
    _labels: Mapping[str, LabelColumn]
    _complete: str  # SQL
    n_dropped: int

    @property
    def n_rows(self) -> int:
        """In the file, with those that are dropped."""
        return self._stage.n_rows

    @property
    def names(self) -> list[str]:
        return list({**self._numbers, **self._labels})

    @property
    def is_large(self) -> bool:
        return self.n_rows > MOST_ROWS or self.n_rows * len(self.names) > MOST_CELLS

    def read(self) -> FileTable:
        numbers, codes = self._fetch(0, self.n_rows)
        labels = {name: self._labels[name].decode(own) for name, own in codes.items()}
        return FileTable(numbers, labels, self.n_dropped)

    def frame(self, start: int, stop: int) -> "DataFrame":
        """The complete rows among these, with groups as categories."""
        from pandas import DataFrame

        if self._stage.source.has_changed():
            raise ValueError("The file has changed since it was first read. Start again.")
        with _explained(self._source):
            numbers, codes = self._fetch(start, stop)
        labels = {name: self._labels[name].categorical(own) for name, own in codes.items()}
        return DataFrame(labels | numbers, copy=False)

    def _fetch(self, start: int, stop: int) -> tuple[dict[str, Any], dict[str, Any]]:
        outputs = [*self._numbers.values(), *(each.sql for each in self._labels.values())]
        query = f"""SELECT {", ".join(f"{sql} AS a{n}" for n, sql in enumerate(outputs))} FROM cells
            WHERE position >= {start} AND position < {stop} AND {self._complete}"""
        arrays = map(np.asarray, self._stage.connection.execute(query).fetchnumpy().values())
        numbers = {name: next(arrays) for name in self._numbers}
        return numbers, {name: next(arrays) for name in self._labels}


def read_table(source: str, **options: Any) -> FileTable:
    """All rows of the columns that `open_table` finds."""
    with open_table(source, **options) as table:
        return table.read()


def read_or_open(source: str, stream: bool | None = None, **options: Any) -> FileTable | OpenTable:
    """By default a large table is not read. It stays open for as long as anything refers to it."""
    with ExitStack() as stack:
        table = stack.enter_context(open_table(source, **options))
        if not (table.is_large if stream is None else stream):
            return table.read()
        weakref.finalize(table, stack.pop_all().close)
    return table


@contextmanager
def open_table(
    source: str,
    *,
    numbers: Sequence[str] | None,
    labels: Sequence[str] = (),
    identifiers: Sequence[str] = (),
    decimal: str | None = None,
    drop_missing: bool = False,
    text_as_labels: bool = False,
    keep_case: bool = False,
    sheet: str | None = None,
) -> Iterator[OpenTable]:
    """Find and check columns in a file of any format, which may be compressed.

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
    keep_case
        Labels that differ in letter case are different groups.
    sheet
        The name or number of a workbook's sheet. By default the first that has the columns.

    Raises
    ------
    ValueError
        If the file cannot be read with certainty. The message gives the cause and the remedy.
    """
    if decimal not in (None, *PROVES):
        raise ValueError(unknown("decimal mark", decimal, PROVES))
    label_names = [*labels, *identifiers]
    with (
        _explained(source),
        TemporaryDirectory() as folder,
        connect(scratch := Path(folder)) as connection,
    ):
        path = regular_file(source, scratch / "input")
        table = open_source(connection, path, scratch, [*(numbers or ()), *label_names], sheet)
        numeric, named, unnamed = _choose_columns(table.names, numbers, label_names)
        either = {name: n for name, n in numeric.items() if text_as_labels and name not in named}
        named |= either
        stage = Stage(connection, table, {*numeric.values()}, {*named.values()}, unnamed, decimal)
        scan = Scan(stage, numeric, named)
        scan.settle(either)
        scan.check_totals()
        values = scan.values_sql(decimal)
        complete, n_dropped = scan.complete_sql(drop_missing)
        for name in labels if n_dropped else ():
            warn_of_lost_labels(stage, named[name], name, complete, keep_case=keep_case)
        columns = {
            name: identifier_column(stage, n, name, complete)
            if name in identifiers
            else group_column(stage, n, name, complete, keep_case=keep_case)
            for name, n in scan.labels.items()
        }
        yield OpenTable(source, stage, values, columns, complete, n_dropped)


@contextmanager
def _explained(source: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ValueError(f"Cannot read {source!r}: {error.strerror}.") from None
    except UnicodeError:
        raise ValueError(
            "The file is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV in UTF-8."
        ) from None
    except (duckdb.InvalidInputException, duckdb.IOException, duckdb.ConversionException) as error:
        raise damaged(error) from None
    except duckdb.OutOfMemoryException as error:
        raise MemoryError(str(error)) from None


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
