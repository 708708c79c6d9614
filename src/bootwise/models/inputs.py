"""From the user's data to checked arrays, and from new rows to the same columns."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import narwhals as nw
import numpy as np
import pandas as pd

from bootwise.arrays import Floats, Ints
from bootwise.data.containers import FrameContainer, wrap
from bootwise.data.design import ROLES, complete_rows, read_design, read_keys
from bootwise.data.factors import factorize
from bootwise.data.table import Table, check_aligned
from bootwise.messages import choose, counted, listing
from bootwise.models.families.base import Family, Law
from bootwise.models.families.categorical import Binomial, Multinomial
from bootwise.models.levels import levels_of

INTERCEPT = "Intercept"
MAX_PARAMETERS = 300  # each resample keeps a matrix of this size squared


class Encoder(Protocol):
    @property
    def columns(self) -> Sequence[Hashable]: ...

    def encode(self, table: Table) -> Floats: ...


@dataclass(frozen=True)
class PlainEncoder:
    """Columns of numbers, as they are."""

    columns: Sequence[Hashable]
    intercept: bool

    def encode(self, table: Table) -> Floats:
        x = np.ones((table.n_rows, self.intercept + len(self.columns)))
        for position, name in enumerate(self.columns, self.intercept):
            x[:, position] = table.numbers(name)
        return x

    @property
    def names(self) -> list[str]:
        own = [name if isinstance(name, str) else f"x{name}" for name in self.columns]
        return [INTERCEPT] * self.intercept + own


@dataclass(frozen=True)
class Schema:
    """What new rows must bring."""

    encoder: Encoder
    names: Sequence[str]  # of the design's columns
    response: str
    exposed: bool = False
    exposure_column: Hashable | None = None
    by_position: bool = True  # new rows may be a bare array

    def read(self, new: Any, exposure: Any) -> tuple[Floats, Floats | None]:
        """The design and the offset of new rows."""
        if exposure is not None and not self.exposed:
            raise ValueError("The model was fitted without exposure, so it takes none to predict.")
        columns = self.encoder.columns
        if new is None and columns:
            raise ValueError(f"Give the new rows to predict, with the columns {listing(columns)}.")
        table = self._table(np.empty((np.size(exposure), 0)) if new is None else new)
        if absent := [name for name in columns if name not in table]:
            raise ValueError(f"The new rows lack {listing(absent)}, which the model needs.")
        for name in columns:
            if (missing := table.missing(name)).any():
                raise ValueError(
                    f"Column {name!r} of the new rows has a missing value at position "
                    f"{missing.argmax():,}. Fill it in, or leave that row out."
                )
        x = check_finite(self.encoder.encode(table), self.names)
        if not self.exposed:
            return x, None
        if exposure is None and self.exposure_column not in table:
            where = "" if self.exposure_column is None else f"column {self.exposure_column!r} or "
            raise ValueError(f"The model was fitted with exposure, so give {where}exposure=.")
        given = self.exposure_column if exposure is None else exposure
        return x, _log_exposure(_exposure(table, given))

    def _table(self, new: Any) -> Table:
        columns = self.encoder.columns
        if nw.dependencies.is_pandas_series(new) and len(columns) > 1:  # one row of a frame
            new = new.to_dict()
        table = as_table(new)
        if isinstance(new, Mapping) or not columns or not self.by_position:
            return table
        if isinstance(table.containers[0], FrameContainer) and isinstance(columns[0], str):
            return table
        if len(table.names) != len(columns):
            raise ValueError(
                f"The new rows have {counted(len(table.names), 'column')}, but the model has "
                f"{len(columns)}: {listing(columns)}. Pass one row as [[...]]."
            )
        if set(table.names) == set(columns):
            return table
        return Table([wrap(table.values(name)) for name in table.names], columns)


@dataclass(frozen=True)
class Observations:
    x: Floats
    y: Floats  # a column
    offset: Floats | None
    schema: Schema
    strata: Ints | None = None
    cluster: Ints | None = None
    n_dropped: int = 0
    backend: nw.Implementation = nw.Implementation.PANDAS

    def take(self, rows: Ints) -> "Observations":
        offset = None if self.offset is None else self.offset[rows]
        strata, cluster = (
            None if codes is None else factorize([codes[rows]]).codes
            for codes in (self.strata, self.cluster)
        )
        return replace(
            self, x=self.x[rows], y=self.y[rows], offset=offset, strata=strata, cluster=cluster
        )


@dataclass(frozen=True)
class FitOptions:
    exposure: Any
    strata: Any
    cluster: Any
    intercept: bool
    nan_policy: str


def as_table(data: Any) -> Table:
    """A frame or an array; or a dict of columns, in which a single value stands for all rows."""
    if not isinstance(data, Mapping):
        return Table([wrap(data)])
    if not data:
        raise ValueError("The data have no columns.")
    n_rows = max((len(own) for own in data.values() if np.ndim(own)), default=1)
    columns = {name: wrap(own if np.ndim(own) else [own] * n_rows) for name, own in data.items()}
    check_aligned((f"column {name!r}", own) for name, own in columns.items())
    return Table(list(columns.values()), list(columns))


def observe(
    data: Any, formula: str | None, family: Family, options: FitOptions
) -> tuple[Observations, Family]:
    """The rows to fit, and the family once it has seen them."""
    policy = choose("nan_policy", options.nan_policy, ("raise", "omit"))
    table, outcome = _tables(data, formula)
    roles = {"strata": options.strata, "cluster": options.cluster}
    keys = read_keys(table, dict.fromkeys(ROLES) | roles)
    exposure_column = options.exposure if isinstance(options.exposure, str) else None
    taken = {exposure_column, *(key.name for key in keys)}
    covariates = [] if table is outcome else [name for name in table.names if name not in taken]
    if formula is None:
        assert outcome is not None
        used = [(table, covariates), (outcome, list(outcome.names))]
    else:
        from bootwise.models.formula import Formula, FormulaEncoder

        if not options.intercept:
            raise ValueError("With a formula, leave out the intercept by writing 'y ~ 0 + x'.")
        parsed = Formula(formula, covariates)
        used = [(table, [*parsed.response_columns, *parsed.covariates])]
    exposure = None if options.exposure is None else _exposure(table, options.exposure)
    if exposure is not None:
        _check_takes_exposure(family)
        used.append((exposure, list(exposure.names)))
    masks = [complete_rows(own, columns, keys, policy, "") for own, columns in used]
    kept = np.flatnonzero(np.all([np.ones(table.n_rows), *(m for m in masks if m is not None)], 0))
    if not len(kept):
        raise ValueError("There are no complete rows to fit.")
    design = read_design(table, keys, None if len(kept) == table.n_rows else kept)
    encoder: Encoder
    if outcome is None:
        encoder, x, names = FormulaEncoder.fitted(parsed, design.table, MAX_PARAMETERS)
        response, values = parsed.response, parsed.outcome(design.table)
    else:
        encoder = PlainEncoder(covariates, bool(options.intercept))
        x, names = encoder.encode(design.table), encoder.names
        (name,) = outcome.names
        response, values = "y" if name == 0 else str(name), outcome.select(name).take(kept)
    if not names:
        raise ValueError("The model has no coefficient. Keep the intercept, or add a column.")
    y, family = read_response(values, response, family)
    schema = Schema(encoder, names, response, exposure is not None, exposure_column, not formula)
    offset = None if exposure is None else _log_exposure(exposure.take(kept))
    strata, cluster = (
        None if own is None else own.codes for own in (design.strata, design.cluster)
    )
    n_dropped, backend = table.n_rows - len(kept), (outcome or table).backend
    x = check_finite(x, names)
    return Observations(x, y, offset, schema, strata, cluster, n_dropped, backend), family


def _tables(data: Any, formula: Any) -> tuple[Table, Table | None]:
    """The table that options name columns of; and the response, unless a formula finds it."""
    if formula is not None:
        if not isinstance(formula, str):
            raise TypeError("formula must be text, such as 'y ~ x'. For arrays, pass (X, y).")
        return as_table(data), None
    is_pair = isinstance(data, tuple) and len(data) == 2 and not np.isscalar(data[0])
    outcome = as_table(data[1] if is_pair else data)
    if len(outcome.names) != 1:
        raise ValueError(
            f"The response must be one column, not {listing(outcome.names)}. Name it in a "
            "formula, as in fit(data, 'y ~ x'), or pass (X, y)."
        )
    if not is_pair:
        return outcome, outcome
    table = as_table(data[0])
    check_aligned([("X", table.containers[0]), ("y", outcome.containers[0])])
    return table, outcome


def read_response(values: Table, name: str, family: Family) -> tuple[Floats, Family]:
    column, classes = Table(values.containers, [name]), None
    is_label = isinstance(family, Binomial) and not column.is_numeric(name)
    if is_label or type(family) is Multinomial:
        classes = tuple(levels_of(column, name))
        y = pd.Index(classes).get_indexer(column.values(name)).astype(np.float64)
        if len(classes) < 2 or (is_label and len(classes) > 2):
            raise ValueError(
                f"The response {name!r} has the classes {listing(classes)}. The binomial family "
                "takes two, and the multinomial two or more."
            )
        if not is_label and any(isinstance(own, float) and own % 1 for own in classes):
            raise ValueError(f"The response {name!r} has fractions, which cannot be classes.")
    else:
        y = column.numbers(name)
        if len(wrong := np.flatnonzero(~family.contains(y))):
            raise ValueError(
                f"The response {name!r} is {y[wrong[0]]:g} at position {wrong[0]:,}, but the "
                f"{family.name} family takes {family.takes}. Correct it, or choose another family."
            )
        if np.abs(y).max() > 1e100 or 0 < np.abs(y).max() < 1e-100:
            raise ValueError(f"The response {name!r} is beyond 1e±100. Change its units.")
    return y[:, None], family.adapted(y[:, None], classes)


def encode_response(values: Any, law: Law) -> Floats:
    """Values of the response as the law reads them: numbers, or the codes of labels."""
    given = np.asarray(values)
    if law.classes is None or (law.classes == (0, 1) and given.dtype.kind in "biuf"):
        y = given.astype(np.float64)
        if np.isnan(y).any():
            raise ValueError("y has a missing value. Leave that row out.")
        return y
    codes = {label: code for code, label in enumerate(law.classes)}
    try:
        return np.reshape([float(codes[own]) for own in given.ravel().tolist()], given.shape)
    except KeyError as error:
        raise ValueError(f"{error} is not among the classes {listing(codes)}.") from None


def check_finite(x: Floats, names: Sequence[str]) -> Floats:
    if not np.isfinite(x).all():
        row, column = np.argwhere(~np.isfinite(x))[0]
        raise ValueError(
            f"Column {names[column]!r} is {x[row, column]} at position {row:,}. Look for an "
            "infinite value, a log of 0 or less, or a division by 0."
        )
    return x


def _check_takes_exposure(family: Family) -> None:
    if not family.log_link:
        raise ValueError(
            f"exposure multiplies the mean of a family with a log link, such as 'poisson'; "
            f"{family.name!r} has none."
        )


def _exposure(table: Table, given: Any) -> Table:
    if isinstance(given, str):
        return table.select(given)
    values = wrap(given if np.ndim(given) else np.full(table.n_rows, given), "exposure")
    check_aligned([("data", table.containers[0]), ("exposure", values)])
    return Table([values], ["exposure"])


def _log_exposure(exposure: Table) -> Floats:
    name = exposure.names[0]
    values = exposure.numbers(name)
    if len(wrong := np.flatnonzero(~((values > 0) & (values < np.inf)))):
        raise ValueError(
            f"Exposure must be positive, but column {name!r} is {values[wrong[0]]:g} at position "
            f"{wrong[0]:,}. Leave out the rows that were not exposed."
        )
    return np.log(values)[:, None]
