"""The controller receives every request, and gives it to the handler that carries it out."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

from tokui.core.errors import TokuiError, explain
from tokui.core.paths import locate
from tokui.tasks.launch import Launch
from tokui.tokenizer.recipe import Recipe
from tokui.ui.state.features.compare import ComparisonHandler, NamedTokenizersRequest, UnfilteredRunHandler
from tokui.ui.state.features.contexts import ContextHandler
from tokui.ui.state.features.export import ExportHandler
from tokui.ui.state.features.general import GeneralHandler
from tokui.ui.state.features.lessons import LessonHandler, LessonRequest
from tokui.ui.state.features.pager import PagerHandler
from tokui.ui.state.features.picks_and_bans import PickAndBanHandler
from tokui.ui.state.features.pictures import PictureHandler
from tokui.ui.state.features.playback import PlaybackHandler
from tokui.ui.state.features.run import AutosaveHandler, LaunchRequest, RunHandler
from tokui.ui.state.features.typed_text import TypedTextHandler
from tokui.ui.state.features.vocab import VocabHandler
from tokui.ui.state.requests import Reply, Request
from tokui.ui.state.scene import PAGER, Scene
from tokui.ui.state.store import Store
from tokui.ui.state.worker import FRAME

SMALL_CORPUS = 200_000  # A corpus of fewer bytes loads before the first picture.
HANDLERS = (
    GeneralHandler,
    RunHandler,
    PlaybackHandler,
    PickAndBanHandler,
    ContextHandler,
    ComparisonHandler,
    TypedTextHandler,
    VocabHandler,
    UnfilteredRunHandler,
    ExportHandler,
    PictureHandler,
    AutosaveHandler,
    LessonHandler,
    PagerHandler,
)


def _is_small(launch: Launch) -> bool:
    paths = [locate(source) for source in launch.selection.sources]
    return bool(paths) and all(map(os.path.isfile, paths)) and sum(map(os.path.getsize, paths)) < SMALL_CORPUS


def _first_tab(launch: Launch) -> str:
    if launch.paged:
        return PAGER
    if launch.selection or launch.resume or launch.lesson:
        return "train"
    return "compare" if launch.tokenizers else "corpus"


class Controller:
    def __init__(self, launch: Launch, wake: Callable[[], Any]) -> None:
        recipe = Recipe() if launch.resume else launch.recipe
        scene = Scene(tab=_first_tab(launch), options=launch.selection.options, recipe=recipe, others=launch.opened)
        self.store = Store(scene, wake)
        self._launch = launch
        self._handlers = [kind(self.store, launch) for kind in HANDLERS]
        self._routes = {kind: method for handler in self._handlers for kind, method in handler.routes()}
        self._followed = self.store.scene

    def start(self) -> None:
        """Do what the command line asks."""
        if self._launch.paged:
            return
        if self._launch.selection or self._launch.resume:
            self._handle(LaunchRequest(self._launch))
            # A small corpus is then in the very first picture, which spares drawing the screen twice.
            self.store.worker.wait((6 if _is_small(self._launch) else 2) * FRAME)
        if self._launch.lesson:
            self._handle(LessonRequest(self._launch.lesson))
        self.receive(NamedTokenizersRequest(self._launch.tokenizers))
        self.serve()

    def receive(self, request: Request, reply: Reply | None = None) -> None:
        self.store.post(partial(self._handle_and_reply, request, reply) if reply else request)

    def serve(self) -> None:
        """Empty the inbox, in order."""
        while self.store.inbox:
            item = self.store.inbox.popleft()
            try:
                if isinstance(item, Request):
                    self._handle(item)
                else:
                    item()
            except (TokuiError, OSError) as error:
                self.store.say(explain(error))
            self._let_handlers_follow()

    def _handle(self, request: Request) -> None:
        method = next(self._routes[kind] for kind in type(request).__mro__ if kind in self._routes)
        method(request)

    def _handle_and_reply(self, request: Request, reply: Reply) -> None:
        try:
            self._handle(request)
        except TokuiError as refusal:
            reply(refusal)
        else:
            reply(None)

    def _let_handlers_follow(self) -> None:
        before = self._followed
        if self.store.scene is not before:
            for handler in self._handlers:
                handler.scene_changed(before)
            self._followed = self.store.scene
