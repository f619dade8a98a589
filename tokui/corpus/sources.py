"""The files that a CORPUS argument stands for."""

import errno
import glob
import hashlib
import os
import tempfile
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from tokui.core.errors import TokuiError
from tokui.core.filenames import is_own_output
from tokui.core.paths import cache_folder, locate, network_timeout
from tokui.core.progress import Monitor, Stage


class File(NamedTuple):
    name: str
    path: Path | None
    """None is standard input."""
    one_of_many: bool = False
    """It came with a folder or a glob, so it is skipped where it is no corpus."""

    @property
    def size(self) -> int | None:
        return self.path.stat().st_size if self.path and self.path.is_file() else None


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def _download(url: str, monitor: Monitor) -> Path:
    import requests

    try:
        suffixes = "".join(PurePosixPath(unquote(urlsplit(url).path)).suffixes[-2:])
        name = hashlib.sha256(url.encode()).hexdigest()[:24] + "".join(c for c in suffixes if c.isalnum() or c == ".")
        path = cache_folder() / "downloads" / name[:64]
        if path.exists():
            return path
        path.parent.mkdir(exist_ok=True)
        monitor.report(Stage.DOWNLOADING)
        with (
            requests.get(url, stream=True, timeout=network_timeout()) as response,
            tempfile.TemporaryDirectory(dir=path.parent) as aside,
        ):
            if not response.ok:
                raise TokuiError(f"{url} answers {response.status_code} {response.reason}. Check the address.")
            with Path(aside, "part").open("wb") as file:
                for block in response.iter_content(1 << 16):
                    monitor.report(
                        Stage.DOWNLOADING, response.raw.tell(), int(response.headers.get("Content-Length", 0)) or None
                    )
                    file.write(block)
            os.replace(file.name, path)
    except requests.exceptions.ChunkedEncodingError:
        raise TokuiError(f"The download of {url} was cut short. Try again.") from None
    except (requests.RequestException, ValueError) as error:
        raise TokuiError(
            f"Cannot download {url} ({type(error).__name__}). Check the address and the network."
        ) from None
    return path


def _files_under(folder: Path) -> list[Path]:
    """Hidden names, such as .git, are left out."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        texts = (name for name in names if not name.startswith(".") and not is_own_output(name, names))
        found += [path for name in texts if (path := Path(parent, name)).is_file()]
    return sorted(found)


def files_of(source: str, monitor: Monitor) -> list[File]:
    if source == "-":
        return [File("standard input", None)]
    if is_url(source):
        return [File(source, _download(source, monitor))]
    path = locate(source)
    if source and path.exists() and not path.is_dir():
        return [File(source, path)]
    matches = (
        [path] if source and path.is_dir() else sorted(map(Path, glob.glob(os.path.expanduser(source), recursive=True)))
    )
    if not matches and not glob.has_magic(source):
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), source or "''")
    paths = dict.fromkeys(file for match in matches for file in (_files_under(match) if match.is_dir() else [match]))
    if not paths:
        raise TokuiError(f"There is no file in {source}." if matches else f"No file matches {source}.")
    return [File(str(path), path, one_of_many=True) for path in paths]
