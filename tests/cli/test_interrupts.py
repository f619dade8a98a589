"""Whenever Ctrl+C comes, the message and the exit status say what the folder holds."""

import subprocess
import sys

import pytest
from support import HANG

PROGRAM = """
import signal, sys
from tokui.__main__ import main
from tokui.core import atomic

def interrupting(module, name, is_after):
    real = getattr(module, name)
    def call(path, *more):
        if "out" in path.parts and not is_after:
            signal.raise_signal(signal.SIGINT)
        result = real(path, *more)
        if "out" in path.parts:
            signal.raise_signal(signal.SIGINT)
        return result
    setattr(module, name, call)

signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts with it ignored.
if sys.argv.pop(1) == "early":
    interrupting(atomic, "swap", False)
else:
    interrupting(atomic, "swap", True)
    interrupting(atomic, "move", True)
sys.exit(main())
"""
COMMANDS = {
    "train": (["train", "a.txt", "--merges", "5", "-o", "out"], "tokenizer.json"),
    "extend": (["extend", "--base", "tok", "a.txt", "--add", "2", "-o", "out"], "tokenizer.json"),
    "shrink": (["shrink", "--base", "tok", "b.txt", "--vocab-size", "259", "-o", "out"], "tokenizer.json"),
    "convert": (["convert", "-t", "tok", "--to", "tiktoken", "-o", "out"], "tokenizer.tiktoken"),
    "prepare": (["prepare", "-t", "tok", "a.txt", "-o", "out"], "train.bin"),
    "clean": (["clean", "a.txt", "-o", "out/kept.jsonl"], "kept.jsonl"),
}


@pytest.mark.skipif(sys.platform == "win32", reason="It sends signals.")
@pytest.mark.parametrize("moment", ["early", "late"])
@pytest.mark.parametrize(
    "command", [pytest.param(name, marks=() if name == "train" else pytest.mark.slow) for name in COMMANDS]
)
def test_the_status_says_whether_the_files_are_there(cli, tmp_path, command, moment):
    (tmp_path / "a.txt").write_text("the cat sat on the mat\n" * 40)
    (tmp_path / "b.txt").write_text("the dog\n")
    assert cli("train", "a.txt", "--preset", "gpt4", "--merges", 5, "-o", "tok").returncode == 0
    arguments, name = COMMANDS[command]
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM, moment, *arguments], capture_output=True, text=True, timeout=HANG
    )
    if moment == "early":
        assert done.returncode == 130 and "The output was not written" in done.stderr
        assert not (tmp_path / "out" / name).exists()
    else:
        assert done.returncode == 0 and "interrupted" not in done.stderr
        assert (tmp_path / "out" / name).exists() and done.stdout
