"""The hidden folders in which files are made ready, and what becomes of one whose process was killed."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tokui.core.announcing import announce
from tokui.core.disk import move
from tokui.core.errors import TokuiError, explain
from tokui.core.locks import Lock
from tokui.core.messages import tr
from tokui.core.swapping import NEW, OLD, PLAN, finish, is_as_left, read_plan

WORK, SET_ASIDE, LOCK = ".tokui-work-", ".tokui-unfinished-", "lock"
PATIENCE = 5.0  # Seconds for a live process to end its swap.


def _clear(work: Path, lock: Lock) -> None:
    """While there is a plan, the folder holds files that are nowhere else."""
    is_needed = (work / PLAN).exists()
    try:
        if not is_needed:
            for part in (NEW, OLD):
                shutil.rmtree(work / part, ignore_errors=True)
            with suppress(OSError):
                (work / f"{PLAN}.part").unlink()
    finally:
        lock.release()
    with suppress(OSError):
        work.rmdir()


@contextmanager
def work_folder(folder: Path) -> Iterator[Path]:
    """Not from `mkdtemp`: on Windows, files keep its private permissions when they move out."""
    while True:  # Another process may clear the folder in the moment before it is locked.
        work = folder / f"{WORK}{os.urandom(6).hex()}"
        work.mkdir()
        lock = Lock(work / LOCK)
        with suppress(FileNotFoundError):
            if lock.take():
                break
    try:
        yield work
    finally:
        _clear(work, lock)


def _take_over(work: Path, lock: Lock) -> bool:
    """Whether its process is dead. Without locks, the only sign of that is a swap that does not end."""
    deadline = time.monotonic() + PATIENCE
    while True:
        is_taken = lock.take()
        if is_taken and lock.is_enforced:
            return True
        is_swapping = (work / PLAN).exists()
        if is_swapping and time.monotonic() > deadline:
            return is_taken
        lock.release()
        if not is_swapping:
            return False
        time.sleep(0.02)


def _resume_swap(work: Path, lock: Lock) -> None:
    folder, plan = work.parent, read_plan(work)
    if plan and is_as_left(work, plan):
        finish(work, plan)
        announce(tr("A write to {folder} had been cut short. Its new files are now all in place.", folder=folder))
        for note in plan.notes(folder):
            announce(note)
        return
    lock.release()
    aside = work.with_name(work.name.replace(WORK, SET_ASIDE))
    move(work, aside)
    changed = tr(
        "A write to {folder} was cut short, and the files there have changed since, so they may not belong together. "
        "The other old and new files are in {aside}.",
        folder=folder,
        aside=aside,
    )
    announce(changed)


def _recover(work: Path) -> None:
    lock = Lock(work / LOCK)
    if _take_over(work, lock):
        try:
            if (work / PLAN).exists():
                _resume_swap(work, lock)
        finally:
            _clear(work, lock)


def recover(folder: Path) -> None:
    """Finish the swap of a process that was killed, and clear its leftovers. Call it before looking in a folder."""
    try:
        names = sorted(name for name in os.listdir(folder) if name.startswith(WORK))
    except (OSError, ValueError):
        return
    for work in (folder / name for name in names):
        try:
            if not work.is_symlink():
                _recover(work)
        except OSError as error:
            if os.path.exists(work / PLAN):
                problem = tr(
                    "A write to {folder} was cut short, and cannot be finished. {error}",
                    folder=folder,
                    error=explain(error),
                )
                raise TokuiError(problem) from None


def recover_around(*paths: Path) -> None:
    """For names that may be folders or files, and may be missing just now."""
    for folder in dict.fromkeys(path if os.path.isdir(path) else path.parent for path in paths):
        recover(folder)
