"""Cut a corpus into passages, which a model is measured and trained on.

A passage is so many bytes, so that models with different tokenizers get the very same text and context.
"""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.paths import SAMPLES
from tokui.core.progress import SILENT
from tokui.core.text import CONTINUATION_BYTES, size_text
from tokui.corpus.loader import load_corpus
from tokui.corpus.selection import Selection
from tokui.corpus.spool import Spool
from tokui.tokenizer.tokenizer import MASKED, Tokenizer

PASSAGE = 1200  # Bytes.
MEASURED, HELD_OUT, FEWEST = 24, 16, 5
"""A text is measured on so many passages. Tuning holds out so many, and needs a corpus of so many."""
MIXED = 2000  # The windows of so many passages are shuffled together.

Passage = list[str]
"""It has a text for each document that it touches."""


def _count_of(spool: Spool) -> int:
    return max(1, spool.size // PASSAGE)


def _start_of(spool: Spool, number: int) -> int:
    """No character is cut, and the last passage takes what is left."""
    if number >= _count_of(spool):
        return spool.size
    ahead = spool.read(number * PASSAGE, 4)
    return number * PASSAGE + len(ahead) - len(ahead.lstrip(CONTINUATION_BYTES))


def _passage(spool: Spool, number: int) -> Passage:
    start, end = _start_of(spool, number), _start_of(spool, number + 1)
    return spool.excerpts(1, end - start, start, end, joins_lines=True)


def _spread(total: int, wanted: int) -> list[int]:
    wanted = min(total, wanted)
    return [(2 * place + 1) * total // (2 * wanted) for place in range(wanted)]


def sample_of(spool: Spool, wanted: int = MEASURED) -> list[Passage]:
    """Take passages from evenly spaced places, or all of a short text."""
    return [_passage(spool, number) for number in _spread(_count_of(spool), wanted)]


def english_sample() -> list[Passage]:
    return sample_of(load_corpus(Selection((str(SAMPLES / "english.txt"),)), SILENT).spool)


def bytes_in(passages: list[Passage]) -> int:
    return sum(len(text.encode()) for passage in passages for text in passage)


class Framing(NamedTuple):
    """These ids go around the texts of a model."""

    start: int
    end: int | None

    @classmethod
    def of(cls, tokenizer: Tokenizer) -> "Framing":
        """A chat model's end token ends a turn, so the token that parted its documents comes first."""
        named = (tokenizer.id_of(text) for text in ("<|endoftext|>", "<|end_of_text|>", tokenizer.end_token) if text)
        end = next((token for token in named if token is not None), None)
        return cls(next(iter(tokenizer.opening_ids or ([] if end is None else [end]) or tokenizer.encode("\n"))), end)


def labelled_ids(
    passage: Passage, tokenizer: Tokenizer, framing: Framing, *, scores_ends: bool
) -> tuple[list[int], list[int]]:
    """Give the ids after a start token, and for each one itself or MASKED. The end token is no byte of the text."""
    ids, labels = [framing.start], [MASKED]
    for place, text in enumerate(passage):
        if place and framing.end is not None:
            ids.append(framing.end)
            labels.append(framing.end if scores_ends else MASKED)
        if place and framing.start != framing.end:
            ids.append(framing.start)
            labels.append(MASKED)
        own = tokenizer.encode(text)
        ids += own
        labels += own
    return ids, labels


class Window(NamedTuple):
    ids: NDArray[np.int64]
    labels: NDArray[np.int64]
    """Each is the id that follows the one at its place, or MASKED."""


def window_of(ids: list[int], labels: list[int], start: int, first: int, length: int) -> Window:
    """The window predicts `length` ids from `first` on, and sees only the start token before them."""
    return Window(np.array([start, *ids[first : first + length]][:-1]), np.array(labels[first : first + length]))


class TuningText:
    """It parts a corpus into the passages that are held out, and those that are trained on."""

    def __init__(self, spool: Spool) -> None:
        self._spool, total = spool, _count_of(spool)
        if total < FEWEST:
            sizes = {"least": size_text(FEWEST * PASSAGE), "size": size_text(spool.size)}
            raise TokuiError(tr("Tuning needs at least {least} of text, and the corpus has {size}.", **sizes))
        numbers = _spread(total, min(HELD_OUT, max(2, total // 10)))
        self.held_out = [_passage(spool, number) for number in numbers]
        self._trained = np.delete(np.arange(total), numbers)

    @property
    def trained_bytes(self) -> int:
        return len(self._trained) * PASSAGE

    def windows(self, tokenizer: Tokenizer, framing: Framing, length: int) -> Iterator[Window]:
        """Go through the text for ever, each time in another order. The same text gives the same windows."""
        ids: list[int] = []
        labels: list[int] = []
        for epoch in count():
            chance = np.random.default_rng(epoch)
            for numbers in np.array_split(chance.permutation(self._trained), len(self._trained) // MIXED + 1):
                for number in numbers.tolist():
                    more = labelled_ids(_passage(self._spool, number), tokenizer, framing, scores_ends=True)
                    ids += more[0]
                    labels += more[1]
                whole = len(ids) // length
                for place in chance.permutation(whole).tolist():
                    yield window_of(ids, labels, framing.start, place * length, length)
                del ids[: whole * length], labels[: whole * length]
