"""A run of an earlier release goes on with the text that its release read."""

import json
from pathlib import Path

import pytest
from earlier_corpora import CORPORA, write_corpus

from tokui import ReadOptions, TrainerModel

TURNS = [
    {"role": "user", "content": "几点了几点了"},
    {"role": "assistant", "thinking": "先查表", "content": "三点三点"},
]
CHAPTER = {"chapter": "卷一卷一卷一", "paragraphs": ["山雨初歇，溪声满院。"]}


def format_1_run(corpus, field):
    model = TrainerModel()
    model.load(corpus, ReadOptions(field=field))
    model.step()
    model.export("run")
    contents = json.loads(Path("run/tokui.json").read_text("utf-8"))
    contents["format"], contents["corpus"]["options"]["field"] = 1, None
    Path("run/tokui.json").write_text(json.dumps(contents))
    return model


@pytest.mark.parametrize(
    ("records", "field"),
    [
        ([CHAPTER] * 2, "chapter"),
        ([{"version": "v1.0v1.0", "data": [CHAPTER] * 2}], "version"),
        ([{"input": "问问问", "content": "答案答案"}] * 2, "content"),
        ([{"messages": TURNS, "tools": [{"name": "clock"}]}, {"text": "别的"}], "text,messages"),
    ],
)
def test_the_run_goes_on_and_remembers_the_field(tmp_path, monkeypatch, records, field):
    monkeypatch.chdir(tmp_path)
    Path("c.json").write_text("\n".join(map(json.dumps, records)))
    before, after, again = format_1_run("c.json", field), TrainerModel(), TrainerModel()
    assert after.resume("run") is None
    after.export("again")
    assert again.resume("again") is None
    assert before.run() == again.run() and before.merges == again.merges

    Path("c.json").write_text(json.dumps({"text": "other"}))
    assert "has changed" in TrainerModel().resume("run")


RUNS = json.loads(Path(__file__).with_name("earlier_runs.json").read_text("utf-8"))


def stored_run(release, name):
    write_corpus(name)
    Path("run").mkdir()
    Path("run/tokui.json").write_text(json.dumps(RUNS[release][name]))
    return RUNS[release][name]


@pytest.mark.parametrize(("release", "name"), [(release, name) for release in RUNS for name in RUNS[release]])
def test_a_run_that_a_release_wrote_opens_whole_and_goes_on_where_it_can(tmp_path, monkeypatch, release, name):
    monkeypatch.chdir(tmp_path)
    stored, model = stored_run(release, name), TrainerModel()
    problem = model.resume("run")
    assert (problem is None) == (name != "twice.jsonl"), problem  # No option says a turn's words twice.
    model.export("again")
    again = json.loads(Path("again/tokui.json").read_text("utf-8"))
    assert (again["merges"], again["corpus"]["sha256"]) == (stored["merges"], stored["corpus"]["sha256"])
    assert (TrainerModel().resume("again") is None) == (problem is None)


def test_the_stored_runs_are_of_every_corpus():
    assert RUNS["0.2.0"].keys() == CORPORA.keys()


def test_a_run_on_text_in_a_misjudged_encoding_goes_on_with_that_encoding(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("c.txt").write_bytes("今日は天気がいいので、友達と一緒に港まで歩いて行きました。\n".encode("euc_jp") * 4)
    model = TrainerModel()
    model.load("c.txt", ReadOptions(encoding="gb18030"))
    model.export("run")
    contents = json.loads(Path("run/tokui.json").read_text("utf-8"))
    contents["format"], contents["corpus"]["options"]["encoding"] = 2, None
    Path("run/tokui.json").write_text(json.dumps(contents))
    assert model.resume("run") is None
    model.export("again")
    assert json.loads(Path("again/tokui.json").read_text("utf-8"))["corpus"]["options"]["encoding"] == "gb18030"
