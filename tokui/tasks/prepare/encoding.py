"""The second pass, as shares. A worker reads one from the spool and gives its ids, which are then put end to end."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from tokui.corpus.spool import END, SpoolShare
from tokui.formats.prepared import DTYPES
from tokui.tasks.prepare.gathering import Content, Gathered, Stretch, end_of_record
from tokui.tasks.prepare.pool import Documents
from tokui.tokenizer.chunking import MARGIN, Part, encode_parts, parts_of
from tokui.tokenizer.definition import Model
from tokui.tokenizer.value import Tokenizer


class Share(NamedTuple):
    place: SpoolShare
    is_val: bool
    content: Content
    lead_ids: int = 0
    """A part of a long text starts with the end of the part before, whose ids are dropped."""
    lead_bytes: int = 0
    breaks: tuple[int, ...] = ()
    """The places in the spool where a document starts, for a part of the stream of plain text."""

    @property
    def start(self) -> int:
        return self.place.start + self.lead_bytes

    @property
    def goes_on(self) -> bool:
        return self.start not in self.breaks if self.content is Content.PLAIN else self.lead_bytes > 0

    def texts(self) -> list[str]:
        return [data.decode() for data in self.place.read().removesuffix(END).split(END)]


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


def _tokens_before_breaks(tokenizer: Tokenizer, share: Share, starts: list[int]) -> Iterator[int]:
    """A token may cross a break, so each stretch is counted after a little of the text before it."""
    data, tokens = share.place.read(), 0
    for start, end in pairwise(place - share.place.start for place in starts):
        lead = data[max(0, start - 4 * MARGIN) : start].decode(errors="ignore")[-MARGIN:]
        tokens += len(tokenizer.encode(lead + data[start:end].decode())) - len(tokenizer.encode(lead))
        yield tokens


def encode_share(encoding: Encoding, share: Share) -> tuple[Share, list[tuple[int, Documents]]]:
    """Runs of documents of one source, each after its place in the spool."""
    tokenizer, dtype = encoding.tokenizer_for(share.content), DTYPES[encoding.dtype]
    parts = [Part(text, lead_ids=share.lead_ids) for text in share.texts()]
    encoded = [np.asarray(ids, dtype) for ids in encode_parts(tokenizer, parts)]
    starts = sorted({share.start, *share.breaks})
    runs = [encoded]
    if len(starts) > 1:
        cuts = np.maximum.accumulate([0, *_tokens_before_breaks(tokenizer, share, starts)])[1:]
        runs = [[ids] for ids in np.split(encoded[0], cuts)]
    found = []
    for start, run in zip(starts, runs, strict=True):
        ids, lengths = b"".join(ids.tobytes() for ids in run), np.array([len(ids) for ids in run], np.int64)
        found.append((start, Documents(ids, lengths, share.goes_on and start == share.start)))
    return share, found


def _in_parts(gathered: Gathered, stretches: list[Stretch], encoding: Encoding) -> Iterator[Share]:
    """One long text, cut where no token crosses."""
    spool, (is_val, content, end, _) = gathered.spool, stretches[0]
    blocks = (spool.read(start, stop - start).removesuffix(END).decode() for _, _, start, stop in stretches)
    for part in parts_of(encoding.tokenizer_for(content), blocks):
        lead_bytes = len(part.text[: part.lead_characters].encode())
        start = end - lead_bytes
        end = start + len(part.text.encode())
        breaks = gathered.breaks_in(start + lead_bytes, end)
        yield Share(spool.share(start, end), is_val, content, part.lead_ids, lead_bytes, breaks)


def shares_of(gathered: Gathered, stretches: Iterable[Stretch], encoding: Encoding) -> Iterator[Share]:
    can_cut_anywhere = encoding.tokenizer.model is Model.CHARACTERS
    for (is_val, content), run in groupby(stretches, lambda stretch: (stretch.is_val, stretch.content)):
        if can_cut_anywhere or content in (Content.RECORDS, Content.PASSAGES):
            for _, _, start, end in run:
                yield Share(gathered.spool.share(start, end), is_val, content, breaks=gathered.breaks_in(start, end))
        elif content is Content.PLAIN:
            yield from _in_parts(gathered, list(run), encoding)
        else:
            for document in run:
                yield from _in_parts(gathered, [document], encoding)
