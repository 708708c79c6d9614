"""Which numbers of a result go into its frame and its printed table."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import narwhals as nw
import numpy as np

from bootwise.inference.evidence import Evidence
from bootwise.inference.interval import ConfidenceInterval, Tails, interval_details
from bootwise.inference.labels import Labels
from bootwise.inference.methods import Methods
from bootwise.inference.report import Report, Row
from bootwise.messages import counted, dropped


@dataclass(frozen=True)
class Provenance:
    seed: int
    unit: str
    n_dropped: int
    backend: nw.Implementation
    resampled: str = ""

    def report(
        self,
        heading: str,
        labels: Labels,
        rows: Sequence[Row],
        notes: Sequence[str],
        titles: tuple[str, str, str] = ("estimate", "std. error", "p"),
    ) -> Report:
        notes = list(notes)
        if self.n_dropped:
            notes.append(dropped(self.n_dropped))
        if hidden := len(labels.keys) - len(rows):
            notes.append(f"{counted(hidden, 'more component')}; summary() has them all.")
        title = f"{labels.title}: " if labels.levels and labels.title else ""
        return Report(f"{title}{heading} (seed {self.seed})", titles, rows, notes)


def plain_columns(
    labels: Labels,
    summaries: Mapping[str, Any],
    interval: ConfidenceInterval,
    counts: tuple[Any, int, Any],
    provenance: Provenance,
) -> dict[str, list[Any]]:
    """Columns of plain Python values. `counts` are of units, resamples and failures."""
    columns = {
        "name": labels.names,
        **summaries,
        "low": interval.low,
        "high": interval.high,
        "level": interval.confidence_level,
        "method": interval.method,
        **dict(zip(("n", "n_resamples", "n_failed"), counts, strict=True)),
        "seed": provenance.seed if provenance.seed < 2**63 else str(provenance.seed),
    }
    return {
        name: np.broadcast_to(each, len(labels.keys)).tolist() for name, each in columns.items()
    }


def as_frame(columns: Mapping[str, list[Any]], labels: Labels, provenance: Provenance) -> Any:
    """First a column for each level of the labels, of one type, as Polars and Arrow require."""
    levels = {}
    for name, entries in zip(labels.levels, zip(*labels.keys, strict=True), strict=True):
        uniform = len(set(map(type, entries))) == 1 and not isinstance(entries[0], tuple)
        levels[name + "_" * (name in columns)] = list(entries if uniform else map(str, entries))
    backend: Any = provenance.backend
    return nw.from_dict({**levels, **columns}, backend=backend).to_native()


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
