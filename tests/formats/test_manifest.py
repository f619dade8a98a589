"""`--force` discards only what tokui wrote."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import HANG, ROOT, assert_clean_error, documents_in, files_in, model_of, write_jsonl

from tokui.core import disk
from tokui.core.signature import DATA_RECORD, RUN_FILE
from tokui.corpus.sources.own_outputs import is_own_output
from tokui.formats.manifest import FILES, Manifest
from tokui.formats.prepared import DATA_FILES, DATA_TOKENIZER, INDEX_FILES, table_name
from tokui.formats.registry import TARGETS
from tokui.tokenizer.definition import COMPANIONS

FIRST_EXPORTS = ROOT / "tests/compatibility/releases/0.1.0/exports"


def kept_in(folder):
    return {name: data for name, data in files_in(Path(folder)).items() if ".kept" in name}


def edit_config(folder, **changes):
    path = folder / "tokenizer_config.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | changes))
    return path.read_bytes()


@pytest.mark.parametrize("name", ["chat_template.jinja", "special_tokens_map.json", "added_tokens.json", "vocab.json"])
def test_a_users_file_is_kept_and_never_over_an_earlier_copy(cli, name):
    corpus = write_jsonl(Path("corpus.jsonl"), ["abab"] * 4)
    model_of(["old"]).export("out")
    for text, kept in (("first", f"{name}.kept"), ("second", f"{name}.kept-2")):
        Path("out", name).write_text(text)
        done = cli("train", corpus, "-o", "out", "--force")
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
        assert kept_in(folder) == {"train.bin.kept": b"ids"}
        assert all((folder / name).read_bytes() == theirs[name] for name in ("tokenizer.json", "tokenizer_config.json"))


@pytest.mark.parametrize("tokenizer", ["char", "other"])
def test_data_beside_an_export_loses_no_file_and_is_never_read_with_that_export_in_silence(cli, tokenizer):
    corpus = write_jsonl(Path("corpus.jsonl"), ["abab cdcd"] * 20)
    model_of(["old old"]).export("out")
    model_of(["abab cdcd"], "gpt4").export("other")
    for name in ("chat_template.jinja", "special_tokens_map.json", "added_tokens.json", "vocab.json"):
        Path("out", name).write_text("{}")
    before = files_in(Path("out"))
    assert "another tokenizer" not in cli("encode", "old", "-t", "out").stderr
    for _ in range(2):
        assert cli("prepare", corpus, "-t", tokenizer, "-o", "out", "--force").returncode == 0
        assert before.items() <= files_in(Path("out")).items() and not kept_in("out")
    for flags in ((), ("-t", "out"), ("-t", Path("out").absolute()), ("-t", "out/tokui-data.json")):
        done = cli("decode", "--bin", "out/train.bin", *flags)
        assert done.stdout.startswith("abab cdcd") and done.stderr == ""
    done = cli("encode", "old", "-t", "out")
    assert done.stdout == cli("encode", "old", "-t", "out/tokenizer.json").stdout
    assert str(Path("out", DATA_RECORD)) in done.stderr


def test_data_is_not_read_with_a_tokenizer_that_was_saved_over_its_own(cli):
    model_of(["abab"]).export("out")
    model_of(["quite another text"], "gpt4").export("other")
    assert cli("prepare", write_jsonl(Path("corpus.jsonl"), ["abab"] * 20), "-t", "out", "-o", "out").returncode == 0
    shutil.copy("other/tokenizer.json", "out")
    assert_clean_error(cli("decode", "--bin", "out/train.bin"), "no longer in that folder")


def test_a_corpus_knows_the_names_that_no_run_file_lists(tmp_path):
    """A corpus lies below the formats, so it has a list of its own."""
    converted = [name for target in TARGETS.values() for name in target.files]
    data = [*DATA_FILES, *INDEX_FILES, DATA_TOKENIZER, "val_000000.bin", table_name("train", 0)]
    others = [name for name in Manifest(tmp_path).outdated_by_export() if name not in FILES]
    for name in (*converted, *data, *others, *COMPANIONS):
        assert is_own_output(name, [RUN_FILE, DATA_RECORD]) and not is_own_output(name, ["a.txt"]), name


NEW_FORMAT = """
import sys
from tokui.formats import registry
from tokui.formats.format import Writer

class TokenList(Writer):
    purposes = {"tokens.txt": "a token on each line"}
    files = tuple(purposes)

    def write(self, folder, tokenizer):
        (folder / "tokens.txt").write_text(f"It has {tokenizer.vocab_size} tokens.")

    def check(self, folder, tokenizer, expected):
        return []

registry.WRITERS += (TokenList(),)
from tokui.__main__ import main
sys.exit(main())
"""


def test_a_format_needs_only_its_class_and_its_entry(tmp_path):
    write_jsonl(tmp_path / "corpus.jsonl", ["abab cdcd"] * 4)
    for merges in ("1", "2"):
        command = [sys.executable, "-c", NEW_FORMAT, "train", tmp_path, "--merges", merges, "-o", tmp_path, "--force"]
        done = subprocess.run([*command, "--json"], capture_output=True, text=True, timeout=HANG)
        assert "tokens.txt" in json.loads(done.stdout)["files"]
    assert not kept_in(tmp_path) and documents_in(tmp_path) == ["abab cdcd"] * 4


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
