"""Which format a file has. Its content decides, never its name."""

import re
from collections.abc import Sequence
from pathlib import Path

from duckdb import DuckDBPyConnection

from bootwise.data.reader.decoding import as_utf8
from bootwise.data.reader.json_table import JsonTable
from bootwise.data.reader.parquet_table import ParquetTable, is_parquet
from bootwise.data.reader.sources import Source
from bootwise.data.reader.text_table import TextTable
from bootwise.data.reader.unpacking import first_bytes, unpacked

_WORKBOOK = re.compile(rb"PK\x03\x04|\xd0\xcf\x11\xe0")
_JSON = re.compile(rb'(\xef\xbb\xbf)?[\s\[]*\{\s*"')
_OTHERS = {
    rb"\0?.\0.\0": "UTF-16 without a byte order mark, or not text. Save it as CSV in UTF-8",
    rb"(?s).{257}ustar": "a tar archive. Unpack it and give the path of one file",
    rb'((//|#|```).*\n)+[\s\[]*\{\s*"': (
        "JSON below a comment or a code fence, which JSON does not allow. Remove those lines"
    ),
    rb"ARROW1|%PDF|\x89PNG|\x93NUMPY|SQLite format|\x80[\x02-\x05]|RDX\d|X\n\0\0": (
        "not CSV, TSV, Excel, Parquet or JSON lines. Save it as one"
    ),
}


def open_source(
    connection: DuckDBPyConnection,
    path: Path,
    scratch: Path,
    wanted: Sequence[str],
    sheet: str | None,
) -> Source:
    """`wanted` are column names, which help to find the table."""
    path = unpacked(path, scratch / "unpacked")
    start = first_bytes(path)
    if _WORKBOOK.match(start):
        from bootwise.data.reader.workbook import choose_sheet, stores_lookalikes, write_csv

        path = unpacked(path, scratch / "unpacked twice")  # a compressed workbook has limits too
        chosen = choose_sheet(path, sheet, wanted)
        text = write_csv(chosen, scratch / "sheet.csv")
        table = TextTable(connection, text, scratch, wanted, delimiter=",")
        table.stores_numbers = stores_lookalikes(chosen)
        return table
    if sheet is not None:
        raise ValueError("The file is not a workbook, so it has no sheets. Leave out --sheet.")
    if is_parquet(start):
        return ParquetTable(connection, path)
    for magic, complaint in _OTHERS.items():
        if re.match(magic, start):
            raise ValueError(f"The file is {complaint}.")
    text = as_utf8(path, scratch / "decoded")
    if _JSON.match(first_bytes(text)):
        return JsonTable(connection, text)
    return TextTable(connection, text, scratch, wanted)
