"""Guess what some bytes are: text in which encoding, or what other kind of file."""

import codecs
import re
from typing import Any, NamedTuple

# On fewer bytes outside ASCII, or with a smaller lead over another reading, chardet is often wrong.
LEAST_EVIDENCE, LEAST_LEAD = 12, 0.05
_SELF_EVIDENT = ("utf-8", "utf-16", "utf-32", "iso2022")
_BINARY_CONTROLS = bytes({*range(32)} - {*b"\a\b\t\n\v\f\r\x1b"})
_SIGNS_OF_OTHERS = (b"\0", b"\x1b$B", b"\x1b$@", b"\x1b$(", b"\x1b$)")  # These show UTF-16, binary data and ISO-2022.
_ASCII = bytes(range(128))
_NEVER_TEXT = re.compile("[\x80-\x9f]")


class Guess(NamedTuple):
    encoding: str | None
    """This is None for what is not text."""
    is_sure: bool = True
    media_type: str | None = None
    """This is set for a binary file whose kind is known."""


def _is_utf8_text(head: bytes) -> bool:
    """chardet takes a log with colour codes for binary data, and believes a `charset` in any ASCII text."""
    if head.startswith(b"%PDF-") or any(sign in head for sign in _SIGNS_OF_OTHERS):
        return False
    try:
        codecs.getincrementaldecoder("utf-8")().decode(head)
    except UnicodeError:
        return False
    return len(head.translate(None, _BINARY_CONTROLS)) >= 0.99 * len(head)


def _has_close_rival(head: bytes, best: Any, others: list[Any]) -> bool:
    """An encoding that gives the same text is no rival."""
    text = head.decode(best["encoding"], "replace")
    close = (other["encoding"] for other in others if best["confidence"] - other["confidence"] < LEAST_LEAD)
    readings = (head.decode(encoding, "replace") for encoding in close if encoding)
    return any(reading != text and not _NEVER_TEXT.search(reading) for reading in readings)


def guess_encoding(head: bytes) -> Guess:
    if _is_utf8_text(head):
        return Guess("utf-8")
    import chardet

    best, *others = chardet.detect_all(head, ignore_threshold=True, compat_names=False, prefer_superset=True)
    if (encoding := best["encoding"]) is None:
        return Guess(None, media_type=None if best["mime_type"] == "application/octet-stream" else best["mime_type"])
    if encoding == "utf-8-sig" or (head.isascii() and head.decode(encoding, "replace") == head.decode()):
        return Guess("utf-8")
    if encoding.startswith(_SELF_EVIDENT):
        return Guess(encoding)
    has_evidence = len(head.translate(None, _ASCII)) >= LEAST_EVIDENCE and best["confidence"] >= LEAST_LEAD
    return Guess(encoding, has_evidence and not _has_close_rival(head, best, others))
