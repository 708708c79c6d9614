"""From a path, an open file or a Dask frame to the jobs of a call."""

import os
import re
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import narwhals as nw
import pandas as pd

from bootwise.assembly import Assembly, assemble, collected
from bootwise.data.dataset import DataOptions, Dataset, checked, level_names
from bootwise.data.files import FileTable, OpenTable, read_or_open
from bootwise.engine.runner import Runner
from bootwise.schemes.base import Scheme
from bootwise.schemes.streams import Stream
from bootwise.stats.order import Quantile
from bootwise.stats.registry import Request, requests
from bootwise.streaming.call import Call
from bootwise.streaming.means import jobs_of_means
from bootwise.streaming.partitions import InDask, Local, Partitions
from bootwise.streaming.quantiles import COUNT, near_quantiles
from bootwise.streaming.survey import surveyed


def assemble_source(
    data: Any,
    statistic: Any,
    options: DataOptions,
    scheme: Scheme | None,
    stream: Stream,
    runner: Runner,
) -> Assembly:
    asked = requests(statistic)
    options = checked(options, [each.use for each in asked])
    if isinstance(data, str | os.PathLike):
        data = _file(os.fspath(data), asked, options)
    if isinstance(data, FileTable):
        frame = _frame(data, options)
        return _less(assemble(frame, statistic, options, scheme, stream, runner), data.n_dropped)
    frames: Partitions
    if isinstance(data, OpenTable):
        call = Call.of(data.names, asked, options, scheme)
        frames = Local.of(data, runner, clustered=bool(call.layout.cluster))
        n_dropped = data.n_dropped
    else:
        data = _dask_frame(data)
        call = Call.of(list(data.columns), asked, options, scheme)
        call = replace(call, orders=[_order(data[name]) for name in call.layout.by])
        frames, n_dropped = InDask(data[call.layout.names].to_delayed()), 0
    survey, partitions = surveyed(frames, call.layout)
    n_dropped += survey.n_dropped
    if probabilities := [
        each.statistic.probability for each in asked if isinstance(each.statistic, Quantile)
    ]:
        near = near_quantiles(partitions, survey, call, probabilities)
        own = replace(options, frequencies=near.pop(COUNT).to_numpy())
        return _less(assemble(near, statistic, own, None, stream, runner), n_dropped)
    jobs = list(jobs_of_means(partitions, survey, call, stream, runner))
    levels = level_names(call.layout.by, several=False)
    dataset = Dataset([], [], [], levels, False, call.unit, n_dropped, nw.Implementation.PANDAS)
    return collected(dataset, jobs, asked, options)


def _less(built: Assembly, n_dropped: int) -> Assembly:
    """With the rows that were left out while reading."""
    total = built.dataset.n_dropped + n_dropped
    return replace(built, dataset=replace(built.dataset, n_dropped=total))


def _dask_frame(data: Any) -> Any:
    if not type(data).__module__.startswith("dask.dataframe"):
        raise TypeError("Of Dask's collections, give a DataFrame or a Series.")
    return data.to_frame() if data.ndim == 1 else data


def _order(column: Any) -> pd.Index | None:
    is_ordered = isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered
    return column.dtype.categories if is_ordered and column.cat.known else None


def _file(path: str, asked: Sequence[Request], options: DataOptions) -> FileTable | OpenTable:
    selections = [options.columns if each.columns is None else each.columns for each in asked]
    numbers = None
    if all(own is not None for own in selections):
        numbers = _names(*selections, options.frequencies)
    groups = _names(options.by, options.strata)
    try:
        return read_or_open(
            path,
            numbers=numbers or None,
            labels=groups,
            identifiers=[name for name in _names(options.cluster) if name not in groups],
            drop_missing=options.nan_policy == "omit",
            text_as_labels=not all(each.use.numeric and not each.use.has_truth for each in asked),
            keep_case=True,
        )
    except ValueError as error:  # the reader names the command's options
        message = str(error).replace("--drop-missing", "nan_policy='omit'")
        raise ValueError(re.sub(r"--(columns)\b", r"\1", message)) from None


def _names(*given: Any) -> list[str]:
    """The column names among options that may also hold arrays."""
    lists = (own if isinstance(own, list | tuple) else [own] for own in given)
    return list(dict.fromkeys(name for own in lists for name in own if isinstance(name, str)))


def _frame(table: FileTable, options: DataOptions) -> pd.DataFrame:
    """The keys come last, since a metric takes the first column for the truth."""
    keys: list[Hashable] = [*_names(options.by, options.strata, options.cluster)]
    columns = table.labels | table.numbers
    return pd.DataFrame({name: columns[name] for name in sorted(columns, key=keys.__contains__)})
