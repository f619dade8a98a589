"""Terms, and bans in bulk."""

import json
from pathlib import Path
from random import Random

import pytest
from support import assert_clean_error, merged_texts, model_of

from tokui import TokuiError, TrainerModel
from tokui.training.merges import TermMerge


def words(random, letters, count):
    return ["".join(random.choices(letters, k=random.randint(2, 7))) for _ in range(count)]


@pytest.mark.parametrize("preset", ["default", "gpt4", "classroom"])
def test_terms_are_whole_at_the_exact_size_however_the_run_gets_there(preset):
    for seed in range(6):
        random = Random(seed)
        documents, terms = words(random, "abc山", 400), words(random, "abc山水", 5)
        fresh = model_of(documents, preset, terms=terms, merges=60, min_frequency=1)
        fresh.run()
        assert len(fresh.merges) == 60 and all(len(fresh.encode(term)) == 1 for term in terms)
        assert fresh.snapshot().tokens == sum(len(fresh.encode(text)) for text in documents)
        for first in (50, 80):
            model = model_of(documents, preset, terms=terms, merges=first, min_frequency=1)
            model.run()
            model.set_limits(merges=60)
            model.run()
            for _ in range(5):
                model.undo()
            model.snapshot(5)
            model.run()
            assert model.merges == fresh.merges


def test_terms_are_built_where_the_pairs_run_out_and_go_around_bans():
    model = model_of(["xy"] * 3, terms=["abc"])
    assert model.run() == "no_pairs" and merged_texts(model) == ["xy", "ab", "abc"]
    model.ban("ab")
    assert merged_texts(model) == ["xy", "bc", "abc"] and isinstance(model.merges[-1], TermMerge)
    with pytest.raises(TokuiError, match="it is a term"):
        model.ban("abc")


def test_a_pattern_banned_later_equals_one_banned_from_the_start():
    documents = words(Random(0), "abc山", 200)
    fresh, model = model_of(documents, merges=30, ban_regex=r"a\p{Han}"), model_of(documents, merges=30)
    fresh.run()
    model.run()
    before = model.merges
    model.set_ban_regex([r"a\p{Han}"])
    assert model.merges == fresh.merges != before and not any("a山" in text for text in merged_texts(model))
    model.set_ban_regex([])
    assert model.merges == before


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk", "utf-16"])
def test_a_file_of_terms_reaches_the_export_and_a_resumed_run(cli, encoding):
    Path("terms.txt").write_bytes("心肌梗死 \r\n\r\n维生素B12\r\n".encode(encoding))
    done = cli("train", "samples/chinese.txt", "--vocab-size", 400, "--terms", "terms.txt", "-o", "a", "--json")
    summary = json.loads(done.stdout)
    assert summary["vocab_size"] == 400 and "维生素B|12" in done.stderr
    assert summary["terms"][0] == {"term": "心肌梗死", "id": 399, "cut": False, "count": 0}
    model = TrainerModel()
    model.resume("a")
    model.set_limits(vocab_size=390)
    model.run()
    assert model.encode("心肌梗死") == [389]


def test_what_cannot_be_done_is_refused(cli):
    train = ("train", "samples/english.txt", "-o", "a")
    assert_clean_error(cli("train", "missing.txt", "-o", "a", "--ban-regex", "("), "--ban-regex")
    assert_clean_error(cli(*train, "--term", "zebra", "--ban-regex", "z"), "zebra", "--ban-regex")
    assert_clean_error(cli(*train, "--term", "zebra", "--merges", 2), "4 merges")


def test_vocab_filters_and_sums_up(cli):
    Path("c.txt").write_text("山水山\nabc\n" * 3, "utf-8")
    cli("train", "c.txt", "-o", "a")

    def vocab(*flags):
        return json.loads(cli("vocab", "-t", "a", "--json", *flags).stdout)

    assert [entry["token"] for entry in vocab("--script", "han", "--match", "^.{3}")] == ["山水山"]
    assert {"ab": "unused"}.items() <= {entry["token"]: entry["flags"][0] for entry in vocab("--junk")}.items()
    assert vocab("--summary", "--script", "han") == {
        "tokens": 4,
        "scripts": {"han": 4},
        "lengths": {"1": 2, "2": 1, "3": 1},
    }
    assert_clean_error(cli("vocab", "-t", "a", "--match", "["), "--match")


@pytest.mark.parametrize("preset", ["default", "gpt4"])
def test_an_extension_builds_terms_of_characters_that_base_and_corpus_lack(cli, preset):
    cli("train", "samples/english.txt", "--preset", preset, "--vocab-size", 350, "-o", "base")
    flags = ("--base", "base", "--add", 30, "--term", "心肌梗死", "--term", "心肌", "--json")
    assert json.loads(cli("extend", "samples/python.txt", *flags, "-o", "a").stdout)["vocab_size"] == 380
    assert [cli("encode", "-t", "a", "--count", term).stdout for term in ("心肌梗死", "心肌")] == ["1\n", "1\n"]
