"""The files that `tokui view` was given, of which one is open in a pager."""

from collections.abc import Callable, Sequence

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.progress import Monitor
from tokui.corpus.loader import Corpus
from tokui.corpus.options import ReadOptions
from tokui.corpus.sources.files import File
from tokui.tasks.view.opening import Opened, open_source
from tokui.tasks.view.pager import Pager
from tokui.tasks.view.rows import Shape
from tokui.tokenizer.tokenizer import Tokenizer


class Files:
    def __init__(self, files: Sequence[File | Corpus], options: ReadOptions, grew: Callable[[], None]) -> None:
        """Another thread calls `grew` as more of a file comes."""
        self._files, self._options, self._grew = files, options, grew
        self.number, self.count = 0, len(files)
        self._open: dict[int, tuple[Opened, Pager]] = {}

    @property
    def name(self) -> str:
        file = self._files[self.number]
        return file.origin.name if isinstance(file, Corpus) else file.name

    def pager(self, tokenizers: Sequence[Tokenizer], shape: Shape, shows_ids: bool, monitor: Monitor) -> Pager:
        """Ids are shown with the tokenizer that made them, whichever are asked for."""
        if self.number not in self._open:
            opened = open_source(self._files[self.number], self._options, next(iter(tokenizers), None), self._grew)
            own = opened.source.own_tokenizer
            self._open[self.number] = opened, Pager(opened.source, [own] if own else tokenizers, shape, shows_ids)
        pager = self._open[self.number][1]
        own = pager.source.own_tokenizer
        pager.monitor = monitor
        pager.arrange([own] if own else list(tokenizers), shape, shows_ids)
        return pager

    def turn(self, by: int) -> None:
        """A copy is dropped when its file is left, unless that is a pipe, which cannot be read again."""
        if not 0 <= self.number + by < self.count:
            raise TokuiError(tr("This is the last file.") if by > 0 else tr("This is the first file."))
        file = self._files[self.number]
        if isinstance(file, File) and file.size is not None and self.number in self._open:
            self._open.pop(self.number)[0].close()
        self.number += by

    def close(self) -> None:
        for opened, _ in list(self._open.values()):
            opened.close()
