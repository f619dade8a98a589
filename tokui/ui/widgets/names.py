"""Names that fit a narrow column."""

from collections.abc import Collection

from tokui.core.display import visible


def short_name(path: str) -> str:
    """The last part of a path, a URL or a Hub id."""
    return visible(path.rstrip("/").rpartition("/")[2] or path)


def distinct_name(path: str, among: Collection[str]) -> str:
    """The fewest last parts that tell a path from the others, as a/val.txt from b/val.txt."""
    parts = path.rstrip("/").split("/")
    others = [other.rstrip("/").split("/") for other in among if other != path]
    length = 1
    while length < len(parts) and any(other[-length:] == parts[-length:] for other in others):
        length += 1
    return visible("/".join(parts[-length:]) or path)
