"""Bind a call's statistics to its data: one job for each independent part."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from bootwise.arrays import Floats
from bootwise.data.dataset import Columns, DataOptions, Dataset, prepare
from bootwise.data.parts import Part, Sample, Units, join
from bootwise.data.table import Table
from bootwise.engine.job import Job
from bootwise.engine.run import check_memory
from bootwise.engine.runner import Runner
from bootwise.inference.components import Output
from bootwise.inference.labels import Labels
from bootwise.messages import listing
from bootwise.schemes.base import Scheme, Setting, resolve_scheme
from bootwise.schemes.resamples import Weights
from bootwise.schemes.streams import Stream
from bootwise.stats.base import UNBOUNDED, Group, Term, Traits
from bootwise.stats.registry import Request, requests

_ABSENT = ""  # a label's entry at a level that its statistic does not have


@dataclass(frozen=True)
class Assembly:
    dataset: Dataset
    jobs: list[Job]
    outputs: list[Output]
    labels: Labels


@dataclass(frozen=True)
class Bound:
    term: Term
    group: tuple[Hashable, ...]
    statistic: Hashable | None
    column: Hashable | None
    n_units: int


def assemble(
    data: Any,
    statistic: Any,
    options: DataOptions,
    scheme: Scheme | None,
    stream: Stream,
    runner: Runner,
    *,
    n_resamples: int = 0,
) -> Assembly:
    asked, scheme = requests(statistic), resolve_scheme(scheme)
    scheme.check(options)
    if scheme.fractional:
        asked = [each.of_weights() for each in asked]
    as_rows = scheme.as_rows or any(each.statistic.as_rows for each in asked)
    dataset = prepare(data, options, [each.use for each in asked], as_rows=as_rows)
    check_memory(n_resamples, len(dataset.parts))  # now, since binding many groups takes a while
    asked = [
        replace(each, statistic=each.statistic.across(_groups(dataset, k)))
        for k, each in enumerate(asked)
    ]
    jobs = []
    for number, (part, columns) in enumerate(_parts(dataset, asked)):
        bound = list(_bind(part, asked, columns, dataset.several, scheme.simulates))
        terms = [each.term for each in bound]
        ordered, own = any(term.needs_order for term in terms), stream.child(number)
        effects = map(partial(_effects, part.units), terms)
        setting = Setting(part, columns[0], len(dataset.parts), own, ordered, effects, terms)
        rebind = partial(_rebound, asked, columns[0]) if scheme.simulates else None
        job = Job(terms, part.units, own, runner, ordered, scheme.sampler(setting), rebind)
        jobs.append((job, bound))
    return collected(dataset, jobs, asked, options, scheme.simulates)


def collected(
    dataset: Dataset,
    bound_jobs: Sequence[tuple[Job, Sequence[Bound]]],
    asked: Sequence[Request],
    options: DataOptions,
    simulated: bool = False,
) -> Assembly:
    """Label every output of the jobs."""
    jobs, outputs, keys = [], [], []
    for number, (job, bound) in enumerate(bound_jobs):
        owners = [(each, name) for each in bound for name in each.term.outputs or [None]]
        for index, (each, name) in enumerate(owners):
            own = each.term.traits_of(name)
            traits = _under_model(own) if simulated else own
            outputs.append(Output(number, index, each.term.origin, traits, each.n_units))
            keys.append((*each.group, each.statistic, each.column, name))
        jobs.append(job)
    if dataset.several:
        outputs = _with_common_kind(outputs, [key[len(dataset.levels) :] for key in keys])
    settings = {each.traits.curve.setting if each.traits.curve else "" for each in outputs}
    labels = _labels(dataset, keys, asked, options, settings)
    for position, output in enumerate(outputs):
        _check_estimate(output.origin + jobs[output.job].estimate[output.index], labels, position)
    return Assembly(dataset, jobs, outputs, labels)


def _effects(units: Units, term: Term) -> Floats | None:
    """[output, unit]: how each unit moves the estimate, if a closed form tells."""
    values = term.leave_one_out()
    if values is None and term.has_influence:
        return term.influence(Weights(np.ones((len(units), 1), np.uint8), units.total))[:, :, 0]
    return values


def _under_model(traits: Traits) -> Traits:
    """A model may give values beyond the data's range, so only a formula's own bounds hold."""
    if traits.bounds is None or traits.spread_power or traits.scale == "atanh":
        return traits
    return replace(traits, bounds=UNBOUNDED)


def _with_common_kind(outputs: list[Output], measures: list[tuple[Any, ...]]) -> list[Output]:
    """A sample of zeros is no proportion if the other samples of that measure are not."""
    pairs = list(zip(outputs, measures, strict=True))
    continuous = {measure for output, measure in pairs if output.traits.proportion is None}
    return [
        replace(output, traits=replace(output.traits, proportion=None, bounds=UNBOUNDED))
        if output.traits.proportion is not None and measure in continuous
        else output
        for output, measure in pairs
    ]


def _groups(dataset: Dataset, statistic: int) -> Iterator[Group]:
    for part, source in zip(dataset.parts, dataset.sources, strict=True):
        for sample in part.samples:
            yield sample, dataset.columns[source][statistic], part.units


def _parts(
    dataset: Dataset, asked: Sequence[Request]
) -> Iterator[tuple[Part, list[list[Columns]]]]:
    """Each part, with each statistic's columns for each of its samples."""
    found = zip(dataset.parts, dataset.sources, strict=True)
    if not (dataset.several and any(each.statistic.joint for each in asked)):
        yield from ((part, [dataset.columns[source]] * len(part.samples)) for part, source in found)
        return
    groups: dict[tuple[Hashable, ...], list[Part]] = {}
    for part, _ in found:
        groups.setdefault(part.samples[0].label[1:], []).append(part)
    for label, parts in groups.items():
        if sum(len(part.samples) for part in parts) != len(dataset.columns):
            raise ValueError(
                f"A function of several samples needs each group once in each, with clusters of "
                f"its own, and group {listing(label)} is not."
            )
        yield join(parts), dataset.columns


def _bind(
    part: Part,
    asked: Sequence[Request],
    columns: Sequence[Sequence[Columns]],
    several: bool,
    simulated: bool = False,
) -> Iterator[Bound]:
    """Sample by sample, then the functions that take all samples at once."""
    together = [several and request.statistic.joint for request in asked]
    calls = [
        ([i], k) for i in range(len(part.samples)) for k in range(len(asked)) if not together[k]
    ]
    calls += [(list(range(len(part.samples))), k) for k in range(len(asked)) if together[k]]
    for positions, k in calls:
        samples = [part.samples[i] for i in positions]
        group = (None, *samples[0].label[1:]) if together[k] else samples[0].label
        n_units = part.units.total if together[k] else part.n_units(samples[0])
        own = _as_plain_rows(part) if simulated and len(part.samples) == 1 else part
        terms = asked[k].statistic.bind(
            [own.samples[i] for i in positions], [columns[i][k] for i in positions], own.units
        )
        for column, term in terms.items():
            yield Bound(term, group, asked[k].label, column, n_units)


def _as_plain_rows(part: Part) -> Part:
    """Simulated data come as rows in the user's order, whatever their strata and clusters."""
    (sample,) = part.samples
    rows = None if sample.rows is None else np.sort(sample.rows)
    return Part((Sample(sample.table, sample.label, rows),), Units.plain(len(sample)))


def _labels(
    dataset: Dataset,
    keys: list[tuple[Any, ...]],
    asked: Sequence[Request],
    options: DataOptions,
    settings: set[str],
) -> Labels:
    """Keep the levels at which some component has an entry."""
    names = (*dataset.levels, "statistic", "column", "output")
    kept = [i for i in range(len(names)) if any(key[i] is not None for key in keys)]
    entries = [tuple(_ABSENT if key[i] is None else key[i] for i in kept) for key in keys]
    title = asked[0].statistic.name if asked[0].label is None else ""
    if len(settings) == 1 and title:
        title += "".join(f", {setting}" for setting in settings if setting)
    by = options.by[0] if isinstance(options.by, list) and options.by else options.by
    aliases = {by: "group"} if isinstance(by, str) and dataset.levels == ("group",) else {}
    return Labels(tuple(names[i] for i in kept), entries, title, aliases)


def _check_estimate(estimate: float, labels: Labels, position: int) -> None:
    if not np.isfinite(estimate):
        raise ValueError(
            f"The estimate of {labels.names[position]!r} on the data is {estimate}, so there is "
            "nothing to resample. Look for a constant column, a denominator of 0, or infinite or "
            "huge values."
        )


def _rebound(asked: Sequence[Request], columns: Sequence[Columns], table: Table) -> list[Term]:
    units = Units.plain(table.n_rows)
    bound = _bind(Part((Sample(table),), units), asked, [columns], several=False)
    return [each.term for each in bound]
