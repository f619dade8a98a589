"""How a corpus is read."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    field: str | None = None
    """Where a record's text is. By default its shape decides."""
