"""The shards of a corpus give what reading it in one go gives."""

import gzip
import json
import os
import pickle
from pathlib import Path

import pytest

from tokui import ReadOptions, TokuiError
from tokui.core.progress import SILENT
from tokui.corpus import shards
from tokui.corpus.report import Report
from tokui.corpus.selection import Selection
from tokui.corpus.shards import read_shard, shards_of, total_report
from tokui.corpus.stream import read_corpus

TEXTS = [f"第{number}句话在这里，它说的是山和水。" for number in range(200)]
RECORDS = [json.dumps({"id": f"n{number}", "text": text}, ensure_ascii=False) for number, text in enumerate(TEXTS)]
RECORDS[90], RECORDS[91], RECORDS[150], RECORDS[170] = "{broken", "", '{"text": ""}', '{"data": [{"text": "a"}, {}]}'
JSONL = "\n".join(RECORDS)
PLAIN = "".join(
    f"\ufeff{text}" + ("\n", "\n\n", "\n \n\u3000\n", "\r\r", "\n\n\r")[number % 5] for number, text in enumerate(TEXTS)
)


@pytest.fixture(autouse=True)
def small_shards(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(shards, "SHARD_BYTES", 700)


def by_shards(selection):
    shards = pickle.loads(pickle.dumps(shards_of(selection, SILENT)))
    reports = [Report() for _ in shards]
    pairs = list(zip(shards, reports, strict=True))
    found = [(shard.source, one) for shard, own in pairs for one in read_shard(shard, selection.options, own)]
    stored = [(shard, Report.restored(json.loads(json.dumps(own.stored())))) for shard, own in pairs]
    assert stored == pairs
    return found, total_report(selection, stored), len(shards)


def count_equal_shards(*sources, **options):
    selection, report = Selection(sources, ReadOptions(**options)), Report()
    whole = list(read_corpus(selection, report, SILENT))
    found, total, count = by_shards(selection)
    ours, theirs = ([(source, one) for source, run in side for one in run.singly()] for side in (found, whole))
    assert ours == theirs
    assert (total.all_warnings(), total.encodings) == (report.all_warnings(), report.encodings)
    assert total.coverage.as_json() == report.coverage.as_json()
    assert [(own.documents, own.bytes) for own in total.contributions] == [
        (own.documents, own.bytes) for own in report.contributions
    ]
    return count


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gb18030"])
@pytest.mark.parametrize(
    ("name", "options"),
    [("a.jsonl", {}), ("a.json", {"field": "text"}), ("a.txt", {}), ("a.txt", {"document": "paragraph"})],
)
def test_a_large_file_is_cut(name, options, encoding, newline):
    Path(name).write_text(PLAIN if name == "a.txt" else JSONL, encoding, newline=newline)
    assert count_equal_shards(name, name, **options) > 10


@pytest.mark.parametrize(
    ("name", "data", "options"),
    [
        ("a.jsonl", JSONL.encode("utf-16"), {}),
        ("a.jsonl", JSONL.replace('"text"', '"verse"').encode(), {}),
        ("a.jsonl.gz", gzip.compress(JSONL.encode()), {}),
        ("a.json", json.dumps(TEXTS, indent=1).encode(), {}),
        ("a.csv", "\n".join(["text", *TEXTS]).encode(), {}),
        ("a.txt", PLAIN.encode(), {"document": "file"}),
        ("a.txt", "\n".join(TEXTS).encode(), {"document": "paragraph"}),
    ],
    ids=range(7),
)
def test_what_cannot_be_cut_exactly_stays_whole(name, data, options):
    Path(name).write_bytes(data)
    assert count_equal_shards(name, **options) == 1


def test_parquet_is_cut_between_row_groups():
    pyarrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    parquet.write_table(pyarrow.table({"text": [*TEXTS, None, "end"]}), "a.parquet", row_group_size=10)
    assert count_equal_shards("a.parquet") > 5


def test_small_files_go_together_and_an_empty_source_is_named():
    Path("notes").mkdir()
    for number, text in enumerate(TEXTS[:30]):
        Path(f"notes/{number}.txt").write_text(text, "utf-8")
    Path("notes/2.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0")
    Path("notes/15.jsonl").write_text(JSONL, "utf-8")
    Path("empty.txt").touch()
    assert 10 < count_equal_shards("empty.txt", "notes") < 30


def test_an_error_names_the_true_line():
    Path("a.txt").write_bytes(b"a line\n" * 500 + b"\xff\n")
    with pytest.raises(TokuiError, match="line 501 "):
        by_shards(Selection(("a.txt",), ReadOptions(encoding="utf-8")))


def test_the_identity_follows_the_file():
    Path("a.txt").write_text("text")
    before, again = (shards_of(Selection(("a.txt",)), SILENT) for _ in range(2))
    os.utime("a.txt", (1, 1))
    assert before == again != shards_of(Selection(("a.txt",)), SILENT)
