"""Requests that belong to no one tab."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from tokui.core.progress import Monitor
from tokui.ui.state.requests import Request

Result = TypeVar("Result")


@dataclass(frozen=True)
class ShowTab(Request):
    code: str


@dataclass(frozen=True)
class Say(Request):
    text: str


@dataclass(frozen=True)
class Copy(Request):
    text: str
    announcement: str
    """A sentence that says what was sent to the clipboard."""


class Stop(Request):
    """End playing, and whatever long work is under way."""


class Lookup(Request, Generic[Result]):
    """Slow reading that needs no model. A subclass is a frozen dataclass of all that its result depends on.

    The controller runs `find` in a thread, and `Scene.result_of` then gives the result. Sending an equal lookup
    again costs nothing, and another one of the same class takes this one's place.
    """

    def find(self, monitor: Monitor) -> Result:
        raise NotImplementedError
