"""Runs that ended without an export, kept in the user's state folder."""

import time
from contextlib import suppress
from pathlib import Path

from tokui.core.paths import state_folder
from tokui.core.staging import staged
from tokui.runs.runfile import Run, write_run

KEPT = 10


def _saved_runs(pattern: str) -> list[Path]:
    """Oldest first. A name is the time of saving, then the start of the corpus's hash."""
    return sorted((state_folder() / "runs").glob(pattern))


def save_run(run: Run) -> Path | None:
    """Save a run in which anything has happened."""
    if not (run.history or run.bans):
        return None
    folder, name = state_folder() / "runs", f"{time.time_ns() // 1000}-{run.origin.sha256[:12]}.json"
    with staged(folder) as stage:
        write_run(stage / name, run)
    for old in _saved_runs("*-*.json")[:-KEPT]:
        with suppress(OSError):
            old.unlink()
    return folder / name


def last_run_on(sha256: str) -> Path | None:
    return next(reversed(_saved_runs(f"*-{sha256[:12]}.json")), None)
