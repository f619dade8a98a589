"""Encode a long text in parts, and get the ids that it has in one piece.

A cut lies where splits end a piece, and is tried on the text around it with the tokenizer itself. Each part
is then encoded after a little of what precedes it, whose ids are dropped, since some tokenizers treat the start
of a text specially.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from tokui.tokenizer.value import Tokenizer

PART, MARGIN, TRIES = 1 << 17, 256, 8
_CUTS = re.compile(r"\S(?= )"), re.compile(r"[^\W_](?=[\n，。])"), re.compile(r"\S(?=\n)")


class Part(NamedTuple):
    text: str
    lead_characters: int = 0
    lead_ids: int = 0


def _cut(tokenizer: Tokenizer, text: str, least: int, most: int) -> tuple[int, int] | None:
    """A place that no token crosses, and the number of ids in the margin before it."""
    for found in chain.from_iterable(islice(cuts.finditer(text, least, most), TRIES) for cuts in _CUTS):
        cut = found.end()
        lead = tokenizer.encode(text[cut - MARGIN : cut])
        if tokenizer.encode(text[cut - MARGIN : cut + MARGIN])[: len(lead)] == lead:
            return cut, len(lead)
    return None


def parts_of(tokenizer: Tokenizer, blocks: Iterable[str]) -> Iterator[Part]:
    text, lead_characters, lead_ids, least = "", 0, 0, MARGIN + PART
    for block in blocks:
        text, start = text + block, 0
        while len(text) >= least + PART // 4 + MARGIN:
            if found := _cut(tokenizer, text, least, least + PART // 4):
                yield Part(text[start : found[0]], lead_characters, lead_ids)
                start, lead_characters, lead_ids, least = found[0] - MARGIN, MARGIN, found[1], found[0] + PART
            else:
                least += PART // 4
        text, least = text[start:], least - start
    if text:
        yield Part(text, lead_characters, lead_ids)


def encode_parts(tokenizer: Tokenizer, parts: list[Part]) -> list[Any]:
    encoded = tokenizer.encode_many([part.text for part in parts])
    return [ids[part.lead_ids :] if part.lead_ids else ids for ids, part in zip(encoded, parts, strict=True)]
