"""How well a tokenizer suits a text. docs/comparing.md defines each figure."""

import heapq
import math
import random
from collections.abc import Iterable
from itertools import chain, takewhile
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokui.core.display import CONTINUATION_BYTES, is_partial
from tokui.tokenizer.chunking import PART, Part, encode_parts, parts_of
from tokui.tokenizer.value import Tokenizer

ALPHA = 2.5
SAMPLE_CHARACTERS, EXCERPT = 1_000_000, 5000
Counts = NDArray[np.int64]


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


def bigram_bits(fitted: Counts, scored: Counts, vocab_size: int) -> float:
    """The cost of `scored`, which follows `fitted`: Witten-Bell bigrams over add-one unigrams."""
    unigram = (np.bincount(fitted, minlength=vocab_size) + 1) / (len(fitted) + vocab_size)
    pairs, counts = np.unique(fitted[:-1] * vocab_size + fitted[1:], return_counts=True)
    seen = np.bincount(fitted[:-1], minlength=vocab_size)
    followers = np.maximum(1, np.bincount(pairs // vocab_size, minlength=vocab_size))
    before = np.concatenate((fitted[-1:], scored[:-1]))
    keys = before * vocab_size + scored
    places = np.searchsorted(pairs, keys)
    together = np.where(np.append(pairs, -1)[places] == keys, np.append(counts, 0)[places], 0)
    return float(-np.log2((together + followers[before] * unigram[scored]) / (seen[before] + followers[before])).sum())


class TextSample:
    """Excerpts from all over a stream of texts, in bounded memory. The same texts give the same sample."""

    def __init__(self) -> None:
        self._draw, self._size, self._count, self._cutoff = random.Random(0).random, 0, 0, 0.0
        self._kept: list[tuple[float, int, str]] = []

    def add(self, texts: Iterable[str]) -> None:
        for text in texts:
            for start in range(0, len(text), EXCERPT):
                if (key := self._draw()) > self._cutoff:
                    self._count += 1
                    heapq.heappush(self._kept, (key, self._count, excerpt := text[start : start + EXCERPT]))
                    self._size += len(excerpt)
                    while self._size > SAMPLE_CHARACTERS:
                        self._cutoff, _, dropped = heapq.heappop(self._kept)
                        self._size -= len(dropped)

    def split(self) -> tuple[list[str], list[str]]:
        """The first nine tenths of the characters, and the rest."""
        fitted, scored, room = [], [], self._size * 9 // 10
        for _, _, text in sorted(self._kept, key=lambda entry: entry[1]):
            fitted.append(text[:room])
            scored.append(text[room:])
            room = max(0, room - len(text))
        return list(filter(None, fitted)), list(filter(None, scored))


def _joined(encoded: Iterable[Any]) -> Counts:
    return np.fromiter(chain.from_iterable(map(_listed, encoded)), np.int64)


def _listed(ids: Any) -> list[int]:
    return ids if isinstance(ids, list) else ids.tolist()


class Tally:
    """The running figures of one tokenizer on one corpus."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer, self._counts = tokenizer, np.zeros(tokenizer.vocab_size, np.int64)
        self._characters = self._bytes = self._unknown = 0
        self._difference: dict[str, str] | None = None

    def add(self, texts: list[str]) -> None:
        self._characters += sum(map(len, texts))
        self._bytes += sum(len(text.encode()) for text in texts)
        self._add_parts([Part(text) for text in texts if len(text) <= PART])
        for text in texts:
            for part in parts_of(self._tokenizer, [text]) if len(text) > PART else ():
                self._add_parts([part])

    def _add_parts(self, parts: list[Part]) -> None:
        tokenizer = self._tokenizer
        encoded = list(map(_listed, encode_parts(tokenizer, [Part(part.text) for part in parts])))
        counts = np.bincount(_joined(ids[part.lead_ids :] for part, ids in zip(parts, encoded, strict=True)))
        self._counts[: len(counts)] += counts
        for part, ids in zip(parts, encoded, strict=True):
            if tokenizer.unknown_id is not None and tokenizer.unknown_id in ids:
                unknown = (token for token in tokenizer.tokenize(part.text)[part.lead_ids :] if token.kind == "unknown")
                self._unknown += len({place for token in unknown for place in range(token.start, token.end)})
            if self._difference is None and (decoded := tokenizer.decode_own(ids)) != part.text:
                same = sum(1 for _ in takewhile(bool, map(str.__eq__, decoded, part.text)))
                start = max(0, same - 12)
                self._difference = {"text": part.text[start : start + 24], "decoded": decoded[start : start + 24]}

    def _opens_a_cut_character(self, token: int) -> bool:
        data = (self._tokenizer.token_bytes(token) or b"").lstrip(CONTINUATION_BYTES)
        return bool(data) and (is_partial(data) or self._tokenizer.is_byte_token(token))

    def _bits_per_byte(self, sample: TextSample) -> float | None:
        fitted, scored = sample.split()
        if self._difference or not fitted or not scored:
            return None
        ids = [_joined(self._tokenizer.encode_many(texts)) for texts in (fitted, scored)]
        return bigram_bits(ids[0], ids[1], len(self._counts)) / sum(len(text.encode()) for text in scored)

    def metrics(self, sample: TextSample) -> Metrics:
        counts, characters, tokens = self._counts, self._characters, int(self._counts.sum())
        used = np.flatnonzero(counts).tolist()
        cut = sum(counts.item(token) for token in used if self._opens_a_cut_character(token))
        return Metrics(
            vocab_size=len(counts),
            characters=characters,
            tokens=tokens,
            chars_per_token=characters / max(1, tokens),
            tokens_per_char=tokens / max(1, characters),
            bytes_per_token=self._bytes / max(1, tokens),
            oov_rate=self._unknown / max(1, characters),
            fallback_rate=cut / max(1, characters),
            lossless=self._difference is None,
            first_difference=self._difference,
            vocab_used=len(used),
            renyi_efficiency=renyi_efficiency(counts),
            bits_per_byte=self._bits_per_byte(sample),
        )


def measure(tokenizer: Tokenizer, texts: list[str]) -> Metrics:
    tally, sample = Tally(tokenizer), TextSample()
    tally.add(texts)
    sample.add(texts)
    return tally.metrics(sample)


COLUMNS = ("vocab", "ch/tok", "unknown", "cut", "used", "Rényi", "bigram", "lossless")


def in_columns(metrics: Metrics) -> tuple[str, ...]:
    return (
        f"{metrics.vocab_size:,}",
        f"{metrics.chars_per_token:.2f}",
        f"{metrics.oov_rate:.1%}",
        f"{metrics.fallback_rate:.1%}",
        f"{metrics.vocab_used:,}",
        f"{metrics.renyi_efficiency:.3f}",
        "-" if metrics.bits_per_byte is None else f"{metrics.bits_per_byte:.3f}",
        "yes" if metrics.lossless else "no",
    )
