"""Folders, globs, URLs, samples and mixes."""

import gzip
import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest
from support import assert_clean_error, documents_in, write_jsonl

from tokui import TokuiError
from tokui.core.paths import cache_folder

BODY = gzip.compress(b'{"text":"from afar"}\n')


@pytest.fixture(autouse=True)
def in_tmp(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def folder():
    files = {
        "b.txt": b"b",
        "a/[1].jsonl": b'{"text":"a"}',
        "c.png": b"\x89PNG\r\n\x1a\n\0\0",
        ".git/x": b"x",
        "d.txt": b"",
    }
    for name, contents in {**files, "package.json": b'{"name":"x","version":"1"}'}.items():
        Path("books", name).parent.mkdir(parents=True, exist_ok=True)
        Path("books", name).write_bytes(contents)


def test_a_folder_is_read_in_order_and_other_files_are_skipped_with_a_notice(cli, folder):
    assert documents_in("books") == ["a", "b"]
    done = cli("train", "books", "-o", "out")
    assert "c.png is a binary file" in done.stderr and "2 files skipped" in done.stdout


def test_globs_and_several_files(folder):
    assert documents_in("books/*.txt", "books/a/[1].jsonl", "books/**/*.jsonl") == ["b", "a", "a"]
    with pytest.raises(TokuiError, match="No file matches"):
        documents_in("books/*.pdf")


@pytest.fixture
def server(monkeypatch):
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(302 if "moved" in self.path else 404 if "missing" in self.path else 200)
            self.send_header("Location", "/blob")
            self.send_header("Content-Length", len(BODY) + 100 * ("short" in self.path))
            self.end_headers()
            self.wfile.write(BODY)

        def log_message(self, *_):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}", asked
        running.shutdown()


def test_a_url_is_followed(server):
    address, asked = server
    assert documents_in(f"{address}/moved.jsonl.gz?download=true") == ["from afar"]
    assert asked == ["/moved.jsonl.gz?download=true", "/blob"]


@pytest.mark.parametrize(("name", "words"), [("missing.txt", "404"), ("short.jsonl.gz", "cut short")])
def test_a_failed_download_leaves_nothing_in_the_cache(cli, server, name, words):
    assert_clean_error(cli("train", f"{server[0]}/{name}", "-o", "out"), name, words)
    assert list(cache_folder().glob("downloads/*")) == []


def numbered(name, count):
    """Documents of ten bytes."""
    Path(f"{name}.txt").write_text("".join(f"{name}{number:08}\n" for number in range(count)))
    return f"{name}.txt"


def test_a_sample_comes_from_the_whole_corpus_in_order_and_is_fixed_by_the_seed():
    sample = documents_in(numbered("a", 10_000), sample=5000)
    assert len(sample) == 500 and sample == sorted(set(sample))
    assert all(70 < sum(int(line[1:]) // 2000 == fifth for line in sample) < 130 for fifth in range(5))
    assert sample == documents_in("a.txt", sample=5000) != documents_in("a.txt", sample=5000, seed=1)
    assert sample == documents_in(write_jsonl(Path("a.jsonl"), documents_in("a.txt")), sample=5000)
    assert len(documents_in("a.txt", sample=10**9)) == 10_000


@pytest.mark.parametrize(("sample", "counts"), [(None, [1600, 300, 100]), (2000, [160, 30, 10])])
def test_a_mix_thins_the_larger_sources(sample, counts):
    mixed = documents_in(numbered("a", 5000), numbered("b", 300), numbered("c", 900), mix=(80, 15, 5), sample=sample)
    assert [sum(line[0] == name for line in mixed) for name in "abc"] == counts


def test_the_summary_shows_what_each_source_gave_and_a_resumed_run_takes_the_same(cli):
    done = cli(
        "train", numbered("a", 5000), numbered("b", 300), "--mix", "3,1", "--sample", "4kB", "--merges=5", "-o", "out"
    )
    assert "75% a.txt: 300 documents, 3.0 kB of 50 kB" in done.stdout
    assert json.loads(cli("train", "--resume", "out", "--merges=9", "-o", "more", "--json").stdout)["merges"] == 9


@pytest.mark.parametrize(
    ("flags", "word"),
    [("--mix 1,2", "2 shares"), ("--mix 0", "--mix"), ("--mix a", "--mix"), ("--sample much", "200MB"),
     ("--sample 3", "too large"), ("--encoding klingon", "klingon"),
     ("--encoding hex", "hex"), ("--document page", "line")],
)  # fmt: skip
def test_impossible_reading_options(cli, flags, word):
    assert_clean_error(cli("train", numbered("a", 9), "-o", "out", *flags.split()), word)
