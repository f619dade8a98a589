"""What the parsers of JSON and of tables yield: records, each with its place in the file."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from tokui.core.errors import TokuiError
from tokui.core.messages import tr
from tokui.corpus.places import Place

Records = Iterator[tuple[Place, Any]]


class NoCorpus(TokuiError):
    """The file is of another kind. Within a folder it is skipped."""


class Bad(NamedTuple):
    """Stands in for a record that cannot be read."""

    reason: str
    text: str = ""
    """What the file has in its place."""


class Unread(NamedTuple):
    """The `record` of a document with no text, which tells a job that writes records again of one that was skipped."""

    record: Any


class Beside(dict[str, Any]):
    """The other members of an object that wraps a list of records. Only `--field` reads them."""


def undecodable(encoding: str, text: str = "") -> Bad:
    return Bad(tr("not {encoding} text", encoding=encoding), text)
