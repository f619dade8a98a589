"""The pieces of one step in the order in which they would go, with the cut line among them."""

from typing import NamedTuple

import numpy as np

from tokui.tokenizer.encoders.regrouping import best_splits
from tokui.tokenizer.value import Tokenizer
from tokui.training.unigram.choosing import Cut
from tokui.training.unigram.corpus import numbers_for
from tokui.training.unigram.phases import Kind, Table
from tokui.training.unigram.texts import Floats, Ints, Mask


class Standing(NamedTuple):
    token: int
    probability: float
    expected: float
    uses: int
    loss: float
    """Infinite for a symbol, and minus infinity for a piece that no best split uses."""
    fallback: tuple[int, ...]
    """Its text's best split without it."""
    stays: bool
    pinned: bool


class Standings:
    """A row is worked out when it is asked for, since there may be a million."""

    def __init__(
        self, tokenizer: Tokenizer, table: Table, losses: Floats, pinned: Mask, kind: Kind, cut: Cut, shown: Mask
    ) -> None:
        self._listed, self._table, self._losses, self._pinned = tokenizer.vocabulary.listed, table, losses, pinned
        self._ids = tokenizer.vocab_size - len(losses) + numbers_for(table.by_id, len(losses))
        self._stays = cut.stays
        worst_first = cut.ranking[::-1][shown[cut.ranking[::-1]]]
        self._places: Ints = worst_first[cut.stays[worst_first].argsort(kind="stable")]
        self.kind = kind
        """Whether the cut is a prune, by loss, or the finish, by score."""
        self.line = cut.line
        """The least loss or score that stays."""
        self.going = int(np.count_nonzero(~cut.stays[self._places]))
        """So many of the first rows are under the cut line."""

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, row: int) -> Standing:
        table, place = self._table, self._places.item(row)
        token = self._ids.item(place)
        splits = (split.tokens for split in best_splits(self._listed, self._listed.spelled(token), 2))
        fallback = next((tokens for tokens in splits if len(tokens) > 1), ())
        figures = float(np.exp(table.scores[place])), table.expected.item(place), table.uses.item(place)
        return Standing(
            token, *figures, self._losses.item(place), fallback, self._stays.item(place), self._pinned.item(place)
        )
