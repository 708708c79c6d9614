"""bootwise fit"""

from typing import Annotated

from typer import Option

from bootwise.cli import modelling, options
from bootwise.cli.answer import Answer
from bootwise.cli.options import Format
from bootwise.cli.saving import check_picture
from bootwise.cli.schemes import OF_MODELS, ModelScheme, parse_scheme
from bootwise.cli.session import session

Check = Annotated[
    bool, Option("--check", help="Also test the model, and cross-validate each predictor.")
]


def fit(
    file: options.File,
    formula: modelling.FormulaText,
    family: modelling.Family = "gaussian",
    exposure: modelling.Exposure = None,
    ridge: modelling.Ridge = 0.0,
    strata: options.Strata = None,
    cluster: options.Cluster = None,
    scheme: ModelScheme = None,
    check: Check = False,
    level: options.Level = 0.95,
    method: options.Method = "auto",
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
    """Fit a regression, with errors and intervals that hold if the model is wrong.

    \b
    Examples:
      bootwise fit cd4.csv 'oneyear ~ baseline' --check
      bootwise fit absences.csv 'days ~ sex + C(year)' --family poisson --cluster school
    """
    with session() as warnings:
        answer, resampling = Answer.of(level, method), parse_scheme(scheme, OF_MODELS)
        check_picture(plot, file)
        if check and output is not Format.TABLE:
            raise ValueError("--check prints text, so it needs --format table.")
        model = modelling.fit_file(
            file,
            formula,
            family=family,
            exposure=exposure,
            ridge=ridge,
            strata=strata,
            cluster=cluster,
            drop_missing=drop_missing,
            decimal=decimal,
            sheet=sheet,
            keep_case=keep_case,
        ).model
        result = model.bootstrap(
            resamples, scheme=resampling, rng=seed, n_jobs=jobs, progress=progress
        )
        text = answer.text(result, output, warnings)
        if output is Format.TABLE:
            text = f"{model.describe()}; AIC {model.aic:.1f}, TIC {model.tic:.1f}\n{text}"
        if check:
            test = model.misspecification(rng=result.seed, n_jobs=jobs)
            scores = model.compare_predictors(
                confidence_level=level, rng=result.seed, n_jobs=jobs, progress=progress
            )
            text += f"\n\n{test}\n\n{scores}"
        answer.draw(result, plot)
        print(text)
