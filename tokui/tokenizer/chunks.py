"""Encode a long text in chunks, and get the ids that it has as a whole.

A cut lies where splits end a word, and is tried on the text around it with the tokenizer itself. Each chunk is then
encoded after a little of what precedes it, whose ids are dropped, since some tokenizers treat the start of a text
specially.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, takewhile
from typing import Any, NamedTuple

from tokui.tokenizer.tokenizer import Tokenizer

PART, TRIES = 1 << 17, 8
MARGIN = 384  # Digits go in threes and a run of one sign in powers of two, and both stay in step over this.
DIGITS = 840  # Groups of up to eight digits are in step again after this many.
OPENING = 1 << 12  # Characters in which `early_cut` looks.
_CUTS = [re.compile(cut) for cut in (r"\S(?= )", r"[^\W_](?=[\n，。])", r"\S(?=\n)", r"[^\W_](?=[^\w\s])")]


class Chunk(NamedTuple):
    text: str
    lead_characters: int = 0
    lead_ids: int = 0


class Cut(NamedTuple):
    """No token crosses this place."""

    place: int
    lead_ids: int
    """The margin before it has this many ids."""
    lead_characters: int


def _tried(tokenizer: Tokenizer, text: str, place: int, end: int, margin: int) -> tuple[Cut, list[int]] | None:
    """Give the cut and the ids from it to `end`, unless the text after it changes the ids of the margin."""
    lead = tokenizer.encode(text[place - margin : place])
    around = tokenizer.encode(text[place - margin : end])
    return (Cut(place, len(lead), margin), around[len(lead) :]) if around[: len(lead)] == lead else None


def _between_words(tokenizer: Tokenizer, text: str, least: int, most: int) -> Cut | None:
    for found in chain.from_iterable(islice(cuts.finditer(text, least, most), TRIES) for cuts in _CUTS):
        if text[found.end() - MARGIN : found.end()].isnumeric():  # The margin would group the digits in its own way.
            continue
        if tried := _tried(tokenizer, text, found.end(), found.end() + MARGIN, MARGIN):
            return tried[0]
    return None


def early_cut(tokenizer: Tokenizer, opening: str) -> Cut | None:
    """Find a cut near the start of a later stretch of a text, without knowing what came before."""
    return _between_words(tokenizer, opening, MARGIN, min(len(opening), OPENING) - MARGIN)


def common_cut(tokenizers: Sequence[Tokenizer], opening: str) -> int | None:
    """Give the place of an `early_cut` that holds for them all."""
    if (cut := early_cut(tokenizers[0], opening)) is None:
        return None
    end = cut.place + MARGIN
    return cut.place if all(_tried(other, opening, cut.place, end, MARGIN) for other in tokenizers[1:]) else None


def _digits_before(text: str, start: int, place: int) -> int:
    return sum(1 for _ in takewhile(str.isnumeric, reversed(text[start:place])))


def _within_a_word(tokenizer: Tokenizer, text: str, start: int, least: int) -> Cut | None:
    """Cut text that has no space or punctuation. Where its tokens end depends on where it began, so all is tried."""
    end = least + MARGIN
    if text[least - MARGIN : end].isspace():  # How spaces are split depends on what follows the last one.
        return None
    # Where a group of digits ends may not show in the tokens nearby, so a margin in a number starts where one does.
    in_step = least - MARGIN - _digits_before(text, start, least - MARGIN) % DIGITS
    ids = tokenizer.encode(text[start:end])
    for place in range(least, least + MARGIN // 3):
        margin = place - in_step if text[place - MARGIN : place].isnumeric() else MARGIN
        if (tried := _tried(tokenizer, text, place, end, margin)) is None:
            continue
        cut, after = tried
        before = ids[: len(ids) - len(after)]
        if before + after == ids:
            is_settled = all(_tried(tokenizer, text, place, end - less, margin) for less in range(1, TRIES))
            return cut if is_settled and tokenizer.encode(text[start:place]) == before else None
    return None


class Chunker:
    """It takes one text after another, each in any number of blocks."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._waiting, self._least = Chunk(""), MARGIN + PART

    def _cut(self, text: str, start: int, least: int) -> Cut | None:
        cut = _between_words(self._tokenizer, text, least, least + PART // 4)
        if cut is None and least - start < 2 * PART + DIGITS:  # Each try costs more than the last.
            return _within_a_word(self._tokenizer, text, start, least)
        return cut

    def add(self, block: str) -> Iterator[Chunk]:
        text, lead_characters, lead_ids = self._waiting
        text, start, least = text + block, 0, self._least
        while len(text) >= least + PART // 4 + MARGIN:
            if cut := self._cut(text, start, least):
                yield Chunk(text[start : cut.place], lead_characters, lead_ids)
                lead_characters, lead_ids = cut.lead_characters, cut.lead_ids
                start, least = cut.place - lead_characters, cut.place + PART
            else:
                least += PART // 4
        self._waiting, self._least = Chunk(text[start:], lead_characters, lead_ids), least - start

    def end(self, last_block: str = "") -> Iterator[Chunk]:
        if not self._waiting.text and 0 < len(last_block) < PART:  # Most records, which need no state.
            yield Chunk(last_block)
            return
        yield from self.add(last_block)
        if self._waiting.text:
            yield self._waiting
        self._waiting, self._least = Chunk(""), MARGIN + PART


def chunks_of(tokenizer: Tokenizer, blocks: Iterable[str]) -> Iterator[Chunk]:
    cutter = Chunker(tokenizer)
    for block in blocks:
        yield from cutter.add(block)
    yield from cutter.end()


def encode_chunks(tokenizer: Tokenizer, parts: list[Chunk]) -> list[Any]:
    encoded = tokenizer.encode_many([part.text for part in parts])
    return [ids[part.lead_ids :] if part.lead_ids else ids for ids, part in zip(encoded, parts, strict=True)]


def encode_in_chunks(tokenizer: Tokenizer, blocks: Iterable[str]) -> Iterator[Any]:
    """Give the ids of one text, a list or an array at a time."""
    for part in chunks_of(tokenizer, blocks):
        yield from encode_chunks(tokenizer, [part])
