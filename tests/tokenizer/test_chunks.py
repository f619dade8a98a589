"""Text with no space to cut at still comes in parts, with the ids that it has whole."""

import base64
import random
import re

import pytest
from support import SAMPLES, model_of

from tokui.tokenizer import chunks

CHINESE = (SAMPLES / "chinese.txt").read_text("utf-8")
UNBROKEN = {
    "no punctuation": re.sub(r"\W", "", CHINESE),
    "other punctuation": re.sub(r"\W+", "、", CHINESE),
    "base64": base64.b64encode(random.Random(0).randbytes(4000)).decode(),
    "digits": "x" + "".join(random.Random(0).choices("0123456789", k=5000)),
    "one letter": "the " + "a" * 5003,
    "one sign": "x" + "-" * 5001,
    "one phrase": "深度学习" * 1300,
}


@pytest.mark.parametrize("name", ["gpt2", "gpt-4o"])
@pytest.mark.parametrize("kind", UNBROKEN)
def test_unbroken_text_is_cut(published, monkeypatch, name, kind):
    monkeypatch.setattr(chunks, "PART", 800)
    tokenizer, text = published(name), UNBROKEN[kind]
    parts = list(chunks.chunks_of(tokenizer, [text]))
    assert max(len(part.text) for part in parts) < 2500 < len(text)
    assert [token for ids in chunks.encode_chunks(tokenizer, parts) for token in ids] == tokenizer.encode(text)


def _counting(**changes):
    """Its merges join some digits and a sign, and never zeros, which so hide where their groups end."""
    model = model_of(["123 456 1234567 3,"] * 5 + ["0"], **changes)
    model.run()
    return model.tokenizer


@pytest.mark.parametrize("digits", [2, 3, 5])
@pytest.mark.parametrize("opening", ["", "x", "xy"])
def test_a_long_number_keeps_its_groups(monkeypatch, digits, opening):
    monkeypatch.setattr(chunks, "PART", 4000)
    tokenizer, text = _counting(digits=digits), opening + ("0" * 5000 + "1234567" * 3) * 4
    parts = list(chunks.chunks_of(tokenizer, [text]))
    assert len(parts) > 2
    assert [token for ids in chunks.encode_chunks(tokenizer, parts) for token in ids] == tokenizer.encode(text)


@pytest.mark.parametrize("changes", [{}, {"split_regex": r"\S+", "digits": 3}], ids=str)
@pytest.mark.parametrize("zeros", [2000, 2001, 2002])
def test_an_early_cut_holds_after_a_number_that_began_before(changes, zeros):
    tokenizer, text = _counting(**changes), "0" * zeros + "123," * 200
    opening = text[1000:]
    cut = chunks.early_cut(tokenizer, opening)
    rest = tokenizer.encode(opening[cut.place - chunks.MARGIN :])[cut.lead_ids :]
    assert tokenizer.encode(text[: 1000 + cut.place]) + rest == tokenizer.encode(text)
