"""Ids as people paste them, what a tokenizer loses, and names that are no tokenizer."""

import json
from pathlib import Path

import pytest
from support import assert_clean_error, model_of, outside_data

from tokui.analysis.loss import Loss, loss_of
from tokui.analysis.metrics import measure


@pytest.mark.parametrize(
    ("pasted", "text"),
    [
        ("ids=[13225, 11]", "Hello,"),
        ("input_ids=tensor([[13225]])", "Hello"),
        ("[-100, -100, 13225]", "[-100 ×2]Hello"),
        ("labels: [13225, -100, 11]", "Hello[-100 ×1],"),
        ("x = torch.tensor([13225], device='cuda:0', dtype=torch.int32)", "Hello"),
        ("array([13225,    11], shape=(2,), dtype=uint16)", "Hello,"),
        ("[np.int64(13225)]", "Hello"),
        ("{'attention_mask': tensor([[1, 1]]), 'input_ids': tensor([[13225, 11]])}", "Hello,"),
        ('{"input_ids": [13225], "labels": [-100]}', "Hello"),
    ],
)
def test_decode_reads_ids_as_programs_print_them(cli, published, pasted, text):
    published("gpt-4o")
    assert cli("decode", "-t", "gpt-4o", pasted).stdout == text


@pytest.mark.parametrize(
    ("pasted", "words"),
    [("tensor([1, ..., 2])", "tolist"), ("a=[1] b=[2]", "a, b"), ("[-1]", "'-1'"), ("1 x=2", "x=2"), ("1.5", "1.5")],
)
def test_decode_does_not_guess(cli, published, pasted, words):
    published("gpt2")
    assert_clean_error(cli("decode", "-t", "gpt2", pasted), words)


def test_masked_labels_are_arguments_too_and_can_be_drawn(cli, published):
    published("gpt2")
    assert cli("decode", "-t", "gpt2", -100, 31373).stdout == "[-100 ×1]hello"
    assert "-100" in cli("decode", "-t", "gpt2", "--pretty", -100, 31373).stdout


@pytest.mark.parametrize(
    ("recipe", "text", "loss"),
    [
        ({"normalize": "nfc"}, "the cat आ\u095bा", Loss("\u095b", "\u091c\u093c", "normalizer", "NFC")),
        ({"normalize": "nfkc"}, "the\xa0cat", Loss("\xa0", " ", "normalizer", "NFKC")),
        ({"unknown": "unk"}, "the 猫 cat", Loss("猫", "", "model")),
        ({"preset": "classroom"}, "the\ncat", Loss("\n", " ", "pre_tokenizer")),
    ],
)
def test_a_loss_has_its_characters_and_its_step(recipe, text, loss):
    tokenizer = model_of(["the cat"], **recipe).tokenizer
    assert loss_of(tokenizer, **measure(tokenizer, [text]).first_difference) == loss


def test_eval_names_the_code_points_that_look_alike(cli):
    Path("hi.txt").write_text("आ\u095bादी", "utf-8")
    cli("train", "hi.txt", "--normalize", "nfc", "-o", "out")
    said = cli("eval", "hi.txt", "-t", "out").stdout
    assert "The normalizer NFC turns U+095B DEVANAGARI LETTER ZA into U+091C" in said
    (result,) = json.loads(cli("eval", "hi.txt", "-t", "out", "--json").stdout)
    assert result["loss"] == {"before": "U+095B", "after": "U+091C U+093C", "step": "normalizer"}


@pytest.mark.slow
def test_qwen_loses_hindi_letters_by_nfc(cli):
    said = cli("eval", outside_data("udhr/hi.txt"), "-t", outside_data("tokenizers/qwen2")).stdout
    assert "NFC turns U+095B" in said


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("qwen", "Qwen/Qwen2.5"),
        ("Llama-3", "meta-llama/"),
        ("deepseek-r1", "deepseek-ai/"),
        ("mistrl", "mistralai/"),
        ("claude", "not published"),
        ("zzz", "org/name"),
    ],
)
def test_a_short_name_gets_a_suggestion(cli, name, words):
    assert_clean_error(cli("encode", "-t", name, "x"), words)
