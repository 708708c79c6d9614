"""The parametric bootstrap: simulate from a fitted model instead of drawing rows."""

from collections.abc import Callable
from typing import Any

from bootwise.data.dataset import DataOptions
from bootwise.data.table import Table
from bootwise.messages import choose, counted
from bootwise.schemes.base import Scheme, Setting
from bootwise.schemes.models import Distribution, Model, Normal, Simulator
from bootwise.schemes.streams import Purpose, Stream


class Parametric(Scheme):
    """Simulate each resample from a model of the data.

    Parameters
    ----------
    model : str, SciPy distribution or callable
        - ``"normal"``: the normal distribution of one or more columns, by maximum likelihood.
        - A fitted distribution, such as ``scipy.stats.expon(scale=108)``,
          ``scipy.stats.poisson(3.2)`` or ``scipy.stats.multivariate_normal(mean, cov)``.
        - A continuous family, such as ``scipy.stats.gamma``, which is fitted to each group.
        - ``simulate(data, rng)``, which returns new data shaped like `data`.
    sufficient : callable, optional
        For a simulator: takes data, as the statistic does, and returns the model's sufficient
        statistics. BCa takes its acceleration from them. The default is the columns' means and
        mean products, which suits normal, exponential, Poisson and binomial rows.
    **fixed
        For a family: the parameters that are known, as its ``fit`` takes them (``floc=0``).

    Examples
    --------
    >>> import bootwise as bw
    >>> scheme = bw.schemes.Parametric("normal")
    >>> round(bw.bootstrap(bw.datasets.cd4(), "corr", scheme=scheme, rng=1).standard_error, 2)
    0.12
    """

    as_rows = simulates = True

    def __init__(
        self, model: Any, *, sufficient: Callable[..., Any] | None = None, **fixed: float
    ) -> None:
        self._model, self._sufficient, self._fixed = model, sufficient, fixed
        self._kind = _kind_of(model)
        if fixed and self._kind != "family":
            raise TypeError(
                f"{', '.join(fixed)} applies only to a family that is yet to be fitted."
            )
        if sufficient is not None and self._kind != "simulator":
            raise TypeError("sufficient applies only to a simulator.")

    @property
    def is_fitted(self) -> bool:
        """Whether the model is the same for any data, and so cannot serve several groups."""
        return self._kind in ("fitted", "fitted normal")

    def check(self, options: DataOptions) -> None:
        if options.strata is not None or (options.cluster is not None and not options.per_cluster):
            raise ValueError(
                "A parametric scheme draws no rows, so strata and cluster do not apply. Build the "
                "design into a simulator instead."
            )

    def sampler(self, setting: Setting) -> Model:
        table = setting.table
        if self.is_fitted and setting.n_parts > 1:
            raise ValueError(
                "One fitted distribution cannot describe several groups. Pass 'normal' or a family "
                "such as scipy.stats.gamma, which is fitted to each."
            )
        return self.fit(table, setting.stream.child(Purpose.VARIATES))

    def unit(self, unit: str) -> str:
        return "simulated row"

    def fit(self, table: Table, stream: Stream) -> Model:
        model = self._model
        if self._kind == "simulator":
            return Simulator(table, stream, model, self._sufficient)
        if self._kind in ("normal", "fitted normal"):
            return Normal(table, stream, model if self.is_fitted else None)
        if len(table.names) != 1:
            raise ValueError(
                f"The distribution describes one column, but the data have "
                f"{counted(len(table.names), 'column')}. Choose one, or use 'normal'."
            )
        if self.is_fitted:
            given = dict(zip(parameter_names(model.dist), model.args, strict=False))
            scale = {"scale": 1.0} if hasattr(model.dist, "pdf") else {}
            return Distribution(table, stream, model.dist, {"loc": 0} | scale | given | model.kwds)
        names = parameter_names(model)
        fitted = dict(
            zip(names, model.fit(table.numbers(table.names[0]), **self._fixed), strict=True)
        )
        fixed = (
            name
            for position, name in enumerate(names)
            if {f"f{name}", f"fix_{name}", f"f{position}"} & set(self._fixed)
        )
        return Distribution(table, stream, model, fitted, frozenset(fixed))

    def __repr__(self) -> str:
        return f"Parametric({self._model!r})"


def shape_names(family: Any) -> list[str]:
    return (family.shapes or "").replace(",", " ").split()


def parameter_names(family: Any) -> list[str]:
    return [*shape_names(family), "loc", "scale"]


def _kind_of(model: Any) -> str:
    if isinstance(model, str):
        choose("model", model, ("normal", "multivariate_normal"))
        return "normal"
    kinds = {"multivariate_normal_gen": "normal", "multivariate_normal_frozen": "fitted normal"}
    if type(model).__name__ in kinds:  # SciPy does not export these classes
        return kinds[type(model).__name__]
    if hasattr(getattr(model, "dist", None), "rvs"):
        return "fitted"
    if hasattr(model, "rvs") and hasattr(model, "shapes") and hasattr(model, "fit"):
        return "family"
    if callable(model) and not hasattr(model, "rvs"):
        return "simulator"
    raise TypeError(
        "Parametric takes 'normal', a SciPy distribution with its parameters, such as "
        "scipy.stats.poisson(3.2), a continuous family, such as scipy.stats.gamma, or a function "
        f"simulate(data, rng); not {model!r:.60}."
    )
