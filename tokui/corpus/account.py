"""The characters of a corpus's records that were read, and those that were left, by field path."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

from tokui.core.messages import tr, translatable
from tokui.core.shell import command_line
from tokui.corpus.paths import ANY_KEY
from tokui.corpus.values import is_message_path, may_hold_messages

MAX_PATHS = 500  # Any more are counted together.
WARNED_SHARE = 0.05
ESTIMATED = translatable("~ is from a sample of a Parquet column that was not read.")


def _top(path: str) -> str:
    return path.partition(".")[0]


@dataclass
class Account:
    read: Counter[str] = field(default_factory=Counter)
    left: Counter[str] = field(default_factory=Counter)
    left_prose: Counter[str] = field(default_factory=Counter)
    """The prose that a `--field` has left, unless it is a copy of what was read."""
    estimated: set[str] = field(default_factory=set)
    """Paths of Parquet columns that were not read, whose figures come from a sample."""
    _order: dict[str, None] = field(default_factory=dict)

    @property
    def paths(self) -> list[str]:
        """In the records' order."""
        return [path for path in self._order if path in self.read or path in self.left]

    def name_for(self, path: str) -> str:
        """The path that these characters are counted under. The first call for a path gives it its place."""
        if path not in self._order and len(self._order) >= MAX_PATHS:
            path = ANY_KEY
        self._order[path] = None
        return path

    def add(self, later: "Account") -> None:
        names = {path: self.name_for(path) for path in later._order}
        for own, more in ((self.read, later.read), (self.left, later.left), (self.left_prose, later.left_prose)):
            for path, characters in more.items():
                own[names[path]] += characters
        self.estimated |= {names[path] for path in later.estimated}

    def since(self, earlier: "Account") -> "Account":
        """What has been entered after that copy was made."""
        left = self.left - earlier.left
        left_prose, estimated = self.left_prose - earlier.left_prose, self.estimated & left.keys()
        return Account(self.read - earlier.read, left, left_prose, estimated, dict(self._order))

    def stored(self) -> list[Any]:
        return [self.read, self.left, self.left_prose, sorted(self.estimated), self._order]

    @classmethod
    def restored(cls, stored: list[Any]) -> "Account":
        read, left, left_prose, estimated, order = stored
        return cls(Counter(read), Counter(left), Counter(left_prose), set(estimated), order)

    def figure(self, path: str, characters: int) -> str:
        return f"~{characters:,}" if path in self.estimated else f"{characters:,}"

    def as_json(self) -> dict[str, object]:
        return {
            "fields": {path: self.read[path] for path in self.paths if path in self.read},
            "unread": {path: self.left[path] for path in self.paths if path in self.left},
            "unread_estimated": [path for path in self.paths if path in self.estimated],
        }

    def _names_for(self, top: str, wanted: list[str]) -> Iterable[str]:
        """One name keeps the order within a list, where two would take all of one and then all of the other."""
        siblings = [path for path in self.paths if _top(path) == top]
        if messages := [path for path in siblings if is_message_path(path)]:
            takes_all = len(messages) > 1 and set(messages) <= set(wanted)
            return (top if takes_all and path in messages else path for path in wanted)
        is_whole = wanted == siblings and top not in siblings and not any(map(may_hold_messages, siblings))
        return [top] if is_whole and len(wanted) > 1 else wanted

    def field_for(self, paths: Collection[str]) -> str:
        """The value of `--field` that reads these."""
        by_top: dict[str, list[str]] = {}
        for path in self.paths:
            if path in paths:
                by_top.setdefault(_top(path), []).append(path)
        names = (name for top, wanted in by_top.items() for name in self._names_for(top, wanted))
        return ",".join(dict.fromkeys(names))

    def warning(self) -> str | None:
        lost = self.left_prose.total()
        if lost <= WARNED_SHARE * self.read.total():
            return None
        return tr(
            "The prose in {paths} is not read: {lost:,} characters, beside {read:,} that are. "
            "--field {field} takes it too.",
            paths=", ".join(path for path in self.paths if path in self.left_prose),
            lost=lost,
            read=self.read.total(),
            field=command_line([self.field_for({*self.read, *self.left_prose})]),
        )
