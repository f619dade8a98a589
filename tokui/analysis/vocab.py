"""Treat a vocabulary as a table that can be sorted, filtered for likely junk, and summed up by script and length."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tokui.core.i18n import tr, tr_n, translatable
from tokui.core.progress import Monitor
from tokui.core.regexes import Search, TokenSearch, compiled
from tokui.core.text import CONTINUATION_BYTES, is_partial, token_data
from tokui.corpus.spool import END, Spool
from tokui.tokenizer.definition import Model
from tokui.tokenizer.pipeline import WORD_END
from tokui.tokenizer.pretrained import unreachable
from tokui.tokenizer.scripts import ScriptNames, holds_character_of
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.training.trainer import Snapshot

if TYPE_CHECKING:  # It is slow to import.
    from tokui.analysis.under_trained import RowScores

STRETCHES, STRETCH_BYTES = 200, 20_000
"""A larger corpus is read at this many evenly spaced places, since encoding all of a gigabyte takes minutes."""
TEXTS_AT_ONCE = 200
_EDGE = -1

LONG = 16  # In characters. A Han character counts twice, since it says about as much as a syllable.
UNSPACED_SCRIPTS = "han,thai,lao,khmer,myanmar"
"""These have no spaces, so a word is a whole clause. In other scripts, a token from one word is as it should be.

A Japanese clause has Han in it, and a token of kana alone is a word.
"""
SHORTEST_CLAUSE = 4
_TOKENS_PER_CHECK = 4096

SCRIPTS = (
    *("latin", "han", "hiragana", "katakana", "hangul", "cyrillic", "greek", "arabic", "hebrew", "devanagari"),
    *("bengali", "tamil", "telugu", "thai", "khmer", "myanmar", "tibetan", "armenian", "georgian", "ethiopic"),
)
LONG_CHARACTERS = 10
_LETTERS = "|".join([*(rf"(?P<{name}>\p{{Script={name}}}+)" for name in SCRIPTS), r"(?P<other>(?!\p{Common})\p{L})"])
Neighbours = tuple[int | None, int | None, int]
"""These are the token before, the token after, and how often. None is an edge."""


class TokenUsage:
    """This counts how a tokenizer that is not being trained cuts the loaded corpus."""

    def __init__(self, tokenizer: Tokenizer, spool: Spool, monitor: Monitor) -> None:
        self.tokenizer, self.spool = tokenizer, spool
        texts, edge = spool.excerpts(STRETCHES, STRETCH_BYTES), np.array([_EDGE], np.int32)
        parts = [edge]
        for first in range(0, len(texts), TEXTS_AT_ONCE):
            monitor.check()
            for ids in tokenizer.encode_many(texts[first : first + TEXTS_AT_ONCE]):
                parts += [np.asarray(ids, np.int32), edge]
        self._ids = np.concatenate(parts)

    @property
    def sample_bytes(self) -> int | None:
        """This is None if the whole corpus was counted."""
        return STRETCHES * STRETCH_BYTES if self.spool.size > STRETCHES * STRETCH_BYTES else None

    @cached_property
    def counts(self) -> list[int]:
        return np.bincount(self._ids[self._ids != _EDGE], minlength=self.tokenizer.vocab_size).tolist()

    def contexts(self, token: int, limit: int) -> list[Neighbours]:
        places = np.flatnonzero(self._ids == token)
        sides = np.stack((self._ids[places - 1], self._ids[places + 1]), axis=1)
        pairs, counts = np.unique(sides, axis=0, return_counts=True)
        commonest = np.argsort(-counts, kind="stable")[:limit]
        return [
            (None if before == _EDGE else before, None if after == _EDGE else after, count)
            for (before, after), count in zip(pairs[commonest].tolist(), counts[commonest].tolist(), strict=True)
        ]


class JunkFlag(Enum):
    """Each flag is a sign that a token is junk. Its value is its name in JSON."""

    UNUSED = "unused"
    PARTIAL = "partial"
    LONG = "long"
    ONE_WORD = "one_piece"
    UNREACHABLE = "unreachable"
    UNDER_TRAINED = "under_trained"

    @property
    def label(self) -> str:
        return tr(_FLAG_LABELS[self])

    @property
    def explanation(self) -> str:
        return tr(_FLAG_EXPLANATIONS[self], length=LONG, han=LONG // 2)


_FLAG_LABELS = {
    JunkFlag.UNUSED: translatable("unused"),
    JunkFlag.PARTIAL: translatable("partial"),
    JunkFlag.LONG: translatable("long"),
    JunkFlag.ONE_WORD: translatable("1 word"),
    JunkFlag.UNREACHABLE: translatable("unreachable"),
    JunkFlag.UNDER_TRAINED: translatable("under-trained"),
}
_FLAG_EXPLANATIONS = {
    JunkFlag.UNUSED: translatable("unused: other tokens took every occurrence"),
    JunkFlag.PARTIAL: translatable("partial: joins part of a character to other text"),
    JunkFlag.LONG: translatable("long: {length} characters or more, or {han} Chinese ones"),
    JunkFlag.ONE_WORD: translatable("1 word: learned from one clause, repeated"),
    JunkFlag.UNREACHABLE: translatable("unreachable: no text is ever merged into it"),
    JunkFlag.UNDER_TRAINED: translatable("under-trained: its row is like the unused ones"),
}
_GUESSES = tuple(flag for flag in JunkFlag if flag is not JunkFlag.UNDER_TRAINED)
_FROM_WEIGHTS = (JunkFlag.UNDER_TRAINED, JunkFlag.UNREACHABLE)


class SortOrder(Enum):
    NEWEST = auto()
    ID = auto()
    COMMONEST = auto()
    RAREST = auto()
    LONGEST = auto()
    LEAST_TRAINED = auto()

    @property
    def label(self) -> str:
        return tr(_SORT_LABELS[self])


_SORT_LABELS = {
    SortOrder.NEWEST: translatable("newest first"),
    SortOrder.ID: translatable("by id"),
    SortOrder.COMMONEST: translatable("commonest first"),
    SortOrder.RAREST: translatable("rarest first"),
    SortOrder.LONGEST: translatable("longest first"),
    SortOrder.LEAST_TRAINED: translatable("least trained first"),
}


class VocabColumn(Enum):
    ID = auto()
    TEXT = auto()
    BYTES = auto()
    ORIGIN = auto()
    """This is the score of a token's row where there are weights. Otherwise it is its step, or its score in Unigram."""
    COUNT = auto()
    FLAGS = auto()


@dataclass(frozen=True)
class VocabQuery:
    text: str = ""
    """This is a part of a token, or its id."""
    flag: JunkFlag | None = None
    sort: SortOrder = SortOrder.NEWEST
    pattern: str | None = None
    """It is matched as --ban-regex is."""
    script: str | None = None
    pattern_flag: str = "re:"
    """Messages name the pattern by this flag."""
    column: VocabColumn | None = None
    """It takes the place of `sort`."""
    is_descending: bool = False

    @property
    def narrows(self) -> bool:
        return bool(self.text or self.flag or self.pattern or self.script)

    def typed(self, text: str) -> "VocabQuery":
        """Apply the filter that a person typed. A bad pattern or script raises TokuiError."""
        plain = replace(self, text="", pattern=None, script=None)
        if text.startswith("re:"):
            pattern = text.removeprefix("re:")
            Search(pattern, "re:")
            return replace(plain, pattern=pattern or None)
        if text.startswith("script:"):
            return replace(plain, script=ScriptNames().checked(text.removeprefix("script:"), "script:"))
        return replace(plain, text=text)

    @property
    def wanted_id(self) -> int | None:
        is_id = self.text.isascii() and self.text.isdigit() and len(self.text) < 10
        return int(self.text) if is_id else None

    @property
    def wanted_data(self) -> bytes:
        return token_data(self.text.replace("␣", " "))


def is_learned(tokenizer: Tokenizer, token: int) -> bool:
    """Say whether the run that is training the tokenizer has made the token out of several symbols."""
    vocabulary = tokenizer.vocabulary
    if tokenizer.model is Model.UNIGRAM:
        return token in vocabulary and vocabulary.kind(token) == "text" and len(vocabulary.spelled(token)) > 1
    return token >= vocabulary.base_size


def _is_within_a_character(data: bytes) -> bool:
    """At byte level, one character and the fragments on the way to it are needed, with or without a space before."""
    own = data.removeprefix(b" ")
    return not own.isascii() and not own[1:].strip(CONTINUATION_BYTES)


def _stray_fragments(tokenizer: Tokenizer) -> set[int]:
    """Find the tokens that join part of a character to other text, and that lie within no token of whole characters."""
    if not tokenizer.pipeline.is_byte_level:
        return set()
    each = ((token, tokenizer.token_bytes(token) or b"") for token in range(tokenizer.vocab_size))
    beyond_ascii = {token: data for token, data in each if not data.isascii()}
    partial = {token: data for token, data in beyond_ascii.items() if is_partial(data)}
    whole = END.join(data for token, data in beyond_ascii.items() if token not in partial)
    return {token for token, data in partial.items() if not _is_within_a_character(data) and data not in whole}


def _until_cancelled(tokens: Iterable[int], monitor: Monitor) -> Iterator[int]:
    for done, token in enumerate(tokens):
        if done % _TOKENS_PER_CHECK == 0:
            monitor.check()
        yield token


class VocabTable:
    """Steps are known only with the `run` that made the tokens. Counts come from that, or from `usage`.

    Making one and `select` go through the whole vocabulary. The other methods look at one token.
    """

    def __init__(
        self,
        tokenizer: Tokenizer,
        run: Snapshot | None = None,
        usage: TokenUsage | None = None,
        row_scores: "RowScores | None" = None,
    ) -> None:
        self.tokenizer, self.run, self.usage, self.row_scores = tokenizer, run, usage, row_scores
        self._under_trained = frozenset(row_scores.under_trained if row_scores else ())
        self._counts = run.token_counts if run else usage.counts if usage else None
        self._unreachable, self._stray = unreachable(tokenizer), _stray_fragments(tokenizer)
        # The first call indexes the merges, which a pane must not wait for.
        self.parts(tokenizer.vocabulary.size_at(0) - 1)

    def data(self, token: int) -> bytes:
        return self.tokenizer.token_bytes(token) or b""

    def marked(self, token: int) -> bytes:
        """Return the token's bytes, with WordPiece's ## where it has one."""
        vocabulary = self.tokenizer.vocabulary
        return vocabulary.marked(token) if vocabulary.listed.spelling.prefix else self.data(token)

    @property
    def has_scores(self) -> bool:
        return self.tokenizer.model is Model.UNIGRAM

    def score(self, token: int) -> float | None:
        """Return the log of the probability of a Unigram piece, and None for any other token."""
        listed = self.tokenizer.vocabulary.listed
        is_piece = self.has_scores and token < len(listed.scores) and listed.kind(token) == "text"
        return listed.scores[token] if is_piece else None

    def row_score(self, token: int) -> float | None:
        return self.row_scores.score(token) if self.row_scores else None

    @property
    def known_flags(self) -> tuple[JunkFlag, ...]:
        """A model's rows show which tokens are junk, so with those nothing is guessed."""
        return _FROM_WEIGHTS if self.row_scores else _GUESSES

    @property
    def orders(self) -> list[SortOrder]:
        return [order for order in SortOrder if self.row_scores or order is not SortOrder.LEAST_TRAINED]

    def is_learned(self, token: int) -> bool:
        return self.run is not None and is_learned(self.run.tokenizer, token)

    def count(self, token: int) -> int | None:
        return self._counts[token] if self._counts else None

    def step(self, token: int) -> int | None:
        return self.run.step_of(token) if self.run else None

    def parts(self, token: int) -> tuple[int, int] | None:
        return self.tokenizer.vocabulary.parts(token)

    def has_flag(self, token: int, flag: JunkFlag) -> bool:
        if flag is JunkFlag.UNDER_TRAINED:
            return token in self._under_trained
        if flag is JunkFlag.PARTIAL:
            return token in self._stray
        if flag is JunkFlag.LONG:
            text = self.data(token).decode(errors="ignore")
            return len(text) + len(compiled(r"\p{Han}").findall(text)) >= LONG
        if flag is JunkFlag.UNREACHABLE:
            return token in self._unreachable
        data = self.data(token)
        is_needed = _is_within_a_character(data) or (is_partial(data) and token not in self._stray)
        if is_needed or not self.is_learned(token):
            return False
        if flag is JunkFlag.UNUSED:
            return self.count(token) == 0
        step = self.step(token)
        if step is None or self.run is None or not self.run.history[step - 1].one_word:
            return False
        return len(data.decode(errors="ignore")) >= SHORTEST_CLAUSE and holds_character_of(data, UNSPACED_SCRIPTS)

    def flags(self, token: int) -> list[JunkFlag]:
        return [flag for flag in self.known_flags if self.has_flag(token, flag)]

    def select(self, query: VocabQuery, monitor: Monitor) -> "VocabListing":
        """List the tokens that match, in order. The one whose id or whole text was asked for comes first."""
        wanted_id, wanted_data = query.wanted_id, query.wanted_data
        tokens = _until_cancelled(range(self.tokenizer.vocab_size), monitor)
        if self.run is None:  # Some published vocabularies have gaps.
            tokens = (token for token in tokens if self.tokenizer.token_bytes(token) is not None)
        if query.text:
            tokens = (token for token in tokens if token == wanted_id or wanted_data in self.marked(token))
        if query.pattern:
            search = TokenSearch(query.pattern, query.pattern_flag)
            tokens = (token for token in tokens if search.matches(self.data(token)))
        if script := query.script:
            tokens = (token for token in tokens if holds_character_of(self.data(token), script))
        if flag := query.flag:
            tokens = (token for token in tokens if self.has_flag(token, flag))
        found = list(tokens)
        if query.column:
            value = self._value_in(query.column)
            values = {token: value(token) for token in _until_cancelled(found, monitor)}
            blank = [token for token in found if values[token] is None]
            known = (token for token in found if values[token] is not None)
            return VocabListing(
                self, query, (*sorted(known, key=values.__getitem__, reverse=query.is_descending), *blank)
            )
        self._sort(found, query.sort)
        if query.text:
            monitor.check()
            found.sort(key=lambda token: (token != wanted_id, self.marked(token) != wanted_data))
        return VocabListing(self, query, tuple(found))

    def _value_in(self, column: VocabColumn) -> Callable[[int], Any]:
        """The bytes sort by their number, since by their values they are in the order of the text."""
        values: dict[VocabColumn, Callable[[int], Any]] = {
            VocabColumn.ID: int,
            VocabColumn.TEXT: self.marked,
            VocabColumn.BYTES: lambda token: len(self.data(token)),
            VocabColumn.ORIGIN: self.row_score if self.row_scores else self.score if self.has_scores else self.step,
            VocabColumn.COUNT: self.count,
            VocabColumn.FLAGS: lambda token: [flag.value for flag in self.flags(token)] or None,
        }
        return values[column]

    def _sort(self, tokens: list[int], sort: SortOrder) -> None:
        """The tokens come in the order of their ids."""
        if sort is SortOrder.NEWEST and self.has_scores:
            tokens.sort(key=lambda token: math.inf if (score := self.score(token)) is None else -score)
        elif sort is SortOrder.NEWEST:
            tokens.reverse()
        elif sort is SortOrder.LEAST_TRAINED:
            tokens.sort(key=lambda token: math.inf if (score := self.row_score(token)) is None else score)
        elif sort is SortOrder.LONGEST:
            tokens.sort(key=lambda token: -len(self.data(token)))
        elif sort is not SortOrder.ID and self._counts:
            tokens.sort(key=self._counts.__getitem__, reverse=sort is SortOrder.COMMONEST)


@dataclass(frozen=True, eq=False)
class VocabListing:
    table: VocabTable
    query: VocabQuery
    tokens: tuple[int, ...]

    @property
    def order(self) -> str:
        """Unigram's pieces are all of one age, so there the likeliest stand in for the newest."""
        is_by_score = self.query.sort is SortOrder.NEWEST and self.table.has_scores
        return tr("likeliest first") if is_by_score else self.query.sort.label


def size_label(tokenizer: Tokenizer, listed: int, is_whole: bool) -> str:
    """A vocabulary has one size, the rows that a model needs for it, even where some of its ids have no token."""
    if is_whole and (vacant := tokenizer.vocab_size - listed):
        return tr("{size:,} ids ({vacant:,} vacant)", size=tokenizer.vocab_size, vacant=vacant)
    return tr_n("{count:,} token", "{count:,} tokens", listed)


class VocabEntry(NamedTuple):
    """An id has its meaning only in one table, so an entry holds both."""

    table: VocabTable
    token: int


class Makeup(NamedTuple):
    scripts: dict[str, int]
    """The largest script comes first. Each token counts once."""
    lengths: dict[int, int]
    """This counts the tokens that are whole text by their characters. `LONG_CHARACTERS` stands for that or more."""


def _script_of(text: str) -> str:
    names = {found.lastgroup for found in compiled(_LETTERS).finditer(text)}
    if names:
        return names.pop() if len(names) == 1 else "mixed"
    if not text.strip():
        return "spaces"
    return "digits" if text.strip().isnumeric() else "signs"


def makeup_of(tokenizer: Tokenizer, tokens: Sequence[int]) -> Makeup:
    scripts: Counter[str] = Counter()
    lengths: Counter[int] = Counter()
    for token in tokens:
        kind, data = tokenizer.vocabulary.kind(token), tokenizer.token_bytes(token) or b""
        if kind in ("special", "added"):
            scripts["added"] += 1
        elif kind == "byte" or is_partial(data):
            scripts["bytes"] += 1
        else:
            text = data.decode().replace(WORD_END, " ") if tokenizer.pipeline.ends_words else data.decode()
            scripts[_script_of(text)] += 1
            lengths[min(len(text), LONG_CHARACTERS)] += 1
    return Makeup(dict(scripts.most_common()), dict(sorted(lengths.items())))
