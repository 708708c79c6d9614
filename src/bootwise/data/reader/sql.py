"""DuckDB, with the defaults that reach beyond the one file asked for switched off."""

import glob
from pathlib import Path

import duckdb


def connect(scratch: Path) -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "enable_external_file_cache": False,  # it would keep a streamed file in memory
            "temp_directory": str(scratch),
        }
    )
    connection.execute("SET enable_progress_bar = false")  # it would go to standard output
    # This optimizer lifts the slow, rare branches out of `coalesce` and runs them on every cell.
    connection.execute("SET disabled_optimizers = 'common_subexpressions'")
    return connection


def limit_memory(connection: duckdb.DuckDBPyConnection, n_columns: int) -> None:
    """Past what its threads need to work with, tables go to the temporary folder."""
    [(threads,)] = connection.execute("SELECT current_setting('threads')").fetchall()
    connection.execute(f"SET memory_limit = '{threads * (64 + 4 * n_columns)}MiB'")


def literal(text: str) -> str:
    """Text as an SQL string. Binding it as a parameter makes some versions import pandas."""
    return "'" + text.replace("'", "''") + "'"


def file_literal(path: Path) -> str:
    """A path that DuckDB can take neither for a pattern nor for a URL."""
    return literal(glob.escape(str(path.absolute())))
