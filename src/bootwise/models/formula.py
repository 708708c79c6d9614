"""A formula's columns and matrices. Nothing is evaluated until it has been checked."""

import ast
import math
import re
import warnings
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import formulaic
import numpy as np
import pandas as pd
from formulaic.errors import DataMismatchWarning, FormulaicError

from bootwise.arrays import Array, Floats
from bootwise.data.containers import wrap
from bootwise.data.table import Table
from bootwise.messages import listing, unknown
from bootwise.models.levels import declared_levels, levels_of

_NUMPY = ("abs", "cos", "exp", "log", "log10", "log1p", "log2", "sin", "sqrt")
_CONTRASTS = ("Treatment", "Sum", "contr.treatment", "contr.sum")
FUNCTIONS = ("C", "I", "bs", "center", "cr", "poly", "scale", *_NUMPY, *_CONTRASTS)
_CONTEXT = {name: getattr(np, name) for name in _NUMPY}
_OPERATORS = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.Pow)
_QUOTED = re.compile(r"""`([^`'"\\]+)`""")
_STAND_IN = "_quoted_column_"


class Formula:
    """A parsed ``response ~ terms``. A dot stands for the `available` columns."""

    def __init__(self, text: str, available: Sequence[Hashable] = ()) -> None:
        names = [name for name in available if isinstance(name, str)]
        try:
            context = {"__formulaic_variables_available__": names}
            parsed = formulaic.Formula.from_spec(text, context=context)
        except (FormulaicError, SyntaxError) as error:
            raise ValueError(f"Cannot read the formula {text!r}: {_first_line(error)}") from None
        sides = [getattr(parsed, side, None) for side in ("lhs", "rhs")]
        left, right = sides[0], sides[1]
        simple = all(isinstance(side, formulaic.SimpleFormula) for side in sides)
        if left is None or right is None or not simple or len(left) != 1:
            raise ValueError(f"A formula has one response, as in 'y ~ x + C(g)', not {text!r}.")
        self.text, self.left, self.right, self.response = text, left, right, str(left[0])
        self.as_labels: set[str] = set()  # the columns that stand alone in C()
        self.response_columns, self.covariates = self.columns_of(left), self.columns_of(right)
        self.has_dot = bool(re.search(r"[~+(:*\s]\.(?![\w.])", _QUOTED.sub("_", text)))

    def columns_of(self, terms: Any) -> list[str]:
        found = []
        for factor in (factor for term in terms for factor in term.factors):
            if factor.eval_method.value == "lookup":
                found.append(factor.expr)
            elif factor.eval_method.value == "python":
                found += self._checked(factor.expr)
        return list(dict.fromkeys(found))

    def _checked(self, code: str) -> list[str]:
        """The columns in an expression that holds only columns, arithmetic and `FUNCTIONS`."""
        quoted = _QUOTED.findall(code)
        refusal = ValueError(
            f"A formula may hold only columns, arithmetic and the functions {', '.join(FUNCTIONS)}"
            f"; not {code!r}. Put an unusual column name in `backticks`, or compute it first."
        )

        def columns(node: ast.expr, setting: bool = False) -> list[str]:
            match node:
                case ast.Name(name) if name.startswith(_STAND_IN):
                    return [quoted[int(name.removeprefix(_STAND_IN))]]
                case ast.Name(name):
                    return [] if setting and name in _CONTRASTS else [name]
                case ast.Constant(int() | float()):
                    return []
                case ast.Constant(str(text)) if setting and _STAND_IN not in text:
                    return []
                case ast.List(items) | ast.Tuple(items) if setting:
                    return [name for item in items for name in columns(item, True)]
                case ast.UnaryOp(ast.USub() | ast.UAdd(), operand):
                    return columns(operand)
                case ast.BinOp(left, op, right) if isinstance(op, _OPERATORS):
                    found = columns(left) + columns(right)
                    if found or not isinstance(op, ast.Pow):  # 9**9**9 would never end
                        return found
                case ast.Compare(left, [_], [right]):
                    return columns(left) + columns(right, True)
                case ast.Call(function, [first, *rest], keywords):
                    name = ast.unparse(function)
                    if name in FUNCTIONS or name.removeprefix("np.") in _NUMPY:
                        found = columns(first, name in _CONTRASTS)
                        if name == "C" and isinstance(first, ast.Name):
                            self.as_labels.update(found)
                        settings = [*rest, *(keyword.value for keyword in keywords)]
                        return found + [each for own in settings for each in columns(own, True)]
            raise refusal

        if _STAND_IN in code:
            raise refusal
        plain = _QUOTED.sub(lambda found: f" {_STAND_IN}{quoted.index(found[1])} ", code)
        try:
            return columns(ast.parse(plain.strip(), mode="eval").body)
        except (SyntaxError, RecursionError):
            raise refusal from None

    def outcome(self, table: Table) -> Table:
        if self.response_columns == [self.response]:
            return table.select(self.response)
        frame = pd.DataFrame({name: _column(table, name) for name in self.response_columns})
        values = np.asarray(_evaluated(self.left, frame), dtype=np.float64)
        if values.shape[1] != 1:
            raise ValueError(f"The response {self.response!r} must be one column of numbers.")
        return Table([wrap(values[:, 0])])


@dataclass(frozen=True)
class FormulaEncoder:
    """Turns new rows into the columns of the fit, with its levels, centres and knots."""

    columns: Sequence[str]
    levels: dict[str, list[Any]]
    spec: Any

    @classmethod
    def fitted(
        cls, formula: Formula, table: Table, most_columns: int
    ) -> tuple["FormulaEncoder", Floats, list[str]]:
        levels = {
            name: levels_of(table, name)
            for name in formula.covariates
            if name in formula.as_labels or _is_categorical(table, name)
        }
        for term in formula.right:  # before the matrix is built, which could fill the memory
            counts = [len(levels[name]) for name in formula.columns_of([term]) if name in levels]
            if math.prod(counts) > most_columns:
                raise ValueError(
                    f"{str(term)!r} has {math.prod(counts):,} levels, and the limit is "
                    f"{most_columns} parameters. Pool its levels, or pass it as cluster."
                )
        frame = _frame(table, formula.covariates, levels)
        matrix = _evaluated(formula.right, frame)
        encoder = cls(formula.covariates, levels, matrix.model_spec)
        return encoder, np.asarray(matrix, np.float64), list(matrix.model_spec.column_names)

    def encode(self, table: Table) -> Floats:
        frame = _frame(table, self.columns, self.levels)
        return np.asarray(_evaluated(self.spec, frame), dtype=np.float64)


def _is_categorical(table: Table, name: str) -> bool:
    if declared_levels(table, name):
        return True
    return not table.is_numeric(name) and table.values(name).dtype.kind not in "mM"


def _column(table: Table, name: str) -> Array:
    return table.numbers(name) if table.is_numeric(name) else table.values(name)


def _frame(table: Table, columns: Sequence[str], levels: dict[str, list[Any]]) -> Any:
    data: dict[str, Any] = {}
    for name in columns:
        if name not in levels:
            data[name] = table.numbers(name)
            continue
        values = table.values(name)
        codes = pd.Index(levels[name]).get_indexer(values)
        if (codes < 0).any():
            message = unknown("level", values[codes < 0][:1].tolist()[0], levels[name])
            raise ValueError(f"Column {name!r} has a level that the fit did not see. {message}")
        data[name] = pd.Categorical.from_codes(codes, levels[name])
    return pd.DataFrame(data, index=pd.RangeIndex(table.n_rows))


def _evaluated(spec: Any, frame: Any) -> Any:
    """Missing values are let through, so that the caller can name the column that has them."""
    settings = {"output": "numpy", "na_action": "ignore"}
    try:
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("error", DataMismatchWarning)
            return spec.get_model_matrix(frame, context=_CONTEXT, **settings)
    except (FormulaicError, DataMismatchWarning) as error:
        raise ValueError(
            f"Cannot evaluate the formula on {listing(frame.columns)}: {_first_line(error)}"
        ) from None


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]
