"""Find the files that a CORPUS argument stands for."""

import errno
import glob
import os
import sys
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path, PurePath
from typing import IO, NamedTuple

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.paths import locate
from tokui.core.progress import SILENT, Monitor
from tokui.core.redaction import is_elided, is_masked, masked
from tokui.core.signature import RUN_FILE
from tokui.corpus.options import ReadOptions
from tokui.corpus.selection import STANDARD_INPUT, Selection
from tokui.corpus.sources.datasets import MAX_CARD, SAVED_SPLITS, Dataset, FileListing, dataset_in, is_job_scratch
from tokui.corpus.sources.download import download, kept_copy
from tokui.corpus.sources.filenames import (
    ARCHIVES,
    Suffixes,
    is_dataset_note,
    is_hidden,
    is_litter,
    names_by_folder,
    suffixes_of,
)
from tokui.corpus.sources.own_outputs import exported_among, reports_among, without_cleaned
from tokui.corpus.sources.remote import Remote, is_hub_dataset, opened_remote, remote_files
from tokui.corpus.splits import SplitChoice
from tokui.corpus.urls import is_url, is_web_url, local_part, without_file_scheme


class File(NamedTuple):
    name: str
    """Messages call the file this."""
    path: Path | None
    """The path is absolute, since a worker may stand in another folder. Standard input and remote files have none."""
    size: int | None = None
    """A pipe has no size."""
    one_of_many: bool = False
    """It came with a folder, a glob or an archive, so it is skipped where it is no corpus."""
    remote: Remote | None = None
    split: str = ""
    choice: SplitChoice | None = None
    """This says what was taken of the file's dataset."""
    members: dict[str, str] | None = None
    """If not all of an archive is read, this has the split of each member that is, by its path.

    It is empty if all of the file is read from a copy.
    """
    is_ignored: bool = False
    """git ignores it, so it is only counted."""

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
        texts = {name for name in names if not is_litter(name, names)}
        texts -= reports_among(Path(parent), texts)
        if RUN_FILE in names:
            texts -= exported_among(Path(parent), texts)
        found += [path for name in texts if (path := Path(parent, name)).is_file()]
    return sorted(found, key=lambda path: os.path.normcase(path).split(os.sep))  # As paths sort, but faster.


def _no_match(pattern: str) -> TokuiError:
    return TokuiError(tr("No file matches {source}.", source=pattern))


def _matches(pattern: str) -> list[Path]:
    if matches := sorted(map(Path, glob.glob(os.path.expanduser(pattern), recursive=True))):
        siblings = names_by_folder(matches)
        return [match for match in matches if not is_dataset_note(match.name, siblings[match.parent])]
    if glob.has_magic(pattern):
        raise _no_match(pattern)
    raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), pattern or "''")


class _FoundFiles(NamedTuple):
    files: dict[str, File]
    """The key is the path below their folder, or else the name."""
    is_folder: bool = False
    has_saved_splits: bool = False


class _Dataset(NamedTuple):
    contents: Dataset
    archive: File | None = None
    """This file holds the dataset, if it is packed."""


def _by_name(*files: File) -> _FoundFiles:
    return _FoundFiles({file.name: file for file in files})


def _card_in(file: File) -> bytes:
    with file.open() as raw:
        return raw.read(MAX_CARD)


def _local(source: str) -> _FoundFiles:
    named = locate(source)
    if source and named.is_dir():
        files = {
            path.relative_to(named).as_posix(): file_at(path, str(path), one_of_many=True)
            for path in without_cleaned(_files_under(named))
        }
        return _FoundFiles(files, is_folder=True, has_saved_splits=(named / SAVED_SPLITS).is_file())
    if source and named.exists():
        return _by_name(file_at(named, source))
    paths = [path for match in _matches(source) for path in (_files_under(match) if match.is_dir() else [match])]
    return _by_name(*(file_at(path, str(path), one_of_many=True) for path in without_cleaned(paths)))


def _remote(url: str) -> _FoundFiles:
    found = remote_files(url)
    if isinstance(found, Remote):
        return _by_name(File(masked(url), None, found.size, remote=found))
    if not found.files and glob.has_magic(url):
        raise _no_match(url)
    files = [
        File(masked(name), None, remote.size, one_of_many=True, remote=remote) for name, remote in found.files.items()
    ]
    if found.paths is None:
        return _by_name(*files)
    return _FoundFiles(
        dict(zip(found.paths, files, strict=True)), is_folder=True, has_saved_splits=found.has_saved_splits
    )


def _is_scratch(path: str, source: str) -> bool:
    return any(is_job_scratch(part) and part not in source for part in PurePath(path).parts)


def _found(source: str, monitor: Monitor) -> _FoundFiles:
    if source == STANDARD_INPUT:
        return _by_name(File(tr("standard input"), None))
    if is_web_url(source) and (path := kept_copy(source) if is_masked(source) else download(source, monitor)):
        return _by_name(file_at(path, masked(source)))
    if is_url(source) and is_masked(source):
        raise TokuiError(tr("{source} lacks its password or token. Give the whole address.", source=source))
    if is_elided(local_part(source)[1] or ""):
        raise TokuiError(tr("This machine does not know where {source} is. Give its path.", source=source))
    address = without_file_scheme(source)
    found = _remote(address) if is_url(address) else _local(address)
    if files := {path: file for path, file in found.files.items() if not _is_scratch(path, address)}:
        return found._replace(files=files)
    raise TokuiError(tr("There is no file in {source}.", source=source))


def _without_copies(files: dict[str, File], monitor: Monitor) -> dict[str, File]:
    """What was unpacked beside its archive is read there, and not again."""
    local = {key: (file, file.path, file.suffixes) for key, file in files.items() if file.path and file.size}
    packed = {key for key, (_, _, suffixes) in local.items() if suffixes.compression or suffixes.contents in ARCHIVES}
    if len(packed) in (0, len(files)) and len({suffixes for _, _, suffixes in local.values()}) <= 1:
        return files
    from tokui.corpus.sources.archives import is_unpacked_beside, members_not_beside

    sizes, marked = {file.path: file.size for file in files.values() if file.path}, dict(files)
    for key in packed:
        file, path, suffixes = local[key]
        with suppress(TokuiError, OSError):  # The fault is named when the file is read.
            if suffixes.compression and is_unpacked_beside(path, sizes, monitor):
                marked[key] = file._replace(members={})
            elif suffixes.contents in ARCHIVES and (left := members_not_beside(path, sizes, monitor)) is not None:
                marked[key] = file._replace(members=dict.fromkeys(left, ""))
    return marked


def _folder_listing(source: str, found: _FoundFiles) -> FileListing:
    sizes = {path: file.size or 0 for path, file in found.files.items()}
    if found.has_saved_splits:
        sizes[SAVED_SPLITS] = 0
    copies = {path for path, file in found.files.items() if file.members == {}}
    return FileListing(sizes, lambda path: _card_in(found.files[path]), is_hub_dataset(source), copies)


def _archived_dataset(source: str, file: File, monitor: Monitor) -> _Dataset | None:
    """A pipe can be read only once, and a compressed zip cannot be listed without unpacking it."""
    suffixes = file.suffixes
    if file.size is None or not (suffixes.contents == ".tar" or suffixes == (".zip", "")):
        return None
    from tokui.corpus.sources.archives import archive_listing

    with file.open() as raw:
        listing = archive_listing(file.name, raw, suffixes, monitor)
    dataset = dataset_in(source, listing) if listing else None
    return _Dataset(dataset, file) if dataset else None


def _looked_through(source: str, monitor: Monitor) -> tuple[dict[str, File], _Dataset | None]:
    found = _found(source, monitor)
    files = _without_copies(found.files, monitor)
    if found.is_folder and (dataset := dataset_in(source, _folder_listing(source, found._replace(files=files)))):
        return files, _Dataset(dataset)
    first, *others = files.values()
    return files, None if others else _archived_dataset(source, first, monitor)


def _with_ignored_marked(source: str, files: dict[str, File]) -> list[File]:
    address = without_file_scheme(source)
    if source == STANDARD_INPUT or is_url(address) or not locate(address).is_dir():
        return list(files.values())
    from tokui.corpus.sources.gitignore import ignored_below

    ignored = ignored_below(locate(address), files)
    return [file._replace(size=0, is_ignored=True) if path in ignored else file for path, file in files.items()]


def files_of(source: str, options: ReadOptions, monitor: Monitor) -> list[File]:
    """A dataset gives the files of the chosen splits. An archive is one file, whose members show only as it is read."""
    files, dataset = _looked_through(source, monitor)
    if dataset is None:
        return _with_ignored_marked(source, files) if options.KEEPS_FILES else list(files.values())
    splits, choice = dataset.contents.choose(options)
    if dataset.archive:
        return [dataset.archive._replace(members=splits, choice=choice)]
    chosen = {path: file._replace(members=None) for path, file in files.items() if path in splits}
    # A copy counts only if it is read too.
    return [file._replace(split=splits[path], choice=choice) for path, file in _without_copies(chosen, monitor).items()]


def local_files(selection: Selection) -> list[File]:
    """List the files on this machine, with any that a chained URL reads out of."""
    files: list[File] = []
    for path in (local_part(source)[1] for source in selection.from_here().sources):
        if path is not None:
            found = _found(path, SILENT)
            dataset = dataset_in(path, _folder_listing(path, found)) if found.is_folder else None
            chosen = dataset.choose(selection.options)[0] if dataset else found.files
            files += [file for key, file in found.files.items() if key in chosen]
    return files
