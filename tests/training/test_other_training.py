"""WordPiece, Unigram and the jieba split."""

import json
import sys
from pathlib import Path
from threading import Event

import psutil
import pytest
from support import SAMPLES, assert_clean_error, merged_texts, model_of, sample_model, token_texts

from tokui import Cancelled
from tokui.tokenizer.presets import CHATML
from tokui.tokenizer.spec import spec_of
from tokui.training.fitting import process

TEXT = "深度学习需要  data,\n\tand more data."


@pytest.mark.parametrize("algorithm", ["wordpiece", "unigram"])
@pytest.mark.parametrize("preset", ["default", "gpt4"])
def test_they_train_to_the_size_and_load_in_transformers(cli, algorithm, preset):
    from transformers import AutoTokenizer

    Path("c.txt").write_text((TEXT + "\n") * 50 + (SAMPLES / "chinese.txt").read_text("utf-8"), "utf-8")
    done = cli(
        "train", "c.txt", "--algorithm", algorithm, "--preset", preset, "--vocab-size=1000", "-o", "out", "--json"
    )
    assert done.returncode == 0, done.stderr
    loaded = AutoTokenizer.from_pretrained("out")
    assert len(loaded) == json.loads(done.stdout)["vocab_size"] == 1000
    assert loaded.convert_tokens_to_ids(list(CHATML)) == [0, 1, 2]
    for text in (TEXT, "学习龘学习"):
        shown = json.loads(cli("encode", "-t", "out", text, "--json").stdout)
        assert shown["ids"] == loaded.encode(text) and len(shown["ids"]) < len(text.encode())
        is_lossy = (algorithm, preset) == ("wordpiece", "default")
        assert loaded.decode(shown["ids"]) == (text.replace("龘", "[UNK]") if is_lossy else text)


def test_wordpiece_is_the_same_on_every_run():
    model = sample_model("english.txt", vocab_size=600)
    assert spec_of(model.fit("wordpiece")) == spec_of(model.fit("wordpiece"))


@pytest.mark.parametrize("algorithm", ["wordpiece", "unigram"])
def test_the_classroom_recipe_works_too(algorithm):
    assert sample_model("classroom.txt", "classroom").fit(algorithm).tokenize("学习猫")[-1].kind == "unknown"


def test_cancelling_ends_the_child(monkeypatch):
    monkeypatch.setattr(process, "COMMAND", [sys.executable, "-c", "import time; time.sleep(600)"])
    cancel, before = Event(), psutil.Process().children()
    with pytest.raises(Cancelled):
        model_of(["ab"]).fit("unigram", cancel=cancel, progress=lambda at: "Training" in at.stage and cancel.set())
    assert psutil.Process().children() == before


def test_a_child_that_dies_is_a_clean_error(cli, monkeypatch):
    monkeypatch.setattr(process, "COMMAND", [sys.executable, "-c", "import os; os._exit(9)"])
    assert_clean_error(cli("train", "samples/english.txt", "--algorithm=unigram", "-o", "out"), "--sample")


@pytest.mark.smoke
def test_with_jieba_no_token_crosses_a_dictionary_word_but_the_export_needs_no_jieba(tmp_path):
    model = model_of(["我们在北京大学学习 data，", "a\0b"] * 3, split="jieba")
    model.run()
    assert {"我们", "北京大学", "学习", " data"} <= set(merged_texts(model))
    assert not any("在" in text or "学学" in text for text in merged_texts(model))
    assert token_texts(model, "我们在学习") == ["我们", "在", "学习"]
    assert "jieba" not in (model.export(tmp_path).folder / "tokenizer.json").read_text("utf-8")
