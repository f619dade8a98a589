"""A run is saved as it goes, and when it ends without an export."""

import errno
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import HANG, model_of, write_jsonl

from tokui.core.paths import state_folder
from tokui.runs import autosave
from tokui.runs.autosave import KEPT, Autosaver, last_run_on
from tokui.runs.run_file import read_run, write_run

LETTERS = ["abcdefghijklmnopqrstuvwxyz"] * 2
KILLED = """
import os, signal, sys
from tokui.__main__ import main
from tokui.runs import autosave
from tokui.training.bpe.trainer import BpeTrainer

def advance(trainer, most, real=BpeTrainer.advance):
    if trainer.step == 7:
        os.kill(os.getpid(), signal.SIGKILL)
    return real(trainer, 1)

autosave.INTERVAL, BpeTrainer.advance = 0, advance
main()
"""


def saved_runs():
    return sorted((state_folder() / "runs").glob("*"))


def fill(model, count=KEPT):
    saver, paths = Autosaver(model.saved_run), []
    for _ in range(count):
        model.step()
        paths.append(saver.keep())
    return paths


def test_the_state_folder_keeps_the_last_few_runs_and_offers_the_newest():
    model, other = model_of(LETTERS), model_of(["other"])
    assert Autosaver(model.saved_run).keep() is None
    assert fill(model, KEPT + 3)[3:] == saved_runs()
    assert read_run(last_run_on(model.saved_run().origin.sha256)) == model.saved_run()
    assert last_run_on(other.saved_run().origin.sha256) is None


def test_saves_on_the_way_replace_each_other_and_push_no_run_out(monkeypatch):
    monkeypatch.setattr(autosave, "INTERVAL", 0)
    others, model, paths = fill(model_of(LETTERS)), model_of(LETTERS * 2), []
    saver = Autosaver(model.saved_run)
    model.run(progress=saver.watching(None, paths.append))
    assert [*others, *paths] == saved_runs() and read_run(paths[0]).step == len(model.merges) - 1 > KEPT
    assert saver.keep() == paths[0] and read_run(paths[0]) == model.saved_run()


def test_a_run_is_saved_once_a_minute(monkeypatch):
    model, steps = model_of(LETTERS), []
    monkeypatch.setattr(autosave.time, "monotonic", lambda: 10.0 * len(model.merges))
    monkeypatch.setattr(autosave, "write_run", lambda path, run: (write_run(path, run), steps.append(run.step)))
    model.run(progress=Autosaver(model.saved_run).watching(None))
    assert steps == [6, 12, 18, 24]


def test_a_live_run_is_neither_offered_nor_pushed_out():
    live = model_of(["live live"])
    live.step()
    saver = Autosaver(live.saved_run)
    path, sha256 = saver.checkpoint(), live.saved_run().origin.sha256
    fill(model_of(LETTERS), KEPT + 1)
    assert path.exists() and last_run_on(sha256) is None
    live.step()
    assert saver.keep() == path == last_run_on(sha256)


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
@pytest.mark.parametrize("command", [("train",), ("extend", "--base", "base", "--add", "20")])
def test_a_killed_run_goes_on_by_the_command_that_it_gave(cli, command):
    corpus = write_jsonl(Path("corpus.jsonl"), LETTERS)
    model_of(["base"], "minimind").export("base")
    arguments = [sys.executable, "-c", KILLED, *command, corpus, "-o", "my out"]
    killed = subprocess.run(arguments, capture_output=True, text=True, timeout=HANG)
    (saved,), (_, advice) = saved_runs(), killed.stderr.split("go on with: tokui")
    assert killed.returncode == -signal.SIGKILL and read_run(saved).step == 7
    assert str(saved) in cli(*command, corpus, "-o", "whole").stderr
    assert cli(*shlex.split(advice)).returncode == 0
    assert Path("my out/tokenizer.json").read_bytes() == Path("whole/tokenizer.json").read_bytes()


def test_a_run_that_is_exported_leaves_no_save(cli, monkeypatch):
    monkeypatch.setattr(autosave, "INTERVAL", 0)
    others = fill(model_of(LETTERS))
    done = cli("train", write_jsonl(Path("corpus.jsonl"), LETTERS * 2), "-o", "out")
    assert done.returncode == 0 and "saved every minute" in done.stderr
    assert saved_runs() == others and not list((state_folder() / "running").iterdir())


def test_a_save_that_fails_is_reported_once_and_the_run_goes_on(cli, monkeypatch):
    def fail(path, run):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(autosave, "INTERVAL", 0)
    monkeypatch.setattr(autosave, "write_run", fail)
    done = cli("train", write_jsonl(Path("corpus.jsonl"), LETTERS), "-o", "out")
    assert done.returncode == 0 and done.stderr.count("No space left") == 1
