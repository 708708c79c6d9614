"""Which numbers of a result go into its frame and its printed table."""

import math
from collections.abc import Sequence
from typing import Any

from bootwise.inference.evidence import Evidence
from bootwise.inference.interval import Tails, interval_details
from bootwise.inference.labels import Labels
from bootwise.inference.methods import Methods
from bootwise.inference.report import Row


def level_columns(labels: Labels, taken: Sequence[str]) -> dict[str, list[Any]]:
    """A column for each level of the labels, of one type, as Polars and Arrow require."""
    columns = {}
    for name, entries in zip(labels.levels, zip(*labels.keys, strict=True), strict=True):
        uniform = len(set(map(type, entries))) == 1 and not isinstance(entries[0], tuple)
        columns[name + "_" * (name in taken)] = list(entries if uniform else map(str, entries))
    return columns


def printed_rows(
    evidence: Sequence[Evidence],
    methods: Methods,
    labels: Labels,
    tails: Tails,
    method: str,
    pvalues: Sequence[float | None],
) -> tuple[list[Row], tuple[str, ...]]:
    """The rows for the first components, and the notes on their intervals."""
    limits = methods.limits(method, range(len(evidence)))
    rows = [
        Row(
            labels.names[position],
            each.origin + each.estimate,
            each.standard_error,
            each.bias,
            *tails.ends(own),
            "none" if own is None else own.method,
            each.n_units,
            each.n_failed,
            methods.monte_carlo_error(method, position, tails).tolist(),
            each.standard_error / math.sqrt(len(each.replicates)),
            pvalues[position],
        )
        for position, (each, own) in enumerate(zip(evidence, limits, strict=True))
    ]
    return rows, interval_details(limits, tails, labels)[0]["notes"]
