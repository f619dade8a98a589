"""Keep typed text that became a corpus in the user's state folder, so that its runs can read it again."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tokui.core.atomic import staged, write_privately
from tokui.core.errors import TokuiError
from tokui.core.paths import keep_private, state_folder
from tokui.corpus.selection import Selection
from tokui.runs.run_file import read_origin

NAME = "typed-text.txt"
"""The screen shows this. The folder that holds it is named by the text."""
EXPORTED = "exported"
KEPT = 10


def _home() -> Path:
    return state_folder() / "typed"


def _folders_of(selection: Selection) -> Iterator[Path]:
    paths = (Path(source) for source in selection.from_here().sources)
    return (path.parent for path in paths if path.name == NAME and path.parent.parent == _home())


def _needed_by_autosaves() -> set[Path]:
    needed: set[Path] = set()
    for path in (state_folder() / "runs").glob("*.json"):
        with suppress(TokuiError, OSError):
            needed.update(_folders_of(read_origin(path).selection))
    return needed


def _make_room() -> None:
    dated = []
    for path in _home().glob(f"*/{NAME}"):
        with suppress(OSError):  # Another process may be removing it.
            dated.append((path.stat().st_mtime_ns, path.parent))
    if old := {folder for _, folder in sorted(dated)[:-KEPT] if not (folder / EXPORTED).exists()}:
        for folder in old - _needed_by_autosaves():
            shutil.rmtree(folder, ignore_errors=True)


def store_text(text: str) -> Path:
    """Older texts go, but for the last few and those that a saved or an exported run needs."""
    data = text.encode()
    folder = _home() / hashlib.sha256(data).hexdigest()[:12]
    with staged(folder, is_result=False) as stage:
        (stage / NAME).write_bytes(data)
        keep_private(stage / NAME)
    _make_room()
    return folder / NAME


def keep_for_good(selection: Selection) -> None:
    """An export can be moved anywhere, so there is no telling when it stops needing its text."""
    for folder in _folders_of(selection):
        with suppress(OSError):
            if folder.is_dir():
                write_privately(folder / EXPORTED, b"")
