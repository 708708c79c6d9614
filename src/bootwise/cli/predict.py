"""bootwise predict"""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from bootwise.cli import modelling, options
from bootwise.cli.options import Format
from bootwise.cli.output import formatted
from bootwise.cli.saving import check_picture, save_picture
from bootwise.cli.session import session
from bootwise.messages import choose

if TYPE_CHECKING:
    from bootwise.models.distribution import PredictiveDistribution

New = Annotated[
    str | None,
    Option(metavar="FILE", help="The rows to predict. Not needed for a formula like 'y ~ 1'."),
]
NewSheet = Annotated[str | None, Option(metavar="NAME", help="The sheet of the new rows.")]
Predictor = Annotated[
    str, Option(metavar="NAME", help="auto, plugin, bayes, bootstrap or expansion.")
]
Level = Annotated[float, Option(help="The chance that an interval holds the new response.")]


def predict(
    file: options.File,
    formula: modelling.FormulaText,
    new: New = None,
    family: modelling.Family = "gaussian",
    predictor: Predictor = "auto",
    exposure: modelling.Exposure = None,
    ridge: modelling.Ridge = 0.0,
    strata: options.Strata = None,
    cluster: options.Cluster = None,
    level: Level = 0.95,
    resamples: options.Resamples = 1000,
    seed: options.Seed = None,
    jobs: options.Jobs = None,
    drop_missing: options.DropMissing = False,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    new_sheet: NewSheet = None,
    keep_case: options.KeepCase = False,
    output: options.Output = Format.TABLE,
    plot: options.Plot = None,
    progress: options.Progress = None,
) -> None:
    """Predict new rows: a mean and an interval for each, or the probability of each class.

    \b
    Examples:
      bootwise predict cd4.csv 'oneyear ~ baseline' --new patients.csv --level 0.9
      bootwise predict faults.csv 'count ~ 1' --family poisson --exposure weeks --new next.csv
    """
    with session():
        from bootwise.inference.interval import Tails
        from bootwise.models import text
        from bootwise.models.predictor import PREDICTORS

        Tails.of(level, "two-sided")
        method = choose("predictor", predictor, PREDICTORS)
        for source in (file, new or file):
            check_picture(plot, source)
        if file == new == "-":
            raise ValueError("Standard input can hold the data or the new rows, but not both.")
        fitted = modelling.fit_file(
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
        )
        needs_rows = bool(fitted.formula.covariates or exposure)
        if needs_rows != (new is not None):
            raise ValueError(
                "Give the rows to predict with --new FILE."
                if needs_rows
                else "The model has no covariates, so all new rows are alike. Leave out --new."
            )
        reading = {"decimal": decimal, "sheet": new_sheet, "keep_case": keep_case}
        rows = {} if new is None else fitted.read_new(new, **reading)
        made = fitted.model.predictor(
            method, n_resamples=resamples, rng=seed, n_jobs=jobs, progress=progress
        )
        distribution = made.predict(rows or None)
        columns = _summaries(distribution, level)
        failed = made.diagnostics.get("n_failed", 0)
        if output is Format.TABLE:
            heading = f"{fitted.model.describe()}; {method} predictor, seed {made.seed}"
            heading += f"; {100 * level:g}% intervals" * ("low" in columns)
            notes = [f"{failed:,} resamples had no fit and are left out."] * bool(failed)
            printed = text.table(heading, columns, notes)
        else:
            settings: dict[str, Any] = {"level": level} if "low" in columns else {}
            settings |= {"predictor": method, "n": fitted.model.n, "seed": made.seed}
            settings["n_failed"] = failed
            repeated = {name: [value] * len(columns["row"]) for name, value in settings.items()}
            printed = formatted(columns | repeated, output)
        if plot is not None:
            save_picture(plot, lambda: distribution.plot(confidence_level=level))
        print(printed)


def _summaries(distribution: "PredictiveDistribution", level: float) -> dict[str, list[Any]]:
    import numpy as np

    if distribution.classes is None:
        low, high = distribution.interval(level)
        found = {"mean": distribution.mean(), "median": distribution.median()}
        found |= {"low": low, "high": high}
    else:
        titles = (f"P({label})" for label in distribution.classes)
        found = dict(zip(titles, distribution.probabilities().T, strict=True))
    columns = {name: np.atleast_1d(values).tolist() for name, values in found.items()}
    return {"row": list(range(1, 1 + (distribution.shape or (1,))[0]))} | columns
