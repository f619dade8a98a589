"""A request is what a pane asks for, and an effect is what the screen is told to do once.

The requests themselves are in `features/`, each beside its handler.
"""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, Self, TypeVar, dataclass_transform

from tokui.core.errors import TokuiError
from tokui.core.progress import Monitor

Reply = Callable[[TokuiError | None], None]
"""A reply is called with None if the request was taken, and with the error if it was refused."""


@dataclass_transform()
class Request:
    """A subclass lists its fields, as a dataclass does."""

    def __new__(cls, *_: Any, **__: Any) -> Self:
        """The dataclass methods are compiled at first use, since most requests are never made."""
        if "__dataclass_fields__" not in vars(cls):
            cls._make_dataclass()
        return super().__new__(cls)

    @classmethod
    def _make_dataclass(cls) -> None:
        dataclass(eq=False, repr=False)(cls)


Result = TypeVar("Result")


class Lookup(Request, Generic[Result]):
    """A lookup is slow reading that needs no model. A subclass's fields are all that its result depends on.

    The controller runs `find` in a thread, and `Scene.result_of` then gives the result. Sending an equal lookup again
    costs nothing, and another one of the same class takes this one's place.
    """

    @classmethod
    def _make_dataclass(cls) -> None:
        dataclass(frozen=True, repr=False)(cls)

    @abstractmethod
    def find(self, monitor: Monitor) -> Result: ...


class Notice(NamedTuple):
    text: str
    seconds: float
    is_error: bool


class Question(NamedTuple):
    text: str
    verb: str
    if_agreed: Request


class ClipboardText(NamedTuple):
    text: str


Effect = Notice | Question | ClipboardText
