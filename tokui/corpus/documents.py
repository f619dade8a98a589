"""What readers yield. `examples.py` tells a document's kind, and which of its parts a model is to learn."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from tokui.core.text import well_formed
from tokui.corpus.field_paths import FieldText


class Document(NamedTuple):
    text: str
    record: Any = None
    """None for plain text."""
    by_line: bool = False
    """The text is a run of lines, each a document. That spares plain text an object for each line."""
    data: bytes = b""
    """The text as UTF-8, once it has left `read_corpus`."""
    file: str = ""
    """The name of the file that it is from. Plain text with the same name, in a row, is one text."""
    split: str = ""
    """Such as `train`, where its source is a dataset."""
    parts: Sequence[FieldText] = ()
    """The fields that a record's text is from. There are none where it is the record's `text` alone."""

    def singly(self) -> Iterator["Document"]:
        if not self.by_line:
            yield self
            return
        if self.text.find("\n", 0, -1) < 0:  # One line, which may be too long to copy.
            yield Document(self.text, file=self.file, split=self.split)
            return
        *lines, last = self.text.split("\n")
        yield from (Document(line + "\n", None, False, b"", self.file, self.split) for line in lines)
        if last:
            yield Document(last, file=self.file, split=self.split)


Sourced = tuple[int, Document]
"""A document, after the index of the source that it is from."""


def utf8(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        return well_formed(text).encode()
