"""bootwise wild"""

from typing import Annotated

from typer import Argument, Option

from bootwise.cli import modelling, options
from bootwise.cli.answer import spelled
from bootwise.cli.options import Format
from bootwise.cli.output import formatted
from bootwise.cli.session import session

Coefficient = Annotated[
    str, Argument(metavar="COEFFICIENT", help="The one to test, as bootwise fit names it.")
]
Null = Annotated[float, Option(metavar="VALUE", help="Its value under the null hypothesis.")]
Weights = Annotated[
    str, Option(metavar="LAW", help="The clusters' multipliers: auto, rademacher, mammen or webb.")
]


def wild(
    file: options.File,
    formula: modelling.FormulaText,
    coefficient: Coefficient,
    cluster: options.Cluster = None,
    null: Null = 0.0,
    alternative: options.Alternative = "two-sided",
    level: options.Level = 0.95,
    weights: Weights = "auto",
    resamples: options.Resamples = 9999,
    seed: options.Seed = None,
    jobs: options.Jobs = None,
    drop_missing: options.DropMissing = False,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    keep_case: options.KeepCase = False,
    output: options.Output = Format.TABLE,
    progress: options.Progress = None,
) -> None:
    """Test and bound a regression coefficient where clusters are few or unequal.

    This is the restricted wild cluster bootstrap, for least squares.

    \b
    Example:
      bootwise wild panel.csv 'wage ~ policy + C(state) + C(year)' policy --cluster state
    """
    with session() as warnings:
        model = modelling.fit_file(
            file,
            formula,
            family="gaussian",
            exposure=None,
            ridge=0.0,
            strata=None,
            cluster=cluster,
            drop_missing=drop_missing,
            decimal=decimal,
            sheet=sheet,
            keep_case=keep_case,
        ).model
        test = model.wild_cluster_test(
            spelled(coefficient, list(model.params.index)),
            weights=weights,
            n_resamples=resamples,
            rng=seed,
            n_jobs=jobs,
            progress=progress,
        )
        if output is Format.TABLE:
            print(test.summary(level, alternative=alternative, null=null))
            warnings[:] = [each for each in warnings if each not in test.notes]
        else:
            print(formatted(test.to_dict(level, alternative=alternative, null=null), output))
