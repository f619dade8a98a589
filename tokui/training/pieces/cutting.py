"""Cut text into the pieces that a tokenizer's pipeline makes of it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from tokui.core.errors import without_panics
from tokui.corpus.spool import END
from tokui.tokenizer.pipeline import WHITESPACE_SPLIT, Pipeline, byte_level, isolating, named_split, sequence, steps_of
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.spelling import from_stand_ins
from tokui.tokenizer.value import Tokenizer
from tokui.training.pieces.matching import matched_pieces
from tokui.training.pieces.splitting import Places, find_pieces, sure_cut

_FORMS = {"NFC", "NFD", "NFKC", "NFKD"}
_END_AS_TEXT = END.decode(errors="surrogateescape")
Pieces = tuple[bytes, Places, Places]
"""Some bytes, with the offset and the length of each piece in them."""


def _fast_split(pipeline: Pipeline) -> tuple[str | None, int | None]:
    """The split in `splitting` that makes the same pieces, if one does, and its longest run of digits."""
    steps = steps_of(pipeline.pre_tokenizer)
    if steps in ([WHITESPACE_SPLIT], [WHITESPACE_SPLIT, byte_level(use_regex=False)]):
        return "whitespace", None
    return named_split(pipeline.pattern or "") or (None, None)


def _cut_before_spaces(pipeline: Pipeline) -> Pipeline:
    """For counting only. No token spans such a cut, and without it every document would be a distinct piece."""
    space = pipeline.spelling().write(b" ")
    steps = [*steps_of(pipeline.pre_tokenizer), isolating(f"{space}*[^{space}]+|{space}+")]
    return replace(pipeline, pre_tokenizer=sequence("pretokenizers", steps))


def _cut_out(tokenizer: Tokenizer, recipe: Recipe) -> tuple[bytes, ...]:
    return tuple(token.content.encode() for token in tokenizer.added) if recipe.special_text == "cut" else ()


@dataclass(frozen=True)
class Cutting:
    pipeline: Pipeline
    added: tuple[bytes, ...]
    """Tokens that are cut out first."""
    fast_split: str | None
    digits: int | None = None
    rare: re.Pattern[str] | None = None
    """Characters that are cut out before the split."""

    @classmethod
    def for_words(cls, pipeline: Pipeline, start: Tokenizer, recipe: Recipe) -> "Cutting":
        """For WordPiece and Unigram, whose words end at a character that is not in the alphabet."""
        rare = None if pipeline.is_byte_level else re.compile(f"([^{re.escape(start.alphabet)}{_END_AS_TEXT}])")
        return cls(pipeline, _cut_out(start, recipe), *_fast_split(pipeline), rare)

    @classmethod
    def for_training(cls, tokenizer: Tokenizer, recipe: Recipe) -> "Cutting":
        added = _cut_out(tokenizer, recipe)
        if tokenizer.lacks_split:
            return cls(_cut_before_spaces(tokenizer.pipeline), added, None)
        fast_split, digits = _fast_split(tokenizer.pipeline)
        if (recipe.split, fast_split) == ("jieba", "words") and recipe.split_regex is None:
            fast_split = "jieba"
        return cls(tokenizer.pipeline, added, fast_split, digits)

    def without_added(self, chunk: bytes) -> tuple[bytes, Counter[bytes]]:
        """The documents with an END for each added token, and the counts of those."""
        if not self.added:
            return chunk, Counter()
        longest_first = sorted(self.added, key=len, reverse=True)
        parts = re.split(b"(%s)" % b"|".join(map(re.escape, longest_first)), chunk)
        return END.join(parts[0::2]), Counter(parts[1::2])

    def without_rare(self, chunk: bytes) -> tuple[bytes, Counter[str]]:
        """Likewise, for normalised documents."""
        if self.rare is None:
            return chunk, Counter()
        parts = self.rare.split(chunk.decode(errors="surrogateescape"))
        return _END_AS_TEXT.join(parts[0::2]).encode(errors="surrogateescape"), Counter(parts[1::2])

    def pieces(self, chunk: bytes, part_size: int) -> Iterator[Pieces]:
        """Of normalised documents."""
        if self.fast_split is None:
            yield self._split_by_engine(chunk)
        else:
            for part in _parts(chunk, self.fast_split, part_size):
                yield part, *find_pieces(part, self.fast_split, self.digits)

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
    def _split_by_engine(self, chunk: bytes) -> Pieces:
        pattern = self.pipeline.pattern
        return (pattern is not None and matched_pieces(chunk, pattern)) or self._split_by_library(chunk)

    def _split_by_library(self, chunk: bytes) -> Pieces:
        """It works for any pre-tokenizer, at the cost of an object for each piece."""
        split = self.pipeline.splitting()
        to_bytes = from_stand_ins if self.pipeline.is_byte_level else str.encode
        pieces = [to_bytes(piece) for text in chunk.split(END) if text for piece in split(text.decode()) if piece]
        lengths = np.fromiter(map(len, pieces), np.intp, len(pieces))
        return b"".join(pieces), np.cumsum(lengths) - lengths, lengths


def _parts(chunk: bytes, split: str, size: int) -> Iterator[bytes]:
    """Cut a huge document where every split cuts anyway, since splitting takes 30 times the text in memory."""
    start = 0
    while len(chunk) - start > 2 * size and (cut := sure_cut(split).search(chunk, start + size)):
        yield chunk[start : cut.end()] + END
        start = cut.end()
    yield chunk[start:]
