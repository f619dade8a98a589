"""The files that a CORPUS argument stands for."""

import errno
import glob
import os
import sys
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import IO, NamedTuple

from tokui.core.errors import TokuiError
from tokui.core.messages import tr
from tokui.core.paths import locate
from tokui.core.progress import SILENT, Monitor
from tokui.corpus.addresses import is_url, is_web_url, local_part, without_file_scheme
from tokui.corpus.options import ReadOptions
from tokui.corpus.selection import STANDARD_INPUT, Selection
from tokui.corpus.sources.download import download
from tokui.corpus.sources.litter import is_dataset_note, is_hidden, is_litter, names_by_folder
from tokui.corpus.sources.remote import Remote, opened_remote, remote_files
from tokui.corpus.sources.suffixes import Suffixes, suffixes_of


class File(NamedTuple):
    name: str
    """As messages call it."""
    path: Path | None
    """Absolute, since a worker may stand in another folder. None for standard input and for a remote file."""
    size: int | None = None
    """None for a pipe."""
    one_of_many: bool = False
    """It came with a folder, a glob or an archive, so it is skipped where it is no corpus."""
    remote: Remote | None = None

    @property
    def suffixes(self) -> Suffixes:
        if self.remote:
            return suffixes_of(self.remote.path)
        return suffixes_of(self.path.name if self.path else "")

    def open(self) -> AbstractContextManager[IO[bytes]]:
        if self.remote:
            return opened_remote(self.name, self.remote)
        if self.path is None:
            return nullcontext(sys.stdin.buffer)
        try:
            return self.path.open("rb")
        except OSError as error:
            error.filename = self.name
            raise


def file_at(path: Path, name: str, *, one_of_many: bool = False) -> File:
    size = path.stat().st_size if path.is_file() else None
    return File(name, path.absolute(), size, one_of_many)


def _files_under(folder: Path) -> list[Path]:
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not is_hidden(name)]
        texts = (name for name in names if not is_litter(name, names))
        found += [path for name in texts if (path := Path(parent, name)).is_file()]
    return sorted(found)


def _no_match(pattern: str) -> TokuiError:
    return TokuiError(tr("No file matches {source}.", source=pattern))


def _matches(pattern: str) -> list[Path]:
    if matches := sorted(map(Path, glob.glob(os.path.expanduser(pattern), recursive=True))):
        siblings = names_by_folder(matches)
        return [match for match in matches if not is_dataset_note(match.name, siblings[match.parent])]
    if glob.has_magic(pattern):
        raise _no_match(pattern)
    raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), pattern or "''")


def _local(source: str) -> list[File]:
    named = locate(source)
    exists = bool(source) and named.exists()
    if exists and not named.is_dir():
        return [file_at(named, source)]
    paths: list[Path] = []
    for match in [named] if exists else _matches(source):
        paths += _files_under(match) if match.is_dir() else [match]
    return [file_at(path, str(path), one_of_many=True) for path in dict.fromkeys(paths)]


def _remote(url: str) -> list[File]:
    found = remote_files(url)
    if isinstance(found, Remote):
        return [File(url, None, found.size, remote=found)]
    if not found and glob.has_magic(url):
        raise _no_match(url)
    return [File(name, None, remote.size, one_of_many=True, remote=remote) for name, remote in found.items()]


def files_of(source: str, options: ReadOptions, monitor: Monitor) -> list[File]:
    """An archive is one file, whose members show only as it is read."""
    if source == STANDARD_INPUT:
        return [File(tr("standard input"), None)]
    if is_web_url(source):
        return [file_at(download(source, monitor), source)]
    address = without_file_scheme(source)
    if files := _remote(address) if is_url(address) else _local(address):
        return files
    raise TokuiError(tr("There is no file in {source}.", source=source))


def local_files(selection: Selection) -> list[File]:
    """Those on this machine, with any that a URL reads out of."""
    paths = (local_part(source)[1] for source in selection.from_here().sources)
    return [file for path in paths if path is not None for file in files_of(path, selection.options, SILENT)]
