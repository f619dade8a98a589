"""Find the tokens that no text is ever encoded to."""

from functools import lru_cache

from tokui.tokenizer.definition import Model
from tokui.tokenizer.value import Tokenizer


def unreachable(tokenizer: Tokenizer) -> frozenset[int]:
    """A token that BPE makes anywhere, it also makes of that token's own text.

    tiktoken, WordPiece and Unigram look whole tokens up, and training makes only what it has seen.
    """
    return _unreachable(tokenizer.base or tokenizer.start or tokenizer)


@lru_cache(maxsize=2)
def _unreachable(tokenizer: Tokenizer) -> frozenset[int]:
    settings, listed = tokenizer.model_settings, tokenizer.vocabulary.listed
    marks_words = settings.get("continuing_subword_prefix") or settings.get("end_of_word_suffix")
    if tokenizer.model is not Model.BPE or marks_words or not listed.merges:
        return frozenset()
    tokens = [token for token in listed.of_kind("text") if token != tokenizer.unknown_id]
    encodings = tokenizer.bare_model.encode_batch_fast(list(map(listed.spelled, tokens)))
    return frozenset(token for token, found in zip(tokens, encodings, strict=True) if found.ids != [token])
