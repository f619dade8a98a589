"""A record gives all its prose once, however it is stored."""

import csv
import json
from pathlib import Path

import pytest
from chat_cases import EVERYTHING, TIDE, said
from saved_records import read, saved

from tokui import ReadOptions
from tokui.corpus.chat.message import as_messages
from tokui.corpus.examples import example_of
from tokui.corpus.readers import csv as layouts
from tokui.corpus.readers import csv as tables
from tokui.corpus.readers import decoding
from tokui.corpus.readers import json as json_cursor
from tokui.corpus.readers.spans import read_span, spans_of
from tokui.corpus.report import Report
from tokui.corpus.sources.files import File

Q, A = "When does the tide turn?", "At three, by the harbour clock."
LEAD, BODY = "The ferry waits for high water.", "Gulls follow it out to the bar, and then turn back to the quay."


@pytest.fixture(autouse=True)
def in_tmp(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def chat_in(name):
    (document,) = read(name)
    (chat,) = example_of(document, None).chats
    return [said(message["role"], message["content"]) for message in as_messages(chat).messages]


METADATA = {
    "id": "<urn:uuid:5f1c>",
    "url": "https://example.org/a b",
    "date": "Mon, 12 Jan 2026 10:00:00 GMT",
    "source": "Harbour Times Ltd.",
    "license": "Licensed under the terms of an open licence, version 4.",
    "section": "ships and boats",
    "meta": "{'language': 'en', 'source': 'a crawl of the open web', 'year': 2020}",
}
RECORDS = [
    ({"instruction": Q, "answer": A}, ["instruction", "answer"]),
    ({"answer": "3", "instruction": Q}, ["instruction", "answer"]),
    ({"output": A, "question": Q}, ["question", "output"]),
    ({"query": Q, "answer": A}, ["query", "answer"]),
    ({"text": LEAD, "title": "High water", "body": BODY}, ["title", "text", "body"]),
    ({"标题": "港口的清晨", "content": "渡船等着涨潮。", "来源": "港口日报，第三版"}, ["标题", "content"]),
    ({"text": LEAD, **METADATA}, ["text"]),
    ({"text": None, "body": BODY}, ["body"]),
    ({"context": LEAD, "question": Q, "answer": "high water"}, ["context", "question", "answer"]),
    ({"question": Q, "answer": "three", "working": f"{Q} The table says three, as it did last week."},
     ["question", "answer", "working"]),
    ({"title": "high water", "text": LEAD}, ["title", "text"]),
    # Copies.
    ({"title": "High water", "text": f"# High water\n{LEAD}"}, ["text"]),
    ({"text": BODY, "summary": BODY[:30] + "..."}, ["text"]),
    ({"summary": LEAD, "body": f"{LEAD} {BODY}"}, ["body"]),
    ({"text": LEAD, "body": f"{LEAD} {BODY}"}, ["body"]),
    ({"text": BODY, "lower": BODY.lower().replace(",", " ,"), "sentences": [BODY]}, ["text"]),
    ({"text": BODY, "html": f"<nav>Home and all the news</nav><p>{BODY}</p>"}, ["text"]),
    ({"instruction": Q, "output": A, "text": f"Answer this question.\n### Task:\n{Q}\n### Answer:\n{A}"},
     ["instruction", "output"]),
    ({"text": f"Q: {Q} A: {A}", "q": Q, "a": A}, ["q", "a"]),
    ({"question": Q, "text": f"{Q} {A}"}, ["text"]),
    ({"instruction": Q, "output": A, "response": A}, ["instruction", "output"]),
]  # fmt: skip


@pytest.mark.parametrize("form", ["jsonl", "parquet", "csv"])
@pytest.mark.parametrize(("record", "paths"), RECORDS)
def test_g1_prose_is_read_and_a_copy_is_not(record, paths, form):
    report = Report()
    documents = read(saved([record] * 3, form), report)
    parts = [(path, record[path]) for path in paths]
    assert [document.text for document in documents] == ["\n".join(text for _, text in parts)] * 3
    assert [list(document.parts) for document in documents] == [[] if paths == ["text"] else parts] * 3
    assert report.coverage.read == {path: 3 * len(text) for path, text in parts} and report.warnings == []


@pytest.mark.parametrize("form", ["jsonl", "parquet"])
def test_g1_late_and_rare_prose_is_read_alike_whole_and_in_spans(form):
    records = [{"text": f"Row {number}.", "note": "n/a", "meta": {"more": ""}} for number in range(1500)]
    records[411]["note"], records[1234]["meta"]["more"] = LEAD, BODY
    records[600:900] = [{"mood": "very calm", "say": f"Line {number} is here."} for number in range(300)]
    path = Path(saved(records, form))
    whole = [document.text for document in read(path)]
    assert (whole[411], whole[1234], len(whole)) == (f"Row 411.\n{LEAD}", f"Row 1234.\n{BODY}", 1500)
    assert whole == [document.text for document in read(saved(records))]
    file, options = File(str(path), path, size=path.stat().st_size), ReadOptions()
    spans = spans_of(file, options, 2000)
    assert len(spans) > 3
    assert [document.text for span in spans for document in read_span(file, span, options, Report())] == whole


def test_g1_an_article_above_its_comments_is_read():
    comments = [{"text": f"Comment {number}."} for number in range(20)]
    Path("c.json").write_text(json.dumps({"body": BODY * 4, "comments": comments}))
    assert [document.text for document in read("c.json")][:2] == [BODY * 4, "Comment 0."]


@pytest.mark.parametrize("form", ["parquet", "arrow"])
def test_g2_chats_that_datasets_stored_as_json(form):
    from datasets import Dataset, Features, Json, List

    records = [{"messages": chat["messages"], "tools": chat["tools"]} for chat in (EVERYTHING, TIDE)]
    dataset = Dataset.from_list(records, features=Features(messages=List(Json()), tools=List(Json())))
    dataset.to_parquet("d.parquet") if form == "parquet" else dataset.save_to_disk("d.arrow")
    stored, written = read(f"d.{form}"), read(saved(records))
    assert [document.text for document in stored] == [document.text for document in written]
    assert [example_of(document, None) for document in stored] == [example_of(document, None) for document in written]


@pytest.mark.parametrize("field", [None, "chat_messages"])
def test_g3_words_that_a_turn_has_twice_are_read_once(field):
    def turn(sender, *texts):
        return {
            "text": " ".join(texts),
            "content": [{"type": "text", "text": text} for text in texts],
            "sender": sender,
        }

    name = saved(
        [{"uuid": "u1", "chat_messages": [turn("human", Q), turn("assistant", A, LEAD), turn("human", "Good.")]}]
    )
    assert read(name, field=field)[0].text == f"{Q}\n{A}\n{LEAD}\nGood."
    assert chat_in(name) == [said("user", Q), said("assistant", f"{A}\n{LEAD}"), said("user", "Good.")]


def test_g3_other_words_in_a_second_body_stay():
    assert read(saved([{"messages": [said("user", Q, text=LEAD)]}]))[0].text == f"{Q}\n{LEAD}"


def node(parent, role=None, text=None, *children):
    message = role and {"author": {"role": role}, "content": {"content_type": "text", "parts": [text]}, "weight": 1.0}
    return {"message": message, "parent": parent, "children": list(children)}


TREE = {
    "title": "Tide times",
    "mapping": {
        "n3": node("n2", "assistant", A),
        "root": node(None, None, None, "n1"),
        "n1": node("root", "system", "", "n2"),
        "n2": node("n1", "user", Q, "n4", "n3"),
        "n4": node("n2", "assistant", LEAD),
    },
    "current_node": "n3",
}


def read_in_pieces(monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK", 50)
    monkeypatch.setattr(json_cursor, "LONG_CHARACTERS", 200)


@pytest.mark.parametrize("is_long", [False, True])
@pytest.mark.parametrize("export", [TREE, [TREE]])
def test_g4_a_tree_gives_the_path_to_its_current_node(export, is_long, monkeypatch):
    if is_long:
        read_in_pieces(monkeypatch)
    Path("conversations.json").write_text(json.dumps(export, indent=1))
    report = Report()
    assert [document.text for document in read("conversations.json", report)] == [f"{Q}\n{A}"]
    assert report.coverage.left["mapping.*.message.content.parts"] == len(LEAD)
    assert chat_in("conversations.json") == [said("user", Q), said("assistant", A)]


def test_g4_a_tree_in_parquet_without_a_current_node_or_with_a_loop():
    assert chat_in(saved([TREE], "parquet"))[1] == said("assistant", A)
    assert chat_in(saved([TREE | {"current_node": None}]))[1] == said("assistant", LEAD)
    loop = {"a": node("b", "user", Q), "b": node("a", "assistant", A)}
    assert chat_in(saved([{"mapping": loop, "current_node": "b"}])) == [said("user", Q), said("assistant", A)]


@pytest.mark.parametrize("is_long", [False, True])
def test_g5_a_messenger_export_is_a_chat_with_whole_sentences(is_long, monkeypatch):
    if is_long:
        read_in_pieces(monkeypatch)
    styled = ["Bring the ", {"type": "bold", "text": "blue"}, " one."]
    messages = [
        {"id": 1, "type": "service", "actor": "Ann", "action": "phone_call", "text": ""},
        {"id": 2, "type": "message", "from": "Ann", "text": "Which coat?", "text_entities": [{"text": "Which coat?"}]},
        {"id": 3, "type": "message", "from": "Bo", "photo": "photos/1.jpg", "text": ""},
        {"id": 4, "type": "message", "from": "Bo", "text": styled},
        {"id": 5, "type": "message", "from": "Bo", "text": "It rains."},
    ]
    Path("result.json").write_text(json.dumps({"name": "Bo", "type": "personal_chat", "messages": messages}, indent=1))
    assert chat_in("result.json") == [said("user", "Which coat?"), said("assistant", "Bring the blue one.\nIt rains.")]
    assert read("result.json", field="messages")[0].text == "Which coat?\nBring the blue one.\nIt rains."


@pytest.mark.parametrize("header", ["", "n\ttext\n"])
@pytest.mark.parametrize("rows_before", [0, 40])
def test_g6_stray_quotation_marks_join_no_rows_of_a_tsv(header, rows_before, monkeypatch):
    for module in (layouts, tables):
        monkeypatch.setattr(module, "HEAD_LINES", 30)
    texts = [f"Row {number} is plain." for number in range(rows_before)] + [f'"{LEAD}', BODY, 'The plank is 12"']
    Path("c.tsv").write_text(header + "".join(f"{number}\t{text}\n" for number, text in enumerate(texts)))
    assert [document.text for document in read("c.tsv")] == texts


def test_g6_stray_quotation_marks_join_no_cells():
    Path("c.tsv").write_text(f'question\tanswer\n"{Q}\tIt is 12"\n')
    assert [document.text for document in read("c.tsv")] == [f'"{Q}\nIt is 12"']


def test_g6_a_spreadsheet_keeps_its_quoted_cells():
    texts = [f"{LEAD}\n{BODY}", 'She said "go".\nHe\twent.', "def turn():\n\treturn 3", "a\tb"]
    with Path("c.tsv").open("w", newline="") as file:
        csv.writer(file, "excel-tab").writerows([("n", "text"), *enumerate(texts)])
    assert [document.text for document in read("c.tsv")] == texts


def test_g6_one_column_is_ambiguous_and_the_cause_is_named():
    Path("c.tsv").write_text(f'text\n"{LEAD}\n{BODY}\nIt is 12"\n')
    read("c.tsv", report := Report())
    assert ["quotation mark on line 2" in warning for warning in report.warnings] == [True]
