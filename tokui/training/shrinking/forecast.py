"""How much new text, like the corpus, will use each token.

Counts alone cannot order the many tokens that the corpus lacks. The weights here were tuned on eight samples of novels
and of Chinese, from 0.2 to 7 MB, by the length of other text.
"""

import unicodedata

import numpy as np
from numpy.typing import NDArray

from tokui.tokenizer.value import Tokenizer

FOLDS = 8
PEERS = 500
PEER_WEIGHT = 0.3
"""Below one use, so peers only order tokens whose counts are equal."""
NOVELTY_WEIGHT = 80
Floats = NDArray[np.float64]


def _kind(data: bytes) -> str:
    """Roughly its script, and whether it starts a word."""
    text = data.decode("utf-8", "ignore")
    letter = next(filter(str.isalpha, text), "")
    script = unicodedata.name(letter, "").partition(" ")[0] if letter else ""
    return f"{script} {text[:1].isalpha()} {letter.isupper()}"


def _among_peers(base: Tokenizer, totals: NDArray[np.int64]) -> Floats:
    """From 0 to 1: how common the tokens of the same kind and of like rank are."""
    kinds: dict[str, list[int]] = {}
    for token in range(base.vocab_size):
        kinds.setdefault(_kind(base.vocabulary.data(token)), []).append(token)
    common = np.zeros(len(totals))
    for tokens in kinds.values():
        for peers in np.array_split(tokens, max(1, len(tokens) // PEERS)):
            common[peers] = 1 - np.exp(-np.log1p(totals[peers]).mean())
    return common


def forecast(base: Tokenizer, uses: NDArray[np.int64]) -> Floats:
    """`uses` has a row for each token, and a column for each stretch of the corpus.

    The more of them fall in one stretch alone, the more new text will differ. It may well bring what the base learned
    first, such as curly quotes where the corpus has straight ones.
    """
    totals, ranks = uses.sum(axis=1), np.arange(1.0, len(uses) + 1)
    novelty = 1 + totals[np.count_nonzero(uses, axis=1) == 1].sum()
    return totals + PEER_WEIGHT * _among_peers(base, totals) + NOVELTY_WEIGHT * novelty / ranks**2
