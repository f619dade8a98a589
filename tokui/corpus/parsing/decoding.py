"""From a file's bytes to text: its encoding."""

import io
from typing import IO, Any, NamedTuple

from tokui.core.errors import TokuiError
from tokui.core.messages import tr
from tokui.corpus.parsing.records import NoCorpus
from tokui.corpus.report import Report, Topic

HEAD, FIRST_LINES = 1 << 16, 200
ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "gb18030", "big5hkscs", "cp949", "cp932", "cp1252"]
# chardet's confidence. Damaged UTF-8 scores below the first; short files and unlisted encodings, below the second.
PLAUSIBLE, SURE = 0.15, 0.5


class Decoded(NamedTuple):
    text: IO[str]
    encoding: str
    first_lines: list[str]
    """Those that are not blank, to tell the format by. `text` still has them."""


class _Rewound(io.RawIOBase):
    """A stream whose head has been read already."""

    def __init__(self, head: bytes, rest: IO[bytes]) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._head.readinto(buffer) or self._rest.readinto(buffer)  # type: ignore[attr-defined]


def _encoding_of(name: str, head: bytes, report: Report) -> str:
    import chardet

    found = chardet.detect(head, include_encodings=ENCODINGS, compat_names=False)
    guess, confidence = found["encoding"], found["confidence"]
    if guess is None:
        message = tr(
            "{name} is a binary file. If it is text, name its --encoding, such as utf-16-le or utf-16-be.",
            name=name,
        )
        raise NoCorpus(message)
    if head and confidence < PLAUSIBLE:
        message = tr(
            "The encoding of {name} is unclear; it may be {guess} or damaged UTF-8. Give --encoding.",
            name=name,
            guess=guess,
        )
        raise TokuiError(message)
    if head and confidence < SURE:
        message = tr("{name} is read as {guess}, which is a guess. --encoding overrides it.", name=name, guess=guess)
        report.warn(message, Topic.ENCODING, [guess])
    return "utf-8" if guess in ("ascii", "utf-8-sig") else guess


def decoded(name: str, data: IO[bytes], encoding: str | None, report: Report) -> Decoded:
    head = data.read(HEAD)
    encoding = encoding or _encoding_of(name, head, report)
    report.encodings[encoding] = None
    codec = "utf-8-sig" if encoding.lower().replace("_", "-") in ("utf-8", "utf8") else encoding
    text = io.TextIOWrapper(io.BufferedReader(_Rewound(head, data), 1 << 18), codec, "surrogateescape")
    text._CHUNK_SIZE = 1 << 16  # type: ignore[attr-defined]
    first_lines = head.decode(codec, "ignore").replace("\r", "\n").split("\n", FIRST_LINES)[:FIRST_LINES]
    return Decoded(text, encoding, [line for line in first_lines if line.strip()])
