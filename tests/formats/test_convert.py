import json
import pickle
import runpy
from dataclasses import replace
from pathlib import Path

import pytest
import tokenizers
from support import SAMPLES, assert_clean_error, files_in, outside_data, sample_model

from tokui.formats.gguf.pre_tokenizers import llama_split_of
from tokui.formats.huggingface import around
from tokui.formats.load import open_tokenizer
from tokui.tokenizer.pretrained import pipeline_of_ranks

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
    ],
)
def test_gguf_names_the_split_and_says_what_llama_cpp_will_do(cli, preset, changes, name, note):
    exported("in", preset, **changes)
    assert note in convert(cli, "gguf")["notes"][-1] and metadata()["pre"] == name


def configured(name, **changes):
    path = Path("in", name)
    path.write_text(json.dumps((json.loads(path.read_bytes()) if path.exists() else {}) | changes))


@pytest.mark.slow
def test_x15_a_role_that_only_the_model_names_is_the_ggufs(cli):
    convert(cli, "gguf", source=outside_data("tokenizers/qwen2"))
    found = open_tokenizer("out")
    assert (found.id_of(found.roles["bos_token"]), found.opening_ids) == (151643, [])


@pytest.mark.parametrize("config", [{"bos_token_id": 0}, {"text_config": {"bos_token_id": 0}, "eos_token_id": [0, 2]}])
def test_x15_the_models_config_fills_in_only_what_the_tokenizer_leaves_open(cli, config):
    exported("in")
    configured("tokenizer_config.json", bos_token=None)
    configured("config.json", pad_token_id=1, **config)
    convert(cli, "gguf")
    assert [metadata()[f"{role}_token_id"] for role in ("bos", "eos", "padding")] == [0, 2, 0]


def test_x4_ends_that_only_the_config_adds_are_the_ggufs(cli):
    exported("in")
    configured("tokenizer_config.json", add_bos_token=True, add_eos_token=True)
    convert(cli, "gguf")
    assert [metadata()[key] for key in ("bos_token_id", "add_bos_token", "add_eos_token")] == [1, True, True]
    assert open_tokenizer("out").opening_ids == [1]


def test_a_closing_token_that_gguf_cannot_state_is_refused(cli):
    exported("in")
    configured("tokenizer.json", post_processor=around(None, "<|endoftext|>", {"<|endoftext|>": 0}))
    assert_clean_error(cli("convert", "-t", "in", "--to", "gguf", "-o", "out"), "only the end token")


def test_named_templates_go_into_a_gguf_and_come_out_again(cli):
    exported("in")
    templates = [{"name": "default", "template": "D"}, {"name": "tool_use", "template": "T"}]
    configured("tokenizer_config.json", chat_template=templates)
    convert(cli, "gguf")
    assert [metadata()[f"chat_template{end}"] for end in ("", ".tool_use", "s")] == ["D", "T", ["tool_use"]]
    convert(cli, "huggingface", source="out", folder="back")
    for opened in map(open_tokenizer, ("out", "back")):
        assert (opened.chat_template, opened.named_templates) == ("D", {"tool_use": "T"})


def test_x14_llama_cpps_converter_does_not_take_the_default_preset_for_llamas(cli):
    """It then looks the tokenizer up by a hash of its ids, and stops at any that it does not know."""
    from gguf import LlamaHfVocab

    exported("in", "default", vocab_size=500)
    with pytest.raises(FileNotFoundError, match="Cannot find Llama BPE"):
        LlamaHfVocab(Path("in"))
    loaded, text = tokenizers.Tokenizer.from_file("in/tokenizer.json"), TEXT + " 𠀀龘 "
    assert loaded.decode(loaded.encode(text).ids) == text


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
        ("gguf", "gpt4", {"specials": ()}, ("no end token", "--eos")),
        ("nanochat", "nanochat", {"added_tokens": ("<think>",)}, ("would split <think>",)),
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
