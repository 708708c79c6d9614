"""A column of group labels or identifiers, as it is handed on."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bootwise.data.reader.cells import MISSING, MISSING_SQL, fold, padded_sql, trimmed_sql
from bootwise.data.reader.stage import Stage, is_numeric
from bootwise.messages import listing, warn


@dataclass(frozen=True)
class LabelColumn:
    """Groups leave DuckDB as codes, because making a string for each row takes far longer."""

    sql: str
    levels: NDArray[np.object_] | None = None

    def decode(self, fetched: NDArray[Any]) -> NDArray[Any]:
        return fetched if self.levels is None else self.levels[fetched]

    def categorical(self, fetched: NDArray[Any]) -> Any:
        import pandas as pd

        if self.levels is None:
            return fetched
        codes, distinct = pd.factorize(self.levels)  # spellings that were merged repeat
        return pd.Categorical.from_codes(codes.astype(fetched.dtype)[fetched], distinct)


def identifier_column(stage: Stage, column: int, name: str, kept: str) -> LabelColumn:
    """`kept` is the SQL condition for the rows that are read."""
    label = f"label{column}"
    if is_numeric(stage.source.types[column]):
        return LabelColumn(label)
    if stage.first(padded_sql(label)) is not None:
        label = trimmed_sql(label)
    query = f"SELECT list(DISTINCT {label}) FROM cells WHERE {kept} AND {label} IN {MISSING_SQL}"
    _warn_if_missing(name, stage.one(query))
    return LabelColumn(label)


def group_column(
    stage: Stage, column: int, name: str, kept: str, *, keep_case: bool
) -> LabelColumn:
    label, levels = f"label{column}", f"levels{column}"
    if is_numeric(stage.source.types[column]):
        return LabelColumn(label)
    execute = stage.connection.execute
    execute(
        f"""CREATE TABLE IF NOT EXISTS counted_{levels} AS SELECT {label} AS label, count(*) AS n
        FROM cells WHERE {kept} GROUP BY ALL"""
    )
    execute(
        f"""CREATE TYPE IF NOT EXISTS {levels} AS ENUM (
        SELECT label FROM counted_{levels} ORDER BY label)"""
    )
    query = f"SELECT {trimmed_sql('label')}, n FROM counted_{levels} ORDER BY label"
    found = execute(query).fetchall()
    counts: Counter[str] = Counter()
    for each, count in found:
        counts[each] += count
    _warn_if_missing(name, [each for each in MISSING if each in counts])
    spelled = _commonest_spellings(counts, name, keep_case)
    return LabelColumn(
        f"enum_code(try_cast({label} AS {levels}))",
        np.array([spelled.get(each, each) for each, _ in found], dtype=object),
    )


def warn_of_lost_labels(
    stage: Stage, column: int, name: str, kept: str, *, keep_case: bool
) -> None:
    """A group whose rows are all left out would otherwise just be absent from the answer."""
    query = f"""SELECT label{column}, bool_or({kept}) FROM cells WHERE NOT blank{column}
        GROUP BY 1 ORDER BY 1"""
    found = stage.connection.execute(query).fetchall()
    folded = {label: fold(str(label), keep_case=keep_case) for label, _ in found}
    left = {folded[label] for label, is_left in found if is_left}
    if lost := [label for label in folded if folded[label] not in left]:
        warn(f"No complete row is left of {listing(lost)} in column {name!r}.")


def _warn_if_missing(name: str, found: list[str] | None) -> None:
    # 'NA' may be North America and 'None' a dose, so such labels are kept, but not silently.
    if found:
        warn(
            f"Column {name!r} holds {listing(sorted(found))}, read as a label like any other. "
            "If it means missing, empty those cells and pass --drop-missing."
        )


def _commonest_spellings(counts: Mapping[str, int], name: str, keep_case: bool) -> dict[str, str]:
    """For each label that differs from another only in letter case or spaces."""
    spellings = defaultdict(list)
    for label in counts:
        spellings[fold(label, keep_case=keep_case)].append(label)
    clashes = [sorted(group) for group in spellings.values() if len(group) > 1]
    commonest = {label: max(group, key=counts.__getitem__) for group in clashes for label in group}
    if clashes:
        example = min(clashes)
        by_case = any(len({fold(each, keep_case=True) for each in own}) > 1 for own in clashes)
        warn(
            f"Column {name!r} has labels that differ only in {'letter case or ' * by_case}spaces, "
            f"such as {listing(example)}, which are all read as {commonest[example[0]]!r}. If "
            f"they are different groups, {'pass --keep-case' if by_case else 'rename them'}."
        )
    return commonest
