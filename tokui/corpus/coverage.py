"""Count the characters of a corpus's records that were read and that were left, by field path.

That way nothing is lost in silence.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from tokui.core.i18n import tr, translatable
from tokui.core.shell import command_line
from tokui.corpus.field_paths import (
    ANY_KEY,
    ROOT,
    FieldText,
    columns,
    is_message_path,
    leaves,
    may_hold_messages,
    picks_items,
)

MAX_PATHS = 500  # Any more are counted together.
WARNED_SHARE = 0.05
ESTIMATED = translatable("~ is from a sample of a Parquet column that was not read.")

TEXT = "text"
BATCH_RECORDS, BATCH_CHARACTERS = 256, 1 << 20
LONG_VALUE, _ENDS = 40, ".!?。！？"  # Where a field is no prose as a whole, only such values are looked at.


def _top(path: str) -> str:
    return path.partition(".")[0]


@dataclass
class Coverage:
    read: Counter[str] = field(default_factory=Counter)
    left: Counter[str] = field(default_factory=Counter)
    left_prose: Counter[str] = field(default_factory=Counter)
    """This counts the prose that a `--field` has left, unless it is a copy of what was read."""
    estimated: set[str] = field(default_factory=set)
    """These Parquet columns were not read, so their figures come from a sample."""
    _order: dict[str, None] = field(default_factory=dict)

    @property
    def paths(self) -> list[str]:
        """List the paths in the order that they have in the records."""
        return [path for path in self._order if path in self.read or path in self.left]

    def name_for(self, path: str) -> str:
        """Give the name that a path is counted under. The first call for a path gives it its place in the order."""
        if path not in self._order and len(self._order) >= MAX_PATHS:
            path = ANY_KEY
        self._order[path] = None
        return path

    def add(self, later: "Coverage") -> None:
        names = {path: self.name_for(path) for path in later._order}
        for own, more in ((self.read, later.read), (self.left, later.left), (self.left_prose, later.left_prose)):
            for path, characters in more.items():
                own[names[path]] += characters
        self.estimated |= {names[path] for path in later.estimated}

    def since(self, earlier: "Coverage") -> "Coverage":
        """Give what has been counted since that copy was made."""
        left = self.left - earlier.left
        left_prose, estimated = self.left_prose - earlier.left_prose, self.estimated & left.keys()
        return Coverage(self.read - earlier.read, left, left_prose, estimated, dict(self._order))

    def stored(self) -> list[Any]:
        return [self.read, self.left, self.left_prose, sorted(self.estimated), self._order]

    @classmethod
    def restored(cls, stored: list[Any]) -> "Coverage":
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
        """Give the value of `--field` that reads these paths."""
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


def _is_left(read: frozenset[str], path: str) -> bool:
    return path not in read or path == ROOT


class CoverageCounter:
    """This counts records many at a time, since one by one would slow all reading down."""

    def __init__(self, coverage: Coverage, field: str | None) -> None:
        self._coverage = coverage
        self._may_leave_prose = field is not None
        self._is_partial = field is not None and picks_items(field)
        """If so, a path that was read may have other values that were not."""
        self._records: defaultdict[frozenset[str], list[Any]] = defaultdict(list)
        """The key is the set of paths that were read."""
        self._parts: list[FieldText] = []
        self._strings: list[FieldText] = []
        self._plain: list[dict[str, Any]] = []
        self._count = self._size = 0

    def note_plain(self, record: dict[str, Any], size: int) -> None:
        """Note a record of which only `text` was read."""
        self._plain.append(record)
        self._size += size
        if self._size >= BATCH_CHARACTERS or len(self._plain) >= BATCH_RECORDS:
            self.flush()

    def note(self, record: Any, parts: list[FieldText]) -> None:
        """Note a record of which whole fields were read, or nothing."""
        self._records[frozenset([path for path, _ in parts])].append(record)
        self._taken(parts)

    def note_strings(self, strings: list[FieldText], parts: list[FieldText]) -> None:
        """Note a record that was searched string by string."""
        if not self._strings:
            self._place(strings)
        read = set(parts)
        self._strings += [part for part in strings if part not in read]
        self._taken(parts)

    def _taken(self, parts: list[FieldText]) -> None:
        self._parts += parts
        self._count += 1
        self._size += sum([len(text) for _, text in parts])
        if self._size >= BATCH_CHARACTERS or self._count >= BATCH_RECORDS:
            self.flush()

    def _place(self, strings: list[FieldText]) -> None:
        for path in dict.fromkeys(path for path, _ in strings):
            self._coverage.name_for(path)

    def _left(self) -> dict[str, list[str]]:
        left = defaultdict(list)
        for path, text in self._strings:
            left[path].append(text)
        for read, records in self._records.items():
            if not self._coverage.read.keys() >= read or not self._coverage.read:
                self._place(leaves(records[0]))
            for path, texts in columns(records, partial(_is_left, frozenset() if self._is_partial else read)):
                if self._is_partial and path in read:
                    taken = set(self._parts)
                    texts = [text for text in texts if (path, text) not in taken]
                if texts and (self._is_partial or path not in read):
                    left[path] += texts
        return left

    def _lost_prose(self, path: str, texts: list[str]) -> list[str]:
        from tokui.corpus.prose import is_prose, is_repetitive, is_sentence

        if is_prose(path, texts, is_label=is_repetitive(texts)):
            return texts
        return [text for text in texts if (len(text) > LONG_VALUE or text[-1] in _ENDS) and is_sentence(text)]

    def flush(self) -> None:
        coverage = self._coverage
        plain = [record[TEXT] for record in self._plain]
        if plain and (TEXT not in coverage.read or max(map(len, self._plain)) > 1):
            self._records[frozenset([TEXT])] += self._plain
        for path, texts in self._left().items():
            name = coverage.name_for(path)
            coverage.left[name] += sum(map(len, texts))
            if self._may_leave_prose and (prose := self._lost_prose(path, texts)):
                read = {*plain, *(text for _, text in self._parts)}
                if lost := sum([len(text) for text in prose if text not in read]):
                    coverage.left_prose[name] += lost
        if plain:
            coverage.read[coverage.name_for(TEXT)] += sum(map(len, plain))
        sizes: defaultdict[str, int] = defaultdict(int)
        for path, text in self._parts:
            sizes[path] += len(text)
        for path, size in sizes.items():
            coverage.read[coverage.name_for(path)] += size
        self._records.clear()
        self._parts, self._strings, self._plain = [], [], []
        self._count = self._size = 0
