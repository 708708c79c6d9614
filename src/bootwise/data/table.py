"""Containers whose rows belong together, read by column name."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import narwhals as nw
import numpy as np

from bootwise.arrays import Array, Flags, Floats, Ints, read_only
from bootwise.data.containers import ArrayContainer, Container, FrameContainer, wrap
from bootwise.messages import listing, unknown


class Table:
    """One sample, or several paired ones. A function receives one argument per container."""

    def __init__(
        self, containers: Sequence[Container], titles: Sequence[Hashable] | None = None
    ) -> None:
        self.containers = tuple(containers)
        self.titles = titles
        self.n_rows = len(containers[0])
        self._sources: dict[Hashable, tuple[Container, Hashable]] = {}
        for position, container in enumerate(containers):
            for name in container.names:
                title = name if titles is None else titles[position]
                alone = titles is None or container.is_flat
                self._sources[title if alone else f"{title}.{name}"] = container, name
        self.names = tuple(self._sources)
        self._numbers: dict[Hashable, Floats] = {}
        self._binary: dict[Hashable, bool] = {}
        self._selected: dict[Hashable, Table] = {}

    def __contains__(self, name: object) -> bool:
        try:
            return name in self._sources
        except TypeError:  # unhashable, or a tuple that holds what is
            return False

    def _source(self, name: Hashable) -> tuple[Container, Hashable]:
        if name not in self:
            raise ValueError(unknown("column", name, self.names))
        return self._sources[name]

    def title_of(self, name: Hashable) -> Hashable:
        """Which of the paired samples holds a column; None if there is only one."""
        return self.titles and self.titles[self.containers.index(self._source(name)[0])]

    def describe(self, name: Hashable) -> str:
        return "data" if self.names == (0,) else f"column {name!r}"

    def values(self, name: Hashable) -> Array:
        container, inner = self._source(name)
        return container.values(inner)

    def missing(self, name: Hashable) -> Flags:
        container, inner = self._source(name)
        return container.missing(inner)

    def numbers(self, name: Hashable) -> Floats:
        """A column as float64. The copy is kept, so later edits to the data do not reach it."""
        if name not in self._numbers:
            container, inner = self._source(name)
            numbers = container.numbers(inner)
            if numbers is None:
                raise TypeError(
                    f"Expected one real number a row in {self.describe(name)}, but found "
                    f"{_offender(container.values(inner))}. "
                    "Convert it to numbers, choose other columns, or group by it."
                )
            self._numbers[name] = read_only(numbers)
        return self._numbers[name]

    def is_numeric(self, name: Hashable) -> bool:
        container, inner = self._source(name)
        return container.numbers(inner) is not None

    def is_binary(self, name: Hashable) -> bool:
        if name not in self._binary:
            column = self.numbers(name)
            self._binary[name] = bool(((column == 0) | (column == 1)).all())
        return self._binary[name]

    def with_column(self, arguments: list[Any], name: Hashable, values: Array) -> list[Any]:
        """`arguments`, which may be edited, with other values in one column."""
        container, inner = self._source(name)
        position = self.containers.index(container)
        arguments[position] = container.with_column(arguments[position], inner, values)
        return arguments

    def arguments(self, rows: Ints) -> list[Any]:
        """These rows as new objects of the user's own kinds."""
        return [container.take(rows) for container in self.containers]

    def copies(self) -> list[Any]:
        """All rows. A function may edit its arguments, so each call is given its own."""
        return self.arguments(np.arange(self.n_rows))

    def each(self, rows: Ints) -> Iterator[Sequence[Any]]:
        """`arguments` for each of many resamples."""
        return zip(*(container.each(rows) for container in self.containers), strict=True)

    def take(self, rows: Ints) -> "Table":
        return Table([container.subset(rows) for container in self.containers], self.titles)

    def like(self, arguments: Sequence[Any]) -> "Table":
        """A table of other objects that have this one's columns."""
        wrapped = [
            ArrayContainer(new.native, old.names)
            if isinstance(new := wrap(argument), ArrayContainer)
            else new
            for argument, old in zip(arguments, self.containers, strict=True)
        ]
        return Table(wrapped, self.titles)

    def select(self, columns: Hashable | list[Hashable]) -> "Table":
        """One name selects a series or a 1-D array; a list selects a frame or a 2-D array."""
        key = (tuple(columns),) if isinstance(columns, list) else (columns, None)
        if key not in self._selected:
            self._selected[key] = self._select(columns)
        return self._selected[key]

    def _select(self, columns: Hashable | list[Hashable]) -> "Table":
        names = columns if isinstance(columns, list) else [columns]
        sources = [self._source(name) for name in names]
        if not names or len(set(names)) < len(names):
            raise ValueError(f"columns must name each column once, not [{listing(names)}].")
        if self.titles is None:
            return Table([self.containers[0].select(names, flat=not isinstance(columns, list))])
        return Table([container.select([name], flat=True) for container, name in sources], names)

    def rebuilt(self, columns: Mapping[Hashable, Array]) -> "Table":
        """A table of the same kinds of object, holding only these columns."""
        if self.titles is None:
            return Table([self.containers[0].rebuilt(columns)])
        selected = self.select(list(columns)).containers
        pairs = zip(selected, columns.values(), strict=True)
        return Table([old.rebuilt({old.names[0]: new}) for old, new in pairs], list(columns))

    @property
    def backend(self) -> nw.Implementation:
        """The frame library of the input; pandas for lists and arrays."""
        frames = (each for each in self.containers if isinstance(each, FrameContainer))
        return next((frame.backend for frame in frames), nw.Implementation.PANDAS)


def check_aligned(containers: Iterable[tuple[str, Container]]) -> None:
    """Refuse objects whose rows cannot be matched by position. Each comes with its name."""
    first: tuple[str, Container] | None = None
    indexed: tuple[str, Any] | None = None
    for role, container in containers:
        first = first or (role, container)
        if len(container) != len(first[1]):
            raise ValueError(
                f"{first[0]} has {len(first[1]):,} rows but {role} has {len(container):,}. "
                "They must have one value for each row."
            )
        if isinstance(container, FrameContainer) and container.backend.is_pandas_like():
            indexed = indexed or (role, container.native.index)
            if not container.native.index.equals(indexed[1]):
                raise ValueError(
                    f"{indexed[0]} and {role} have different pandas indexes. Match them by "
                    "label with a.align(b), or by position with .to_numpy()."
                )


def _offender(values: Array) -> str:
    if values.ndim > 1:
        return f"arrays of shape {values.shape[1:]}"
    text = next((value for value in values.tolist() if isinstance(value, str)), None)
    return f"values of type {values.dtype}" if text is None else f"text such as {text!r}"
