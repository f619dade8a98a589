"""The text of all shares as one, and where it is cut into train and val."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import accumulate, groupby
from operator import attrgetter
from typing import Any, NamedTuple

from tokui.core.errors import TokuiError
from tokui.core.journal import Journal
from tokui.core.messages import sentences, tr
from tokui.core.parallel import Workers, in_order
from tokui.core.progress import Monitor, Stage
from tokui.corpus.dividing import InputShare, read_share, total_report
from tokui.corpus.parsing.shares import Advance
from tokui.corpus.reading import read_corpus
from tokui.corpus.report import Report
from tokui.corpus.selection import Selection
from tokui.corpus.spool import END
from tokui.tasks.prepare.gathering import TEXT, Content, Gathering, Kept, Section, gather
from tokui.tasks.prepare.tape import Tape
from tokui.tasks.spreading import needs_one_stream
from tokui.tokenizer.chat.losses import Losses, Piece


class Stretch(NamedTuple):
    """A range of the tape's bytes, all for one of the two files."""

    is_val: bool
    content: Content
    start: int
    end: int


class _Task(NamedTuple):
    number: int
    share: InputShare
    bytes_before: int
    """Of the same source."""


def _name(number: int) -> str:
    return f"text-{number}"


def _gather_share(gathering: Gathering, journal: Journal, task: _Task, advance: Advance = lambda _: None) -> Any:
    report, source = Report(), task.share.source
    documents = ((source, document) for document in read_share(task.share, gathering.reading, report, advance))
    return journal.once(_name(task.number), partial(gather, gathering, documents, report, task.bytes_before))


def _tasks(shares: list[InputShare]) -> Iterator[_Task]:
    for _, own in groupby(enumerate(shares), lambda pair: pair[1].source):
        before = 0
        for number, share in own:
            yield _Task(number, share, before)
            before += share.size


def _gather_shares(
    gathering: Gathering, shares: list[InputShare], journal: Journal, monitor: Monitor, workers: Workers
) -> Iterator[Kept]:
    """Threads would only slow the parsing down. Here, progress is also known within a share."""
    ends = list(accumulate(map(attrgetter("size"), shares)))
    done, total = 0, None if any(file.size is None for share in shares for file in share.files) else ends[-1]

    def advance(size: int) -> None:
        nonlocal done
        done += size
        monitor.report(Stage.READING, done, total)

    work = partial(_gather_share, gathering, journal)
    here = (work(task, advance) for task in _tasks(shares))
    for end, kept in zip(ends, in_order(work, _tasks(shares), workers) if workers.executor else here, strict=True):
        advance(end - done)
        yield Kept(*kept)


class Gathered:
    def __init__(self, parts: Iterable[Kept], journal: Journal) -> None:
        self._sections: list[Section] = []
        self._breaks = array("q")
        """Where in the stream another source starts, or another document."""
        self.distinct: set[str] = set()
        self.losses, self.chats = Losses(), 0
        self.reports: list[Report] = []
        paths, starts = [], [0]
        for number, kept in enumerate(parts):
            self._add(kept, starts[-1])
            paths.append(str(journal.folder_of(_name(number)) / TEXT))
            starts.append(self.size)
        self.tape = Tape(paths, starts)
        self.characters = sum(section.characters for section in self._sections)
        firsts = [next(own) for _, own in groupby(self._sections, attrgetter("source"))]
        self._source_starts = [(first.start, first.source) for first in firsts]
        new_streams = (first.start for first in firsts if first.content is Content.PLAIN)
        self._breaks = array("q", sorted({*self._breaks, *new_streams}))

    def _add(self, kept: Kept, before: int) -> None:
        for source, content, start, end, *counts in kept.sections:
            self._sections.append(Section(source, Content(content), before + start, before + end, *counts))
        self._breaks.extend(before + place for place in kept.breaks)
        self.distinct.update(kept.distinct)
        self.chats += kept.chats
        self.losses.update({Piece(name): characters for name, characters in kept.losses.items()})
        self.reports.append(Report.restored(kept.report))

    @property
    def size(self) -> int:
        return self._sections[-1].end if self._sections else 0

    def source_at(self, place: int) -> int:
        return self._source_starts[bisect_right(self._source_starts, place, key=lambda pair: pair[0]) - 1][1]

    def breaks_in(self, start: int, end: int) -> tuple[int, ...]:
        return tuple(self._breaks[bisect_left(self._breaks, start) : bisect_left(self._breaks, end)])

    def stretch_of(self, number: int, is_val: bool) -> Stretch:
        """The record or passage with that number."""
        for section in self._sections:
            if number < section.documents:
                break
            number -= section.documents
        documents = self.tape.read(section.start, section.end).split(END)
        start = section.start + sum(len(document) + len(END) for document in documents[:number])
        return Stretch(is_val, section.content, start, start + len(documents[number]) + len(END))

    def _train_bytes(self, section: Section, before: int, cut: int) -> int:
        """Plain text is cut at the exact character. A record goes to the side that holds its middle, but the first
        one is always for training, and the last for validation."""
        data = self.tape.read(section.start, section.end)
        if section.content is Content.PLAIN:
            return len(data.decode()[: cut - before].encode())
        size = 0
        for record in data.split(END)[:-1]:
            after = before + len(record.decode())
            if before > 0 and (after == self.characters or before + after >= 2 * cut):
                break
            size, before = size + len(record) + len(END), after
        return size

    def stretches(self, val_fraction: float) -> Iterator[Stretch]:
        cut, before = int(self.characters * (1 - val_fraction)), 0
        for section in self._sections:
            after = before + section.characters
            if val_fraction == 0 or after < cut:
                split = section.end
            elif before > cut:
                split = section.start
            else:
                split = section.start + self._train_bytes(section, before, cut)
            if section.start < split:
                yield Stretch(False, section.content, section.start, split)
            if split < section.end:
                yield Stretch(True, section.content, split, section.end)
            before = after


def gather_all(
    gathering: Gathering,
    selection: Selection,
    shares: list[InputShare],
    journal: Journal,
    monitor: Monitor,
    workers: Workers,
) -> tuple[Gathered, Report]:
    if needs_one_stream(selection):
        report = Report()
        documents = read_corpus(selection, report, monitor, workers, will_repeat=True)
        kept = Kept(*journal.once(_name(0), partial(gather, gathering, documents, report, 0)))
        gathered = Gathered([kept], journal)
        (report,) = gathered.reports
    else:
        gathered = Gathered(_gather_shares(gathering, shares, journal, monitor, workers), journal)
        report = total_report(selection, zip(shares, gathered.reports, strict=True))
    if not gathered.characters:
        raise TokuiError(sentences(tr("No record could be prepared."), *report.warnings[:1]))
    return gathered, report
