"""Results as JSON or CSV on standard output, and files written whole or not at all."""

import csv
import io
import json
import math
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bootwise.cli.options import Format
from bootwise.messages import printable, unknown

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PICTURES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")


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


def check_picture(path: Path | None, source: str) -> None:
    """Refuse before any work a picture that could not be saved."""
    if path is None:
        return
    if path.suffix.lower() not in _PICTURES:
        raise ValueError(unknown("picture type", path.suffix, _PICTURES))
    if not path.parent.is_dir():
        raise ValueError(f"There is no folder {str(path.parent)!r} for the picture.")
    if path.resolve() == Path(source).resolve():
        raise ValueError("The picture would overwrite the data. Give --plot another name.")


def save_picture(path: Path, draw: Callable[[], "Axes"]) -> None:
    import matplotlib

    matplotlib.use("agg")
    image = io.BytesIO()
    figure: Any = draw().figure
    figure.savefig(image, format=path.suffix[1:].lower(), dpi=150)
    write_whole(path, image.getvalue())


def write_whole(path: Path, content: bytes) -> None:
    target = path.resolve()
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(target)
    except OSError as error:
        raise ValueError(f"Cannot write {str(path)!r}: {error.strerror}.") from None
    finally:
        if partial.exists():
            partial.unlink()
