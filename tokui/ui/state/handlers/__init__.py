"""The controller's parts. None imports another: it posts a request instead."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from tokui.tasks.launch import Launch
from tokui.ui.state.requests import Request
from tokui.ui.state.scene import Scene
from tokui.ui.state.store import Store

Method = TypeVar("Method", bound=Callable[..., None])


def handles(kind: type[Request]) -> Callable[[Method], Method]:
    """Mark the method that carries out a class of requests. It refuses one by raising `TokuiError`."""

    def mark(method: Method) -> Method:
        vars(method)["handles"] = kind
        return method

    return mark


class Handler:
    def __init__(self, store: Store, launch: Launch) -> None:
        self.store, self.launch = store, launch

    @property
    def scene(self) -> Scene:
        return self.store.scene

    def routes(self) -> Iterator[tuple[type[Request], Callable[[Any], None]]]:
        for name, member in vars(type(self)).items():
            if kind := getattr(member, "handles", None):
                yield kind, getattr(self, name)

    def scene_changed(self, before: Scene) -> None:
        """Bring this handler's part of the scene up to date, before any pane sees it.

        The handlers do so in the order of `HANDLERS`, and each sees what the earlier ones have changed.
        """
