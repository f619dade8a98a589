"""`prepare` and `count` give the same however the corpus is cut into shards, and skip what a stopped run finished."""

import json
import random
from functools import partial
from pathlib import Path
from threading import Event

import pytest
from support import SAMPLES, assert_clean_error, files_in, write_jsonl

from tokui.core import progress
from tokui.core.errors import Cancelled
from tokui.core.progress import SILENT, Monitor, Stage
from tokui.corpus import shards
from tokui.corpus.selection import Selection
from tokui.executor import run as executor
from tokui.executor.checkpoint import Checkpoint, checkpoint_in
from tokui.executor.dask import workers_at
from tokui.executor.run import Locally, Shard, open_job
from tokui.formats.load import open_tokenizer
from tokui.tasks.count import count_files
from tokui.tasks.prepare import shuffle, tape_writer, tokenize
from tokui.tasks.prepare.options import PrepareOptions
from tokui.tasks.prepare.run import prepare

LINES = [
    line for name in ("chinese", "english") for line in (SAMPLES / f"{name}.txt").read_text("utf-8").splitlines(True)
]
SOURCES = "a.jsonl", "b.txt", "c.txt", "chat.jsonl"


@pytest.fixture(autouse=True)
def corpus(cli):
    chance = random.Random(0)
    write_jsonl(Path("a.jsonl"), [*chance.choices(LINES, k=200), "", "last"])
    Path("b.txt").write_text("".join(chance.choices(LINES, k=300)), "utf-8")
    Path("c.txt").write_text("ab\n" * 3000 + "\n" * 9000 + "".join(LINES[:40]), "utf-8")
    Path("chat.jsonl").write_bytes((SAMPLES / "chat.jsonl").read_bytes())


def make_shards_small(monkeypatch):
    monkeypatch.setattr(shards, "SHARD_BYTES", 8000)
    monkeypatch.setattr(tokenize, "SMALLEST_SHARD", 10_000)
    monkeypatch.setattr(tape_writer, "PART", 2000)
    monkeypatch.setattr(shuffle, "PILE", 30_000)
    monkeypatch.setattr(shuffle, "WAYS", 3)
    monkeypatch.setattr(executor, "WORTH_RESUMING", 0)


@pytest.mark.parametrize(
    "arguments",
    [
        [*SOURCES, "-t", "char", "--layout=llmc", "--shard-tokens=9k"],
        [*SOURCES, "--layout=megatron", "--val-fraction=0.5"],
        ["a.jsonl", "chat.jsonl", "--shuffle", "--mix=1,1", "--upsample"],
        ["a.jsonl", "chat.jsonl", "--shuffle", "--layout=huggingface", "--max-length=90"],
        [*SOURCES, "--layout=huggingface", "--max-length=500"],
    ],
)
def test_a_cluster_prepares_the_files_of_one_shard(cli, cluster, out, monkeypatch, arguments):
    here = cli("prepare", "-t", out, *arguments, "-o", "here", "--json")
    make_shards_small(monkeypatch)
    there = cli("prepare", "-t", out, *arguments, "-o", "there", "--json", "--cluster", cluster.address)
    assert (there.returncode, there.stdout, there.stderr) == (0, here.stdout, here.stderr)
    assert files_in(Path("there")) == files_in(Path("here"))


def test_a_cluster_counts_as_one_shard_does(cli, cluster, out, monkeypatch):
    arguments = "count", "-t", out, "-t", f"{out}/tokenizer.tiktoken", *SOURCES, SAMPLES
    here = cli(*arguments)
    assert here.returncode == 0, here.stderr
    make_shards_small(monkeypatch)
    for there in (cli(*arguments), cli(*arguments, "--cluster", cluster.address)):
        assert (there.returncode, there.stdout, there.stderr) == (0, here.stdout, here.stderr)


def doubled(number, workspace):
    (workspace.folder / "part").write_text(str(number))
    return 2 * number


@pytest.mark.parametrize("locally", Locally)
@pytest.mark.parametrize("is_large", [False, True])
def test_a_job_reports_its_progress_and_only_a_large_one_is_resumed(monkeypatch, locally, is_large):
    monkeypatch.setattr(executor, "WORTH_RESUMING", 0 if is_large else 10**9)
    monkeypatch.setattr(progress, "_listener", lambda news: None)
    selection, steps = Selection(SOURCES), []
    inputs, numbers = shards.shards_of(selection, SILENT), [Shard(str(number), number, 10) for number in range(3)]
    opened = partial(open_job, "key", selection, inputs, output=(Path("out"), "name"))
    with pytest.raises(KeyboardInterrupt), opened(SILENT) as job:
        list(job.run(doubled, numbers[:2], locally=locally))
        raise KeyboardInterrupt
    assert Path("out").exists() == is_large
    with opened(Monitor(steps.append)) as job:
        finished = list(job.run(doubled, numbers, Stage.READING, 30, locally))
        assert [(one.folder / "part").read_text() for one in finished] == ["0", "1", "2"]
    assert [(one.result, one.was_skipped) for one in finished] == [(0, is_large), (2, is_large), (4, False)]
    assert steps == [(Stage.READING, done, 30) for done in (0, 10, 20, 30)]
    assert not list(Path().glob("out/*"))


def test_a_stopped_small_job_keeps_nothing_of_a_shard_that_ends_late(monkeypatch):
    news = []
    monkeypatch.setattr(progress, "_listener", news.append)
    with pytest.raises(KeyboardInterrupt), checkpoint_in(Path("out"), "name", "key", is_durable=False) as checkpoint:
        checkpoint.once("late", lambda folder: 1)
        raise KeyboardInterrupt
    assert not Path("out").exists() and news == []


def stopping_halfway(stage):
    cancel = Event()

    def watch(progress):
        if progress.stage is stage and progress.done > progress.total / 2:
            cancel.set()

    return Monitor(watch, cancel)


@pytest.fixture
def done_shards(monkeypatch):
    """The names of those that are really worked on."""
    names, once = [], Checkpoint.once

    def noting(checkpoint, shard, work):
        return once(checkpoint, shard, lambda folder: names.append(shard) or work(folder))

    make_shards_small(monkeypatch)
    monkeypatch.setattr(Checkpoint, "once", noting)
    monkeypatch.setattr(progress, "_listener", lambda news: None)
    return names


@pytest.mark.parametrize("has_changed", [False, True])
def test_a_stopped_prepare_goes_on_unless_its_input_has_changed(out, done_shards, has_changed):
    with pytest.raises(Cancelled):
        prepare(Selection(SOURCES), open_tokenizer(out), Path("d"), stopping_halfway(Stage.ENCODING))
    if has_changed:
        Path("c.txt").write_text("new")
    done_shards.clear()
    resumed = prepare(Selection(SOURCES), open_tokenizer(out), Path("d"), SILENT)
    assert ("text-0" in done_shards, "ids-0" in done_shards) == (has_changed, has_changed)
    whole = prepare(Selection(SOURCES), open_tokenizer(out), Path("whole"), SILENT)
    assert files_in(Path("d")) == files_in(Path("whole"))
    assert (resumed.report, resumed.counts) == (whole.report, whole.counts)


def test_a_stopped_count_goes_on(out, done_shards):
    with pytest.raises(Cancelled):
        count_files([open_tokenizer(out)], Selection(SOURCES), stopping_halfway(Stage.MEASURING))
    done_shards.clear()
    resumed = count_files([open_tokenizer(out)], Selection(SOURCES), SILENT)
    assert done_shards and "0" not in done_shards
    assert resumed == count_files([open_tokenizer(out)], Selection(SOURCES), SILENT)


def test_a_refused_chat_has_its_number_in_the_whole_corpus(cli, out, monkeypatch):
    Path("picky").mkdir()
    Path("picky/tokenizer.json").write_bytes(Path(out, "tokenizer.json").read_bytes())
    template = (
        "{% if messages[0].content == 'no' %}{{ raise_exception('Not so.') }}{% endif %}{{ messages[0].content }}"
    )
    Path("picky/tokenizer_config.json").write_text(json.dumps({"chat_template": template}))
    chats = [{"messages": [{"role": "user", "content": "no" if number == 300 else "yes"}]} for number in range(1, 400)]
    Path("chats.jsonl").write_text("\n".join(map(json.dumps, chats)))
    make_shards_small(monkeypatch)
    assert "Record 300: skipped" in cli("prepare", "chats.jsonl", "-t", "picky", "-o", "d").stderr


@pytest.mark.parametrize("command", [("prepare", "-o", "d"), ("count",)])
@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["-"], "Save it as a file"),
        (["b.txt", "--exact"], "clean --cluster"),
        (["b.txt", "--sample=1KB"], "one machine"),
    ],
)
def test_what_cannot_be_spread_is_refused(cli, cluster, out, command, arguments, advice):
    assert_clean_error(cli(*command, "-t", out, *arguments, "--cluster", cluster.address), advice)


def test_a_worker_that_dies_changes_nothing(cluster, out, monkeypatch):
    def kill_one(progress):
        if progress.stage is Stage.ENCODING:
            cluster.workers[0].kill()
            cluster.workers[0].wait()

    make_shards_small(monkeypatch)
    selection, tokenizer, options = Selection(SOURCES), open_tokenizer(out), PrepareOptions(shuffle=True)
    prepare(selection, tokenizer, Path("here"), SILENT, options=options)
    with workers_at(cluster.address) as workers:
        prepare(selection, tokenizer, Path("there"), Monitor(kill_one), options=options, workers=workers)
    assert files_in(Path("there")) == files_in(Path("here"))
