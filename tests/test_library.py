"""The library takes texts from a program, and gives plain rows and coloured tokens."""

import json
import pickle
from pathlib import Path

import datasets
import pytest
from support import model_of

import tokui
from tokui import ReadOptions, Recipe, TokuiError, TrainerModel
from tokui.core.paths import cache_folder

TEXTS = ["the cat sat on the mat", "深度学习，深度学习", "the end \ud800"]


def merges_from(texts, options=None, **changes):
    model = TrainerModel(Recipe(merges=8, min_frequency=1, **changes))
    model.load_texts(texts, options)
    model.run()
    return model.merges


def test_any_iterable_gives_the_merges_of_a_file():
    expected = model_of(TEXTS[:2], merges=8, min_frequency=1)
    expected.run()
    rows = datasets.Dataset.from_dict({"id": [1, 2], "text": TEXTS[:2], "score": [[0.5], None]})
    forms = [TEXTS[:2], iter([TEXTS[0], None, "", TEXTS[1]]), [TEXTS[:2]], rows, rows["text"], rows.to_pandas()]
    forms += [rows.to_iterable_dataset(), rows.with_format("numpy")]
    assert [merges_from(texts) for texts in forms] == [expected.merges] * len(forms)
    assert merges_from([{"a": text, "b": "zzz zzz"} for text in TEXTS[:2]], ReadOptions(field="a")) == expected.merges
    assert merges_from(TEXTS) and not list(cache_folder().rglob("*.jsonl"))


def test_a_dict_has_a_source_for_each_language_and_its_export_names_no_folder(tmp_path):
    model = TrainerModel(Recipe(fair=True, fair_after=0, merges=4))
    model.load_texts({"en": TEXTS[:1] * 2, "zh": TEXTS[1:2] * 2})
    model.run()
    assert model.snapshot().languages.names == ("en", "zh") and {merge.language for merge in model.merges} == {0, 1}
    model.export(tmp_path)
    assert not any(str(cache_folder()) in path.read_text("utf-8") for path in tmp_path.iterdir() if path.is_file())


@pytest.mark.parametrize(
    ("texts", "words"),
    [
        ("one text", "list of texts"),
        ([1], "int"),
        ({"train": ["a"]}, "splits"),
        ({"../a": ["a"]}, "name"),
        ([], "no text"),
    ],
)
def test_what_is_no_texts_is_refused(texts, words):
    with pytest.raises(TokuiError, match=words):
        TrainerModel().load_texts(texts)


def test_evaluate_gives_the_rows_of_the_command(cli):
    model = model_of(TEXTS[:2], merges=8)
    model.run()
    model.export("out")
    sources = ["samples/english.txt", Path("samples/korean.txt")]
    rows = tokui.evaluate(sources, "out", relative_to="english")
    assert rows == json.loads(cli("eval", *sources, "-t", "out", "--relative-to", "english", "--json").stdout)
    others = tokui.evaluate(sources[1], [model, tokui.open_tokenizer(Path("out"))])
    assert [row["tokens"] for row in others] == [rows[1]["tokens"]] * 2
    with pytest.raises(TokuiError, match="nowhere"):
        tokui.evaluate("nowhere.txt", "out")


def test_check_gives_the_findings_of_the_command(cli):
    model = model_of(TEXTS[:2], merges=8, pad="<|im_end|>")
    model.export("out")
    checked = tokui.check("out", "samples/english.txt")
    assert checked["findings"] == json.loads(cli("check", "out", "samples/english.txt", "--json").stdout)["findings"]
    assert [finding["code"] for finding in checked["findings"]] == ["pad_is_end"]
    assert tokui.check(model_of(TEXTS[:2]))["findings"] == []


def test_a_notebook_gets_coloured_tokens_in_which_text_stays_text():
    model = model_of(["<script>alert(1)</script>"] * 2, "gpt4", split_regex=r"\S+")
    model.run()
    tokens = model.tokenize("<script>alert(1)</script> 学")
    html = tokens._repr_html_()
    assert "<script" not in html and "&lt;script&gt;" in html and "学" in html
    assert html.count("background:#") == len(tokens) and f"<small>{tokens[0].id}</small>" in html
    assert pickle.loads(pickle.dumps(tokens)) == tokens == list(tokens)
