"""A corpus behind a URL, kept in the cache folder."""

import hashlib
import os
import tempfile
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from tokui.core.errors import TokuiError
from tokui.core.messages import tr
from tokui.core.paths import cache_folder, network_timeout
from tokui.core.progress import Monitor, Stage


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def _cached_name(url: str) -> str:
    """It keeps the suffixes, which say how to parse the file."""
    suffixes = "".join(PurePosixPath(unquote(urlsplit(url).path)).suffixes[-2:])
    harmless = "".join(character for character in suffixes if character.isalnum() or character == ".")
    return (hashlib.sha256(url.encode()).hexdigest()[:24] + harmless)[:64]


def _fetch(url: str, path: Path, monitor: Monitor) -> None:
    import requests

    monitor.report(Stage.DOWNLOADING)
    with (
        requests.get(url, stream=True, timeout=network_timeout()) as response,
        tempfile.TemporaryDirectory(dir=path.parent) as aside,
    ):
        if not response.ok:
            answer = f"{response.status_code} {response.reason}"
            raise TokuiError(tr("{url} answers {answer}. Check the address.", url=url, answer=answer))
        size = int(response.headers.get("Content-Length", 0)) or None
        with Path(aside, "part").open("wb") as file:
            for block in response.iter_content(1 << 16):
                monitor.report(Stage.DOWNLOADING, response.raw.tell(), size)
                file.write(block)
        os.replace(file.name, path)


def download(url: str, monitor: Monitor) -> Path:
    import requests

    try:
        path = cache_folder() / "downloads" / _cached_name(url)
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            _fetch(url, path, monitor)
    except requests.exceptions.ChunkedEncodingError:
        raise TokuiError(tr("The download of {url} was cut short. Try again.", url=url)) from None
    except (requests.RequestException, ValueError) as error:
        cause = type(error).__name__
        message = tr("Cannot download {url} ({cause}). Check the address and the network.", url=url, cause=cause)
        raise TokuiError(message) from None
    return path
