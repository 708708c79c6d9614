"""Divide a design into independent parts, and number each part's units."""

from collections.abc import Hashable
from itertools import pairwise

import numpy as np

from bootwise.arrays import Ints, run_bounds
from bootwise.data.design import Design
from bootwise.data.factors import Factor
from bootwise.data.parts import Part, Sample, Units

# Where clusters span groups, every group keeps one number for every cluster.
MAX_GROUPS_TIMES_CLUSTERS = 100_000_000


def split(
    design: Design, label: tuple[Hashable, ...], cluster_columns: tuple[Hashable, ...]
) -> list[Part]:
    """One part for each group, or one for all where clusters span groups."""
    table, by = design.table, design.by
    labels = [label] if by is None else [label + each for each in by.labels()]
    if design.cluster is not None:
        return _split_clusters(design, design.cluster, labels, cluster_columns)
    if by is None and design.strata is None:
        units = Units(np.array([0, table.n_rows]), design.frequencies, False, design.pseudo_counts)
        return [Part((Sample(table, label),), units)]
    parts = []
    group, stratum = _codes(by, table.n_rows), _codes(design.strata, table.n_rows)
    for own, rows in zip(labels, _members(group, stratum), strict=True):
        counts, prior = (
            each if each is None else each[rows]
            for each in (design.frequencies, design.pseudo_counts)
        )
        units = Units(run_bounds(stratum[rows]), counts, design.strata is not None, prior)
        parts.append(Part((Sample(table, own, rows),), units))
    return parts


def _split_clusters(
    design: Design,
    cluster: Factor,
    labels: list[tuple[Hashable, ...]],
    columns: tuple[Hashable, ...],
) -> list[Part]:
    n_rows = design.table.n_rows
    group = _codes(design.by, n_rows)
    part_of = cluster.per_level(group)
    spanning = bool((part_of[cluster.codes] != group).any())
    if spanning:
        _check_size(len(labels), cluster.size)
        part_of = np.zeros_like(part_of)
    stratum_of = cluster.per_level(_codes(design.strata, n_rows))
    unit_of = np.empty(cluster.size, np.int64)
    groups = list(zip(labels, _members(group, np.zeros_like(group)), strict=True))
    parts = []
    for part, members in enumerate(_members(part_of, stratum_of)):
        unit_of[members] = np.arange(len(members))
        samples = tuple(
            Sample(design.table, own, rows, unit_of[cluster.codes[rows]], columns)
            for own, rows in (groups if spanning else [groups[part]])
        )
        units = Units(run_bounds(stratum_of[members]), stratified=design.strata is not None)
        parts.append(Part(samples, units))
    return parts


def _check_size(n_groups: int, n_clusters: int) -> None:
    if n_groups * n_clusters > MAX_GROUPS_TIMES_CLUSTERS:
        raise ValueError(
            f"{n_clusters:,} clusters span {n_groups:,} groups, and the limit on that product is "
            f"{MAX_GROUPS_TIMES_CLUSTERS:,}. Take fewer groups in each call."
        )


def _codes(factor: Factor | None, n_rows: int) -> Ints:
    return np.zeros(n_rows, np.int64) if factor is None else factor.codes


def _members(group: Ints, stratum: Ints) -> list[Ints]:
    """Each group's positions, stratum by stratum and otherwise in their own order."""
    key = group * (stratum.max() + 1) + stratum
    # NumPy sorts 16-bit keys by radix, in linear time.
    order = np.argsort(key.astype(np.min_scalar_type(key.max())), kind="stable")
    return [order[start:stop] for start, stop in pairwise([0, *np.bincount(group).cumsum()])]
