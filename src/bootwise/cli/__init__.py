"""The command. Each subcommand is a thin adapter with no statistics of its own."""

import gc
import io
import os
import sys
from typing import Annotated

import typer

import bootwise
from bootwise.cli.curve import curve
from bootwise.cli.fit import fit
from bootwise.cli.interval import interval
from bootwise.cli.predict import predict
from bootwise.cli.session import say
from bootwise.cli.tree import tree
from bootwise.cli.wild import wild

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command()(interval)
app.command()(curve)
app.command()(fit)
app.command()(predict)
app.command()(wild)
app.command()(tree)


def _version(wanted: bool) -> None:
    if wanted:
        print(f"bootwise {bootwise.__version__}")
        raise typer.Exit


@app.callback()
def _bootwise(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """How sure is this? Errors and intervals by resampling."""


def main() -> None:
    # Imports make most of a short run's objects, and collecting them takes a fifth of its time.
    gc.set_threshold(500_000)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a locale's own encoding may lack a label
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(prog_name="bootwise")
    except OSError as error:
        say(f"Error: {error.strerror or error}. The output is not complete.")
        os._exit(1)  # a normal exit would try to write it again
    finally:
        gc.freeze()
