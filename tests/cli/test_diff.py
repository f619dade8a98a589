"""`tokui diff`."""

import json
from pathlib import Path

import pytest
from support import assert_clean_error, write_jsonl


@pytest.fixture(autouse=True)
def base(cli):
    cli("train", "samples/english.txt", "--preset", "gpt4", "--vocab-size", 400, "-o", "base")


def diff(cli, *arguments):
    return json.loads(cli("diff", *arguments, "--json").stdout)


def test_one_tokenizer_in_two_formats_has_the_same_tokens(cli):
    found = diff(cli, "base", "base/tokenizer.tiktoken", "samples/english.txt")
    assert [found[key] for key in ("only_a", "only_b", "moved", "changed_documents")] == [0, 0, 0, 0]
    assert list(found["settings"]) == ["chat_template"]
    assert diff(cli, "base", "base")["changed_documents"] is None
    assert "Same" in cli("diff", "base", "base").stdout


def test_an_extension_changes_only_the_documents_with_its_tokens(cli, tmp_path):
    cli("extend", "samples/chinese.txt", "--base", "base", "--add", 30, "--special", "<|new|>", "-o", "more")
    corpus = write_jsonl(tmp_path / "c.jsonl", ["the river", "the sea", "a bird", "the 的 \x1b[31m"])
    found = diff(cli, "base", "more", corpus)
    assert [found[key] for key in ("only_a", "only_b", "moved", "changed_documents")] == [0, 30, 0, 0.25]
    shown = cli("diff", "base", "more", corpus).stdout
    assert "1 of 4 documents" in shown and "<|new|>" in shown and "的" in shown and "\x1b" not in shown


def test_shrinking_moves_ids(cli):
    cli("shrink", "samples/python.txt", "--base", "base", "--vocab-size", 300, "-o", "less")
    kept = json.loads(Path("less/id_map.json").read_bytes())
    found = diff(cli, "base", "less")
    assert (found["only_a"], found["only_b"], found["settings"], found["merges_differ"]) == (100, 0, {}, False)
    assert found["moved"] == sum(new != old for new, old in enumerate(kept)) > 0


def test_the_pipeline_roles_flags_template_and_merges_are_compared(cli):
    spec, config = (json.loads(Path("base", name).read_bytes()) for name in ("tokenizer.json", "tokenizer_config.json"))
    spec["normalizer"], spec["added_tokens"][2]["rstrip"] = {"type": "NFC"}, True
    spec["model"]["merges"][:2] = spec["model"]["merges"][1::-1]
    config |= {"eos_token": "<|endoftext|>", "chat_template": config["chat_template"].replace("helpful", "brief")}
    Path("other").mkdir()
    Path("other/tokenizer.json").write_text(json.dumps(spec))
    Path("other/tokenizer_config.json").write_text(json.dumps(config))
    found = diff(cli, "base", "other")
    assert (
        set(found["settings"]) == {"normalizer", "eos_token", "chat_template", "<|im_end|>"} and found["merges_differ"]
    )
    assert "a brief assistant" in cli("diff", "base", "other").stdout


def test_tokens_are_compared_by_their_text_across_kinds(cli):
    cli("train", "samples/english.txt", "--algorithm", "wordpiece", "--vocab-size", 300, "-o", "pieces")
    found = diff(cli, "base", "pieces", "samples/english.txt")
    assert 400 - found["only_a"] == 300 - found["only_b"] > 30 and found["settings"]["model"] == ["BPE", "WordPiece"]
    assert_clean_error(cli("diff", "base", "missing"), "missing")
