"""How long work reports on itself and learns that it should stop."""

from collections.abc import Callable
from dataclasses import dataclass
from threading import Event
from typing import NamedTuple

from tokui.errors import Cancelled


class Progress(NamedTuple):
    stage: str
    done: int
    total: int | None


OnProgress = Callable[[Progress], None]


@dataclass(frozen=True)
class Monitor:
    on_progress: OnProgress | None = None
    cancel: Event | None = None

    def check(self) -> None:
        if self.cancel is not None and self.cancel.is_set():
            raise Cancelled

    def report(self, stage: str, done: int = 0, total: int | None = None) -> None:
        """Call this only where the work can be abandoned."""
        if self.on_progress is not None:
            self.on_progress(Progress(stage, done, total))
        self.check()


SILENT = Monitor()
