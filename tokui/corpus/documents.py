"""What readers yield."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from tokui.core.display import well_formed


class Document(NamedTuple):
    text: str
    record: Any = None
    """None for plain text."""
    by_line: bool = False
    """The text is a run of lines, each a document. That spares plain text an object for each line."""
    data: bytes = b""
    """The text as UTF-8, once it has left `read_corpus`."""
    file: str = ""
    """The name of the file that plain text is from. The lines of a sample have none."""

    def singly(self) -> Iterator["Document"]:
        if not self.by_line:
            yield self
            return
        if self.text.find("\n", 0, -1) < 0:  # One line, which may be too long to copy.
            yield Document(self.text)
            return
        *lines, last = self.text.split("\n")
        yield from (Document(line + "\n") for line in lines)
        if last:
            yield Document(last)


Sourced = tuple[int, Document]
"""A document, after the index of the source that it is from."""


def utf8(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        return well_formed(text).encode()
