"""Cut text into the words that a tokenizer's pipeline makes of it.

A named split goes through `splits.py`. For any other single pattern, the library's `Replace` decoder runs the export's
own regex engine over plain strings, several times as fast as its pre-tokenizer. One pass puts a mark after each match.
Another puts the mark in place of each match, which leaves the text between them.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from tokenizers import Regex, decoders

from tokui.core.errors import without_panics
from tokui.corpus.spool import END
from tokui.tokenizer.pipeline import (
    WHITESPACE_SPLIT,
    Pipeline,
    byte_level,
    compile_problem,
    named_split,
    sequence,
    split_step,
    steps_of,
)
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.spelling import from_stand_ins
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.training.pretokenize.splits import Places, find_words, sure_cut

TRIAL = 2000  # Characters of a document that show whether a pattern leaves gaps.
_MARKS = [bytes([code]) for code in range(1, 128)]

_FORMS = {"NFC", "NFD", "NFKC", "NFKD"}
_END_AS_TEXT = END.decode(errors="surrogateescape")


def _marked(pattern: str, texts: list[str], mark: bytes) -> tuple[Places, int]:
    """Give for each match the bytes that are left before its mark, and then all the bytes that are left."""
    data = decoders.Replace(Regex(pattern), mark.decode()).decode(texts).encode()
    places = np.flatnonzero(np.frombuffer(data, np.uint8) == mark[0])
    return places - np.arange(len(places)), len(data) - len(places)


def _ends_if_all_matches(pattern: str, texts: list[str], mark: bytes) -> Places | None:
    """One pass will do where no text lies between matches. Any that does is dropped here, which shows."""
    ends, left = _marked(rf"(?>{pattern})(?!\G)\K|[\s\S]", texts, mark)
    return ends if left == len("".join(texts).encode()) else None


def _edges(pattern: str, texts: list[str], mark: bytes) -> Places:
    """Give where matches start and end, in the texts' bytes."""
    looks_whole = _ends_if_all_matches(pattern, [text[:TRIAL] for text in texts[:8]], mark) is not None
    if looks_whole and (ends := _ends_if_all_matches(pattern, texts, mark)) is not None:
        return ends
    ends, _ = _marked(rf"(?:{pattern})\K", texts, mark)
    unmatched, _ = _marked(pattern, texts, mark)
    starts = np.concatenate(([0], ends))[:-1] + np.diff(unmatched, prepend=0)
    return np.concatenate((starts, ends))


def matched_words(chunk: bytes, pattern: str) -> tuple[bytes, Places, Places] | None:
    """Find matches and the text between them, in documents that each end with END, if this way can tell."""
    mark = next((mark for mark in _MARKS if mark not in chunk), None)
    if mark is None or r"\K" in pattern or r"\g" in pattern.lower() or compile_problem(f"(?:{pattern})"):
        return None
    documents = list(filter(None, chunk.split(END)))
    data = b"".join(documents)
    is_cut = np.zeros(len(data) + 1, bool)
    is_cut[np.cumsum([0, *map(len, documents)])] = True
    is_cut[_edges(pattern, list(map(bytes.decode, documents)), mark)] = True
    cuts = np.flatnonzero(is_cut)
    return data, cuts[:-1], np.diff(cuts)


WordPlaces = tuple[bytes, Places, Places]
"""These are some bytes, with the offset and the length of each word in them."""


def _fast_split(pipeline: Pipeline) -> tuple[str | None, int | None]:
    """Name the split in `splits.py` that makes the same words, if one does, and its longest run of digits."""
    steps = steps_of(pipeline.pre_tokenizer)
    if steps in ([WHITESPACE_SPLIT], [WHITESPACE_SPLIT, byte_level(use_regex=False)]):
        return "whitespace", None
    return named_split(pipeline.pattern or "") or (None, None)


def _cut_before_spaces(pipeline: Pipeline) -> Pipeline:
    """Cut before spaces, only for counting. No token spans such a cut, and every document would be a distinct word."""
    space = pipeline.spelling().write(b" ")
    steps = [*steps_of(pipeline.pre_tokenizer), split_step(f"{space}*[^{space}]+|{space}+")]
    return replace(pipeline, pre_tokenizer=sequence("pretokenizers", steps))


def _cut_out(tokenizer: Tokenizer, recipe: Recipe) -> tuple[bytes, ...]:
    return tuple(token.content.encode() for token in tokenizer.added) if recipe.special_text == "cut" else ()


@dataclass(frozen=True)
class PreTokenizer:
    pipeline: Pipeline
    added: tuple[bytes, ...]
    """These tokens are cut out first."""
    fast_split: str | None
    digits: int | None = None
    rare: re.Pattern[str] | None = None
    """It matches the characters that are cut out before the split."""

    @classmethod
    def within_alphabet(cls, pipeline: Pipeline, start: Tokenizer, recipe: Recipe) -> "PreTokenizer":
        """End words also at each character that is not in the alphabet, as WordPiece and Unigram need."""
        rare = None if pipeline.is_byte_level else re.compile(f"([^{re.escape(start.alphabet)}{_END_AS_TEXT}])")
        return cls(pipeline, _cut_out(start, recipe), *_fast_split(pipeline), rare)

    @classmethod
    def for_training(cls, tokenizer: Tokenizer, recipe: Recipe) -> "PreTokenizer":
        added = _cut_out(tokenizer, recipe)
        if tokenizer.lacks_split:
            return cls(_cut_before_spaces(tokenizer.pipeline), added, None)
        fast_split, digits = _fast_split(tokenizer.pipeline)
        if (recipe.split, fast_split) == ("jieba", "words") and recipe.split_regex is None:
            fast_split = "jieba"
        return cls(tokenizer.pipeline, added, fast_split, digits)

    def without_added(self, chunk: bytes) -> tuple[bytes, Counter[bytes]]:
        """Put an END in place of each added token, and count those."""
        if not self.added:
            return chunk, Counter()
        longest_first = sorted(self.added, key=len, reverse=True)
        parts = re.split(b"(%s)" % b"|".join(map(re.escape, longest_first)), chunk)
        return END.join(parts[0::2]), Counter(parts[1::2])

    def without_rare(self, chunk: bytes) -> tuple[bytes, Counter[str]]:
        """Put an END in place of each rare character of normalized documents, and count those."""
        if self.rare is None:
            return chunk, Counter()
        parts = self.rare.split(chunk.decode(errors="surrogateescape"))
        return _END_AS_TEXT.join(parts[0::2]).encode(errors="surrogateescape"), Counter(parts[1::2])

    def words(self, chunk: bytes, part_size: int) -> Iterator[WordPlaces]:
        """The documents must be normalized."""
        if self.fast_split is None:
            yield self._split_by_engine(chunk)
        else:
            for part in _parts(chunk, self.fast_split, part_size):
                yield part, *find_words(part, self.fast_split, self.digits)

    def normalized(self, chunk: bytes) -> bytes:
        kinds = [step["type"] for step in self.pipeline.normalizing_steps]
        if not kinds:
            return chunk
        normalize, are_forms = self.pipeline.normalizing(), _FORMS.issuperset(kinds)

        def normalized(document: bytes) -> bytes:
            # Python's test is forty times as quick. What is normal by its newer tables is so by the library's too.
            text = document.decode()
            if not text or (are_forms and all(unicodedata.is_normalized(form, text) for form in kinds)):
                return document
            return normalize(text).encode()

        return END.join(map(normalized, chunk.split(END)))

    @without_panics()
    def _split_by_engine(self, chunk: bytes) -> WordPlaces:
        pattern = self.pipeline.pattern
        return (pattern is not None and matched_words(chunk, pattern)) or self._split_by_library(chunk)

    def _split_by_library(self, chunk: bytes) -> WordPlaces:
        """It works for any pre-tokenizer, at the cost of an object for each word."""
        split = self.pipeline.splitting()
        to_bytes = from_stand_ins if self.pipeline.is_byte_level else str.encode
        words = [to_bytes(word) for text in chunk.split(END) if text for word in split(text.decode()) if word]
        lengths = np.fromiter(map(len, words), np.intp, len(words))
        return b"".join(words), np.cumsum(lengths) - lengths, lengths


def _parts(chunk: bytes, split: str, size: int) -> Iterator[bytes]:
    """Cut a huge document where every split cuts anyway, since splitting takes 30 times the text in memory."""
    start = 0
    while len(chunk) - start > 2 * size and (cut := sure_cut(split).search(chunk, start + size)):
        yield chunk[start : cut.end()] + END
        start = cut.end()
    yield chunk[start:]
