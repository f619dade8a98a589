"""A document is what every reader yields. `examples.py` tells its kind, and which parts a model is to learn."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from tokui.core.text import well_formed
from tokui.corpus.field_paths import FieldText


class Document(NamedTuple):
    text: str
    record: Any = None
    """Plain text has no record."""
    by_line: bool = False
    """The text is a run of lines, each a document. That spares plain text an object for each line."""
    data: bytes = b""
    """This is the text as UTF-8, once the document has left `read_corpus`."""
    file: str = ""
    """Documents of plain text that come in a row from the same file are one text."""
    split: str = ""
    """A document of a dataset has its split, such as `train`."""
    parts: Sequence[FieldText] = ()
    """A record's text is from these fields. There are none if it is the record's `text` alone."""

    def singly(self) -> Iterator["Document"]:
        if not self.by_line:
            yield self
            return
        if self.text.find("\n", 0, -1) < 0:  # It is one line, which may be too long to copy.
            yield Document(self.text, file=self.file, split=self.split)
            return
        *lines, last = self.text.split("\n")
        yield from (Document(line + "\n", None, False, b"", self.file, self.split) for line in lines)
        if last:
            yield Document(last, file=self.file, split=self.split)


Sourced = tuple[int, Document]
"""A document comes after the index of the source that it is from."""


def utf8(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        return well_formed(text).encode()
