"""Stream a selection's documents, each with the file that it is from."""

from collections.abc import Iterator

from tokui.core.parallel import Workers
from tokui.core.progress import Monitor, Stage
from tokui.corpus.documents import Sourced
from tokui.corpus.parsing.shares import stream_files
from tokui.corpus.reading import cleaned, for_filters, read_corpus
from tokui.corpus.report import Report
from tokui.corpus.selection import STANDARD_INPUT, Selection
from tokui.corpus.sources.files import files_of


class EachFile:
    """A sample or a mix is drawn from whole sources, so then those stand in for the files."""

    def __init__(self, selection: Selection, report: Report, monitor: Monitor, stage: Stage) -> None:
        self._selection, self._report, self._monitor, self._stage = selection.from_here(), report, monitor, stage
        self.names: dict[int, str] = {}
        """By the number that comes with each document. Once all is read: every file but those that were skipped."""

    def documents(self, workers: Workers) -> Iterator[Sourced]:
        selection, options = self._selection, self._selection.options
        if options.sample or options.mix:
            self.names = dict(enumerate(selection.names))
            return read_corpus(selection, self._report, self._monitor, workers, self._stage)
        if options.filters:
            return cleaned(self._parsed(for_filters(selection)), options, self._report, workers)
        return self._parsed(selection)

    def _parsed(self, selection: Selection) -> Iterator[Sourced]:
        options = selection.options
        files = [(source, file) for source in selection.sources for file in files_of(source, options, self._monitor)]
        sizes = [file.size for _, file in files]
        done, total = 0, None if None in sizes else sum(filter(None, sizes))

        def advance(size: int) -> None:
            nonlocal done
            done += size
            self._monitor.report(self._stage, done, total)

        for number, (source, file) in enumerate(files):
            has_text, skipped = False, self._report.skipped_files
            for document in stream_files([file], selection.options, self._report, advance):
                has_text = True
                yield number, document
            if has_text or self._report.skipped_files == skipped:
                self.names[number] = source if source == STANDARD_INPUT else file.name
