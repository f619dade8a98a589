"""Each figure against a value worked out on paper."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from support import SAMPLES, model_of, write_jsonl

from tokui.analysis import metrics
from tokui.analysis.metrics import TextSample, measure, renyi_efficiency
from tokui.tokenizer import chunking
from tokui.tokenizer.building import character_tokenizer


def trained(documents, preset="default", **changes):
    model = model_of(documents, preset, **changes)
    model.run()
    return model.tokenizer


def test_compression_fallback_and_use():
    # `ab`, `ab`, then three bytes for 龘 and one for `z`: 6 characters, 8 bytes, 6 tokens of 5 kinds.
    found = measure(trained(["ab", "ab"]), ["abab", "龘z"])
    assert (found.vocab_size, found.characters, found.tokens, found.vocab_used) == (262, 6, 6, 5)
    assert (found.bytes_per_token, found.fallback_rate, found.oov_rate) == (8 / 6, 2 / 6, 0)
    found = measure(trained(["ab", "ab"]), ["ababab", "a"])
    assert (found.chars_per_token, found.tokens_per_char, found.lossless) == (7 / 4, 4 / 7, True)


def test_at_byte_level_only_characters_that_are_cut_count_as_fallback():
    assert measure(trained(["熊", "熊"], "gpt4"), ["a熊猫é"]).fallback_rate == 2 / 4


def test_unknown_characters_and_the_first_difference():
    found = measure(trained(["ab", "ab"], "classroom"), ["ab", "a猫猫b"])
    assert (found.oov_rate, found.lossless, found.bits_per_byte) == (2 / 6, False, None)
    assert found.first_difference == {"text": "a猫猫b", "decoded": "a<unk><unk>b"}
    assert not measure(trained(["ab", "ab"], "classroom"), ["  ab"]).lossless


def test_renyi_efficiency_is_over_the_whole_vocabulary():
    assert renyi_efficiency(np.array([4, 2, 1, 1])) == pytest.approx(0.730167, abs=1e-6)
    assert measure(character_tokenizer("c", "abcdefgh"), ["aaaabbcd"]).renyi_efficiency == pytest.approx(
        0.486778, abs=1e-6
    )


def test_bits_per_byte():
    # Fitted on `ababababa`: P(b) = (4 + 1) / (9 + 2); `a` is followed 4 times, by 1 kind, always `b`.
    found = measure(character_tokenizer("c", "ab"), ["ababababab"])
    assert found.bits_per_byte == pytest.approx(-math.log2((4 + 5 / 11) / (4 + 1)))


def test_the_sample_is_capped_and_spread(monkeypatch):
    monkeypatch.setattr(metrics, "SAMPLE_CHARACTERS", 1000)
    sample = TextSample()
    sample.add(f"{number:05}" for number in range(50_000))
    fitted, scored = sample.split()
    assert (len(fitted), len(scored)) == (180, 20) and int(fitted[0]) < 5000 and int(scored[0]) > 40_000


def test_a_long_document_is_measured_in_parts_to_the_same_figures(monkeypatch):
    text = (SAMPLES / "english.txt").read_text("utf-8")
    encoder = trained([text[:3000]])
    whole = measure(encoder, [text])
    monkeypatch.setattr(chunking, "PART", 400)
    monkeypatch.setattr(metrics, "PART", 400)
    assert measure(encoder, [text]) == whole


def test_eval_has_a_row_for_each_tokenizer_and_corpus_and_flags_training_text(cli):
    write_jsonl(Path("seen.jsonl"), ["abab"] * 2)
    write_jsonl(Path("copy.jsonl"), ["abab"] * 2)
    Path("new.txt").write_text("  ab\nba\n")
    cli("train", "seen.jsonl", "-o", "ours")
    cli("train", "samples/classroom.txt", "-o", "lossy")
    command = ["eval", "copy.jsonl", "new.txt", "-t", "ours", "-t", "lossy"]
    rows = json.loads(cli(*command, "--json").stdout)
    assert [
        (row["tokenizer"], row["corpus"], row["characters"], row["lossless"], row["trained_on"]) for row in rows
    ] == [
        ("ours", "copy.jsonl", 8, True, True),
        ("lossy", "copy.jsonl", 8, False, False),
        ("ours", "new.txt", 8, True, False),
        ("lossy", "new.txt", 8, False, False),
    ]
    done = cli(*command)
    assert "ours was trained on copy.jsonl" in done.stderr
    assert "lossy decodes '  ab\\n' as '<unk><unk>'" in done.stdout and "stand-in" in done.stdout
