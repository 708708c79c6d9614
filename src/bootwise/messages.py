"""Warnings, and the wording that errors share."""

import difflib
import os
import sys
import warnings
from collections.abc import Collection, Iterable
from textwrap import fill
from types import FrameType

_PACKAGE = os.path.dirname(__file__) + os.sep  # noqa: PTH120  (pathlib is slow to import)
_JOINERS = "\u200c\u200d"  # part of the spelling of Persian and Indic words, and of emoji


class BootstrapWarning(UserWarning):
    """The result stands, but something in the data or the settings weakens it."""


def warn(message: str) -> None:
    """Warn at the user's own line, however deep in the package the cause was found."""
    frame: FrameType | None = sys._getframe()
    depth = 1
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, depth = frame.f_back, depth + 1
    warnings.warn(message, BootstrapWarning, stacklevel=depth)


def listing(items: Iterable[object], most: int = 12) -> str:
    """The first few items, and how many more there are."""
    shown = [repr(item) for item in items]
    more = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more


def printable(text: str) -> str:
    """Control characters spelled out, so that a label cannot steer a terminal."""
    return "".join(c if c.isprintable() or c in _JOINERS else repr(c)[1:-1] for c in text)


def paragraph(text: str) -> str:
    return fill(printable(text), 88, subsequent_indent="  ")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def dropped(n_rows: int) -> str:
    return f"{counted(n_rows, 'row')} with missing values left out."


def unknown(what: str, given: object, choices: Collection[object]) -> str:
    """The message for a name that is not among the choices, with the nearest that is."""
    spellings = {str(choice).casefold(): choice for choice in choices}
    nearest = difflib.get_close_matches(str(given).casefold(), spellings, n=1)
    hint = f" Did you mean {spellings[nearest[0]]!r}?" if nearest else ""
    return f"Unknown {what} {given!r}.{hint} Choose from {listing(choices, most=30)}."


def choose(what: str, given: object, choices: Collection[str]) -> str:
    """The choice that `given` spells, in any letter case and with - or _."""
    if isinstance(given, str):
        if given in choices:
            return given
        spelled = given.strip().lower().replace("_", "-")
        for choice in choices:
            if choice.replace("_", "-") == spelled:
                return choice
    raise ValueError(unknown(what, given, choices))
