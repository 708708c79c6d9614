"""Text files as people save them, made into the UTF-8 with uniform line ends that DuckDB reads."""

import math
import shutil
from collections.abc import Iterator
from pathlib import Path

import charset_normalizer
import numpy as np

# Strictest first. The detector's own ranking goes by how much the text resembles a language,
# and on a table of numbers it often prefers Windows-1252, or Chinese, to valid UTF-8.
_ENCODINGS = ["utf_16", "utf_8", "cp1252"]
_BLOCK_BYTES = 1 << 18


def as_utf8(path: Path, copy: Path) -> Path:
    """The file itself where it will do, as copying takes longer than reading; or else `copy`."""
    evidence, returns, feeds = b"", 0, 0
    for block in blocks(path):
        # The first accent, which alone tells the encoding, may lie far down.
        if not evidence or (evidence.isascii() and not block.isascii()):
            evidence = block
        octets = np.frombuffer(block, np.uint8)
        returns += int(np.count_nonzero(octets == ord("\r")))
        feeds += int(np.count_nonzero(octets == ord("\n")))
    matches = charset_normalizer.from_bytes(
        evidence, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    encoding = min((match.encoding for match in matches), key=_ENCODINGS.index, default=None)
    if encoding is None:
        raise UnicodeError
    if encoding == "utf_8" and returns in (0, feeds):
        return path
    with (
        path.open(encoding=encoding) as original,
        copy.open("w", encoding="utf-8", newline="\n") as converted,
    ):
        shutil.copyfileobj(original, converted)
    return copy


def blocks(path: Path) -> Iterator[bytes]:
    """The file in pieces that cut no character in two."""
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            is_utf16 = b"\0" in block
            yield block if is_utf16 else block + file.readline()
