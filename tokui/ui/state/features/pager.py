"""Carry out the pager's moves in order, behind the screen, and count what it shows.

`tokui.tasks.view` is imported only once the pager is opened, which keeps the explorer's start quick.
"""

import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from threading import Event
from typing import TYPE_CHECKING, Any

from tokui.core.errors import Cancelled, TokuiError, explain
from tokui.core.i18n import on_lines, tr
from tokui.core.progress import Monitor, Progress
from tokui.core.redaction import masked
from tokui.tasks.launch import Launch
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.training.trainer import NO_CORPUS
from tokui.ui.state.features.general import CopyRequest
from tokui.ui.state.requests import Request
from tokui.ui.state.scene import PAGER, Paging, Scene
from tokui.ui.state.store import Handler, Store, handles
from tokui.ui.state.worker import FRAME, SLOW

if TYPE_CHECKING:
    from tokui.tasks.view.files import Files
    from tokui.tasks.view.pager import Pager
    from tokui.tasks.view.reader import Reader
    from tokui.tasks.view.rows import Shape


class PagerRequest(Request):
    """Page the run's corpus."""


class ShapeRequest(Request):
    shape: "Shape"


class MoveRequest(Request):
    move: "Callable[[Pager], Any]"


class FileRequest(Request):
    """Turn to a later file, or an earlier one."""

    by: int


class IdsRequest(Request):
    """Show the ids, or hide them."""


class SideBySideRequest(Request):
    shown: bool


class PagerTokenizerRequest(Request):
    """Open a tokenizer, and show it in place of the present one, or beside it."""

    name: str
    is_beside: bool


class BackRequest(Request):
    """Stop a slow move, or else drop the selection and the marks, or else return to the run."""


class PagerHandler(Handler):
    def __init__(self, store: Store, launch: Launch) -> None:
        super().__init__(store, launch)
        self._files: Files | None = None
        self._corpus: object = None
        self._shape: Shape | None = None
        self._waiting: deque[MoveRequest | FileRequest] = deque()
        self._stop: Event | None = None
        """There is one while a page is being made."""
        self._is_stale = self._has_grown = False
        self._counted: dict[str, object] = {}
        """Each task that counts has a name, and this has what it was last started for."""
        if launch.paged:
            self._open(launch.paged, Paging())

    @property
    def _paging(self) -> Paging:
        return self.scene.paging or Paging()

    def _change(self, **changes: Any) -> None:
        self.store.change(paging=replace(self._paging, **changes))

    def _open(self, files: Any, paging: Paging) -> None:
        from tokui.tasks.view.files import Files

        if self._files:
            self._files.close()
        self._files = Files(files, self.launch.selection.options, self._grew)
        self.store.change(paging=replace(paging, name=self._files.name, files=self._files.count))

    def _tokenizers(self) -> list[Tokenizer]:
        tokenizers, first = self.scene.tokenizers, self.scene.tokenizer
        if first is None:
            return []
        if not self._paging.is_side_by_side or len(tokenizers) < 2:
            return [first]
        return [first, tokenizers[(tokenizers.index(first) + 1) % len(tokenizers)]]

    def scene_changed(self, before: Scene) -> None:
        scene = self.scene
        if self._files and scene.has_new_corpus(before):
            self._files.close()
            self._files = self._corpus = None
            self.store.change(paging=None)
        if scene.tab == PAGER and (before.tab, before.tokenizers, before.active) != (
            PAGER,
            scene.tokenizers,
            scene.active,
        ):
            self._refresh()
        elif scene.tab != PAGER and before.tab == PAGER:
            for name in self._counted:
                self.store.background.cancel(name)
            self._counted.clear()

    @handles(PagerRequest)
    def page_corpus(self, request: PagerRequest) -> None:
        self.scene.require_rest()
        if self.scene.bookmark:
            raise TokuiError(tr("Leave the lesson first: press F9."))
        if (corpus := self.scene.require_run().corpus) is None:
            raise TokuiError(tr(NO_CORPUS))
        self.store.pause()
        if corpus is not self._corpus:
            self._corpus = corpus
            self._open([corpus], Paging())
        self._change(came_from=self.scene.tab)
        self.store.change(tab=PAGER)

    @handles(ShapeRequest)
    def reshape(self, request: ShapeRequest) -> None:
        if request.shape != self._shape:
            self._shape = request.shape
            self._refresh()

    @handles(MoveRequest)
    def move(self, request: MoveRequest) -> None:
        self._waiting.append(request)
        self._refresh()

    @handles(FileRequest)
    def turn(self, request: FileRequest) -> None:
        self._waiting.append(request)
        self._refresh()

    @handles(IdsRequest)
    def flip_ids(self, request: IdsRequest) -> None:
        self._change(shows_ids=not self._paging.shows_ids)
        self._refresh()

    @handles(SideBySideRequest)
    def show_side_by_side(self, request: SideBySideRequest) -> None:
        self._change(is_side_by_side=request.shown)
        self._refresh()

    @handles(PagerTokenizerRequest)
    def add_tokenizer(self, request: PagerTokenizerRequest) -> None:
        from tokui.formats.load import open_tokenizer

        def arrive(tokenizer: Tokenizer) -> None:
            others, active = list(self.scene.others), self.scene.tokenizer
            others.insert(others.index(active) + 1 if active in others else 0, tokenizer)
            self.store.change(others=tuple(others), active=self.scene.active if request.is_beside else tokenizer)
            self._change(is_side_by_side=request.is_beside or self._paging.is_side_by_side, remark="")
            if tokenizer.warnings:
                self.store.say(on_lines(tokenizer.warnings), seconds=10)

        def failed(error: BaseException) -> None:
            self._change(remark="")
            self.store.fail(error)

        self._change(remark=tr("Opening {name}", name=masked(request.name)))
        self.store.background.start("pager.open", lambda _: open_tokenizer(request.name), arrive, failed)

    @handles(BackRequest)
    def back(self, request: BackRequest) -> None:
        paging, page = self._paging, self._paging.page
        if self._stop and self.scene.progress:
            self._stop.set()
            self._waiting.clear()
        elif paging.came_from and not (page and (page.selected or page.matched)):
            self.store.change(tab=paging.came_from)
        else:
            self.move(MoveRequest(lambda pager: pager.clear()))

    def _grew(self) -> None:
        """The thread that copies calls this for every block, which would be far too many pictures."""

        def show() -> None:
            self._has_grown = False
            self._refresh()

        if not self._has_grown:
            self._has_grown = True
            self.store.post(partial(self.store.after, "pager.grew", 2 * FRAME, show))

    def _refresh(self) -> None:
        """Make the moves that wait, and then one page. Only one thread does so at a time."""
        self._is_stale = self._stop is not None
        if self._stop or self._files is None or self._shape is None or self.scene.tab != PAGER:
            return
        self._stop = Event()
        moves, self._waiting = self._waiting, deque()
        monitor = Monitor(partial(self._report, [time.monotonic() + SLOW]), self._stop)
        get_pager = partial(self._files.pager, self._tokenizers(), self._shape, self._paging.shows_ids)
        work = partial(self._work, self._files, get_pager, moves, monitor)
        self.store.background.start("pager", lambda _: work(), self._arrive, self._fail)

    def _report(self, due: list[float], progress: Progress) -> None:
        if time.monotonic() > due[0]:
            due[0] = time.monotonic() + FRAME
            self.store.post(partial(self.store.change, progress=progress))

    def _work(
        self,
        files: "Files",
        get_pager: "Callable[..., Pager]",
        moves: deque[MoveRequest | FileRequest],
        monitor: Monitor,
    ) -> dict[str, Any]:
        """Return the changes to `Scene.paging`. A move that fails or is stopped leaves the page where it was."""
        changes: dict[str, Any] = {"remark": ""} if moves else {}
        for request in moves:
            try:
                monitor.check()
                if isinstance(request, FileRequest):
                    files.turn(request.by)
                outcome = request.move(get_pager(monitor)) if isinstance(request, MoveRequest) else None
            except (TokuiError, OSError, Cancelled) as error:
                outcome = _words_for(error)
            if isinstance(outcome, tuple):
                self.store.post(CopyRequest(*outcome))
            changes["remark"] = outcome if isinstance(outcome, str) else ""
        if monitor.cancel:
            monitor.cancel.clear()
        try:
            changes |= {"page": get_pager(monitor).page(), "problem": ""}
        except (TokuiError, OSError, Cancelled) as error:
            changes |= {"page": None, "problem": _words_for(error)}
        return changes | {"name": files.name, "file": files.number}

    def _settle(self) -> None:
        self._stop = None
        if self.store.worker.idle:
            self.store.change(progress=None)
        if self._is_stale:
            self._refresh()

    def _fail(self, error: BaseException) -> None:
        self.store.fail(error)
        self._settle()

    def _arrive(self, changes: dict[str, Any]) -> None:
        from tokui.tasks.view.sources import TextSource

        self._change(**changes)
        self._settle()
        if (page := self._paging.page) is None or self.scene.tab != PAGER:
            return
        look_ahead = partial(self.store.background.start, "pager.ahead", page.lay_out_next, lambda _: None)
        self.store.after("pager.ahead", FRAME / 2, look_ahead)  # By then this page has been drawn.
        source = page.source
        if source.problem and self._is_new("pager.problem", source):
            self.store.fail(source.problem)
        elif source.warnings and self._is_new("pager.problem", source):
            self.store.say(on_lines(source.warnings[:2]), seconds=10)
        if len(page.layout.readers) < 2 and self._counted.pop("pager.totals.1", None):
            self.store.background.cancel("pager.totals.1")
        if page.lacks_numbers and isinstance(source, TextSource):
            self._start("pager.lines", (source, source.size), source.count_lines)
        for side, reader in enumerate(page.layout.readers):
            if not reader.knows_merges or (page.is_complete and reader.totals.share < 1):
                self._start(f"pager.totals.{side}", (reader, page.is_complete), partial(self._count, reader))

    def _is_new(self, name: str, subject: object) -> bool:
        is_new, self._counted[name] = self._counted.get(name) != subject, subject
        return is_new

    def _start(self, name: str, subject: object, work: Callable[[Monitor], None]) -> None:
        if self._is_new(name, subject):
            self.store.background.start(name, work, lambda _: self._refresh())

    def _count(self, reader: "Reader", monitor: Monitor) -> None:
        """An estimate is shown ever more rarely, so that a long count sends next to nothing."""
        from tokui.tasks.view.totals import running_totals

        if not reader.knows_merges:
            with suppress(KeyError):
                reader.tokenizer.vocabulary.parts(max(reader.tokenizer.vocabulary.listed.entries, default=0))
            reader.knows_merges = True
        began, due = time.monotonic(), SLOW
        self.store.post(self._refresh)
        if reader.source.complete.is_set():
            for totals in running_totals(reader.source, reader.tokenizer, monitor):
                reader.totals = totals
                if time.monotonic() > began + due:
                    due *= 4
                    self.store.post(self._refresh)


def _words_for(error: BaseException) -> str:
    return tr("Stopped.") if isinstance(error, Cancelled) else explain(error)
