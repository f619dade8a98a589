"""What a pane can ask for, as plain values. Each file here has its namesake in `handlers`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import dataclass_transform

from tokui.core.errors import TokuiError

Reply = Callable[[TokuiError | None], None]
"""Learns that a request was taken, or why it was refused."""


@dataclass_transform()
class Request:
    """The base of them all. A subclass lists its fields, as a dataclass does."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls._make_dataclass()

    @classmethod
    def _make_dataclass(cls) -> None:
        dataclass(eq=False, repr=False)(cls)  # Each method is compiled at every start, and requests need only one.
