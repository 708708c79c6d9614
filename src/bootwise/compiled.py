"""How every kernel is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Fused multiply-adds are allowed; reordering a sum, or assuming away NaN and infinity, is not.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}}


def kernel(function: Function) -> Function:
    """Compile on first use, release the GIL, and keep the machine code between runs."""
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # neither the install folder nor the user's cache can be written
        return cast(Function, numba.njit(**_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """A plain Python function that kernels may call too, so that it is written once."""
    options = {"error_model": "numpy", "fastmath": {"contract", "arcp"}, "forceinline": True}
    return cast(Function, numba.extending.register_jitable(**options)(function))
