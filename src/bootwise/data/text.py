"""The file that a user names, and its text."""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from bootwise.data.reader.decoding import as_utf8
from bootwise.data.reader.unpacking import unpacked


def read_text(source: str) -> str:
    """A local file, or ``"-"`` for standard input, whole and with uniform line ends."""
    try:
        with TemporaryDirectory() as folder:
            path = regular_file(source, Path(folder, "input"))
            path = unpacked(path, Path(folder, "unpacked"))
            text = as_utf8(path, Path(folder, "utf8")).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise ValueError(f"Cannot read {source!r}: {error.strerror}.") from None
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise ValueError(
            f"{source!r} is not text in UTF-8, UTF-16 or Windows-1252. Save it as plain text."
        )
    return text


def regular_file(source: str, copy: Path) -> Path:
    """The file at `source`, or a copy if it is a stream, which can be read only once."""
    path = Path(source)
    if source != "-":
        if path.is_file():
            return path
        if not path.exists():
            raise ValueError(f"There is no file {source!r}. Give the path of one local file.")
        if path.is_dir():
            raise ValueError(f"{source!r} is a folder. Give the path of one file in it.")
    with copy.open("wb") as file:
        if source == "-":
            shutil.copyfileobj(sys.stdin.buffer, file)
        else:
            with path.open("rb") as pipe:
                shutil.copyfileobj(pipe, file)
    return copy
