"""The names of tokui's own files, and the signs by which it knows a file that it wrote.

`formats/manifest.py` puts these together with what it knows of each format.
"""

import json
import os
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from tokui.core.disk import fingerprint

RUN_FILE, RECIPE_FILE, DATA_RECORD = "tokui.json", "tokui.toml", "tokui-data.json"
MODEL_CARDS = ("README.md", "README.tokui.md")
"""The note on a model has the first of these names that is not the user's."""
FRONT_MATTER = "---\n"  # A model's note starts so, and is signed after that.
PICTURE_FILE = "tokui-screen-{}.svg"
MARK = "written-by-tokui"
"""A report, and a binary file that no run file lists, has this near its start."""


def is_marked(path: Path) -> bool:
    if os.path.isfile(path):
        with suppress(OSError), path.open("rb") as file:
            return MARK.encode() in file.read(256)
    return False


def signed(body: str) -> str:
    """Put a comment with a checksum above a text that people may edit."""
    checksum = zlib.crc32(body.encode(errors="backslashreplace"))
    # Not translated: it is part of a file.
    return f"# Written by tokui ({checksum:08x}). Once edited, it is never replaced.\n{body}"


def is_signed(path: Path) -> bool:
    try:
        text = path.read_text("utf-8").removeprefix(FRONT_MATTER)
    except (OSError, UnicodeError):
        return False
    return text == signed(text.partition("\n")[2])


def object_in(path: Path) -> dict[str, Any]:
    """Read a JSON object. A file that is missing or damaged gives an empty one."""
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError, RecursionError):
        return {}


def fingerprints_in(path: Path, key: str = "files") -> dict[str, Any] | None:
    """Give the fingerprints that a run file or a data record lists, by file name, or None if it has no such list."""
    listed = object_in(path).get(key)
    return listed if isinstance(listed, dict) else None


def is_unchanged(path: Path, fingerprints: Mapping[str, Any]) -> bool:
    return path.name in fingerprints and fingerprint(path) == fingerprints[path.name]
