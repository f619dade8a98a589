"""Take decoded text in pieces of bounded size."""

from collections.abc import Iterator
from typing import IO

from tokui.core.errors import TokuiError
from tokui.core.messages import tr

MAX_RECORD = 1 << 28  # Characters.
BLOCK = 1 << 18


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


def undecoded_at(text: str) -> int | None:
    """Files are decoded with `surrogateescape`, so that a bad byte can be named by its line."""
    if text.isascii():
        return None
    try:
        text.encode("utf-16-le")
    except UnicodeEncodeError as error:
        return error.start
    return None
