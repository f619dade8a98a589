"""Text in any encoding is read exactly or refused, and other files are named for what they are."""

import gzip
import io
import json
import random
import zipfile
from importlib import import_module
from pathlib import Path

import pyarrow
import pytest
from pyarrow import parquet
from support import assert_clean_error, documents_in, outside_data

from tokui import TokuiError
from tokui.corpus.encodings import guess_encoding
from tokui.corpus.readers.decoding import read_term_list
from tokui.corpus.sources.compression import COMPRESSIONS

CZECH = (
    "Včera večer přišla zpráva, že řeka zaplavila několik vesnic. Hasiči šli od domu k domu a pomáhali starším lidem. "
    "Škola zůstane zavřená až do příštího čtvrtka, protože ve sklepě ještě stojí voda.\n"
)
SHORT = "春风吹过山岗，河水慢慢流。"
LEGACY = [
    *(("zh", "gb18030"), ("zh-Hant", "big5"), ("ko", "euc_kr"), ("ko", "cp949"), ("es", "cp1252")),
    *(("ja", "shift_jis"), ("ja", "euc_jp"), ("ja", "iso2022_jp"), ("ru", "cp1251"), ("ru", "koi8-r")),
    *(("he", "cp1255"), ("ar", "cp1256"), ("th", "cp874")),
]
PICTURE = b"\x89PNG\r\n\x1a\n\0\0"


@pytest.fixture(autouse=True)
def in_tmp(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(name, data):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(data)
    return name


def text_of(data, name="c.txt", **options):
    return "".join(documents_in(saved(name, data), **options))


@pytest.mark.parametrize(("language", "encoding"), LEGACY)
def test_g7_a_legacy_encoding_is_read_and_no_part_of_it_is_garbled(language, encoding):
    text = outside_data(f"udhr/{language}.txt").read_text("utf-8").encode(encoding, "ignore").decode(encoding)
    assert text_of(text.encode(encoding)) == text
    chance = random.Random(0)
    for length in (8, 16, 40, 200) * 8:
        start = chance.randrange(len(text) - length)
        part = text[start : start + length] + "\n"
        guess = guess_encoding(part.encode(encoding))
        assert not guess.is_sure or part.encode(encoding).decode(guess.encoding) == part


@pytest.mark.smoke
def test_g7_czech_and_r3_short_gbk_are_read_with_no_warning(cli):
    assert text_of(CZECH.encode("cp1250")) == CZECH
    assert text_of(SHORT.encode("gbk")) == SHORT
    done = cli("train", "c.txt", "-o", "out")
    assert "gb18030" in done.stdout and not done.stderr


def test_g7_what_is_unclear_is_refused_with_the_best_guess(cli):
    data = "学习\n模型\n".encode("gbk")
    assert_clean_error(cli("train", saved("c.txt", data), "-o", "out"), "c.txt", "--encoding gb18030")
    assert text_of(data, encoding="gb18030") == "学习\n模型\n"
    with pytest.raises(TokuiError, match=r"may be gb18030\. Save it as UTF-8"):
        read_term_list("c.txt")
    with pytest.raises(TokuiError, match="UTF-8 that is damaged in line 3"):
        text_of(f"{SHORT}\n".encode() * 2 + b"\xff\n")


@pytest.mark.parametrize(
    "text",
    [
        "é",
        "\x1b[32mok\x1b[0m \x1b[1mbuilt\x1b(B\x1b[m\n" * 2000,
        "N\bNA\bAM\bME\bE\n",
        "# coding: latin-1\n" + "x = 1\n" * 20_000 + "# 茶\n",
        "a +AGE- b ~{0!~}\n",
        "BM25 ranks documents\n",
        "one long name\0and another long name",
    ],
    ids=range(7),
)
def test_g8_utf8_is_utf8_whatever_it_looks_like(text):
    assert text_of(text.encode()) == text


def test_d12_utf16_without_a_bom_is_read_or_refused_with_the_flag(cli):
    assert text_of(CZECH.encode("utf-16-le")) == CZECH
    assert_clean_error(cli("train", saved("c.txt", (SHORT * 30).encode("utf-16-le")), "-o", "out"), "--encoding")
    assert text_of((SHORT * 30).encode("utf-16-le"), encoding="utf-16-le") == SHORT * 30


@pytest.mark.parametrize(("long", "short"), [(".zstd", ".zst"), (".gzip", ".gz"), (".BZIP2", ".bz2")])
def test_g10_a_compression_by_its_long_name(long, short):
    assert text_of(import_module(COMPRESSIONS[short]).compress(b'{"text":"words"}\n'), f"a.jsonl{long}") == "words"


@pytest.mark.parametrize("name", ["df.parquet.gzip", "df.parquet.gz", "df.parquet.zstd", "df.parquet.snappy", "df.pq"])
def test_g10_parquet_that_is_named_for_the_compression_within_it(name):
    parquet.write_table(pyarrow.table({"text": ["words"]}), name, compression="gzip")
    assert documents_in(name) == ["words"]
    assert text_of(gzip.compress(Path(name).read_bytes()), "packed.parquet.gzip") == "words"


@pytest.mark.parametrize("flags", [[], ["--encoding", "gbk"]])
def test_g12_a_document_in_a_folder_is_skipped_as_what_it_is(cli, flags):
    with zipfile.ZipFile(office := io.BytesIO(), "w") as archive:
        archive.writestr("content.xml", "<p>words</p>")
    kinds = {"a.docx": "Word", "b.XLSX": "Excel", "c.epub": "EPUB"}
    for name in kinds:
        saved(f"in/{name}", office.getvalue())
    saved("in/d.pdf", b"%PDF-1.4\n1 0 obj\n<< /Type /Catalog >>\nendobj\n")
    saved("in/e.png", PICTURE)
    saved("in/f.doc", b"words")
    done = cli("train", "in", "-o", "out", *flags)
    assert "5 characters" in done.stdout and "5 files skipped" in done.stdout and "utf-16" not in done.stderr
    assert all(f"{name} is in {kind} format" in done.stderr for name, kind in {**kinds, "d.pdf": "PDF"}.items())
    assert "e.png is a binary file (image/png)" in done.stderr


def test_json_under_another_name_is_read_as_records():
    records = [{"text": "one"}, {"text": "two"}]
    lines = "".join(json.dumps(record) + "\n" for record in records)
    for name, text in {"a.txt": lines, "a.jsonl.bak": lines, "b.txt": json.dumps(records, indent=1)}.items():
        assert text_of(text.encode(), name) == "onetwo"
        assert text_of(text.encode(), name, format="text") == text
    for name, text in {"c.txt": '{"a": 1}\nis an object.\nSo is\nthis.\n', "a.ipynb": '{"cells": []}\n'}.items():
        assert text_of(text.encode(), name) == text
