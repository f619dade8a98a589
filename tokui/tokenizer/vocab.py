"""A vocabulary is the tokens that a file lists and those that training adds. Only this file works an id out."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import AnyStr, Literal, NamedTuple

from tokui.tokenizer.spelling import Spelling

_NEVER = 1 << 62


def _last_join(parts: list[AnyStr], rank_of: Callable[[AnyStr, AnyStr], int]) -> tuple[AnyStr, AnyStr] | None:
    """Replay BPE within one token, and give the two parts that are left at the end, if it gets that far.

    Joins within a token come in the same order whatever surrounds it, so that is the only way it is ever made.
    """
    ranks = list(map(rank_of, parts, parts[1:]))
    while len(parts) > 2:
        if (best := min(ranks)) == _NEVER:
            return None
        place = ranks.index(best)
        parts[place] += parts.pop(place + 1)
        del ranks[place]
        if place > 0:
            ranks[place - 1] = rank_of(parts[place - 1], parts[place])
        if place < len(ranks):
            ranks[place] = rank_of(parts[place], parts[place + 1])
    return (parts[0], parts[1]) if len(parts) == 2 and ranks[0] != _NEVER else None


TokenKind = Literal["text", "byte", "added", "special", "unknown"]
"""`byte` is `<0xNN>`, which stands in for a missing character. Added and special tokens are never split."""
Pair = tuple[int, int]
Span = tuple[int, int, int]
"""A span is an id, with the start and the end of its characters."""


class Token(NamedTuple):
    id: int
    data: bytes
    """These are the token's own bytes or, for an unknown token, the text that it stands for."""
    start: int
    end: int
    """The offsets are in characters. The tokens of one split character all span that character."""
    kind: Literal["text", "special", "unknown"] = "text"


class AddedToken(NamedTuple):
    """The fields are those of tokenizer.json."""

    id: int
    content: str
    single_word: bool = False
    lstrip: bool = False
    rstrip: bool = False
    normalized: bool = False
    special: bool = True


class KnownIds(NamedTuple):
    """A trainer knows this already of a million tokens, and it would be slow to work out at each step."""

    ids: Mapping[str, int]
    longest: int


@dataclass(frozen=True, eq=False, repr=False)
class ListedTokens:
    """It keeps a file's tokens as they were written, and works the rest out on demand, since a line needs little."""

    entries: Mapping[int, str | bytes]
    """These are the model's tokens by id, as `spelling` writes them or as their bytes. Ids may have gaps."""
    spelling: Spelling = field(default_factory=Spelling)
    added: tuple[AddedToken, ...] = ()
    merges: Sequence[Sequence[str]] = ()
    """Each merge is two spellings, or in older files one text with a space between them."""
    scores: Sequence[float] = ()
    """Unigram has a score for each id."""
    index: KnownIds | None = None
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

    def kind(self, token: int) -> TokenKind:
        if token in self._added:
            return "special" if self._added[token].special else "added"
        entry = self.entries.get(token)
        return "byte" if isinstance(entry, str) and self.spelling.is_byte_token(entry) else "text"

    def of_kind(self, kind: TokenKind) -> Iterator[int]:
        return (token for token in self.entries if self.kind(token) == kind)

    @cached_property
    def ids(self) -> Mapping[str, int]:
        return self.index.ids if self.index else {self.spelled(token): token for token in self.entries}

    @cached_property
    def longest(self) -> int:
        """No spelling of ordinary text is longer."""
        return self.index.longest if self.index else max(map(len, self.ids), default=0)

    def continues(self, token: int) -> bool:
        """Tell whether it has WordPiece's mark."""
        prefix = self.spelling.prefix
        if not prefix or token in self._added:
            return False
        return self.spelled(token).startswith(prefix) and self.spelled(token) != prefix

    def marked(self, token: int) -> bytes:
        return self.spelling.prefix.encode() + self.data(token) if self.continues(token) else self.data(token)

    @cached_property
    def text_ids(self) -> dict[bytes, int]:
        """It gives the id of each token that can be merged, by its bytes with any mark."""
        return {self.marked(token): token for token in self.of_kind("text")}

    @cached_property
    def alphabet(self) -> str:
        """These are the characters that are tokens, in order of id. Byte level has none."""
        if self.spelling.byte_level:
            return ""
        return "".join(text for text in map(self.spelled, sorted(self.of_kind("text"))) if len(text) == 1)

    def spelled_merges(self) -> list[list[str]]:
        return [merge.split(" ") if isinstance(merge, str) else list(merge) for merge in self.merges]

    def parts_of(self, token: int) -> Pair | None:
        """Give what a token is merged from.

        Tokens that are listed as bytes are tiktoken's, whose ids are their ranks.
        """
        entry = self.entries.get(token)
        if isinstance(entry, bytes):
            ranks, single = self.text_ids, [entry[place : place + 1] for place in range(len(entry))]
            halves = _last_join(single, lambda left, right: ranks.get(left + right, _NEVER))
            return halves and (ranks[halves[0]], ranks[halves[1]])
        if not (merges := self._merges_by_result.get(entry or "")):
            return None
        left, right = (len(merges) > 1 and _last_join(list(entry or ""), self._rank_of)) or merges[0]
        return self.ids[left], self.ids[right]

    def _rank_of(self, left: str, right: str) -> int:
        return self._merge_ranks.get((left, right), _NEVER)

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


@dataclass(eq=False)
class _Learned:
    """It holds what training added, in order. It only grows, so the vocabularies of all steps can share it."""

    pairs: list[Pair] = field(default_factory=list)
    data: list[bytes] = field(default_factory=list)
    marked: list[bytes] = field(default_factory=list)
    lengths: list[int] = field(default_factory=list)
    by_marked: dict[bytes, int] = field(default_factory=dict)
    by_pair: dict[Pair, int] = field(default_factory=dict)
    longest: int = 1


@dataclass(slots=True, unsafe_hash=True)  # It never changes. A frozen one would be slower to make, at every step.
class Vocabulary:
    """It has the listed tokens, and after the highest of their ids one token for each step of training."""

    listed: ListedTokens
    base_size: int
    size: int
    _learned: _Learned

    @classmethod
    def of(cls, listed: ListedTokens) -> "Vocabulary":
        return cls(listed, listed.size, listed.size, _Learned())

    def at(self, step: int) -> "Vocabulary":
        """Give the vocabulary at an earlier step, or at a later one that was reached from this one."""
        return Vocabulary(self.listed, self.base_size, self.base_size + step, self._learned)

    def extended(self, left: int, right: int) -> "Vocabulary":
        return self.extended_by([(left, right)])

    def extended_by(self, pairs: list[Pair]) -> "Vocabulary":
        learned, step = self._learned, self.step
        known = learned.pairs[step : step + len(pairs)]
        if known != pairs[: len(known)]:  # Another future: earlier snapshots keep the old one.
            return self._forked().extended_by(pairs)
        for token, pair in enumerate(pairs[len(known) :], self.size + len(known)):
            left, right = pair
            data = self.data(left) + self.data(right)
            marked = self.joined(left, right) if self.listed.spelling.prefix else data
            learned.data.append(data)
            learned.marked.append(marked)
            learned.lengths.append(self.length(left) + self.length(right))
            learned.pairs.append(pair)
            learned.by_marked[marked] = learned.by_pair[pair] = token
        learned.longest = max([learned.longest, *learned.lengths[step : step + len(pairs)]])
        return self.at(step + len(pairs))

    def _forked(self) -> "Vocabulary":
        old, pairs = self._learned, self.pairs
        data, marked, lengths = old.data[: self.step], old.marked[: self.step], old.lengths[: self.step]
        by_marked, by_pair = dict(zip(marked, self.learned, strict=True)), dict(zip(pairs, self.learned, strict=True))
        learned = _Learned(pairs, data, marked, lengths, by_marked, by_pair, old.longest)
        return Vocabulary(self.listed, self.base_size, self.size, learned)

    @property
    def longest(self) -> int:
        """No token has a greater `length`."""
        return self._learned.longest

    @property
    def step(self) -> int:
        return self.size - self.base_size

    @property
    def learned(self) -> range:
        return range(self.base_size, self.size)

    @property
    def pairs(self) -> list[Pair]:
        return self._learned.pairs[: self.step]

    def size_at(self, step: int) -> int:
        return self.base_size + step

    def step_at(self, size: int) -> int:
        return size - self.base_size

    def token_of(self, step: int) -> int:
        return self.base_size + step - 1

    def step_of(self, token: int) -> int | None:
        """A listed token has no step."""
        return token - self.base_size + 1 if token >= self.base_size else None

    def __contains__(self, token: int) -> bool:
        return self.base_size <= token < self.size or token in self.listed

    def data(self, token: int) -> bytes:
        return self._learned.data[token - self.base_size] if token >= self.base_size else self.listed.data(token)

    def marked(self, token: int) -> bytes:
        """Give a token's bytes, after ## if it continues a word in WordPiece. People see and name it so."""
        return self._learned.marked[token - self.base_size] if token >= self.base_size else self.listed.marked(token)

    def joined(self, left: int, right: int) -> bytes:
        """Give the `marked` bytes of the token that a pair would make."""
        return self.marked(left) + self.data(right)

    def kind(self, token: int) -> TokenKind:
        return "text" if token >= self.base_size else self.listed.kind(token)

    def spelled(self, token: int) -> str:
        """Spell a token as tokenizer.json does."""
        return self.listed.spelling.write(self.marked(token)) if token >= self.base_size else self.listed.spelled(token)

    def spellings(self) -> dict[int, str]:
        """Spell the model's tokens all at once, in the order of their ids."""
        listed = {token: self.listed.spelled(token) for token in sorted(self.listed.entries)}
        return listed | dict(
            enumerate(map(self.listed.spelling.write, self._learned.marked[: self.step]), self.base_size)
        )

    def length(self, token: int) -> int:
        """Count the listed tokens that a token is made of."""
        return self._learned.lengths[token - self.base_size] if token >= self.base_size else 1

    def parts(self, token: int) -> Pair | None:
        return self._learned.pairs[token - self.base_size] if token >= self.base_size else self.listed.parts_of(token)

    def find(self, data: bytes) -> int | None:
        """Give the token of ordinary text that has these `marked` bytes."""
        token = self._learned.by_marked.get(data, self.size)
        return token if token < self.size else self.listed.text_ids.get(data)

    def merged(self, left: int, right: int) -> int | None:
        """Give the learned token that this pair makes."""
        token = self._learned.by_pair.get((left, right), self.size)
        return token if token < self.size else None
