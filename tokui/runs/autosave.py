"""Keep the runs that have not been exported in the user's state folder."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from tokui.core.atomic import staged
from tokui.core.disk import Lock, is_same_file
from tokui.core.errors import TokuiError, explain
from tokui.core.i18n import tr
from tokui.core.paths import keep_private, state_folder
from tokui.core.progress import OnProgress, Progress, announce
from tokui.runs.run_file import write_run
from tokui.training.saved_run import SavedRun

KEPT = 10
INTERVAL = 60.0  # Seconds of work that a kill or a power cut may cost.


def _lock_of(path: Path) -> Lock:
    folder = state_folder() / "running"
    folder.mkdir(parents=True, exist_ok=True)
    return Lock(folder / path.stem)


def _has_ended(path: Path) -> bool:
    with suppress(OSError):
        lock = _lock_of(path)
        if not lock.take():
            return False
        lock.release()
    return True


def _ended_runs(pattern: str) -> list[Path]:
    """List them oldest first. A name is the time of the first save, then the start of the corpus's hash."""
    dated = []
    for path in (state_folder() / "runs").glob(pattern):
        with suppress(OSError):  # Another process may be removing it.
            dated.append((path.stat().st_mtime_ns, path))
    return [path for _, path in sorted(dated) if _has_ended(path)]


def last_run_on(sha256: str) -> Path | None:
    return next(reversed(_ended_runs(f"*-{sha256[:12]}.json")), None)


class Autosaver:
    """It keeps the run in progress in one file, which other processes leave alone until the run has ended."""

    def __init__(self, unsaved_run: Callable[[], SavedRun | None]) -> None:
        self.spared: Path | None = None
        """This saved run is on offer, or this one came from it, so making room never removes it."""
        self._unsaved_run = unsaved_run
        self._current: tuple[Path, Lock] | None = None
        self._written: tuple[Path, SavedRun] | None = None
        self._due = time.monotonic() + INTERVAL
        self._has_failed = False

    def _claim(self, run: SavedRun) -> Path:
        ending = f"-{run.origin.sha256[:12]}.json"
        if self._current and not self._current[0].name.endswith(ending):
            self.discard()
        while self._current is None:
            path = state_folder() / "runs" / f"{time.time_ns() // 1000}{ending}"
            if not path.exists() and (lock := _lock_of(path)).take():
                self._current = path, lock
        return self._current[0]

    def _write(self) -> Path | None:
        run = self._unsaved_run()
        if run is None or not run.is_worth_keeping:
            return None
        if self._written and self._written[1] == run and self._written[0].exists():
            return self._written[0]
        path = self._claim(run)
        with staged(path.parent, is_result=False) as stage:
            write_run(stage / path.name, run)
            keep_private(stage / path.name)
        self._written = path, run
        return path

    def _make_room(self) -> None:
        for old in _ended_runs("*-*.json")[:-KEPT]:
            if not (self.spared and is_same_file(old, self.spared)):
                with suppress(OSError):
                    old.unlink()

    def checkpoint(self) -> Path | None:
        """Save the run over its last save. A failure must not end the run, so it is only announced, and once."""
        try:
            if path := self._write():
                self._make_room()  # Runs that were killed could not.
        except (TokuiError, OSError) as error:
            if not self._has_failed:
                announce(tr("The run goes on, but could not be saved. {error}", error=explain(error)))
            path, self._has_failed = None, True
        self._due = time.monotonic() + INTERVAL
        return path

    def watching(self, progress: OnProgress | None, first_saved: Callable[[Path], None] | None = None) -> OnProgress:
        """Save at reports of progress, since work reports only where the run is whole."""

        def report(now: Progress) -> None:
            if time.monotonic() >= self._due:
                is_first = self._written is None
                if (path := self.checkpoint()) and is_first and first_saved:
                    first_saved(path)
            if progress:
                progress(now)

        return report

    def keep(self) -> Path | None:
        """The run ends here. If anything has happened in it, it joins the last few."""
        try:
            if (path := self._write()) is None:
                self.discard()
        finally:
            self._let_go()
        if path:
            self._make_room()
        return path

    def discard(self) -> None:
        """Drop the save, because the run is safe elsewhere or is not wanted."""
        if self._current:
            with suppress(OSError):
                self._current[0].unlink()
        self._let_go()

    def _let_go(self) -> None:
        if self._current:
            self._current[1].release()
            self._current = None
