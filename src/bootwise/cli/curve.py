"""bootwise curve"""

from typing import Annotated, Any

from typer import Argument, Option

import bootwise as bw
from bootwise.cli import options
from bootwise.cli.answer import Answer, contrasted
from bootwise.cli.bayes import resampler
from bootwise.cli.options import Format, names
from bootwise.cli.reading import read_named
from bootwise.cli.saving import check_picture
from bootwise.cli.schemes import OF_CURVES, CurveScheme, parse_scheme
from bootwise.cli.session import session
from bootwise.messages import choose

X = Annotated[str, Argument(metavar="X", help="The column along which the curve runs.")]
Y = Annotated[str, Argument(metavar="Y", help="The column to smooth.")]
Df = Annotated[
    float | None,
    Option(help="The smoothing spline's degrees of freedom. By default, by cross-validation."),
]
Span = Annotated[
    float | None,
    Option(help="Fit a local linear smoother instead, with this share of the rows in a window."),
]
Grid = Annotated[
    str | None,
    Option(
        metavar="POINTS",
        help="Where to give the curve: 0,25,50 or FROM:TO:COUNT. By default 51 points across x.",
    ),
]
Kind = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="What --plot draws: curve (the default), replicates, error or bagged.",
    ),
]


def curve(
    file: options.File,
    x: X,
    y: Y,
    df: Df = None,
    span: Span = None,
    grid: Grid = None,
    by: options.By = None,
    strata: options.Strata = None,
    cluster: options.Cluster = None,
    scheme: CurveScheme = None,
    baseline: options.Baseline = None,
    level: options.Level = 0.95,
    method: options.Method = "auto",
    simultaneous: options.Simultaneous = False,
    bayes: options.Bayes = False,
    resamples: options.Resamples = 9999,
    seed: options.Seed = None,
    jobs: options.Jobs = None,
    drop_missing: options.DropMissing = False,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    keep_case: options.KeepCase = False,
    output: options.Output = Format.TABLE,
    plot: options.Plot = None,
    kind: Kind = None,
    progress: options.Progress = None,
) -> None:
    """Smooth Y against X, with a standard error and a band.

    \b
    Examples:
      bootwise curve cholesterol.csv compliance decrease --df 7 --plot bands.png
      bootwise curve growth.csv age height --by sex --cluster child --baseline F --simultaneous
    """
    with session() as warnings:
        import numpy as np

        answer = Answer.of(level, method, bayes, simultaneous=simultaneous)
        resample = resampler(bayes, scheme=parse_scheme(scheme, OF_CURVES))
        check_picture(plot, file)
        if kind is not None:
            kind = choose("kind", kind, ["curve", *["replicates", "error", "bagged"] * (not bayes)])
            if plot is None:
                raise ValueError("--kind chooses the picture. Add --plot and a file for it.")
        smoother = _smoother(df, span, None if grid is None else _points(grid))
        groups = list(dict.fromkeys(names(by) + names(strata)))
        table = read_named(
            file,
            numbers=[x, y],
            labels=groups,
            identifiers=[name for name in names(cluster) if name not in groups],
            decimal=decimal,
            drop_missing=drop_missing,
            keep_case=keep_case,
            sheet=sheet,
        )
        if np.array_equal(table.numbers[x], table.numbers[y]):
            raise ValueError(f"X and Y are both {x!r}. Name two different columns.")
        result = resample(
            table.labels | table.numbers,
            smoother,
            paired=True,
            columns=[x, y],
            by=names(by) or None,
            strata=names(strata) or None,
            cluster=names(cluster) or None,
            n_resamples=resamples,
            rng=seed,
            n_jobs=jobs,
            progress=progress,
        )
        result = contrasted(result, baseline, "group" if len(names(by)) == 1 else None)
        answer.give(result, output, plot, warnings, **({} if bayes else {"kind": kind}))


def _smoother(df: float | None, span: float | None, grid: Any) -> Any:
    if span is None:
        return bw.curves.smoothing_spline(df, grid)
    if df is not None:
        raise ValueError("--df is for the spline and --span for the local line. Give one of them.")
    return bw.curves.local_linear(span, grid)


def _points(text: str) -> Any:
    import numpy as np

    from bootwise.curves.base import MAX_POINTS

    try:
        if ":" not in text:
            return [float(each) for each in text.split(",")]
        first, last, count = text.split(":")
        points = np.linspace(float(first), float(last), min(int(count), MAX_POINTS + 1))
    except ValueError:
        raise ValueError(f"Write --grid as 0,25,50 or as 0:100:11, not {text!r}.") from None
    return [float(f"{each:.14g}") for each in points]  # rounded, since they become labels
