"""The tokens at one step of training."""

import re
from dataclasses import dataclass, field

from tokui.core.errors import TokuiError
from tokui.tokenizer.pipeline import BYTE_ORDER, BYTES_OF_STAND_INS, in_stand_ins
from tokui.tokenizer.recipe import UNKNOWN, WORD_END, Recipe

Pair = tuple[int, int]
_WORD_END = WORD_END.encode()
# Hugging Face's decoder reads any of these as a byte.
_BYTE_TOKEN = re.compile(rb"<0x[0-9a-fA-F+][0-9a-fA-F]>")


@dataclass
class _Table:
    """Only grows, so the vocabularies of all steps can share it."""

    data: list[bytes]
    lengths: list[int]
    ids: dict[bytes, int]
    pairs: list[Pair] = field(default_factory=list)
    merged: dict[Pair, int] = field(default_factory=dict)

    def append(self, left: int, right: int) -> None:
        token, data = len(self.data), self.data[left] + self.data[right]
        self.data.append(data)
        self.lengths.append(self.lengths[left] + self.lengths[right])
        self.pairs.append((left, right))
        self.ids[data] = self.merged[left, right] = token


def check_specials(recipe: Recipe) -> None:
    """Refuse a special token that the exported files could not tell from another token."""
    for special in recipe.specials:
        if recipe.level == "byte":
            all_stand_ins = all(ord(character) in BYTES_OF_STAND_INS for character in special)
            clashes = all_stand_ins and (len(special) == 1 or not special.isascii())
        else:
            clashes = _BYTE_TOKEN.fullmatch(special.encode()) is not None
        if clashes or (recipe.ends_words and WORD_END in special):
            raise TokuiError(f"--special {special!r} is spelled like an ordinary token. Use a name such as '<|name|>'.")


@dataclass(frozen=True, slots=True)
class Vocabulary:
    """Ids run: specials, fallback bytes, the alphabet, `</w>`, then one token for each merge."""

    recipe: Recipe
    alphabet: str
    first_symbol: int
    base_size: int
    size: int
    _table: _Table

    @classmethod
    def start(cls, recipe: Recipe, alphabet: str) -> "Vocabulary":
        fixed = [special.encode() for special in recipe.specials]
        if recipe.level == "byte":
            symbols = [bytes([byte]) for byte in BYTE_ORDER]
        else:
            fixed += [] if recipe.uses_unk else [bytes([byte]) for byte in range(256)]
            symbols = [character.encode() for character in alphabet]
        symbols += [_WORD_END] * recipe.ends_words
        size = len(fixed) + len(symbols)
        table = _Table(fixed + symbols, [1] * size, {data: token for token, data in enumerate(symbols, len(fixed))})
        return cls(recipe, alphabet, len(fixed), size, size, table)

    def at(self, step: int) -> "Vocabulary":
        """The vocabulary at an earlier step, or at a later one that was reached from this one."""
        size = self.base_size + step
        return Vocabulary(self.recipe, self.alphabet, self.first_symbol, self.base_size, size, self._table)

    def extended(self, left: int, right: int) -> "Vocabulary":
        table = self._table
        if len(table.data) == self.size:
            table.append(left, right)
        elif table.pairs[self.step] != (left, right):  # Another future: earlier snapshots keep the old table.
            fork = Vocabulary.start(self.recipe, self.alphabet)
            for pair in (*self.pairs, (left, right)):
                fork._table.append(*pair)
            return fork.at(self.step + 1)
        return self.at(self.step + 1)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Vocabulary) and self._table is other._table and self.size == other.size

    def __hash__(self) -> int:
        return hash((id(self._table), self.size))

    @property
    def step(self) -> int:
        return self.size - self.base_size

    @property
    def pairs(self) -> list[Pair]:
        return self._table.pairs[: self.step]

    @property
    def unknown_id(self) -> int | None:
        return self.recipe.specials.index(UNKNOWN) if self.recipe.uses_unk else None

    def data(self, token: int) -> bytes:
        return self._table.data[token]

    def length(self, token: int) -> int:
        """In base symbols."""
        return self._table.lengths[token]

    def parts(self, token: int) -> Pair | None:
        return self._table.pairs[token - self.base_size] if token >= self.base_size else None

    def find(self, data: bytes) -> int | None:
        """The symbol or merged token with these bytes."""
        token = self._table.ids.get(data, self.size)
        return token if token < self.size else None

    def merged(self, left: int, right: int) -> int | None:
        token = self._table.merged.get((left, right), self.size)
        return token if token < self.size else None

    def is_special(self, token: int) -> bool:
        return token < len(self.recipe.specials)

    def is_fallback(self, token: int) -> bool:
        return len(self.recipe.specials) <= token < self.first_symbol

    def spelling(self, token: int) -> str:
        """As the exported files write it."""
        data = self.data(token)
        if self.is_fallback(token):
            return f"<0x{data[0]:02X}>"
        return in_stand_ins(data) if self.recipe.level == "byte" and not self.is_special(token) else data.decode()

    def objection(self, left: int, right: int) -> str | None:
        """Why the recipe rules this merge out, if it does."""
        recipe, data = self.recipe, self.data(left) + self.data(right)
        if recipe.max_token_length and self.length(left) + self.length(right) > recipe.max_token_length:
            return f"it would be longer than --max-token-length {recipe.max_token_length}"
        if data in self._table.data[: len(recipe.specials)]:
            return "it would spell a special token"
        if recipe.level == "char" and _BYTE_TOKEN.fullmatch(data.removesuffix(_WORD_END)):
            return "it would spell a byte token"
        if recipe.ends_words and data.count(_WORD_END) > self.data(right).endswith(_WORD_END):
            return f"it would spell {WORD_END}"
        return None
