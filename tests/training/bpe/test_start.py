"""A trainer starts from any BPE tokenizer, and with any pre-tokenizer."""

import json
from dataclasses import replace

import pytest
from support import SAMPLES, sample_model
from tokenizers import Regex, Tokenizer, models, normalizers, trainers
from tokenizers import pre_tokenizers as pre

from tokui import Recipe
from tokui.core.progress import SILENT
from tokui.formats.load import open_tokenizer
from tokui.tokenizer.definition import spec_of
from tokui.tokenizer.initial import pipeline_of
from tokui.tokenizer.pretrained import NO_FILES
from tokui.tokenizer.recipe import PRESETS
from tokui.training.bpe.start import from_recipe, from_tokenizer
from tokui.training.bpe.trainer import BpeTrainer

SPLITS = {
    "whitespace and punctuation": ("char", pre.Whitespace()),
    "bert": ("char", pre.BertPreTokenizer()),
    "metaspace": ("char", pre.Metaspace()),
    "scripts": ("char", pre.Sequence([pre.UnicodeScripts(), pre.Punctuation()])),
    "digits": ("byte", pre.Sequence([pre.Digits(individual_digits=True), pre.ByteLevel(add_prefix_space=False)])),
    "prefix space": ("byte", pre.ByteLevel(add_prefix_space=True)),
    "a pattern that drops text": (
        "byte",
        pre.Sequence([pre.Split(Regex("[aeiou，]"), "removed"), pre.ByteLevel(False, use_regex=False)]),
    ),
    "none": ("char", None),
}


def as_json(part):
    return part and json.loads(part.__getstate__())


@pytest.mark.parametrize("sample", ["python.txt", "chinese.txt"])
@pytest.mark.parametrize("name", SPLITS)
def test_any_pre_tokenizer_trains_as_in_bpe_trainer(name, sample):
    level, split = SPLITS[name]
    corpus, lower = sample_model(sample).snapshot().corpus, normalizers.Lowercase()
    documents = corpus.spool.excerpts(1, corpus.spool.size)
    recipe = Recipe(level=level, unknown="unk", specials=["<unk>"], merges=60)
    pipeline = replace(pipeline_of(recipe), normalizer=as_json(lower), pre_tokenizer=as_json(split))
    trainer = BpeTrainer.at_start(corpus, recipe, from_recipe(corpus, recipe, NO_FILES, SILENT, pipeline), SILENT)
    trainer.travel(trainer.target, SILENT)

    theirs = Tokenizer(models.BPE())
    theirs.normalizer, theirs.pre_tokenizer = lower, split
    alphabet = pre.ByteLevel.alphabet() if level == "byte" else []
    options = {"special_tokens": ["<unk>"], "initial_alphabet": alphabet, "show_progress": False}
    theirs.train_from_iterator(documents, trainers.BpeTrainer(vocab_size=trainer.tokenizer.vocab_size, **options))
    assert spec_of(trainer.tokenizer)["model"]["merges"] == json.loads(theirs.to_str())["model"]["merges"]
    ids = [[token.id for token in trainer.tokenizer.tokenize(text)] for text in documents]
    assert ids == [encoding.ids for encoding in theirs.encode_batch(documents)]
    assert trainer.snapshot().tokens == sum(map(len, ids))


@pytest.mark.parametrize("sample", ["english.txt", "chinese.txt"])
@pytest.mark.parametrize("preset", PRESETS)
def test_going_on_from_a_file_equals_one_run(preset, sample, tmp_path):
    model = sample_model(sample, preset, tie_break="ids", alphabet_size=40)
    model.go_to(25)
    model.export(tmp_path)
    model.go_to(50)
    whole = model.snapshot()

    start = from_tokenizer(whole.corpus, whole.recipe, open_tokenizer(str(tmp_path)), SILENT)
    trainer = BpeTrainer.at_start(whole.corpus, whole.recipe, start, SILENT)
    trainer.travel(whole.step - 25, SILENT)
    assert spec_of(trainer.tokenizer) == spec_of(whole.tokenizer)
    assert trainer.snapshot().token_counts == whole.token_counts
    text = (SAMPLES / sample).read_text("utf-8")
    assert trainer.tokenizer.tokenize(text) == whole.tokenizer.tokenize(text)
