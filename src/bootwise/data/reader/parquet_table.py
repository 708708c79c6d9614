"""The table in a Parquet file."""

import json
import re
from functools import cached_property
from pathlib import Path

from duckdb import DuckDBPyConnection

from bootwise.data.reader.sources import Source
from bootwise.data.reader.sql import file_literal

_TIME_UNITS = {"s": "seconds", "ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds"}


def is_parquet(start: bytes) -> bool:
    return bool(re.match(rb"PAR1[^\w,;\t\r\n ]", start))  # not a header that names the gene PAR1


def _version(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


class ParquetTable(Source):
    position_sql = "position"

    def __init__(self, connection: DuckDBPyConnection, path: Path) -> None:
        self._connection, self._file = connection, file_literal(path)
        self._path, self._version = path.absolute(), _version(path)
        self.names = self._stored_names()
        aliases = ", ".join(f"c{column}" for column in range(len(self.names)))
        self.rows_sql = f"""FROM read_parquet(
            {self._file}, hive_partitioning = false, file_row_number = true
        ) AS t({aliases}, position)"""
        self.types = [str(kind) for kind in connection.sql(self.rows_sql).types[:-1]]

    def has_changed(self) -> bool:
        return not self._path.exists() or _version(self._path) != self._version

    def time_unit(self, column: int) -> str | None:
        if self.types[column] != "BIGINT":
            return None
        found = re.fullmatch(
            r"timedelta64\[(\w+)\]", self._pandas_types.get(self.names[column], "")
        )
        return _TIME_UNITS.get(found[1]) if found else None

    @cached_property
    def _pandas_types(self) -> dict[str, str]:
        query = f"SELECT value FROM parquet_kv_metadata({self._file}) WHERE key = 'pandas'"
        notes = [json.loads(value) for (value,) in self._connection.execute(query).fetchall()]
        columns = (column for each in notes for column in each.get("columns", ()))
        return {column.get("field_name"): str(column.get("numpy_type")) for column in columns}

    def _stored_names(self) -> list[str]:
        """The columns' own names: `read_parquet` renames those that differ only in letter case."""
        query = f"SELECT name, coalesce(num_children, 0) FROM parquet_schema({self._file})"
        _root, *fields = self._connection.execute(query).fetchall()
        names, nested = [], 0
        for name, n_children in fields:
            if nested:
                nested -= 1
            else:
                names.append(name)
            nested += n_children
        return names
