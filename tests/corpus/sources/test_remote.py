"""Corpora behind fsspec's URLs."""

import gzip
import io
import json
import os
import pickle
import random
import subprocess
import sys
import zipfile
from pathlib import Path
from threading import Event
from urllib.parse import parse_qs, unquote, urlsplit

import fsspec
import pyarrow
import pytest
from fsspec.implementations.memory import MemoryFile
from loopback import serving
from pyarrow import parquet
from support import HANG, ROOT, assert_clean_error, documents_in

from tokui import ReadOptions, TokuiError
from tokui.core.progress import SILENT
from tokui.corpus.readers.file import read_file
from tokui.corpus.report import Report
from tokui.corpus.selection import Selection
from tokui.corpus.sources.files import files_of


def as_parquet(**columns):
    file = io.BytesIO()
    parquet.write_table(pyarrow.table(columns), file)
    return file.getvalue()


def zipped(**members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, text in members.items():
            archive.writestr(f"{name}.txt", text)
    return file.getvalue()


FILES = {
    ".gitattributes": b"*.parquet filter=lfs",
    "README.md": b"card",
    "data/a.jsonl.gz": gzip.compress(b'{"text":"a"}\n'),
    "data/b[1].parquet": as_parquet(text=["b"]),
    "data/more/c.zip": zipped(c="c"),
    "data/more/d.png": b"\x89PNG\r\n\x1a\n\0\0",
}


@pytest.fixture
def bucket(tmp_path):
    memory = fsspec.filesystem("memory")
    memory.pipe({f"/{tmp_path.name}/{name}": data for name, data in FILES.items()})
    yield f"memory://{tmp_path.name}"
    memory.rm(f"/{tmp_path.name}", recursive=True)


@pytest.mark.parametrize(
    ("path", "texts"),
    [
        ("", ["card", "a", "b", "c"]),
        ("/*", ["card", "a", "b", "c"]),
        ("/data/", ["a", "b", "c"]),
        ("/**", ["card", "a", "b", "c"]),
        ("/**/*.zip", ["c"]),
        ("/data/?.jsonl.gz", ["a"]),
        ("/data/b[1].parquet", ["b"]),
    ],
)
@pytest.mark.smoke
def test_files_folders_and_globs(bucket, path, texts):
    assert documents_in(bucket + path) == texts


def test_a_remote_file_can_be_pickled(bucket):
    (file,) = pickle.loads(pickle.dumps(files_of(f"{bucket}/data/*.gz", ReadOptions(), SILENT)))
    assert [document.text for document in read_file(file, ReadOptions(), Report())] == ["a"]


def test_what_cannot_be_read_is_named(cli, bucket, monkeypatch):
    monkeypatch.setitem(sys.modules, "s3fs", None)
    for url, words in {
        f"{bucket}/none.txt": "There is nothing at",
        f"{bucket}/*.pdf": "No file matches",
        "s3://bucket/a.txt": "s3fs",
        "klingon://a.txt": "Protocol not known",
    }.items():
        assert_clean_error(cli("train", url, "-o", "out"), url, words)


def test_a_failure_of_the_line_is_never_a_skipped_file(bucket, monkeypatch):
    def fail(*_):
        raise PermissionError("Access denied")

    monkeypatch.setattr(MemoryFile, "read", fail, raising=False)
    with pytest.raises(TokuiError, match=r"Cannot read .*parquet \(Access denied\)"):
        documents_in(f"{bucket}/data/*.parquet")


def test_only_what_is_needed_is_fetched(bucket, monkeypatch):
    sizes, noise = [], random.Random(0).randbytes(4_000_000)
    monkeypatch.setattr(MemoryFile, "read", lambda file, size: sizes.append(size) or io.BytesIO.read(file, size))
    contents = as_parquet(text=["a"], image=[noise])
    fsspec.filesystem("memory").pipe(f"{bucket}/large.parquet", contents)
    with files_of(f"{bucket}/large.parquet", ReadOptions(), SILENT)[0].open() as data:
        assert parquet.ParquetFile(data).read(["text"]).to_pylist() == [{"text": "a"}]
        assert sum(sizes) < 200_000
        sizes.clear()
        data.seek(0)
        assert b"".join(iter(lambda: data.read(1000), b"")) == contents
        assert len(sizes) < 10


@pytest.mark.parametrize("source", ["file://{here}/my%20books", "my books/**/*.zip", "zip://b*::my books/a/b/c.zip"])
def test_a_run_resumes_from_elsewhere_and_clean_spares_the_input(cli, tmp_path, monkeypatch, source):
    source, archive = source.format(here=tmp_path), tmp_path / "my books/a/b/c.zip"
    archive.parent.mkdir(parents=True)
    archive.write_bytes(zipped(book="the cat sat on the mat\n" * 3))
    assert cli("train", source, "--merges=2", "-o", "out").returncode == 0
    assert_clean_error(cli("clean", source, "-o", archive, "--force"), "is an input")
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert json.loads(cli("train", "--resume", "../out", "--merges=4", "-o", "more", "--json").stdout)["merges"] == 4


def test_a_url_is_the_same_source_from_any_folder(bucket, tmp_path):
    selection = Selection((bucket, f"file://{tmp_path}/a.txt"), directory=str(tmp_path))
    assert selection.from_here().sources[0] == bucket
    assert selection.includes(bucket) and selection.includes(str(tmp_path / "a.txt"))
    assert not selection.includes(f"{bucket}/data")


def hub_entries():
    folders = [{"type": "directory", "oid": "0", "path": path} for path in ("data", "data/more")]
    return folders + [{"type": "file", "oid": "0", "path": path, "size": len(data)} for path, data in FILES.items()]


def hub_listing(request, call, inside):
    if call == "paths-info":
        body = request.rfile.read(int(request.headers["Content-Length"])).decode()
        paths = json.loads(body)["paths"] if body.startswith("{") else parse_qs(body)["paths"]
        return [entry for entry in hub_entries() if entry["path"] in paths]
    prefix, is_deep = f"{inside}/".lstrip("/"), "recursive=true" in request.path.lower()
    below = [entry for entry in hub_entries() if entry["path"].startswith(prefix)]
    return [entry for entry in below if is_deep or "/" not in entry["path"].removeprefix(prefix)]


def hub_answer(request):
    """The datasets org/open, org/gated, org/short and org/stalled."""
    path = unquote(urlsplit(request.path).path).removeprefix("/api").removeprefix("/datasets/org/")
    name, call, _, inside = [*path.split("/", 3), "", "", ""][:4]
    if name in ("", "none"):
        return 404, {"X-Error-Code": "RepoNotFound"}, b""
    if call in ("", "revision"):
        return 200, {}, json.dumps({"id": f"org/{name}"}).encode()
    if name == "stalled":
        Event().wait(HANG)
    if call != "resolve":
        listing = hub_listing(request, call, inside)
        is_missing = call == "tree" and not listing
        return (404, {"X-Error-Code": "EntryNotFound"}, b"") if is_missing else (200, {}, json.dumps(listing).encode())
    if name == "gated":
        return 403, {"X-Error-Code": "GatedRepo"}, b""
    first, last = map(int, request.headers["Range"].removeprefix("bytes=").split("-"))
    return 206, {}, FILES[inside][first : last + (name != "short")]


# The Hub's client reads its address once, so this needs a process of its own.
READ_EACH = """
import json, os, sys, time
from support import documents_in
from tokui import TokuiError
time.sleep = lambda _: None  # Between the client's retries.
for source in sys.argv[1:]:
    os.environ["TOKUI_TIMEOUT"] = "0.1" if "stalled" in source else "60"
    try:
        print(json.dumps(documents_in("hf://datasets/org/" + source)))
    except TokuiError as error:
        print(json.dumps(str(error)))
"""


@pytest.mark.smoke
def test_datasets_on_the_hub(tmp_path):
    expected = {
        "open": ["b", "c"],  # As in `datasets`, only one format is read, and archives.
        "open@v1/data/more": ["c"],
        "open/data/*.parquet": ["b"],
        "open/**/*.gz": ["a"],
        "open/README.md": ["card"],
        "open/none.txt": "is not on the Hub",
        "open/none/*.txt": "No file matches",
        "none": "HF_TOKEN",
        "gated/data": "is gated",
        "short/data": "cut short",
        "stalled": "Check the network",
    }
    with serving(hub_answer) as address:
        settings = {"HF_ENDPOINT": address, "HF_HOME": str(tmp_path), "HF_TOKEN": "", "no_proxy": "127.0.0.1"}
        done = subprocess.run(
            [sys.executable, "-c", READ_EACH, *expected],
            env={**os.environ, **settings},
            cwd=ROOT / "tests",
            capture_output=True,
            timeout=HANG,
        )
    assert done.stderr == b""
    for wanted, line in zip(expected.values(), done.stdout.splitlines(), strict=True):
        found = json.loads(line)
        assert found == wanted if isinstance(wanted, list) else wanted in found, found
