"""`clean` gives the same in shards, here or on a cluster, as in one stream, whatever happens on the way."""

import json
import os
import random
from pathlib import Path
from threading import Event

import pytest
from support import SAMPLES, assert_clean_error, files_in

from tokui import Cancelled, ReadOptions
from tokui.core import progress
from tokui.core.progress import SILENT, Monitor
from tokui.corpus import shards
from tokui.corpus.documents import Document
from tokui.corpus.filter import verdict as removals
from tokui.corpus.filter.verdict import NAMED, Verdict
from tokui.corpus.report import DropReason, Removal
from tokui.corpus.selection import Selection
from tokui.corpus.stream import for_filters
from tokui.executor import run as executor
from tokui.executor.dask import workers_at
from tokui.tasks.clean.run import clean

LINES = [line for name in ("chinese", "english") for line in (SAMPLES / f"{name}.txt").read_text("utf-8").splitlines()]
FILTERS = {"exact": True, "near": True, "quality": True, "blocklist": "terms.txt"}


@pytest.fixture(autouse=True)
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(shards, "SHARD_BYTES", 6000)
    chance = random.Random(0)
    texts = [line + chance.choice(["", "", "!"]) for line in chance.choices(LINES, k=300)]
    texts[::40] = ["short"] * 8
    records = [json.dumps({"id": number, "text": text}) for number, text in enumerate(texts[:200])]
    Path("a.jsonl").write_text("\n".join([*records[:150], "{broken", *records[150:]]))
    Path("b.txt").write_text("\n\n".join(texts[200:]), "utf-8")
    Path("terms.txt").write_text("the\n")


@pytest.fixture
def news(monkeypatch):
    heard = []
    monkeypatch.setattr(progress, "_listener", heard.append)
    return heard


@pytest.fixture(params=["here", "cluster"])
def address(request):
    return request.getfixturevalue("cluster").address if request.param == "cluster" else None


def cleaned(folder, address=None, monitor=SILENT, names=("kept.jsonl", "rejected.jsonl")):
    selection = Selection(("a.jsonl", "b.txt"), ReadOptions(filters=FILTERS))
    with workers_at(address) as workers:
        done = clean(selection, Path(folder, names[0]), monitor, rejected=Path(folder, names[1]), workers=workers)
    assert sorted(os.listdir(folder)) == sorted([*names, f".{names[1]}.tokui"])
    documents, kept, report = done
    sources = [(own.documents, own.bytes, own.coverage.as_json()) for own in report.contributions]
    return (report.removed, documents, kept, sources, report.all_warnings()), files_in(Path(folder))


def midway(action, cancel=None):
    def on_progress(progress):
        if progress.total and progress.done > progress.total / 3:
            action()

    return Monitor(on_progress, cancel)


def stop_midway(folder, address):
    stop = Event()
    with pytest.raises(Cancelled):
        cleaned(folder, address, midway(stop.set, stop))


@pytest.mark.parametrize("names", [("kept.jsonl.gz", "rejected.jsonl"), ("kept.jsonl.zst", "rejected.jsonl.xz")])
def test_the_files_and_the_summary_are_those_of_one_stream(monkeypatch, address, names):
    expected = (removed, *_), _ = cleaned("stream", names=names)
    assert all(removal.documents for removal in removed.values())
    monkeypatch.setattr(executor, "WORTH_RESUMING", 0)
    assert cleaned("shards", address, names=names) == expected


@pytest.mark.parametrize("gap", ["\n\n", "\r\n"])
def test_shards_cut_no_passage_from_those_that_it_is_judged_with(monkeypatch, address, gap):
    chance = random.Random(0)
    runs = [[*chance.choices(['"No."', "Chapter 1", "  la la"], k=chance.randrange(4)), line] for line in LINES if line]
    text = gap.join(passage for run in chance.choices(runs, k=600) for passage in run)
    Path("b.txt").write_bytes(text.encode())
    Path("terms.txt").write_text("casino\n")
    expected = cleaned("stream")
    monkeypatch.setattr(executor, "WORTH_RESUMING", 0)
    cut = shards.shards_of(for_filters(Selection(("b.txt",))), SILENT)
    assert len(cut) > 5 and cleaned("shards", address) == expected


def test_a_stopped_job_skips_what_it_finished(monkeypatch, address, news):
    done, files = cleaned("stream")
    monkeypatch.setattr(executor, "WORTH_RESUMING", 0)
    stop_midway("out", address)
    (first_part,) = Path("out").glob(".tokui-job-*/*/parts-0/0.jsonl")
    first_part.write_bytes(b"from before\n" + first_part.read_bytes())
    assert cleaned("out", address) == (done, {**files, "kept.jsonl": b"from before\n" + files["kept.jsonl"]})
    assert "are not done again" in news[-1]


@pytest.mark.parametrize("changed", ["b.txt", "terms.txt"])
def test_a_stopped_job_starts_anew_when_a_file_has_changed(monkeypatch, news, changed):
    with monkeypatch.context() as patch:
        patch.setattr(executor, "WORTH_RESUMING", 0)
        stop_midway("out", None)
        Path(changed).write_text("of\nand\n")
        again = cleaned("out")
    assert again == cleaned("stream")
    assert len(news) == 1


def test_a_worker_that_dies_changes_nothing(cluster):
    victim = cluster.workers[0]
    assert cleaned("out", cluster.address, midway(victim.kill)) == cleaned("stream")
    assert victim.wait(10) != 0


def test_the_command_says_the_same_on_a_cluster(cli, cluster):
    command = "clean", "a.jsonl", "b.txt", "-o", "out.jsonl", "--force"
    here, there = cli(*command), cli(*command, "--cluster", cluster.address)
    assert (there.returncode, there.stdout, there.stderr) == (0, here.stdout, here.stderr)
    assert "line 151" in there.stderr


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["-"], "standard input"),
        (["a.jsonl", "--repeats"], "--repeats"),
        (["a.jsonl", "--sample", "1KB"], "--sample"),
        (["a.jsonl", "b.txt", "--mix", "1,1"], "--mix"),
        (["a.jsonl", "--filter", "own:keep"], "--filter"),
    ],
)
def test_what_cannot_be_spread_is_refused_before_the_cluster_is_called(cli, arguments, named):
    assert_clean_error(cli("clean", *arguments, "-o", "out.jsonl", "--cluster", "127.0.0.1:0"), named, "--cluster")


def test_the_examples_of_shards_add_up_to_those_of_one_stream():
    chance = random.Random(0)
    for _ in range(300):
        whole, added = {"x": Removal()}, {}
        for _ in range(3):
            shard = {"x": Removal()}
            for _ in range(chance.randrange(12)):
                reason, text = chance.choices("abcde", [20, 3, 1, 1, 1], k=2)
                verdict = Verdict(1, 0, Document(text), "x", DropReason(NAMED, reason))
                removals.enter(whole, verdict)
                removals.enter_for_shard(shard, verdict)
            removals.add_shard(added, shard)
        assert added == whole
