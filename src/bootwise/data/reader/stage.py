"""The chosen columns with every cell read and sorted by kind, held by DuckDB.

For each column n of numbers the table ``cells`` has value{n} and kind{n}, and for each of labels
label{n} and blank{n}. DuckDB moves it to disk where it does not fit in memory.
"""

import re
from collections.abc import Collection
from typing import Any

import duckdb

from bootwise.data.reader import cells
from bootwise.data.reader.cells import AMBIGUOUS, PROVES, Kind
from bootwise.data.reader.sources import Source
from bootwise.data.reader.sql import limit_memory

_NUMERIC_TYPE = re.compile(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|BOOLEAN")
_TRIAL_ROWS = 2000
_HELD_BYTES = 2**28  # of text; the cells of a larger file are kept on disk


def is_numeric(sql_type: str) -> bool:
    return _NUMERIC_TYPE.fullmatch(sql_type) is not None


class Stage:
    """`numbers`, `labels` and `unnamed` are positions; the last are only looked at."""

    def __init__(
        self,
        connection: duckdb.DuckDBPyConnection,
        source: Source,
        numbers: Collection[int],
        labels: Collection[int],
        unnamed: Collection[int],
        decimal: str | None,
    ) -> None:
        self.connection, self.source = connection, source
        self._numbers, self._labels, self._unnamed = sorted(numbers), sorted(labels), unnamed
        self.others = [n for n in range(len(source.names)) if n not in numbers or n in labels]
        if source.n_bytes > _HELD_BYTES:
            limit_memory(connection, len(numbers) + len(labels))
        if source.position_sql:
            connection.execute(f"CREATE VIEW cells AS {self._query(source)}")
            self._count()
        elif not self._load_plain(decimal):
            self._load(source)
            source.check_rows()

    def one(self, query: str) -> Any:
        [(value,)] = self.connection.execute(query).fetchall()
        return value

    def first(self, condition: str) -> int | None:
        """The index of the first row that meets an SQL condition."""
        return self.one(f"SELECT min(position) FROM cells WHERE {condition}")

    def has(self, column: int, *kinds: Kind) -> bool:
        return any(self._kinds[column] >> kind & 1 for kind in kinds)

    def _load_plain(self, decimal: str | None) -> bool:
        """Most large files hold nothing but plain numbers, which read four times as fast."""
        if not self._numbers or set(self._numbers) & set(self._labels):
            return False
        mark = decimal or self.source.usual_decimal or self._proven_mark()
        if mark is None or (plain := self.source.plain(self._numbers, mark)) is None:
            return False
        try:
            self._load(plain)
        except (duckdb.ConversionException, duckdb.InvalidInputException):
            return False
        # It cannot tell a missing label from 'NA', nor missing numbers from a blank row.
        if self._labels:
            return all(count == self.n_rows for count in self.n_labels.values())
        return self.first(" AND ".join(f"kind{n} = {Kind.MISSING}" for n in self._numbers)) is None

    def _proven_mark(self) -> str | None:
        kinds = ", ".join(f"kind{n}" for n in self._numbers)
        top = f"{self._query(self.source)} LIMIT {_TRIAL_ROWS}"
        found = self.one(f"SELECT list(DISTINCT k) FROM (SELECT unnest([{kinds}]) k FROM ({top}))")
        return next((mark for mark, kind in PROVES.items() if kind in (found or ())), None)

    def _load(self, source: Source) -> None:
        self.connection.execute(f"CREATE OR REPLACE TABLE loaded AS {self._query(source)}")
        self.connection.execute(
            "CREATE OR REPLACE VIEW cells AS SELECT *, rowid AS position FROM loaded"
        )
        self._count()

    def _count(self) -> None:
        totals = [
            *(f"coalesce(bit_or(1::UTINYINT << kind{n}), 0)" for n in self._numbers),
            *(f"count_if(NOT blank{n})" for n in self._labels),
            *(f"bool_or(filled{n})" for n in self._unnamed),
            "count(*)",
            "bool_or(summary)",
        ]
        [row] = self.connection.execute(f"SELECT {', '.join(totals)} FROM cells").fetchall()
        found = iter(row)
        self._kinds: dict[int, int] = {n: next(found) for n in self._numbers}
        self.n_labels: dict[int, int] = {n: next(found) for n in self._labels}
        self.filled = [n for n in self._unnamed if next(found)]
        self.n_rows: int = next(found)
        self.has_summary = bool(next(found))

    def _query(self, source: Source) -> str:
        values, outputs = ["*"], [f"{source.summary_sql(self.others)} AS summary"]
        for n in self._numbers:
            value, kind = _number_sql(source, n)
            values.append(f"{value} AS value{n}")
            outputs += [f"value{n}", f"({kind})::UTINYINT AS kind{n}"]
        for n in self._labels:
            if is_numeric(source.types[n]):
                label, blank = f"c{n}", f"coalesce(isnan(c{n}::DOUBLE), true)"
            else:
                label, blank = f"c{n}::VARCHAR", cells.blank_sql(f"c{n}::VARCHAR")
            outputs += [f"{label} AS label{n}", f"{blank} AS blank{n}"]
        outputs += [f"coalesce(c{n}::VARCHAR, '') != '' AS filled{n}" for n in self._unnamed]
        if source.position_sql:
            outputs.append(f"{source.position_sql} AS position")
        return f"SELECT {', '.join(outputs)} FROM (SELECT {', '.join(values)} {source.rows_sql})"


def _number_sql(source: Source, n: int) -> tuple[str, str]:
    """A cell's value and its kind."""
    if is_numeric(source.types[n]):
        return f"c{n}::DOUBLE", cells.typed_kind_sql(f"value{n}")
    if source.types[n].startswith("DECIMAL"):
        return f"c{n}::VARCHAR::DOUBLE", cells.typed_kind_sql(f"value{n}")
    text = f"c{n}::VARCHAR"
    kind = cells.text_kind_sql(text, f"value{n}")
    if source.stores_numbers:
        kind = f"coalesce(nullif({kind}, {AMBIGUOUS['.']}), {PROVES['.']})"
    return cells.text_value_sql(text), kind
