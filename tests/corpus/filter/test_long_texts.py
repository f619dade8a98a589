"""A long text is cleaned in slices, to the same result."""

import json
import random
import tracemalloc
from pathlib import Path

import pytest
from support import SAMPLES

from tokui.corpus.filter import ngrams, quality
from tokui.corpus.filter.blocklist import BlocklistFilter
from tokui.corpus.filter.candidate import Candidate
from tokui.corpus.filter.dedup import minhash
from tokui.corpus.readers import decoding

CHINESE, ENGLISH = ((SAMPLES / name).read_text("utf-8") for name in ("chinese.txt", "english.txt"))
EVERY_FILTER = ("--repeats", "--blocklist=terms.txt", "--rejected=rejected.jsonl", "-o", "out.jsonl", "--force")


def test_slices_change_no_verdict_and_no_byte(cli, monkeypatch):
    Path("terms.txt").write_text("casino\n")
    letters = "".join(random.Random(0).choices("abcdefghijklmnopqrstuvwxyz", k=5000))
    texts = [ENGLISH, " " * 3000 + ENGLISH + "\n" * 3000, ENGLISH + "The end.", CHINESE + '"\\\ud83c', letters]
    texts += [
        "short",
        "again " * 999,
        "Ã©" * 2000,
        " " * 5000,
        ENGLISH[::-1] + " Casino",
        CHINESE[::-1] + ENGLISH[:3000],
    ]
    records = [{"id": [number, {}], "meta": {"score": float("nan")}, "text": text} for number, text in enumerate(texts)]
    Path("c.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))

    def outcome():
        summary = json.loads(cli("clean", "c.jsonl", *EVERY_FILTER, "--json").stdout)
        written = [Path(name).read_bytes() for name in ("out.jsonl", "rejected.jsonl")]
        return summary, written, minhash.signatures(list(map(Candidate, texts))).tolist()

    whole = outcome()
    assert {json.loads(line)["filter"] for line in whole[1][1].splitlines()} == set(whole[0]["removed"])
    monkeypatch.setattr(ngrams, "SLICE", quality.REPEAT_WINDOW)
    assert outcome() == whole


def first_term(text, terms):
    """The plain way: the term that ends first, and of those the longest."""
    text = text.casefold()
    is_letter = [False, *(character.isascii() and character.isalpha() for character in text), False]
    edges = [place for place in range(len(text) + 1) if not (is_letter[place] and is_letter[place + 1])]
    return next((text[start:end] for end in edges for start in edges if text[start:end] in terms), None)


@pytest.mark.smoke
@pytest.mark.parametrize("size", [3, 1000])
def test_the_blocklist_finds_what_a_plain_search_finds(monkeypatch, size):
    monkeypatch.setattr(ngrams, "SLICE", size)
    chance = random.Random(0)
    for _ in range(20):
        terms = sorted({"".join(chance.choices("as 赌场", k=chance.randint(2, 4))) for _ in range(6)})
        texts = ["".join(chance.choices("aAsß 赌场\n", k=chance.randint(1, 24))) for _ in range(12)]
        found = [reason and reason.detail for reason in BlocklistFilter(terms)(texts)]
        assert found == [first_term(text, terms) for text in texts]


@pytest.mark.parametrize("sample", [CHINESE, ENGLISH], ids=["chinese", "english"])
def test_one_long_line_takes_at_most_ten_times_its_size(cli, monkeypatch, sample):
    monkeypatch.setattr(ngrams, "SLICE", 4 * quality.REPEAT_WINDOW)
    monkeypatch.setattr(decoding, "BLOCK", 10_000)
    Path("terms.txt").write_text("casino\n")
    line, chance = sample.replace("\n", " "), random.Random(0)
    phrases = [line[start : start + 10] for start in range(len(line))]

    def size_and_peak(count):
        size = Path("c.txt").write_bytes(("".join(chance.choices(phrases, k=count)) + "\n").encode())
        tracemalloc.start()
        try:
            assert json.loads(cli("clean", "c.txt", *EVERY_FILTER, "--json").stdout)["kept"] == 1
            return size, tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    _, (small, before), (large, after) = map(size_and_peak, (100, 10_000, 50_000))  # The first run imports.
    assert after - before < 10 * (large - small)
