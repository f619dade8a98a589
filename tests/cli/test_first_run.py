"""A first run says only what concerns a newcomer, and `vocab` lists what it made."""

import json

import pytest
from support import sample_model


@pytest.mark.parametrize("algorithm", ["bpe", "wordpiece", "unigram"])
def test_a_first_run_has_no_warning_and_its_tokens_are_listed(cli, algorithm):
    done = cli("train", "samples/chinese.txt", "-o", "out", "--algorithm", algorithm)
    assert done.stderr == "" and "Stopped" in done.stdout
    tokens = json.loads(cli("vocab", "-t", "out", "--match", "^学习$", "--json").stdout)
    assert ("##学习" in [entry["token"] for entry in tokens]) == (algorithm == "wordpiece")
    assert tokens and all((entry.get("score", 0) < 0) == (algorithm == "unigram") for entry in tokens)
    assert "unused" in cli("vocab", "-t", "out", "--junk").stdout


def test_one_who_asks_for_a_size_is_told_that_it_was_not_reached(cli):
    assert "short of 6400" in cli("train", "samples/english.txt", "-o", "out", "--vocab-size", 6400).stderr


def test_the_alphabet_is_news_only_to_one_who_goes_back_for_a_smaller_size():
    model = sample_model("chinese.txt")
    model.go_to(20)
    assert model.snapshot().notes == ()
    model.go_to(10)
    assert "The alphabet has 1,006 characters" in model.snapshot().notes[0]
