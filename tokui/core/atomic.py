"""The one way in which tokui writes: whole or not at all, even after a kill.

Files are made in a hidden work folder inside the folder that they are for. `staged` swaps a set of them in, by a plan
that is on disk first, so that `recover` can finish a swap that was cut short. `write_privately` and `put_in_place` do
the same for a single file in the state folder or the cache folder.
"""

import json
import os
import re
import shutil
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

from tokui.core.disk import Lock, fingerprint, move, sync_file, sync_folder
from tokui.core.errors import TokuiError, explain, reason_of
from tokui.core.i18n import sentences, tr
from tokui.core.paths import keep_private
from tokui.core.progress import Tell, announce

WORK, SET_ASIDE = ".tokui-work-", ".tokui-unfinished-"
NEW, OLD, PLAN, LOCK = "new", "old", "plan.json", "lock"  # These lie in a work folder.
PATIENCE = 5.0  # A live process gets this many seconds to end its swap.
_URL_AS_PATH = re.compile(r"(\w+::)*[a-z][\w+.-]+:(/|$)", re.IGNORECASE)


class Replacement(NamedTuple):
    """What a swap needs to know of the files that are there already."""

    outdated: Sequence[str] = ()
    """These go, whether or not a new file takes their name."""
    users_files: Callable[[Iterable[str], Path], set[str]] = lambda names, stage: set(names)
    """Given outdated names and the folder of new files, it picks out those that must stay under another name."""
    opened_first: Collection[str] = ()
    """Other programs take these for the sign of a whole set, so they are the first to go and the last to come."""


class SwapPlan(NamedTuple):
    """`old` and `new` have the fingerprints of the files that go and that come, in the order in which they move."""

    old: dict[str, str]
    new: dict[str, str]
    kept: dict[str, str]
    """Some of the old files stay, under these names."""

    def notes(self, folder: Path) -> list[str]:
        return [
            tr("{path} was not tokui's to discard, so it is kept as {name}.", path=folder / old, name=kept)
            for old, kept in self.kept.items()
        ]


def _staged_names(stage: Path) -> list[str]:
    """On some disks macOS puts a file's attributes in `._NAME`, which moves along by itself."""
    names = os.listdir(stage)
    return [name for name in names if not (name.startswith("._") and name[2:] in names)]


def _kept_name(folder: Path, name: str) -> str:
    candidates = chain([f"{name}.kept"], (f"{name}.kept-{number}" for number in count(2)))
    return next(free for free in candidates if not os.path.lexists(folder / free))


def _plan(work: Path, names: list[str], replacement: Replacement) -> SwapPlan:
    from tokui.core.parallel import in_order

    folder, stage = work.parent, work / NEW
    outdated, users_files, opened_first = replacement
    coming = sorted(names, key=lambda name: (name in opened_first, name))
    going = sorted({*outdated, *names}, key=lambda name: (name not in opened_first, name))
    going = [name for name in going if os.path.lexists(folder / name)]
    fingerprints = in_order(fingerprint, [*map(stage.joinpath, coming), *map(folder.joinpath, going)])
    new = dict(zip(coming, fingerprints, strict=False))
    old = dict(zip(going, fingerprints, strict=True))
    lost = (name for name in outdated if name in old and not _has_twin(folder / name, stage / name))
    kept = {name: _kept_name(folder, name) for name in sorted(users_files(lost, stage))}
    return SwapPlan(old, new, kept)


def _synced_plan(work: Path, names: list[str], replacement: Replacement) -> SwapPlan:
    """Another thread waits for the disk while the plan is made."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as thread:
        syncs = [thread.submit(sync_file, work / NEW / name) for name in names]
        plan = _plan(work, names, replacement)
    for sync in syncs:
        sync.result()
    return plan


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


def _read_plan(work: Path) -> SwapPlan | None:
    """Give None for a damaged plan. A folder may come from anyone, so a plan that leads out of it counts as damaged."""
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
    arrived = _arrived(work, plan)
    return [name for name in plan.old | plan.new if name not in arrived and os.path.lexists(work.parent / name)]


def _moves_left(work: Path, plan: SwapPlan) -> list[tuple[Path, Path]]:
    """All old files go before a new one comes, so no program can load a mix of the two."""
    folder, moves = work.parent, []
    for name in _leaving(work, plan):
        moves.append((folder / name, folder / plan.kept[name] if name in plan.kept else work / OLD / name))
    arrived = _arrived(work, plan)
    return moves + [(work / NEW / name, folder / name) for name in plan.new if name not in arrived]


def _is_as_left(work: Path, plan: SwapPlan) -> bool:
    """Tell whether nobody has touched the files of a swap since it was cut short."""
    folder, leaving = work.parent, _leaving(work, plan)
    expected = {name: plan.old.get(name) for name in leaving} | {name: plan.new[name] for name in _arrived(work, plan)}
    is_in_the_way = any(os.path.lexists(folder / plan.kept[name]) for name in leaving if name in plan.kept)
    return not is_in_the_way and all(fingerprint(folder / name) == expected[name] for name in expected)


def _close(work: Path) -> None:
    sync_folder(work.parent)
    (work / PLAN).unlink(missing_ok=True)


def _finish(work: Path, plan: SwapPlan) -> None:
    (work / OLD).mkdir(exist_ok=True)
    for source, target in _moves_left(work, plan):
        move(source, target)
    _close(work)


def swap(work: Path, replacement: Replacement, before_moving: Callable[[], None] | None = None) -> list[str]:
    """Move the new files in, and give notes on what was kept.

    After a failure the old files are back, or else the plan is still there.
    """
    folder, names = work.parent, _staged_names(work / NEW)
    if len(names) == 1 and not replacement.outdated:
        sync_file(work / NEW / names[0])
        plan = None
    else:
        plan = _synced_plan(work, names, replacement)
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
    """Make a locked work folder.

    `mkdtemp` will not do, since on Windows files keep its private permissions when they move out.
    """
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
    """Tell whether a work folder's process is dead.

    Without locks, the only sign of that is a swap that does not end.
    """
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
    folder, plan = work.parent, _read_plan(work)
    if plan and _is_as_left(work, plan):
        _finish(work, plan)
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
    """Recover the folders of these paths, which may be folders or files, and may be missing just now."""
    for folder in dict.fromkeys(path if os.path.isdir(path) else path.parent for path in paths):
        recover(folder)


_before_result_moves: Callable[[], None] | None = None


@contextmanager
def before_result_moves(action: Callable[[], None]) -> Iterator[None]:
    """Within this context, call `action` when a result's files are whole and the first is about to move."""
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


def check_destination(folder: Path, names: Sequence[str], force: bool, folders: Collection[str] = ()) -> None:
    """Fail now, before the slow work, where writing would fail later. Only the names in `folders` may be folders."""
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
        if (folder / name).is_dir() and name not in folders:
            raise TokuiError(
                tr("{path} is a folder, where a file must go. Move it, or choose another place.", path=folder / name)
            )
    if present and not force:
        raise AlreadyThere(folder, present)


@contextmanager
def staged(
    folder: Path, replacement: Replacement | None = None, tell: Tell = announce, *, is_result: bool = True
) -> Iterator[Path]:
    """Give a place to write and check files. On success they move into `folder`, and the outdated ones go.

    Any of those that tokui did not write stays under another name, and `tell` gets a note on it.
    A file that is only saved along the way, such as an autosave, has `is_result` off.
    """
    created = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    try:
        recover(folder)
        with work_folder(folder) as work:
            (work / NEW).mkdir()
            yield work / NEW
            recover(folder)  # Another run may have come this far meanwhile.
            notes = swap(work, replacement or Replacement(), _before_result_moves if is_result else None)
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


@contextmanager
def private_stage(folder: Path) -> Iterator[Path]:
    """Give a place to make files for a part of the state folder or the cache folder. What is left in it is cleared."""
    folder.mkdir(0o700, parents=True, exist_ok=True)
    recover(folder)
    with work_folder(folder) as work:
        (work / NEW).mkdir()
        yield work / NEW


def put_in_place(draft: Path, path: Path) -> None:
    """Move a file out of a `private_stage`. Only its owner may read it."""
    keep_private(draft)
    sync_file(draft)
    move(draft, path)


def write_privately(path: Path, data: bytes) -> None:
    with private_stage(path.parent) as stage:
        (stage / path.name).write_bytes(data)
        put_in_place(stage / path.name, path)
