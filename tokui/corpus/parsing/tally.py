"""Enter records in the account, many at a time, since one by one would slow all reading down."""

from collections import defaultdict
from functools import partial
from typing import Any

from tokui.corpus.account import Account
from tokui.corpus.parsing.fields import picks_items
from tokui.corpus.paths import ROOT, Part, columns, leaves
from tokui.corpus.prose import is_prose, is_repetitive, is_sentence

TEXT = "text"
BATCH_RECORDS, BATCH_CHARACTERS = 256, 1 << 20
LONG_VALUE, _ENDS = 40, ".!?。！？"  # Where a field is no prose as a whole, only such values are looked at.


def _is_left(read: frozenset[str], path: str) -> bool:
    return path not in read or path == ROOT


class Tally:
    def __init__(self, account: Account, field: str | None) -> None:
        self._account = account
        self._may_leave_prose = field is not None
        self._is_partial = field is not None and picks_items(field)
        """Then a path that was read may have other values that were not."""
        self._records: defaultdict[frozenset[str], list[Any]] = defaultdict(list)
        """By the paths that were read."""
        self._parts: list[Part] = []
        self._strings: list[Part] = []
        self._plain: list[dict[str, Any]] = []
        self._count = self._size = 0

    def note_plain(self, record: dict[str, Any], size: int) -> None:
        """One of which only `text` was read."""
        self._plain.append(record)
        self._size += size
        if self._size >= BATCH_CHARACTERS or len(self._plain) >= BATCH_RECORDS:
            self.flush()

    def note(self, record: Any, parts: list[Part]) -> None:
        """One of which whole fields were read, or nothing."""
        self._records[frozenset([path for path, _ in parts])].append(record)
        self._taken(parts)

    def note_strings(self, strings: list[Part], parts: list[Part]) -> None:
        """One that was searched string by string."""
        if not self._strings:
            self._place(strings)
        read = set(parts)
        self._strings += [part for part in strings if part not in read]
        self._taken(parts)

    def _taken(self, parts: list[Part]) -> None:
        self._parts += parts
        self._count += 1
        self._size += sum([len(text) for _, text in parts])
        if self._size >= BATCH_CHARACTERS or self._count >= BATCH_RECORDS:
            self.flush()

    def _place(self, strings: list[Part]) -> None:
        for path in dict.fromkeys(path for path, _ in strings):
            self._account.name_for(path)

    def _left(self) -> dict[str, list[str]]:
        left = defaultdict(list)
        for path, text in self._strings:
            left[path].append(text)
        for read, records in self._records.items():
            if not self._account.read.keys() >= read or not self._account.read:
                self._place(leaves(records[0]))
            for path, texts in columns(records, partial(_is_left, frozenset() if self._is_partial else read)):
                if self._is_partial and path in read:
                    taken = set(self._parts)
                    texts = [text for text in texts if (path, text) not in taken]
                if texts and (self._is_partial or path not in read):
                    left[path] += texts
        return left

    def _lost_prose(self, path: str, texts: list[str]) -> list[str]:
        if is_prose(path, texts, is_label=is_repetitive(texts)):
            return texts
        return [text for text in texts if (len(text) > LONG_VALUE or text[-1] in _ENDS) and is_sentence(text)]

    def flush(self) -> None:
        account = self._account
        plain = [record[TEXT] for record in self._plain]
        if plain and (TEXT not in account.read or max(map(len, self._plain)) > 1):
            self._records[frozenset([TEXT])] += self._plain
        for path, texts in self._left().items():
            name = account.name_for(path)
            account.left[name] += sum(map(len, texts))
            if self._may_leave_prose and (prose := self._lost_prose(path, texts)):
                read = {*plain, *(text for _, text in self._parts)}
                if lost := sum([len(text) for text in prose if text not in read]):
                    account.left_prose[name] += lost
        if plain:
            account.read[account.name_for(TEXT)] += sum(map(len, plain))
        sizes: defaultdict[str, int] = defaultdict(int)
        for path, text in self._parts:
            sizes[path] += len(text)
        for path, size in sizes.items():
            account.read[account.name_for(path)] += size
        self._records.clear()
        self._parts, self._strings, self._plain = [], [], []
        self._count = self._size = 0
