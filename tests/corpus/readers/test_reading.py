"""The same documents, however they were saved."""

import bz2
import csv
import gzip
import io
import json
import lzma
import sys
from importlib import import_module
from pathlib import Path

import pyarrow
import pytest
from pyarrow import parquet
from support import SAMPLES, assert_clean_error, documents_in, outside_data, run_cli

from tokui import TokuiError
from tokui.corpus.readers import decoding
from tokui.corpus.readers.json import _parsed, json_lines
from tokui.corpus.sources.compression import COMPRESSIONS

CHINESE = (SAMPLES / "chinese.txt").read_text("utf-8").splitlines(keepends=True)[:12]
LINES = [*CHINESE, 'She said, "NA; null"\tand left.\n', "007\n"]
RECORDS = [{"id": number, "text": line} for number, line in enumerate(LINES)]


def table(delimiter, header=("id", "text")):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter, lineterminator="\n").writerows([header, *enumerate(LINES)])
    return file.getvalue()


def as_json(value, **options):
    return json.dumps(value, ensure_ascii=False, **options)


JSONL = "".join(as_json(record) + "\n" for record in RECORDS)
SAVED = {
    "lines.txt": "".join(LINES),
    "lines.jsonl": JSONL,
    "LINES.JSONL": "\n" + JSONL.replace("}\n", "}\n\n").replace('"text"', '"Text"'),
    "lines.json": JSONL,
    "no-suffix": JSONL,
    "array.json": as_json(RECORDS),
    "array.jsonl": as_json(RECORDS, indent=2),
    "rows.json": "[\n" + ",\n".join(map(as_json, RECORDS)) + "\n]",
    "strings.json": as_json(LINES),
    "pretty.json": "\n".join(as_json(record, indent=2) for record in RECORDS),
    "wrapped.json": as_json({"version": "1", "data": RECORDS}, indent=1),
    "pandas.json": as_json({name: {str(row["id"]): row[name] for row in RECORDS} for name in ("id", "text")}),
    "commas.csv": table(","),
    "semicolons.csv": "sep=;\n" + table(";", ("ID", " Text ")) + ";\n\n",
    "titled.csv": "Exported lines, 2026\n\n" + table(","),
    "tabs.tsv": table("\t"),
}


@pytest.fixture(autouse=True)
def in_tmp(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(name, contents, **options):
    Path(name).write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    return documents_in(name, **options)


def trained(cli, name):
    done = cli("train", name, "-o", "out", "--force", "--merges", 30)
    assert done.returncode == 0, done.stderr
    return Path("out/tokenizer.json").read_bytes()


@pytest.mark.parametrize("name", SAVED)
def test_every_format_encoding_and_line_ending_gives_the_same_tokenizer(cli, name, monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK", 37)
    Path("plain.txt").write_text("".join(LINES), "utf-8")
    expected = trained(cli, "plain.txt")
    for encoding, newline in (("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("gbk", "\r")):
        assert read(name, SAVED[name].replace("\n", newline).encode(encoding)) == LINES
        assert trained(cli, name) == expected


@pytest.mark.parametrize("suffix", COMPRESSIONS)
@pytest.mark.smoke
def test_compressed_files_read_like_plain_ones_and_damage_is_named(suffix):
    packed = import_module(COMPRESSIONS[suffix]).compress(JSONL.encode())
    assert read(f"c.jsonl{suffix}", packed) == LINES
    for damaged in (packed[:-20], b"not compressed at all"):
        with pytest.raises(TokuiError, match="is damaged"):
            read(f"c.jsonl{suffix}", damaged)


@pytest.mark.parametrize("module", [gzip, bz2, lzma])
def test_compressed_standard_input_is_refused_as_binary(cli, module):
    assert_clean_error(cli("train", "-", "-o", "out", stdin=module.compress(JSONL.encode())), "binary")


@pytest.mark.smoke
def test_parquet_and_the_advice_without_it(monkeypatch):
    parquet.write_table(pyarrow.Table.from_pylist(RECORDS), "c.parquet")
    assert documents_in("c.parquet") == LINES
    with pytest.raises(TokuiError, match="cannot be read as Parquet"):
        read("bad.parquet", "text")
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(TokuiError, match="pip install pyarrow"):
        documents_in("c.parquet")


def test_text_that_may_be_mojibake_is_refused():
    with pytest.raises(TokuiError, match="--encoding"):
        read("damaged.txt", "".join(CHINESE).encode() + b"\xff\n" + CHINESE[0].encode())
    with pytest.raises(TokuiError, match="line 20001 is not utf-8"):
        read("late.txt", b"plain\n" * 20_000 + "茶馆".encode("gbk"))
    assert documents_in("late.txt", encoding="gbk")[-1] == "茶馆"


def test_a_bom_is_dropped_whatever_the_locale(cli):
    assert read("c.txt", "\ufeff茶é") == ["茶é"]
    ascii_locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert run_cli("train", "c.txt", "-o", "ascii", "--merges", 30, env=ascii_locale).returncode == 0
    assert Path("ascii/tokenizer.json").read_bytes() == trained(cli, "c.txt")


def test_a_record_cut_within_a_character_is_one_warning(cli):
    assert read("c.jsonl", '{"text":"山"}\n\n{"text":"水"}\n{"text":"'.encode() + b"\xe6\x9c") == ["山", "水"]
    done = cli("train", "c.jsonl", "-o", "out")
    assert done.returncode == 0 and "utf-8" in done.stdout
    assert ["c.jsonl, line 4" in line for line in done.stderr.splitlines() if "skipped" in line] == [True]


@pytest.mark.parametrize("contents", ['{"text":"x\\ud83cy"}\n', '[{"text":"x\\ud83cy"}]'])
def test_a_lone_surrogate_becomes_the_replacement_character(cli, contents):
    assert read("c.json", contents) == ["x\ufffdy"]
    assert trained(cli, "c.json")


def test_bad_records_are_skipped_and_only_the_first_few_are_named(cli):
    bad = ['{"text":null,"id":"a"}', '{"id":"b"}', '{"text":7}', "[" * 100_000, "{broken", '{"text":""}', "null"]
    assert read("c.jsonl", "\n".join(["title", '{"text":"cat"}', *bad])) == ["cat"]
    done = cli("train", "c.jsonl", "-o", "out", "--json")
    assert json.loads(done.stdout)["skipped"] == 8 and done.stderr.count("skipped") == 5


def user(text):
    return {"role": "user", "content": text}


@pytest.mark.parametrize(
    ("record", "field", "text"),
    [
        ({"title": "t", "content": "c"}, None, "c"),
        ({"prompt": "p", "completion": "c"}, None, "pc"),
        ({"prompt": "p", "completion": "c"}, "prompt,completion", "p\nc"),
        ({"instruction": "i", "input": "", "output": "o", "history": [["q", "a"]]}, None, "q\na\ni\no"),
        ({"prompt": "p", "response": "r"}, None, "p\nr"),
        ({"conversations": [{"from": "human", "value": "q"}], "system": "s"}, None, "s\nq"),
        ({"messages": [user([{"type": "text", "text": "q"}]), {"tool_calls": ["f"]}]}, None, 'q\n["f"]'),
        ({"chosen": [user("c")], "rejected": [user("r")]}, None, "c\nr"),
        ([user("q"), user("a")], None, "q\na"),
        ({"problem": "p", "solution": "s", "answer": "a"}, None, "p\ns\na"),
        ({"context": "c", "question": "q", "answer": "a"}, None, "c\nq\na"),
        ({"title": "t", "body": "b", "url": "u"}, "title, body", "t\nb"),
        ({"a,b": "c", "a": "x"}, "a,b", "c"),
        ({"id": 1, "正文": "only"}, None, "only"),
        ({"text": "t", "meta": {"body": "b"}}, "meta.body", "b"),
        ({"meta.body": "b"}, "meta.body", "b"),
        ({"pages": [{"words": "a"}, {"words": "b"}]}, "pages.words", "a\nb"),
        ({"pages": ["a", "b"]}, "pages.1", "b"),
    ],
)
def test_the_text_of_a_record(record, field, text):
    assert read("c.jsonl", (as_json(record) + "\n") * 2, field=field) == [text, text]


@pytest.mark.parametrize(
    ("name", "contents", "words"),
    [
        ("c.jsonl", '{"title":"a","body":"b"}\n', "title, body.*--field"),
        ("c.jsonl", '{"id":"a","body":null}\n{"id":"b","body":7}\n', "id, body.*--field"),
        ("c.csv", "text\n" + 'a","b\n' * 1000, "quotation marks"),
        ("c.csv", "id,review\n1,good\n", "id, review.*--field"),
        ("c.jsonl", "just\nwords\n", "line 1: not valid JSON"),
        ("c.json", '[\n{"text":"a"},\n{"text":"b', "line 3.*cut short"),
        ("c.json", '[\n{"text":"a"},\n{text}, {"text":"a longer one"}\n]', "line 3 is not valid JSON"),
        ("c.json", "[" * 100_000, "nested too deeply"),
    ],
)
def test_a_file_with_no_clear_text_says_what_it_holds(name, contents, words):
    with pytest.raises(TokuiError, match=words):
        read(name, contents)


def test_cells_stay_literal():
    assert read("c.csv", "text,n\nNA,1\nnull,2\n007,3\n=1+1,4\n") == ["NA", "null", "007", "=1+1"]
    assert read("c.csv", "text\none, two\n") == ["one, two"]
    assert read("c.csv", "n,text\n1, indented\n") == [" indented"]
    assert read("c.csv", 'n, text\n1, "one, two"\n') == ["one, two"]
    assert read("c.tsv", 'n\ttext\n1\t"Hi," she said\n2\t"open\n3\tend\n') == ['"Hi," she said', '"open', "end"]


def test_a_stray_quotation_mark_costs_one_row_and_a_repeated_column_none(cli):
    assert read("c.csv", 'text,n\na,1\n"open,2\nb,3\n"c\nd",4\ne,5\n"open,6\nf,7\n') == ["a", "b", "c\nd", "e", "f"]
    warnings = cli("train", "c.csv", "-o", "out").stderr
    assert "line 3: skipped" in warnings and "line 8: skipped" in warnings
    assert read("c.csv", "text,text\na,b\n", field="text,text_2") == ["a\nb"]


@pytest.mark.parametrize(
    ("name", "contents", "words"),
    [
        ("c.csv", "Good food\nand here is more\n", "taken for a header"),
    ],
)
def test_a_guess_that_may_lose_text_gets_a_warning(cli, name, contents, words):
    Path(name).write_text(contents, "utf-8")
    done = cli("train", name, "-o", "out")
    assert done.returncode == 0 and words in done.stderr


def test_fields_add_up_imply_json_and_are_named_in_the_summary(cli):
    Path("c.txt").write_text('{"a":"12","b":"345","c":"x"}\n')
    summary = cli("train", "c.txt", "--field", "a", "--field", "b", "-o", "out").stdout
    assert "6 characters" in summary and "a (2), b (3)" in summary and "c (1)" in summary


def test_plain_text_by_paragraph_and_by_file():
    text = "\none\ntwo\n\n \nthree\n"
    assert read("c.txt", text, document="paragraph") == ["\none\ntwo\n\n \n", "three\n"]
    assert read("c.txt", text, document="file") == [text]


@pytest.mark.parametrize("name", ["c.txt", "c.jsonl", "c.json", "c.csv"])
def test_a_record_past_the_limit_is_refused(name, monkeypatch):
    monkeypatch.setattr(decoding, "MAX_RECORD", 1000)
    monkeypatch.setattr(decoding, "BLOCK", 100)
    with pytest.raises(TokuiError, match="limit"):
        read(name, as_json([{"text": "x" * 5000}] if name == "c.json" else {"text": "x" * 5000}))


def test_the_limit_of_a_line_is_in_characters_and_not_in_bytes(monkeypatch):
    monkeypatch.setattr(decoding, "MAX_RECORD", 1000)
    fitting = "深😀" * 490
    assert read("c.jsonl", f"{as_json({'text': fitting})}\n" * 2) == [fitting] * 2
    with pytest.raises(TokuiError, match="limit"):
        read("c.jsonl", f"{as_json({'text': fitting + '深' * 20})}\n" * 2)


ODD_VALUES = [
    *(b"0", b"-0", b"-0.0", b"1e999", b"1e-999", b"0.1e1", b"2.2250738585072011e-308", b"01", b"1.", b"NaN"),
    *(b"-Infinity", b"18446744073709551616", b"-9223372036854775809", b"9" * 400, b"9" * 5000, b"tru", b"null"),
    *(rb'"\ud83d\ude00"', rb'"\ud83d"', rb'"\ude00a"', rb'"\ud83d\u0041"', rb'"\u0000\/"', rb'"\x"', b'"a\tb"'),
    *(b'"\xff"', b'"\xed\xa0\x80"', b'"\xe6\xb7"', '"深\x85\u2028\ufeff"'.encode(), b"[1,]", b'{"a":1,"a":2}'),
    *(b'{"\xff":1}', b"[" * 5000 + b"]" * 5000, b"[[], {}]"),
]


@pytest.mark.smoke
@pytest.mark.parametrize("ending", [b"\n", b"\r\n", b"\r", b",\n", b" \n\n", "\u3000\n".encode()])
def test_every_line_is_parsed_as_python_would(ending):
    data = b"\xef\xbb\xbf" + b"".join(b'{"text":%s}%s%s%s' % (value, ending, value, ending) for value in ODD_VALUES)
    lines = enumerate(decoding.text_stream(io.BytesIO(data), "utf-8"), 1)
    expected = [(number, _parsed(line, "utf-8")) for number, line in lines if not line.isspace()]
    found = list(json_lines("c.jsonl", decoding.text_stream(io.BytesIO(data), "utf-8"), "utf-8"))
    assert list(map(repr, found)) == list(map(repr, expected)) and len(found) == 2 * len(ODD_VALUES)


def strings_in(value):
    if isinstance(value, dict):
        value = [item for name, item in value.items() if name not in ("role", "from", "tools")]
    return [value] if isinstance(value, str) else [text for item in value for text in strings_in(item)]


@pytest.mark.parametrize(
    "name",
    [
        "alpaca_zh_demo.json",
        "chatlm-my_valid_dataset_1k.parquet",
        "minimind-pretrain_hq.jsonl",
        "minimind-sft-lora_identity.jsonl",
        "minimind-tiny_dpo.jsonl",
        "openai-toy_chat_fine_tuning.jsonl",
        "sharegpt-glaive_toolcall_zh_demo.json",
    ],
)
def test_real_files_lose_no_record_or_message(name):
    path = outside_data("real-files") / name  # Where the folder is there, a missing file is a failure.
    if path.suffix == ".parquet":
        records = parquet.read_table(path).to_pylist()
    else:
        text = path.read_text("utf-8")
        records = json.loads(text) if path.suffix == ".json" else map(json.loads, text.splitlines())
    for record, document in zip(records, documents_in(path), strict=True):
        tools = [record["tools"]] if record.get("tools", "[]") != "[]" else []
        assert document == "\n".join(filter(None, [*tools, *strings_in(record)]))
