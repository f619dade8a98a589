"""Decode a file's bytes to text, whole or in lines of bounded size. Lists of terms are read here too."""

import io
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

from tokui.core.errors import TokuiError, explain
from tokui.core.i18n import tr
from tokui.core.paths import locate
from tokui.core.text import CONTINUATION_BYTES, well_formed
from tokui.corpus.encodings import guess_encoding
from tokui.corpus.records import NoCorpus
from tokui.corpus.report import Report
from tokui.corpus.sources.filenames import suffixes_of

HEAD, FIRST_LINES = 1 << 16, 200
_DOCUMENTS = {
    **dict.fromkeys((".doc", ".docx"), "Word"),  # Not translated: names of products.
    **dict.fromkeys((".xls", ".xlsx", ".xlsm"), "Excel"),
    **dict.fromkeys((".ppt", ".pptx"), "PowerPoint"),
    **dict.fromkeys((".odt", ".ods", ".odp"), "OpenDocument"),
    **{suffix: suffix[1:].upper() for suffix in (".pdf", ".epub", ".mobi", ".azw3", ".wps")},
}
MAX_RECORD = 1 << 28  # No line or record may have more characters than this.
BLOCK = 1 << 18


class UnclearEncoding(TokuiError):
    def __init__(self, message: str, guess: str = "") -> None:
        super().__init__(message)
        self.guess = guess


class Decoded(NamedTuple):
    text: io.TextIOWrapper
    encoding: str
    first_lines: list[str]
    """These are the first lines that are not blank, which show the format. `text` still has them."""


class Rewound(io.RawIOBase):
    """A stream whose head has been read already."""

    def __init__(self, head: bytes, rest: IO[bytes]) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._head.readinto(buffer) or self._rest.readinto(buffer)  # type: ignore[attr-defined]


def _not_text(name: str, media_type: str | None) -> NoCorpus:
    kind = "PDF" if media_type == "application/pdf" else _DOCUMENTS.get(suffixes_of(name).contents)
    if kind:
        message = tr(
            "{name} is in {kind} format, which tokui cannot read. Save it as text or CSV.", name=name, kind=kind
        )
    elif media_type:
        message = tr("{name} is a binary file ({kind}).", name=name, kind=media_type)
    else:
        message = tr(
            "{name} is a binary file. If it is text, name its --encoding, such as utf-16-le or utf-16-be.",
            name=name,
        )
    return NoCorpus(message)


def _unclear(name: str, head: bytes, guess: str) -> UnclearEncoding:
    text = head.decode("utf-8", "replace")
    outside_ascii = len(text) - len(text.encode("ascii", "ignore"))
    if 4 * text.count("\ufffd") < outside_ascii:  # In any other encoding, most of them would be bad.
        line = text.count("\n", 0, text.index("\ufffd")) + 1
        message = tr(
            "{name} looks like UTF-8 that is damaged in line {line}. Mend it, or give --encoding.", name=name, line=line
        )
        return UnclearEncoding(message, "utf-8")
    message = tr(
        "The encoding of {name} is unclear. If it is {guess}, give --encoding {guess}. Or save it as UTF-8.",
        name=name,
        guess=guess,
    )
    return UnclearEncoding(message, guess)


def encoding_of(name: str, head: bytes, given: str | None) -> str:
    """An encoding that is given is for the text files of a folder, and not for its pictures."""
    if given and b"\0" not in head and not head.startswith(b"%PDF-"):
        return given
    guess, is_sure, media_type = guess_encoding(head)
    if given and not media_type and (guess or suffixes_of(name).contents not in _DOCUMENTS):
        return given
    if guess is None:
        raise _not_text(name, media_type)
    if not is_sure:
        raise _unclear(name, head, guess)
    return guess


def text_stream(raw: io.RawIOBase, encoding: str, *, is_start: bool = True) -> io.TextIOWrapper:
    """Decode a stream. Only the start of a file can have UTF-8's byte order mark, which is dropped."""
    is_utf8 = encoding.lower().replace("_", "-") in ("utf-8", "utf8")
    codec = "utf-8-sig" if is_start and is_utf8 else encoding
    text = io.TextIOWrapper(io.BufferedReader(raw, 1 << 18), codec, "surrogateescape")
    text._CHUNK_SIZE = 1 << 16  # type: ignore[attr-defined]
    return text


def peeked(data: IO[bytes], size: int) -> tuple[bytes, IO[bytes]]:
    """Give the start of a stream, and a stream that still has it."""
    head = data.read(size)
    return head, io.BufferedReader(Rewound(head, data))


def decoded(name: str, data: IO[bytes], encoding: str | None, report: Report) -> Decoded:
    head = data.read(HEAD)
    encoding = encoding_of(name, head, encoding)
    report.encodings[encoding] = None
    text = text_stream(Rewound(head, data), encoding)
    first_lines = head.decode(text.encoding, "ignore").replace("\r", "\n").split("\n", FIRST_LINES)[:FIRST_LINES]
    return Decoded(text, encoding, [line for line in first_lines if line.strip()])


def not_in_encoding(name: str, line: int, encoding: str) -> TokuiError:
    message = tr(
        "{name}, line {line} is not {encoding} text. Name the file's encoding with --encoding.",
        name=name,
        line=line,
        encoding=encoding,
    )
    return TokuiError(message)


def too_large(name: str) -> TokuiError:
    message = tr(
        "{name} has a line or a record of over {limit:,} characters, which is the limit. Split it.",
        name=name,
        limit=MAX_RECORD,
    )
    return TokuiError(message)


def lines_of(name: str, text: IO[str]) -> Iterator[str]:
    while line := text.readline(MAX_RECORD + 1):
        if len(line) > MAX_RECORD:
            raise too_large(name)
        yield line


def utf8_lines_of(name: str, text: io.TextIOWrapper) -> Iterator[bytes]:
    """Give the same lines undecoded. Latin-1 only copies the bytes, and still has any kind of line end found."""
    text.reconfigure(encoding="latin-1")
    while line := text.readline(MAX_RECORD + 1).encode("latin-1"):
        yield line if len(line) <= MAX_RECORD else _whole_line(name, line, text)


def _whole_line(name: str, line: bytes, text: IO[str]) -> bytes:
    """The limit is in characters, each of which has up to four bytes."""
    while len(line) <= 4 * MAX_RECORD and len(line.translate(None, CONTINUATION_BYTES)) <= MAX_RECORD:
        if line.endswith(b"\n") or not (more := text.readline(MAX_RECORD)):
            return line
        line += more.encode("latin-1")
    raise too_large(name)


def undecoded_at(text: str) -> int | None:
    """Files are decoded with `surrogateescape`, so that a bad byte can be named by its line."""
    if text.isascii():
        return None
    try:
        text.encode("utf-16-le")
    except UnicodeEncodeError as error:
        return error.start
    return None


def read_term_list(name: str) -> tuple[str, ...]:
    """Read a term from each line.

    Spaces around it are dropped, since nobody sees them, and ␣ stands for one that is meant.
    """
    try:
        text = decoded(name, io.BytesIO(locate(name).read_bytes()), None, Report()).text.read()
    except OSError as error:
        raise TokuiError(explain(error)) from None
    except UnclearEncoding as error:
        message = tr(
            "The encoding of the list {name} is unclear; it may be {guess}. Save it as UTF-8.",
            name=name,
            guess=error.guess,
        )
        raise TokuiError(message) from None
    except (NoCorpus, UnicodeError):
        text = None
    if text is None or "\0" in text or well_formed(text) != text:
        raise TokuiError(tr("The list {name} is damaged, or its encoding is unclear. Save it as UTF-8.", name=name))
    lines = (line.replace("\ufeff", "").strip().replace("␣", " ") for line in text.splitlines())
    if not (terms := tuple(dict.fromkeys(filter(None, lines)))):
        raise TokuiError(tr("The list {name} is empty. Put a term on each line.", name=name))
    return terms
