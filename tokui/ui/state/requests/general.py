"""Requests that belong to no one tab."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Generic, TypeVar

from tokui.core.progress import Monitor
from tokui.ui.state.requests import Request

Result = TypeVar("Result")


class ShowTab(Request):
    code: str


class SwitchLanguage(Request):
    """To the next one, which is remembered."""


class Say(Request):
    text: str


class Copy(Request):
    text: str
    announcement: str
    """A sentence that says what was sent to the clipboard."""


class Stop(Request):
    """End playing, and whatever long work is under way."""


class Lookup(Request, Generic[Result]):
    """Slow reading that needs no model. A subclass's fields are all that its result depends on.

    The controller runs `find` in a thread, and `Scene.result_of` then gives the result. Sending an equal lookup
    again costs nothing, and another one of the same class takes this one's place.
    """

    @classmethod
    def _make_dataclass(cls) -> None:
        dataclass(frozen=True, repr=False)(cls)

    @abstractmethod
    def find(self, monitor: Monitor) -> Result: ...
