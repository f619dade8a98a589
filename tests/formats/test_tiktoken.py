import json
import random
import runpy
from pathlib import Path

import pytest
import tiktoken
from support import SAMPLES, assert_clean_error, model_of, sample_model
from tokenizers import Tokenizer

from tokui.formats.load import open_tokenizer
from tokui.formats.tiktoken import TiktokenRanks
from tokui.tokenizer.encoders.tiktoken import parts_of


def loaded(folder):
    return runpy.run_path(str(folder / "load_tiktoken.py"))["encoding"]


@pytest.mark.smoke
def test_digits_split_alike_in_both_exports(tmp_path):
    model = model_of(["765"] * 5, "gpt4", vocab_size=300)
    model.run()
    model.export(tmp_path)
    ids = model.encode("1765")
    assert (
        loaded(tmp_path).encode("1765")
        == Tokenizer.from_file(str(tmp_path / "tokenizer.json")).encode("1765").ids
        == ids
    )
    assert model.encode("765")[0] not in ids


@pytest.mark.parametrize("split", ["words", "gpt2", "gpt4"])
def test_picks_and_bans_give_the_same_ids_in_tiktoken(tmp_path, split):
    model, chance = sample_model("python.txt", "gpt4", split=split, merges=200), random.Random(0)
    model.ban("self")
    for _ in range(40):
        model.merge(*chance.choice(model.top_pairs(50))[:2])
    model.run()
    assert "tokenizer.tiktoken gives the same ids" in model.export(tmp_path).checks
    text = (SAMPLES / "python.txt").read_text("utf-8") + "<|im_end|>深度"
    assert loaded(tmp_path).encode(text, allowed_special="all") == model.encode(text)
    assert open_tokenizer(str(tmp_path / "tokenizer.tiktoken")).encode(text) == model.encode(text)


def test_where_ids_would_differ_the_file_is_left_out_and_an_old_one_goes(tmp_path, monkeypatch):
    model = sample_model("english.txt", "gpt4", merges=50)
    model.run()
    model.export(tmp_path)
    write, earlier = TiktokenRanks.write, model.tokenizer.grown(model.tokenizer.vocabulary.at(3))
    monkeypatch.setattr(TiktokenRanks, "write", lambda ranks, folder, tokenizer: write(ranks, folder, earlier))
    assert "would give other ids" in model.export(tmp_path, force=True).notes[0]
    assert not list(tmp_path.glob("*tiktoken*"))


@pytest.mark.parametrize(("flags", "reason"), [("--normalize=nfkc", "normalise"), ("--split=whitespace", "</w>")])
def test_recipes_that_tiktoken_cannot_follow_say_so(cli, flags, reason):
    done = cli("train", "samples/english.txt", "--preset=gpt4", "--merges=5", flags, "-o", "out", "--json")
    assert reason in done.stderr and "tokenizer.tiktoken" not in json.loads(done.stdout)["files"]


@pytest.mark.parametrize(("name", "contents"), [("tokenizer.tiktoken", "YQ== 0\n"), ("tokenizer.tiktoken.json", "{}")])
@pytest.mark.smoke
def test_damaged_files_are_clean_errors(cli, name, contents):
    cli("train", "samples/english.txt", "--preset=gpt4", "--merges=5", "-o", "out")
    Path("out", name).write_text(contents)
    assert_clean_error(cli("encode", "-t", "out/tokenizer.tiktoken", "b"), "damaged")


@pytest.mark.smoke
def test_the_private_names_of_tiktoken_still_hold_what_an_encoding_was_made_from():
    """Run this before raising tiktoken's pin. test_published.py checks the timeout that tokui gives its downloads."""
    parts = pattern, ranks, specials = r"\S+|\s+", {bytes([byte]): byte for byte in range(256)}, {"<end>": 256}
    assert parts_of(tiktoken.Encoding("name", pat_str=pattern, mergeable_ranks=ranks, special_tokens=specials)) == parts
