"""All the prose of a record is read, and what a `--field` leaves is named."""

import json
import random
import tracemalloc
from pathlib import Path

import pyarrow
import pytest
from pyarrow import parquet
from support import documents_in, outside_data

from tokui import ReadOptions, TokuiError
from tokui.core.progress import SILENT
from tokui.corpus.field_paths import leaves
from tokui.corpus.loader import load_corpus
from tokui.corpus.readers import decoding
from tokui.corpus.readers import json as json_cursor
from tokui.corpus.report import Report
from tokui.corpus.selection import Selection
from tokui.corpus.stream import read_corpus


@pytest.fixture(autouse=True)
def in_tmp(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(*records, name="c.jsonl"):
    Path(name).write_text("".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records), "utf-8")
    return name


def report_on(source, **options):
    return load_corpus(Selection((str(source),), ReadOptions(**options)), SILENT).report


SQUAD = {
    "title": "港",
    "paragraphs": [{"context": "港口每天清晨六点开放。", "qas": [{"question": "港口几点开放？", "id": "q1"}]}],
}
SEED_TASK = {"id": "t1", "name": "rewrite_sentence_politely", "instruction": "改写这句话"}


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (
            [{"chapter": "卷一", "paragraphs": ["山雨初歇，溪声满院。", "晚风过竹。"]}],
            "山雨初歇，溪声满院。\n晚风过竹。",
        ),
        ({"version": "v1.0", "data": [SQUAD]}, "港口每天清晨六点开放。\n港口几点开放？"),
        ({**SEED_TASK, "instances": [{"input": "把窗关上", "output": "请关窗"}]}, "改写这句话\n把窗关上\n请关窗"),
        ({"content": "水吸收红光", "input": "为什么", "reasoning_content": "先想"}, "为什么\n先想\n水吸收红光"),
        ({"content": {"body": "Under a familiar name."}, "url": "https://example.org/a"}, "Under a familiar name."),
        (
            {"at": "Mon, 12 Jan 2026 10:00:00 GMT", "图": "图片/港口.jpg", "x": "日出东方，其道大光"},
            "日出东方，其道大光",
        ),
        ({"smiles": "CC(=O)O", "weight": 60}, "CC(=O)O"),
    ],
)
def test_prose_is_found_at_any_depth(value, text):
    assert documents_in(save(value, name="c.json")) == [text]
    assert report_on("c.json").warnings == []


@pytest.mark.parametrize(
    ("name", "documents", "characters"),
    [
        ("poetry-lunyu.json", 20, {"paragraphs": 21_480}),
        ("cmrc2018_trial.json", 256, {"paragraphs.context": 133_862, "paragraphs.qas.question": 15_723}),
        ("belle-zh_seed_tasks.json", 175, {"instruction": 3958, "instances.input": 7793, "instances.output": 16_080}),
    ],
)
def test_real_files_are_read_whole(name, documents, characters):
    report = report_on(outside_data("real-files") / name)
    assert report.contributions[0].documents == documents and report.warnings == []
    assert characters.items() <= report.coverage.read.items()
    assert not {"id", "name", "version", "paragraphs.qas.id"} & report.coverage.read.keys()


def test_shapes_mix_and_a_field_may_start_late():
    early = [
        {"mood": ["quite happy", "very sad"][number % 2], "say": f"Line number {number}."} for number in range(600)
    ]
    late = [{"text": "plain"}, {"prompt": "p", "response": "r"}, {"mood": "very sad", "aside": "It came late."}]
    assert documents_in(save(*early, *late)) == [*(row["say"] for row in early), "plain", "p\nr", "It came late."]


def test_the_account_is_of_the_whole_corpus_and_the_advice_takes_what_a_field_left(cli):
    rows = [{"id": "x1", "text": "ten chars."}] * 700 + [
        {"text": "ten chars.", "meta": {"note": "很长的一句话。" * 60}}
    ]
    done = cli("train", save(*rows), "--field", "text", "-o", "out", "--json", "--merges", 1)
    figures = json.loads(done.stdout)
    assert (figures["fields"], figures["unread"]) == ({"text": 7010}, {"id": 1400, "meta.note": 420})
    assert "--field text,meta.note " in done.stderr
    assert report_on("c.jsonl", field="text,meta.note").warnings == []
    for command in (("clean", "-o", "clean.jsonl"), ("prepare", "-t", "char", "-o", "data")):
        done = cli(*command, "c.jsonl", "--field", "text", "--json")
        assert json.loads(done.stdout)["unread"] == figures["unread"] and "meta.note" in done.stderr


def test_eval_gives_each_corpus_its_own_account(cli):
    assert cli("train", save({"text": "abab"}), "-o", "out").returncode == 0
    done = cli("eval", "c.jsonl", save({"text": "ab", "id": "x"}, name="d.jsonl"), "-t", "out", "--json")
    accounts = [(entry["fields"], entry["unread"]) for entry in json.loads(done.stdout)]
    assert accounts == [({"text": 4}, {}), ({"text": 2}, {"id": 1})]


def test_a_little_prose_and_a_copy_get_no_warning():
    story = "A story that goes on and on. " * 20
    report = report_on(save({"title": "A short title", "text": story, "raw": story}), field="text")
    assert report.warnings == [] and report.coverage.left == {"title": 13, "raw": len(story)}


def test_one_item_of_a_list_leaves_the_others():
    account = report_on(save({"pages": ["First page.", "The second page."]}), field="pages.0").coverage
    assert (account.read, account.left) == ({"pages": 11}, {"pages": 16})


ROWS = [{"key": f"k{number}", "body": f"This is row {number} of them."} for number in range(40)]
WRAPPERS = [
    {"about": "A set of rows.", "data": ROWS, "count": 40},
    {"result": {"page": 1, "items": ROWS}},
    {"train": ROWS[:38], "test": ROWS[38:]},
    {"answer": ROWS},
    {row["key"]: row for row in ROWS},
    {"rows": {row["key"]: row for row in ROWS}},
    {name: {str(number): row[name] for number, row in enumerate(ROWS)} for name in ("key", "body")},
]


@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize("field", [None, "body"])
def test_a_wrapper_is_its_records_whether_it_streams_or_not(wrapper, field, monkeypatch):
    Path("c.json").write_text(json.dumps(wrapper, indent=1))
    whole = documents_in("c.json", field=field)
    monkeypatch.setattr(decoding, "BLOCK", 50)
    monkeypatch.setattr(json_cursor, "LONG_CHARACTERS", 300)
    assert whole == documents_in("c.json", field=field) == [row["body"] for row in ROWS]


def test_a_long_record_stays_one_and_a_cut_wrapper_is_an_error(monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK", 50)
    monkeypatch.setattr(json_cursor, "LONG_CHARACTERS", 300)
    chat = {"messages": [{"role": "user", "content": row["body"]} for row in ROWS]}
    for record in (chat, {"text": "t", "notes": ROWS}, {"content": [row["body"] for row in ROWS]}):
        assert len(documents_in(save(record, name="c.json"))) == 1
    Path("c.json").write_text(json.dumps({"data": ROWS})[:-2])
    with pytest.raises(TokuiError, match="cut short"):
        documents_in("c.json")


def test_a_large_wrapper_is_never_held_whole():
    Path("c.json").write_text(json.dumps({"version": 1, "data": [{"text": "word " * 2000}] * 3000}))
    tracemalloc.start()
    count = sum(1 for _ in read_corpus(Selection(("c.json",)), Report(), SILENT))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 3000 and peak < Path("c.json").stat().st_size / 2


def test_parquet_columns_that_are_not_asked_for_are_sampled_but_clean_keeps_them(cli):
    columns = {
        "text": [f"Row {number} says that the tide is out, and more." for number in range(1000)],
        "note": [f"A note on row {number:04}." for number in range(1000)],
        "at": pyarrow.array([1_700_000_000_123_456_789] * 1000, pyarrow.timestamp("ns")),
        "score": [float("nan")] * 1000,
    }
    parquet.write_table(pyarrow.table(columns), "c.parquet")
    train = ("train", "c.parquet", "--field", "text", "-o", "out", "--merges", 1)
    figures = json.loads((done := cli(*train, "--json")).stdout)
    assert (figures["unread"], figures["unread_estimated"]) == ({"note": 19_000}, ["note"])
    assert "--field text,note" in done.stderr
    assert "note (~19,000)" in cli(*train, "--force").stdout
    _, document = next(read_corpus(Selection(("c.parquet",)), Report(), SILENT))
    assert list(document.record) == ["text", "note"]
    assert cli("clean", "c.parquet", "-o", "c.jsonl", "--no-near", "--no-quality").returncode == 0
    first = json.loads(Path("c.jsonl").read_text().splitlines()[0], parse_constant=pytest.fail)
    assert (first["note"], first["score"], first["at"][-10:]) == ("A note on row 0000.", None, ".123456789")


NAMES = [
    "text",
    "content",
    "answer",
    "output",
    "id",
    "name",
    "label",
    "meta",
    "data",
    "items",
    "正文",
    "a b",
    "x.y",
    "q",
]
WORDS = ["river", "stone", "slowly", "carries", "under", "the", "old", "bridge", "morning", "light"]


def sentence(chance):
    if chance.random() < 0.5:
        return " ".join(chance.choices(WORDS, k=chance.randint(5, 14))).capitalize() + "."
    return "".join(chance.choices("山水风雨日月春秋江河草木", k=chance.randint(6, 30))) + "。"


def other_value(chance):
    number = chance.getrandbits(64)
    return chance.choice([f"{number:x}", f"https://example.org/{number}", "2026-01-02 03:04", "news", number, None])


def random_layout(chance, depth):
    """A function that makes records."""
    kind = chance.random()
    if depth == 0 or (kind < 0.5 and depth < 5):
        return chance.choice([sentence, other_value])
    if kind < 0.65 and depth < 5:
        item = random_layout(chance, depth - 1)
        return lambda chance: [item(chance) for _ in range(chance.randint(0, 3))]
    members = {name: random_layout(chance, depth - 1) for name in chance.sample(NAMES, chance.randint(1, 4))}
    return lambda chance: {name: member(chance) for name, member in members.items() if chance.random() < 0.9}


@pytest.mark.parametrize("seed", range(3))
def test_every_sentence_is_read(seed):
    chance = random.Random(seed)
    for _ in range(60):
        layouts = [random_layout(chance, 5) for _ in range(chance.randint(1, 3))]
        records = [chance.choice(layouts)(chance) for _ in range(chance.randint(1, 12))]
        sentences = [text for _, text in leaves(records) if text.endswith((".", "。"))]
        if not sentences:
            continue
        text = "\n".join(documents_in(save(*records)))
        assert [sentence for sentence in sentences if sentence not in text] == [], records
