"""The second step of `prepare` encodes the tape. Each shard is a range of it, whose ids are kept in blocks."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokui.core.progress import Stage
from tokui.corpus.spool import END
from tokui.executor.run import Job, Locally, Shard, Workspace
from tokui.formats.prepared import DTYPES
from tokui.tasks.prepare.blocks import Block, EncodedDocuments, write_blocks
from tokui.tasks.prepare.tape import COMPLETION, STRUCTURED, TEMPLATED, Stretch, Tape, unpacked
from tokui.tasks.prepare.tape_writer import TapeSettings
from tokui.tokenizer.chunks import MARGIN, OPENING, Chunk, chunks_of, early_cut, encode_chunks
from tokui.tokenizer.control_tokens import ControlTokens, TextRun, learned_among
from tokui.tokenizer.definition import Model
from tokui.tokenizer.encoders.encoder import as_list
from tokui.tokenizer.tokenizer import Tokenizer

IDS = "ids"
SHARDS, SMALLEST_SHARD, LARGEST_SHARD = 256, 1 << 21, 1 << 24
"""The tape is cut into this many shards, within those limits in bytes."""
CUT, NOTHING_LEFT = "cut", "nothing_left"
"""These name the counts of what `--max-length` did to documents."""

Ids = NDArray[np.integer]
"""Where there are labels, a token that is not learned has the complement of its id, which is negative."""


class TextBatch(NamedTuple):
    """A batch is encoded in one call. It holds short documents, or a part of a long one."""

    stretch: Stretch
    data: bytes
    lead_ids: int = 0
    """A part of a long text starts with the end of the part before, whose ids are dropped."""

    def documents(self) -> list[bytes]:
        documents = self.data.split(END)
        return documents[:-1] if self.data.endswith(END) else documents

    def texts(self) -> list[str]:
        return [data.decode(errors="ignore") for data in self.documents()]


class _Unframed(NamedTuple):
    """This is a document or a part of one, before the tokens at its edges are put on."""

    tokenizer: Tokenizer
    part: Chunk
    opening: list[int]
    closing: int | None
    runs: list[TextRun] | None = None
    """A chat or a completion has runs where the layout has labels, since not all of it is to be learned."""


def _framed(ids: Any, document: _Unframed) -> tuple[list[int], Any, list[int]]:
    """Give the ids between their start and end tokens, unless the document has those already."""
    opening, closing = document.opening, document.closing
    if opening and as_list(ids[: len(opening)]) == opening:
        opening = []
    is_closed = closing is not None and len(ids) and ids[-1] == closing
    return opening, ids, [] if closing is None or is_closed else [closing]


@dataclass(frozen=True)
class DocumentEncoder:
    """Turns the tape's documents into ids, with their start and end tokens and their labels."""

    tokenizer: Tokenizer
    dtype: str
    settings: TapeSettings
    rendered_sources: frozenset[int]
    ends_files: bool

    @cached_property
    def _controls(self) -> ControlTokens:
        return ControlTokens(self.tokenizer)

    @cached_property
    def _ordinary(self) -> Tokenizer:
        return self.settings.ordinary or self.tokenizer.ordinary()

    @cached_property
    def _marked(self) -> Tokenizer:
        return self.tokenizer.finding_anywhere(self.settings.text_ending).finding_anywhere(self.settings.answer_ending)

    @cached_property
    def _closings(self) -> dict[str, int | None]:
        endings = self.settings.text_ending, self.settings.answer_ending
        return {ending: None if ending == "\n" else self.tokenizer.id_of(ending) for ending in endings}

    def _tokenizer_for(self, source: int, is_text_record: bool) -> Tokenizer:
        is_meant = source in self.rendered_sources and (is_text_record or self.settings.options.special_text)
        return self._marked if is_meant else self._ordinary

    def expect(self, size: int, is_mostly_chats: bool) -> None:
        (self._controls.twin if is_mostly_chats else self._tokenizer_for(0, is_text_record=True)).expect(size)

    def tokenizer_for(self, stretch: Stretch) -> Tokenizer:
        return self._tokenizer_for(stretch.source, not stretch.content.is_plain)

    def _ended(self, text: str, ending: str, tokenizer: Tokenizer) -> str:
        """A newline is text, while an end token is put on as an id. A rendered record may have its own already."""
        if ending == "\n":
            return text.removesuffix("\n") + "\n"
        return text.rstrip() if tokenizer is not self._ordinary and text.rstrip().endswith(ending) else text

    def _text(self, text: str, batch: TextBatch, tokenizer: Tokenizer) -> _Unframed:
        stretch, ending = batch.stretch, self.settings.text_ending
        opening = self.tokenizer.opening_ids if stretch.opens else []
        if not stretch.closes or (stretch.content.is_plain and not self.ends_files):
            return _Unframed(tokenizer, Chunk(text, lead_ids=batch.lead_ids), opening, None)
        part = Chunk(self._ended(text, ending, tokenizer), lead_ids=batch.lead_ids)
        return _Unframed(tokenizer, part, opening, self._closings[ending])

    def _structured(self, data: bytes, source: int) -> _Unframed:
        runs, ending = unpacked(data), self.settings.answer_ending
        if data.startswith(TEMPLATED):
            tokenizer, opening = self._controls.twin, []
        else:
            tokenizer, opening = self._tokenizer_for(source, data.startswith(COMPLETION)), self.tokenizer.opening_ids
        last = runs[-1]
        if not last.is_control:
            runs[-1] = last._replace(text=self._ended(last.text, ending, tokenizer))
        elif ending == "\n":
            runs.append(TextRun(ending, is_learned=last.is_learned))
        part = Chunk(self._controls.joined(runs))
        return _Unframed(tokenizer, part, opening, self._closings[ending], runs if self.has_labels else None)

    @property
    def has_labels(self) -> bool:
        return self.settings.options.has_labels

    def _labelled(self, document: _Unframed, runs: list[TextRun]) -> Ids:
        spans = np.array(document.tokenizer.spans(document.part.text), np.int64).reshape(-1, 3)
        opening, own, closing = _framed(spans[:, 0], document)
        ids = self._joined([opening, own, closing])
        learned = np.full(len(ids), runs[-1].is_learned)
        learned[: len(opening)] = False
        learned[len(opening) : len(opening) + len(own)] = learned_among(spans[:, 1:], runs)
        return np.where(learned, ids, ~ids)

    def _joined(self, pieces: Iterable[Any]) -> Ids:
        return np.concatenate([*filter(len, pieces)] or [[]], dtype=DTYPES[self.dtype], casting="unsafe")

    def _within_length(self, ids: Ids, counts: Counter[str]) -> Ids:
        """A model learns nothing of a document's first token. Text is not cut here, since it goes on in more rows."""
        kept = ids[: self.settings.options.max_length]
        if not (kept[1:] >= 0).any():
            counts[NOTHING_LEFT] += 1
            return ids[:0]
        counts[CUT] += len(kept) < len(ids)
        return kept

    def encoded(self, batch: TextBatch, counts: Counter[str]) -> EncodedDocuments:
        tokenizer, source = None, batch.stretch.source
        documents = []
        for data in batch.documents():
            if data.startswith(STRUCTURED):
                documents.append(self._structured(data, source))
            else:
                tokenizer = tokenizer or self.tokenizer_for(batch.stretch)
                documents.append(self._text(data.decode(), batch, tokenizer))
        framed: list[tuple[Any, ...]] = []
        for (tokenizer, has_runs), alike in groupby(documents, lambda one: (one.tokenizer, one.runs is not None)):
            own = list(alike)
            if has_runs:
                framed += [(self._within_length(self._labelled(one, one.runs or []), counts),) for one in own]
            else:
                framed += map(_framed, encode_chunks(tokenizer, [one.part for one in own]), own)
        lengths = np.array([sum(map(len, pieces)) for pieces in framed], np.int64)
        ids = self._joined(chain.from_iterable(framed))
        return EncodedDocuments(ids.tobytes(), lengths, goes_on=not batch.stretch.opens)


class _Lead(NamedTuple):
    """Where a long file goes on from the shard before, the end of that is encoded again and its ids are dropped."""

    size: int = 0
    ids: int = 0


_NO_LEAD = _Lead()


class _TapeRange(NamedTuple):
    tape: Tape
    stretches: list[Stretch]
    """They are all for train, or all for val."""
    lead: _Lead


def _in_parts(tape: Tape, stretches: list[Stretch], encoder: DocumentEncoder, lead: _Lead) -> Iterator[TextBatch]:
    """Cut one long text where no token crosses."""
    first, last = stretches[0], stretches[-1]
    ranges = [(first.start - lead.size, first.end), *((stretch.start, stretch.end) for stretch in stretches[1:])]
    parts = chunks_of(encoder.tokenizer_for(first), (tape.read(*places).decode() for places in ranges))
    part, opens, lead_ids = next(parts, None), first.opens, lead.ids
    while part is not None:
        following = next(parts, None)
        yield TextBatch(
            first._replace(opens=opens, closes=last.closes and following is None), part.text.encode(), lead_ids
        )
        part, opens, lead_ids = following, False, following.lead_ids if following else 0


def batches_of(
    tape: Tape, stretches: list[Stretch], encoder: DocumentEncoder, lead: _Lead = _NO_LEAD
) -> Iterator[TextBatch]:
    can_cut_anywhere = encoder.tokenizer.model is Model.CHARACTERS
    waiting: list[Stretch] = []
    for stretch in stretches:
        if can_cut_anywhere or not stretch.content.is_long:
            yield TextBatch(stretch, tape.read(stretch.start, stretch.end))
            continue
        waiting.append(stretch)
        if stretch.closes or stretch is stretches[-1]:
            yield from _in_parts(tape, waiting, encoder, lead)
            waiting, lead = [], _NO_LEAD


def _encoded(
    encoder: DocumentEncoder, tape_range: _TapeRange, counts: Counter[str]
) -> Iterator[tuple[int, EncodedDocuments]]:
    """Yield the ids of each batch, after its source."""
    for batch in batches_of(tape_range.tape, tape_range.stretches, encoder, tape_range.lead):
        yield batch.stretch.source, encoder.encoded(batch, counts)


def _tokenize_shard(encoder: DocumentEncoder, tape_range: _TapeRange, workspace: Workspace) -> Any:
    counts: Counter[str] = Counter()
    keeps_whole = encoder.settings.in_passages
    return write_blocks(workspace.folder / IDS, _encoded(encoder, tape_range, counts), keeps_whole=keeps_whole), counts


def _cut_into(stretch: Stretch, tape: Tape, encoder: DocumentEncoder) -> tuple[int, _Lead] | None:
    """Find a place early in a later stretch of a long file, where another shard can take over."""
    opening = tape.read(stretch.start, min(stretch.end, stretch.start + 4 * OPENING)).decode(errors="ignore")
    if (cut := early_cut(encoder.tokenizer_for(stretch), opening)) is None:
        return None
    lead = opening[cut.place - MARGIN : cut.place].encode()
    return stretch.start + len(opening[: cut.place].encode()), _Lead(len(lead), cut.lead_ids)


def _divided(
    stretches: Iterable[Stretch], tape: Tape, encoder: DocumentEncoder
) -> Iterator[tuple[list[Stretch], _Lead]]:
    size = min(max(tape.starts[-1] // SHARDS, SMALLEST_SHARD), LARGEST_SHARD)
    can_cut_anywhere = encoder.tokenizer.model is Model.CHARACTERS
    own: list[Stretch] = []
    lead, filled = _NO_LEAD, 0
    for stretch in stretches:
        if own and (own[0].is_val != stretch.is_val or filled >= size):
            if can_cut_anywhere or stretch.opens:
                yield own, lead
                own, lead, filled = [], _NO_LEAD, 0
            elif cut := _cut_into(stretch, tape, encoder):
                place, next_lead = cut
                yield [*own, stretch._replace(end=place, closes=False)], lead
                own, lead, filled, stretch = [], next_lead, 0, stretch._replace(start=place)
        own.append(stretch)
        filled += stretch.end - stretch.start
    yield own, lead


def _shards(tape: Tape, stretches: list[Stretch], encoder: DocumentEncoder) -> Iterator[Shard[_TapeRange]]:
    for number, (own, lead) in enumerate(_divided(stretches, tape, encoder)):
        tape_range = _TapeRange(tape.around(own[0].start - lead.size, own[-1].end), own, lead)
        yield Shard(f"ids-{number}", tape_range, sum(stretch.end - stretch.start for stretch in own))


def tokenize_tape(
    tape: Tape, stretches: list[Stretch], encoder: DocumentEncoder, counts: Counter[str], job: Job
) -> Iterator[tuple[bool, Block]]:
    """Yield the blocks in order, each with whether it is for val. `counts` is told what `--max-length` did."""
    work, shards = partial(_tokenize_shard, encoder), _shards(tape, stretches, encoder)
    first = 0
    for finished in job.run(work, shards, Stage.ENCODING, tape.starts[-1], Locally.ON_ALL_CORES):
        rows, own_counts = finished.result
        for row in rows:
            block = Block(str(finished.folder / IDS), first, *row)
            yield finished.input.stretches[0].is_val, block
            first += block.documents
        counts.update(own_counts)
