"""Small corpora whose merges are known, and parity with Hugging Face's trainer."""

import json
import lzma
from itertools import islice
from random import Random
from threading import Event

import pytest
from corpora import ALPHABETS, random_corpus
from support import SAMPLES, merged_texts, model_of, outside_data, sample_model, token_texts
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from tokui import Cancelled, Recipe, TokuiError, TrainerModel
from tokui.core.text import token_label
from tokui.tokenizer.definition import spec_of
from tokui.tokenizer.recipe import CHATML, PRESETS


def trained(documents, preset="default", **changes):
    model = model_of(documents, preset, **changes)
    model.run()
    return model


def test_the_classroom_example():
    model = sample_model("classroom.txt", "classroom")
    assert model.vocab_size == 16
    counts = {pair.left_text + pair.right_text: pair.count for pair in model.top_pairs(4)}
    assert counts == {"学习": 3, "深度": 2, "模型": 2, "度学": 2}
    model.go_to(3)
    assert merged_texts(model) == ["学习", "模型", "深度"]
    assert " ".join(token_texts(model, "深度学习模型需要训练数据")) == "深度 学习 模型 需 要 训 练 数 据 </w>"
    model.step()
    assert merged_texts(model)[3] == "深度学习"


def test_the_classroom_example_with_ties_going_to_the_lowest_ids():
    model = sample_model("classroom.txt", "classroom", tie_break="ids")
    model.go_to(4)
    assert merged_texts(model) == ["学习", "度学习", "模型", "深度学习"]


def test_an_unknown_character_is_unk_and_shows_as_itself():
    token = sample_model("classroom.txt", "classroom").tokenize("学猫")[1]
    assert (token.id, token.data.decode(), token.kind) == (0, "猫", "unknown")


@pytest.mark.parametrize("preset", PRESETS)
def test_no_recipe_makes_more_tokens_than_asked_for(preset):
    least = Recipe.preset(preset).reserved_ids + 2 * (preset == "classroom")
    for size in range(least, least + 4):
        assert trained(["abababab"] * 2, preset, vocab_size=size).vocab_size <= size
    with pytest.raises(TokuiError, match=f"at least {least}"):
        model_of(["abab"], preset, vocab_size=least - 1)


def test_training_ends_when_the_pairs_run_out():
    model = trained(["abab abab"], "minimind", vocab_size=5000)
    assert (model.stopped, model.vocab_size, model.step()) == ("no_pairs", 262, None)
    assert merged_texts(model) == ["ab", "abab", " abab"]
    assert model.encode("abab abab") == [260, 261]


@pytest.mark.parametrize(
    ("limit", "value", "merges"), [("vocab_size", 260, 1), ("merges", 2, 2), ("min_frequency", 4, 1)]
)
def test_each_limit_stops_training_and_is_named(limit, value, merges):
    model = model_of(["abab abab"], "minimind", **{limit: value})
    assert (model.run(), len(model.merges)) == (limit, merges)


def test_special_text_is_cut_from_the_corpus_by_default():
    assert merged_texts(trained(["hi<|im_end|>"] * 3, vocab_size=300)) == ["hi"]


def test_minimind_learns_the_fragments_of_special_text():
    model = trained(["hi<|im_end|>"] * 3, "minimind", vocab_size=300)
    assert (model.vocab_size, model.encode("hi<|im_end|>")) == (265, [261, 2])


def test_combining_marks_stay_in_their_word_except_with_gpt4s_pattern():
    assert token_texts(trained(["किताब"] * 5, vocab_size=300), "किताब") == ["किताब"]
    assert token_texts(trained(["किताब"] * 5, "gpt4", vocab_size=300), "किताब") == ["क", "ित", "ाब"]


def test_byte_level_tokens_read_as_text_or_hex():
    vocabulary = trained(["熊猫"] * 3, "minimind", vocab_size=300).tokenizer.vocabulary
    assert (token_label(vocabulary.data(263)), vocabulary.spelled(263)) == ("熊猫", "çĨĬçĮ«")
    assert token_label(vocabulary.data(259)) == "<E7 86>"


def test_one_long_run_of_a_letter_encodes():
    model = trained(["zz"] * 2)
    assert model.encode("z" * 200_000) == model.encode("zz") * 100_000


def test_a_snapshot_outlives_a_change_of_future():
    model = trained(["abc", "abc"])
    before = model.snapshot()
    model.go_to(0)
    model.merge(*model.encode("bc"))
    assert merged_texts(model) == ["bc"]
    assert [token.data for token in before.tokenizer.tokenize("bc abc")][:2] == [b"b", b"c"]
    assert before.vocabulary.data(before.vocabulary.base_size) == b"ab"


def test_a_cancelled_run_keeps_its_merges_and_can_go_on():
    model, whole, cancel = sample_model("english.txt", merges=30), sample_model("english.txt", merges=30), Event()
    with pytest.raises(Cancelled):
        model.run(progress=lambda progress: progress.done == 10 and cancel.set(), cancel=cancel)
    assert len(model.merges) == 10
    assert model.run() == whole.run() == "merges"
    assert model.merges == whole.merges


@pytest.mark.parametrize("stage", ["Reading", "Counting", "Choosing the alphabet", "Laying out", "Indexing"])
def test_a_cancelled_load_leaves_the_model_as_it_was(stage):
    model, cancel = trained(["abab"]), Event()
    with pytest.raises(Cancelled):
        model.load(SAMPLES / "korean.txt", progress=lambda now: now.stage == stage and cancel.set(), cancel=cancel)
    assert merged_texts(model) == ["ab"]
    assert model.undo() == model.step()


def test_a_model_without_a_corpus_says_so():
    with pytest.raises(TokuiError, match="Load a corpus"):
        TrainerModel().step()


def assert_equals_bpe_trainer(model, train):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    trainer = trainers.BpeTrainer(
        vocab_size=model.recipe.vocab_size,
        special_tokens=list(CHATML),
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    train(tokenizer, trainer)
    model.run()
    ours, theirs = spec_of(model.tokenizer)["model"], json.loads(tokenizer.to_str())["model"]
    assert ours["merges"] == theirs["merges"]
    assert ours["vocab"] == theirs["vocab"]


def assert_parity_on(documents, size):
    model = model_of(documents, "minimind", vocab_size=size)
    assert_equals_bpe_trainer(model, lambda tokenizer, trainer: tokenizer.train_from_iterator(documents, trainer))


@pytest.mark.parametrize("name", ["chinese.txt", "english.txt", "korean.txt", "python.txt", "classroom.txt"])
def test_minimind_equals_bpe_trainer_on_the_samples(name):
    model = sample_model(name, "minimind", vocab_size=1500)
    assert_equals_bpe_trainer(model, lambda tokenizer, trainer: tokenizer.train([str(SAMPLES / name)], trainer))


@pytest.mark.parametrize("seed", range(len(ALPHABETS)))
def test_minimind_equals_bpe_trainer_on_random_corpora(seed):
    assert_parity_on(random_corpus(Random(seed), ALPHABETS[seed]), 400)


def test_minimind_equals_bpe_trainer_on_real_chinese():
    with lzma.open(outside_data("corpora/zh.jsonl.xz"), "rt", encoding="utf-8") as lines:
        assert_parity_on([json.loads(line)["text"] for line in islice(lines, 400)], 2000)
