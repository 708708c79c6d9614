"""Records in JSON: one on each line, or all in one array."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection, InvalidInputException

from bootwise.data.reader.sources import Source
from bootwise.data.reader.sql import file_literal, literal


class JsonTable(Source):
    """Its columns are the keys of all records. One nested in another is named ``outer.inner``."""

    stores_numbers = True

    def __init__(self, connection: DuckDBPyConnection, path: Path) -> None:
        self.n_bytes = path.stat().st_size
        records = f"""read_json_objects({file_literal(path)},
            format = 'auto', compression = 'uncompressed', hive_partitioning = false)"""
        query = f"SELECT json_group_structure(json), count(*) FROM {records}"
        try:
            [(described, n_records)] = connection.execute(query).fetchall()
        except InvalidInputException:
            _name_the_fault(path)
            raise
        structure = json.loads(described or "null")
        if not isinstance(structure, dict) or (n_records == 1 and _is_nested(structure)):
            raise ValueError(
                "The JSON is not a list of records. Write one object for each row, as "
                "to_json(orient='records', lines=True) does in pandas."
            )
        keys = list(_keys(structure))
        self.names = [".".join(each) for each in keys]
        self.types = ["VARCHAR"] * len(keys)
        cells = (f"json ->> {literal(_pointer(each))} AS c{n}" for n, each in enumerate(keys))
        self.rows_sql = f"FROM (SELECT {', '.join(cells)} FROM {records})"


def _name_the_fault(path: Path) -> None:
    """DuckDB counts records instead of lines, and one too many."""
    with path.open(encoding="utf-8-sig") as file:
        is_array = file.read(512).lstrip().startswith("[")
        file.seek(0)
        for above, text in enumerate([file.read()] if is_array else file):
            try:
                json.loads(text.rstrip() or "null")
            except json.JSONDecodeError as error:
                raise ValueError(
                    f"Line {above + error.lineno} is not valid JSON at character {error.colno}. "
                    "Correct it, or export the file again."
                ) from None


def _is_nested(structure: dict[str, Any]) -> bool:
    return any(isinstance(value, dict | list) for value in structure.values())


def _keys(structure: dict[str, Any]) -> Iterator[Sequence[str]]:
    for key, value in structure.items():
        inner = _keys(value) if isinstance(value, dict) else [()]
        yield from ((key, *rest) for rest in inner)


def _pointer(keys: Sequence[str]) -> str:
    """RFC 6901, under which no character of a key has a meaning."""
    return "".join("/" + key.replace("~", "~0").replace("/", "~1") for key in keys)
