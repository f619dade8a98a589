"""What the readers of JSON and of tables yield: records, each with its place in the file."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr


class Inside(NamedTuple):
    """A place that a line number alone does not give."""

    label: str
    """This is a `translatable` with the fields `key` and `outer`."""
    key: int | str
    outer: "Place | None" = None


Place = int | Inside
"""A number is a line's. Few places are ever shown, so none is put in words before then."""


def place_text(place: Place) -> str:
    if isinstance(place, int):
        return tr("line {number}", number=place)
    outer = "" if place.outer is None else place_text(place.outer)
    return tr(place.label, key=place.key, outer=outer)


def _moved(place: Place, lines: int) -> Place:
    if isinstance(place, int):
        return place + lines
    return place if place.outer is None else place._replace(outer=_moved(place.outer, lines))


def place_from(stored: Any) -> Place:
    """Rebuild a place that was stored as JSON."""
    if isinstance(stored, int):
        return stored
    label, key, outer = stored
    return Inside(label, key, None if outer is None else place_from(outer))


class Refusal(NamedTuple):
    """A record that was read, and that the job could not use."""

    number: int
    problem: str

    def __str__(self) -> str:
        return tr("Record {number}: skipped. {problem}", number=self.number, problem=self.problem)


class Skip(NamedTuple):
    """A record that gave no text."""

    name: str
    place: Place
    reason: str

    def after(self, lines: int) -> "Skip":
        """Move the place down, where that many lines of the file came before those that were read."""
        return self._replace(place=_moved(self.place, lines))

    def __str__(self) -> str:
        place = place_text(self.place)
        return tr("{name}, {place}: skipped, {reason}.", name=self.name, place=place, reason=self.reason)


Records = Iterator[tuple[Place, Any]]


class NoCorpus(TokuiError):
    """The file is of another kind. Within a folder it is skipped."""


class Bad(NamedTuple):
    """This stands in for a record that cannot be read."""

    reason: str
    text: str = ""
    """The file has this text in the record's place."""


class Unread(NamedTuple):
    """This is the `record` of an empty document, which tells a job that writes records again of a skipped one."""

    record: Any


class Beside(dict[str, Any]):
    """The other members of an object that wraps a list of records. Only `--field` reads them."""


def undecodable(encoding: str, text: str = "") -> Bad:
    return Bad(tr("not {encoding} text", encoding=encoding), text)
