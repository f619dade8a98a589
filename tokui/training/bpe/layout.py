"""Lay the counted words out as the engine's cells, in the tokens that a run starts from.

Tokens that never pair (added, unknown and byte tokens) are edges there.
"""

import json
from collections.abc import Sequence
from functools import partial

import numpy as np
import tokenizers

from tokui.core.parallel import in_order
from tokui.core.progress import Monitor, Stage
from tokui.corpus.spool import END
from tokui.tokenizer.definition import model_spec_of
from tokui.tokenizer.pipeline import WORD_END
from tokui.tokenizer.spelling import BYTE_TOKENS, CONTINUES, in_stand_ins
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.training.bpe.arrays.cells import EncodedWords
from tokui.training.bpe.arrays.languages import side_by_side_words
from tokui.training.bpe.arrays.pairs import EDGE, Ints, cell_type, symbol_of
from tokui.training.pretokenize.word_counts import Counts, WordBatch, WordCounts, WordTotals, spread, units_of
from tokui.training.words import CountedWords, symbol_table

_PRIVATE_USE = range(0xF0000, 0x110000)


def _weight_type(totals: WordTotals) -> type[np.uint32 | np.int64]:
    return np.uint32 if totals.words < 1 << 32 else np.int64


def _tokens_of_units(start: Tokenizer, tally: Counts) -> dict[int, list[int]]:
    listed, found = start.vocabulary.listed, {}
    for unit in np.flatnonzero(tally).tolist():
        token = listed.ids.get(in_stand_ins(bytes([unit])) if listed.spelling.byte_level else chr(unit))
        if token is not None and listed.kind(token) == "text":
            found[unit] = [token]
        elif listed.spelling.byte_fallback:
            found[unit] = [listed.ids[BYTE_TOKENS[byte]] for byte in chr(unit).encode()]
        else:
            found[unit] = [] if start.unknown_id is None else [start.unknown_id]
    return found


def _looked_up(start: Tokenizer, symbols: Ints, batch: WordBatch) -> tuple[Ints, Counts | None]:
    units, ends = units_of(start.pipeline, batch.data)
    cells = symbols.take(units)
    places = np.flatnonzero(ends)
    cells[places] = EDGE
    if start.pipeline.ends_words:
        cells = np.insert(cells, places, symbol_of(start.vocabulary.listed.ids[WORD_END]))
        ends = np.insert(ends, places, False)
    return cells, spread(batch.counts, ends) if batch.is_repeated else None


def _by_lookup(words: WordCounts, totals: WordTotals, start: Tokenizer, monitor: Monitor) -> EncodedWords:
    """Without merges, each unit has its own tokens."""
    token_counts = [0] * start.vocab_size
    symbols: Ints = np.full(len(totals.tally), EDGE, cell_type(start.vocab_size))
    for unit, tokens in _tokens_of_units(start, totals.tally).items():
        for token in tokens:
            token_counts[token] += totals.tally.item(unit)
            if start.vocabulary.kind(token) == "text":
                symbols[unit] = symbol_of(token)
    if start.pipeline.ends_words:
        token_counts[start.vocabulary.listed.ids[WORD_END]] = totals.words

    cells: Ints = np.zeros(1 + totals.cells, symbols.dtype)  # An edge comes first.
    weights: Ints = np.ones(1 + totals.repeated_cells + 1, _weight_type(totals))
    end = 1
    for part, part_weights in in_order(partial(_looked_up, start, symbols), words.batches(release=True)):
        monitor.report(Stage.LAYING_OUT, end, len(cells))
        cells[end : end + len(part)] = part
        if part_weights is not None:
            weights[end : end + len(part)] = part_weights
        end += len(part)
    return EncodedWords(cells, weights, token_counts)


class _WordEncoder:
    """It encodes many words as one text, with a token between them that never merges. That is twice as quick."""

    def __init__(self, start: Tokenizer, tally: Counts) -> None:
        self._pipeline, self._end = start.pipeline, start.vocab_size
        spec = model_spec_of(start)
        unused = (chr(code) for code in _PRIVATE_USE if code >= len(tally) or not tally[code])
        self._separator = next(character for character in unused if character not in spec["vocab"])
        spec["vocab"][self._separator] = self._end
        self._model = tokenizers.Tokenizer.from_str(json.dumps({"model": spec}))
        sees_whole_words = any(map(spec.get, ("ignore_merges", "end_of_word_suffix", "continuing_subword_prefix")))
        self._at_once = 1 if sees_whole_words else 64

    def __call__(self, batch: WordBatch) -> tuple[WordBatch, Ints]:
        """Give the ids of a batch's words. The id after the vocabulary's last ends each word."""
        if self._pipeline.is_byte_level:
            words = in_stand_ins(batch.data.tobytes()).split(in_stand_ins(END))[:-1]
        else:
            words = list(map(bytes.decode, batch.data.tobytes().split(END)[:-1]))
        if self._pipeline.ends_words:
            words = [word + WORD_END[0] for word in words]
        firsts = range(0, len(words), self._at_once)
        texts = [self._separator.join(words[first : first + self._at_once]) for first in firsts]
        ids: list[int] = []
        for encoding in self._model.encode_batch_fast(texts):
            ids += encoding.ids
            ids.append(self._end)
        return batch, np.array(ids, np.int32)


def _by_encoding(words: WordCounts, totals: WordTotals, start: Tokenizer, monitor: Monitor) -> EncodedWords:
    """With merges, the tokenizer's own model says what a word is made of."""
    symbols: Ints = np.full(start.vocab_size + 1, EDGE, cell_type(start.vocab_size))
    pairing = np.array([token for token in start.vocabulary.listed.of_kind("text") if token != start.unknown_id])
    symbols[pairing] = symbol_of(pairing)

    one = np.ones(1, _weight_type(totals))
    cells, weights = [np.zeros(1, symbols.dtype)], [one]
    token_counts, done = np.zeros(len(symbols), np.int64), 0
    for batch, ids in in_order(_WordEncoder(start, totals.tally), words.batches(release=True)):
        done += int(batch.counts.sum())
        monitor.report(Stage.LAYING_OUT, done, totals.words)
        cell_weights = spread(batch.counts, ids == start.vocab_size)
        token_counts += np.bincount(ids, cell_weights, len(symbols)).astype(np.int64)
        cells.append(symbols.take(ids))
        if batch.is_repeated:
            weights.append(cell_weights.astype(one.dtype))
    return EncodedWords(np.concatenate(cells), np.concatenate([*weights, one]), token_counts[:-1].tolist())


def lay_out(words: WordCounts, totals: WordTotals, start: Tokenizer, monitor: Monitor) -> EncodedWords:
    """This uses `words` up, to spare memory."""
    method = _by_encoding if start.base or start.vocabulary.listed.merges else _by_lookup
    layout = method(words, totals, start, monitor)
    for token in start.added:
        layout.token_counts[token.id] += words.added[token.content.encode()]
    return layout


def lay_out_marked(counted: CountedWords, longest_word: int, monitor: Monitor) -> EncodedWords:
    """Give each symbol but a word's first its ## token, as WordPiece needs."""
    start = counted.start
    first_ids, later_ids = symbol_table(start), symbol_table(start, CONTINUES)
    one: Ints = np.ones(1, _weight_type(counted.totals))
    cells: list[Ints] = [np.zeros(1, cell_type(start.vocab_size))]
    weights, token_counts = [one], np.array(counted.other_counts())
    for units, lengths, counts, is_repeated in counted.batches(longest_word, monitor):
        ends = np.cumsum(lengths)
        ids = later_ids.take(units)
        ids[ends - lengths] = first_ids.take(units[ends - lengths])
        token_counts += np.bincount(ids, np.repeat(counts, lengths), len(token_counts)).astype(np.int64)
        cells.append(np.insert(symbol_of(ids).astype(cells[0].dtype), ends, EDGE))
        if is_repeated:
            weights.append(np.repeat(counts, lengths + 1).astype(one.dtype))
    return EncodedWords(np.concatenate(cells), np.concatenate([*weights, one]), token_counts.tolist())


def lay_out_languages(
    counted: Sequence[tuple[WordCounts, WordTotals]], start: Tokenizer, monitor: Monitor
) -> EncodedWords:
    """Keep the languages apart, if there are several."""
    languages = [lay_out(words, totals, start, monitor) for words, totals in counted]
    return languages[0] if len(languages) == 1 else side_by_side_words(languages)
