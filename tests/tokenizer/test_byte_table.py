"""Offsets from the tokens' own bytes are the library's, and `eval` judges decoding as the decoder would."""

import random

import pytest
from support import SAMPLES, model_of

from tokui.analysis.metrics import measure

WORDS = [
    "the ",
    "internationalization ",
    "学习",
    "龘",
    "é",
    "e\u0301",
    "\n",
    "        " * 3,
    "<|im_end|>",
    "<0x+1>",
]
RECIPES = [
    ("default", {}),
    ("default", {"unknown": "unk"}),
    ("gpt4", {}),
    ("gpt4", {"normalize": "nfc"}),
    ("gpt4", {"added_tokens": ("the x",)}),
    ("classroom", {}),
]


@pytest.mark.parametrize(("preset", "changes"), RECIPES, ids=str)
def test_offsets_and_losses_are_the_librarys(preset, changes):
    model = model_of(
        [(SAMPLES / "english.txt").read_text("utf-8")[:3000], "".join(WORDS[:3] + WORDS[7:8]) * 9], preset, **changes
    )
    model.run()
    tokenizer, chance, joined = model.tokenizer, random.Random(preset), 0
    for _ in range(150):
        text = "".join(chance.choices([*WORDS, "x"], k=chance.randrange(6)))
        ids = tokenizer.encode(text)
        starts = tokenizer.byte_table.character_starts(ids, text)
        assert (starts is not None) == (b"".join(map(tokenizer.token_bytes, ids)) == text.encode())
        if starts is not None:
            joined += 1
            assert starts.tolist() == [start for _, start, _ in tokenizer.spans(text)]
        assert measure(tokenizer, [text], with_bigrams=False).lossless == (tokenizer.decode(ids) == text)
    assert joined


def test_other_bytes_of_the_same_length_do_not_pass(published):
    tokenizer, data = published("gpt2"), b" responsibilities of all"
    ids = tokenizer.encode(data.decode())
    assert tokenizer.byte_table.byte_starts(ids, data).tolist() == [0, 17, 20]
    for place in range(len(data)):
        assert tokenizer.byte_table.byte_starts(ids, data[:place] + b"#" + data[place + 1 :]) is None
