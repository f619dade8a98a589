"""A first line that tells a recipe which tokui wrote from one that a person wrote or edited."""

import zlib
from pathlib import Path


def signed(body: str) -> str:
    checksum = zlib.crc32(body.encode(errors="backslashreplace"))
    # Not translated: it is part of a file.
    return f"# Written by tokui ({checksum:08x}). Once edited, it is never replaced.\n{body}"


def is_signed(path: Path) -> bool:
    try:
        text = path.read_text("utf-8")
    except (OSError, UnicodeError):
        return False
    return text == signed(text.partition("\n")[2])
