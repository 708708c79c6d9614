"""What every subcommand does around its work: messages, warnings and exit codes."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import typer

from bootwise.messages import BootstrapWarning, printable


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


@contextmanager
def session() -> Iterator[list[str]]:
    """A user's mistake exits 2 with its message. Yields the warnings, to be shown at the end."""
    from numba.core import event

    class CompileNotice(event.Listener):  # type: ignore[misc]
        told = False

        def on_start(self, _: Any) -> None:
            if not self.told:
                self.told = True
                say("Compiling for this machine. That takes a few seconds, and happens only once.")

        def on_end(self, _: Any) -> None:
            pass

    messages: list[str] = []
    with warnings.catch_warnings(), event.install_listener("numba:compile", CompileNotice()):
        warnings.simplefilter("always", BootstrapWarning)
        warnings.showwarning = lambda message, *_, **__: messages.append(str(message))
        try:
            yield messages
        except (ValueError, TypeError, ImportError) as error:
            say(f"Error: {error}")
            raise typer.Exit(2) from None
        except MemoryError:
            say("Error: Out of memory. Use fewer rows, columns or resamples.")
            raise typer.Exit(2) from None
    for message in dict.fromkeys(messages):
        say(f"Warning: {message}")
