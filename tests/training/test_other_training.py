"""WordPiece, Unigram and the jieba split."""

import json
from pathlib import Path

import pytest
from support import SAMPLES, assert_clean_error, merged_texts, model_of, sample_model, token_texts

from tokui.tokenizer.recipe import CHATML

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


@pytest.mark.parametrize("algorithm", ["wordpiece", "unigram"])
def test_the_recipe_file_and_a_resume_give_the_same_files_again(cli, algorithm):
    flags = ["--algorithm", algorithm, "--vocab-size=500", "--ban", " the"]
    summary = json.loads(cli("train", "samples/english.txt", *flags, "-o", "out", "--json").stdout)
    assert (summary["merges"] > 0) == (algorithm == "wordpiece") and "tokui.json" in summary["files"]
    assert cli("train", "--recipe", "out/tokui.toml", "-o", "again").returncode == 0
    assert cli("train", "--resume", "out", "-o", "resumed").returncode == 0
    assert len({Path(folder, "tokenizer.json").read_bytes() for folder in ("out", "again", "resumed")}) == 1


@pytest.mark.parametrize("algorithm", ["wordpiece", "unigram"])
def test_the_classroom_recipe_works_too(algorithm):
    model = sample_model("classroom.txt", "classroom", algorithm=algorithm)
    model.run()
    assert model.tokenize("学习猫")[-1].kind == "unknown"


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--score likelihood", "needs --algorithm wordpiece"),
        ("--pin the --algorithm wordpiece", "needs --algorithm unigram"),
        ("--term the --algorithm unigram", "needs --algorithm bpe"),
        ("--algorithm unigram --alphabet-size 0", "at least one character"),
        ("--algorithm wordpiece --level byte --vocab-size 400", "needs at least 516"),
    ],
)
def test_an_option_of_another_algorithm_is_refused(cli, flags, words):
    assert_clean_error(cli("train", "samples/english.txt", *flags.split(), "-o", "out"), words)


@pytest.mark.smoke
def test_with_jieba_no_token_crosses_a_dictionary_word_but_the_export_needs_no_jieba(tmp_path):
    model = model_of(["我们在北京大学学习 data，", "a\0b"] * 3, split="jieba")
    model.run()
    assert {"我们", "北京大学", "学习", " data"} <= set(merged_texts(model))
    assert not any("在" in text or "学学" in text for text in merged_texts(model))
    assert token_texts(model, "我们在学习") == ["我们", "在", "学习"]
    assert "jieba" not in (model.export(tmp_path).folder / "tokenizer.json").read_text("utf-8")
