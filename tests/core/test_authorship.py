"""`--force` discards only what tokui wrote."""

import json
import shutil
from pathlib import Path

import pytest
from support import ROOT, documents_in, files_in, model_of, write_jsonl

from tokui.core import disk

FIRST_EXPORTS = ROOT / "tests/compatibility/releases/0.1.0/exports"


def kept_in(folder):
    return {name: data for name, data in files_in(Path(folder)).items() if ".kept" in name}


def edit_config(folder, **changes):
    path = folder / "tokenizer_config.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | changes))
    return path.read_bytes()


@pytest.mark.parametrize("command", [("train",), ("prepare", "-t", "char")])
@pytest.mark.parametrize("name", ["chat_template.jinja", "special_tokens_map.json", "added_tokens.json", "vocab.json"])
def test_a_users_file_is_kept_and_never_over_an_earlier_copy(cli, command, name):
    corpus = write_jsonl(Path("corpus.jsonl"), ["abab"] * 4)
    model_of(["old"]).export("out")
    for text, kept in (("first", f"{name}.kept"), ("second", f"{name}.kept-2")):
        Path("out", name).write_text(text)
        done = cli(*command, corpus, "-o", "out", "--force")
        assert done.returncode == 0 and f"kept as {kept}." in done.stderr
        assert not Path("out", name).exists()
    assert kept_in("out") == {f"{name}.kept": b"first", f"{name}.kept-2": b"second"}


def test_a_config_that_was_edited_is_kept_and_the_rest_of_the_export_is_not(tmp_path):
    model_of(["old"], "gpt4").export(tmp_path)
    edited = edit_config(tmp_path, model_max_length=77)
    notes = model_of(["new"]).export(tmp_path, force=True).notes
    assert kept_in(tmp_path) == {"tokenizer_config.json.kept": edited}
    assert "tokenizer_config.json.kept" in notes[0]


@pytest.mark.parametrize("name", ["minimind", "wordpiece"])
def test_an_export_of_the_first_release_is_known_for_tokuis_but_for_an_edited_template(tmp_path, name):
    plain, edited = (shutil.copytree(FIRST_EXPORTS / name, tmp_path / copy) for copy in ("plain", "edited"))
    config = edit_config(edited, chat_template="mine")
    for folder in (plain, edited):
        model_of(["new"]).export(folder, force=True)
    assert (kept_in(plain), kept_in(edited)) == ({}, {"tokenizer_config.json.kept": config})


def test_another_programs_tokenizer_and_data_are_kept(cli, tmp_path):
    (folder := tmp_path / "out").mkdir()
    theirs = {"tokenizer.json": b"{}", "tokenizer_config.json": b'{"bos_token": "<s>"}', "train.bin": b"ids"}
    for name, data in theirs.items():
        (folder / name).write_bytes(data)
    corpus = write_jsonl(tmp_path / "corpus.jsonl", ["abab"] * 4)
    for _ in range(2):
        assert cli("prepare", corpus, "-t", "char", "-o", folder, "--force").returncode == 0
        assert kept_in(folder) == {f"{name}.kept": data for name, data in theirs.items()}


def test_a_kept_file_does_not_join_the_corpus_beside_it(tmp_path):
    write_jsonl(tmp_path / "corpus.jsonl", ["text"])
    for _ in range(2):
        (tmp_path / "chat_template.jinja").write_text("mine")
        model_of(["new"]).export(tmp_path, force=True)
    assert len(kept_in(tmp_path)) == 2 and documents_in(tmp_path) == ["text"]


def test_a_large_file_is_sampled_to_its_end(tmp_path, monkeypatch):
    monkeypatch.setattr(disk, "BLOCK", 4)
    (path := tmp_path / "weights").write_bytes(bytes(100_000))
    before = disk.fingerprint(path)
    path.write_bytes(bytes(99_000) + b"x" * 1000)
    assert disk.fingerprint(path) != before
