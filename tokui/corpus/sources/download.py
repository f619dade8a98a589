"""Download a corpus behind an http(s) URL. The cache folder keeps it once it is whole, until it has changed."""

import filecmp
import hashlib
import json
import re
import shutil
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from tokui.core.atomic import private_stage, put_in_place, write_privately
from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.network import network_timeout, refuse_unusable_proxy
from tokui.core.paths import cache_folder
from tokui.core.progress import Monitor, Stage, announce
from tokui.core.redaction import COPY, is_masked, masked
from tokui.corpus.sources.compression import PARQUET_MARK, decompressed
from tokui.corpus.sources.filenames import Suffixes, suffixes_of

BLOCK = 1 << 16
_GZIP_START = b"\x1f\x8b"
_NOT_MODIFIED, _GONE = 304, (404, 410)
_TEXT_SUFFIXES = (".txt", ".text", ".md")
_WEB_PAGE = re.compile(r"\s*(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)?<(!doctype html|html|head|body)\b", re.I | re.S)
_unchecked: set[Path] = set()


def is_web_page(start: str) -> bool:
    return bool(_WEB_PAGE.match(start))


def _suffixes_in(url: str) -> Suffixes:
    return suffixes_of(unquote(urlsplit(url).path))


def _real_suffixes(url: str, response: Any) -> Suffixes:
    """Go by the name that says the most: the one that the server gives, the one it leads to, or the one asked for."""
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


def _save(response: Any, draft: Path, monitor: Monitor) -> None:
    """Save the body as it was sent, since requests would unpack half of a gzip body without a word."""
    length = response.headers.get("Content-Length", "")
    size = int(length) if length.isdecimal() else None
    with draft.open("wb") as file:
        for block in response.raw.stream(BLOCK, decode_content=False):
            file.write(block)
            monitor.report(Stage.DOWNLOADING, file.tell(), size or None)


def _without_transport_gzip(url: str, sent: Path, suffixes: Suffixes) -> Path:
    """Some servers compress a .gz once more, and others only call it compressed."""
    draft = sent.with_name("unpacked")
    try:
        with sent.open("rb") as raw, decompressed(url, raw, ".gz") as data:
            start = data.read(len(_GZIP_START))
            if suffixes.compression == ".gz" and start != _GZIP_START:
                return sent
            with draft.open("wb") as file:
                file.write(start)
                shutil.copyfileobj(data, file)
    except TokuiError as error:
        raise _cut_short(url) from error
    return draft


def _has_its_end(url: str, path: Path, suffixes: Suffixes, monitor: Monitor) -> bool:
    """Where a server gives no length, only the file's own format can tell."""
    from zipfile import is_zipfile

    with path.open("rb") as raw:
        if suffixes.compression and not _start_of(path).startswith(PARQUET_MARK):
            try:
                with decompressed(url, raw, suffixes.compression) as data:
                    while data.read(BLOCK):
                        monitor.check()
            except TokuiError:
                return False
            return True
        if suffixes.contents == ".parquet":
            raw.seek(max(path.stat().st_size - len(PARQUET_MARK), 0))
            return raw.read() == PARQUET_MARK
        return suffixes.contents != ".zip" or is_zipfile(raw)


def _refuse_web_page(url: str, path: Path, suffixes: Suffixes) -> None:
    is_data = suffixes.known or suffixes.contents in _TEXT_SUFFIXES
    if is_data and is_web_page(_start_of(path).decode("utf-8-sig", "replace")):
        message = tr("{url} gives a web page, not the file. Use the address of its raw or download link.", url=url)
        raise TokuiError(message)


def _version_of(response: Any) -> dict[str, str]:
    """Give the headers that identify a version, if any can. A file may change twice within the second of its date."""
    headers = response.headers
    if "ETag" not in headers and headers.get("Last-Modified") in (None, headers.get("Date")):
        return {}
    return {name: headers[name] for name in ("ETag", "Last-Modified", "Content-Length") if name in headers}


def _version_file(stem: Path) -> Path:
    return stem.with_name(f".{stem.name}.json")


def _kept_version(stem: Path) -> dict[str, str]:
    try:
        return dict(json.loads(_version_file(stem).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _keep(url: str, response: Any, stem: Path, copy: Path | None, monitor: Monitor) -> Path:
    """The file keeps its suffixes, which say how to parse it."""
    with private_stage(stem.parent) as stage:
        suffixes, part = _real_suffixes(url, response), stage / "sent"
        _save(response, part, monitor)
        if response.headers.get("Content-Encoding", "").lower() in ("gzip", "x-gzip"):
            part = _without_transport_gzip(url, part, suffixes)
        _refuse_web_page(url, part, suffixes)
        if "Content-Length" not in response.headers and not _has_its_end(url, part, suffixes, monitor):
            raise _cut_short(url)
        harmless = re.sub(r"[^a-z0-9.]", "", "".join(suffixes))[-32:]
        path = stem.with_name(stem.name + harmless)
        _version_file(stem).unlink(missing_ok=True)
        if copy and copy != path:
            copy.unlink(missing_ok=True)
        if copy != path or not filecmp.cmp(part, path, shallow=False):  # A job goes on only if the date is the same.
            put_in_place(part, path)
    write_privately(_version_file(stem), json.dumps(_version_of(response)).encode())
    return path


def _fall_back(url: str, copy: Path, cause: str) -> Path:
    """A command may ask for a file several times, and says this once."""
    if copy not in _unchecked:
        _unchecked.add(copy)
        message = tr(
            "Cannot reach {url} ({cause}), so the copy from an earlier download is read.", url=masked(url), cause=cause
        )
        announce(message)
    return copy


def _digest(url: str) -> str:
    return hashlib.sha256(url.encode()).hexdigest()[:24]


def without_password(url: str) -> str:
    """Give an address that is safe to keep, and that reads the same download."""
    return url if is_masked(url) or masked(url) == url else masked(url) + COPY + _digest(url)


def kept_copy(url: str) -> Path | None:
    """Find the download that `without_password` named, if it is still there."""
    digest = url.partition(COPY)[2]
    copy = next((cache_folder() / "downloads").glob(f"{digest}*"), None) if digest.isalnum() else None
    return copy and _fall_back(url, copy, tr("its password or token is never saved"))


def _fetch(url: str, stem: Path, monitor: Monitor) -> Path:
    import requests

    copy = next(stem.parent.glob(f"{stem.name}*"), None)
    version = _kept_version(stem) if copy else {}
    headers = {"Accept-Encoding": "gzip", **({"If-None-Match": version["ETag"]} if "ETag" in version else {})}
    monitor.report(Stage.DOWNLOADING)
    try:
        response = requests.get(url, headers=headers, stream=True, timeout=network_timeout())
    except (requests.ConnectionError, requests.Timeout) as error:
        if copy is None:
            raise
        return _fall_back(url, copy, type(error).__name__)
    with response:
        if not response.ok:
            answer = f"{response.status_code} {response.reason}"
            if copy and response.status_code not in _GONE:
                return _fall_back(url, copy, answer)
            raise TokuiError(tr("{url} answers {answer}. Check the address.", url=url, answer=answer))
        _unchecked.difference_update([copy])
        if copy and version and (response.status_code == _NOT_MODIFIED or _version_of(response) == version):
            return copy
        return _keep(url, response, stem, copy, monitor)


def download(url: str, monitor: Monitor) -> Path:
    import requests
    from urllib3.exceptions import HTTPError, ProtocolError, ReadTimeoutError

    try:
        stem = cache_folder() / "downloads" / _digest(url)
        return _fetch(url, stem, monitor)
    except ProtocolError:
        raise _cut_short(url) from None
    except (requests.Timeout, ReadTimeoutError):
        raise TokuiError(tr("The download of {url} stalled. Try again, or raise TOKUI_TIMEOUT.", url=url)) from None
    except (requests.RequestException, HTTPError, ValueError) as error:
        refuse_unusable_proxy(url, error)
        cause = type(error).__name__
        message = tr("Cannot download {url} ({cause}). Check the address and the network.", url=url, cause=cause)
        raise TokuiError(message) from None
