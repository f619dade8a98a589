"""A checkpoint keeps the finished shards of a long job on disk, so that the job can be stopped and run again."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from tokui.core.disk import Lock, sync_file
from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.progress import announce
from tokui.core.version import __version__

JOB, DRAFT, LOCK, RESULT = ".tokui-job-", "draft-", "lock", "result.json"
_MARK = re.compile(r"\t\d+\t")


class Checkpoint(NamedTuple):
    """Each finished shard is a folder in `path`. Workers get the checkpoint with their work."""

    path: Path
    private_paths: Sequence[str] = ()
    """Warnings in a result name files. The checkpoint may get published, so it stores these paths as numbers."""
    is_durable: bool = True
    """Its shards outlast a power cut. One that no later run will open need not wait for the disk."""

    def _marks(self) -> list[tuple[str, str]]:
        """Pair each path, as JSON spells it, with a mark that JSON never writes. The longest comes first."""
        marks = [(json.dumps(path)[1:-1], f"\t{number}\t") for number, path in enumerate(self.private_paths)]
        return sorted(marks, key=lambda pair: -len(pair[0]))

    def _stored(self, result: Any) -> str:
        text = json.dumps(result)
        for path, mark in self._marks():
            text = text.replace(path, mark) if path else text
        return text

    def folder_of(self, shard: str) -> Path:
        return self.path / shard

    def has(self, shard: str) -> bool:
        """List the folder, since NFS remembers that a name was missing, even after another machine has made it."""
        return shard in os.listdir(self.path)

    def result_of(self, shard: str) -> Any:
        text = (self.path / shard / RESULT).read_text("ascii")
        paths = {mark: path for path, mark in self._marks()}
        return json.loads(_MARK.sub(lambda mark: paths.get(mark[0], ""), text))

    def once(self, shard: str, work: Callable[[Path], Any]) -> Any:
        """Return what `work` gave, now or in an earlier run, as it comes back from JSON.

        `work` gets a folder for its files. If two workers do one shard at once, the first to finish counts.
        """
        if not self.has(shard):
            draft = self.path / f"{DRAFT}{os.urandom(8).hex()}"
            draft.mkdir()
            try:
                (draft / RESULT).write_text(self._stored(work(draft)), "ascii")
                self._keep(draft, shard)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
        return self.result_of(shard)

    def _keep(self, draft: Path, shard: str) -> None:
        if self.is_durable:
            sync_file(draft)
        try:
            draft.rename(self.folder_of(shard))
        except OSError:
            if not self.has(shard):
                raise

    def forget(self, shard: str) -> None:
        """The folder is renamed first, so that no shard is ever found with half of its files."""
        if self.has(shard):
            draft = self.folder_of(shard).rename(self.path / f"{DRAFT}{os.urandom(8).hex()}")
            shutil.rmtree(draft, ignore_errors=True)

    def finished(self) -> list[str]:
        return [
            name
            for name in os.listdir(self.path)
            if not name.startswith(DRAFT) and (self.path / name / RESULT).exists()
        ]


def identity_of(files: Iterable[Path]) -> list[tuple[str, int, int]]:
    """Return a value that changes when any of the files does."""
    return [(str(path.absolute()), (status := path.stat()).st_size, status.st_mtime_ns) for path in files]


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, default=repr).encode()).hexdigest()[:16]


def _remove(home: Path, but: Path | None = None) -> None:
    """A folder loses its name first, so that a worker that is still busy adds nothing to it."""
    for path in list(home.iterdir()):
        if path.is_dir() and path != but:
            with suppress(OSError):
                shutil.rmtree(path.rename(home / f"{DRAFT}{os.urandom(8).hex()}"), ignore_errors=True)


@contextmanager
def _home(folder: Path, name: str) -> Iterator[Path]:
    """Lock the hidden folder of all jobs with that output. It is removed afterwards if it is empty."""
    home = folder.absolute() / f"{JOB}{_digest(name)}"
    created = [home, *(path for path in home.parents if not path.exists())]
    home.mkdir(parents=True, exist_ok=True)
    lock = Lock(home / LOCK)
    if not lock.take():
        raise TokuiError(tr("Another tokui is writing {path}. Wait for it, or stop it.", path=folder / name))
    try:
        yield home
    finally:
        lock.release()
        for path in created:
            with suppress(OSError):
                path.rmdir()


@contextmanager
def checkpoint_in(
    folder: Path, name: str, key: Any, private_paths: Sequence[str] = (), *, is_durable: bool = True
) -> Iterator[Checkpoint]:
    """Open the checkpoint of the job that writes `name` in `folder`. Keep it open until the output is in place.

    `key` is all that decides the shards' results: JSON, or values whose `repr` is the same in every run.
    """
    with _home(folder, name) as home:
        own_name = _digest([__version__, key]) if is_durable else os.urandom(8).hex()
        checkpoint = Checkpoint(home / own_name, private_paths, is_durable)
        _remove(home, but=checkpoint.path)
        checkpoint.path.mkdir(exist_ok=True)
        for draft in checkpoint.path.glob(f"{DRAFT}*"):
            shutil.rmtree(draft, ignore_errors=True)
        if checkpoint.finished():
            announce(tr("This job was stopped before. The shards that it finished are not done again."))
        try:
            yield checkpoint
        except BaseException:
            if is_durable and checkpoint.finished():
                announce(tr("The finished shards are kept in {path}. Run the same command to go on.", path=home))
            else:
                _remove(home)
            raise
        _remove(home)
