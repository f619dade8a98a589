"""The text that a model is measured and trained on, and what is refused before PyTorch is needed."""

import sys
from collections import Counter
from itertools import islice
from pathlib import Path

import pytest
from support import SAMPLES, assert_clean_error, sample_model, write_jsonl

from tokui.core.progress import SILENT
from tokui.corpus.loader import load_corpus
from tokui.corpus.selection import Selection
from tokui.tokenizer.tokenizer import MASKED
from tokui.tuning.passages import Framing, TuningText, bytes_in, labelled_ids, sample_of

EXTEND = ("extend", "missing.txt", "--base", "missing", "--add", 5, "-o", "out")


def spool_of(path):
    return load_corpus(Selection((str(path),)), SILENT).spool


@pytest.fixture(scope="module")
def tokenizer():
    return sample_model("english.txt", "gpt4").tokenizer


@pytest.mark.parametrize("name", ["chinese.txt", "korean.txt", "python.txt", "classroom.txt"])
def test_the_passages_of_a_short_text_are_that_text(name):
    passages, text = sample_of(spool_of(SAMPLES / name)), (SAMPLES / name).read_text("utf-8")
    assert "".join(own for (own,) in passages) == text and bytes_in(passages) == len(text.encode())


def test_a_long_text_gives_passages_from_all_over_it(tmp_path):
    (tmp_path / "long.txt").write_text("".join(f"{number}\n" for number in range(100_000, 200_000)))
    firsts = [int(text.split()[1]) for (text,) in sample_of(spool_of(tmp_path / "long.txt"), 4)]
    assert firsts == pytest.approx([112_500, 137_500, 162_500, 187_500], abs=200)


def test_an_end_token_is_learned_and_is_no_part_of_the_measure(tmp_path, tokenizer):
    (passage,) = sample_of(spool_of(write_jsonl(tmp_path / "two.jsonl", ["a", "b"])))
    framing, (a, b) = Framing.of(tokenizer), tokenizer.encode("ab")
    end = tokenizer.id_of("<|endoftext|>")
    assert labelled_ids(passage, tokenizer, framing, scores_ends=True) == ([end, a, end, b], [MASKED, a, end, b])
    assert labelled_ids(passage, tokenizer, framing, scores_ends=False)[1] == [MASKED, a, MASKED, b]


def test_an_epoch_has_all_the_text_once_but_for_what_is_held_out(tmp_path, tokenizer):
    whole = "".join(chr(0x4E00 + number) for number in range(8000))
    (tmp_path / "distinct.txt").write_text(whole, "utf-8")
    text, framing = TuningText(spool_of(tmp_path / "distinct.txt")), Framing.of(tokenizer)
    held_out = "".join(own for (own,) in text.held_out)
    windows = list(islice(text.windows(tokenizer, framing, 1201), 18))
    assert all(window.ids[0] == framing.start and len(window.ids) == 1201 for window in windows)
    trained = Counter("".join(tokenizer.decode([own for own in window.labels if own != MASKED]) for window in windows))
    assert len(held_out) == 800 and trained == Counter(whole) - Counter(held_out)


def test_a_missing_extra_is_named_before_any_work(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert_clean_error(cli(*EXTEND, "--tune"), "extra named tune")
    cli("train", "samples/classroom.txt", "-o", "plain")
    assert_clean_error(cli("eval", "missing.txt", "-t", "plain", "--with-model"), "extra named tune")
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--tune-tokens", "many"], "not a whole number"),
        (["--tune-tokens", "0"], "at least 256"),
        (["--tune", "--mix", "1", "--upsample"], "--upsample repeats text"),
    ],
)
def test_flags_that_cannot_work_are_refused_before_any_work(cli, monkeypatch, flags, words):
    monkeypatch.setattr("tokui.tuning.plan.require_extra", lambda: None)
    assert_clean_error(cli(*EXTEND, *flags), words)


def test_tuning_needs_a_corpus(cli):
    assert "--tune needs a CORPUS" in cli("extend", "--base", "b", "--special", "<x>", "--tune", "-o", "out").stderr
