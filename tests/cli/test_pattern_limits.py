"""A pattern that backtracks without end gives an error, whichever engine runs it."""

import base64
import json

import pytest
from support import assert_clean_error, model_of, run_cli

from tokui import Recipe, TokuiError, TrainerModel
from tokui.core import regexes
from tokui.corpus.sources.datasets import _matching

PATTERN, TEXT = "(a|aa)+$", "a" * 60 + "!"
SLOW_SEARCH = "(a|aa)+(?=b)"
COMMANDS = {
    "encode": ["encode", "-t", "tok", TEXT],
    "count": ["count", "-t", "tok", "bad.jsonl"],
    "eval": ["eval", "-t", "tok", "bad.jsonl"],
    "prepare": ["prepare", "-t", "tok", "bad.jsonl", "-o", "out"],
    "extend": ["extend", "--base", "tok", "bad.jsonl", "--add", "5", "-o", "out"],
    "shrink": ["shrink", "--base", "tok", "bad.jsonl", "--vocab-size", "271", "-o", "out"],
    "train": ["train", "--split-regex", PATTERN, "bad.jsonl", "-o", "out"],
}


@pytest.fixture
def folder(cli, tmp_path):
    (tmp_path / "good.txt").write_text("the cat sat on the mat\n" * 9)
    (tmp_path / "bad.jsonl").write_text((json.dumps({"text": TEXT}) + "\n") * 3)
    assert cli("train", "good.txt", "--split-regex", PATTERN, "--merges", 5, "-o", "tok").returncode == 0
    return tmp_path


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(regexes, "SECONDS", 0.1)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_split_that_backtracks_is_an_error(cli, folder, command):
    assert_clean_error(cli(*COMMANDS[command]), "backtracks")


def test_rust_prints_nothing(folder):
    done = run_cli(*COMMANDS["count"], cwd=folder, env={"RUST_BACKTRACE": "1"})
    assert_clean_error(done, "backtracks")
    assert len(done.stderr.splitlines()) == 1


@pytest.mark.slow
@pytest.mark.parametrize("command", ["count", "prepare"])
def test_a_worker_sends_the_error_back(cli, folder, cluster, command):
    assert_clean_error(cli(*COMMANDS[command], "--cluster", cluster.address), "backtracks")


@pytest.mark.parametrize("part", ["normalizer", "pre_tokenizer"])
def test_a_published_file_may_hold_the_pattern(cli, folder, part):
    spec = json.loads((folder / "tok" / "tokenizer.json").read_bytes())
    if part == "normalizer":
        spec["normalizer"] = {"type": "Replace", "pattern": {"Regex": PATTERN}, "content": ""}
    (folder / "theirs.json").write_text(json.dumps(spec))
    assert_clean_error(cli("encode", "-t", "theirs.json", TEXT), "backtracks")


def test_convert_meets_a_pattern_that_fails_on_its_own_trial_texts(cli, folder):
    assert cli("train", "good.txt", "--preset", "gpt4", "--split-regex", PATTERN, "-o", "bytes").returncode == 0
    spec = (folder / "bytes" / "tokenizer.json").read_text("utf-8")
    (folder / "theirs.json").write_text(spec.replace(PATTERN, "(.|..)+(?=zq)"), "utf-8")
    assert_clean_error(cli("convert", "-t", "theirs.json", "--to", "tiktoken", "-o", "out"), "backtracks")


def test_tiktoken_gives_up_too(cli, tmp_path):
    (tmp_path / "r.tiktoken").write_bytes(b"".join(b"%s %d\n" % (base64.b64encode(bytes([n])), n) for n in range(256)))
    (tmp_path / "r.tiktoken.json").write_text(json.dumps({"pat_str": r"(a|aa)+\1b|.", "special_tokens": {}}))
    assert_clean_error(cli("encode", "-t", "r.tiktoken", TEXT), "tiktoken cannot encode")


def test_a_program_gets_an_exception():
    with pytest.raises(TokuiError, match="backtracks"):
        model_of(["the cat"], split_regex=PATTERN).encode(TEXT)


def test_a_slow_search_is_an_error(cli, tmp_path, impatient):
    (tmp_path / "a.txt").write_text(f"{'a' * 64}!\n" * 9)
    assert_clean_error(cli("train", "a.txt", "--ban-regex", SLOW_SEARCH, "-o", "tok"), "--ban-regex", "too long")
    assert cli("train", "a.txt", "-o", "tok").returncode == 0
    assert_clean_error(cli("vocab", "-t", "tok", "--match", SLOW_SEARCH), "--match", "too long")


def test_a_search_that_is_a_little_slow_on_every_text_runs_out(impatient):
    with pytest.raises(TokuiError, match="too long"):
        any(map(regexes.Search(SLOW_SEARCH, "--match"), ["a" * 18] * 10**6))


def test_a_dataset_card_cannot_hang_the_listing():
    names = ["a" * 60 + ".txt", "a" * 60 + "b.txt"]  # Python's own engine would take years over the first.
    assert _matching("*a" * 20 + "*[bc].txt", names) == names[1:]


def test_nested_counts_are_refused_before_they_are_compiled():
    assert regexes.Search(r"a{100}|b{100}|(cd){100}|[({]{100}|x{1,999999}", "--match")("x")
    with pytest.raises(TokuiError, match="too large"):
        Recipe(ban_regex=["((a{1000}){1000}){1000}"])


def test_a_huge_reserve_is_refused_before_any_reading():
    with pytest.raises(TokuiError, match="--reserve 900,000 is over the limit"):
        TrainerModel(Recipe(reserve=900_000, vocab_size=1_000_000)).load("missing.txt")
