"""Bulk work gives the same in processes, which share nothing with the caller, as it does by default."""

import json
import random
from pathlib import Path

import pytest
from support import SAMPLES, files_in, sample_model, write_jsonl

from tokui import ReadOptions
from tokui.core.parallel import THREADS
from tokui.core.progress import SILENT
from tokui.corpus import shards
from tokui.corpus.filter import pipeline
from tokui.corpus.selection import Selection
from tokui.formats.load import open_tokenizer
from tokui.tasks import count
from tokui.tasks.clean.run import clean
from tokui.tasks.prepare import tokenize
from tokui.tasks.prepare.options import PrepareOptions
from tokui.tasks.prepare.run import prepare
from tokui.tokenizer import chunks

SOURCES = ("folder", "samples/chat.jsonl", "samples/english.txt", "long.jsonl")
LINES = [
    line
    for name in ("chinese", "english", "korean")
    for line in (SAMPLES / f"{name}.txt").read_text("utf-8").splitlines(True)
]


@pytest.fixture(autouse=True)
def corpus(tmp_path, monkeypatch):
    """It makes many shards of every kind, by paths that are relative to a folder in which no worker stands."""
    monkeypatch.chdir(tmp_path)
    for module, name, size in (
        (shards, "SHARD_FILES", 2),
        (tokenize, "SMALLEST_SHARD", 3000),
        (pipeline, "BATCH_DOCUMENTS", 20),
        (count, "BATCH", 3000),
        (chunks, "PART", 3000),
    ):
        monkeypatch.setattr(module, name, size)
    chance = random.Random(0)
    Path("folder").mkdir()
    for number in range(6):
        records = [json.dumps({"id": number, "text": text}) for text in chance.choices(LINES, k=30)]
        Path(f"folder/{number}.jsonl").write_text("\n".join([*records, "{broken"]))
    Path("folder/3.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0")
    write_jsonl(Path("long.jsonl"), ["".join(LINES), "short", "".join(LINES[::2])])


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    for preset in ("minimind", "classroom"):
        model = sample_model("chat.jsonl", preset, merges=40)
        model.run()
        model.export(folder / preset)
    return folder


@pytest.fixture
def both(processes):
    """Runs some work by default and in processes, and gives the two results."""

    def run(work, least_shards=10):
        before = processes.executor.submitted
        results = work(THREADS), work(processes)
        assert processes.executor.submitted - before >= least_shards
        return results

    return run


@pytest.mark.parametrize(
    ("name", "shuffle"), [("char", False), ("minimind", True), ("minimind/tokenizer.tiktoken", False)]
)
def test_prepare(both, exports, name, shuffle):
    tokenizer = None if name == "char" else open_tokenizer(str(exports / name))
    options = PrepareOptions(shuffle=shuffle)

    def work(workers):
        done = prepare(Selection(SOURCES), tokenizer, Path("out"), SILENT, options=options, force=True, workers=workers)
        return files_in(Path("out")), done.checks, done.report

    ours, theirs = both(work)
    assert ours == theirs
    assert ours[0]["train.bin"] and ours[0]["val.bin"]


def test_clean(both):
    Path("terms.txt").write_text("tokenizer\n")
    filters = dict.fromkeys(("exact", "near", "quality", "repeats"), True)
    options = ReadOptions(filters={**filters, "language": "zh,en", "blocklist": "terms.txt"})

    def work(workers):
        output, rejected = Path("out/kept.jsonl"), Path("out/rejected.jsonl")
        done = clean(Selection(SOURCES, options), output, SILENT, rejected=rejected, force=True, workers=workers)
        return done, files_in(Path("out"))

    ours, theirs = both(work)
    assert ours == theirs
    removed = ours[0].report.removed
    assert all(removed[name].documents for name in ("quality", "blocklist", "language", "exact"))
