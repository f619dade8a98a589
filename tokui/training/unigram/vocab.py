"""A table as a tokenizer. A million pieces are not listed again at each step: these views look them up."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from tokui.tokenizer.initial import NEVER_CHOSEN
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.tokenizer.vocab import Index, Vocabulary
from tokui.training.unigram.lattice import numbers_for
from tokui.training.unigram.phases import Table
from tokui.training.unigram.trie import NO_PIECE, Ints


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


def tokenizer_of(start: Tokenizer, spelled: Sequence[str], places: Mapping[str, int], table: Table) -> Tokenizer:
    """`spelled` is in order of length."""
    fixed, pieces = fixed_of(start), table.members[table.by_id]
    spellings = _Spellings(fixed, spelled, pieces)
    index = Index(_Ids(fixed, places, pieces, spellings), len(spelled[table.members[-1]]))
    scores = np.append(np.full(len(fixed), NEVER_CHOSEN), table.scores[table.by_id]).tolist()
    return start.grown(Vocabulary.of(replace(start.vocabulary.listed, entries=spellings, scores=scores, index=index)))
