"""What the reader needs from a file format, and the Parquet format."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from duckdb import DuckDBPyConnection

from bootwise.data.reader.sql import file_literal


class Source(Protocol):
    """A table in a file. SQL knows its columns as c0, c1, ..., so no name enters a query."""

    names: Sequence[str]
    types: Sequence[str]
    rows_sql: str
    usual_decimal: str | None  # the mark to assume where no cell tells

    def check_rows(self) -> None:
        """After a query, refuse the file if any of its rows could not be read."""

    def row_number(self, index: int) -> int:
        """The number by which a user finds the row at `index`."""

    def summary_sql(self, columns: Sequence[int]) -> str:
        """SQL for whether one of these columns names the row as a total."""


class ParquetTable:
    usual_decimal: str | None = "."

    def __init__(self, connection: DuckDBPyConnection, path: Path) -> None:
        self.names: Sequence[str] = _stored_names(connection, path)
        aliases = ", ".join(f"c{column}" for column in range(len(self.names)))
        self.rows_sql = (
            f"FROM read_parquet({file_literal(path)}, hive_partitioning = false) AS t({aliases})"
        )
        self.types: Sequence[str] = [str(kind) for kind in connection.sql(self.rows_sql).types]

    def check_rows(self) -> None:
        pass

    def row_number(self, index: int) -> int:
        return index + 1

    def summary_sql(self, columns: Sequence[int]) -> str:
        return "false"


def _stored_names(connection: DuckDBPyConnection, path: Path) -> list[str]:
    """The columns' own names: `read_parquet` renames those that differ only in letter case."""
    query = f"SELECT name, coalesce(num_children, 0) FROM parquet_schema({file_literal(path)})"
    _root, *fields = connection.execute(query).fetchall()
    names, nested = [], 0
    for name, n_children in fields:
        if nested:
            nested -= 1
        else:
            names.append(name)
        nested += n_children
    return names
