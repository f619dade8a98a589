"""A pane is both ends of the one-way flow: it is given a scene, and it sends requests."""

from collections.abc import Collection, Mapping
from typing import ClassVar

from textual.content import Content
from textual.dom import DOMNode
from textual.message import Message
from textual.widget import Widget

from tokui.core.text import visible
from tokui.ui.state.requests import Reply, Request
from tokui.ui.state.scene import Scene
from tokui.ui.widgets.colours import Palette, palette_of
from tokui.ui.widgets.keys import offered_keys


class RequestMessage(Message):
    """Post this to the app, and it carries a request to the controller."""

    def __init__(self, request: Request, reply: Reply | None = None, *, at_once: bool = False) -> None:
        super().__init__()
        self.request, self.reply, self.at_once = request, reply, at_once


class Pane(Widget):
    """A pane is any widget that follows the scene."""

    ALLOW_SELECT = False
    KEPT: ClassVar[tuple[str, ...]] = ("cursor", "top")
    """A pane is made anew in another language. These attributes pass to the new one, where it has them."""
    FOOTER: ClassVar[tuple[str, ...]] = ()
    """The footer offers these keys, as far as they fit, while the focus is within the pane."""
    NEEDS_RUN: ClassVar[Collection[str]] = ()
    """The inspector does not offer these actions."""
    scene = Scene()
    """The scene is empty until the pane is mounted and given the present one."""
    _followed: Scene | None = None
    _titles: tuple[str, str] | None = None

    @property
    def palette(self) -> Palette:
        return palette_of(self.app)

    @property
    def in_view(self) -> bool:
        node: DOMNode | None = self
        while isinstance(node, Widget):
            if not node.display:
                return False
            node = node.parent
        return True

    def can_act(self, action: str) -> bool:
        return self.scene.run is not None or action not in self.NEEDS_RUN

    def send(self, request: Request) -> None:
        """The request is carried out before the next key, but after the caller returns. Never send while drawing."""
        self.app.post_message(RequestMessage(request))

    def send_and_draw(self, request: Request) -> None:
        """Carry the request out now. A typed key's tokens would otherwise miss the frame that shows the key."""
        self.app.post_message(RequestMessage(request, at_once=True))

    def follow(self, scene: Scene) -> None:
        self.scene = scene
        if scene is not self._followed and self.in_view:
            self._followed = scene
            self.scene_changed()

    def scene_changed(self) -> None:
        """The pane is in view, with a scene that is new to it. Here it moves its cursor, and asks for what it lacks."""

    def redraw(self) -> None:
        """Bring the picture up to date. It is called once the scene settles, and when the focus or theme changes."""

    def on_mount(self) -> None:
        self.auto_links = False

    def on_show(self) -> None:
        if self.scene is not Pane.scene:
            self.follow(self.scene)
        self.redraw()

    def set_titles(self, title: str, subtitle: str | None = None) -> None:
        """The subtitle offers the pane's own keys by default. Setting it repaints all, so only a new one is set."""
        if subtitle is None:
            subtitle = offered_keys(self)
        if (title, subtitle) != self._titles:
            self._titles = title, subtitle
            self.border_title, self.border_subtitle = Content(visible(title)), Content(visible(subtitle))


class Tab(Pane):
    """A tab is mounted when it is first shown."""

    KEY_SECTIONS: ClassVar[Mapping[str, tuple[type[DOMNode], ...]]] = {}
    """Each section of the help has a translatable title, and the panes whose keys it lists.

    The tab's own keys come first, under its own title.
    """

    def first_focus(self) -> Widget:
        return next(pane for pane in self.query(Pane) if pane.can_focus and pane.in_view)

    def escape(self) -> None:
        """Esc was pressed."""

    def reset_view(self) -> None:
        """Show the panes that the tab starts with."""

    def copy(self) -> bool:
        """Send a `Copy` of what the tab has to offer, if anything."""
        return False
