"""The splits and configs of datasets."""

import json
import shutil
from pathlib import Path

import fsspec
import pytest
from support import assert_clean_error, documents_in

from tokui import ReadOptions, TokuiError
from tokui.core.progress import SILENT
from tokui.corpus import shards
from tokui.corpus.report import Report
from tokui.corpus.selection import Selection
from tokui.corpus.sources.files import files_of
from tokui.corpus.splits import canonical
from tokui.corpus.stream import read_corpus
from tokui.executor import run as executor

THREE = "README.md train.jsonl validation.jsonl test.jsonl"
CARD = "---\npretty_name: Words\n---\nA card.\n"
CONFIGS = """---
configs:
- config_name: default
  data_files:
  - split: train
    path: data/*/*
  - split: dev
    path: [./held/a.jsonl, "held/b*"]
- config_name: sample
  data_files: sample/**
- config_name: "no"
  data_dir: norsk
---
"""
CONFIG_FILES = (
    "data/1/a.jsonl data/2/a.jsonl held/a.jsonl held/b.jsonl sample/x/a.jsonl norsk/train.jsonl norsk/test.jsonl"
)


@pytest.fixture(autouse=True)
def in_tmp(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def folder(names, card=None, root="set"):
    """The text of each file is its name."""
    for name in names.split():
        Path(root, name).parent.mkdir(parents=True, exist_ok=True)
        contents = json.dumps({"text": name}) if name.endswith((".json", ".jsonl")) else name
        Path(root, name).write_text(f"text\n{name}" if name.lower().endswith(".csv") else contents, "utf-8")
    if card:
        Path(root, "README.md").write_text(card, "utf-8")
    return root


def dataset_splits(source, config=None):
    choice = files_of(source, ReadOptions(dataset_split="all", dataset_config=config), SILENT)[0].choice
    return choice.read if choice else []


def by_split(source, config=None):
    splits = dataset_splits(source, config)
    return {split: documents_in(source, dataset_split=split, dataset_config=config) for split in splits}


@pytest.fixture(params=["folder", "zip", "gztar", "bucket"])
def stored(request, tmp_path):
    """Gives a folder in each of the ways that it can be kept."""

    def store(root):
        if request.param == "bucket":
            fsspec.filesystem("memory").put(root, f"/{tmp_path.name}", recursive=True)
            request.addfinalizer(lambda: fsspec.filesystem("memory").rm(f"/{tmp_path.name}", recursive=True))
            return f"memory://{tmp_path.name}"
        return root if request.param == "folder" else shutil.make_archive(root, request.param, base_dir=root)

    return store


def test_m6_only_the_train_split_is_read(stored):
    source = stored(folder(THREE))
    assert documents_in(source) == ["train.jsonl"]
    assert by_split(source) == {split: [f"{split}.jsonl"] for split in ("train", "validation", "test")}
    documents = read_corpus(Selection((source,), ReadOptions(dataset_split="dev,test")), Report(), SILENT)
    assert {one.text: one.split for _, one in documents} == {"test.jsonl": "test", "validation.jsonl": "validation"}


def test_m6_save_to_disk(stored):
    import datasets

    splits = {name: datasets.Dataset.from_dict({"text": [name]}) for name in ("train", "val", "extra")}
    datasets.DatasetDict(splits).save_to_disk("set")
    assert by_split(stored("set")) == {"train": ["train"], "validation": ["val"], "extra": ["extra"]}


@pytest.mark.parametrize(
    ("names", "train"),
    [
        ("Train.CSV Dev.CSV LICENSE", "Train.CSV"),
        ("wiki.train.raw wiki.valid.raw wiki.test.raw", "wiki.train.raw"),
        ("train/a.txt train/driving-test.txt test/night-train.txt", "train/a.txt train/driving-test.txt"),
        ("README.md training_data/train.txt training_data/test.txt", "training_data/train.txt"),
        ("train1.jsonl train2.jsonl test.jsonl get.py", "train1.jsonl train2.jsonl"),
        ("train.jsonl train.csv test.jsonl test.csv", "train.jsonl"),
        ("训练集.txt 测试集.txt", "训练集.txt"),
    ],
)
def test_m6_names_that_make_a_dataset(names, train):
    assert [text.removeprefix("text\n") for text in documents_in(folder(names))] == train.split()


@pytest.mark.parametrize(
    "names",
    [
        "night-train.txt harbour.txt",
        "train.py test.py model.py tests/test_model.py",
        "src/a_long_module.py src/another_long_module.py data/train.txt data/test.txt",
        "test.jsonl validation.jsonl",
        "train.txt test.txt train_test.txt",
        "constraint.txt latest.txt",
    ],
)
def test_m6_other_folders_are_read_whole(names):
    assert dataset_splits(folder(names)) == []
    assert sorted(documents_in("set", dataset_split="validation")) == sorted(names.split())


@pytest.mark.parametrize(
    ("names", "card", "config"),
    [
        ("a.jsonl b/c.jsonl notes.txt config.json __old__/d.jsonl", CARD, None),
        ("night-train.jsonl harbour.jsonl my_eval.jsonl", CARD, None),
        ("train/test.jsonl x/dev-1/a.jsonl test.jsonl", CARD, None),
        ("train.jsonl train.csv train2.jsonl valid.jsonl", CARD, None),
        ("data/train_sft-00000-of-00001.jsonl data/test_sft-00000-of-00001.jsonl train.jsonl", CARD, None),
        *((CONFIG_FILES, CONFIGS, config) for config in (None, "sample", "no")),
    ],
    ids=range(8),
)
def test_g11_with_a_card_the_files_are_those_that_datasets_takes(names, card, config, tmp_path):
    import datasets

    loaded = datasets.load_dataset(str(tmp_path / folder(names, card)), config, cache_dir=str(tmp_path / "cache"))
    assert by_split("set", config) == {canonical(split): sorted(rows["text"]) for split, rows in loaded.items()}


def test_g11_configs_wherever_the_dataset_is_kept(stored, cli):
    source = stored(folder(CONFIG_FILES, CONFIGS.replace('"no"', "no").replace("\n", "\r\n")))
    assert sorted(documents_in(source)) == ["data/1/a.jsonl", "data/2/a.jsonl"]
    assert documents_in(source, dataset_config="no,of_another_source") == ["norsk/train.jsonl"]
    assert "train of the config default; left out: validation, 2 other configs" in cli("peek", source).stdout


def test_g11_what_spark_leaves_is_not_read(stored):
    source = stored(folder("part-0.jsonl _SUCCESS _committed_12 _temporary/0/part-0.jsonl"))
    assert documents_in(source) == documents_in("set/**") == ["part-0.jsonl"]
    assert documents_in("set/_temporary/*") == ["_temporary/0/part-0.jsonl"]


def test_a_dataset_beside_its_archive_is_still_one():
    shutil.make_archive("in/set", "zip", "in", folder(THREE, root="in/set").removeprefix("in/"))
    assert documents_in("in") == ["train.jsonl"]


def test_a_choice_that_cannot_be_made_lists_what_there_is(cli):
    assert_clean_error(cli("peek", folder(THREE), "--dataset-split", "tset"), "'tset'", "train, validation, test")
    assert_clean_error(cli("peek", folder("test.jsonl", CARD, "exam")), "no train split", "--dataset-split: test")
    folder(CONFIG_FILES, CONFIGS, "many")
    assert_clean_error(cli("peek", "many", "--dataset-config", "smaple"), "default, sample, no")
    folder("", CONFIGS.replace("default", "full"), "many")
    assert_clean_error(cli("peek", "many"), "--dataset-config: full, sample, no")
    shards = "data/train_sft-00000-of-00001.jsonl data/test_sft-00000-of-00001.jsonl"
    assert documents_in(folder(shards, CARD, "chat")) == shards.split()[:1]


@pytest.mark.parametrize("configs", ["[", "[{data_files: a}]", "[{config_name: a, data_files: [[b]]}]", "[" * 5000])
def test_a_broken_card_is_named(configs):
    with pytest.raises(TokuiError, match=r"README\.md of set"):
        documents_in(folder("a.jsonl", f"---\nconfigs: {configs}\n---\n"))


def test_m6_each_command_takes_its_split_and_says_so(cli, monkeypatch):
    folder(THREE)
    assert "Splits   train; left out: validation, test" in cli("train", "set", "-o", "out").stdout
    for command in (
        "train set -o a",
        "extend set --base out --add 1 --min-frequency 1 -o b",
        "shrink set --base b --vocab-size 269 -o c",
        "clean set -o d.jsonl --no-quality",
        "peek set",
    ):
        (choice,) = json.loads(cli(*command.split(), "--json").stdout)["datasets"]
        assert (choice["source"], choice["read"], choice["left"]) == ("set", ["train"], ["validation", "test"])
    (held_out,) = json.loads(cli("eval", "set", "-t", "out", "--json").stdout)
    assert held_out["datasets"][0]["read"] == ["validation"] and not held_out["trained_on"]
    assert "flatters" in cli("eval", "set", "-t", "out", "--dataset-split", "all").stderr
    monkeypatch.setattr(shards, "SHARD_BYTES", 30)
    monkeypatch.setattr(executor, "WORTH_RESUMING", 0)
    for split in ("train", "validation", "test"):
        Path("set", f"{split}.jsonl").write_text('{"text":"some words"}\n' * 9, "utf-8")
    counted = cli("count", "set", "-t", "out")
    assert len(counted.stdout.splitlines()) == 4 and "train, validation, test" in counted.stderr


def test_a_run_that_read_every_split_goes_on(cli):
    """Such a run has no choice of splits in its file."""
    folder("train.jsonl test.jsonl")
    assert cli("train", "set", "--dataset-split=all", "--merges=1", "-o", "old").returncode == 0
    run = json.loads(Path("old/tokui.json").read_bytes())
    del run["corpus"]["options"]["dataset_split"]
    Path("old/tokui.json").write_text(json.dumps(run), "utf-8")
    assert_clean_error(cli("train", "--resume", "old", "--merges=2", "-o", "new"), "changed")
    for number, words in enumerate(["--dataset-split=all", "set/*"]):
        assert cli("train", "--resume", "old", words, "--merges=2", "-o", f"new{number}").returncode == 0
        assert cli("train", "--resume", f"new{number}", "--merges=3", "-o", f"newer{number}").returncode == 0
    assert_clean_error(cli("train", "--resume", "old", "--sample=1kB", "-o", "new"), "Leave those flags out")
