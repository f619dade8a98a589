"""The tokens of a tokenizer. Only this file works an id out."""

from dataclasses import dataclass, field

from tokui.tokenizer.listing import Listing
from tokui.tokenizer.tokens import Kind, Pair


@dataclass(eq=False)
class _Learned:
    """What training added, in order. It only grows, so the vocabularies of all steps can share it."""

    pairs: list[Pair] = field(default_factory=list)
    data: list[bytes] = field(default_factory=list)
    marked: list[bytes] = field(default_factory=list)
    lengths: list[int] = field(default_factory=list)
    by_marked: dict[bytes, int] = field(default_factory=dict)
    by_pair: dict[Pair, int] = field(default_factory=dict)
    longest: int = 1


@dataclass(slots=True, unsafe_hash=True)  # It never changes. A frozen one would be slower to make, at every step.
class Vocabulary:
    """The listed tokens, and after the highest of their ids one token for each step of training."""

    listed: Listing
    base_size: int
    size: int
    _learned: _Learned

    @classmethod
    def of(cls, listed: Listing) -> "Vocabulary":
        return cls(listed, listed.size, listed.size, _Learned())

    def at(self, step: int) -> "Vocabulary":
        """The vocabulary at an earlier step, or at a later one that was reached from this one."""
        return Vocabulary(self.listed, self.base_size, self.base_size + step, self._learned)

    def extended(self, left: int, right: int) -> "Vocabulary":
        return self.extended_by([(left, right)])

    def extended_by(self, pairs: list[Pair]) -> "Vocabulary":
        learned, step = self._learned, self.step
        known = learned.pairs[step : step + len(pairs)]
        if known != pairs[: len(known)]:  # Another future: earlier snapshots keep the old one.
            return self._forked().extended_by(pairs)
        for token, (left, right) in enumerate(pairs[len(known) :], self.size + len(known)):
            data = self.data(left) + self.data(right)
            marked = self.joined(left, right) if self.listed.spelling.prefix else data
            learned.data.append(data)
            learned.marked.append(marked)
            learned.lengths.append(self.length(left) + self.length(right))
            learned.pairs.append((left, right))
            learned.by_marked[marked] = learned.by_pair[left, right] = token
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
        """The merges that were learned."""
        return self._learned.pairs[: self.step]

    def size_at(self, step: int) -> int:
        return self.base_size + step

    def step_at(self, size: int) -> int:
        return size - self.base_size

    def token_of(self, step: int) -> int:
        return self.base_size + step - 1

    def step_of(self, token: int) -> int | None:
        """None for a listed token."""
        return token - self.base_size + 1 if token >= self.base_size else None

    def __contains__(self, token: int) -> bool:
        return self.base_size <= token < self.size or token in self.listed

    def data(self, token: int) -> bytes:
        return self._learned.data[token - self.base_size] if token >= self.base_size else self.listed.data(token)

    def marked(self, token: int) -> bytes:
        """Its bytes, after ## if it continues a word in WordPiece. That names a token, and is what people see."""
        return self._learned.marked[token - self.base_size] if token >= self.base_size else self.listed.marked(token)

    def joined(self, left: int, right: int) -> bytes:
        """The `marked` bytes of the token that a pair would make."""
        return self.marked(left) + self.data(right)

    def kind(self, token: int) -> Kind:
        return "text" if token >= self.base_size else self.listed.kind(token)

    def spelled(self, token: int) -> str:
        """As tokenizer.json writes it."""
        return self.listed.spelling.write(self.marked(token)) if token >= self.base_size else self.listed.spelled(token)

    def length(self, token: int) -> int:
        """In listed tokens."""
        return self._learned.lengths[token - self.base_size] if token >= self.base_size else 1

    def parts(self, token: int) -> Pair | None:
        return self._learned.pairs[token - self.base_size] if token >= self.base_size else self.listed.parts_of(token)

    def find(self, data: bytes) -> int | None:
        """The token of ordinary text that has these `marked` bytes."""
        token = self._learned.by_marked.get(data, self.size)
        return token if token < self.size else self.listed.text_ids.get(data)

    def merged(self, left: int, right: int) -> int | None:
        """The learned token that this pair makes."""
        token = self._learned.by_pair.get((left, right), self.size)
        return token if token < self.size else None
