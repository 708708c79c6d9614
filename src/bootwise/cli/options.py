"""Options that mean the same in every subcommand."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"


File = Annotated[
    str,
    Argument(
        metavar="FILE",
        help="A CSV, TSV, Excel, Parquet or JSON lines file, perhaps compressed, "
        "or - for standard input.",
    ),
]
Strata = Annotated[
    list[str] | None, Option(metavar="NAMES", help="Resample within the levels of these columns.")
]
Cluster = Annotated[
    list[str] | None, Option(metavar="NAMES", help="Resample whole clusters, such as users.")
]
By = Annotated[
    list[str] | None, Option(metavar="NAMES", help="Give a result for each group of these columns.")
]
Baseline = Annotated[
    str | None,
    Option(metavar="LABEL", help="Report differences from this group, column or statistic."),
]
Method = Annotated[
    str,
    Option(
        metavar="NAME",
        help="auto, standard, percentile, basic, bca, expanded-bca, adaptive-bca, studentized, "
        "abc or double. For a posterior, equal-tailed or shortest.",
    ),
]
Alternative = Annotated[
    str, Option(metavar="SIDE", help="two-sided, less (an upper bound) or greater (a lower).")
]
Simultaneous = Annotated[
    bool,
    Option("--simultaneous", help="Widen intervals to hold together, and adjust any p-values."),
]
Bayes = Annotated[bool, Option("--bayes", help="Give the posterior of the Bayesian bootstrap.")]
Level = Annotated[float, Option(help="The confidence level, between 0 and 1.")]
Resamples = Annotated[int, Option(help="How many resamples to draw.")]
Seed = Annotated[int | None, Option(help="Repeats a run exactly. By default a new one is shown.")]
Jobs = Annotated[int | None, Option(help="Threads. By default all cores, if the job is large.")]
DropMissing = Annotated[
    bool, Option("--drop-missing", help="Leave out rows with a missing cell, and say how many.")
]
Decimal = Annotated[
    str | None, Option(metavar="MARK", help="The decimal mark, . or , if the file leaves it open.")
]
Sheet = Annotated[
    str | None, Option(metavar="NAME", help="A workbook's sheet. By default the first that fits.")
]
KeepCase = Annotated[
    bool, Option("--keep-case", help="Labels that differ in letter case are different groups.")
]
Output = Annotated[Format, Option("--format", case_sensitive=False, help="How to print results.")]
Plot = Annotated[
    Path | None, Option(metavar="FILE", help="Draw the result into a .png, .svg or .pdf file.")
]
Progress = Annotated[
    bool | None,
    Option("--progress/--no-progress", help="By default a bar appears on a terminal when slow."),
]


def names(given: list[str] | None) -> list[str]:
    """From options that are repeated, or hold names with commas between them."""
    import csv

    rows = csv.reader(given or (), skipinitialspace=True)
    return [name for row in rows for name in row]
