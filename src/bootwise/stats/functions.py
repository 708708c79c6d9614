"""Any Python function as a statistic."""

import inspect
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from bootwise.arrays import Array, Floats
from bootwise.data.dataset import Columns
from bootwise.data.parts import Sample, Units
from bootwise.schemes.multinomial import IndexSampler
from bootwise.schemes.resamples import Indices, Resamples
from bootwise.schemes.simulated import Simulated
from bootwise.schemes.streams import Stream
from bootwise.stats.base import Statistic, Term
from bootwise.stats.gather import Gatherer
from bootwise.stats.outputs import Outputs
from bootwise.stats.probes import Probe

UserFunction = Callable[..., Any]


def call_each(
    function: UserFunction, calls: Iterable[Sequence[Any]], outputs: Outputs, width: int
) -> Floats:
    values = np.empty((width, outputs.size))
    flat = values[:, 0] if outputs.labels is None else values
    read = outputs.read
    for lane, arguments in enumerate(calls):
        flat[lane] = read(function(*arguments))
    return values.T


def name_of(function: UserFunction) -> str:
    name = getattr(getattr(function, "func", function), "__name__", "")
    return name if name.isidentifier() else "statistic"


def parameters_of(function: UserFunction) -> dict[str, inspect.Parameter]:
    try:
        return dict(inspect.signature(function).parameters)
    except (TypeError, ValueError):  # some compiled functions have no signature
        return {}


def unseeded(estimator: Any) -> list[str]:
    """The parameters of a scikit-learn estimator, or of its steps, that still await a seed."""
    settings = estimator.get_params().items()
    return [name for name, value in settings if name.endswith("random_state") and value is None]


def agree(batched: Floats, single: Floats) -> bool:
    """Whether a call on many inputs gave what the calls on each did."""
    spread = np.ptp(np.nan_to_num(single, posinf=0, neginf=0), axis=-1, keepdims=True)
    return bool(np.isclose(batched, single, 1e-13, 1e-5 * spread, equal_nan=True).all())


def _as_batch_of_one(function: UserFunction, *arguments: Any) -> Any:
    value = function(*(np.array(argument)[None] for argument in arguments))
    if isinstance(value, dict):
        return {name: np.squeeze(each) for name, each in value.items()}
    return np.squeeze(value)


class _Caller:
    """Calls a function on one resample, or on many at once where that gives the same values."""

    def __init__(self, function: UserFunction, vectorized: bool | None, flat: bool) -> None:
        axis = parameters_of(function).get("axis")
        if isinstance(function, partial) and "axis" in function.keywords:
            axis = None
        self.one: UserFunction = function
        self.many: UserFunction | None = None
        self.resamples_first = False
        if axis is not None and axis.default is axis.empty:
            self.one = partial(function, axis=0)
        if axis is not None and (vectorized or (vectorized is None and flat)):
            self.many = partial(function, axis=-1 if flat else 1)
        elif vectorized:
            self.many = function
        if vectorized:
            self.one = partial(_as_batch_of_one, self.many or function)

    def settle(self, stacks: list[Array], single: Floats, outputs: Outputs) -> bool:
        """Find which axis of a batch's output holds the resamples; False if neither does."""
        for self.resamples_first in (False, True):
            try:
                if agree(self.batch([each.copy() for each in stacks], outputs), single):
                    return True
            except Exception:  # a function may take `axis` and still not work on batches
                continue
        self.many = None
        return False

    def batch(self, stacks: list[Array], outputs: Outputs) -> Floats:
        assert self.many is not None
        value = self.many(*stacks)
        return outputs.read_batch(value, len(stacks[0]), resamples_first=self.resamples_first)


class FunctionTerm(Term):
    needs_order = lean_errors = True

    def __init__(self, statistic: "Function", gatherers: list[Gatherer], units: Units) -> None:
        self._gatherers, self._total = gatherers, units.total
        containers = [each for gatherer in gatherers for each in gatherer.table.containers]
        self._may_be_empty = not all(gatherer.fills_units for gatherer in gatherers)
        self._flat = flat = all(each.is_flat for each in containers)
        functions = [statistic.function, statistic.standard_error]
        self._callers = [_Caller(f, statistic.vectorized, flat) for f in functions if f is not None]
        self.has_errors = len(self._callers) == 2
        value = self._callers[0].one(*_flatten(each.table.copies() for each in gatherers))
        self._outputs = Outputs(value)
        self.outputs = self._outputs.labels
        self.estimate = self._outputs.vector(value)
        self._probe = probe = Probe(self._numbers, gatherers, units, self.estimate)
        self._is_total = np.zeros(len(self.estimate), bool)
        probe.check_index()
        probe.label_clusters()
        if self._outputs.is_positional:
            probe.check_order()
        self._arrays: list[list[Array]] = []
        for caller in self._callers:
            if caller.many is not None and not self._settle(caller, units) and statistic.vectorized:
                raise ValueError(
                    "With vectorized=True the function must give, for resamples stacked on the "
                    "first axis, what it gives for each alone. It does not."
                )
        self.loops = any(caller.many is None for caller in self._callers)

    def _numbers(self, *arguments: Any) -> Any:
        return self._outputs.read(self._callers[0].one(*arguments))

    def _settle(self, caller: _Caller, units: Units) -> bool:
        if any(gatherer.clustered for gatherer in self._gatherers):
            caller.many = None  # resamples of clusters differ in length
            return True
        self._arrays = [
            [np.asarray(each.native) for each in gatherer.table.containers]
            for gatherer in self._gatherers
        ]
        trial = IndexSampler(units, Stream.from_seed(0)).draw(0, 3)
        try:
            single = self._one_by_one(caller, trial)
        except Exception:  # the run itself will meet the error and name the resample
            caller.many = None
            return True
        return caller.settle(self._stacks(trial) or [], single, self._outputs)

    def _is_complete(self, resamples: Indices) -> bool:
        return isinstance(resamples.total, int) and resamples.total == self._total

    def _stacks(self, resamples: Indices) -> list[Array] | None:
        """Each argument with the resamples on a new first axis, if they have one length."""
        stacks = []
        for gatherer, arrays in zip(self._gatherers, self._arrays, strict=True):
            rows = gatherer.own_rows(resamples.indices)
            if not self._is_complete(resamples):
                if np.ptp((rows < 0).sum(axis=1)):
                    return None
                rows = rows[rows >= 0].reshape(len(rows), -1)
            stacks += [array.take(rows, axis=0) for array in arrays]
        return stacks

    def _one_by_one(self, caller: _Caller, resamples: Indices) -> Floats:
        complete = self._is_complete(resamples)
        each = [gatherer.each(resamples.indices, complete=complete) for gatherer in self._gatherers]
        calls = each[0] if len(each) == 1 else map(_flatten, zip(*each, strict=True))
        function = partial(_unless_empty, caller.one) if self._may_be_empty else caller.one
        return call_each(function, calls, self._outputs, len(resamples))

    def _call(self, caller: _Caller, resamples: Resamples) -> Floats:
        assert isinstance(resamples, Indices)
        if caller.many is not None and (stacks := self._stacks(resamples)) is not None:
            values = caller.batch(stacks, self._outputs)
        else:
            values = self._one_by_one(caller, resamples)
        if not self._is_total.any():
            return values
        return values * np.where(self._is_total[:, None], self._total / resamples.total, 1.0)

    def scale_totals(self) -> None:
        self._is_total = self._probe.totals()

    def depends_on_size(self, size: int) -> bool:
        return bool((self._probe.grows(size) & ~self._is_total).any())

    def evaluate(self, resamples: Resamples) -> Floats:
        return self._call(self._callers[0], resamples)

    def with_errors(self, resamples: Resamples) -> Floats:
        return np.array([self._call(caller, resamples) for caller in self._callers])

    def simulated(self, data: Simulated) -> Floats:
        caller, (gatherer,) = self._callers[0], self._gatherers
        if caller.many is not None and self._flat:
            return caller.batch(list(map(data.column, gatherer.table.names)), self._outputs)
        return call_each(caller.one, gatherer.simulated(data), self._outputs, len(data))


def _unless_empty(function: UserFunction, *arguments: Any) -> Any:
    """Where clusters span groups, a resample may miss a group. That counts as a failure."""
    return function(*arguments) if all(map(len, arguments)) else np.nan


def _flatten(arguments: Iterable[Sequence[Any]]) -> list[Any]:
    return list(chain.from_iterable(arguments))


class Function(Statistic):
    joint = True

    def __init__(
        self,
        function: UserFunction,
        vectorized: bool | None = None,
        standard_error: UserFunction | None = None,
    ) -> None:
        self.function, self.vectorized, self.standard_error = function, vectorized, standard_error
        self.name = name_of(function)

    def bind(
        self, samples: Sequence[Sample], columns: Sequence[Columns], units: Units
    ) -> dict[Hashable | None, Term]:
        gatherers = [Gatherer(*each, units) for each in zip(samples, columns, strict=True)]
        self._check_arity(sum(len(each.table.containers) for each in gatherers))
        return {None: FunctionTerm(self, gatherers, units)}

    def _check_arity(self, n_samples: int) -> None:
        """NumPy's functions would take a second sample for their axis."""
        for each in list(parameters_of(self.function).values())[1:n_samples]:
            if each.name == "axis" and each.kind is each.POSITIONAL_OR_KEYWORD:
                raise TypeError(
                    f"{self.name}() takes fewer samples than the {n_samples} given. For a result "
                    "on each, put them in one column and tell them apart with by."
                )


def function(
    f: UserFunction, *, vectorized: bool | None = None, standard_error: UserFunction | None = None
) -> Function:
    """Say more about a function than passing it bare does.

    Parameters
    ----------
    f : callable
        Takes one argument for each sample. Returns a number, an array, a dict or a Series.
    vectorized : bool, optional
        Whether `f` takes NumPy arrays with many resamples stacked on a new first axis. If it has
        an `axis` parameter, that is set to the rows' axis. By default a function of
        one-dimensional samples is vectorized if it has `axis` and a trial gives the same values
        both ways.
    standard_error : callable, optional
        Called like `f`, it returns the standard error of each output. ``method="studentized"``
        then uses it instead of resampling each resample.
    """
    for given in (f, standard_error or f):
        if not callable(given):
            raise TypeError(f"Expected a function, not {given!r}.")
    return Function(f, vectorized, standard_error)
