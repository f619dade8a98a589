"""A corpus behind an http(s) URL, kept in the cache folder once it is whole."""

import hashlib
import os
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from tokui.core.errors import TokuiError
from tokui.core.messages import tr
from tokui.core.network import refuse_unusable_proxy
from tokui.core.paths import cache_folder, network_timeout
from tokui.core.progress import Monitor, Stage
from tokui.corpus.sources.compression import decompressed
from tokui.corpus.sources.suffixes import Suffixes, suffixes_of

BLOCK = 1 << 16
_GZIP_START, _PARQUET_END = b"\x1f\x8b", b"PAR1"
_TEXT_SUFFIXES = (".txt", ".text", ".md")
_WEB_PAGE = re.compile(r"\s*(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)?<(!doctype html|html|head|body)\b", re.I | re.S)


def is_web_page(start: str) -> bool:
    return bool(_WEB_PAGE.match(start))


def _suffixes_in(url: str) -> Suffixes:
    return suffixes_of(unquote(urlsplit(url).path))


def _real_suffixes(url: str, response: Any) -> Suffixes:
    """Of the name that says the most: the one that the server gives, the one it leads to, or the one asked for."""
    from email.message import Message

    headers = Message()
    headers["Content-Disposition"] = response.headers.get("Content-Disposition", "")
    named = (suffixes_of(headers.get_filename("")), _suffixes_in(response.url), _suffixes_in(url))
    return max(named, key=lambda suffixes: (suffixes.known, suffixes.contents in _TEXT_SUFFIXES))


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(BLOCK)


def _cut_short(url: str) -> TokuiError:
    return TokuiError(tr("The download of {url} was cut short. Try again.", url=url))


def _save(response: Any, path: Path, monitor: Monitor) -> None:
    """As it was sent, since requests would unpack half of a gzip body without a word."""
    length = response.headers.get("Content-Length", "")
    size = int(length) if length.isdecimal() else None
    with path.open("wb") as file:
        for block in response.raw.stream(BLOCK, decode_content=False):
            file.write(block)
            monitor.report(Stage.DOWNLOADING, file.tell(), size or None)


def _without_transport_gzip(url: str, sent: Path, suffixes: Suffixes) -> Path:
    """Some servers compress a .gz once more, and others only call it compressed."""
    unpacked = sent.with_name("unpacked")
    try:
        with sent.open("rb") as raw, decompressed(url, raw, ".gz") as data:
            start = data.read(len(_GZIP_START))
            if suffixes.compression == ".gz" and start != _GZIP_START:
                return sent
            with unpacked.open("wb") as file:
                file.write(start)
                shutil.copyfileobj(data, file)
    except TokuiError as error:
        raise _cut_short(url) from error
    return unpacked


def _has_its_end(url: str, path: Path, suffixes: Suffixes, monitor: Monitor) -> bool:
    """Where a server gives no length, only the file's own format can tell."""
    from zipfile import is_zipfile

    with path.open("rb") as raw:
        if suffixes.compression:
            try:
                with decompressed(url, raw, suffixes.compression) as data:
                    while data.read(BLOCK):
                        monitor.check()
            except TokuiError:
                return False
            return True
        if suffixes.contents == ".parquet":
            raw.seek(max(path.stat().st_size - len(_PARQUET_END), 0))
            return raw.read() == _PARQUET_END
        return suffixes.contents != ".zip" or is_zipfile(raw)


def _refuse_web_page(url: str, path: Path, suffixes: Suffixes) -> None:
    is_data = suffixes.known or suffixes.contents in _TEXT_SUFFIXES
    if is_data and is_web_page(_start_of(path).decode("utf-8-sig", "replace")):
        message = tr("{url} gives a web page, not the file. Use the address of its raw or download link.", url=url)
        raise TokuiError(message)


def _fetch(url: str, stem: Path, monitor: Monitor) -> Path:
    """The file keeps its suffixes, which say how to parse it."""
    import requests

    monitor.report(Stage.DOWNLOADING)
    with (
        requests.get(url, headers={"Accept-Encoding": "gzip"}, stream=True, timeout=network_timeout()) as response,
        tempfile.TemporaryDirectory(dir=stem.parent) as aside,
    ):
        if not response.ok:
            answer = f"{response.status_code} {response.reason}"
            raise TokuiError(tr("{url} answers {answer}. Check the address.", url=url, answer=answer))
        suffixes, part = _real_suffixes(url, response), Path(aside, "part")
        _save(response, part, monitor)
        if response.headers.get("Content-Encoding", "").lower() in ("gzip", "x-gzip"):
            part = _without_transport_gzip(url, part, suffixes)
        _refuse_web_page(url, part, suffixes)
        if "Content-Length" not in response.headers and not _has_its_end(url, part, suffixes, monitor):
            raise _cut_short(url)
        harmless = re.sub(r"[^a-z0-9.]", "", "".join(suffixes))[-32:]
        path = stem.with_name(stem.name + harmless)
        os.replace(part, path)
    return path


def download(url: str, monitor: Monitor) -> Path:
    import requests
    from urllib3.exceptions import HTTPError, ProtocolError, ReadTimeoutError

    try:
        stem = cache_folder() / "downloads" / hashlib.sha256(url.encode()).hexdigest()[:24]
        stem.parent.mkdir(exist_ok=True)
        return next(stem.parent.glob(f"{stem.name}*"), None) or _fetch(url, stem, monitor)
    except ProtocolError:
        raise _cut_short(url) from None
    except (requests.Timeout, ReadTimeoutError):
        raise TokuiError(tr("The download of {url} stalled. Try again, or raise TOKUI_TIMEOUT.", url=url)) from None
    except (requests.RequestException, HTTPError, ValueError) as error:
        refuse_unusable_proxy(url, error)
        cause = type(error).__name__
        message = tr("Cannot download {url} ({cause}). Check the address and the network.", url=url, cause=cause)
        raise TokuiError(message) from None
