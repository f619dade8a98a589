"""Long work reports its progress and its news through this module, and learns from it that it should stop."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from threading import Event
from typing import Any, NamedTuple

from tokui.core.errors import Cancelled
from tokui.core.i18n import tr, translatable


class Stage(StrEnum):
    """Programs get a stage's English value in any language. People see its `label`."""

    DOWNLOADING = translatable("Downloading")
    OPENING_BASE = translatable("Opening the base")
    OPENING_LIKE = translatable("Opening the tokenizer")
    OPENING_MODEL = translatable("Fetching the model")
    READING = translatable("Reading")
    SAMPLING = translatable("Sampling")
    CLEANING = translatable("Cleaning")
    COUNTING = translatable("Counting")
    CHOOSING_ALPHABET = translatable("Choosing the alphabet")
    LAYING_OUT = translatable("Laying out")
    INDEXING = translatable("Indexing")
    SEEDING = translatable("Seeding")
    REPLAYING = translatable("Replaying")
    MERGING = translatable("Merging")
    GOING_BACK = translatable("Going back")
    TRAINING = translatable("Training")
    MEASURING = translatable("Measuring")
    MEASURING_HELD_OUT = translatable("Measuring held-out text")
    ENCODING = translatable("Encoding")
    ARRANGING = translatable("Arranging")
    LOADING_MODEL = translatable("Loading the model")
    RUNNING_MODEL = translatable("Running the model")
    TUNING = translatable("Tuning")
    WRITING_MODEL = translatable("Writing the model")
    CHECKING = translatable("Checking")

    @property
    def label(self) -> str:
        return tr(self.value)


class Progress(NamedTuple):
    stage: Stage
    done: int
    total: int | None


OnProgress = Callable[[Progress], None]


@dataclass(frozen=True)
class Monitor:
    on_progress: OnProgress | None = None
    cancel: Event | None = None

    @property
    def keywords(self) -> dict[str, Any]:
        """Return the monitor as the keyword arguments that the model's slow methods take."""
        return {"progress": self.on_progress, "cancel": self.cancel}

    def check(self) -> None:
        if self.cancel is not None and self.cancel.is_set():
            raise Cancelled

    def report(self, stage: Stage, done: int = 0, total: int | None = None) -> None:
        """Call this only where the work can be abandoned."""
        if self.on_progress is not None:
            self.on_progress(Progress(stage, done, total))
        self.check()


SILENT = Monitor()


class Meter:
    """Counts the progress of one stage. Without a stage it reports nothing, and only checks whether to stop."""

    def __init__(self, monitor: Monitor, stage: Stage | None, total: int | None) -> None:
        self._monitor, self._stage, self._total = monitor, stage, total
        self._done = 0

    def reach(self, done: int) -> None:
        self._done = done
        if self._stage is None:
            self._monitor.check()
        else:
            self._monitor.report(self._stage, done, self._total)

    def advance(self, size: int) -> None:
        self.reach(self._done + size)


Tell = Callable[[str], None]

_listener: Tell = warnings.warn


def listen(listener: Tell) -> None:
    """The commands and the explorer each show news in their own way. Any thread may call the listener."""
    global _listener
    _listener = listener


def announce(news: str) -> None:
    _listener(news)
