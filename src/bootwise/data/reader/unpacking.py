"""The file inside a compressed one or a zip archive."""

import re
import zipfile
from pathlib import Path
from typing import IO

from bootwise.messages import listing

# Tables shrink by 3 to 50 times. Only a file that passes both limits is refused.
MAX_EXPANSION = 300
_ALWAYS_UNPACKED = 2**28  # bytes
_BLOCK_BYTES = 2**20

_COMPRESSED = re.compile(rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd")
_ZIP = b"PK\x03\x04"
_WORKBOOK_MEMBERS = {"[Content_Types].xml", "mimetype"}  # of Excel, and of OpenDocument


def first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(512)


def unpacked(path: Path, copy: Path) -> Path:
    """The file itself, or else `copy` holding what is packed in it. A workbook stays whole."""
    start, size = first_bytes(path), path.stat().st_size
    if _COMPRESSED.match(start):
        from xopen import xopen

        # Opened by descriptor the file has no name, so its content decides the format.
        with (
            path.open("rb") as named,
            open(named.fileno(), "rb", closefd=False) as file,
            xopen(file, "rb", threads=0) as packed,
        ):
            return _copy(packed, copy, size)
    if not start.startswith(_ZIP):
        return path
    try:
        with zipfile.ZipFile(path) as archive:
            _check_expansion(sum(member.file_size for member in archive.infolist()), size)
            if _WORKBOOK_MEMBERS.intersection(archive.namelist()):
                return path
            with archive.open(_only_file(archive)) as packed:
                return _copy(packed, copy, size)
    except zipfile.BadZipFile as error:
        raise damaged(error) from None
    except RuntimeError:
        raise ValueError(
            "The zip archive has a password or an unusual compression. Unzip it first."
        ) from None


def damaged(cause: object) -> ValueError:
    # DuckDB names its class of error and the file, which may be a temporary copy.
    first_line = re.sub(r'^.*? Error: | in file ".*?"', "", str(cause).partition("\n")[0])
    first_line = first_line.rstrip(". ")
    return ValueError(f"The file is damaged or incomplete ({first_line}). Export it again.")


def _check_expansion(size: int, packed_size: int) -> None:
    if size > max(_ALWAYS_UNPACKED, MAX_EXPANSION * packed_size):
        raise ValueError(
            f"The file expands to more than {MAX_EXPANSION} times its size, which tables of data "
            "do not. If you trust it, unpack it yourself or save it as CSV."
        )


def _only_file(archive: zipfile.ZipFile) -> str:
    is_clutter = re.compile(r"__MACOSX/|\.DS_Store$|/$").search
    names = [name for name in archive.namelist() if not is_clutter(name)]
    if len(names) != 1:
        raise ValueError(
            f"The zip archive holds {len(names)} files ({listing(names, 5)}). "
            "Unzip it and give the path of one."
        )
    return names[0]


def _copy(packed: IO[bytes], copy: Path, packed_size: int) -> Path:
    with copy.open("wb") as file:
        while block := _next_block(packed):
            file.write(block)
            _check_expansion(file.tell(), packed_size)
    return copy


def _next_block(packed: IO[bytes]) -> bytes:
    try:
        return packed.read(_BLOCK_BYTES)
    except Exception as error:  # each codec has error types of its own
        raise damaged(error) from None
