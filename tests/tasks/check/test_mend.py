"""`extend` with no corpus."""

import json
from pathlib import Path

import numpy as np
import pytest
from planted import INPUT, SIZE, edit
from safetensors.numpy import load_file
from support import assert_clean_error

from tokui.formats.load import open_tokenizer

MEND = ("extend", "--base", "model", "-o", "out")


def stated(file, key):
    return json.loads(Path("out", file).read_bytes())[key]


def test_named_tokens_get_the_mean_of_the_rows_that_spell_them(model, cli):
    done = cli(*MEND, "--special", "<|tool|>", "--added-token", "<think>", "--with-model", "--json")
    assert json.loads(done.stdout).items() >= {"base_size": SIZE, "added": 2, "vocab_size": SIZE + 2}.items()
    base, mended = open_tokenizer("model"), open_tokenizer("out")
    assert mended.encode("<|tool|><think>") == [SIZE, SIZE + 1]
    assert [token.special for token in mended.added[-2:]] == [True, False]
    old, new = (load_file(f"{folder}/model.safetensors")[INPUT] for folder in ("model", "out"))
    assert np.array_equal(new[:SIZE], old)
    assert np.allclose(new[SIZE + 1], old[base.encode("<think>")].mean(axis=0), atol=1e-6)


@pytest.mark.parametrize("flags", [(), ("--with-model",)])
def test_pad_and_eos_set_every_file(model, cli, flags):
    padding = {"strategy": "BatchLongest", "direction": "Right", "pad_to_multiple_of": None, "pad_type_id": 0}
    edit(model / "tokenizer.json", padding=padding | {"pad_id": 0, "pad_token": "<|endoftext|>"})
    edit(model / "generation_config.json", eos_token_id=[0, 1])
    done = cli(*MEND, "--pad", "<|pad|>", "--eos", "<|im_end|>", *flags)
    assert ("no rows yet" in done.stderr) == (not flags)
    assert stated("tokenizer_config.json", "pad_token") == "<|pad|>"
    assert stated("config.json", "pad_token_id") == stated("generation_config.json", "pad_token_id") == SIZE
    assert stated("tokenizer.json", "padding")["pad_id"] == SIZE
    assert stated("generation_config.json", "eos_token_id") == [2, 0, 1]


def test_a_renamed_token_keeps_its_id_and_its_row_in_transformers(model, cli, checked):
    from transformers import AutoTokenizer

    edit(model / "tokenizer_config.json", additional_special_tokens=["<|reserved_0|>", "<|reserved_1|>"])
    renames = ("--rename", "<|reserved_0|>=<|a=b|>", "--rename", "<|reserved_1|>=<think>")
    done = cli(*MEND, *renames, "--added-token", "<think>", "--pad", "<|a=b|>", "--with-model", "--report", "r.md")
    assert "<|reserved_0|> to <|a=b|> (3)" in done.stdout and "reserved" in Path("r.md").read_text("utf-8")
    theirs = AutoTokenizer.from_pretrained("out")
    assert (len(theirs), theirs.pad_token_id, theirs.encode("<|a=b|><think>")) == (SIZE, 3, [3, 4])
    assert theirs.decode([3, 4], skip_special_tokens=True) == "<think>"
    assert not any(b"reserved" in path.read_bytes() for path in Path("out").iterdir())
    assert np.array_equal(*(load_file(f"{folder}/model.safetensors")[INPUT] for folder in ("model", "out")))
    assert checked("out")["findings"] == []


@pytest.mark.parametrize(
    ("renaming", "words"),
    [
        ("<|reserved_0|>", "OLD=NEW"),
        ("<|reserved_0|>=", "OLD=NEW"),
        ("<|absent|>=<|x|>", "has no token"),
        ("Ġthe=<|x|>", "ordinary text"),
        ("<|im_end|>=<|x|>", "not reserved"),
        ("<|reserved_0|>=<|reserved_1|>", "a token already"),
        ("<|reserved_0|>=a", "a token already"),
    ],
)
def test_a_bad_renaming_is_refused(model, cli, renaming, words):
    assert_clean_error(cli(*MEND, "--rename", renaming), words)
    assert not Path("out").exists()


@pytest.mark.parametrize(
    "flags", [(), ("--add", 5, "--special", "<|x|>"), ("samples/english.txt", "--add", 5, "--rename", "a=b")]
)
def test_flags_that_do_not_go_together_are_wrong_usage(model, cli, flags):
    assert cli(*MEND, *flags).returncode == 2


@pytest.mark.parametrize("algorithm", ["wordpiece", "unigram"])
def test_any_algorithm_can_be_mended(cli, algorithm):
    cli("train", "samples/english.txt", "--algorithm", algorithm, "--vocab-size", 400, "--reserve", 1, "-o", "model")
    assert cli(*MEND, "--rename", "<|reserved_0|>=<|a|>", "--special", "<|b|>").returncode == 0
    base, mended = open_tokenizer("model"), open_tokenizer("out")
    assert mended.encode("<|a|>the cat<|b|>") == [
        base.id_of("<|reserved_0|>"),
        *base.encode("the cat"),
        base.vocab_size,
    ]
