"""From a result or a posterior to what a subcommand prints and draws."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bootwise.cli.options import Format
from bootwise.cli.output import formatted
from bootwise.cli.saving import save_picture
from bootwise.messages import choose

_POSTERIOR_FIELDS = {"mean": "estimate", "std": "standard_error"}


@dataclass(frozen=True)
class Answer:
    """The interval that was asked for, checked before any work."""

    level: float
    method: str
    is_posterior: bool
    sides: dict[str, Any]
    null: float | None

    @classmethod
    def of(
        cls,
        level: float,
        method: str,
        is_posterior: bool = False,
        alternative: str = "two-sided",
        simultaneous: bool = False,
        null: float | None = None,
    ) -> "Answer":
        from bootwise.inference.interval import Tails
        from bootwise.inference.methods import METHODS
        from bootwise.inference.posterior import KINDS

        Tails.of(level, alternative)
        if is_posterior and method == "auto":
            method = KINDS[0]
        method = choose("method", method, KINDS if is_posterior else METHODS)
        sides = {"alternative": alternative, "simultaneous": simultaneous}
        return cls(level, method, is_posterior, sides, null)

    def text(self, result: Any, output: Format, warnings: list[str]) -> str:
        """Takes from `warnings` those that the table holds as notes."""
        if output is Format.TABLE:
            text: str = result.summary(self.level, self.method, **self.sides, null=self.null)
            noted = "".join(text.split())
            warnings[:] = [each for each in warnings if "".join(each.split()) not in noted]
            return text
        columns = result.to_dict(self.level, self.method, **self.sides, null=self.null)
        if self.is_posterior:  # the fields of a bootstrap, so that one reader serves both
            fields = [(_POSTERIOR_FIELDS.get(name, name), own) for name, own in columns.items()]
            fields.insert(3, ("bias", [None] * len(columns["name"])))
            columns = dict(fields)
        return formatted(columns, output)

    def draw(self, result: Any, plot: Path | None, **options: Any) -> None:
        options |= {"confidence_level": self.level, "method": self.method, **self.sides}
        if plot is not None:
            save_picture(plot, lambda: result.plot(**options))

    def give(
        self, result: Any, output: Format, plot: Path | None, warnings: list[str], **options: Any
    ) -> None:
        text = self.text(result, output, warnings)
        self.draw(result, plot, **options)
        print(text)


def contrasted(
    result: Any, baseline: str | None, over: str | None = None, relative: bool = False
) -> Any:
    if baseline is None:
        return result
    keys = (label if isinstance(label, tuple) else (label,) for label in result.labels)
    entries = list(dict.fromkeys(entry for key in keys for entry in key))
    level = over and spelled(over, list(result.levels))
    return result.contrast(spelled(baseline, entries), level, relative)


def spelled(given: str, choices: list[Any]) -> Any:
    """The choice that was meant: a typed label has no type, and perhaps another letter case."""
    from bootwise.data.reader.cells import fold

    exact = [choice for choice in choices if given in (choice, str(choice).removesuffix(".0"))]
    loose = [choice for choice in choices if fold(str(choice)) == fold(given)]
    return (exact or (loose if len(loose) == 1 else [given]))[0]
