"""Measure how well a tokenizer suits a text. docs/comparing.md defines each figure."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokui.analysis.text_sample import TextSample
from tokui.core.i18n import tr, translatable
from tokui.core.text import CONTINUATION_BYTES, is_partial
from tokui.tokenizer.chunks import Chunk, chunks_of
from tokui.tokenizer.encoders.encoder import as_list
from tokui.tokenizer.pipeline import steps_of
from tokui.tokenizer.spelling import METASPACE
from tokui.tokenizer.tokenizer import Tokenizer

ALPHA = 2.5
Counts = NDArray[np.int64]

# These decoders only join their tokens' bytes. The key says whether the tokens are spelled at byte level.
_JOINING_DECODERS = {True: [["ByteLevel"]], False: [["ByteFallback"], ["ByteFallback", "Fuse"], ["Fuse"]]}
_LLAMA_DECODER = [  # So does this one, and then it drops a space from the start.
    {"type": "Replace", "pattern": {"String": METASPACE}, "content": " "},
    {"type": "ByteFallback"},
    {"type": "Fuse"},
    {"type": "Strip", "content": " ", "start": 1, "stop": 0},
]
_PLAIN = re.compile(r"(?!<0x)[\s!-~]+", re.ASCII)  # None of them changes such an added token.


class Metrics(NamedTuple):
    vocab_size: int
    characters: int
    tokens: int
    chars_per_token: float
    tokens_per_char: float
    bytes_per_token: float
    oov_rate: float
    fallback_rate: float
    lossless: bool
    first_difference: dict[str, str] | None
    vocab_used: int
    renyi_efficiency: float
    bits_per_byte: float | None


def renyi_efficiency(counts: Counts) -> float:
    """`counts` has an entry for every id, used or not."""
    if len(counts) < 2 or not counts.any():
        return 0.0
    shares = counts / counts.sum()
    return abs(math.log2(float((shares**ALPHA).sum())) / (1 - ALPHA)) / math.log2(len(counts))


def _bigram_bits(fitted: Counts, scored: Counts, vocab_size: int) -> float:
    """Return the bits that `scored` costs under Witten-Bell bigrams over add-one unigrams, fitted on `fitted`.

    `scored` is taken to follow `fitted`.
    """
    unigram = (np.bincount(fitted, minlength=vocab_size) + 1) / (len(fitted) + vocab_size)
    pairs, counts = np.unique(fitted[:-1] * vocab_size + fitted[1:], return_counts=True)
    seen = np.bincount(fitted[:-1], minlength=vocab_size)
    followers = np.maximum(1, np.bincount(pairs // vocab_size, minlength=vocab_size))
    before = np.concatenate((fitted[-1:], scored[:-1]))
    keys = before * vocab_size + scored
    places = np.searchsorted(pairs, keys)
    together = np.where(np.append(pairs, -1)[places] == keys, np.append(counts, 0)[places], 0)
    return float(-np.log2((together + followers[before] * unigram[scored]) / (seen[before] + followers[before])).sum())


def _joined(encoded: Iterable[Any]) -> Counts:
    return np.concatenate([np.zeros(0, np.int64), *filter(len, encoded)])


@dataclass
class TokenTally:
    """These are one tokenizer's figures on some texts. Those of a corpus's shards add up."""

    counts: Counts
    """There is a count for every id."""
    characters: int = 0
    bytes: int = 0
    unknown: int = 0
    difference: dict[str, str] | None = None
    """This is the first place that decoding does not give back."""

    @property
    def tokens(self) -> int:
        return int(self.counts.sum())

    def add(self, later: "TokenTally") -> None:
        self.counts += later.counts
        self.characters += later.characters
        self.bytes += later.bytes
        self.unknown += later.unknown
        self.difference = self.difference or later.difference


def _difference(text: str, decoded: str) -> dict[str, str] | None:
    if decoded == text:
        return None
    same = sum(1 for _ in takewhile(bool, map(str.__eq__, decoded, text)))
    start = max(0, same - 12)
    return {"text": text[start : start + 24], "decoded": decoded[start : start + 24]}


def _unknown_characters(tokenizer: Tokenizer, part: Chunk) -> int:
    unknown = (token for token in tokenizer.tokenize(part.text) if token.kind == "unknown")
    return len({place for token in unknown for place in range(max(token.start, part.lead_characters), token.end)})


def _decoded(tokenizer: Tokenizer, part: Chunk, ids: list[int]) -> str:
    """Decode a chunk without its lead, where a decoder may drop a space as it does at the start of a text."""
    return tokenizer.decode_own(ids).removeprefix(tokenizer.decode_own(ids[: part.lead_ids]))


def _surely_decode(tokenizer: Tokenizer, parts: list[Chunk], texts: list[bytes], ids: Counts, counts: Counts) -> bool:
    """Where a decoder only joins the tokens' bytes, that can be done for many texts at once. False says nothing."""
    pipeline, spelling = tokenizer.pipeline, tokenizer.vocabulary.listed.spelling
    steps = steps_of(pipeline.decoder)
    if steps == _LLAMA_DECODER and not spelling.byte_level:
        texts = [
            text if part.lead_characters or not text else b" " + text for part, text in zip(parts, texts, strict=True)
        ]
    elif spelling.metaspace or [step["type"] for step in steps] not in _JOINING_DECODERS[spelling.byte_level]:
        return False
    data = b"".join(texts)
    if spelling.prefix or b"<0x+" in data:  # The decoder takes <0x+1> for a byte too.
        return False
    if any(counts[token.id] and not _PLAIN.fullmatch(token.content) for token in tokenizer.added):
        return False
    return tokenizer.byte_table.byte_starts(ids, data) is not None


def tally_of(
    tokenizer: Tokenizer, parts: list[Chunk], encoded: Sequence[Any], difference: dict[str, str] | None = None
) -> TokenTally:
    """`encoded` has the ids of each part, lead and all. With a `difference` from earlier texts, nothing is decoded."""
    own_ids = _joined(ids[part.lead_ids :] for part, ids in zip(parts, encoded, strict=True))
    texts = [part.text[part.lead_characters :] for part in parts]
    data = list(map(str.encode, texts))
    counts = np.bincount(own_ids, minlength=tokenizer.vocab_size)
    tally = TokenTally(counts, sum(map(len, texts)), sum(map(len, data)), difference=difference)
    if (unknown_id := tokenizer.unknown_id) is not None and counts[unknown_id]:
        with_unknown = (part for part, ids in zip(parts, encoded, strict=True) if unknown_id in ids)
        tally.unknown = sum(_unknown_characters(tokenizer, part) for part in with_unknown)
    if difference is None and not _surely_decode(tokenizer, parts, data, own_ids, counts):
        decoded = (_decoded(tokenizer, part, as_list(ids)) for part, ids in zip(parts, encoded, strict=True))
        tally.difference = next(filter(None, map(_difference, texts, decoded)), None)
    return tally


def _opens_a_cut_character(tokenizer: Tokenizer, token: int) -> bool:
    data = (tokenizer.token_bytes(token) or b"").lstrip(CONTINUATION_BYTES)
    return bool(data) and (is_partial(data) or tokenizer.is_byte_token(token))


def _bits_per_byte(tokenizer: Tokenizer, sample: TextSample) -> float | None:
    fitted, scored = sample.split()
    if not fitted or not scored:
        return None
    bits = _bigram_bits(
        _joined(tokenizer.encode_many(fitted)), _joined(tokenizer.encode_many(scored)), tokenizer.vocab_size
    )
    return bits / sum(len(text.encode()) for text in scored)


def metrics_of(tokenizer: Tokenizer, tally: TokenTally, sample: TextSample) -> Metrics:
    counts, characters, tokens = tally.counts, tally.characters, tally.tokens
    used = np.flatnonzero(counts).tolist()
    cut = sum(counts.item(token) for token in used if _opens_a_cut_character(tokenizer, token))
    return Metrics(
        vocab_size=len(counts),
        characters=characters,
        tokens=tokens,
        chars_per_token=characters / max(1, tokens),
        tokens_per_char=tokens / max(1, characters),
        bytes_per_token=tally.bytes / max(1, tokens),
        oov_rate=tally.unknown / max(1, characters),
        fallback_rate=cut / max(1, characters),
        lossless=tally.difference is None,
        first_difference=tally.difference,
        vocab_used=len(used),
        renyi_efficiency=renyi_efficiency(counts),
        bits_per_byte=None if tally.difference else _bits_per_byte(tokenizer, sample),
    )


def measure(tokenizer: Tokenizer, texts: list[str], *, with_bigrams: bool = True) -> Metrics:
    sample = TextSample()
    sample.add(texts if with_bigrams else ())
    parts = [part for text in texts for part in chunks_of(tokenizer, [text])]
    encoded = tokenizer.encode_many([part.text for part in parts])
    return metrics_of(tokenizer, tally_of(tokenizer, parts, encoded), sample)


COLUMNS = (
    translatable("vocab"),
    translatable("tokens"),
    translatable("ch/tok"),
    translatable("unknown"),
    translatable("cut"),
    translatable("used"),
    translatable("Rényi"),
    translatable("bigram"),
    translatable("lossless"),
)
FIELDS = (
    *("vocab_size", "tokens", "chars_per_token", "oov_rate", "fallback_rate"),
    *("vocab_used", "renyi_efficiency", "bits_per_byte", "lossless"),
)
"""Each of the `COLUMNS` shows this field of `Metrics`."""
RARE_FIELDS = ("renyi_efficiency", "bits_per_byte")
"""Few choose by these, so they are on screen only for one who asks."""
LEGEND = (
    translatable("unknown, cut: characters that became the unknown token, or were cut into bytes."),
    translatable("bigram: bits per byte of a bigram model, a cheap stand-in for a language model."),
)


def in_columns(metrics: Metrics) -> tuple[str, ...]:
    return (
        f"{metrics.vocab_size:,}",
        f"{metrics.tokens:,}",
        f"{metrics.chars_per_token:.2f}",
        f"{metrics.oov_rate:.1%}",
        f"{metrics.fallback_rate:.1%}",
        f"{metrics.vocab_used:,}",
        f"{metrics.renyi_efficiency:.3f}",
        "-" if metrics.bits_per_byte is None else f"{metrics.bits_per_byte:.3f}",
        tr("yes") if metrics.lossless else tr("no"),
    )
