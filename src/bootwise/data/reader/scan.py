"""The checks on a table's chosen columns, which name the cell at fault."""

from collections.abc import Mapping

from bootwise.data.reader import cells
from bootwise.data.reader.cells import AMBIGUOUS, OTHER_MARK, PROVES, Kind
from bootwise.data.reader.stage import Stage
from bootwise.messages import counted, warn

_FOOTER_ROWS = 3
_ROWS_FOR_A_SUM = 5  # with fewer, a row equals the sum of the others too often by chance
_NUMBERS = [kind for kind in Kind if kind < Kind.MISSING]

_Cell = tuple[int, int]  # row index and column position


class Scan:
    """`numbers` and `labels` give each name's position."""

    def __init__(self, stage: Stage, numbers: Mapping[str, int], labels: Mapping[str, int]) -> None:
        self._stage, self._table = stage, stage.source
        self.numbers, self.labels = dict(numbers), dict(labels)
        if not stage.n_rows:
            raise ValueError("The file has column names but no rows. Check the step that wrote it.")
        for column in stage.filled:
            warn(f"Column {column + 1} has no name, so it is left out as a row index or notes.")

    def settle(self, either: Mapping[str, int]) -> None:
        """Columns that were read both ways become labels if they hold text, else numbers."""
        for name, column in either.items():
            cell = self._first_text(column)
            is_text = cell is not None and not cells.advice(self._text(cell))
            del (self.numbers if is_text else self.labels)[name]

    def check_totals(self) -> None:
        """Refuse a row named as a total at the foot of the table, and warn of one elsewhere."""
        stage = self._stage
        if not stage.has_summary or (first := stage.first("summary")) is None:
            return
        if first >= stage.n_rows - _FOOTER_ROWS:
            raise ValueError(
                f"Row {self._table.row_number(first)} is a total or an average of other rows, "
                "not an observation. Remove it from the file."
            )
        if any("total" in self._text((first, column)).lower() for column in stage.others):
            warn(
                f"Row {self._table.row_number(first)} is named as a total but read as data. "
                "If it adds up other rows, remove it and any like it."
            )

    def values_sql(self, decimal: str | None) -> dict[str, str]:
        """SQL for each column's numbers, under one decimal mark."""
        self._refuse_damaged()
        mark = decimal or self._decimal_mark()
        if stray := self._first(PROVES[OTHER_MARK[mark]]):
            raise ValueError(
                f"{self._describe(stray)} is not a number with {mark!r} as the decimal mark. "
                "Correct the cell or change --decimal."
            )
        thousands = AMBIGUOUS[OTHER_MARK[mark]]
        if not decimal and (cell := self._first(thousands)):
            warn(
                f"{self._describe(cell)} is read as thousands, because other numbers have "
                f"{mark!r} as the decimal mark. Pass --decimal {mark} to confirm it."
            )
        values = {}
        for name, n in self.numbers.items():
            values[name] = f"value{n}"
            if self._stage.has(n, thousands):
                values[name] = f"if(kind{n} = {thousands}, round(1000 * value{n}), value{n})"
            if unit := self._table.time_unit(n):
                warn(f"Column {name!r} holds durations, which are read as numbers of {unit}.")
        if (
            values
            and self._table.position_sql is None
            and all(map(self._ends_in_sum, values.values()))
        ):
            warn("The last row is the sum of the rows above it. If it is a total, remove it.")
        return values

    def complete_sql(self, drop_missing: bool) -> tuple[str, int]:
        """SQL for whether a row has every chosen cell, and how many lack one."""
        stage, missing = self._stage, {}
        for n in self.labels.values():
            if stage.n_labels[n] < stage.n_rows:
                missing[n] = f"blank{n}"
                self._check_any(n, stage.n_labels[n] > 0)
        for n in self.numbers.values():
            if stage.has(n, Kind.MISSING):
                missing[n] = f"kind{n} = {Kind.MISSING}"
                self._check_any(n, stage.has(n, *_NUMBERS))
        if not missing:
            return "true", 0
        incomplete = " OR ".join(missing.values())
        count = stage.one(f"SELECT count(*) FROM cells WHERE {incomplete}")
        if not drop_missing and (cell := self._earliest(missing)):
            raise ValueError(
                f"{self._locate(cell)}: the value is missing. Fill it in, or pass --drop-missing "
                f"to leave out {counted(count, 'incomplete row')}."
            )
        if count == stage.n_rows:
            raise ValueError("Every row has a missing value. Use fewer columns.")
        return f"NOT ({incomplete})", count

    def _check_any(self, column: int, has_values: bool) -> None:
        if not has_values:
            raise ValueError(
                f"Column {self._table.names[column]!r} has no values. Fill it in, or do without it."
            )

    def _ends_in_sum(self, value: str) -> bool:
        end = self._stage.n_rows - 1
        last = self._stage.one(f"SELECT {value} FROM cells WHERE position = {end}")
        query = f"""SELECT [sum({value}), count_if({value} != 0), count({value})]
            FROM cells WHERE position < {end}"""
        total, n_nonzero, count = self._stage.one(query)
        is_sum = last and count and abs(last - total) <= 1e-9 * abs(total)
        return bool(is_sum and n_nonzero >= _ROWS_FOR_A_SUM)

    def _first_text(self, column: int) -> _Cell | None:
        """The first cell of a column that holds text and no number at all."""
        if self._stage.has(column, *_NUMBERS) or not self._stage.has(column, Kind.DAMAGED):
            return None
        return self._earliest({column: f"kind{column} = {Kind.DAMAGED}"})

    def _refuse_damaged(self) -> None:
        for column in self.numbers.values():
            if cell := self._first_text(column):
                text = self._text(cell)
                raise ValueError(
                    f"Column {self._table.names[column]!r} holds text such as {text!r}, not "
                    f"numbers. {cells.advice(text) or 'Name the columns to use with --columns.'}"
                )
        if cell := self._first(Kind.DAMAGED):
            advice = cells.advice(self._text(cell))
            remedy = advice or "Correct the cell, or empty it and pass --drop-missing."
            if cell[0] == 0 and not advice:
                remedy += " If this row is the header, name its columns with --columns."
            raise ValueError(f"{self._describe(cell)} is not a finite number. {remedy}")

    def _decimal_mark(self) -> str:
        proven = [mark for mark, kind in PROVES.items() if self._holding(kind)]
        if len(proven) > 1:
            earlier, later = sorted(filter(None, map(self._first, PROVES.values())))
            raise ValueError(
                f"{self._describe(later)} has another decimal mark than {self._text(earlier)!r} "
                f"in row {self._table.row_number(earlier[0])}. Use one mark throughout."
            )
        if proven:
            return proven[0]
        for mark, kind in AMBIGUOUS.items():
            if mark != self._table.usual_decimal and (cell := self._first(kind)):
                raise ValueError(
                    f"{self._describe(cell)} is ambiguous. Pass --decimal {mark} if {mark!r} is "
                    f"the decimal mark, or --decimal {OTHER_MARK[mark]} if it separates thousands."
                )
        return "."

    def _holding(self, kind: Kind) -> list[int]:
        return [column for column in self.numbers.values() if self._stage.has(column, kind)]

    def _first(self, kind: Kind) -> _Cell | None:
        return self._earliest({n: f"kind{n} = {kind}" for n in self._holding(kind)})

    def _earliest(self, conditions: Mapping[int, str]) -> _Cell | None:
        found = ((self._stage.first(test), column) for column, test in conditions.items())
        return min(((row, column) for row, column in found if row is not None), default=None)

    def _text(self, cell: _Cell) -> str:
        row, column = cell
        query = f"SELECT left(c{column}::VARCHAR, 60) {self._table.rows_sql} LIMIT 1 OFFSET {row}"
        return str(self._stage.one(query) or "").strip()

    def _locate(self, cell: _Cell) -> str:
        row, column = cell
        return f"Row {self._table.row_number(row)}, column {self._table.names[column]!r}"

    def _describe(self, cell: _Cell) -> str:
        return f"{self._locate(cell)}: {self._text(cell)!r}"
