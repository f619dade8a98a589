"""A tokenizer is its data: what is rebuilt from that alone behaves the same."""

import pickle

import pytest
from support import sample_model

from tokui.core.signature import RUN_FILE
from tokui.formats.export import AWKWARD
from tokui.formats.manifest import FILES
from tokui.formats.registry import WRITERS
from tokui.tokenizer.initial import character_tokenizer
from tokui.tokenizer.recipe import PRESETS

PUBLISHED = [
    "cl100k_base",
    "openai-community/gpt2",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "google-bert/bert-base-multilingual-cased",
    "FacebookAI/xlm-roberta-base",
]
TEXTS = [*AWKWARD, "a<|endoftext|>b [SEP] </s> <|im_end|>"]


def assert_survives_pickling(tokenizer, texts=TEXTS):
    copy = pickle.loads(pickle.dumps(tokenizer))
    assert "_encoder" not in vars(copy)
    for text in texts:
        assert copy.tokenize(text) == tokenizer.tokenize(text)
        assert copy.decode(copy.encode(text)) == tokenizer.decode(tokenizer.encode(text))
    assert (copy.roles, copy.chat_template) == (tokenizer.roles, tokenizer.chat_template)


@pytest.mark.parametrize("name", PUBLISHED)
def test_a_published_tokenizer(published, name):
    assert_survives_pickling(published(name))


def test_special_text_stays_ordinary(published):
    assert_survives_pickling(published("gpt2").ordinary())


@pytest.mark.parametrize("preset", PRESETS)
def test_a_tokenizer_in_training(preset):
    model = sample_model("english.txt", preset)
    model.go_to(40)
    model.go_to(30)
    assert_survives_pickling(model.tokenizer)
    assert_survives_pickling(model.tokenizer.ordinary())


def test_characters():
    assert_survives_pickling(character_tokenizer("char", "\n ab熊"), ["b熊 a\n"])


def test_a_published_token_knows_its_kind_and_its_parts(published):
    tokenizer = published("openai-community/gpt2")
    vocabulary, (token,) = tokenizer.vocabulary, tokenizer.encode(" the")
    assert [vocabulary.data(part) for part in vocabulary.parts(token)] == [b" t", b"he"]
    assert (vocabulary.kind(token), vocabulary.kind(50256)) == ("text", "special")
    assert (vocabulary.find(b" the"), vocabulary.find(b"<|endoftext|>")) == (token, None)


def test_the_names_that_an_export_may_replace_are_those_of_the_formats():
    assert {name for writer in WRITERS for name in writer.files} | {RUN_FILE} == FILES.keys()
