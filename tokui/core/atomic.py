"""Write a set of files into a folder that may hold other things: all of them or none, even after a kill."""

import json
import os
import re
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from tokui.core.disk import Lock, fingerprint, move, sync_file, sync_folder
from tokui.core.errors import TokuiError, explain, reason_of
from tokui.core.i18n import sentences, tr
from tokui.core.manifest import NAMED_TEMPLATES, OPENED_FIRST, kept_names, users_files
from tokui.core.progress import Tell, announce

NEW, OLD, PLAN = "new", "old", "plan.json"

WORK, SET_ASIDE, LOCK = ".tokui-work-", ".tokui-unfinished-", "lock"
PATIENCE = 5.0  # Seconds for a live process to end its swap.

_URL_AS_PATH = re.compile(r"(\w+::)*[a-z][\w+.-]+:(/|$)", re.IGNORECASE)
"""In a work folder, which lies in the folder that it writes to."""


class SwapPlan(NamedTuple):
    old: dict[str, str]
    new: dict[str, str]
    """The fingerprints of the files that go, and of those that come."""
    kept: dict[str, str]
    """The names under which some of the old files stay."""

    def notes(self, folder: Path) -> list[str]:
        return [
            tr("{path} was not tokui's to discard, so it is kept as {name}.", path=folder / old, name=kept)
            for old, kept in self.kept.items()
        ]


def _staged_names(stage: Path) -> list[str]:
    """On some disks macOS puts a file's attributes in `._NAME`, which moves along by itself."""
    names = os.listdir(stage)
    return [name for name in names if not (name.startswith("._") and name[2:] in names)]


def _plan(work: Path, names: list[str], outdated: Sequence[str]) -> SwapPlan:
    folder, stage = work.parent, work / NEW
    new = {name: fingerprint(stage / name) for name in names}
    old = {name: fingerprint(folder / name) for name in {*outdated, *new} if os.path.lexists(folder / name)}
    lost = (name for name in outdated if name in old and not _has_twin(folder / name, stage / name))
    kept = {
        name: next(free for free in kept_names(name) if not os.path.lexists(folder / free))
        for name in sorted(users_files(folder, lost, stage))
    }
    return SwapPlan(old, new, kept)


def _has_twin(old: Path, new: Path) -> bool:
    import filecmp

    try:
        return fingerprint(old) == fingerprint(new) if new.is_dir() else filecmp.cmp(old, new, shallow=False)
    except OSError:
        return False


def _write_plan(work: Path, plan: SwapPlan) -> None:
    draft = work / f"{PLAN}.part"
    draft.write_text(json.dumps(plan._asdict()), "utf-8")
    sync_file(draft)
    sync_folder(work / NEW)
    move(draft, work / PLAN)
    sync_folder(work)
    sync_folder(work.parent)


def read_plan(work: Path) -> SwapPlan | None:
    """None for a damaged one. A folder may come from anyone, so a plan that leads out of it counts as damaged."""
    try:
        plan = SwapPlan(**json.loads((work / PLAN).read_bytes()))
        names = [*plan.old.keys(), *plan.new.keys(), *plan.kept.values()]
        is_plain = all(name == Path(name).name and name.strip(".") and "\0" not in name for name in names)
    except (ValueError, TypeError, AttributeError, RecursionError):
        return None
    return plan if is_plain and not any((work / part).is_symlink() for part in (NEW, OLD)) else None


def _arrived(work: Path, plan: SwapPlan) -> set[str]:
    return {name for name in plan.new if not os.path.lexists(work / NEW / name)}


def _leaving(work: Path, plan: SwapPlan) -> list[str]:
    names = {*plan.old, *plan.new} - _arrived(work, plan)
    return [name for name in names if os.path.lexists(work.parent / name)]


def _moves_left(work: Path, plan: SwapPlan) -> list[tuple[Path, Path]]:
    """All old files go before a new one comes, so no program can load a mix of the two."""
    folder, moves = work.parent, []
    for name in sorted(_leaving(work, plan), key=lambda name: (name not in OPENED_FIRST, name)):
        moves.append((folder / name, folder / plan.kept[name] if name in plan.kept else work / OLD / name))
    for name in sorted(plan.new.keys() - _arrived(work, plan), key=lambda name: (name in OPENED_FIRST, name)):
        moves.append((work / NEW / name, folder / name))
    return moves


def is_as_left(work: Path, plan: SwapPlan) -> bool:
    """Whether nobody has touched the files of a swap since it was cut short."""
    folder, leaving = work.parent, _leaving(work, plan)
    expected = {name: plan.old.get(name) for name in leaving} | {name: plan.new[name] for name in _arrived(work, plan)}
    is_in_the_way = any(os.path.lexists(folder / plan.kept[name]) for name in leaving if name in plan.kept)
    return not is_in_the_way and all(fingerprint(folder / name) == expected[name] for name in expected)


def _close(work: Path) -> None:
    sync_folder(work.parent)
    (work / PLAN).unlink(missing_ok=True)


def finish(work: Path, plan: SwapPlan) -> None:
    (work / OLD).mkdir(exist_ok=True)
    for source, target in _moves_left(work, plan):
        move(source, target)
    _close(work)


def swap(work: Path, outdated: Sequence[str], before_moving: Callable[[], None] | None = None) -> list[str]:
    """Gives notes on what was kept. After a failure the old files are back, or else the plan is still there."""
    folder, names = work.parent, _staged_names(work / NEW)
    for name in names:
        sync_file(work / NEW / name)
    plan = _plan(work, names, outdated) if len(names) != 1 or outdated else None  # One move needs no plan.
    if before_moving:
        before_moving()
    if plan is None:
        move(work / NEW / names[0], folder / names[0])
        sync_folder(folder)
        return []
    (work / OLD).mkdir()
    begun = []
    try:
        _write_plan(work, plan)
        for source, target in _moves_left(work, plan):
            begun.append((source, target))
            move(source, target)
    except BaseException:
        for source, target in reversed(begun):
            if not os.path.lexists(source):
                move(target, source)
        _close(work)
        raise
    _close(work)
    return plan.notes(folder)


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
