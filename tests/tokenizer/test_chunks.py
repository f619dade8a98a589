"""Text with no space to cut at still comes in parts, with the ids that it has whole."""

import base64
import random
import re

import pytest
from support import SAMPLES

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
