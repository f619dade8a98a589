"""Move a set of new files into a folder. The plan is on disk first, so a later process can finish a swap."""

import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from tokui.core.authorship import users_files
from tokui.core.disk import fingerprint, move, sync_file, sync_folder
from tokui.core.filenames import OPENED_FIRST, kept_names
from tokui.core.messages import tr

NEW, OLD, PLAN = "new", "old", "plan.json"
"""In a work folder, which lies in the folder that it writes to."""


class Plan(NamedTuple):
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


def _plan(work: Path, names: list[str], outdated: Sequence[str]) -> Plan:
    folder, stage = work.parent, work / NEW
    new = {name: fingerprint(stage / name) for name in names}
    old = {name: fingerprint(folder / name) for name in {*outdated, *new} if os.path.lexists(folder / name)}
    lost = (name for name in outdated if name in old and not _has_twin(folder / name, stage / name))
    kept = {
        name: next(free for free in kept_names(name) if not os.path.lexists(folder / free))
        for name in sorted(users_files(folder, lost, stage))
    }
    return Plan(old, new, kept)


def _has_twin(old: Path, new: Path) -> bool:
    import filecmp

    try:
        return fingerprint(old) == fingerprint(new) if new.is_dir() else filecmp.cmp(old, new, shallow=False)
    except OSError:
        return False


def _write_plan(work: Path, plan: Plan) -> None:
    draft = work / f"{PLAN}.part"
    draft.write_text(json.dumps(plan._asdict()), "utf-8")
    sync_file(draft)
    sync_folder(work / NEW)
    move(draft, work / PLAN)
    sync_folder(work)
    sync_folder(work.parent)


def read_plan(work: Path) -> Plan | None:
    """None for a damaged one. A folder may come from anyone, so a plan that leads out of it counts as damaged."""
    try:
        plan = Plan(**json.loads((work / PLAN).read_bytes()))
        names = [*plan.old.keys(), *plan.new.keys(), *plan.kept.values()]
        is_plain = all(name == Path(name).name and name.strip(".") and "\0" not in name for name in names)
    except (ValueError, TypeError, AttributeError, RecursionError):
        return None
    return plan if is_plain and not any((work / part).is_symlink() for part in (NEW, OLD)) else None


def _arrived(work: Path, plan: Plan) -> set[str]:
    return {name for name in plan.new if not os.path.lexists(work / NEW / name)}


def _leaving(work: Path, plan: Plan) -> list[str]:
    names = {*plan.old, *plan.new} - _arrived(work, plan)
    return [name for name in names if os.path.lexists(work.parent / name)]


def _moves_left(work: Path, plan: Plan) -> list[tuple[Path, Path]]:
    """All old files go before a new one comes, so no program can load a mix of the two."""
    folder, moves = work.parent, []
    for name in sorted(_leaving(work, plan), key=lambda name: (name not in OPENED_FIRST, name)):
        moves.append((folder / name, folder / plan.kept[name] if name in plan.kept else work / OLD / name))
    for name in sorted(plan.new.keys() - _arrived(work, plan), key=lambda name: (name in OPENED_FIRST, name)):
        moves.append((work / NEW / name, folder / name))
    return moves


def is_as_left(work: Path, plan: Plan) -> bool:
    """Whether nobody has touched the files of a swap since it was cut short."""
    folder, leaving = work.parent, _leaving(work, plan)
    expected = {name: plan.old.get(name) for name in leaving} | {name: plan.new[name] for name in _arrived(work, plan)}
    is_in_the_way = any(os.path.lexists(folder / plan.kept[name]) for name in leaving if name in plan.kept)
    return not is_in_the_way and all(fingerprint(folder / name) == expected[name] for name in expected)


def _close(work: Path) -> None:
    sync_folder(work.parent)
    (work / PLAN).unlink(missing_ok=True)


def finish(work: Path, plan: Plan) -> None:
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
