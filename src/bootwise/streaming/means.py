"""Smooth functions of means on partitions: from the survey to one job for each part."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from operator import add

import numpy as np

from bootwise.arrays import Floats, Ints
from bootwise.assembly import Bound
from bootwise.data.dataset import check_enough
from bootwise.data.parts import Units
from bootwise.engine.job import Job
from bootwise.engine.runner import Runner
from bootwise.schemes.streams import Stream
from bootwise.streaming import clusters
from bootwise.streaming.call import Call
from bootwise.streaming.cells import Cells, Key, Label
from bootwise.streaming.forms import Form, Tally, forms_of
from bootwise.streaming.job import LOAD, Resampling, StreamedJob
from bootwise.streaming.partitions import Partitions
from bootwise.streaming.survey import Survey, in_order
from bootwise.streaming.units import Sweep, find_strata

MAX_SPANNED = 32  # groups that share clusters: each cluster then has features for all of them

_Sizes = Sequence[dict[Key, int]]  # for each partition


@dataclass(frozen=True)
class _Slot:
    """One form of a group, and which of the group's features are its own."""

    statistic: Hashable | None
    column: Hashable | None
    form: Form
    rows: Ints


@dataclass(frozen=True)
class _Drawn:
    """The features of the units, by independent part and stratum."""

    partitions: Partitions
    sizes: _Sizes
    members: dict[Label, list[Label]]  # each part's groups
    n_units: Counter[Label]  # with rows in each group
    clustered: bool  # each group's last feature is the unit's number of rows


def jobs_of_means(
    partitions: Partitions, survey: Survey, call: Call, stream: Stream, runner: Runner
) -> Iterator[tuple[Job, list[Bound]]]:
    keys = survey.keys
    if call.per_cluster:
        partitions = clusters.reduced(partitions, keys, len(call.layout.numbers), call.per_cluster)
        survey = partitions.fold(lambda _, cells: Survey.of(cells), add, "reading clusters")
    slots = _slots(survey, call)
    drawn = _drawn(partitions, survey, call, slots)
    sweep = Sweep(drawn.partitions, find_strata(drawn.sizes, list(drawn.members), stream))
    grouped, resampling = sweep.grouped(), Resampling(sweep)
    for number, (part, strata) in enumerate(sweep.strata.items()):
        sums = [grouped.pop((part, label)) for label in strata]
        sizes = np.array([stratum.size for stratum in strata.values()], np.float64)
        whole = Units(np.arange(len(sizes) + 1), sizes, bool(call.layout.strata))
        held = Units(np.cumsum([0, *(own.shape[1] for own in sums)]), None, whole.stratified)
        is_held = held.total == whole.total  # every unit is a group, so the part is in memory
        features = np.hstack(sums if is_held else [_evened(own) for own in sums])
        bound, terms, rows = [], [], []
        for group, slot, own, divisor in _places(drawn, part, slots, is_held):
            check_enough(group, drawn.n_units[group], whole, call.unit)
            tally = Tally(survey.extents[group].n_rows, drawn.n_units[group], whole.total)
            rows.append(np.array([*own, *divisor]))
            terms.append(term := slot.form.term(tally))
            term.hold(features[rows[-1]], held, clustered=bool(divisor))
            term.traits = replace(term.traits, sparse=term.traits.sparse and is_held)
            bound.append(Bound(term, group, slot.statistic, slot.column, tally.n_units))
        if is_held:
            yield Job(terms, held, stream.child(number), runner, ordered=False), bound
        else:
            resampling.parts.add(part)
            job = StreamedJob(
                whole,
                stream,
                runner,
                False,
                terms=terms,
                rows=rows,
                part=part,
                resampling=resampling,
            )
            yield job, bound


def _places(
    drawn: _Drawn, part: Label, slots: dict[Label, list[_Slot]], is_held: bool
) -> Iterator[tuple[Label, _Slot, Ints, list[int]]]:
    """Which of a part's sums each slot reads, and which if any it divides them by."""
    first = 0
    for group in drawn.members[part]:
        stop = first + sum(len(slot.rows) for slot in slots[group]) + drawn.clustered
        for slot in slots[group]:
            if drawn.clustered and not slot.form.per_unit:
                divisor = [stop - 1]  # the group's number of rows
            else:
                divisor = [] if is_held else [-1]  # the part's number of units
            yield group, slot, first + slot.rows, divisor
        first = stop


def _slots(survey: Survey, call: Call) -> dict[Label, list[_Slot]]:
    numbers, extents = call.layout.numbers, survey.extents
    is_binary = np.all([extent.is_binary for extent in extents.values()], axis=0)
    slots: dict[Label, list[_Slot]] = {}
    for group in in_order(extents, call.orders):
        extent, first = replace(extents[group], is_binary=is_binary), 0
        if not (finite := np.isfinite(extent.high - extent.low)).all():
            raise ValueError(
                f"Found an infinite value in column {numbers[int(finite.argmin())]!r}, so the "
                "estimate is not finite. Correct or remove it, or use a quantile such as 'median'."
            )
        slots[group] = []
        for request, columns in zip(call.asked, call.selections, strict=True):
            found = forms_of(request.statistic, columns, numbers, extent, bool(call.layout.cluster))
            for column, form in found.items():
                rows = first + np.arange(len(form.features(extent.glimpse)))
                slots[group].append(_Slot(request.label, column, form, rows))
                first += len(rows)
    return slots


def _drawn(
    partitions: Partitions, survey: Survey, call: Call, slots: dict[Label, list[_Slot]]
) -> _Drawn:
    groups = list(slots)
    sizes: _Sizes = survey.sizes
    clustered, spanning = bool(call.layout.cluster) and not call.per_cluster, False
    if clustered:
        n_features = sum(len(slot.rows) for slot in slots[groups[0]]) + 1
        partitions = clusters.summed(_featured(partitions, slots, True), survey.keys, n_features)
    if call.layout.cluster:
        sizes, joined = zip(*partitions.fold(_census, add, "counting clusters"), strict=True)
        spanning = _total(joined) < _total(sizes)
    if not clustered:
        partitions = _featured(partitions, slots, spanning)
    n_units: Counter[Label] = Counter()
    for own in sizes:
        for (group, _), size in own.items():
            n_units[group] += size
    if not spanning:
        return _Drawn(partitions, sizes, {each: [each] for each in groups}, n_units, clustered)
    if len(groups) > MAX_SPANNED:
        raise ValueError(
            f"Clusters span {len(groups):,} groups, and for streamed data the limit is "
            f"{MAX_SPANNED}. Take fewer groups in each call. Or: {LOAD}"
        )
    partitions = partitions.map(lambda _, cells: clusters.side_by_side(cells, groups))
    return _Drawn(partitions, joined, {(): groups}, n_units, True)


def _featured(
    partitions: Partitions, slots: dict[Label, list[_Slot]], with_rows: bool
) -> Partitions:
    def features(group: Label, values: Floats) -> Floats:
        own = [slot.form.features(values) for slot in slots[group]]
        return np.vstack([*own, *[np.ones(values.shape[1])] * with_rows])

    return partitions.map(
        lambda _, cells: {
            key: replace(cell, values=features(key[0], cell.values)) for key, cell in cells.items()
        }
    )


def _census(_: int, cells: Cells) -> list[tuple[dict[Key, int], dict[Key, int]]]:
    """The clusters in each group and stratum, and in each stratum with the groups joined."""
    counts = clusters.count_clusters(cells)
    joined: dict[Key, int] = {((), stratum): count for stratum, count in counts.items()}
    return [({key: len(cell) for key, cell in cells.items()}, joined)]


def _total(sizes: _Sizes) -> int:
    return sum(sum(own.values()) for own in sizes)


def _evened(sums: Floats) -> Floats:
    """Random groups differ in size. Average units make up the difference, and keep the totals."""
    sizes = sums[-1]
    return sums + np.outer(sums.sum(axis=1) / sizes.sum(), sizes.mean() - sizes)
