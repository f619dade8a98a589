"""Commands that are started without a standard stream, or whose output cannot be written."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import HANG, TOKUI, assert_clean_error, model_of, write_jsonl

from tokui import __main__ as entry
from tokui.cli import streams
from tokui.cli.parser import COMMANDS

ARGUMENTS = {
    "train": "c.jsonl -o out",
    "extend": "c.jsonl --base base --add 2 -o out",
    "shrink": "c.jsonl --base base --vocab-size 260 -o out",
    "prepare": "c.jsonl -t base -o out",
    "clean": "c.jsonl -o out",
    "diff": "base base",
    "encode": "-t base ab",
    "decode": "-t base 70",
    "eval": "c.jsonl -t base",
    "peek": "c.jsonl",
    "count": "c.jsonl -t base",
    "chunk": "c.jsonl -t base --size 50",
    "check": "base c.jsonl",
    "vocab": "-t base",
    "convert": "-t base --to tiktoken -o out",
}


@pytest.fixture
def without(cli, monkeypatch, capsys):
    """Runs a command with one stream missing, as Python presents that."""
    write_jsonl(Path("c.jsonl"), ["abab cdcd"] * 9)
    base = model_of(["abab"] * 2, "minimind")
    base.run()
    base.export("base")

    def run(stream, command):
        with monkeypatch.context() as patch:
            patch.setattr(sys, stream, None)
            patch.setattr(sys, "argv", ["tokui", *command.split()])
            code = entry.main()
        return subprocess.CompletedProcess(command, code, *capsys.readouterr())

    return run


@pytest.mark.parametrize("stream", ["stdin", "stdout", "stderr"])
@pytest.mark.parametrize("command", [name for name in COMMANDS if name not in ("learn", "view")])
def test_a_command_does_its_work_unless_its_result_has_nowhere_to_go(without, command, stream):
    done, writes = without(stream, f"{command} {ARGUMENTS[command]}"), "-o out" in ARGUMENTS[command]
    if stream == "stdout" and not writes:
        assert_clean_error(done, "Standard output is closed")
    else:
        assert done.returncode == 0, done.stderr
        assert Path("out").exists() == writes and "tokui: " not in done.stdout


@pytest.mark.parametrize("stream", ["stdin", "stdout"])
@pytest.mark.parametrize("command", ["learn", "view c.jsonl -t base"])
def test_a_screen_needs_a_terminal(without, command, stream):
    assert_clean_error(without(stream, command), "terminal")


@pytest.mark.parametrize("command", ["train - -o out", "clean - -o out", "encode -t base", "decode -t base"])
def test_reading_a_closed_input_is_refused(without, command):
    assert_clean_error(without("stdin", command), "Standard input is closed")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs sh and /dev/full")
@pytest.mark.parametrize(
    ("line", "code", "complaint"),
    [
        ("train c.jsonl --algorithm wordpiece -o out <&- >&- 2>&-", 0, ""),
        ("encode -t missing.json ab 2>&-", 1, ""),
        ("encode -t base ab >/dev/full", 1, "tokui: No space left on device.\n"),
    ],
)
def test_in_a_real_shell(without, line, code, complaint):
    done = subprocess.run(["sh", "-c", f'"$@" {line}', "sh", *TOKUI], capture_output=True, text=True, timeout=HANG)
    assert (done.returncode, done.stdout, done.stderr) == (code, "", complaint)


def test_on_windows_a_pipe_that_has_closed_ends_a_command_quietly(without, cli, monkeypatch):
    def closed_pipe(*_):
        raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(streams, "WINDOWS", True)
    monkeypatch.setattr(sys.stdout, "write", closed_pipe)
    done = cli("encode", "-t", "base", "ab")
    assert (done.returncode, done.stderr) == (141, "")
