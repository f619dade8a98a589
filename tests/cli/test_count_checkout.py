"""`count` takes a person's files as they stand, and leaves out what git ignores."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support import SAMPLES, outside_data, sample_model

from tokui.corpus import shards
from tokui.executor import run as executor
from tokui.formats.load import open_tokenizer

SENTENCES = ["The river runs past the old mill.", "A barge carries coal to the coast.", "It rained all day there."]
PACKAGES = {f"node_modules/p{number}": {"version": "1.0.0", "dev": True} for number in range(40)}
NO_DATASETS = {
    "package.json": json.dumps({"name": "app", "description": SENTENCES[0], "scripts": {"test": "jest"}}, indent=2),
    "package-lock.json": json.dumps({"packages": {**PACKAGES, "old": {"version": "1", "deprecated": SENTENCES[1]}}}),
    "tsconfig.json": '{\n  // Be strict.\n  "strict": true,\n}\n',
    "messages.json": json.dumps(dict(zip("abc", SENTENCES, strict=True))),
    "list.json": "[1, 2, 3]",
    "prices.csv": "item,price,colour\r\napple,3,red\r\npear,4,green\r\n",
    "stock.tsv": "item\tamount\napple\t3\npear\t4\n",
    "main.py": "def f():\r\n    return 1\r\n",
    "old.txt": "one\rtwo\r",
}
DATASETS = {
    "rows.json": json.dumps([{"review": text, "stars": 5} for text in SENTENCES]),
    "wrapped.json": json.dumps({"version": 1, "data": [{"text": text} for text in SENTENCES]}),
    "rows.csv": "id,review\r\n" + "".join(f"{number},{text}\r\n" for number, text in enumerate(SENTENCES)),
    "rows.jsonl": "".join(json.dumps({"text": text}) + "\r\n" for text in SENTENCES),
}
RULES = {
    ".gitignore": "node_modules/\n*.log\n!keep.log\n/build\ndocs/**/*.tmp\ndata/*\n!\n\\#x\n",
    "src/.gitignore": "!wanted.log\r\ngenerated\r\n",
    "cache/.gitignore": "*\n",
}
FILES = "a.py a.log keep.log #x local.txt build/a src/build/a src/a.log src/wanted.log src/generated/keep.log cache/a"
FILES += " node_modules/p/a.js node_modules/p/a.log src/node_modules/a docs/a/b/c.tmp docs/c.md data/a data/b/c"


@pytest.fixture(scope="module")
def name(tmp_path_factory):
    model = sample_model("english.txt", "gpt4", vocab_size=400)
    model.run()
    return str(model.export(tmp_path_factory.mktemp("tokenizer")).folder)


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(text.encode())


def counts(done):
    return {Path(row["corpus"]).as_posix(): row["tokens"] for row in json.loads(done.stdout)}


def test_only_a_dataset_is_counted_by_its_records(cli, name):
    write(NO_DATASETS | DATASETS)
    encode = open_tokenizer(name).encode
    expected = {file: len(encode(text)) for file, text in NO_DATASETS.items()}
    expected |= dict.fromkeys(DATASETS, sum(len(encode(text)) for text in SENTENCES))
    for sources in (["."], expected):
        done = cli("count", "-t", name, "--json", *sources)
        assert (counts(done), done.stderr) == (expected, "")
    by_field = cli("count", "-t", name, "--json", "package.json", "--field", "description")
    assert counts(by_field) == {"package.json": len(encode(SENTENCES[0]))}


@pytest.mark.parametrize("file", ["belle-zh_seed_tasks.json", "cmrc2018_trial.json", "poetry-lunyu.json"])
def test_real_datasets_are_still_counted_as_eval_reads_them(cli, name, file):
    path = outside_data(f"real-files/{file}")
    assert counts(cli("count", "-t", name, "--json", path)) == counts(cli("eval", "-t", name, "--json", path))


def test_a_long_file_keeps_its_carriage_returns_in_every_shard(cli, name, monkeypatch):
    monkeypatch.setattr(shards, "SHARD_BYTES", 9000)
    monkeypatch.setattr(executor, "WORTH_RESUMING", 0)
    text = (SAMPLES / "python.txt").read_text("utf-8").replace("\n", "\r\n") * 6
    write({"long.py": text})
    assert counts(cli("count", "-t", name, "--json", "long.py")) == {"long.py": len(open_tokenizer(name).encode(text))}


@pytest.fixture
def checkout(cli):
    write(RULES | dict.fromkeys(FILES.split(), "some text"))


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_it_leaves_out_what_git_does_and_counts_that(cli, name, checkout):
    def git(*arguments):
        command = ["git", "-c", f"core.excludesFile={os.devnull}", *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()

    git("init")
    write({".git/info/exclude": "local.txt"})
    for folder in (".", "src", "docs"):
        kept = {path for path in git("ls-files", "--others", "--exclude-standard", folder) if ".git" not in path}
        done = cli("count", "-t", name, "--json", folder)
        ignored = sum(Path(path).is_relative_to(folder) for path in FILES.split()) - len(kept)
        assert set(counts(done)) == kept and f"Left out {ignored} file" in done.stderr


@pytest.mark.smoke
@pytest.mark.parametrize("named", ["a.log", "node_modules", "node_modules/p", "data", "cache"])
def test_what_is_named_is_read(cli, name, checkout, named):
    Path(".git").mkdir()
    expected = {path for path in FILES.split() if Path(path).is_relative_to(named)}
    assert set(counts(cli("count", "-t", name, "--json", named))) == expected


def test_a_corpus_is_read_whatever_git_ignores(cli, checkout):
    assert json.loads(cli("train", ".", "-o", "out", "--json").stdout)["documents"] == len(FILES.split())
