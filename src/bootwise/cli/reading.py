"""The reader, for commands that lack some of the options which its messages name."""

import re
import warnings
from typing import TYPE_CHECKING, Any

from bootwise.cli.session import say
from bootwise.messages import counted, warn

if TYPE_CHECKING:
    from bootwise.data.files import FileTable


def read_named(file: str, **reading: Any) -> "FileTable":
    """For a command whose arguments or formula name the columns."""
    from bootwise.data.files import read_table

    try:
        table = read_table(file, **reading)
    except ValueError as error:
        raise ValueError(_without("--columns", str(error))) from None
    say_dropped(table.n_dropped)
    return table


def say_dropped(n_rows: int) -> None:
    if n_rows:
        say(f"{counted(n_rows, 'row')} with missing cells left out.")


def read_new_rows(file: str, **reading: Any) -> "FileTable":
    """They have a sheet of their own, and are never dropped: each needs its prediction."""

    def reworded(message: object) -> str:
        text = _without("--drop-missing", str(message)).replace("--sheet", "--new-sheet")
        return f"In the new rows: {text}"

    try:
        with warnings.catch_warnings(record=True) as caught:
            table = read_named(file, **reading)
    except ValueError as error:
        raise ValueError(reworded(error)) from None
    for each in caught:
        warn(reworded(each.message))
    return table


def _without(option: str, message: str) -> str:
    """The message, less any remedy that needs an option which does not apply here."""
    message = re.sub(rf", or [^.,]*{option}[^.]*", "", message)
    return re.sub(rf"(?<=\.) [^.]*{option}[^.]*\.", "", message)
