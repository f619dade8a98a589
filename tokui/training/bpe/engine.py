"""The merge engine: it counts the pairs of a corpus, merges them, and takes merges back.

It speaks in token ids, and each merge takes the next id. All that makes it fast is hidden in `arrays/`. Its words
may be of several languages, each of which then has counts of its own.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Literal

import numpy as np

from tokui.core.progress import Monitor
from tokui.core.text import token_text
from tokui.tokenizer.vocab import Pair, Vocabulary
from tokui.training.bpe.arrays import packing
from tokui.training.bpe.arrays.batches import PairBatch, merge_batch
from tokui.training.bpe.arrays.bound import MergesLeft
from tokui.training.bpe.arrays.cells import ABSENT, CellArray, EncodedWords, Sites
from tokui.training.bpe.arrays.languages import LanguageCounts, merge_in_turns
from tokui.training.bpe.arrays.likelihood import LikelihoodRanking
from tokui.training.bpe.arrays.pairs import EDGE, Ints, PairTable, symbol_of, token_of
from tokui.training.bpe.arrays.ranking import CountRanking, PairRanking, best_allowed
from tokui.training.merges import Allows, AllowsAfter, Context, Merge, PairCount, Turns

Order = Literal["count", "count_then_shortest", "likelihood"]
"""It decides which pair is best. What it leaves equal goes by the lower ids."""
CONTEXT_BLOCK = 1 << 20


def _rows_spelling(table: PairTable, vocabulary: Vocabulary, needle: bytes) -> Ints:
    """Give the pairs whose joined bytes hold `needle`: within one token, or across the seam."""
    spellings = [vocabulary.data(token) if token in vocabulary else b"" for token in range(vocabulary.size)]
    rows = np.flatnonzero(table.counts[: table.size] > 0)
    left, right = map(token_of, table.pairs(rows))
    holds = np.array([needle in data for data in spellings])
    found = holds[left] | holds[right]
    for cut in range(1, len(needle)):
        ends = np.array([data.endswith(needle[:cut]) for data in spellings])
        if ends.any():
            found |= ends[left] & np.array([data.startswith(needle[cut:]) for data in spellings])[right]
    return rows[found]


class MergeEngine:
    def __init__(self, words: EncodedWords, monitor: Monitor) -> None:
        self.start_counts = tuple(words.token_counts)
        """The corpus holds each token so often before any merge."""
        self._array = CellArray(words, monitor)
        self._table = self._array.table
        self._languages = LanguageCounts(self._array, words) if words.language_lengths else None
        self._ranking: PairRanking | None = None
        self._language_rankings: list[CountRanking] = []
        self._merges_left = MergesLeft(self._array)

    def rank_by(self, order: Order, least_count: int, allows: Allows) -> None:
        """Say which pairs are best. An engine that only repeats known merges needs no order."""
        if order == "likelihood":
            self._ranking = LikelihoodRanking(self._array, self.start_counts, least_count, allows)
        else:
            by_count = partial(CountRanking, self._array, order == "count_then_shortest", allows)
            self._ranking = by_count()
            languages = range(len(self._languages.counts) if self._languages else 0)
            self._language_rankings = [by_count(partial(self._counts, language)) for language in languages]

    def _ranked(self, language: int | None) -> PairRanking:
        assert self._ranking is not None
        return self._ranking if language is None else self._language_rankings[language]

    @property
    def _rankings(self) -> list[PairRanking]:
        return [self._ranking, *self._language_rankings] if self._ranking else []

    def _add_born(self, first_born: int) -> None:
        for ranking in self._rankings:
            ranking.add_born(first_born)

    @property
    def _by_language(self) -> LanguageCounts:
        assert self._languages is not None
        return self._languages

    def _counts(self, language: int | None) -> Ints:
        return self._table.counts if language is None else self._by_language.counts[language]

    @property
    def language_lengths(self) -> Sequence[tuple[int, ...]]:
        """Each language has so many tokens before the first merge, and after each."""
        return self._by_language.lengths

    def language_counts(self, pair: Pair) -> list[int] | None:
        """Give the pair's count in each language, unless it occurs in none."""
        row = self._row(pair)
        return None if row is None else self._by_language.counts[:, row].tolist()

    def rules_changed(self, *, allows_more: bool) -> None:
        """Call this after `allows` has changed its mind, since the engine remembers its answers."""
        for ranking in self._rankings:
            if allows_more:
                ranking.forget_refusals()
            else:
                ranking.forget_best()

    def _row(self, pair: Pair) -> int | None:
        left, right = symbol_of(pair[0]), symbol_of(pair[1])
        is_known = EDGE < left < self._array.symbols and EDGE < right < self._array.symbols
        return self._table.find(left, right) if is_known else None

    def count(self, pair: Pair) -> int:
        row = self._row(pair)
        return 0 if row is None else self._table.counts.item(row)

    def best(self, language: int | None = None) -> tuple[Pair, int] | None:
        """Give the best allowed pair of the corpus or of one language, with its count, if any pair is left."""
        rows = self._ranked(language).top(1)
        return (self._table.tokens(rows[0]), self._counts(language).item(rows[0])) if rows else None

    def merge_best(self, most: int, least_count: int, allows_after: AllowsAfter) -> list[Merge]:
        """Merge the best pair. Up to `most` go at once, where that gives what single steps would."""
        merges = self._ranked(None).merge_best(most, least_count, allows_after)
        for ranking in self._language_rankings:
            ranking.reset()
        return merges

    def merge_in_turns(self, turns: Turns, most: int, least_count: int, allows_after: AllowsAfter) -> list[Merge]:
        """Do as `merge_best` does, but take each pair from the language whose turn it is."""
        first_born, rankings = self._table.size, self._language_rankings
        merges = merge_in_turns(self._array, self._by_language, rankings, turns, most, least_count, allows_after)
        self._ranked(None).reset()
        for ranking in rankings:
            ranking.add_born(first_born)
        return merges

    def merge(self, pair: Pair) -> Merge:
        """Merge any pair. One that does not occur only takes its id."""
        if (row := self._row(pair)) is None:
            self._array.merge_absent(symbol_of(pair[0]), symbol_of(pair[1]))
            return Merge(*pair, count=0, saved=0)
        count = self._table.counts.item(row)
        applied = self._array.merge(row)
        self._add_born(applied.first_born)
        return Merge(*pair, count, applied.weight, one_word=applied.one_word)

    def merge_known(self, pairs: Iterable[Pair]) -> list[int]:
        """Merge the first of these pairs, as many as occur and can go at once. Give the tokens that each one saved."""
        batch, first_born = PairBatch(self._array), self._table.size
        for pair in pairs:
            row = self._row(pair)
            if row is None or not batch.takes(row, *pair):
                break
        if not batch.rows:
            return []
        merge_batch(self._array, batch.rows)
        self._add_born(first_born)
        return [applied.weight for applied in self._array.applied[-len(batch.rows) :]]

    def undo(self) -> None:
        self._array.undo()
        for ranking in self._rankings:
            ranking.reset()

    def merges_left(self, least_count: int, enough: int) -> int:
        """Give an upper bound on the merges that can still reach this count, but no more than `enough`."""
        return self._merges_left.at_most(least_count, enough)

    def top_pairs(
        self, vocabulary: Vocabulary, limit: int, containing: bytes, language: int | None = None
    ) -> list[PairCount]:
        counts = self._counts(language)
        if containing and limit > 0:
            rows = best_allowed(self._ranked(language), _rows_spelling(self._table, vocabulary, containing), limit)
            rows = [row for row in rows if counts[row]]
        else:
            rows = self._ranked(language).top(limit)
        changes: Counter[int] = self._last_changes(rows) if language is None else Counter()
        places = np.array(rows, np.intp)
        lefts, rights = (token_of(symbols).tolist() for symbols in self._table.pairs(places))
        texts = {token: token_text(vocabulary.marked(token)) for token in {*lefts, *rights}}
        return [
            PairCount(left, right, count, texts[left], texts[right], changes[row])
            for row, left, right, count in zip(rows, lefts, rights, counts[places].tolist(), strict=True)
        ]

    def _last_changes(self, rows: list[int]) -> Counter[int]:
        changes: Counter[int] = Counter()
        applied = self._array.applied
        if applied and applied[-1].row != ABSENT:
            losers, losses = self._array.losses()
            shown = np.isin(losers, rows)
            for row, loss in zip(losers[shown].tolist(), losses[shown].tolist(), strict=True):
                changes[row] -= loss
            changes.update({row: self._table.counts.item(row) for row in rows if row >= applied[-1].first_born})
        return changes

    def _sites_of_token(self, token: int) -> Sites:
        cells, merge_number = self._array.cells, token - len(self.start_counts)
        if merge_number < 0:
            blocks = ((start, cells[start : start + CONTEXT_BLOCK]) for start in range(0, len(cells), CONTEXT_BLOCK))
            return np.concatenate([np.flatnonzero(block == symbol_of(token)) + start for start, block in blocks])
        if (row := self._array.applied[merge_number].row) == ABSENT:
            return np.zeros(0, np.intp)
        sites = self._table.sites_of(row).astype(np.intp)
        return sites[cells[sites] == symbol_of(token)]

    def contexts(self, tokens: Sequence[int], limit: int) -> list[Context]:
        """Give the most frequent neighbours of a token or a pair, over the whole corpus."""
        if len(tokens) == 1:
            sites = self._sites_of_token(tokens[0])
        elif (row := self._row((tokens[0], tokens[1]))) is None:
            return []
        else:
            sites = self._array.live(self._table.sites_of(row), *self._table.pair(row))
        length = sum(self._array.lengths.item(symbol_of(token)) for token in tokens)
        before, after = self._array.neighbours(sites, length)
        keys, groups = np.unique(packing.joined(before.astype(np.int64), after), return_inverse=True)
        counts = np.bincount(groups, self._table.weigh(sites)).astype(np.int64)
        found = []
        for group in np.argsort(-counts, kind="stable")[:limit]:
            sides = packing.halves(int(keys[group]))
            first, last = (None if symbol == EDGE else token_of(symbol) for symbol in sides)
            found.append(Context(first, last, int(counts[group])))
        return found
