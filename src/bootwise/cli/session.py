"""What every subcommand does around its work: messages, warnings and exit codes."""

import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import typer

from bootwise.messages import BootstrapWarning, printable

# Messages come from the library, and name its options.
_FLAGS = {
    r"\bmethod='([\w-]+)'": r"--method \1",
    r"Load the data into memory first": "Pass --no-stream to load the whole file",
    r"Use relative=False": "Leave out --relative",
    r"\bcluster=\[stratum, cluster\]": "--cluster STRATUM,CLUSTER",
    r"\bn_resamples=": "--resamples ",
    r"\bn_resamples\b": "--resamples",
    r"\bconfidence_level\b": "--level",
    r"\bn_jobs\b": "--jobs",
    r"\brng\b": "--seed",
    r"\bper_cluster\b": "--per-cluster",
    r"\bpseudo_counts\b": "--pseudo-counts",
    r"bw\.stats\.metric\('\w+', pos_label=(.+)\)": r"--positive \1",
    r"bw\.stats\.metric\('\w+', threshold=(.+)\)": r"--threshold \1",
    r"bw\.stats\.metric\('(\w+)', average='(\w+)'\)": r"--stat \1:\2",
    r"\bpos_label\b": "--positive",
    r"\bbw\.bayesian_bootstrap\b": "--bayes",
    r"\b(with|needs|as) (cluster|columns|over|strata)\b(?=[.,])": r"\1 --\2",
}


def _with_flags(message: str) -> str:
    for pattern, flag in _FLAGS.items():
        message = re.sub(pattern, flag, message)
    return message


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
            sys.stdout.flush()  # so that a full disk is found now
        except (ValueError, TypeError, ImportError) as error:
            say(f"Error: {_with_flags(str(error))}")
            raise typer.Exit(2) from None
        except MemoryError:
            say("Error: Out of memory. Use fewer rows, columns or resamples.")
            raise typer.Exit(2) from None
    for message in dict.fromkeys(messages):
        say(f"Warning: {_with_flags(message)}")
