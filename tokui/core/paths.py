"""Where tokui's own files are, and how long it waits for others."""

import os
from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
# A wheel holds the samples inside the package; a checkout has them beside it.
SAMPLES = _PACKAGE / "samples" if (_PACKAGE / "samples").is_dir() else _PACKAGE.parent / "samples"


def sample_names() -> list[str]:
    return sorted(f"samples/{path.name}" for path in SAMPLES.iterdir())


def locate(name: str) -> Path:
    """The path that a user means. `samples/NAME` is the bundled sample where no such file exists."""
    path = Path(os.path.expanduser(name))
    if path.parent == Path("samples") and not path.exists() and (SAMPLES / path.name).exists():
        return SAMPLES / path.name
    return path


def is_classroom_sample(name: str) -> bool:
    path, sample = locate(name), SAMPLES / "classroom.txt"
    same_size = path.name == sample.name and path.is_file() and path.stat().st_size == sample.stat().st_size
    return same_size and path.read_bytes() == sample.read_bytes()


def network_timeout() -> float:
    """The seconds after which a download counts as stalled."""
    try:
        return min(max(float(os.environ.get("TOKUI_TIMEOUT", "")), 0.1), 1e6)
    except ValueError:
        return 30


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return user_cache_path("tokui", appauthor=False, ensure_exists=True)


def state_folder() -> Path:
    from platformdirs import user_state_path

    return user_state_path("tokui", appauthor=False)
