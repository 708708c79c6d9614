"""One pass over a table's chosen columns, and the checks that name the cell at fault."""

import re
from typing import Any

import numpy as np
from duckdb import DuckDBPyConnection
from numpy.typing import NDArray

from bootwise.data.reader import cells
from bootwise.data.reader.cells import AMBIGUOUS, OTHER_MARK, PROVES, Kind
from bootwise.data.reader.sources import Source
from bootwise.messages import counted, warn

_NUMERIC_TYPE = re.compile(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|BOOLEAN")
_FOOTER_ROWS = 3
_ROWS_FOR_A_SUM = 5  # with fewer, a row equals the sum of the others too often by chance

_Cell = tuple[int, int]  # row index and column position


class Scan:
    """`numbers` and `labels` give each name's position; `unnamed` are columns passed over."""

    def __init__(
        self,
        connection: DuckDBPyConnection,
        table: Source,
        numbers: dict[str, int],
        labels: dict[str, int],
        unnamed: list[int],
    ) -> None:
        self._connection, self._table = connection, table
        self._numbers, self._labels = numbers, labels
        self._others = [
            n for n in range(len(table.names)) if n not in numbers.values() or n in labels.values()
        ]
        self._arrays: dict[str, Any] = connection.execute(self._query(unnamed)).fetchnumpy()
        table.check_rows()
        if not len(self._arrays["summary"]):
            raise ValueError("The file has column names but no rows. Check the step that wrote it.")
        self._kinds = {column: self._arrays[f"kind{column}"] for column in numbers.values()}
        self.labels = {name: np.asarray(self._arrays[f"label{n}"]) for name, n in labels.items()}
        for column in unnamed:
            if self._arrays[f"filled{column}"].any():
                warn(f"Column {column + 1} has no name, so it is left out as a row index or notes.")

    def settle(self, either: dict[str, int]) -> None:
        """Columns that were read both ways become labels if no cell is a number, else numbers."""
        for name, column in either.items():
            if self._kinds[column].min() >= Kind.MISSING:
                del self._numbers[name]
            else:
                del self._labels[name], self.labels[name]
        self._kinds = {column: self._kinds[column] for column in self._numbers.values()}

    def check_totals(self) -> None:
        """Refuse a row named as a total at the foot of the table, and warn of one elsewhere."""
        is_summary = self._arrays["summary"]
        if not is_summary.any():
            return
        first = int(is_summary.argmax())
        if first >= len(is_summary) - _FOOTER_ROWS:
            raise ValueError(
                f"Row {self._table.row_number(first)} is a total or an average of other rows, "
                "not an observation. Remove it from the file."
            )
        if any("total" in self._text((first, column)).lower() for column in self._others):
            warn(
                f"Row {self._table.row_number(first)} is named as a total but read as data. "
                "If it adds up other rows, remove it and any like it."
            )

    def numbers(self, decimal: str | None) -> dict[str, NDArray[np.float64]]:
        """The numbers under one decimal mark; NaN where a cell is missing."""
        self._refuse_damaged()
        mark = decimal or self._decimal_mark()
        if stray := self._first(PROVES[OTHER_MARK[mark]]):
            raise ValueError(
                f"{self._describe(stray)} is not a number with {mark!r} as the decimal mark. "
                "Correct the cell or change --decimal."
            )
        if not decimal and (cell := self._first(AMBIGUOUS[OTHER_MARK[mark]])):
            warn(
                f"{self._describe(cell)} is read as thousands, because other numbers have "
                f"{mark!r} as the decimal mark. Pass --decimal {mark} to confirm it."
            )
        columns = {n: np.asarray(self._arrays[f"value{n}"]) for n in self._kinds}
        for column, values in columns.items():
            thousands = self._kinds[column] == AMBIGUOUS[OTHER_MARK[mark]].value
            values[thousands] = np.rint(1000 * values[thousands])
        if columns and all(map(_ends_in_its_sum, columns.values())):
            warn("The last row is the sum of the rows above it. If it is a total, remove it.")
        return {name: columns[column] for name, column in self._numbers.items()}

    def complete_rows(self, drop_missing: bool) -> NDArray[np.bool_]:
        """Which rows have every chosen cell. Unless `drop_missing`, all must."""
        missing = {n: np.ma.getmaskarray(self._arrays[f"label{n}"]) for n in self._labels.values()}
        missing |= {n: kinds == Kind.MISSING.value for n, kinds in self._kinds.items()}
        complete = np.ones(len(self._arrays["summary"]), dtype=bool)
        for column, is_missing in missing.items():
            if is_missing.all():
                raise ValueError(
                    f"Column {self._table.names[column]!r} has no values. "
                    "Choose other columns with --columns."
                )
            complete &= ~is_missing
        if not drop_missing and (cell := _earliest(missing)):
            raise ValueError(
                f"{self._locate(cell)}: the value is missing. Fill it in, or pass --drop-missing "
                f"to leave out {counted(int(np.count_nonzero(~complete)), 'incomplete row')}."
            )
        if not complete.any():
            raise ValueError("Every row has a missing value. Choose fewer columns with --columns.")
        return complete

    def _query(self, unnamed: list[int]) -> str:
        values, outputs = ["*"], [f"{self._table.summary_sql(self._others)} AS summary"]
        for n in set(self._numbers.values()):
            if _NUMERIC_TYPE.fullmatch(self._table.types[n]):
                value, kind = f"c{n}::DOUBLE", cells.typed_kind_sql(f"v{n}")
            elif self._table.types[n].startswith("DECIMAL"):
                value, kind = f"c{n}::VARCHAR::DOUBLE", cells.typed_kind_sql(f"v{n}")
            else:
                text = f"c{n}::VARCHAR"
                value, kind = cells.text_value_sql(text), cells.text_kind_sql(text, f"v{n}")
            values.append(f"{value} AS v{n}")
            outputs += [f"coalesce(v{n}, 'nan') AS value{n}", f"({kind})::UTINYINT AS kind{n}"]
        for n in set(self._labels.values()):
            if _NUMERIC_TYPE.fullmatch(self._table.types[n]):
                outputs.append(f"if(isnan(c{n}::DOUBLE), NULL, c{n}) AS label{n}")
            else:
                outputs.append(f"nullif({cells.label_sql(f'c{n}::VARCHAR')}, '') AS label{n}")
        outputs += [f"coalesce(c{n}::VARCHAR, '') != '' AS filled{n}" for n in unnamed]
        return (
            f"SELECT {', '.join(outputs)} FROM (SELECT {', '.join(values)} {self._table.rows_sql})"
        )

    def _refuse_damaged(self) -> None:
        for column, kinds in self._kinds.items():
            if kinds.min() >= Kind.MISSING and (
                cell := _earliest({column: kinds == Kind.DAMAGED.value})
            ):
                raise ValueError(
                    f"Column {self._table.names[column]!r} holds text such as "
                    f"{self._text(cell)!r}, not numbers. Name the columns to use with --columns."
                )
        if cell := self._first(Kind.DAMAGED):
            remedy = "Correct the cell, or empty it and pass --drop-missing."
            if cell[0] == 0:
                remedy += " If this row is the header, name its columns with --columns."
            raise ValueError(f"{self._describe(cell)} is not a finite number. {remedy}")

    def _decimal_mark(self) -> str:
        point, comma = self._first(Kind.POINT), self._first(Kind.COMMA)
        if point and comma:
            earlier, later = sorted([point, comma])
            raise ValueError(
                f"{self._describe(later)} has another decimal mark than {self._text(earlier)!r} "
                f"in row {self._table.row_number(earlier[0])}. Use one mark throughout."
            )
        if point or comma:
            return "." if point else ","
        for mark, kind in AMBIGUOUS.items():
            if mark != self._table.usual_decimal and (cell := self._first(kind)):
                raise ValueError(
                    f"{self._describe(cell)} is ambiguous. Pass --decimal {mark} if {mark!r} is "
                    f"the decimal mark, or --decimal {OTHER_MARK[mark]} if it separates thousands."
                )
        return "."

    def _first(self, kind: Kind) -> _Cell | None:
        return _earliest({column: kinds == kind.value for column, kinds in self._kinds.items()})

    def _text(self, cell: _Cell) -> str:
        row, column = cell
        query = f"SELECT left(c{column}::VARCHAR, 60) {self._table.rows_sql} LIMIT 1 OFFSET {row}"
        [(text,)] = self._connection.execute(query).fetchall()
        return str(text or "").strip()

    def _locate(self, cell: _Cell) -> str:
        row, column = cell
        return f"Row {self._table.row_number(row)}, column {self._table.names[column]!r}"

    def _describe(self, cell: _Cell) -> str:
        return f"{self._locate(cell)}: {self._text(cell)!r}"


def _earliest(masks: dict[int, NDArray[np.bool_]]) -> _Cell | None:
    found = [(int(mask.argmax()), column) for column, mask in masks.items() if mask.any()]
    return min(found, default=None)


def _ends_in_its_sum(values: NDArray[np.float64]) -> bool:
    above = values[:-1]
    is_sum = values[-1] != 0 and np.isclose(values[-1], above.sum(), rtol=1e-9, atol=0)
    return bool(is_sum and np.count_nonzero(above) >= _ROWS_FOR_A_SUM)
