"""A download counts only when it is whole, and is what was asked for."""

import gzip
import hashlib
import io
import sys
import zipfile
from pathlib import Path
from threading import Event

import pytest
from loopback import serving
from support import assert_clean_error, documents_in

from tokui import TokuiError
from tokui.core.paths import cache_folder
from tokui.formats.hub import tiktoken_encoding

TEXTS = [f"This is line {number} from afar." for number in range(200)]
JSONL = "".join(f'{{"text":"{text}"}}\n' for text in TEXTS).encode()
PACKED = gzip.compress(JSONL)
PAGE = b"\n<!DOCTYPE html>\n<html><body>Sign in</body></html>\n"
GZIP = {"Content-Encoding": "gzip"}


def zipped():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("a.jsonl", JSONL)
    return file.getvalue()


@pytest.fixture
def site(monkeypatch):
    pages = {}
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving(lambda request: pages[request.path]) as address:

        def publish(path, body, headers=None, status=200):
            pages[path] = status, headers or {}, body
            return address + path

        yield publish


def cached():
    return list((cache_folder() / "downloads").iterdir())


@pytest.mark.parametrize(
    ("path", "body", "headers"),
    [
        ("/a.jsonl", PACKED, GZIP),
        ("/a.jsonl.gz", PACKED, {}),
        ("/a.jsonl.gz", PACKED, GZIP),
        ("/a.jsonl.gz", gzip.compress(PACKED), GZIP),
        ("/a.zip", zipped(), {}),
        ("/a.jsonl", JSONL, {"Content-Type": "text/html"}),
        ("/get.php?id=1", PACKED, {"Content-Disposition": 'attachment; filename="../a.jsonl.gz"'}),
        ("/get", PACKED, {"Content-Disposition": "attachment; filename*=UTF-8''%E8%AF%AD.JSONL.GZ"}),
        ("/a.jsonl.gz", PACKED, {"Content-Disposition": "attachment; filename=blob.bin"}),
    ],
    ids=range(9),
)
@pytest.mark.smoke
def test_the_text_arrives_and_is_kept(site, path, body, headers):
    url = site(path, body, headers)
    assert documents_in(url) == TEXTS
    site(path, b"", status=500)
    assert documents_in(url) == TEXTS


def test_a_redirect_gives_the_real_name(site):
    site("/files/a.jsonl.gz?token=1", PACKED)
    assert documents_in(site("/latest", b"", {"Location": "/files/a.jsonl.gz?token=1"}, 302)) == TEXTS


@pytest.mark.parametrize(
    ("path", "body", "headers", "words"),
    [
        ("/a.jsonl", PACKED[: len(PACKED) // 2], GZIP, "cut short"),
        ("/a.jsonl.gz", PACKED[: len(PACKED) // 2], {}, "cut short"),
        ("/a.jsonl.gz", PACKED[: len(PACKED) // 2], GZIP, "cut short"),
        ("/a.txt", b"5\r\nwords\r\n", {"Transfer-Encoding": "chunked"}, "cut short"),
        ("/a.zip", zipped()[:-30], {}, "cut short"),
        ("/a.parquet", b"PAR1 and half", {}, "cut short"),
        ("/data.jsonl", PAGE, {}, "web page"),
        ("/data.txt", gzip.compress(PAGE), GZIP, "web page"),
        ("/data.tar.gz", PAGE, {}, "web page"),
    ],
    ids=range(9),
)
@pytest.mark.smoke
def test_anything_else_is_refused_and_not_kept(cli, site, path, body, headers, words):
    assert_clean_error(cli("train", site(path, body, headers), "-o", "out"), path, words)
    assert cached() == []


def test_a_page_is_refused_behind_a_redirect_and_without_a_name(cli, site):
    site("/login.html", PAGE)
    assert_clean_error(cli("train", site("/data.txt", b"", {"Location": "/login.html"}, 302), "-o", "out"), "web page")
    assert_clean_error(cli("train", site("/about", PAGE), "-o", "out"), "is a web page", "--format text")
    assert "".join(documents_in(site("/about", PAGE), format="text")) == PAGE.decode()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"ETag": '"1"'}, {"ETag": '"2"'}),
        ({"Last-Modified": "Tue, 02 Jan 2024 00:00:00 GMT"}, {"Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"}),
        ({}, {}),
    ],
)
def test_g9_a_file_that_has_changed_is_fetched_again(site, old, new):
    assert documents_in(site("/a.txt", b"old", old)) == ["old"]
    assert documents_in(site("/a.txt", b"new", new)) == ["new"]
    assert documents_in(site("/a.txt", b"not", new)) == ["new" if new else "not"]


def test_g9_offline_the_copy_is_read_with_a_notice(cli, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    statuses = []

    def answer(request):
        statuses.append(304 if request.headers["If-None-Match"] == '"1"' else 200)
        return statuses[-1], {"ETag": '"1"'}, b"words" if statuses[-1] == 200 else b""

    with serving(answer) as address:
        assert documents_in(f"{address}/a.txt") == documents_in(f"{address}/a.txt") == ["words"]
    assert statuses == [200, 304]
    done = cli("train", f"{address}/a.txt", "-o", "out")
    assert "5 characters" in done.stdout and done.stderr.count("earlier download") == 1


def test_g9_a_busy_server_gives_the_copy_and_a_file_that_is_gone_an_error(cli, site):
    documents_in(site("/a.txt", b"words"))
    assert "503" in cli("train", site("/a.txt", b"", {}, 503), "-o", "out").stderr and Path("out").exists()
    assert_clean_error(cli("train", site("/a.txt", b"", {}, 404), "-o", "more"), "404")


def slowly(body, pause, parts=12):
    step = len(body) // parts + 1
    for start in range(0, len(body), step):
        yield body[start : start + step]
        Event().wait(pause)


@pytest.fixture
def tiktoken_from(monkeypatch, tmp_path):
    """An encoding that tiktoken downloads from this machine."""
    import tiktoken
    from tiktoken import load, registry

    def register(url):
        name = hashlib.sha256(url.encode()).hexdigest()
        settings = {"name": name, "pat_str": ".", "special_tokens": {}}
        tiktoken.list_encoding_names()
        monkeypatch.setitem(
            registry.ENCODING_CONSTRUCTORS, name, lambda: {**settings, "mergeable_ranks": load.load_tiktoken_bpe(url)}
        )
        return name

    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path))
    return register


def test_the_timeout_is_for_a_stall_and_not_for_a_whole_download(site, monkeypatch, tiktoken_from):
    monkeypatch.setenv("TOKUI_TIMEOUT", "0.5")
    ranks = b"YQ== 0\nYg== 1\nYWI= 2\n"
    assert tiktoken_encoding(tiktoken_from(site("/ranks", slowly(ranks, 0.05)))).n_vocab == 3
    assert documents_in(site("/slow.jsonl", slowly(JSONL, 0.05))) == TEXTS
    monkeypatch.setenv("TOKUI_TIMEOUT", "0.1")
    with pytest.raises(TokuiError, match=r"stalled.*TOKUI_TIMEOUT"):
        documents_in(site("/stalled.jsonl", slowly(JSONL, 30)))
    with pytest.raises(TokuiError, match="TOKUI_TIMEOUT"):
        tiktoken_encoding(tiktoken_from(site("/stalled", slowly(ranks, 30))))
    assert [path.suffix for path in cached() if not path.name.startswith(".")] == [".jsonl"]


def test_a_socks_proxy_names_the_package_that_it_needs(cli, site, monkeypatch, tiktoken_from):
    from huggingface_hub import close_session
    from requests import adapters

    if adapters.SOCKSProxyManager.__module__ != adapters.__name__:
        pytest.skip("PySocks is installed")
    url = site("/a.txt", b"words")
    monkeypatch.setitem(sys.modules, "socksio", None)
    for name in ("http_proxy", "https_proxy", "all_proxy"):
        monkeypatch.setenv(name, url.removesuffix("/a.txt").replace("http", "socks5"))
    monkeypatch.setenv("no_proxy", "elsewhere.invalid")
    close_session()
    assert_clean_error(cli("train", url, "-o", "out"), "pip install PySocks")
    assert_clean_error(cli("encode", "-t", tiktoken_from(url), "x"), "pip install PySocks")
    assert_clean_error(cli("train", "hf://datasets/org/name", "-o", "out"), "pip install socksio")
    assert_clean_error(cli("encode", "-t", "org/name", "x"), "pip install socksio")
