"""`encode` takes its input in parts."""

import tracemalloc

import pytest
from support import SAMPLES, assert_clean_error, model_of

from tokui.cli import streams
from tokui.tokenizer import chunks

TEXTS = {name: (SAMPLES / f"{name}.txt").read_text("utf-8").replace("\n", "") for name in ("chinese", "english")}


@pytest.fixture
def model(cli, monkeypatch):
    """It is exported to `out`, for `tokenizers` and for tiktoken."""
    monkeypatch.setattr(chunks, "PART", 2000)
    monkeypatch.setattr(streams, "INPUT_BLOCK", 1000)
    model = model_of(TEXTS.values(), "gpt4", merges=60)
    model.run()
    model.export("out")
    return model


def test_the_ids_are_those_of_the_whole_text(cli, model):
    text = "\r\n\ufeff".join(TEXTS.values())
    ids, both = model.encode(text), ("-t", "out/tokenizer.json", "-t", "out/tokenizer.tiktoken")
    assert cli("encode", *both, stdin="\ufeff" + text).stdout == 2 * (" ".join(map(str, ids)) + "\n")
    assert cli("encode", "-t", "out", "--count", stdin=text).stdout == f"{len(ids)}\n"
    assert [cli("encode", "-t", "out", *flag).stdout for flag in ([], ["--count"])] == ["\n", "0\n"]


@pytest.mark.parametrize("ending", [b"\xff and more", "深".encode()[:2]])
def test_a_late_fault_is_placed_and_no_ids_are_printed(cli, model, ending):
    assert_clean_error(cli("encode", "-t", "out", stdin=b"word " * 1999 + b"1234" + ending), "byte 9999")


@pytest.mark.parametrize(("name", "language"), [("tokenizer.json", "chinese"), ("tokenizer.tiktoken", "english")])
def test_counting_one_long_line_takes_no_more_memory_than_a_short_one(cli, model, name, language):
    def peak(data):
        tracemalloc.start()
        try:
            assert cli("encode", "-t", f"out/{name}", "--count", stdin=data).returncode == 0
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    short = TEXTS[language].encode() * 2
    long = short * 10
    peak(short)  # The first run imports.
    assert peak(long) - peak(short) < len(long) / 2
