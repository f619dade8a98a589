"""Names that fit a narrow column."""

import os
from collections.abc import Collection

from tokui.core.display import visible


def _parts(path: str) -> list[str]:
    return path.replace(os.sep, "/").rstrip("/").split("/")


def short_name(path: str) -> str:
    """The last part of a path, a URL or a Hub id."""
    return visible(_parts(path)[-1] or path)


def distinct_name(path: str, among: Collection[str]) -> str:
    """The fewest last parts that tell a path from the others, as a/val.txt from b/val.txt."""
    parts = _parts(path)
    others = [_parts(other) for other in among if other != path]
    length = 1
    while length < len(parts) and any(other[-length:] == parts[-length:] for other in others):
        length += 1
    return visible("/".join(parts[-length:]) or path)
