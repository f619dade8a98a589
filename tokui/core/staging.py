"""Write a set of files into a folder that may hold other things: all of them, or none."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from tokui.core.errors import TokuiError
from tokui.core.messages import tr


class AlreadyThere(TokuiError):
    def __init__(self, folder: Path, names: list[str]) -> None:
        listed = ", ".join(names)
        if folder == Path():
            problem = tr("This folder already holds {names}.", names=listed)
        else:
            problem = tr("{folder} already holds {names}.", folder=folder, names=listed)
        super().__init__(problem + " " + tr("Use --force to discard that, or choose another place."))
        self.names = names


def check_destination(folder: Path, names: Sequence[str], force: bool) -> None:
    """Fail now, before the slow work, where writing would fail later."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise TokuiError(tr("{path} is not a folder. Choose another place to write.", path=nearest))
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise TokuiError(
            tr("Cannot write in {folder}: {error}. Choose another place.", folder=nearest, error=error.strerror)
        ) from None
    present = [name for name in names if os.path.lexists(folder / name)]
    for name in present:
        if (folder / name).is_dir():
            raise TokuiError(
                tr("{path} is a folder, where a file must go. Move it, or choose another place.", path=folder / name)
            )
    if present and not force:
        raise AlreadyThere(folder, present)


def _swap(stage: Path, aside: Path, folder: Path, outdated: Sequence[str]) -> None:
    new = sorted(path.name for path in stage.iterdir())
    moves = [(folder / name, aside / name) for name in {*outdated, *new} if os.path.lexists(folder / name)]
    moves += [(stage / name, folder / name) for name in new]
    try:
        for source, target in moves:
            os.replace(source, target)
    except BaseException:
        for source, target in reversed(moves):
            if not os.path.lexists(source):
                os.replace(target, source)
        raise
    shutil.rmtree(aside, ignore_errors=True)


@contextmanager
def staged(folder: Path, outdated: Sequence[str] = ()) -> Iterator[Path]:
    """Give a place to write and check files. On success they move into `folder`, and `outdated` ones go."""
    created = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    work = Path(tempfile.mkdtemp(prefix=".tokui-", dir=folder))
    stage, aside = work / "new", work / "old"
    try:
        stage.mkdir()
        aside.mkdir()
        yield stage
        _swap(stage, aside, folder, outdated)
    except OSError as error:
        if error.filename is not None and str(work) not in str(error.filename):
            raise
        raise TokuiError(
            tr(
                "Cannot write in {folder}: {error}. Nothing there has changed.",
                folder=folder,
                error=error.strerror or error,
            )
        ) from None
    finally:
        shutil.rmtree(stage, ignore_errors=True)
        for path in (aside, work, *created):  # Only empty folders go, so old files that could not be put back stay.
            with suppress(OSError):
                path.rmdir()
