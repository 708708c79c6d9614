"""Results as JSON or CSV on standard output."""

import csv
import io
import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

from bootwise.cli.options import Format
from bootwise.messages import printable


def formatted(columns: Mapping[str, Sequence[Any]], form: Format) -> str:
    rows = list(zip(*columns.values(), strict=True))
    if form is Format.JSON:
        records = [dict(zip(columns, map(_for_json, row), strict=True)) for row in rows]
        return json.dumps(records, indent=2)
    text = io.StringIO()
    cells = (map(_for_spreadsheet, row) for row in [columns, *rows])
    csv.writer(text, lineterminator="\n").writerows(cells)
    return text.getvalue().removesuffix("\n")


def _for_json(value: Any) -> Any:
    """JSON has no infinity, so an open end is null."""
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _for_spreadsheet(value: Any) -> Any:
    """An apostrophe keeps a label from being run as a formula."""
    if not isinstance(value, str):
        return value
    return "'" * value.lstrip().startswith(tuple("=+-@")) + printable(value)
