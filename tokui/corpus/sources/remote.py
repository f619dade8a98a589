"""Files behind an fsspec URL, such as hf:// or s3://. They are read in ranges, and never kept."""

import glob
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import IO, Any, NamedTuple

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.network import hub, limit_hub_stalls, network_timeout, refuse_unusable_proxy
from tokui.corpus.sources.datasets import SAVED_SPLITS
from tokui.corpus.sources.filenames import without_litter
from tokui.corpus.urls import CHAIN

LEAST_RANGE, MOST_AHEAD = 1 << 16, 1 << 24
_HUB = "hf://"
_HUB_NOTES = ("README.md", "LICENSE", "dataset_infos.json")


class Remote(NamedTuple):
    filesystem: Any
    """It pickles as the arguments that made it."""
    path: str
    size: int | None


class Remotes(NamedTuple):
    files: dict[str, Remote]
    """The key is the name that messages use."""
    paths: list[str] | None = None
    """These are the files' paths below their folder. The matches of a glob have none."""
    has_saved_splits: bool = False


def is_hub_dataset(url: str) -> bool:
    return url.startswith(f"{_HUB}datasets/")


def _problem(name: str, error: Exception) -> str:
    cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
    if isinstance(error, ImportError):  # fsspec's own words name the package.
        return tr("{name} needs a package that is not installed. {advice}.", name=name, advice=cause)
    if _HUB in name and isinstance(error, hub().errors.GatedRepoError):
        return tr("{name} is gated. Accept its terms on the Hub, and set HF_TOKEN.", name=name)
    if _HUB in name and isinstance(error, FileNotFoundError):
        return tr(
            "{name} is not on the Hub. A dataset is hf://datasets/ORG/NAME, and a private one needs HF_TOKEN.",
            name=name,
        )
    if _HUB in name:
        return tr("Cannot read {name} ({cause}). Check the network, or set HF_ENDPOINT.", name=name, cause=cause)
    if isinstance(error, FileNotFoundError):
        return tr("There is nothing at {name}.", name=name)
    return tr("Cannot read {name} ({cause}). Check the address, the network and your access.", name=name, cause=cause)


@contextmanager
def _explained(name: str) -> Iterator[None]:
    """Each backend has errors of its own. A parser must not take one for damage, and skip the file."""
    try:
        yield
    except (TokuiError, MemoryError):
        raise
    except Exception as error:
        refuse_unusable_proxy(name, error)
        raise TokuiError(_problem(name, error)) from None


def _limit_stalls(filesystem: Any) -> None:
    if filesystem.protocol == "hf":
        limit_hub_stalls()
    elif "s3" in filesystem.protocol:
        filesystem.connect_timeout = filesystem.read_timeout = network_timeout()


def _listing(filesystem: Any, folder: str) -> dict[PurePosixPath, Remote]:
    root = PurePosixPath("/", folder)
    listed = filesystem.find(folder, detail=True).items()
    return {
        PurePosixPath("/", path).relative_to(root): Remote(filesystem, path, details["size"])
        for path, details in listed
        if details["type"] != "directory" and not path.endswith("/")  # Buckets mark a folder with an empty object.
    }


def _files_under(filesystem: Any, folder: str) -> list[Remote]:
    found = _listing(filesystem, folder)
    return [found[path] for path in without_litter(found)]


def _matches(filesystem: Any, pattern: str) -> list[Remote]:
    """As in a shell, a wildcard matches nothing hidden."""
    root = PurePosixPath("/", pattern)
    while glob.has_magic(str(root)):
        root = root.parent
    listed = filesystem.glob(pattern, detail=True).items()
    matches = {PurePosixPath("/", path).relative_to(root): (path, details) for path, details in listed}
    found = []
    for path, details in map(matches.__getitem__, without_litter(matches)):
        is_folder = details["type"] == "directory"
        found += _files_under(filesystem, path) if is_folder else [Remote(filesystem, path, details["size"])]
    return list({remote.path: remote for remote in found}.values())


def _details(filesystem: Any, path: str) -> dict[str, Any] | None:
    """Give None for a glob. A file's own name may have brackets in it."""
    if "*" in path:
        return None
    try:
        return filesystem.info(path)
    except FileNotFoundError:
        if glob.has_magic(path):
            return None
        raise


def _name_of(remote: Remote, url: str) -> str:
    _, chain, outer = url.partition(CHAIN)
    if chain and "://" in url.partition(CHAIN)[0]:
        return f"{url.partition('://')[0]}://{remote.path}{chain}{outer}"
    return remote.filesystem.unstrip_protocol(remote.path)


def _describes_a_dataset(path: PurePosixPath) -> bool:
    """On the Hub, a dataset's loading script has the dataset's own name."""
    return path.name in _HUB_NOTES or path.name == path.parent.name.partition("@")[0] + ".py"


def remote_files(url: str) -> Remote | Remotes:
    """Give the one file that a URL names, or those of a folder or a glob."""
    with _explained(url):
        from fsspec.core import url_to_fs

        filesystem, path = url_to_fs(url)
        _limit_stalls(filesystem)
        filesystem.invalidate_cache()  # The explorer may have listed it hours ago.
        details = _details(filesystem, path)
        if details and details["type"] != "directory":
            return Remote(filesystem, path, details["size"])
        if details:
            listed = _listing(filesystem, path)
            paths = without_litter(listed)
            files = {_name_of(listed[path], url): listed[path] for path in paths}
            return Remotes(files, list(map(str, paths)), PurePosixPath(SAVED_SPLITS) in listed)
        found = _matches(filesystem, path)
        if _HUB in url:
            found = [remote for remote in found if not _describes_a_dataset(PurePosixPath(remote.path))]
        return Remotes({_name_of(remote, url): remote for remote in found})


class _Ranges(io.RawIOBase):
    """This asks for as much again as was read in a row, so a glance is cheap and a long read takes few requests."""

    def __init__(self, name: str, file: Any, size: int) -> None:
        self._name, self._file, self._size = name, file, size
        self._place = self._run_start = self._block_start = 0
        self._block = memoryview(b"")

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._place = max((0, self._place, self._size)[whence] + offset, 0)
        return self._place

    def _fetch(self, wanted: int) -> None:
        if self._place != self._block_start + len(self._block):
            self._run_start = self._place
        ahead = min(self._place - self._run_start, MOST_AHEAD)
        length = min(max(wanted, ahead, LEAST_RANGE), self._size - self._place)
        with _explained(self._name):
            self._file.seek(self._place)
            block = self._file.read(length)
        if len(block) != length:
            message = tr(
                "{name} was cut short, or its server cannot send a part of it. Try again, or download it first.",
                name=self._name,
            )
            raise TokuiError(message)
        self._block, self._block_start = memoryview(block), self._place

    def readinto(self, buffer: Any) -> int:
        if self._place >= self._size:
            return 0
        if not 0 <= self._place - self._block_start < len(self._block):
            self._fetch(len(buffer))
        part = self._block[self._place - self._block_start :][: len(buffer)]
        buffer[: len(part)] = part
        self._place += len(part)
        return len(part)


@contextmanager
def opened_remote(name: str, remote: Remote) -> Iterator[IO[bytes]]:
    with _explained(name):
        _limit_stalls(remote.filesystem)
        file = remote.filesystem.open(remote.path, "rb", cache_type="none")
    with file:
        yield file if remote.size is None else io.BufferedReader(_Ranges(name, file, remote.size))
