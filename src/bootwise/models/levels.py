"""The levels of a factor or a response, with the baseline first."""

from collections.abc import Hashable
from typing import Any

import pandas as pd

from bootwise.data.factors import factorize
from bootwise.data.table import Table


def declared_levels(table: Table, name: Hashable) -> list[Any] | None:
    """Those that occur in a pandas categorical, in its own order."""
    native = table.select(name).containers[0].native
    if not isinstance(getattr(native, "dtype", None), pd.CategoricalDtype):
        return None
    return list(pd.Categorical(native).remove_unused_categories().categories)


def levels_of(table: Table, name: Hashable) -> list[Any]:
    declared = declared_levels(table, name)
    return declared or [label for (label,) in factorize([table.values(name)]).labels()]
