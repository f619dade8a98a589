"""Where tokui's own files are: the bundled samples, the cache folder and the state folder."""

import os
import sys
from contextlib import suppress
from pathlib import Path

_OWNER, _OTHERS = 0o700, 0o077
_PACKAGE = Path(__file__).parent.parent
# A wheel holds the samples inside the package; a checkout has them beside it.
SAMPLES = _PACKAGE / "samples" if (_PACKAGE / "samples").is_dir() else _PACKAGE.parent / "samples"


def sample_names() -> list[str]:
    return sorted(f"samples/{path.name}" for path in SAMPLES.iterdir())


def locate(name: str) -> Path:
    """Give the path that a user means. `samples/NAME` is the bundled sample where no such file exists."""
    path = Path(os.path.expanduser(name))
    if path.parent == Path("samples") and not path.exists() and (SAMPLES / path.name).exists():
        return SAMPLES / path.name
    return path


def is_classroom_sample(name: str) -> bool:
    path, sample = locate(name), SAMPLES / "classroom.txt"
    same_size = path.name == sample.name and path.is_file() and path.stat().st_size == sample.stat().st_size
    return same_size and path.read_bytes() == sample.read_bytes()


def keep_private(path: Path) -> None:
    """Let only its owner read a file. Some disks have no permissions, so this may do nothing."""
    with suppress(OSError):
        if not path.is_symlink():
            path.chmod(path.stat().st_mode & _OWNER)


def _private_folder(folder: Path) -> Path:
    """Make a folder for its owner alone, and close one that an earlier release left open to others.

    If it cannot be made, whoever writes there says so.
    """
    with suppress(OSError):
        folder.mkdir(_OWNER, parents=True, exist_ok=True)
        if sys.platform != "win32" and folder.stat().st_mode & _OTHERS:
            for path in (folder.resolve(), *folder.rglob("*")):
                keep_private(path)
    return folder


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return _private_folder(user_cache_path("tokui", appauthor=False))


def state_folder() -> Path:
    from platformdirs import user_state_path

    return _private_folder(user_state_path("tokui", appauthor=False))
