"""The second pass, as shares. A worker reads one from the spool and gives its ids, which are then put end to end."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np

from tokui.corpus.spool import END, Spool, SpoolShare
from tokui.tasks.prepare.gathering import Content, Stretch, end_of_record
from tokui.tokenizer.chunking import Part, encode_parts, parts_of
from tokui.tokenizer.definition import Model
from tokui.tokenizer.value import Tokenizer


class Share(NamedTuple):
    place: SpoolShare
    is_val: bool
    content: Content
    lead_ids: int = 0
    """A part of a long text starts with the end of the part before, whose ids are dropped."""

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
        return self._ordinary if content is Content.PLAIN else self._ending_records


def encode_share(encoding: Encoding, share: Share) -> tuple[Share, bytes]:
    parts = [Part(text, lead_ids=share.lead_ids) for text in share.texts()]
    encoded = encode_parts(encoding.tokenizer_for(share.content), parts)
    return share, b"".join(np.asarray(ids, encoding.dtype).tobytes() for ids in encoded)


def _in_parts(spool: Spool, stretches: list[Stretch], encoding: Encoding) -> Iterator[Share]:
    """One long text, cut where no token crosses."""
    is_val, content, end, _ = stretches[0]
    blocks = (spool.read(start, stop - start).removesuffix(END).decode() for _, _, start, stop in stretches)
    for part in parts_of(encoding.tokenizer_for(content), blocks):
        start = end - len(part.text[: part.lead_characters].encode())
        end = start + len(part.text.encode())
        yield Share(spool.share(start, end), is_val, content, part.lead_ids)


def shares_of(spool: Spool, stretches: Iterable[Stretch], encoding: Encoding) -> Iterator[Share]:
    can_cut_anywhere = encoding.tokenizer.model is Model.CHARACTERS
    for (is_val, content), run in groupby(stretches, lambda stretch: (stretch.is_val, stretch.content)):
        if can_cut_anywhere or content is Content.RECORDS:
            yield from (Share(spool.share(stretch.start, stretch.end), is_val, content) for stretch in run)
        elif content is Content.PLAIN:
            yield from _in_parts(spool, list(run), encoding)
        else:
            for record in run:
                yield from _in_parts(spool, [record], encoding)
