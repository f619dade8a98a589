"""Files that earlier releases wrote still open, resume, and give the same ids. write_release.py adds a release."""

import json
import pickle
import re
import shlex
import shutil
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from platformdirs import user_state_path
from stored_files import EXPORTS, PREPARED, RELEASES, TEXTS, course_of, resumed, runs_in, tokenizers_in
from support import files_in
from transformers.utils.chat_template_utils import render_jinja_template

FOLDERS = sorted(RELEASES.iterdir())
BYTES_THEN_FUSE = {"type": "Sequence", "decoders": [{"type": "ByteFallback"}, {"type": "Fuse"}]}
"""The first step alone gives the same text, and llama.cpp's converter does not mistake that for Llama's."""


def cases(names_in):
    """A case for each release, and each name that a function finds in its folder."""
    found = [pytest.param(path, name, id=f"{path.name}-{name}") for path in FOLDERS for name in names_in(path)]
    return pytest.mark.parametrize(("release", "name"), found)


def folders_under(parent, but=()):
    return lambda release: sorted(path.name for path in (release / parent).iterdir() if path.name not in but)


def exports_with_a_run(release):
    """The first release wrote none for WordPiece and Unigram."""
    return sorted(path.parent.name for path in release.glob("exports/*/tokui.json"))


def repeatable_exports(release):
    """The first release had the library's Unigram trainer, whose ids differ from run to run."""
    names = set(folders_under("exports", but=("steered", "extended"))(release))
    return sorted(names - {"unigram"} | names & set(exports_with_a_run(release)))


def read_json(path):
    return json.loads(path.read_bytes())


def output_of(done):
    assert done.returncode == 0, done.stderr
    return done.stdout


def assert_same_but_for_the_template(before, now):
    """A template may learn to keep more of a chat. It must render plain ones as it did."""
    templates = [config.pop("chat_template") for config in (before, now)]
    assert list(now.items()) == list(before.items())
    for roles in product(("system", "user", "assistant", "tool"), repeat=3):
        messages = [{"role": role, "content": content} for role, content in zip(roles, (" 早\n", "", "b"), strict=True)]
        for prompting in (False, True):
            old, new = (
                render_jinja_template([messages], chat_template=template, add_generation_prompt=prompting)[0]
                for template in templates
            )
            assert new == old


def assert_same_files(old, new):
    """There may be more of them now. What a run file holds may change only together with its format."""
    for name, data in files_in(old).items():
        if name == "tokui.json":
            before, now = read_json(old / name), read_json(new / name)
            before["corpus"]["directory"] = now["corpus"]["directory"]
            before["whereabouts"] = now["whereabouts"]  # The key stands for the directory, on one machine.
            assert now == before or now["format"] > before["format"]
        elif name == "tokenizer_config.json" and (new / name).read_bytes() != data:
            assert_same_but_for_the_template(read_json(old / name), read_json(new / name))
        elif name == "tokenizer.json" and read_json(old / name)["decoder"] == BYTES_THEN_FUSE:
            assert read_json(new / name) | {"decoder": BYTES_THEN_FUSE} == read_json(old / name)
            assert read_json(new / name)["decoder"] in (BYTES_THEN_FUSE, BYTES_THEN_FUSE["decoders"][0])
        elif name == "meta.pkl":
            assert pickle.loads((new / name).read_bytes()) == pickle.loads(data)
        else:
            assert (new / name).read_bytes() == data, name


@cases(runs_in)
def test_a_run_resumes_and_trains_on_as_it_did(release, name):
    assert course_of(release / name) == read_json(release / "runs.json")[name]


@cases(runs_in)
def test_a_run_that_is_saved_again_trains_on_as_it_did(release, name, tmp_path):
    resumed(release / name).export(tmp_path)
    assert course_of(tmp_path / "tokui.json") == read_json(release / "runs.json")[name]


@cases(runs_in)
def test_a_run_gives_its_ids_without_its_corpus(cli, release, name):
    opened = read_json(release / "runs.json")[name]["opened"]
    Path("other.txt").write_text("Another text.")
    output_of(cli("train", "other.txt", "--resume", release / name, "--vocab-size", opened["vocab_size"], "-o", "out"))
    assert [json.loads(output_of(cli("encode", "-t", "out", "--json", text)))["ids"] for text in TEXTS] == opened["ids"]


@cases(exports_with_a_run)
def test_a_resumed_run_exports_the_same_files(release, name, tmp_path, monkeypatch):
    copy = shutil.copytree(release, tmp_path / "release")  # A recipe's paths are relative to its folder.
    monkeypatch.chdir(copy)
    resumed(copy / "exports" / name).export(copy / "exports" / "again")
    assert_same_files(copy / "exports" / name, copy / "exports" / "again")


@cases(repeatable_exports)
def test_the_same_command_trains_the_same_files(cli, release, name):
    output_of(cli("train", *shlex.split(EXPORTS[name]), "-o", "out"))
    assert_same_files(release / "exports" / name, Path("out"))


@cases(tokenizers_in)
def test_an_export_gives_the_same_ids(cli, release, name):
    encoded = [json.loads(output_of(cli("encode", "-t", release / name, "--json", text)))["ids"] for text in TEXTS]
    assert encoded == read_json(release / "ids.json")[name]


@cases(folders_under("autosave"))
def test_an_autosave_is_offered_on_its_corpus(cli, release, name):
    runs = shutil.copytree(release / "autosave", user_state_path("tokui", appauthor=False) / "runs")
    done = cli("train", "samples/english.txt", "--merges", 1, "-o", "out")
    assert done.returncode == 0 and str(runs / name) in done.stderr


@cases(folders_under("prepared", but=("export",)))
def test_one_plain_file_is_prepared_as_the_same_data(cli, published, release, name):
    if name == "gpt2":
        published(name)
    shutil.copytree(release / "exports", "exports")
    output_of(cli("prepare", *shlex.split(PREPARED[name]), "-o", "out"))
    assert_same_files(release / "prepared" / name, Path("out"))


@cases(folders_under("prepared"))
def test_prepared_data_decodes_and_its_folder_gives_the_same_ids(cli, published, release, name):
    if name == "gpt2":
        published(name)
    folder = release / "prepared" / name
    about = read_json(folder / "tokui-data.json")
    for part in ("train", "val"):
        ids = np.fromfile(folder / f"{part}.bin", np.dtype(about["dtype"]).newbyteorder("<")).tolist()
        text = output_of(cli("decode", "--bin", folder / f"{part}.bin", "--length", about[f"{part}_tokens"]))
        assert json.loads(output_of(cli("encode", "-t", folder, "--json", stdin=text)))["ids"] == ids


@pytest.mark.parametrize("release", FOLDERS, ids=lambda path: path.name)
def test_the_files_are_small_and_name_no_folder_of_the_machine_that_wrote_them(release):
    for name, data in files_in(release).items():
        assert not data or (len(data) < 100_000 and not re.search(rb'"/\w+/', data)), name
    assert {read_json(release / name)["corpus"]["directory"] for name in runs_in(release)} <= {"/", ".../."}
