"""A vocabulary as the contents of tokenizer.json."""

from tokui.bpe import pipeline
from tokui.bpe.pipeline import Json
from tokui.bpe.vocabulary import Vocabulary
from tokui.recipe import UNKNOWN, WORD_END, Recipe


def added_tokens(recipe: Recipe) -> list[Json]:
    flags = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False, "special": True}
    return [{"id": token, "content": special, **flags} for token, special in enumerate(recipe.specials)]


def tokenizer_spec(vocabulary: Vocabulary) -> Json:
    recipe = vocabulary.recipe
    spellings = [vocabulary.spelling(token) for token in range(vocabulary.size)]
    return {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": added_tokens(recipe),
        "normalizer": pipeline.normalizer(recipe),
        "pre_tokenizer": pipeline.pre_tokenizer(recipe),
        "post_processor": None,
        "decoder": pipeline.decoder(recipe),
        "model": {
            "type": "BPE",
            "dropout": None,
            "unk_token": UNKNOWN if recipe.uses_unk else None,
            "continuing_subword_prefix": None,
            "end_of_word_suffix": WORD_END[1:] if recipe.ends_words else None,
            "fuse_unk": False,
            "byte_fallback": recipe.level == "char" and not recipe.uses_unk,
            "ignore_merges": False,
            "vocab": {spelling: token for token, spelling in enumerate(spellings)},
            "merges": [[spellings[left], spellings[right]] for left, right in vocabulary.pairs],
        },
    }
