"""What a pane can ask for, as plain values. Each file here has its namesake in `handlers`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self, dataclass_transform

from tokui.core.errors import TokuiError

Reply = Callable[[TokuiError | None], None]
"""Learns that a request was taken, or why it was refused."""


@dataclass_transform()
class Request:
    """The base of them all. A subclass lists its fields, as a dataclass does."""

    def __new__(cls, *_: Any, **__: Any) -> Self:
        """Its methods are compiled at its first use, since most requests are never made."""
        if "__dataclass_fields__" not in vars(cls):
            cls._make_dataclass()
        return super().__new__(cls)

    @classmethod
    def _make_dataclass(cls) -> None:
        dataclass(eq=False, repr=False)(cls)
