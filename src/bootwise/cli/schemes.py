"""The --scheme option of every command."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from typer import Option

import bootwise as bw
from bootwise.messages import choose

if TYPE_CHECKING:
    from bootwise.schemes.base import Scheme

SchemeText = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="For a time series in order: blocks, moving-blocks or stationary, each with a length "
        "if you like (blocks:20). For m rows out of n: subsample or, with replacement, m-out-of-n, "
        "each with a size and a rate (subsample:50:1). To simulate: normal.",
    ),
]
CurveScheme = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="To keep X fixed: wild or residual. Otherwise as for bootwise interval.",
    ),
]
ModelScheme = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="To keep the covariates fixed: wild, residual or parametric. For a time series in "
        "order: blocks, moving-blocks or stationary, with a length if you like (blocks:20).",
    ),
]

_FORMS = {
    "blocks": "blocks:20",
    "moving-blocks": "moving-blocks:20",
    "stationary": "stationary:20",
    "subsample": "subsample:50:0.5",
    "m-out-of-n": "m-out-of-n:50:0.5",
    "normal": "normal",
    "wild": "wild",
    "residual": "residual",
    "parametric": "parametric",
}
_OF_SERIES = ("blocks", "moving-blocks", "stationary")
_OF_ANY = (*_OF_SERIES, "subsample", "m-out-of-n", "normal")
OF_CURVES = (*_OF_ANY, "wild", "residual")
OF_MODELS = ("wild", "residual", "parametric", *_OF_SERIES)


def parse_scheme(text: str | None, choices: Sequence[str] = _OF_ANY) -> "Scheme | str | None":
    """The scheme, or the name of one that only a fitted model can make."""
    if text is None:
        return None
    given, *settings = text.split(":")
    if given.strip().lower() in {*OF_MODELS} - {*choices}:
        raise ValueError(f"--scheme {given} needs a regression. Use it with bootwise fit.")
    name = choose("scheme", given, choices)
    mistake = f"Write {text!r} as {' or '.join(dict.fromkeys([name, _FORMS[name]]))}."
    if len(settings) > _FORMS[name].count(":"):
        raise ValueError(mistake)
    try:
        size, rate = (float(each) if each else None for each in [*settings, "", ""][:2])
    except ValueError:
        raise ValueError(mistake) from None
    schemes = bw.schemes
    if name == "parametric":
        return name
    if name in ("wild", "residual"):
        return schemes.Wild() if name == "wild" else schemes.Residual()
    if name == "normal":
        return schemes.Parametric("normal")
    if name == "stationary":
        return schemes.Stationary(size)
    if name in ("subsample", "m-out-of-n"):
        return schemes.Subsample(
            size, replace=name != "subsample", rate=0.5 if rate is None else rate
        )
    return schemes.Blocks(size, "circular" if name == "blocks" else "moving")
