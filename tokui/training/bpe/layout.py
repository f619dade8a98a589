"""Lay the counted words out as the engine's cells, in the tokens that a run starts from.

Tokens that never pair (added, unknown and byte tokens) are edges there.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from tokui.core.parallel import in_order
from tokui.core.progress import Monitor, Stage
from tokui.corpus.spool import END
from tokui.tokenizer.control_tokens import random_word
from tokui.tokenizer.definition import model_spec_of
from tokui.tokenizer.encoders.huggingface import HuggingFaceEncoder
from tokui.tokenizer.pipeline import WORD_END, byte_level, steps_of
from tokui.tokenizer.spelling import BYTE_TOKENS, CONTINUES, in_stand_ins
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.tokenizer.vocab import AddedToken
from tokui.training.bpe.arrays.cells import EncodedWords
from tokui.training.bpe.arrays.languages import side_by_side_words
from tokui.training.bpe.arrays.pairs import EDGE, Ints, cell_type, symbol_of
from tokui.training.pretokenize.word_counts import Counts, WordBatch, WordCounts, WordTotals, spread, units_of
from tokui.training.words import CountedWords, symbol_table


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
    look_up = partial(_looked_up, start, symbols)
    for part, part_weights in in_order(look_up, words.batches(release=True), size=len(cells)):
        monitor.report(Stage.LAYING_OUT, end, len(cells))
        cells[end : end + len(part)] = part
        if part_weights is not None:
            weights[end : end + len(part)] = part_weights
        end += len(part)
    return EncodedWords(cells, weights, token_counts)


class _WordEncoder:
    """It encodes many words as one text, with an added token between them. That is several times as quick."""

    def __init__(self, start: Tokenizer, totals: WordTotals) -> None:
        pipeline, model, separator = start.pipeline, model_spec_of(start), "\U000f0000" + random_word()
        gaps = set(range(start.vocab_size)).difference(model["vocab"].values())
        model["vocab"] |= {f"{separator}{token}": token for token in gaps} | {separator: start.vocab_size}
        # A step that comes after the spelling in bytes may have cut within a character.
        is_text = [step["type"] for step in steps_of(pipeline.pre_tokenizer)][-1:] == ["ByteLevel"]
        self._is_spelled = pipeline.is_byte_level and not is_text
        self._ending = (WORD_END[0] if pipeline.ends_words else "") + separator
        spec = {
            "added_tokens": [AddedToken(start.vocab_size, separator)._asdict()],
            "pre_tokenizer": byte_level(use_regex=False) if is_text else None,
            "model": model,
        }
        self._encoder = HuggingFaceEncoder.from_spec(spec)
        self._encoder.expect(totals.cells)

    def __call__(self, batch: WordBatch) -> tuple[WordBatch, Ints]:
        """Give the ids of a batch's words. The id after the vocabulary's last ends each word."""
        data = batch.data.tobytes()
        if self._is_spelled:
            text = in_stand_ins(data).replace(in_stand_ins(END), self._ending)
        else:
            text = data.replace(END, self._ending.encode()).decode()
        return batch, np.asarray(self._encoder.encode_many([text])[0], np.int32)


def _by_encoding(words: WordCounts, totals: WordTotals, start: Tokenizer, monitor: Monitor) -> EncodedWords:
    """With merges, the tokenizer's own model says what a word is made of."""
    symbols: Ints = np.full(start.vocab_size + 1, EDGE, cell_type(start.vocab_size))
    pairing = np.array([token for token in start.vocabulary.listed.of_kind("text") if token != start.unknown_id])
    symbols[pairing] = symbol_of(pairing)

    one = np.ones(1, _weight_type(totals))
    cells, weights = [np.zeros(1, symbols.dtype)], [one]
    token_counts, done = np.zeros(len(symbols), np.int64), 0
    for batch, ids in in_order(_WordEncoder(start, totals), words.batches(release=True), in_shifts=True):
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
