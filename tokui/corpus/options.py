"""How a corpus is read."""

from dataclasses import dataclass
from typing import Any

READING_HELP = {"field": "Where a record's text is. By default its shape decides."}


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    field: str | None = None


def parse_option(name: str, text: str) -> Any:
    return text or None


def show_option(options: ReadOptions, name: str) -> str:
    return getattr(options, name) or ""
