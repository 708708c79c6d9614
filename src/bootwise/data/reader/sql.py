"""DuckDB, with the defaults that reach beyond the one file asked for switched off."""

import glob
from pathlib import Path

import duckdb


def connect(scratch: Path) -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "temp_directory": str(scratch),
        }
    )
    connection.execute("SET enable_progress_bar = false")  # it would go to standard output
    # This optimizer lifts the slow, rare branches out of `coalesce` and runs them on every cell.
    connection.execute("SET disabled_optimizers = 'common_subexpressions'")
    return connection


def literal(text: str) -> str:
    """Text as an SQL string. Binding it as a parameter makes some versions import pandas."""
    return "'" + text.replace("'", "''") + "'"


def file_literal(path: Path) -> str:
    """A path that DuckDB can take neither for a pattern nor for a URL."""
    return literal(glob.escape(str(path.absolute())))
