"""A run in format 1 goes on with the text that its release read."""

import json
from pathlib import Path

import pytest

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
