"""Carry what the user has typed and scrolled to over to widgets that are made anew."""

from typing import Any

from textual.widget import Widget
from textual.widgets import Input, OptionList, TextArea

from tokui.ui.widgets.fields import typed_so_far
from tokui.ui.widgets.pane import Pane


def _kept_by(widget: Widget) -> dict[str, Any]:
    names: tuple[str, ...] = ()
    if isinstance(widget, Pane):
        names = widget.KEPT
    elif isinstance(widget, Input):
        names = ("value", "selection", "display")
    elif isinstance(widget, TextArea):  # Its text is in the scene.
        names = ("selection",)
    elif isinstance(widget, OptionList):
        names = ("highlighted",)
    return {name: getattr(widget, name) for name in names if hasattr(widget, name)}


def _parts(root: Widget) -> list[Widget]:
    return root.walk_children(Widget, with_self=True)


def _put_back(widget: Widget, kept: dict[str, Any]) -> None:
    for name, value in kept.items():
        setattr(widget, name, value)


class View:
    """The state of a widget and of all within it, for another of the same class."""

    def __init__(self, root: Widget) -> None:
        self._parts = _parts(root)
        self._kept = [_kept_by(part) for part in self._parts]
        self._focused = root.screen.focused

    def prepare(self, root: Widget) -> None:
        """Before it is mounted, since what it composes may depend on this."""
        _put_back(root, self._kept[0])

    def successors(self, root: Widget) -> dict[Widget, Widget]:
        return dict(zip(self._parts, _parts(root), strict=True))

    async def restore(self, root: Widget) -> None:
        for (old, new), kept in zip(self.successors(root).items(), self._kept, strict=True):
            _put_back(new, kept)
            if old is self._focused:
                root.screen.set_focus(new)
                await typed_so_far(new)  # A field selects all when it takes the focus.
                _put_back(new, kept)
