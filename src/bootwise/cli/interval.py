"""bootwise interval"""

import re
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import bootwise as bw
from bootwise.cli import options
from bootwise.cli.options import Format, names
from bootwise.cli.output import check_picture, formatted, save_picture
from bootwise.cli.session import say, session
from bootwise.messages import choose, counted

if TYPE_CHECKING:
    from bootwise.inference.result import BootstrapResult

Stat = Annotated[
    list[str] | None,
    Option(
        metavar="NAMES",
        help="mean (the default), sum, median, var, std, min, max, quantile:0.9 or "
        "trimmed_mean:0.2 of each column; corr, spearman or ratio of two.",
    ),
]
Columns = Annotated[
    list[str] | None,
    Option(metavar="NAMES", help="The columns to use. By default all that no option names."),
]
By = Annotated[
    list[str] | None, Option(metavar="NAMES", help="Give a result for each group of these columns.")
]
PerCluster = Annotated[
    str | None,
    Option(metavar="HOW", help="First reduce each cluster to one row, by sum, mean or any."),
]
Frequencies = Annotated[
    str | None, Option(metavar="NAME", help="A column of how many times each row was observed.")
]
Baseline = Annotated[
    str | None,
    Option(metavar="LABEL", help="Report differences from this group, column or statistic."),
]
Over = Annotated[
    str | None, Option(metavar="LEVEL", help="Where the baseline is, if its label is not unique.")
]
Relative = Annotated[bool, Option("--relative", help="Compare with the baseline as b / a - 1.")]
Method = Annotated[
    str,
    Option(
        metavar="NAME",
        help="auto, standard, percentile, basic, bca, expanded-bca, adaptive-bca, studentized, "
        "abc or double.",
    ),
]
Alternative = Annotated[
    str, Option(metavar="SIDE", help="two-sided, less (an upper bound) or greater (a lower).")
]
Null = Annotated[float | None, Option(metavar="VALUE", help="Add the p-value for this true value.")]


def interval(
    file: options.File,
    stat: Stat = None,
    columns: Columns = None,
    by: By = None,
    strata: options.Strata = None,
    cluster: options.Cluster = None,
    per_cluster: PerCluster = None,
    frequencies: Frequencies = None,
    baseline: Baseline = None,
    over: Over = None,
    relative: Relative = False,
    level: options.Level = 0.95,
    method: Method = "auto",
    alternative: Alternative = "two-sided",
    null: Null = None,
    resamples: options.Resamples = 9999,
    seed: options.Seed = None,
    jobs: options.Jobs = None,
    drop_missing: options.DropMissing = False,
    decimal: options.Decimal = None,
    output: options.Output = Format.TABLE,
    plot: options.Plot = None,
    progress: options.Progress = None,
) -> None:
    """Estimate statistics of a table, with standard errors and confidence intervals.

    NAMES are separated by commas, and match in any letter case.

    \b
    Examples:
      bootwise interval cd4.csv --stat corr --level 0.9 --method bca --plot cd4.png
      bootwise interval times.csv --stat median,quantile:0.9 --columns ms --by server
      bootwise interval events.parquet --columns revenue --by arm --cluster user \\
          --per-cluster sum --baseline control --relative
    """
    with session() as warnings:
        from bootwise.data.files import read_table
        from bootwise.inference.interval import Tails
        from bootwise.inference.methods import METHODS

        Tails.of(level, alternative)
        choose("method", method, METHODS)
        check_picture(plot, file)
        if baseline is None and (relative or over):
            raise ValueError("--relative and --over need --baseline, the label to compare with.")
        statistic = _statistics(names(stat) or ["mean"])
        counts = [frequencies] if frequencies else []
        table = read_table(
            file,
            numbers=names(columns) + counts if columns else None,
            labels=list(dict.fromkeys(names(by) + names(strata))),
            identifiers=[name for name in names(cluster) if name not in names(by) + names(strata)],
            decimal=decimal,
            drop_missing=drop_missing,
        )
        if table.n_dropped:
            say(f"{counted(table.n_dropped, 'row')} with missing cells left out.")
        result = bw.bootstrap(
            table.labels | table.numbers,
            statistic,
            paired=True,
            columns=names(columns) or None,
            by=names(by) or None,
            strata=names(strata) or None,
            cluster=names(cluster) or None,
            per_cluster=per_cluster,
            frequencies=frequencies and _spelled(frequencies, list(table.numbers)),
            n_resamples=resamples,
            rng=seed,
            n_jobs=jobs,
            progress=progress,
        )
        if baseline is not None:
            result = result.contrast(_spelled(baseline, _entries(result)), over, relative)
        if output is Format.TABLE:
            text = result.summary(level, method, alternative=alternative, null=null)
            warnings[:] = [message for message in warnings if not is_noted(message, text)]
        else:
            text = formatted(
                result.to_dict(level, method, alternative=alternative, null=null), output
            )
        if plot is not None:
            settings: Any = {
                "confidence_level": level,
                "method": method,
                "alternative": alternative,
            }
            save_picture(plot, lambda: result.plot(**settings))
        print(text)


def _statistics(given: list[str]) -> Any:
    from bootwise.stats.registry import NAMED

    with_setting = {"quantile": bw.stats.quantile, "trimmed_mean": bw.stats.trimmed_mean}
    statistics: dict[str, Any] = {}
    for text in given:
        name, _, setting = re.sub(r"[(=]", ":", text).rstrip(")").partition(":")
        name = choose("statistic", name, [*NAMED, *with_setting])
        if name in NAMED and not setting:
            statistics[name] = name
        elif name in with_setting and re.fullmatch(r"\d*\.?\d+", setting):
            statistic = with_setting[name](float(setting))
            statistics[statistic.name] = statistic
        else:
            raise ValueError(f"Write {text!r} as {name}{':0.2' * (name in with_setting)}.")
    return statistics if len(statistics) > 1 else statistics.popitem()[1]


def _entries(result: "BootstrapResult") -> list[Any]:
    keys = (label if isinstance(label, tuple) else (label,) for label in result.labels)
    return list(dict.fromkeys(entry for key in keys for entry in key))


def _spelled(given: str, choices: list[Any]) -> Any:
    """The choice that was meant: a typed label has no type, and perhaps another letter case."""
    from bootwise.data.reader.cells import fold

    exact = [choice for choice in choices if given in (choice, str(choice).removesuffix(".0"))]
    loose = [choice for choice in choices if fold(str(choice)) == fold(given)]
    return (exact or (loose if len(loose) == 1 else [given]))[0]


def is_noted(message: str, table: str) -> bool:
    return "".join(message.split()) in "".join(table.split())
