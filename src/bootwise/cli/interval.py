"""bootwise interval"""

import re
from typing import Annotated, Any

from typer import Option

import bootwise as bw
from bootwise.cli import options
from bootwise.cli.answer import Answer, contrasted, spelled
from bootwise.cli.bayes import resampler, updater
from bootwise.cli.options import Format, names
from bootwise.cli.output import check_picture
from bootwise.cli.schemes import SchemeText, parse_scheme
from bootwise.cli.session import say, session
from bootwise.messages import choose, counted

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
PerCluster = Annotated[
    str | None,
    Option(metavar="HOW", help="First reduce each cluster to one row, by sum, mean or any."),
]
Frequencies = Annotated[
    str | None, Option(metavar="NAME", help="A column of how many times each row was observed.")
]
Over = Annotated[
    str | None, Option(metavar="LEVEL", help="Where the baseline is, if its label is not unique.")
]
Relative = Annotated[bool, Option("--relative", help="Compare with the baseline as b / a - 1.")]
Alternative = Annotated[
    str, Option(metavar="SIDE", help="two-sided, less (an upper bound) or greater (a lower).")
]
Null = Annotated[
    float | None,
    Option(
        metavar="VALUE",
        help="Add the p-value for this true value; for a posterior, the probability above it.",
    ),
]
PseudoCounts = Annotated[
    float | None,
    Option(metavar="COUNT", help="With --bayes, a prior count for each value of discrete data."),
]
Prior = Annotated[
    str | None,
    Option(
        metavar="LAW",
        help="Give the posterior from this prior and the implied likelihood: a SciPy distribution "
        "and its parameters, as in norm:0.5,0.1.",
    ),
]
Likelihood = Annotated[
    str, Option(metavar="NAME", help="With --prior, the limits that imply it: bca or abc.")
]


def interval(
    file: options.File,
    stat: Stat = None,
    columns: Columns = None,
    by: options.By = None,
    strata: options.Strata = None,
    cluster: options.Cluster = None,
    per_cluster: PerCluster = None,
    frequencies: Frequencies = None,
    scheme: SchemeText = None,
    baseline: options.Baseline = None,
    over: Over = None,
    relative: Relative = False,
    level: options.Level = 0.95,
    method: options.Method = "auto",
    alternative: Alternative = "two-sided",
    simultaneous: options.Simultaneous = False,
    null: Null = None,
    bayes: options.Bayes = False,
    pseudo_counts: PseudoCounts = None,
    prior: Prior = None,
    likelihood: Likelihood = "bca",
    resamples: options.Resamples = 9999,
    seed: options.Seed = None,
    jobs: options.Jobs = None,
    drop_missing: options.DropMissing = False,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    keep_case: options.KeepCase = False,
    output: options.Output = Format.TABLE,
    plot: options.Plot = None,
    progress: options.Progress = None,
) -> None:
    """Estimate statistics of a table, with standard errors and confidence intervals.

    NAMES are separated by commas, and match in any letter case.

    \b
    Examples:
      bootwise interval cd4.csv --stat corr --level 0.9 --method bca --plot cd4.png
      bootwise interval cd4.csv --stat corr --prior norm:0.5,0.1
      bootwise interval times.csv --stat median,quantile:0.9 --columns ms --by server
      bootwise interval events.parquet --columns revenue --by arm --cluster user \\
          --per-cluster sum --baseline control --relative
    """
    with session() as warnings:
        from bootwise.data.files import read_table

        answer = Answer.of(level, method, bayes or bool(prior), alternative, simultaneous, null)
        resample = resampler(bayes, pseudo_counts, parse_scheme(scheme))
        update = updater(prior, likelihood, bayes)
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
            keep_case=keep_case,
            sheet=sheet,
        )
        if table.n_dropped:
            say(f"{counted(table.n_dropped, 'row')} with missing cells left out.")
        result = resample(
            table.labels | table.numbers,
            statistic,
            paired=True,
            columns=names(columns) or None,
            by=names(by) or None,
            strata=names(strata) or None,
            cluster=names(cluster) or None,
            per_cluster=per_cluster,
            frequencies=frequencies and spelled(frequencies, list(table.numbers)),
            n_resamples=resamples,
            rng=seed,
            n_jobs=jobs,
            progress=progress,
        )
        answer.give(update(contrasted(result, baseline, over, relative)), output, plot, warnings)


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
