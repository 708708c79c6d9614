"""bootwise interval"""

from typing import Annotated

from typer import Option

from bootwise.cli import options
from bootwise.cli.answer import Answer, contrasted, spelled
from bootwise.cli.bayes import resampler, updater
from bootwise.cli.options import Format, names
from bootwise.cli.reading import say_dropped
from bootwise.cli.saving import check_picture
from bootwise.cli.schemes import SchemeText, parse_scheme
from bootwise.cli.session import session
from bootwise.cli.statistics import Metric, Metrics, Positive, Stat, Statistics, Threshold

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
Streamed = Annotated[
    bool | None,
    Option(
        "--stream/--no-stream",
        help="Read the file in parts, in little memory. By default past 20 million rows.",
    ),
]


def interval(
    file: options.File,
    stat: Stat = None,
    columns: Columns = None,
    metric: Metric = None,
    positive: Positive = None,
    threshold: Threshold = None,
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
    alternative: options.Alternative = "two-sided",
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
    stream: Streamed = None,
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
      bootwise interval test.csv --stat auc,brier --columns label,old,new --baseline old
      bootwise interval events.parquet --columns revenue --by arm --cluster user \\
          --per-cluster sum --baseline control --relative
    """
    with session() as warnings:
        from bootwise.data.files import FileTable, read_or_open

        answer = Answer.of(level, method, bayes or bool(prior), alternative, simultaneous, null)
        resample = resampler(bayes, pseudo_counts, parse_scheme(scheme))
        update = updater(prior, likelihood, bayes)
        check_picture(plot, file)
        if baseline is None and (relative or over):
            raise ValueError("--relative and --over need --baseline, the label to compare with.")
        statistics: Statistics | Metrics
        if not metric:
            chosen = names(columns)
            statistics = Statistics.of(names(stat), chosen, positive, threshold)
        elif stat or columns or positive or threshold is not None:
            raise ValueError("--metric replaces --stat, its options and --columns. Leave them out.")
        else:
            statistics = Metrics.of(metric)
            chosen = statistics.columns
        # The truth of a metric may be the stratum too. It is then read once, as a column.
        strata_names = [spelled(name, chosen) for name in names(strata)]
        groups = names(by) + [name for name in strata_names if name not in chosen]
        counts = [frequencies] if frequencies else []
        table = read_or_open(
            file,
            stream,
            numbers=chosen + counts if chosen else None,
            labels=list(dict.fromkeys(groups)),
            identifiers=[name for name in names(cluster) if name not in groups],
            decimal=decimal,
            drop_missing=drop_missing,
            text_as_labels=statistics.of_classes,
            keep_case=keep_case,
            sheet=sheet,
        )
        say_dropped(table.n_dropped)
        data = table.labels | table.numbers if isinstance(table, FileTable) else None
        result = resample(
            data or table,
            statistics.on(data, chosen),
            paired=True,
            columns=chosen or None,
            by=names(by) or None,
            strata=strata_names or None,
            cluster=names(cluster) or None,
            per_cluster=per_cluster,
            frequencies=frequencies and spelled(frequencies, list(data or ())),
            n_resamples=resamples,
            rng=seed,
            n_jobs=jobs,
            progress=progress,
        )
        answer.give(update(contrasted(result, baseline, over, relative)), output, plot, warnings)
