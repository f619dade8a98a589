"""What readers yield, and the account that they keep."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tokui.core.display import counted, size_text, well_formed

NAMED_SKIPS = 5


class Document(NamedTuple):
    text: str
    record: Any = None
    """None for plain text."""
    by_line: bool = False
    """The text is a run of lines, each a document. That spares plain text an object for each line."""
    data: bytes = b""
    """The text as UTF-8, once it has left `read_corpus`."""

    def singly(self) -> Iterator["Document"]:
        if not self.by_line:
            yield self
            return
        *lines, last = self.text.split("\n")
        yield from (Document(line + "\n") for line in lines)
        if last:
            yield Document(last)


def utf8(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        return well_formed(text).encode()


@dataclass
class Share:
    """What one CORPUS argument gave."""

    source: str
    documents: int = 0
    bytes: int = 0
    bytes_seen: int | None = None
    """Before it was thinned."""

    def describe(self, total: int) -> str:
        size = size_text(self.bytes) + (f" of {size_text(self.bytes_seen)}" if self.bytes_seen else "")
        return f"{self.bytes / total:4.0%} {self.source}: {counted(self.documents, 'document')}, {size}"


@dataclass
class Removal:
    """What one filter took."""

    documents: int = 0
    characters: int = 0
    examples: list[tuple[str, str]] = field(default_factory=list)
    """The reason, and the start of the text."""

    def describe(self) -> str:
        return f"{counted(self.documents, 'document')}, {counted(self.characters, 'character')}"


@dataclass
class Report:
    removed: dict[str, Removal] = field(default_factory=dict)
    shares: list[Share] = field(default_factory=list)
    encodings: dict[str, None] = field(default_factory=dict)
    fields: dict[str, None] = field(default_factory=dict)
    """Those that the first record of each file gave its text from."""
    skipped: int = 0
    skipped_files: int = 0
    warnings: list[str] = field(default_factory=list)

    def skip(self, place: str, reason: str) -> None:
        self.skipped += 1
        if self.skipped <= NAMED_SKIPS:
            self.warnings.append(f"{place}: skipped, {reason}.")

    def all_warnings(self) -> list[str]:
        return self.warnings + [f"{self.skipped:,} records were skipped in all."] * (self.skipped > NAMED_SKIPS)

    def skip_file(self, reason: str) -> None:
        self.skipped_files += 1
        if self.skipped_files <= NAMED_SKIPS:
            self.warnings.append(f"Skipped: {reason}")
