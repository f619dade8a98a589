"""Typed paths and printed commands, here and as on Windows."""

import shlex

import pytest
from support import sample_model

from tokui.core import shell
from tokui.tasks.repeat_command import train_command
from tokui.ui.tabs.corpus.tab import sources_in


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setattr(shell, "WINDOWS", True)


@pytest.mark.parametrize(
    ("typed", "paths"),
    [
        (r"C:\data\*.txt", [r"C:\data\*.txt"]),
        (r'"C:\My Data\" \\server\share\a#1.txt', ["C:\\My Data\\", r"\\server\share\a#1.txt"]),
        (r"C:\O'Brien\a.txt C:\O'Brien\b.txt", [r"C:\O'Brien\a.txt", r"C:\O'Brien\b.txt"]),
    ],
)
def test_windows_paths_keep_their_backslashes_and_apostrophes(windows, typed, paths):
    assert list(sources_in(typed)) == paths


def test_elsewhere_paths_are_read_as_sh_reads_them(monkeypatch):
    monkeypatch.setattr(shell, "WINDOWS", False)
    assert sources_in(r"my\ data/a#1.txt 'b c.txt'") == ("my data/a#1.txt", "b c.txt")
    assert shlex.split(shell.command_line(["it's", "<|a|>", "$x"])) == ["it's", "<|a|>", "$x"]


@pytest.mark.parametrize(
    ("word", "written"),
    [
        (r"C:\data\语料.txt", r"C:\data\语料.txt"),
        ("--vocab-size", "--vocab-size"),
        ("-o", "-o"),
        (r"C:\My Data\a.txt", r'"C:\My Data\a.txt"'),
        ("<|im_start|>", '"<|im_start|>"'),
        ("it's", '"it\'s"'),
        ("a,b&c", '"a,b&c"'),
        ("it's $5", "'it''s $5'"),
        ("“a’", "'“a’’'"),
        ("my out\\", "'my out\\'"),
    ],
)
def test_a_word_is_quoted_for_windows(windows, word, written):
    assert shell.command_line([word]) == written


def test_a_repeat_command_for_windows_needs_only_double_quotes(windows, cli, tmp_path):
    model = sample_model("python.txt", merges=30, specials=("<|a b|>",))
    for text in ('""', "$%", "\\n", "se"):
        model.ban(text)
    model.run()
    model.export("first")
    command = train_command(model.snapshot(), "my out")
    assert "'" not in command
    assert cli(*shell.split_paths(command)[1:]).returncode == 0
    assert (tmp_path / "my out/tokui.json").read_bytes().count(b'"$%"') == 1
    assert (tmp_path / "my out/tokenizer.json").read_bytes() == (tmp_path / "first/tokenizer.json").read_bytes()
