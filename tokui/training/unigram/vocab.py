"""Make Unigram's tokenizer at each step. A million pieces are not listed again: views look them up in its table."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from tokui.core.i18n import tr
from tokui.tokenizer.definition import Model
from tokui.tokenizer.spelling import BYTE_TOKENS
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.tokenizer.vocab import KnownIds, ListedTokens, Vocabulary
from tokui.training.unigram.lattice import numbers_for
from tokui.training.unigram.phases import PhaseTable
from tokui.training.unigram.trie import NO_PIECE, Ints
from tokui.training.words import WordModel

NEVER_CHOSEN = -1000.0  # This score keeps text that spells `<0x41>` from being taken for that byte.


class _Spellings(Mapping[int, str]):
    def __init__(self, fixed: list[str], spelled: Sequence[str], pieces: Ints) -> None:
        self._fixed, self._spelled, self._pieces = fixed, spelled, pieces

    def __len__(self) -> int:
        return len(self._fixed) + len(self._pieces)

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self)))

    def __getitem__(self, token: int) -> str:
        if not 0 <= token < len(self):
            raise KeyError(token)
        first = len(self._fixed)
        return self._fixed[token] if token < first else self._spelled[self._pieces.item(token - first)]


class _Ids(Mapping[str, int]):
    def __init__(self, fixed: list[str], places: Mapping[str, int], pieces: Ints, spellings: _Spellings) -> None:
        self._fixed, self._places, self._spellings = (
            {text: token for token, text in enumerate(fixed)},
            places,
            spellings,
        )
        self._ranks = numbers_for(pieces, len(places))

    def __len__(self) -> int:
        return len(self._spellings)

    def __iter__(self) -> Iterator[str]:
        return iter(self._spellings.values())

    def __getitem__(self, text: str) -> int:
        if (piece := self._places.get(text)) is None or (rank := self._ranks.item(piece)) == NO_PIECE:
            return self._fixed[text]
        return len(self._fixed) + rank


def fixed_of(start: Tokenizer) -> list[str]:
    listed = start.vocabulary.listed
    return [listed.spelled(token) for token, score in enumerate(listed.scores) if score == NEVER_CHOSEN]


def tokenizer_of(start: Tokenizer, spelled: Sequence[str], places: Mapping[str, int], table: PhaseTable) -> Tokenizer:
    """`spelled` is in order of length."""
    fixed, pieces = fixed_of(start), table.members[table.by_id]
    spellings = _Spellings(fixed, spelled, pieces)
    index = KnownIds(_Ids(fixed, places, pieces, spellings), len(spelled[table.members[-1]]))
    scores = np.append(np.full(len(fixed), NEVER_CHOSEN), table.scores[table.by_id]).tolist()
    return start.grown(Vocabulary.of(replace(start.vocabulary.listed, entries=spellings, scores=scores, index=index)))


class UnigramModel(WordModel):
    @property
    def byte_tokens(self) -> tuple[str, ...]:
        return BYTE_TOKENS if self.recipe.level == "char" and not self.recipe.uses_unk else ()

    def start(self, alphabet: str) -> Tokenizer:
        """It only finds the symbols of a text, so they all score the same."""
        fixed, symbols, has_bytes = self.fixed_tokens, self.symbols(alphabet), bool(self.byte_tokens)
        pipeline = self.pipeline([], [{"type": "ByteFallback"}] if has_bytes else [])
        scores = [NEVER_CHOSEN] * len(fixed) + [0.0] * len(symbols)
        listed = ListedTokens(dict(enumerate([*fixed, *symbols])), pipeline.spelling(), self.frame.added, scores=scores)
        return replace(
            self.frame,
            name=tr("this Unigram"),
            model=Model.UNIGRAM,
            model_settings={"unk_id": fixed.index(self.unknown), "byte_fallback": has_bytes},
            pipeline=pipeline,
            vocabulary=Vocabulary.of(listed),
        )
