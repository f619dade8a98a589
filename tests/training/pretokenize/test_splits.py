"""Splitting with arrays finds the words that Hugging Face's regex engine finds."""

from itertools import product
from random import Random

import pytest
from corpora import random_text
from plain_trainer import split
from support import SAMPLES
from tokenizers import pre_tokenizers

from tokui.core.options import options_of
from tokui.corpus.spool import END
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.spelling import in_stand_ins
from tokui.training.pretokenize.splits import find_words

NASTY = [
    *"aZsStTdDmMlLrRvVeEſK学한ß",
    *"'''’!.<_-😀\x00\x1b\x1c\x1f\u200b\u200d\ufeff\u180e\u0558\U0010ffff",
    *"17٣²Ⅷ",
    *"\u0301\u093f\u20e3",
    *"    \n\n\r\t\x0b\x0c\x85\xa0\u2028\u3000",
    *("'s", "'ll", "'RE", "'ve", "'ſ", "\r\n", "12345", "  "),
]
every_split = pytest.mark.parametrize(
    "name", [name for name in options_of(Recipe)["split"].kind.choices if name != "jieba"]
)


def words(documents, name):
    chunk = b"".join(document.encode() + END for document in documents)
    starts, lengths = find_words(chunk, name, 3 if name in ("words", "gpt4") else None)
    return [chunk[start : start + length].decode() for start, length in zip(starts, lengths, strict=True)]


def assert_splits_alike(documents, name):
    if words(documents, name) != [word for document in documents for word in split(document, name)]:
        for document in sorted(documents, key=len):
            assert words([document], name) == split(document, name), repr(document)
        pytest.fail("Each document splits rightly alone, but not beside the others.")


@every_split
def test_every_short_text_over_one_character_of_each_class(name):
    texts = ["".join(text) for length in range(5) for text in product("s'!1\u0301 \n\t", repeat=length)]
    assert_splits_alike(texts, name)


@every_split
def test_random_awkward_text(name):
    random = Random(name)
    assert_splits_alike([random_text(random, NASTY, 24) for _ in range(3000)], name)


@every_split
def test_random_text_from_a_few_characters_so_that_runs_form(name):
    random = Random(name)
    assert_splits_alike([random_text(random, random.sample(NASTY, 4), 16) for _ in range(4000)], name)


@every_split
def test_characters_from_all_over_unicode(name):
    codes = [code for code in range(0, 0x20000, 23) if not 0xD800 <= code <= 0xDFFF]
    assert_splits_alike([f"a{chr(code)}1{chr(code)} '{chr(code)}!" for code in codes], name)


@every_split
def test_the_samples(name):
    assert_splits_alike([path.read_text("utf-8") for path in SAMPLES.iterdir()], name)


def test_gpt2s_pattern_is_the_one_built_into_byte_level():
    random, built_in = Random(0), pre_tokenizers.ByteLevel(add_prefix_space=False)
    texts = [random_text(random, NASTY, 24) for _ in range(1000)]
    expected = [word for text in texts for word, _ in built_in.pre_tokenize_str(text)]
    assert [in_stand_ins(word.encode()) for word in words(texts, "gpt2")] == expected


def test_words_keeps_indentation_and_cuts_digits_in_threes():
    assert words(["x:\n    y 1234"], "words") == ["x", ":", "\n", "   ", " y", " ", "123", "4"]
