"""The tokens that a file lists, or that a recipe starts from."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from tokui.tokenizer.replaying import NEVER, last_join
from tokui.tokenizer.spelling import Spelling
from tokui.tokenizer.tokens import AddedToken, Kind, Pair


class Index(NamedTuple):
    """What a trainer knows already of a million tokens, which would be slow to work out at each step."""

    ids: Mapping[str, int]
    longest: int


@dataclass(frozen=True, eq=False, repr=False)
class Listing:
    """It keeps them as they were written and works the rest out on demand, since encoding a line needs little of it."""

    entries: Mapping[int, str | bytes]
    """The model's tokens by id: as `spelling` writes them, or as their bytes. Ids may have gaps."""
    spelling: Spelling = field(default_factory=Spelling)
    added: tuple[AddedToken, ...] = ()
    merges: Sequence[Sequence[str]] = ()
    """In order. Each is two spellings, or in older files one text with a space between them."""
    scores: Sequence[float] = ()
    """By id, for Unigram."""
    index: Index | None = None
    _known_data: dict[int, bytes] = field(default_factory=dict, init=False)

    @cached_property
    def size(self) -> int:
        return max(max(self.entries, default=-1), max(self._added, default=-1)) + 1

    @cached_property
    def _added(self) -> dict[int, AddedToken]:
        return {token.id: token for token in self.added}

    def __contains__(self, token: int) -> bool:
        return token in self.entries or token in self._added

    def data(self, token: int) -> bytes:
        if token not in self._known_data:
            if token in self._added:
                data = self._added[token].content.encode()
            else:
                entry = self.entries[token]
                data = entry if isinstance(entry, bytes) else self.spelling.read(entry)
            self._known_data[token] = data
        return self._known_data[token]

    def spelled(self, token: int) -> str:
        entry = self.entries[token] if token in self.entries else self._added[token].content
        return entry if isinstance(entry, str) else self.spelling.write(entry)

    def kind(self, token: int) -> Kind:
        if token in self._added:
            return "special" if self._added[token].special else "added"
        entry = self.entries.get(token)
        return "byte" if isinstance(entry, str) and self.spelling.is_byte_token(entry) else "text"

    def of_kind(self, kind: Kind) -> Iterator[int]:
        return (token for token in self.entries if self.kind(token) == kind)

    @cached_property
    def ids(self) -> Mapping[str, int]:
        """By spelling."""
        return self.index.ids if self.index else {self.spelled(token): token for token in self.entries}

    @cached_property
    def longest(self) -> int:
        """No spelling of ordinary text is longer."""
        return self.index.longest if self.index else max(map(len, self.ids), default=0)

    def continues(self, token: int) -> bool:
        """Whether it has WordPiece's mark."""
        prefix = self.spelling.prefix
        if not prefix or token in self._added:
            return False
        return self.spelled(token).startswith(prefix) and self.spelled(token) != prefix

    def marked(self, token: int) -> bytes:
        return self.spelling.prefix.encode() + self.data(token) if self.continues(token) else self.data(token)

    @cached_property
    def text_ids(self) -> dict[bytes, int]:
        """By bytes, with any mark, of the tokens that can be merged."""
        return {self.marked(token): token for token in self.of_kind("text")}

    @cached_property
    def alphabet(self) -> str:
        """The characters that are tokens, in order of id. Byte level has none."""
        if self.spelling.byte_level:
            return ""
        return "".join(text for text in map(self.spelled, sorted(self.of_kind("text"))) if len(text) == 1)

    def spelled_merges(self) -> list[list[str]]:
        return [merge.split(" ") if isinstance(merge, str) else list(merge) for merge in self.merges]

    def parts_of(self, token: int) -> Pair | None:
        """What a token is merged from. Tokens that are listed as bytes are tiktoken's, whose ids are their ranks."""
        entry = self.entries.get(token)
        if isinstance(entry, bytes):
            ranks, single = self.text_ids, [entry[place : place + 1] for place in range(len(entry))]
            halves = last_join(single, lambda left, right: ranks.get(left + right, NEVER))
            return halves and (ranks[halves[0]], ranks[halves[1]])
        if not (merges := self._merges_by_result.get(entry or "")):
            return None
        left, right = (len(merges) > 1 and last_join(list(entry or ""), self._rank_of)) or merges[0]
        return self.ids[left], self.ids[right]

    def _rank_of(self, left: str, right: str) -> int:
        return self._merge_ranks.get((left, right), NEVER)

    @cached_property
    def _merge_ranks(self) -> dict[tuple[str, str], int]:
        return {(left, right): rank for rank, (left, right) in enumerate(self.spelled_merges())}

    @cached_property
    def _merges_by_result(self) -> dict[str, list[tuple[str, str]]]:
        """A file that was converted from another format lists every way to cut a token in two."""
        found: dict[str, list[tuple[str, str]]] = {}
        for left, right in self._merge_ranks:
            found.setdefault(left + right.removeprefix(self.spelling.prefix), []).append((left, right))
        return found
