"""Write a set of files into a folder that may hold other things: all of them, or none."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from tokui.core.announcing import Tell, announce
from tokui.core.disk import sync_folder
from tokui.core.errors import TokuiError, reason_of
from tokui.core.filenames import NAMED_TEMPLATES
from tokui.core.messages import sentences, tr
from tokui.core.recovery import WORK, recover, work_folder
from tokui.core.swapping import NEW, PLAN, swap

_URL_AS_PATH = re.compile(r"(\w+::)*[a-z][\w+.-]+:(/|$)", re.IGNORECASE)
_before_result_moves: Callable[[], None] | None = None


@contextmanager
def before_result_moves(action: Callable[[], None]) -> Iterator[None]:
    """Meanwhile, `action` is called when files that were asked for are whole, and the first is about to move."""
    global _before_result_moves
    _before_result_moves = action
    try:
        yield
    finally:
        _before_result_moves = None


class AlreadyThere(TokuiError):
    def __init__(self, folder: Path, names: list[str]) -> None:
        listed = ", ".join(names)
        if folder == Path():
            problem = tr("This folder already holds {names}.", names=listed)
        else:
            problem = tr("{folder} already holds {names}.", folder=folder, names=listed)
        super().__init__(sentences(problem, tr("Use --force to replace that, or choose another place.")))
        self.names = names


def check_destination(folder: Path, names: Sequence[str], force: bool) -> None:
    """Fail now, before the slow work, where writing would fail later."""
    if _URL_AS_PATH.match(folder.as_posix()):
        raise TokuiError(tr("{path} is a URL. tokui writes only to this machine's folders.", path=folder))
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise TokuiError(tr("{path} is not a folder. Choose another place to write.", path=nearest))
    try:
        with work_folder(nearest):  # On Windows `tempfile` would try names for hours where it may not write.
            pass
    except OSError as error:
        raise TokuiError(
            tr("Cannot write in {folder}: {error}. Choose another place.", folder=nearest, error=reason_of(error))
        ) from None
    recover(folder)
    present = [name for name in names if os.path.lexists(folder / name)]
    for name in present:
        if (folder / name).is_dir() and name != NAMED_TEMPLATES:
            raise TokuiError(
                tr("{path} is a folder, where a file must go. Move it, or choose another place.", path=folder / name)
            )
    if present and not force:
        raise AlreadyThere(folder, present)


@contextmanager
def staged(
    folder: Path, outdated: Sequence[str] = (), tell: Tell = announce, *, is_result: bool = True
) -> Iterator[Path]:
    """Give a place to write and check files. On success they move into `folder`, and `outdated` ones go.

    Any of those that tokui did not write stays under another name, and `tell` gets a note on it.
    What is saved along the way is no result.
    """
    created = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    try:
        recover(folder)
        with work_folder(folder) as work:
            (work / NEW).mkdir()
            yield work / NEW
            recover(folder)  # Another run may have come this far meanwhile.
            notes = swap(work, outdated, _before_result_moves if is_result else None)
    except OSError as error:
        if error.filename is not None and WORK not in f"{error.filename} {error.filename2}":
            raise
        raise _write_failure(folder, error) from None
    finally:
        for path in created:
            with suppress(OSError):
                path.rmdir()  # Only an empty folder goes.
    for path in created:
        sync_folder(path.parent)
    for note in notes:
        tell(note)


def _write_failure(folder: Path, error: OSError) -> TokuiError:
    problem = tr("Cannot write in {folder}: {error}.", folder=folder, error=reason_of(error))
    if any(folder.glob(f"{WORK}*/{PLAN}")):
        return TokuiError(
            sentences(problem, tr("No file is lost, and tokui will finish when it next opens the folder."))
        )
    return TokuiError(sentences(problem, tr("Nothing there has changed.")))
