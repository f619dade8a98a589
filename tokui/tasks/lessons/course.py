"""The lessons that come with tokui."""

import os
from pathlib import Path

from tokui.core.errors import TokuiError
from tokui.core.messages import tr
from tokui.tasks.lessons.lesson import Lesson, message_of
from tokui.tasks.lessons.reading import read_lesson

FOLDER = Path(__file__).parent / "shipped"
NAMES = ("merges", "ties", "unknown", "bytes", "size", "algorithms")
"""In the order in which they build on each other."""


def built_in_lessons() -> list[Lesson]:
    return [find_lesson(name) for name in NAMES]


def built_in_messages() -> list[str]:
    """Every text of theirs, for the catalogue of translations."""
    return list(dict.fromkeys(message_of(text) for lesson in built_in_lessons() for text in lesson.texts()))


def find_lesson(name: str) -> Lesson:
    """A built-in one by its name, or a file by its path."""
    if name in NAMES:
        return read_lesson(FOLDER / f"{name}.toml")
    if not os.path.exists(path := os.path.expanduser(name)):
        raise TokuiError(
            tr("There is no lesson or file {name!r}. The lessons are {names}.", name=name, names=", ".join(NAMES))
        )
    return read_lesson(Path(path))
