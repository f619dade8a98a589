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
from tokui.corpus.sources.cards import MAX_CARD
from tokui.corpus.sources.datasets import SAVED_SPLITS, Dataset, Listing, dataset_in
from tokui.corpus.sources.download import download
from tokui.corpus.sources.litter import is_dataset_note, is_hidden, is_litter, names_by_folder
from tokui.corpus.sources.remote import Remote, is_hub_dataset, opened_remote, remote_files
from tokui.corpus.sources.suffixes import Suffixes, suffixes_of
from tokui.corpus.splits import SplitChoice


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
    split: str = ""
    choice: SplitChoice | None = None
    """What was taken of its dataset."""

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


class _Found(NamedTuple):
    files: list[File]
    listing: Listing | None = None
    """Of a folder. It lists the files in their order, and may have more after them."""


def _card_in(file: File) -> bytes:
    with file.open() as raw:
        return raw.read(MAX_CARD)


def _folder(files: dict[str, File], *, has_saved_splits: bool, is_on_hub: bool = False) -> _Found:
    sizes = {path: file.size or 0 for path, file in files.items()}
    if has_saved_splits:
        sizes[SAVED_SPLITS] = 0
    return _Found(list(files.values()), Listing(sizes, lambda path: _card_in(files[path]), is_on_hub))


def _local(source: str) -> _Found:
    named = locate(source)
    if source and named.is_dir():
        files = {
            path.relative_to(named).as_posix(): file_at(path, str(path), one_of_many=True)
            for path in _files_under(named)
        }
        return _folder(files, has_saved_splits=(named / SAVED_SPLITS).is_file())
    if source and named.exists():
        return _Found([file_at(named, source)])
    paths = [path for match in _matches(source) for path in (_files_under(match) if match.is_dir() else [match])]
    return _Found([file_at(path, str(path), one_of_many=True) for path in dict.fromkeys(paths)])


def _remote(url: str) -> _Found:
    found = remote_files(url)
    if isinstance(found, Remote):
        return _Found([File(url, None, found.size, remote=found)])
    if not found.files and glob.has_magic(url):
        raise _no_match(url)
    files = [File(name, None, remote.size, one_of_many=True, remote=remote) for name, remote in found.files.items()]
    if found.paths is None:
        return _Found(files)
    by_path = dict(zip(found.paths, files, strict=True))
    return _folder(by_path, has_saved_splits=found.has_saved_splits, is_on_hub=is_hub_dataset(url))


def _found(source: str, monitor: Monitor) -> _Found:
    if source == STANDARD_INPUT:
        return _Found([File(tr("standard input"), None)])
    if is_web_url(source):
        return _Found([file_at(download(source, monitor), source)])
    address = without_file_scheme(source)
    found = _remote(address) if is_url(address) else _local(address)
    if not found.files:
        raise TokuiError(tr("There is no file in {source}.", source=source))
    return found


def _dataset(source: str, found: _Found) -> Dataset | None:
    return dataset_in(source, found.listing) if found.listing else None


def dataset_splits(source: str, monitor: Monitor, config: str | None = None) -> list[str]:
    """There are none where it is no dataset. `config` is the reading option `dataset_config`."""
    dataset = _dataset(source, _found(source, monitor))
    return list(dataset.splits(config)) if dataset else []


def files_of(source: str, options: ReadOptions, monitor: Monitor) -> list[File]:
    """Of a dataset, those of the chosen splits. An archive is one file, whose members show only as it is read."""
    found = _found(source, monitor)
    if not found.listing or not (dataset := _dataset(source, found)):
        return found.files
    splits, choice = dataset.choose(options)
    named = zip(found.listing.sizes, found.files, strict=False)
    return [file._replace(split=splits[path], choice=choice) for path, file in named if path in splits]


def local_files(selection: Selection) -> list[File]:
    """Those on this machine, with any that a URL reads out of."""
    paths = (local_part(source)[1] for source in selection.from_here().sources)
    return [file for path in paths if path is not None for file in files_of(path, selection.options, SILENT)]
