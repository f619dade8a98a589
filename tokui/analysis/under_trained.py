"""Find the tokens that a model hardly saw in training, from its rows alone (arXiv 2405.05417).

Rows that no text ever used all drift the same way, or all shrink under weight decay. So a row that resembles those
known to be unused was hardly used either. Such known rows are the reference.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokui.core.i18n import tr, translatable
from tokui.core.progress import Meter, Monitor, Stage
from tokui.formats.weights.rows import Matrix, TokenRows, token_rows
from tokui.tokenizer.special_tokens import is_reserved_name
from tokui.tokenizer.tokenizer import Tokenizer

Floats = NDArray[np.float32]

NEVER_IN_UTF8 = frozenset((0xC0, 0xC1, *range(0xF5, 0x100)))
LEAST_REFERENCES, MOST_REFERENCES = 3, 2000
SAMPLED_ROWS = 2000
APART = 0.5
"""A reference's scores must be under this share of a usual token's."""
APART_IF_IN_DOUBT = 0.05
"""A special token may have been trained although no file names it, so those must lie far closer together."""
STRAY = 0.1
"""A reference row is left out if it is this much of the way from the others to a usual token."""
UNTOUCHED = 0.002
"""A row that is within this share of a usual score from the reference has had no training at all."""
BINS = 20


class Measure(StrEnum):
    COSINE = auto()
    OUTPUT_COSINE = auto()
    LENGTH = auto()


class ReferenceKind(StrEnum):
    BYTES = auto()
    BYTE_COPIES = auto()
    RESERVED = auto()
    SPARE_ROWS = auto()
    SPECIALS = auto()


_MEASURES = {
    Measure.COSINE: translatable("A token's score is its row's cosine distance from the mean of unused rows."),
    Measure.OUTPUT_COSINE: translatable(
        "A token's score is its output row's cosine distance from that of unused ones."
    ),
    Measure.LENGTH: translatable("A token's score is the length of its input row, which is short in unused rows."),
}
_REFERENCES = {
    ReferenceKind.BYTES: translatable("The reference is the bytes that UTF-8 never has: ids {ids}."),
    ReferenceKind.BYTE_COPIES: translatable("The reference is the byte tokens that copy ASCII characters: ids {ids}."),
    ReferenceKind.RESERVED: translatable("The reference is the reserved tokens: ids {ids}."),
    ReferenceKind.SPARE_ROWS: translatable("The reference is the rows that have no token: ids {ids}."),
    ReferenceKind.SPECIALS: translatable("The reference is the special tokens that nothing uses: ids {ids}."),
}


def id_ranges(ids: Sequence[int], most: int = 6) -> str:
    """Write rising ids as `3-16, 20`."""
    runs = np.split(np.asarray(ids), np.flatnonzero(np.diff(ids) != 1) + 1)
    named = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:most]]
    return ", ".join([*named, "..."] if len(runs) > most else named)


class Reference(NamedTuple):
    kind: ReferenceKind
    measure: Measure
    ids: tuple[int, ...]
    floor: float
    """This is the usual score of these rows."""
    usual: float
    """This is the usual score of any token."""

    def describe(self) -> tuple[str, str]:
        return tr(_MEASURES[self.measure]), tr(_REFERENCES[self.kind], ids=id_ranges(self.ids))


@dataclass(frozen=True, eq=False)
class RowScores:
    """A low score means that a token was hardly trained."""

    reference: Reference
    scores: Floats
    """There is one for each row."""
    threshold: float
    """It lies in the gap between the tokens that stand apart and the rest."""
    idle: frozenset[int]
    """Nobody expects these rows to be trained: the reference, its like, and the pad token."""
    tuned: frozenset[int]
    """These added tokens have left the reference, if only a little. That is all that fine-tuning does to a row."""

    def score(self, token: int) -> float | None:
        return float(self.scores[token]) if token < len(self.scores) and np.isfinite(self.scores[token]) else None

    @cached_property
    def untrained(self) -> frozenset[int]:
        """This has the idle ones too."""
        return frozenset(np.flatnonzero(self.scores < self.threshold).tolist()) - self.tuned

    @cached_property
    def under_trained(self) -> tuple[int, ...]:
        """The lowest score comes first."""
        return tuple(sorted(self.untrained - self.idle, key=lambda token: (self.scores[token], token)))

    def histogram(self, bins: int) -> tuple[list[int], float]:
        """Count the tokens in even bins from 0, and give a bin's width. The threshold is an edge between two."""
        scores = np.delete(self.scores, list(self.idle | self.tuned))
        scores = scores[np.isfinite(scores)]
        top = max(float(np.percentile(scores, 99.9)), self.threshold * 2)
        width = self.threshold / max(1, round(bins * self.threshold / top))
        places = np.minimum(scores / width, bins - 1).astype(int)
        return np.bincount(places, minlength=bins).tolist(), width


def _candidates(tokenizer: Tokenizer, rows: int) -> dict[ReferenceKind, list[int]]:
    """List each kind of row that no text should have used."""
    listed, template = tokenizer.vocabulary.listed, tokenizer.chat_template or ""
    found: dict[ReferenceKind, list[int]] = {kind: [] for kind in ReferenceKind}
    for token in range(rows):
        if token not in listed:
            found[ReferenceKind.SPARE_ROWS].append(token)
            continue
        data, kind, text = listed.data(token), listed.kind(token), listed.spelled(token)
        if len(data) == 1 and data[0] >= 0xF5:
            found[ReferenceKind.BYTES].append(token)
        elif kind == "byte" and re.fullmatch(b"[!-~]", data) and data.decode() in listed.ids:
            found[ReferenceKind.BYTE_COPIES].append(token)
        elif is_reserved_name(text) and text not in template:
            found[ReferenceKind.RESERVED].append(token)
        elif kind == "special" and text not in template and text not in tokenizer.roles.values():
            found[ReferenceKind.SPECIALS].append(token)
    return found


def _lengths(rows: Floats) -> Floats:
    return np.sqrt(np.einsum("ij,ij->i", rows, rows))


def _distances(rows: Floats, centres: Floats) -> Floats:
    """Give 1 minus the cosine of each row to its centre, or to the one centre. A row of zeros was never trained."""
    lengths = _lengths(rows) * _lengths(centres)
    cosines = np.divide((rows * centres).sum(axis=1), lengths, out=np.ones_like(lengths), where=lengths != 0)
    return np.maximum(1 - cosines, 0)


def _scores(rows: Floats, measure: Measure, references: Floats) -> Floats:
    return _lengths(rows) if measure is Measure.LENGTH else _distances(rows, references.mean(axis=0, keepdims=True))


def _reference(
    matrix: Matrix, sample: Floats, measure: Measure, kind: ReferenceKind, ids: list[int]
) -> Reference | None:
    """Give the rows among `ids` that are alike, if they stand apart from a `sample` of all rows."""
    rows = matrix.take(ids[:MOST_REFERENCES])
    lengths = _lengths(rows)
    is_usable = np.isfinite(lengths) & ((lengths > 0) | (measure is Measure.LENGTH))
    chosen, rows = np.array(ids[:MOST_REFERENCES], int)[is_usable], rows[is_usable]
    if len(chosen) < LEAST_REFERENCES:
        return None
    middle = np.median(rows, axis=0, keepdims=True)
    own, usual = _scores(rows, measure, middle), np.nanmedian(_scores(sample, measure, middle))
    is_alike = own <= np.median(own) + STRAY * abs(usual - np.median(own))
    chosen, rows = chosen[is_alike], rows[is_alike]
    # A few rows are always near their own mean, so each is held to the mean of the others.
    apart = _lengths(rows) if measure is Measure.LENGTH else _distances(rows, rows.sum(axis=0) - rows)
    usual = np.nanmedian(_scores(sample, measure, rows))
    share = APART_IF_IN_DOUBT if kind is ReferenceKind.SPECIALS else APART
    if len(chosen) < LEAST_REFERENCES or not np.median(apart) < share * usual:
        return None
    floor = np.median(_scores(rows, measure, rows))
    return Reference(kind, measure, tuple(chosen.tolist()), float(floor), float(usual))


def _measures(rows: TokenRows) -> Iterator[tuple[Matrix, Measure]]:
    if rows.output is None:
        yield rows.input, Measure.COSINE
        return
    yield rows.input, Measure.LENGTH
    if rows.output.rows == rows.input.rows:
        yield rows.output, Measure.OUTPUT_COSINE


def _best_reference(matrix: Matrix, measure: Measure, candidates: dict[ReferenceKind, list[int]]) -> Reference | None:
    """Bytes come first, since other rows may have been added after the training. Then the most alike do."""
    sample = matrix.take(slice(None, None, matrix.rows // SAMPLED_ROWS + 1))
    found = filter(None, (_reference(matrix, sample, measure, kind, ids) for kind, ids in candidates.items()))
    return min(found, key=lambda one: (one.kind is not ReferenceKind.BYTES, one.floor / one.usual), default=None)


def _threshold(scores: Floats, reference: Reference) -> float:
    """Cut where the tokens are thinnest, in the lower half of the way from the reference to a usual token."""
    counts, edges = np.histogram(scores, BINS, (reference.floor, reference.usual))
    thinnest = min(range(BINS // 2 - 1, 0, -1), key=lambda place: counts[place])
    return float(edges[thinnest] + edges[thinnest + 1]) / 2


def _idle(tokenizer: Tokenizer, candidates: dict[ReferenceKind, list[int]], reference: Reference) -> frozenset[int]:
    listed = tokenizer.vocabulary.listed
    certain = [token for kind, ids in candidates.items() if kind is not ReferenceKind.SPECIALS for token in ids]
    in_doubt = candidates[ReferenceKind.SPECIALS] if reference.kind is ReferenceKind.SPECIALS else []
    other_bytes = [token for token in listed.entries if listed.data(token) in (b"\xc0", b"\xc1")]
    unwritten = [tokenizer.id_of(tokenizer.roles.get(role, "")) for role in ("pad_token", "unk_token")]
    return frozenset(token for token in (*certain, *in_doubt, *other_bytes, *unwritten) if token is not None)


@np.errstate(all="ignore")  # Rows that are not numbers have a finding of their own.
def row_scores(tokenizer: Tokenizer, rows: TokenRows, monitor: Monitor) -> RowScores | None:
    """Give None where the model has no reference."""
    candidates = _candidates(tokenizer, rows.input.rows)
    for matrix, measure in _measures(rows):
        if reference := _best_reference(matrix, measure, candidates):
            break
    else:
        return None
    references, meter, parts = matrix.take(reference.ids), Meter(monitor, Stage.MEASURING, matrix.rows), []
    for block in matrix.blocks():
        parts.append(_scores(block, measure, references))
        meter.advance(len(block))
    scores = np.concatenate(parts)
    idle = frozenset(token for token in _idle(tokenizer, candidates, reference) if token < len(scores))
    threshold = _threshold(np.delete(scores, list(idle)), reference)
    untouched = 2 * scores[list(reference.ids)].max() + UNTOUCHED * reference.usual
    added = (token.id for token in tokenizer.added if token.id < len(scores))
    tuned = frozenset(token for token in added if untouched < scores[token] < threshold)
    return RowScores(reference, scores, threshold, idle, tuned)


def scores_of(tokenizer: Tokenizer, monitor: Monitor, *, may_fetch: bool) -> RowScores | None:
    """Score the rows of a tokenizer's own model, if it has one."""
    rows = token_rows(tokenizer, monitor, may_fetch=may_fetch)
    return rows and row_scores(tokenizer, rows, monitor)
