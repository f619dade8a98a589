"""The files that a CORPUS argument stands for."""

import errno
import glob
import os
from pathlib import Path
from typing import NamedTuple

from tokui.core.errors import TokuiError
from tokui.core.filenames import is_own_output
from tokui.core.messages import tr
from tokui.core.paths import locate
from tokui.core.progress import SILENT, Monitor
from tokui.corpus.selection import STANDARD_INPUT, Selection
from tokui.corpus.sources.download import download, is_url


class File(NamedTuple):
    name: str
    """As messages call it."""
    path: Path | None
    """Absolute, since a worker may stand in another folder. None is standard input."""
    size: int | None = None
    """None for a pipe."""
    one_of_many: bool = False
    """It came with a folder or a glob, so it is skipped where it is no corpus."""


def file_at(path: Path, name: str, *, one_of_many: bool = False) -> File:
    size = path.stat().st_size if path.is_file() else None
    return File(name, path.absolute(), size, one_of_many)


def _files_under(folder: Path) -> list[Path]:
    """Hidden names, such as .git, are left out."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        texts = (name for name in names if not name.startswith(".") and not is_own_output(name, names))
        found += [path for name in texts if (path := Path(parent, name)).is_file()]
    return sorted(found)


def _matches(pattern: str) -> list[Path]:
    if matches := glob.glob(os.path.expanduser(pattern), recursive=True):
        return sorted(map(Path, matches))
    if glob.has_magic(pattern):
        raise TokuiError(tr("No file matches {source}.", source=pattern))
    raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), pattern or "''")


def files_of(source: str, monitor: Monitor) -> list[File]:
    if source == STANDARD_INPUT:
        return [File(tr("standard input"), None)]
    if is_url(source):
        return [file_at(download(source, monitor), source)]
    named = locate(source)
    exists = bool(source) and named.exists()
    if exists and not named.is_dir():
        return [file_at(named, source)]
    paths: list[Path] = []
    for match in [named] if exists else _matches(source):
        paths += _files_under(match) if match.is_dir() else [match]
    if not paths:
        raise TokuiError(tr("There is no file in {source}.", source=source))
    return [file_at(path, str(path), one_of_many=True) for path in dict.fromkeys(paths)]


def local_files(selection: Selection) -> list[File]:
    """Those that need no download."""
    sources = selection.from_here().sources
    return [file for source in sources if not is_url(source) for file in files_of(source, SILENT)]
