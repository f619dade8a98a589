"""A temperature sets a mix, and a percentage holds out a part of each source."""

import json
from pathlib import Path

import pytest
from support import assert_clean_error, write_jsonl
from tokenizers import Tokenizer

from tokui import ReadOptions, TokuiError
from tokui.core.progress import SILENT
from tokui.corpus.loader import load_corpus
from tokui.corpus.selection import Selection
from tokui.corpus.spool import END


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def sources():
    Path("lines.txt").write_text("".join(f"line {number:05} of the text\n" for number in range(6400)))
    write_jsonl(Path("records.jsonl"), [f"第{number:04}条记录的文本" for number in range(400)])
    return ("lines.txt", "records.jsonl")


def documents_of(corpus):
    return corpus.spool.read(0, corpus.spool.size).split(END)[:-1]


@pytest.mark.parametrize("upsample", [False, True])
@pytest.mark.parametrize("temperature", [1, 2, 5])
def test_shares_go_by_a_root_of_the_texts_sizes(sources, temperature, upsample):
    corpus = load_corpus(Selection(sources, ReadOptions(temperature=temperature, upsample=upsample)), SILENT)
    large, small = (source.bytes for source in corpus.report.contributions)
    assert large / small == pytest.approx((6400 * 23 / (400 * 25)) ** (1 / temperature), rel=0.01)
    assert large == 6400 * 23 if upsample else small == 400 * 25 or temperature == 1


def test_prepare_takes_a_temperature_as_the_mix_that_it_stands_for(cli, sources):
    mix = ",".join(f"{100 * size**0.5 / (147200**0.5 + 100):.6g}" for size in (147200, 10000))
    for flags, folder in ((("--temperature", 2), "hot"), (("--mix", mix), "mixed")):
        assert cli("prepare", *sources, "-t", "char", *flags, "-o", folder).returncode == 0
    assert Path("hot/train.bin").read_bytes() == Path("mixed/train.bin").read_bytes()


@pytest.mark.parametrize("options", [{}, {"mix": [1, 1], "upsample": True}])
def test_what_is_set_aside_is_of_each_source_and_is_not_trained_on(sources, options):
    whole = load_corpus(Selection(sources), SILENT)
    corpus = load_corpus(Selection(sources, ReadOptions(**options)).holding_out(["2%"]), SILENT)
    assert [text.origin.documents for text in corpus.set_aside] == [128, 8]
    trained, held = documents_of(corpus), [document for text in corpus.set_aside for document in documents_of(text)]
    assert set(trained).isdisjoint(held) and {*trained, *held} == set(documents_of(whole))
    assert corpus.source_spans[-1].stop == corpus.spool.size and corpus.origin.documents == len(trained)


@pytest.mark.parametrize("algorithm", ["bpe", "wordpiece", "unigram"])
def test_each_algorithm_measures_it_and_a_resume_and_the_recipe_file_keep_it(cli, sources, algorithm):
    flags = ["--algorithm", algorithm, "--vocab-size", 340, "--holdout", "2%", "--holdout", "samples/english.txt"]
    first = json.loads(cli("train", *sources, *flags, "-o", "out", "--json").stdout)["held_out"]
    texts = list(map(bytes.decode, documents_of(load_corpus(Selection(sources, set_aside=0.02), SILENT).set_aside[1])))
    tokens = sum(len(encoding.ids) for encoding in Tokenizer.from_file("out/tokenizer.json").encode_batch(texts))
    assert list(first) == ["2% of lines.txt", "2% of records.jsonl", "samples/english.txt"]
    assert first["2% of records.jsonl"] == len("".join(texts)) / tokens
    for again in (["--resume", "out"], ["--recipe", "out/tokui.toml"]):
        done = json.loads(cli("train", *again, "-o", "again", "--force", "--json").stdout)
        assert list(done["held_out"].values()) == list(first.values())


def test_a_saved_run_cannot_hold_out_what_it_trained_on(cli, sources):
    assert cli("train", *sources, "--merges", 3, "-o", "out").returncode == 0
    assert_clean_error(cli("train", "--resume", "out", "--holdout", "2%", "-o", "again"), "trained on it")


@pytest.mark.parametrize(
    ("holdout", "words"), [(["0%"], "more than 0%"), (["80%"], "at most 50%"), (["1%", "2%"], "one"), (["1%"], "few")]
)
def test_a_percentage_that_cannot_be_held_out_is_refused(holdout, words):
    corpus = write_jsonl(Path("two.jsonl"), ["one", "two"])
    with pytest.raises(TokuiError, match=words):
        load_corpus(Selection((str(corpus),)).holding_out(holdout), SILENT)
