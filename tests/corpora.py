"""Seeded random corpora, and the recipes that the property tests go through."""

import pytest

from tokui import Recipe
from tokui.tokenizer.recipe import PRESETS

ALPHABETS = (
    ["a", "b"],
    ["a", "a", "a", "b", " "],
    [*"abc 学习", "\n", "，"],
    [*"深度学习模型熊猫한국 ", "😀", "1", "23"],
    [*"ab'\t\r\n \x00", "'s", "é", "e\u0301", "ﬁ", "\u3000", "\u0301", "①"],
    [*"a< >", "</w>", "/w>", "<0x41>", "<unk>", "<|im_end|>", "ab"],
)
OPTIONS = (
    *({"level": level, "split": split} for level in ("char", "byte") for split in ("gpt2", "gpt4", "whitespace")),
    {"level": "byte"},
    *({"normalize": form} for form in ("nfc", "nfd", "nfkc", "nfkd")),
    {"level": "byte", "split": "gpt2", "normalize": "nfkc"},
    {"split": "whitespace", "normalize": "nfkd", "unknown": "unk"},
    {"split": "whitespace", "alphabet_size": 4},
    {"level": "byte", "tie_break": "shortest"},
    {"max_token_length": 3},
    {"alphabet_size": 3},
    {"alphabet_size": 3, "unknown": "unk"},
    {"vocab_size": 267},
    {"merges": 4},
    {"min_frequency": 5},
    {"specials": ()},
    {"specials": ("ab", "aba", "学")},
    {"specials": ("ab", "<unk>"), "special_text": "keep", "split": "gpt4"},
)
RECIPES = (
    *(pytest.param(Recipe.preset(name), id=name) for name in PRESETS),
    *(pytest.param(Recipe(**changes), id=",".join(f"{k}={v}" for k, v in changes.items())) for changes in OPTIONS),
)


def random_text(random, alphabet, longest):
    return "".join(random.choices(alphabet, k=random.randint(1, longest)))


def random_corpus(random, alphabet):
    """Documents built from a few words, so that pieces repeat and counts tie."""
    words = [random_text(random, alphabet, 6) for _ in range(8)] + alphabet
    documents = [random_text(random, words, 8) for _ in range(random.randint(4, 12))]
    return documents + random.choices(documents, k=3)
