"""Names that fit a narrow column."""

from tokui.core.display import visible


def short_name(path: str) -> str:
    """The last part of a path, a URL or a Hub id."""
    return visible(path.rstrip("/").rpartition("/")[2] or path)
