"""What `fit` and `predict` share: their options, and a model fitted to a file."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import bootwise as bw
from bootwise.cli.options import names
from bootwise.cli.reading import read_named, read_new_rows

if TYPE_CHECKING:
    from bootwise.data.files import FileTable
    from bootwise.models.formula import Formula

FormulaText = Annotated[
    str, Argument(metavar="FORMULA", help="Such as 'y ~ log(x) + C(site)', or 'y ~ .' for all.")
]
Family = Annotated[
    str,
    Option(
        metavar="NAME", help="gaussian, binomial, multinomial, poisson, negative_binomial or gamma."
    ),
]
Exposure = Annotated[
    str | None, Option(metavar="NAME", help="A column of times or sizes that multiply the mean.")
]
Ridge = Annotated[float, Option(help="A penalty on the squared standardized coefficients.")]


@dataclass(frozen=True)
class FileModel:
    model: "bw.FittedModel"
    formula: "Formula"
    table: "FileTable"
    exposure: list[str]

    def read_new(self, file: str, **reading: Any) -> dict[str, Any]:
        """The covariates and the exposure, each read as it was for the fit."""
        wanted = list(dict.fromkeys(self.formula.covariates + self.exposure))
        labels = [name for name in wanted if name not in self.table.numbers]
        numbers = [name for name in wanted if name not in labels]
        columns = _columns(read_new_rows(file, numbers=numbers, labels=labels, **reading))
        known, keep_case = _columns(self.table), reading["keep_case"]
        return columns | {own: _spelled_like(known[own], columns[own], keep_case) for own in labels}


def fit_file(
    file: str,
    text: str,
    *,
    family: str,
    exposure: str | None,
    ridge: float,
    strata: list[str] | None,
    cluster: list[str] | None,
    **reading: Any,
) -> FileModel:
    from bootwise.models.families.catalogue import resolve_family
    from bootwise.models.formula import Formula

    law, formula = resolve_family(family), Formula(text)
    exposed, keys = [exposure] if exposure else [], names(strata) + names(cluster)
    used = list(dict.fromkeys(formula.response_columns + formula.covariates + exposed))
    classes = [formula.response] if law.name == "multinomial" else []
    labels = [name for name in used if name in formula.as_labels or name in classes]
    table = read_named(
        file,
        numbers=None if formula.has_dot else [name for name in used if name not in labels],
        labels=labels + [name for name in names(strata) if name not in used],
        identifiers=[name for name in names(cluster) if name not in used + names(strata)],
        text_as_labels=True,
        **reading,
    )
    columns = _columns(table)
    model = bw.fit(
        columns,
        text,
        family=law,
        exposure=exposure,
        ridge=ridge,
        strata=names(strata) or None,
        cluster=names(cluster) or None,
    )
    free = [name for name in columns if name not in keys + exposed]
    return FileModel(model, Formula(text, free), table, exposed)


def _spelled_like(known: Any, labels: Any, keep_case: bool) -> list[str]:
    """Letter case and spaces part no labels between two files, as they part none within one."""
    from bootwise.data.reader.cells import fold

    spellings = {fold(label, keep_case=keep_case): label for label in set(known)}
    meant = {label: spellings.get(fold(label, keep_case=keep_case), label) for label in set(labels)}
    return [meant[label] for label in labels]


def _columns(table: "FileTable") -> dict[str, Any]:
    """Labels are text whatever the file's format, so that two files agree on them."""
    labels = {name: own.astype(str).astype(object) for name, own in table.labels.items()}
    return labels | table.numbers
