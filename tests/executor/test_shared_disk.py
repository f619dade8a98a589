"""NFS remembers for a minute that a name was missing, so no machine may look for one that another will make."""

import json
import os
import threading
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from tokui.core.parallel import Workers
from tokui.corpus import shards
from tokui.executor import run as executor
from tokui.executor.checkpoint import JOB, Checkpoint


class Machines(Executor):
    """Each shard goes to a thread with a name of its own, which stands for a machine."""

    def submit(self, work, /, *arguments):
        with ThreadPoolExecutor(1) as machine:
            return machine.submit(work, *arguments)


@pytest.fixture
def mistakes(monkeypatch):
    """The names that one machine found missing, and another then made."""
    missed, found, stat, rename = {}, [], os.stat, os.rename

    def note_missing(path):
        path = os.path.abspath(path)
        while not os.access(os.path.dirname(path), os.F_OK):
            path = os.path.dirname(path)
        if JOB in path and not os.access(path, os.F_OK):
            missed.setdefault(path, set()).add(threading.current_thread().name)

    def watched_stat(path, **options):
        if isinstance(path, str | os.PathLike) and not options.get("dir_fd"):
            note_missing(path)
        return stat(path, **options)

    def watched_rename(source, target, **options):
        note_missing(source)
        if missed.get(os.path.abspath(target), set()) - {threading.current_thread().name}:
            found.append(target)
        rename(source, target, **options)

    monkeypatch.setattr(os, "stat", watched_stat)
    monkeypatch.setattr(os, "rename", watched_rename)
    return found


@pytest.mark.parametrize(
    "arguments",
    [
        ["clean", "-o", "out/kept.jsonl", "--rejected", "out/rejected.jsonl"],
        ["prepare", "-t", "tok", "--shuffle", "-o", "out"],
        ["count", "-t", "tok"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_no_name_is_looked_up_before_another_machine_makes_it(cli, tmp_path, monkeypatch, mistakes, arguments):
    @contextmanager
    def workers_at(*_, **__):
        yield Workers(2, Machines())

    lines = (json.dumps({"text": f"This is the sentence with the number {number}."}) for number in range(300))
    (tmp_path / "a.jsonl").write_text("\n".join(lines))
    assert cli("train", "a.jsonl", "--merges", 5, "-o", "tok").returncode == 0
    monkeypatch.setattr(shards, "SHARD_BYTES", 6000)
    monkeypatch.setattr(executor, "WORTH_RESUMING", 0)
    monkeypatch.setattr(executor, "workers_at", workers_at)
    done = cli(*arguments, "a.jsonl", "--cluster", "tcp://unused")
    assert done.returncode == 0, done.stderr
    assert mistakes == []


def test_a_shard_that_another_worker_finishes_first_was_never_looked_up(tmp_path, mistakes):
    checkpoint = Checkpoint(tmp_path / JOB)
    checkpoint.path.mkdir()

    def overtaken(folder):
        Machines().submit(checkpoint.once, "shard", lambda _: "first").result()
        return "second"

    assert checkpoint.once("shard", overtaken) == "first"
    assert mistakes == []
