"""Keep each language's count of each pair, and merge for the languages in turn.

All languages lie in one array of cells, so a merge is made once for them all. No block of cells holds two languages,
and so a site tells its own. The counts are worked out from the sites that the table lists anyway.
"""

from collections.abc import Container, Sequence

import numpy as np

from tokui.training.bpe.arrays import packing
from tokui.training.bpe.arrays.batches import Born, MergedPairs, PairBatch, losses_of, merge_batch
from tokui.training.bpe.arrays.cells import ABSENT, CellArray, EncodedWords
from tokui.training.bpe.arrays.pairs import EDGE, Ints
from tokui.training.bpe.arrays.ranking import LAST_TIE, CountRanking, Entry
from tokui.training.merges import AllowsAfter, Merge, Turns

BLOCK_BITS = 10
SITES_AT_ONCE = 1 << 18


def _padded(array: Ints, filler: int) -> Ints:
    return np.pad(array, (0, -len(array) % (1 << BLOCK_BITS)), constant_values=filler)


def side_by_side_words(languages: Sequence[EncodedWords]) -> EncodedWords:
    """Join the words of several languages. The repeated ones of all come first, as the weights need."""
    repeated = [_padded(words.cells[: len(words.weights) - 1], EDGE) for words in languages]
    single = [_padded(words.cells[len(words.weights) - 1 :], EDGE) for words in languages]
    weights = [_padded(words.weights[:-1], 1) for words in languages]
    blocks = [len(part) >> BLOCK_BITS for part in (*repeated, *single)]
    return EncodedWords(
        cells=np.concatenate([*repeated, *single]),
        weights=np.concatenate([*weights, languages[0].weights[-1:]]),
        token_counts=np.sum([words.token_counts for words in languages], axis=0).tolist(),
        block_languages=np.repeat(np.tile(np.arange(len(languages)), 2), blocks),
        language_lengths=tuple(sum(words.token_counts) for words in languages),
    )


class LanguageCounts:
    """It follows an array's merges. `counts` has a line for each language, and a column for each row of the table."""

    def __init__(self, array: CellArray, words: EncodedWords) -> None:
        assert words.block_languages is not None
        self._array, self._table, self._block_languages = array, array.table, words.block_languages
        self.lengths = [words.language_lengths]
        """Each language has so many tokens before the first merge, and after each."""
        self.counts: Ints = np.zeros((len(words.language_lengths), len(self._table.counts)), self._table.counts.dtype)
        self.last_born: Ints = self.counts[:, :0]
        """These are the counts of the pairs that the last batch made, before its later merges took any away."""
        self._count_new_rows(0)
        array.observer = self

    def _tally(self, sites: Ints, columns: Ints, width: int) -> Ints:
        squares = self._block_languages.take(sites >> BLOCK_BITS) * width + columns
        tally = np.bincount(squares, self._table.weigh(sites), len(self.counts) * width)
        return tally.astype(self.counts.dtype).reshape(-1, width)

    def _count_new_rows(self, first: int) -> None:
        table = self._table
        if table.size > self.counts.shape[1]:
            grown = np.zeros((len(self.counts), len(table.counts)), self.counts.dtype)
            grown[:, :first] = self.counts[:, :first]
            self.counts = grown
        self.counts[:, first : table.size] = 0
        bounds = table.bounds[first : table.size + 1].astype(np.intp)
        for start in range(bounds.item(0), bounds.item(-1), SITES_AT_ONCE):
            end = min(start + SITES_AT_ONCE, bounds.item(-1))
            low, high = int(bounds.searchsorted(start, "right")) - 1, int(bounds.searchsorted(end))
            columns = np.repeat(np.arange(high - low), np.diff(bounds[low : high + 1].clip(start, end)))
            self.counts[:, first + low : first + high] += self._tally(table.sites[start:end], columns, high - low)

    def _savings(self, rows: list[int]) -> Ints:
        """A merge saves as many tokens as it counts, but for one like (a, a), which is never in a batch."""
        left, right = self._table.pair(rows[0])
        if left != right:
            return self.counts[:, rows]
        sites = self._table.sites_of(rows[0])
        sites = sites[self._array.cells.take(sites) == self._array.symbols - 1]
        return self._tally(sites, np.zeros(len(sites), np.intp), 1)

    def _shift_losses(self, operation: np.ufunc, rows: list[int], first_born: int) -> None:
        """Move the occurrences of the new pairs from the pairs that they replaced, or back."""
        table = self._table
        born = self.counts[:, first_born : table.size].copy()
        lefts, rights = (symbols.astype(np.intp) for symbols in table.pairs(np.array(rows)))
        pairs = MergedPairs(lefts, rights, self._array.symbols - len(rows))
        newer, labels = packing.key_parts(table.keys[first_born : table.size].astype(np.intp), table.label_bits)
        losers, order = losses_of(table, pairs, (newer - pairs.first_symbol, labels, np.arange(len(labels))))
        for counts, lost in zip(self.counts, born, strict=True):
            operation.at(counts, losers, lost.take(order))
        self.last_born = born

    def merged(self, count: int) -> None:
        made = self._array.applied[-count:]
        if made[0].row == ABSENT:
            self.lengths.append(self.lengths[-1])
            return
        rows = [applied.row for applied in made]
        savings = self._savings(rows)
        self._count_new_rows(made[0].first_born)
        self.counts[:, rows] -= savings
        self._shift_losses(np.subtract, rows, made[0].first_born)
        self.lengths += map(tuple, (np.array(self.lengths[-1]) - savings.T.cumsum(axis=0)).tolist())

    def undoing(self) -> None:
        applied, after = self._array.applied[-1], self.lengths.pop()
        if applied.row != ABSENT:
            self._shift_losses(np.add, [applied.row], applied.first_born)
            self.counts[:, applied.row] += np.subtract(self.lengths[-1], after)


class _Queue:
    """It hands out one language's pairs, best first, and remembers them so that its ranking can have them back."""

    def __init__(self, ranking: CountRanking) -> None:
        self.ranking, self._entries = ranking, ranking.best_first()
        self.seen: list[Entry] = []

    def head(self, merged: Container[int], least_count: int) -> Entry | None:
        while not self.seen or self.seen[-1][2] in merged:
            if (entry := next(self._entries, None)) is None:
                return None
            self.seen.append(entry)
        return self.seen[-1] if -self.seen[-1][0] >= least_count else None


def merge_in_turns(
    array: CellArray,
    counts: LanguageCounts,
    rankings: list[CountRanking],
    turns: Turns,
    most: int,
    least_count: int,
    allows_after: AllowsAfter,
) -> list[Merge]:
    """Merge the best pair of the language whose turn it is, and so on for as many turns as fit in one batch.

    No merge of a batch changes the count of another, so the turns can be worked out before any is made.
    """
    queues, batch = [_Queue(ranking) for ranking in rankings], PairBatch(array)
    chosen: dict[int, tuple[int, int]] = {}
    # A new pair of a language would have changed a choice if it outranked the language's bar.
    bars: dict[int, Entry] = {}
    while len(chosen) < most:
        for language in turns.languages():
            head = queues[language].head(chosen, least_count)
            bars[language] = head or (-least_count, LAST_TIE, 0)
            if head:
                break
        if head is None:
            break
        negated, _, row = head
        if not batch.takes(row, *array.table.pair(row)):
            break
        chosen[row] = language, -negated
        turns.take(language, array.table.tokens(row))
    pairs, first_born, size = list(map(array.table.tokens, chosen)), array.table.size, len(chosen)
    if born := merge_batch(array, batch.rows):
        for language, bar in bars.items():
            if rankings[language].has_refused:
                own = Born(born.makers, counts.last_born[language])
                size = rankings[language].sure_part(size, -bar[0], bar, own, first_born, allows_after(pairs))
    for _ in range(size, len(chosen)):
        array.undo()
    for queue in queues:
        queue.ranking.put_back(queue.seen)
    return [
        Merge(*pair, count, applied.weight, one_word=applied.one_word, language=language)
        for pair, (language, count), applied in zip(pairs, chosen.values(), array.applied[-size:], strict=False)
    ]
