"""Small public data sets, as pandas frames.

They are exports from the R packages boot (Angelo Canty and Brian Ripley; licence "Unlimited")
and bootstrap (BSD 3-clause; copyright 2000 Rob Tibshirani, Friedrich Leisch, Stanford
University). "E&T" is Efron and Tibshirani (1993), *An Introduction to the Bootstrap*.
"""

from pathlib import Path
from typing import TYPE_CHECKING

from bootwise.messages import choose

if TYPE_CHECKING:
    from pandas import DataFrame

_FOLDER = Path(__file__).parent / "data" / "examples"


def path(name: str) -> Path:
    """The CSV file of a data set, for trying the command."""
    files = {file.stem: file for file in sorted(_FOLDER.glob("*.csv"))}
    return files[choose("data set", name, files)]


def _load(name: str) -> "DataFrame":
    import pandas

    return pandas.read_csv(path(name))


def aircondit() -> "DataFrame":
    """12 `hours` between failures of one Boeing 720's air conditioning.

    Proschan (1963), *Technometrics* 5, 375-383; from boot.
    """
    return _load("aircondit")


def bigcity() -> "DataFrame":
    """Populations of 49 US cities, in thousands, in 1920 (`u`) and 1930 (`x`).

    Cochran (1977), *Sampling Techniques*; from boot.
    """
    return _load("bigcity")


def cd4() -> "DataFrame":
    """CD4 counts, in hundreds, of 20 HIV-positive patients at `baseline` and after `oneyear`.

    DiCiccio and Efron (1996), *Statistical Science* 11, 189-228; from boot.
    """
    return _load("cd4")


def cholesterol() -> "DataFrame":
    """`compliance` (% of dose taken) and cholesterol `decrease` of 164 men on cholestyramine.

    E&T; from bootstrap, where it is `cholost`.
    """
    return _load("cholesterol")


def city() -> "DataFrame":
    """The first 10 rows of `bigcity`.

    Cochran (1977), *Sampling Techniques*; from boot.
    """
    return _load("city")


def gravity() -> "DataFrame":
    """81 measurements of gravity, `g`, as deviations from 980.000 cm/s², in 8 `series`.

    National Bureau of Standards; Cressie (1982), *JASA* 77, 754-759; from boot.
    """
    return _load("gravity")


def law() -> "DataFrame":
    """Average `lsat` and `gpa` at 15 US law schools.

    E&T; from bootstrap.
    """
    return _load("law")


def lutenhorm() -> "DataFrame":
    """Luteinizing hormone `level` in 48 ten-minute `period` steps.

    Diggle (1990), *Time Series: A Biostatistical Introduction*; from bootstrap.
    """
    return _load("lutenhorm")


def mouse() -> "DataFrame":
    """`days` survived after surgery by 16 mice, in the treatment or the control `group`.

    E&T; from bootstrap.
    """
    return _load("mouse")


def patch() -> "DataFrame":
    """Hormone levels of 8 subjects under three patches; `z` is old - placebo, `y` new - old.

    E&T; from bootstrap.
    """
    return _load("patch")


def scor() -> "DataFrame":
    """Marks of 88 students in five exams.

    Mardia, Kent and Bibby, as in E&T; from bootstrap.
    """
    return _load("scor")


def spatial() -> "DataFrame":
    """Two spatial perception scores, `a` and `b`, of 26 neurologically impaired children.

    E&T; from bootstrap.
    """
    return _load("spatial")
