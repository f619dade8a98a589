"""The members of archives, Arrow files, and other wrappers around text."""

import gzip
import io
import json
import random
import sys
import tarfile
import zipfile
from importlib import import_module
from pathlib import Path

import pyarrow
import pytest
from pyarrow import feather, ipc, parquet
from support import assert_clean_error, documents_in

from tokui import ReadOptions, TokuiError
from tokui.core.progress import SILENT
from tokui.corpus.readers.file import read_file
from tokui.corpus.report import Report
from tokui.corpus.sources.compression import COMPRESSIONS
from tokui.corpus.sources.files import File, files_of

PICTURE = b"\x89PNG\r\n\x1a\n\0\0"


@pytest.fixture(autouse=True)
def in_tmp(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(write, *texts):
    file = io.BytesIO()
    write(pyarrow.table({"id": range(len(texts)), "text": texts}), file)
    return file.getvalue()


def write_stream(table, file):
    with ipc.new_stream(file, table.schema) as writer:
        writer.write_table(table)


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()


def tarred(members, **options):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w", format=tarfile.GNU_FORMAT, **options) as archive:
        for name, data in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return file.getvalue()


def saved(name, data):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(data)
    return name


def packed(name, members):
    if name.lower().endswith(".zip"):
        return saved(name, zipped(members))
    suffix = {".tgz": ".gz"}.get(Path(name).suffix, Path(name).suffix)
    data = tarred(members)
    return saved(name, import_module(COMPRESSIONS[suffix]).compress(data) if suffix in COMPRESSIONS else data)


MEMBERS = {
    "./books/a.txt": b"a",
    "books/._a.txt": b"resource fork",
    "books/b.jsonl.gz": gzip.compress(b'{"text":"b"}\n'),
    "books/c.parquet": written(parquet.write_table, "c"),
    "books/d.zip": zipped({"d.csv": "id,text\n1,d\n"}),
    "books/e.feather": written(feather.write_feather, "e"),
    "books/f.png": PICTURE,
    "books/g.tgz": gzip.compress(tarred({"g.txt": b"g"})),
    "books/state.json": b'{"text":"h"}',
    "export/merges.txt": b"t h",
    "export/tokenizer.json": b'{"text":"export"}',
    "__MACOSX/books/a.txt": b"litter",
    ".git/HEAD": b"ref",
}


@pytest.mark.parametrize("name", ["a.ZIP", "a.tar", "a.tgz", *(f"a.tar{suffix}" for suffix in COMPRESSIONS)])
def test_an_archive_reads_as_its_folder_would(name):
    for path, data in MEMBERS.items():
        saved(f"unpacked/{path}", data)
    assert documents_in(packed(f"in/{name}", MEMBERS)) == documents_in("in") == list("abcdegh")
    assert documents_in("unpacked") == list("abcdegh")


def test_a_compressed_tar_is_read_once_and_only_as_far_as_needed(monkeypatch):
    chance = random.Random(0)
    members = {f"{number}.txt": chance.randbytes(5000).hex().encode() for number in range(60, 0, -1)}
    (file,) = files_of(packed("a.tar.gz", members), ReadOptions(), SILENT)
    data = io.BytesIO(file.path.read_bytes())
    data.seek = None  # To start again would raise.
    monkeypatch.setattr(File, "open", lambda _: data)
    documents = read_file(file, ReadOptions(encoding="ascii"), Report())
    first = next(documents)
    assert data.tell() < file.size / 2
    assert [document.text.encode() for document in (first, *documents)] == list(members.values())


def test_members_are_named_in_messages_even_in_gbk(cli):
    name = "语料/第一章的插图.png"
    stand_in = "x" * len(name.encode("gbk"))
    saved("a.zip", zipped({stand_in: PICTURE, "a.txt": "words"}).replace(stand_in.encode(), name.encode("gbk")))
    saved("a.tar", tarred({name: PICTURE}, encoding="gbk"))
    warnings = cli("train", "a.zip", "a.tar", "-o", "out").stderr
    assert f"a.zip/{name} is a binary file" in warnings and f"a.tar/{name} is a binary file" in warnings


TWO = {"a.txt": b"a" * 600, "b.txt": b"b" * 600}


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.zip", zipped(TWO)[:-30]),
        ("a.zip", zipped(TWO)[:36] + b"\xff\xff" + zipped(TWO)[38:]),
        ("a.tar", b"words"),
        ("a.tar", tarred(TWO)[:1536]),
        ("a.tar", tarred(TWO)[:1600]),
        ("a.tar", tarred(TWO)[:2100]),
        ("a.tar", tarred(TWO).replace(b"b.txt", b"c.txt")),
        ("a.tgz", gzip.compress(tarred(TWO))[:-6]),
    ],
    ids=range(8),
)
def test_damage_is_never_taken_for_the_end(name, data):
    with pytest.raises(TokuiError, match=f"{name} is damaged"):
        documents_in(saved(name, data))


def test_joined_tars_are_both_read():
    assert documents_in(saved("a.tar", tarred({"a.txt": b"a"}) + tarred({"b.txt": b"b"}))) == ["a", "b"]


def test_what_cannot_be_unpacked_is_named(cli):
    data = zipped({"a.txt": "words"})
    flags = data.index(b"PK\1\2") + 8
    for place, value, words in ((flags, b"\1", "has a password"), (flags + 2, b"\x09", "Python lacks")):
        saved("a.zip", data[:place] + value + data[place + 1 :])
        assert_clean_error(cli("train", "a.zip", "-o", "out"), "a.zip/a.txt", words)
    for _ in range(3):
        data = zipped({"inner.zip": data})
    assert_clean_error(cli("train", saved("a.zip", data), "-o", "out"), "too many archives")


@pytest.mark.parametrize("folder", ["in", "in/books"])
@pytest.mark.parametrize("name", ["books.tar.gz", "books.zip"])
def test_g11_what_was_unpacked_beside_its_archive_is_read_once(cli, name, folder):
    packed(f"in/{name}", {"a.txt": b"first", "b.txt": b"second"})
    saved(f"{folder}/a.txt", b"first")
    assert sorted(documents_in("in")) == documents_in(f"in/{name}") == ["first", "second"]
    saved(f"{folder}/b.txt", b"another")
    assert sorted(documents_in("in")) == ["another", "first", "second"]
    saved(f"{folder}/b.txt", b"second")
    assert documents_in("in") == documents_in("in/books.*") == ["first", "second"]
    assert f"{name} is unpacked beside itself" in cli("train", "in", "-o", "out").stderr


def test_g11_a_compressed_file_is_left_out_only_beside_the_same_bytes():
    saved("in/a.txt.gz", gzip.compress(b"words"))
    saved("in/a.txt", b"words")
    assert documents_in("in") == documents_in("in/*.gz") == ["words"]
    saved("in/a.txt", b"wor")
    assert documents_in("in") == ["wor", "words"]


def saved_to_disk(folder, *shards):
    """As `datasets` lays a split out, after a `map` on it."""
    names = [f"data-{number:05}-of-{len(shards):05}.arrow" for number in range(len(shards))]
    files = {
        "state.json": json.dumps({"_data_files": [{"filename": name} for name in names], "_split": "train"}).encode(),
        "cache-0123456789abcdef.arrow": written(write_stream, "a copy"),
        **{name: written(write_stream, *texts) for name, texts in zip(names, shards, strict=True)},
        "dataset_info.json": b'{"description": "These are some words about the dataset.", "citation": ""}',
    }
    return {f"{folder}/{name}": data for name, data in files.items()}


def test_a_folder_from_save_to_disk_gives_its_rows_and_nothing_else(cli):
    rows = [f"row {number}" for number in range(600)]
    files = {"set/dataset_dict.json": b'{"splits": ["test", "train"]}'}
    files |= saved_to_disk("set/test", ["held"]) | saved_to_disk("set/train", rows[:599], rows[599:])
    for name, data in files.items():
        saved(name, data)
    assert documents_in("set/train") == documents_in("set/train/*") == rows
    for source in ("set", packed("set.tgz", files), packed("set.zip", files)):
        assert documents_in(source) == rows
        assert documents_in(source, dataset_split="all") == ["held", *rows]
        assert "Skipped" not in cli("train", source, "-o", "out", "--force", "--merges=1").stderr


def test_arrow_from_a_pipe_damaged_and_without_its_library(cli, monkeypatch):
    data = written(write_stream, "some words")
    assert "10 characters" in cli("train", "-", "--format", "arrow", "-o", "out", stdin=data).stdout
    for damaged in (data[:-20], b"words, and no more"):
        with pytest.raises(TokuiError, match="cannot be read as Arrow"):
            documents_in(saved("a.arrow", damaged))
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(TokuiError, match="pip install pyarrow"):
        documents_in("a.arrow")


def test_the_tags_of_wikiextractor_are_left_out():
    article = '<doc id="1" url="u" title="港"> \n港是船停靠的地方。\n</doc>\n'
    saved("wiki_00", (article * 2).replace("\n", "\r\n").encode("utf-8-sig"))
    assert documents_in("wiki_00") == ["港是船停靠的地方。\n"] * 2
    assert documents_in("wiki_00", document="paragraph") == ["港是船停靠的地方。\n\n"] * 2
    assert "".join(documents_in("wiki_00", format="text")) == article * 2


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_without_a_mark_names_the_flag_that_reads_it(cli, encoding):
    text = "春风吹过山岗，河水慢慢流。" * 30
    assert_clean_error(cli("train", saved("a.txt", text.encode(encoding)), "-o", "out"), "--encoding", encoding)
    assert documents_in("a.txt", encoding=encoding) == [text]


def test_zstd_with_a_long_window():
    zstd = import_module(COMPRESSIONS[".zst"])
    compressor = zstd.ZstdCompressor()
    frame = bytearray(compressor.compress(b"words") + compressor.flush())
    frame[5] = (31 - 10) << 3  # The window's size, as --long=31 writes it.
    with pytest.raises(zstd.ZstdError, match="memory"):
        zstd.decompress(frame)
    assert documents_in(saved("a.txt.zst", frame)) == ["words"]
