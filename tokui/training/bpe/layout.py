"""Lay the counted pieces out as the engine's cells, in the tokens that a run starts from.

Tokens that never pair (added, unknown and byte tokens) are edges there.
"""

import json
from dataclasses import dataclass
from functools import partial

import numpy as np
import tokenizers

from tokui.core.parallel import in_order
from tokui.core.progress import Monitor, Stage
from tokui.corpus.spool import END
from tokui.tokenizer.pipeline import WORD_END
from tokui.tokenizer.spec import model_spec_of
from tokui.tokenizer.spelling import BYTE_TOKENS, in_stand_ins
from tokui.tokenizer.value import Tokenizer
from tokui.training.bpe.pairs import EDGE, Ints, cell_type, symbol_of
from tokui.training.pieces.counting import Batch, Counts, PieceCounts
from tokui.training.pieces.units import Totals, spread, units_of


@dataclass
class Layout:
    cells: Ints
    weights: Ints
    token_counts: list[int]


def _weight_type(totals: Totals) -> type[np.uint32 | np.int64]:
    return np.uint32 if totals.pieces < 1 << 32 else np.int64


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


def _looked_up(start: Tokenizer, symbols: Ints, batch: Batch) -> tuple[Ints, Counts | None]:
    units, ends = units_of(start.pipeline, batch.data)
    cells = symbols.take(units)
    places = np.flatnonzero(ends)
    cells[places] = EDGE
    if start.pipeline.ends_words:
        cells = np.insert(cells, places, symbol_of(start.vocabulary.listed.ids[WORD_END]))
        ends = np.insert(ends, places, False)
    return cells, spread(batch.counts, ends) if batch.is_repeated else None


def _by_lookup(pieces: PieceCounts, totals: Totals, start: Tokenizer, monitor: Monitor) -> Layout:
    """Without merges, each unit has its own tokens."""
    token_counts = [0] * start.vocab_size
    symbols: Ints = np.full(len(totals.tally), EDGE, cell_type(start.vocab_size))
    for unit, tokens in _tokens_of_units(start, totals.tally).items():
        for token in tokens:
            token_counts[token] += totals.tally.item(unit)
            if start.vocabulary.kind(token) == "text":
                symbols[unit] = symbol_of(token)
    if start.pipeline.ends_words:
        token_counts[start.vocabulary.listed.ids[WORD_END]] = totals.pieces

    cells: Ints = np.zeros(1 + totals.cells, symbols.dtype)  # An edge comes first.
    weights: Ints = np.ones(1 + totals.repeated_cells + 1, _weight_type(totals))
    end = 1
    for part, part_weights in in_order(partial(_looked_up, start, symbols), pieces.batches(release=True)):
        monitor.report(Stage.LAYING_OUT, end, len(cells))
        cells[end : end + len(part)] = part
        if part_weights is not None:
            weights[end : end + len(part)] = part_weights
        end += len(part)
    return Layout(cells, weights, token_counts)


def _encoded(start: Tokenizer, model: tokenizers.Tokenizer, batch: Batch) -> tuple[Batch, Ints]:
    """The ids of a batch's pieces. The id after the last one ends each piece."""
    spell = in_stand_ins if start.pipeline.is_byte_level else bytes.decode
    texts = list(map(spell, batch.data.tobytes().split(END)[:-1]))
    if start.pipeline.ends_words:
        texts = [text + WORD_END[0] for text in texts]
    ids: list[int] = []
    for encoding in model.encode_batch_fast(texts):
        ids += encoding.ids
        ids.append(start.vocab_size)
    return batch, np.array(ids, np.int32)


def _by_encoding(pieces: PieceCounts, totals: Totals, start: Tokenizer, monitor: Monitor) -> Layout:
    """With merges, the tokenizer's own model says what a piece is made of."""
    model = tokenizers.Tokenizer.from_str(json.dumps({"model": model_spec_of(start)}))
    symbols: Ints = np.full(start.vocab_size + 1, EDGE, cell_type(start.vocab_size))
    pairing = np.array([token for token in start.vocabulary.listed.of_kind("text") if token != start.unknown_id])
    symbols[pairing] = symbol_of(pairing)

    one = np.ones(1, _weight_type(totals))
    cells, weights = [np.zeros(1, symbols.dtype)], [one]
    token_counts, done = np.zeros(len(symbols), np.int64), 0
    for batch, ids in in_order(partial(_encoded, start, model), pieces.batches(release=True)):
        done += int(batch.counts.sum())
        monitor.report(Stage.LAYING_OUT, done, totals.pieces)
        cell_weights = spread(batch.counts, ids == start.vocab_size)
        token_counts += np.bincount(ids, cell_weights, len(symbols)).astype(np.int64)
        cells.append(symbols.take(ids))
        if batch.is_repeated:
            weights.append(cell_weights.astype(one.dtype))
    return Layout(np.concatenate(cells), np.concatenate([*weights, one]), token_counts[:-1].tolist())


def lay_out(pieces: PieceCounts, totals: Totals, start: Tokenizer, monitor: Monitor) -> Layout:
    """This uses `pieces` up, to spare memory."""
    method = _by_encoding if start.vocabulary.listed.merges else _by_lookup
    layout = method(pieces, totals, start, monitor)
    for token in start.added:
        layout.token_counts[token.id] += pieces.added[token.content.encode()]
    return layout
