import json
import pickle
import runpy
from dataclasses import replace
from pathlib import Path

import pytest
import tokenizers
from support import SAMPLES, assert_clean_error, files_in, sample_model

from tokui.formats.llama_splits import llama_split_of
from tokui.formats.opening import open_tokenizer
from tokui.tokenizer.bases import pipeline_of_ranks

TEXT = "It's 2024! 深度学习\n    return x1234\n"


def exported(folder, preset="gpt4", vocab_size=400, **changes):
    model = sample_model("python.txt", preset, vocab_size=vocab_size, **changes)
    model.run()
    model.export(folder, force=True)
    return model


def convert(cli, target, *flags, source="in", folder="out"):
    done = cli("convert", "-t", source, "--to", target, "-o", folder, "--json", *flags)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def metadata(folder="out"):
    from gguf import GGUFReader

    fields = GGUFReader(f"{folder}/tokenizer.gguf").fields
    return {key.removeprefix("tokenizer.").removeprefix("ggml."): field.contents() for key, field in fields.items()}


@pytest.mark.smoke
def test_gguf_holds_the_tokens_their_types_the_roles_and_the_template(cli):
    model = exported("in")
    with_thinking = tokenizers.Tokenizer.from_file("in/tokenizer.json")
    spec = json.loads(with_thinking.to_str())["model"]
    with_thinking.add_tokens(["<think>"])
    with_thinking.save("in/tokenizer.json")
    done = convert(cli, "gguf")
    found = metadata()
    assert done["files"] == ["tokenizer.gguf"] and '"dbrx"' in done["notes"][0]
    assert found["tokens"] == [*spec["vocab"], "<think>"] and found["merges"] == list(map(" ".join, spec["merges"]))
    assert found["token_type"] == [3] * 3 + [1] * 397 + [4]
    assert [found[f"{role}_token_id"] for role in ("padding", "bos", "eos")] == [0, 1, 2]
    assert (found["pre"], found["add_bos_token"], found["add_eos_token"]) == ("dbrx", False, False)
    assert found["chat_template"] == model.tokenizer.chat_template


@pytest.mark.parametrize(
    ("preset", "changes", "name", "note"),
    [
        ("minimind", {}, "gpt-2", "chkhsh"),
        ("gpt4", {"digits": 1, "normalize": "nfc"}, "qwen2", "NFC"),
        ("gpt4", {"specials": ()}, "dbrx", "no end token"),
    ],
)
def test_gguf_names_the_split_and_says_what_llama_cpp_will_do(cli, preset, changes, name, note):
    exported("in", preset, **changes)
    assert note in convert(cli, "gguf")["notes"][-1] and metadata()["pre"] == name


def test_nanochats_encoding_gives_the_same_ids(cli):
    model = exported("in", "nanochat")
    assert convert(cli, "nanochat")["files"] == ["tokenizer.pkl", "token_bytes.pt"]
    encoding = pickle.loads(Path("out/tokenizer.pkl").read_bytes())
    assert encoding.encode_ordinary(TEXT) == model.encode(TEXT) and encoding.n_vocab == 400
    assert [encoding.encode_single_token("<|user_end|>")] == model.encode("<|user_end|>")


def test_formats_share_a_folder_and_ranks_become_merges_again(cli):
    ids = exported("in").encode(TEXT)
    convert(cli, "tiktoken")
    convert(cli, "gguf", source="out")
    convert(cli, "huggingface", source="out/tokenizer.tiktoken")
    assert len(files_in(Path("out"))) == 6
    assert runpy.run_path("out/load_tiktoken.py")["encoding"].encode(TEXT) == ids
    assert tokenizers.Tokenizer.from_file("out/tokenizer.json").encode(TEXT).ids == ids


@pytest.mark.parametrize(
    ("target", "preset", "changes", "words"),
    [
        ("gguf", "default", {}, ("characters", "--preset gpt4")),
        ("gguf", "nanochat", {}, ("built-in splits", "--digits 1")),
        ("gguf", "minimind", {"digits": 1}, ("built-in splits",)),
        ("gguf", "gpt4", {"normalize": "nfkc"}, ("normalise",)),
        ("gguf", "gpt4", {"merges": 0}, ("no merges",)),
        ("tiktoken", "default", {}, ("bytes", "--preset gpt4")),
        ("nanochat", "gpt4", {}, ("<|bos|>", "--preset nanochat")),
        ("nanochat", "nanochat", {"normalize": "nfc"}, ("normalise",)),
    ],
)
def test_what_would_not_work_is_refused_with_a_recipe(cli, target, preset, changes, words):
    exported("in", preset, **changes)
    assert_clean_error(cli("convert", "-t", "in", "--to", target, "-o", "out"), *words)
    assert not Path("out").exists()


@pytest.mark.parametrize("target", ["tiktoken", "nanochat"])
def test_files_that_would_give_other_ids_are_not_written(cli, target):
    exported("in", "nanochat")
    spec = json.loads(Path("in/tokenizer.json").read_bytes())
    del spec["model"]["merges"][-30:]  # tiktoken would still make those tokens.
    Path("in/tokenizer.json").write_text(json.dumps(spec))
    assert_clean_error(cli("convert", "-t", "in", "--to", target, "-o", "out"), "other ids")
    assert not Path("out").exists()


@pytest.mark.parametrize("target", ["huggingface", "tiktoken", "gguf"])
def test_converting_into_its_own_folder_leaves_the_tokenizer_whole(cli, target):
    exported("in")
    before = files_in(Path("in"))
    convert(cli, target, "--force", folder="in")
    after = files_in(Path("in"))
    assert after.keys() - before.keys() <= {"tokenizer.gguf"} and after.keys() >= before.keys()
    assert after["tokenizer.json"] == before["tokenizer.json"] and after["tokui.json"] == before["tokui.json"]
    assert json.loads(after["tokenizer_config.json"]) == json.loads(before["tokenizer_config.json"])


@pytest.mark.parametrize("target", ["huggingface", "tiktoken", "nanochat", "gguf"])
def test_force_replaces_tokuis_files_and_keeps_a_users(cli, target):
    preset = "nanochat" if target == "nanochat" else "gpt4"
    exported("in", preset)
    files = convert(cli, target)["files"]
    exported("in", preset, vocab_size=410)
    assert_clean_error(cli("convert", "-t", "in", "--to", target, "-o", "out"), files[0], "--force")
    convert(cli, target, "--force")
    assert sorted(files_in(Path("out"))) == sorted(files)
    Path("mine").mkdir()
    Path("mine", files[0]).write_text("mine")
    convert(cli, target, "--force", folder="mine")
    assert Path("mine", f"{files[0]}.kept").read_text() == "mine"


def test_no_folder_is_left_with_two_tokenizers_in_silence(cli):
    exported("in")
    exported("out", vocab_size=410)
    assert "another tokenizer" in convert(cli, "gguf")["notes"][0]
    convert(cli, "huggingface", "--force")
    assert sorted(files_in(Path("out"))) == ["tokenizer.json", "tokenizer_config.json"]
    convert(cli, "gguf")
    exported("out", vocab_size=420)
    assert not Path("out/tokenizer.gguf").exists()


def test_wordpiece_converts_only_to_huggingface(cli):
    cli("train", SAMPLES / "english.txt", "--algorithm", "wordpiece", "--vocab-size", 400, "-o", "in")
    convert(cli, "huggingface")
    assert open_tokenizer("out").encode(TEXT) == open_tokenizer("in").encode(TEXT)
    for target in ("tiktoken", "nanochat", "gguf"):
        assert_clean_error(cli("convert", "-t", "in", "--to", target, "-o", "out"), "BPE", "--preset")


@pytest.mark.parametrize(("name", "split"), [("gpt2", "gpt-2"), ("cl100k_base", "dbrx"), ("o200k_base", None)])
def test_tiktokens_patterns_are_known_as_tiktoken_and_as_an_extension_spells_them(published, name, split):
    tokenizer = published(name)
    for pipeline in (tokenizer.pipeline, pipeline_of_ranks(tokenizer)):
        found = llama_split_of(replace(tokenizer, pipeline=pipeline))
        assert (found and found.name) == split
