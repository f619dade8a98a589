"""`--shuffle`, `--upsample`, and the tokens of each source."""

import json
import re
from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from support import assert_clean_error, documents_in, files_in, sample_model, write_jsonl

from tokui.formats.load import open_tokenizer
from tokui.tasks.prepare import blocks, shuffle, tape_writer
from tokui.tasks.prepare.split_by_lot import cutoff_for, lots_of
from tokui.tokenizer import chunks

BIG = [f"big {number:04} {'word ' * (number % 7)}\n" for number in range(2000)]
SMALL = [f"小 {number:04} 山水\n" for number in range(100)]


@pytest.fixture(autouse=True)
def corpora(cli):
    write_jsonl(Path("big.jsonl"), BIG)
    write_jsonl(Path("small.jsonl"), SMALL)


def prepared(cli, *arguments, tokenizer="char"):
    """The JSON, and the text of train and of val."""
    done = cli("prepare", *arguments, "-t", tokenizer, "-o", "d", "--force", "--json")
    assert done.returncode == 0, done.stderr
    decode = open_tokenizer("d").decode
    texts = [decode(np.fromfile(f"d/{side}.bin", "<u2").tolist()) for side in ("train", "val")]
    return json.loads(done.stdout), *texts


def bytes_of(lines, start):
    return sum(len(line.encode()) for line in lines if line.startswith(start))


def test_a_shuffle_moves_whole_records_and_draws_val_from_each_source(cli):
    figures, *texts = prepared(cli, "big.jsonl", "small.jsonl", "--shuffle")
    train, val = (text.splitlines(True) for text in texts)
    assert sorted(train + val) == sorted(BIG + SMALL)
    for source, own in zip(figures["sources"], (BIG, SMALL), strict=True):
        in_train, in_val = (sum(len(line) for line in side if line[0] == own[0][0]) for side in (train, val))
        assert (source["train_tokens"], source["val_tokens"]) == (in_train, in_val)
        assert abs(in_val - 0.1 * (in_train + in_val)) <= max(map(len, own)) / 2
    for side in (train, val):
        assert 0.4 < np.mean([one < other for one, other in pairwise(side)]) < 0.6
    assert 0.3 < np.mean([place for place, line in enumerate(train) if line[0] == "小"]) / len(train) < 0.7


def test_the_seed_alone_fixes_the_files(cli, monkeypatch):
    flags = "big.jsonl", "small.jsonl", "--shuffle", "--mix=1,1", "--upsample"
    first = prepared(cli, *flags)
    assert prepared(cli, *flags, "--seed=1")[1:] != first[1:]
    for module, name in ((tape_writer, "PART"), (blocks, "BLOCK"), (shuffle, "PILE")):
        monkeypatch.setattr(module, name, 20_000 if name == "PILE" else 3000)
    assert prepared(cli, *flags)[1:] == first[1:]
    assert sorted(files_in(Path("d"))) == sorted(first[0]["files"])


@pytest.mark.parametrize("gap", ["\n", " \n", ""])
def test_plain_text_moves_in_long_runs(cli, gap):
    paragraphs = [f"<{number:04} first line\nand its second>\n{gap}" for number in range(3000)]
    Path("book.txt").write_bytes("".join(paragraphs).encode())
    _, train, val = prepared(cli, "book.txt", "--shuffle")
    assert Counter((train + val).splitlines(True)) == Counter("".join(paragraphs).splitlines(True))
    assert not gap or len(re.findall(r"<\d+ first line\nand its second>", train + "|" + val)) == 3000
    numbers = [int(number) for number in re.findall(r"<(\d+)", train + val)]
    assert 10 < sum(after != before + 1 for before, after in pairwise(numbers)) < 32
    assert 0.08 < len(val) / len(train + val) < 0.12


@pytest.mark.parametrize("as_folder", [True, False])
def test_short_files_move_whole_however_they_are_named(cli, as_folder):
    Path("notes").mkdir()
    texts = {f"notes/{number:02}.txt": f"[{number:02}\n\nmore\n\nend]\n" for number in range(40)}
    for name, text in texts.items():
        Path(name).write_bytes(text.encode())
    _, train, val = prepared(cli, *(["notes"] if as_folder else texts), "--shuffle")
    found = re.findall(r"\[[^]]*]\n", train + val)
    assert found != sorted(found) == list(texts.values())
    assert val.count("[") == 4


def test_long_documents_stay_whole_and_plain_text_has_no_special_tokens(cli, monkeypatch):
    sample_model("chat.jsonl", "minimind", merges=20).export("out")
    for module in (tape_writer, chunks):
        monkeypatch.setattr(module, "PART", 1000)
    records = [f"record {number} " * 400 for number in range(6)]
    write_jsonl(Path("long.jsonl"), records)
    Path("plain.txt").write_bytes(b"plain <|im_end|> " * 300)
    _, train, val = prepared(cli, "long.jsonl", "plain.txt", "--shuffle", tokenizer="out")
    assert all(text in train or text in val for text in [*records, Path("plain.txt").read_text()])
    ids = np.concatenate([np.fromfile(f"d/{side}.bin", "<u2") for side in ("train", "val")])
    assert np.sum(ids == open_tokenizer("out").encode("<|im_end|>")[0]) == len(records) + 1


@pytest.mark.parametrize("flags", [[], ["--shuffle"]])
def test_upsampling_filters_then_sets_val_aside_then_repeats(cli, flags):
    write_jsonl(Path("small.jsonl"), SMALL + SMALL[:50])
    figures, *texts = prepared(cli, "big.jsonl", "small.jsonl", "--mix=60,40", "--upsample", "--exact", *flags)
    train, val = (text.splitlines(True) for text in texts)
    assert sorted([*set(train), *val]) == sorted(BIG + SMALL)
    assert bytes_of(train, "小") / bytes_of(train, "") == pytest.approx(0.4, abs=0.002)
    big, small = figures["sources"]
    assert big["times"] == 1 and sum(line[0] == "小" for line in val) == 10
    counts = {count for line, count in Counter(train).items() if line[0] == "小"}
    assert counts == {int(small["times"]), int(small["times"]) + 1}
    assert flags or val[-10:] == SMALL[-10:]


def test_training_reads_the_repeats_and_resumes(cli):
    Path("small.txt").write_bytes("".join(SMALL + SMALL[:50]).encode())
    options = {"mix": (60, 40), "upsample": True, "document": "line", "filters": {"exact": True}}
    lines = documents_in("big.jsonl", "small.txt", **options)
    assert lines[: len(BIG)] == BIG and set(lines[len(BIG) :]) == set(SMALL)
    assert bytes_of(lines, "小") / bytes_of(lines, "") == pytest.approx(0.4, abs=0.002)
    done = cli("train", "big.jsonl", "small.txt", "--mix=1,1", "--upsample", "--merges=5", "-o", "out")
    assert re.search(r"50% small.txt: .* times", done.stdout)
    assert json.loads(Path("out/tokui.json").read_bytes())["corpus"]["options"]["upsample"] is True
    assert cli("train", "--resume", "out", "--merges=6", "-o", "more").returncode == 0


def test_a_sample_thins_the_large_source_and_repeats_only_the_small(cli):
    lines = documents_in("big.jsonl", "small.jsonl", mix=(1, 1), upsample=True, sample=20_000)
    assert max(count for line, count in Counter(lines).items() if line[0] == "b") == 1
    assert [bytes_of(lines, start) for start in ("b", "小")] == pytest.approx([10_000, 10_000], abs=50)


def test_what_upsample_cannot_do_is_said(cli):
    both = "big.jsonl", "small.jsonl", "--upsample"
    assert_clean_error(cli("train", *both, "-o", "out"), "needs --mix")
    assert_clean_error(cli("train", *both, "--mix=1,1e12", "-o", "out"), "limit")
    assert_clean_error(cli("prepare", *both, "--mix=1,1e15", "-t", "char", "-o", "d"), "--mix")
    assert "read once" in cli("clean", *both, "--mix=1,1", "--no-near", "--no-quality", "-o", "c.jsonl").stderr
    assert len(Path("c.jsonl").read_bytes().splitlines()) == len(BIG + SMALL)


def test_a_source_that_cannot_give_val_its_part_is_named(cli):
    write_jsonl(Path("one.jsonl"), ["The only record."])
    done = cli("prepare", "one.jsonl", "big.jsonl", "-t", "char", "-o", "d")
    assert "nothing from one.jsonl." in done.stderr
    assert "one.jsonl: 17 to train on, 0 to validate" in done.stdout


def test_a_cutoff_is_that_of_a_full_sort():
    lots, lengths = lots_of(np.arange(30_000), 3, "test"), np.arange(30_000) % 50
    entrants = [lambda start=start: (lots[start::3], lengths[start::3]) for start in range(3)]
    order = np.argsort(lots)
    middles = np.cumsum(lengths[order]) - lengths[order] / 2
    for tokens in (0.5, 1000.2, 400_000.2, 10**7):
        assert set(lots[lots < cutoff_for(entrants, tokens)]) == set(lots[order][middles <= tokens])
