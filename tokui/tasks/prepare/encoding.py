"""The second pass. A worker reads some stretches of the text, and keeps their ids in blocks."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tokui.core.journal import Journal
from tokui.core.parallel import Workers, in_order
from tokui.core.progress import Monitor, Stage
from tokui.corpus.spool import END
from tokui.formats.prepared import DTYPES
from tokui.tasks.prepare.gathered import Gathered, Stretch
from tokui.tasks.prepare.gathering import Content, end_of_record
from tokui.tasks.prepare.pool import Block, Documents, write_blocks
from tokui.tasks.prepare.tape import Tape
from tokui.tokenizer.chunking import MARGIN, OPENING, Part, early_cut, encode_parts, parts_of
from tokui.tokenizer.definition import Model
from tokui.tokenizer.value import Tokenizer

IDS = "ids"
TASKS, LEAST_TASK, MOST_TASK = 256, 1 << 19, 1 << 24
"""Within those limits in bytes, the text is cut into this many tasks."""


@dataclass(frozen=True)
class Encoding:
    """What every share needs."""

    tokenizer: Tokenizer
    dtype: str

    @cached_property
    def _ordinary(self) -> Tokenizer:
        return self.tokenizer.ordinary()

    @cached_property
    def _ending_records(self) -> Tokenizer:
        return self.tokenizer.finding_anywhere(end_of_record(self.tokenizer))

    def tokenizer_for(self, content: Content) -> Tokenizer:
        """Special-token text is a token in a record, and text in plain text."""
        return self._ordinary if content.is_plain else self._ending_records


class Share(NamedTuple):
    """As much as is encoded in one call."""

    start: int
    content: Content
    data: bytes
    lead_ids: int = 0
    """A part of a long text starts with the end of the part before, whose ids are dropped."""
    lead_bytes: int = 0
    """These lie before `start`."""

    def texts(self) -> list[str]:
        return [data.decode() for data in self.data.removesuffix(END).split(END)]


class _Lead(NamedTuple):
    """The end of the task before, where plain text goes on from there."""

    size: int = 0
    ids: int = 0


class _Task(NamedTuple):
    number: int
    tape: Tape
    stretches: list[Stretch]
    """All for one side."""
    lead: _Lead
    breaks: tuple[int, ...]
    """The places where a document starts in the stream of plain text."""
    sources: dict[int, int]
    """By the start of each stretch and of each such document."""


def _in_parts(tape: Tape, stretches: list[Stretch], encoding: Encoding, lead: _Lead) -> Iterator[Share]:
    """One long text, cut where no token crosses."""
    _, content, start, _ = stretches[0]
    ranges = [(start - lead.size, stretches[0].end), *((stretch.start, stretch.end) for stretch in stretches[1:])]
    blocks = (tape.read(*places).removesuffix(END).decode() for places in ranges)
    for part in parts_of(encoding.tokenizer_for(content), blocks):
        if part.lead_characters:
            lead = _Lead(len(part.text[: part.lead_characters].encode()), part.lead_ids)
        data = part.text.encode()
        yield Share(start, content, data, lead.ids, lead.size)
        start += len(data) - lead.size


def shares_of(tape: Tape, stretches: list[Stretch], encoding: Encoding, lead: _Lead = _Lead()) -> Iterator[Share]:  # noqa: B008
    can_cut_anywhere = encoding.tokenizer.model is Model.CHARACTERS
    for content, run in groupby(stretches, lambda stretch: stretch.content):
        if can_cut_anywhere or content in (Content.RECORDS, Content.PASSAGES):
            yield from (Share(start, content, tape.read(start, end)) for _, _, start, end in run)
        elif content is Content.PLAIN:
            yield from _in_parts(tape, list(run), encoding, lead)
        else:
            for document in run:
                yield from _in_parts(tape, [document], encoding, _Lead())
        lead = _Lead()


def _tokens_before_breaks(tokenizer: Tokenizer, share: Share, starts: list[int]) -> Iterator[int]:
    """A token may cross a break, so each stretch is counted after a little of the text before it."""
    data, tokens = share.data, 0
    for start, end in pairwise(place - share.start + share.lead_bytes for place in starts):
        lead = data[max(0, start - 4 * MARGIN) : start].decode(errors="ignore")[-MARGIN:]
        tokens += len(tokenizer.encode(lead + data[start:end].decode())) - len(tokenizer.encode(lead))
        yield tokens


def _encode_share(encoding: Encoding, share: Share, breaks: tuple[int, ...]) -> Iterator[tuple[int, Documents]]:
    """Runs of documents of one source, each after its place on the tape."""
    tokenizer, dtype = encoding.tokenizer_for(share.content), DTYPES[encoding.dtype]
    parts = [Part(text, lead_ids=share.lead_ids) for text in share.texts()]
    encoded = [np.asarray(ids, dtype) for ids in encode_parts(tokenizer, parts)]
    end = share.start + len(share.data) - share.lead_bytes
    breaks = breaks[bisect_left(breaks, share.start) : bisect_left(breaks, end)]
    goes_on = share.start not in breaks if share.content is Content.PLAIN else share.lead_bytes > 0
    starts = sorted({share.start, *breaks})
    runs = [encoded]
    if len(starts) > 1:
        cuts = np.maximum.accumulate([0, *_tokens_before_breaks(tokenizer, share, starts)])[1:]
        runs = [[ids] for ids in np.split(encoded[0], cuts)]
    for start, run in zip(starts, runs, strict=True):
        ids, lengths = b"".join(ids.tobytes() for ids in run), np.array([len(ids) for ids in run], np.int64)
        yield start, Documents(ids, lengths, goes_on and start == share.start)


def _encoded(encoding: Encoding, task: _Task) -> Iterator[tuple[int, Documents]]:
    """Each after its source."""
    source = 0
    for share in shares_of(task.tape, task.stretches, encoding, task.lead):
        for start, documents in _encode_share(encoding, share, task.breaks):
            source = task.sources.get(start, source)
            yield source, documents


def _name(number: int) -> str:
    return f"ids-{number}"


def _encode_task(encoding: Encoding, journal: Journal, task: _Task) -> Any:
    def write(folder: Path) -> Any:
        has_stream = any(stretch.content is Content.PLAIN for stretch in task.stretches)
        return write_blocks(folder / IDS, _encoded(encoding, task), keeps_whole=not has_stream)

    return task.stretches[0].is_val, task.stretches[-1].end, journal.once(_name(task.number), write)


def _cut_into(stretch: Stretch, tape: Tape, encoding: Encoding) -> tuple[int, _Lead] | None:
    """A place early in some plain text where another worker can take over."""
    opening = tape.read(stretch.start, min(stretch.end, stretch.start + 4 * OPENING)).decode(errors="ignore")
    if (cut := early_cut(encoding.tokenizer_for(Content.PLAIN), opening)) is None:
        return None
    lead = opening[cut.place - MARGIN : cut.place].encode()
    return stretch.start + len(opening[: cut.place].encode()), _Lead(len(lead), cut.lead_ids)


def _divided(stretches: Iterable[Stretch], tape: Tape, encoding: Encoding) -> Iterator[tuple[list[Stretch], _Lead]]:
    size = min(max(tape.starts[-1] // TASKS, LEAST_TASK), MOST_TASK)
    can_cut_anywhere = encoding.tokenizer.model is Model.CHARACTERS
    own: list[Stretch] = []
    lead = _Lead()
    for stretch in stretches:
        if own and (own[0].is_val != stretch.is_val or stretch.start - own[0].start >= size):
            is_one_text = own[-1].content is stretch.content is Content.PLAIN and own[0].is_val == stretch.is_val
            if can_cut_anywhere or not is_one_text:
                yield own, lead
                own, lead = [], _Lead()
            elif cut := _cut_into(stretch, tape, encoding):
                place, next_lead = cut
                yield [*own, stretch._replace(end=place)], lead
                own, lead, stretch = [], next_lead, stretch._replace(start=place)
        own.append(stretch)
    yield own, lead


def _tasks(gathered: Gathered, val_fraction: float, encoding: Encoding) -> Iterator[_Task]:
    for number, (own, lead) in enumerate(_divided(gathered.stretches(val_fraction), gathered.tape, encoding)):
        start, end = own[0].start, own[-1].end
        breaks = gathered.breaks_in(start, end)
        sources = {place: gathered.source_at(place) for place in (*breaks, *(stretch.start for stretch in own))}
        yield _Task(number, gathered.tape.around(start - lead.size, end), own, lead, breaks, sources)


def encode_all(
    gathered: Gathered, val_fraction: float, encoding: Encoding, journal: Journal, monitor: Monitor, workers: Workers
) -> Iterator[tuple[bool, Block]]:
    """In the corpus's order, each after whether it is for val."""
    results = in_order(partial(_encode_task, encoding, journal), _tasks(gathered, val_fraction, encoding), workers)
    first = 0
    for number, (is_val, end, rows) in enumerate(results):
        path = str(journal.folder_of(_name(number)) / IDS)
        for row in rows:
            block = Block(path, first, *row)
            yield is_val, block
            first += block.documents
        monitor.report(Stage.ENCODING, end, gathered.size)
