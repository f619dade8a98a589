"""Operations on files that systems do in different ways: syncing, moving and locking."""

import errno
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

WINDOWS = sys.platform == "win32"
PAUSES = (0.05, 0.1, 0.2, 0.4, 0.8)
BLOCK, BLOCKS = 1 << 18, 256


def _flush(descriptor: int) -> None:
    if sys.platform == "darwin":  # Its fsync leaves the data in the drive's cache.
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def sync_file(path: Path) -> None:
    """Make a file's contents outlast a power cut."""
    if path.is_dir():
        for inner in path.iterdir():
            sync_file(inner)
        sync_folder(path)
        return
    with path.open("r+b") as file:  # Windows flushes only what is open for writing.
        try:
            _flush(file.fileno())
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP, errno.ENOSYS):
                raise


def sync_folder(path: Path) -> None:
    """Make a folder's list of names outlast a power cut, where that can be asked for. On Windows it cannot."""
    with suppress(OSError):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            _flush(descriptor)
        finally:
            os.close(descriptor)


def move(source: Path, target: Path) -> None:
    """Windows moves no file that is open, and virus scanners open each new one for a moment."""
    for pause in PAUSES if WINDOWS else ():
        with suppress(PermissionError):
            return os.replace(source, target)
        time.sleep(pause)
    return os.replace(source, target)


def is_same_file(one: Path, other: Path) -> bool:
    """The disk decides, since it may ignore letter case or the form of accents."""
    try:
        return os.path.samefile(one, other)
    except OSError:
        return os.path.realpath(one) == os.path.realpath(other)


def fingerprint(path: Path) -> str:
    """Give a hash that shows whether a file has changed, or "" if there is no file. A large one is only sampled."""
    import hashlib

    if path.is_dir():
        listing = [(file.name, fingerprint(file)) for file in sorted(path.iterdir()) if not file.is_dir()]
        return hashlib.sha256(repr(listing).encode(errors="replace")).hexdigest()[:16]
    if not path.is_file():
        return ""
    size = path.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with suppress(PermissionError), path.open("rb") as file:
        for start in range(0, size, max(BLOCK, size // BLOCKS)):
            file.seek(start)
            digest.update(file.read(BLOCK))
    return digest.hexdigest()[:16]


if sys.platform == "win32":
    import msvcrt

    def _lock(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)

else:
    import fcntl

    def _lock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


class Lock:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._descriptor: int | None = None
        self.is_enforced = True
        """Some network file systems have no locks. Anyone can take one there."""

    def take(self) -> bool:
        """Give False if another process holds the lock. This never waits."""
        descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT | getattr(os, "O_NOFOLLOW", 0), 0o666)
        try:
            _lock(descriptor)
        except OSError as error:
            if error.errno in (errno.EAGAIN, errno.EACCES):
                os.close(descriptor)
                return False
            self.is_enforced = False
        if not self._path.exists():  # Its last holder has just removed it.
            os.close(descriptor)
            return False
        self._descriptor = descriptor
        return True

    def release(self) -> None:
        if self._descriptor is None:
            return
        descriptor, self._descriptor = self._descriptor, None
        try:
            self._path.unlink(missing_ok=True)
        except OSError:  # Windows removes no file that is open.
            os.close(descriptor)
            with suppress(OSError):
                self._path.unlink()
        else:
            os.close(descriptor)
