"""The names of a result's components."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property

from bootwise.messages import listing, unknown

Key = tuple[Hashable, ...]


@dataclass(frozen=True)
class Labels:
    """A key for each component, with one entry for each level. No levels: a single number."""

    levels: tuple[str, ...]
    keys: Sequence[Key]
    title: str  # of the statistic
    aliases: dict[str, str] = field(default_factory=dict)  # other names for levels
    # For each level, the baselines that it was contrasted with, and whether relatively.
    contrasts: dict[str, tuple[tuple[Hashable, bool], ...]] = field(default_factory=dict)

    @property
    def plain(self) -> list[Hashable]:
        if not self.levels:
            return [self.title]
        return [key[0] if len(key) == 1 else key for key in self.keys]

    @cached_property
    def names(self) -> list[str]:
        """As printed."""
        if not self.levels:
            return [self.title]
        pairs = (zip(self.levels, key, strict=True) for key in self.keys)
        return [", ".join(self._shown(*pair) for pair in own if pair[1] != "") for own in pairs]

    @cached_property
    def _positions(self) -> dict[Key, int]:
        return {key: position for position, key in enumerate(self.keys)}

    @contextmanager
    def naming(self, position: int) -> Iterator[None]:
        """Say which component a refusal concerns."""
        try:
            yield
        except ValueError as error:
            if self.levels and error.args and not hasattr(error, "__notes__"):  # not the user's own
                error.args = (f"{self.names[position]!r}: {error.args[0]}", *error.args[1:])
            raise

    def select(self, label: Hashable) -> tuple["Labels", list[int]]:
        """The component with this key, or all that have these entries, without their levels."""
        if not self.levels and label == self.title:
            return self, [0]
        for key in (label, (label,)):
            if self.levels and isinstance(key, tuple) and key in self._positions:
                position = self._positions[key]
                return Labels((), [()], self.names[position]), [position]
        if isinstance(label, tuple) and len(label) > 1 and len(self.levels) > 1:
            outer, chosen = self.select(label[0])
            inner, within = outer.select(label[1] if len(label) == 2 else label[1:])
            return inner, [chosen[position] for position in within]
        holding = self._levels_with(label)
        if not holding:
            entries = dict.fromkeys(entry for key in self.keys for entry in key)
            raise KeyError(unknown("label", label, entries or [self.title]))
        level = holding[0]
        chosen = [position for position, key in enumerate(self.keys) if key[level] == label]
        kept = [
            other
            for other in range(len(self.levels))
            if other != level and any(self.keys[position][other] != "" for position in chosen)
        ]
        keys = [tuple(self.keys[position][other] for other in kept) for position in chosen]
        title = ", ".join(filter(None, [self.title, self._shown(self.levels[level], label)]))
        levels = tuple(self.levels[other] for other in kept)
        return replace(self, levels=levels, keys=keys, title=title), chosen

    def _shown(self, level: str, entry: Hashable) -> str:
        text = str(entry)
        for number, (baseline, relative) in enumerate(self.contrasts.get(level, ())):
            if number:  # the baseline has been through the earlier contrasts too
                earlier = replace(self, contrasts={level: self.contrasts[level][:number]})
                text, baseline = f"({text})", f"({earlier._shown(level, baseline)})"
            text += f" / {baseline} - 1" if relative else f" - {baseline}"
        return text

    def _levels_with(self, entry: Hashable) -> list[int]:
        levels = range(len(self.levels))
        return [level for level in levels if any(key[level] == entry for key in self.keys)]

    def against(
        self, baseline: Hashable, over: str | None, relative: bool
    ) -> tuple["Labels", list[tuple[int, int]]]:
        """The labels of a contrast, and each of its components' position and its baseline's."""
        level = self._contrasted(baseline, over)
        keys, pairs = [], []
        for position, key in enumerate(self.keys):
            if key[level] == baseline:
                continue
            partner = self._positions.get((*key[:level], baseline, *key[level + 1 :]))
            if partner is None:
                raise ValueError(
                    f"{self.names[position]!r} has no {baseline!r} to be compared with. Select "
                    "the components that have one first, as in result[label].contrast(...)."
                )
            keys.append(key)
            pairs.append((position, partner))
        if not pairs:
            raise ValueError(f"There is nothing but {baseline!r} to compare with it.")
        name = self.levels[level]
        contrasts = self.contrasts | {name: (*self.contrasts.get(name, ()), (baseline, relative))}
        return replace(self, keys=keys, contrasts=contrasts), pairs

    def _contrasted(self, baseline: Hashable, over: str | None) -> int:
        if not self.levels:
            raise ValueError("A contrast needs several components, from by, columns or samples.")
        candidates = list(range(len(self.levels)))
        if over is not None:
            if (name := self.aliases.get(over, over)) not in self.levels:
                raise ValueError(unknown("level", over, [*self.levels, *self.aliases]))
            candidates = [self.levels.index(name)]
        holding = [level for level in self._levels_with(baseline) if level in candidates]
        if not holding:
            entries = dict.fromkeys(key[level] for level in candidates for key in self.keys)
            raise ValueError(unknown("baseline", baseline, entries))
        if len(holding) > 1:
            raise ValueError(
                f"{baseline!r} is a label in {listing(self.levels[level] for level in holding)}. "
                "Say which to compare along, with over."
            )
        return holding[0]
