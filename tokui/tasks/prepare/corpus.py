"""The first pass over all shares, and their text as one."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import accumulate, groupby
from typing import Any, NamedTuple

from tokui.core.errors import TokuiError
from tokui.core.i18n import sentences, tr
from tokui.core.parallel import Workers, in_order
from tokui.core.progress import Monitor, Stage
from tokui.corpus.reader import read_corpus
from tokui.corpus.readers.file import Advance
from tokui.corpus.report import Report
from tokui.corpus.sampler import InPassages
from tokui.corpus.selection import Selection
from tokui.corpus.shards import InputShare, read_share, shares_of, total_report
from tokui.corpus.splits import VALIDATION
from tokui.corpus.spool import END
from tokui.executor.checkpoint import Journal
from tokui.tasks.prepare.first_pass import FEW_FILES, LONGEST, PASSAGES, TEXT, Count, Gathering, Kept, Place, gather
from tokui.tasks.prepare.tape import Content, Section, Stretch, Tape
from tokui.tasks.prepare.validation import Tails, stretches_of
from tokui.tasks.spreading import needs_one_stream
from tokui.tokenizer.chat_template.omissions import Losses, Piece


class Reading(NamedTuple):
    """All the sources, or the validation splits of those that have one."""

    selection: Selection
    shares: list[InputShare]
    sources: list[int]
    """The place of each among all the sources."""
    is_val: bool


def _in_passages(selection: Selection, shares: list[InputShare]) -> Selection:
    """A source's part of the sample is at least a few dozen passages, as far as the files' sizes tell."""
    options = selection.options
    if not options.thins:
        return selection
    sizes: Counter[int] = Counter()
    for share in shares:
        sizes[share.source] += share.size
    parts = options.shares if options.mix else [1.0] * len(selection.sources)
    totals = [size / parts[source] for source, size in sizes.items() if size and options.mix and not options.upsample]
    total = min([*totals, options.sample or LONGEST * PASSAGES / min(parts)])
    least = tuple(min(int(total * part / PASSAGES), LONGEST) for part in parts)
    return selection.with_options(InPassages(**vars(options), passage_bytes=least))


def readings_of(selection: Selection, monitor: Monitor) -> list[Reading]:
    shares, options = shares_of(selection, monitor), selection.options
    readings = [Reading(_in_passages(selection, shares), shares, list(range(len(selection.sources))), is_val=False)]
    choices = {share.source: share.files[0].choice for share in shares if options.dataset_split is None}
    with_val = [source for source, choice in choices.items() if choice and VALIDATION in choice.left]
    if with_val:
        whole = replace(options, dataset_split=VALIDATION, sample=None, mix=None, upsample=False)
        validation = replace(selection, sources=tuple(selection.sources[source] for source in with_val), options=whole)
        readings.append(Reading(validation, shares_of(validation, monitor), with_val, is_val=True))
    return readings


class _Task(NamedTuple):
    name: str
    share: InputShare
    place: Place


def _gather_share(gathering: Gathering, journal: Journal, task: _Task, advance: Advance = lambda _: None) -> Any:
    report, source = Report(), task.share.source
    documents = ((source, document) for document in read_share(task.share, gathering.reading, report, advance))
    return journal.once(task.name, partial(gather, gathering, documents, report, task.place))


def _tasks(shares: list[InputShare], name: str) -> Iterator[_Task]:
    for source, own in groupby(enumerate(shares), lambda pair: pair[1].source):
        before = 0
        for number, share in own:
            yield _Task(f"{name}-{number}", share, Place(source, before, share.span is not None))
            before += share.size


def _gather_shares(
    gathering: Gathering, tasks: list[_Task], journal: Journal, monitor: Monitor, workers: Workers
) -> Iterator[Kept]:
    """Threads would only slow the parsing down. Here, progress is also known within a share."""
    ends = list(accumulate(task.share.size for task in tasks))
    done, total = 0, None if any(file.size is None for task in tasks for file in task.share.files) else ends[-1]

    def advance(size: int) -> None:
        nonlocal done
        done += size
        monitor.report(Stage.READING, done, total)

    work = partial(_gather_share, gathering, journal)
    here = (work(task, advance) for task in tasks)
    for end, kept in zip(ends, in_order(work, tasks, workers) if workers.executor else here, strict=True):
        advance(end - done)
        yield Kept(*kept)


class Gathered:
    def __init__(self, gathering: Gathering, sources: int) -> None:
        self._gathering = gathering
        self._sections: list[Section] = []
        self._paths: list[str] = []
        self._starts = [0]
        self._last_file = ""
        self.distinct: set[str] = set()
        self.losses = Losses()
        self.counts: list[Counter[str]] = [Counter() for _ in range(sources)]

    def add(self, kept: Kept, path: str, reading: Reading, goes_on: bool) -> None:
        """Where it `goes_on`, the share is a later span of the last one's file."""
        last, before = self._sections[-1] if self._sections else None, self.size
        is_sequel = goes_on and kept.edges[:1] == [self._last_file]
        for source, content, start, end, characters, documents, file, _ in kept.sections:
            source = reading.sources[source]
            if last and (last.source, last.is_val) == (source, reading.is_val):
                file = min(last.file + file - is_sequel, FEW_FILES + 1)
            if is_sequel and start == 0 and content == Content.LONG_FILE and not self._gathering.in_passages:
                documents = 0
                self.counts[source][Count.FILES] -= 1
            place = before + start, before + end
            self._sections.append(
                Section(source, Content(content), *place, characters, documents, file, reading.is_val)
            )
        self._last_file = kept.edges[-1] if kept.edges else self._last_file
        self._paths.append(path)
        self._starts.append(self.size)
        self.distinct.update(kept.distinct)
        self.losses.update({Piece(name): characters for name, characters in kept.losses.items()})
        for source, counts in kept.counts:
            self.counts[reading.sources[source]].update(counts)

    @property
    def tape(self) -> Tape:
        return Tape(self._paths, self._starts)

    @property
    def size(self) -> int:
        return self._sections[-1].end if self._sections else 0

    @property
    def totals(self) -> Counter[str]:
        return sum(self.counts, Counter())

    @property
    def has_train(self) -> bool:
        return bool(self._sections) and not self._sections[0].is_val

    @property
    def is_one_file(self) -> bool:
        """Then it is written as nanoGPT writes it: cut at the exact character, and with no end token."""
        is_alone = sum(section.documents for section in self._sections) == 1
        return is_alone and self._sections[0].content.is_plain

    @property
    def rendered_sources(self) -> frozenset[int]:
        """Those whose text records were put through a template beforehand, so that their special tokens are meant."""
        if choice := self._gathering.options.special_text:
            return frozenset(range(len(self.counts)) if choice == "tokens" else ())
        votes = enumerate(self.counts)
        return frozenset(n for n, own in votes if 2 * own[Count.RENDERED] > own[Count.TEXTS] + own[Count.COMPLETIONS])

    def stretches(self) -> list[Stretch]:
        """Passages are split only once they are encoded."""
        fraction, sections = self._gathering.options.val_fraction, self._sections
        tails = Tails(self.tape, fraction, self._gathering.weight_of)
        if not fraction or self._gathering.in_passages:
            return stretches_of(sections, {})
        if not self.is_one_file:
            return stretches_of(sections, tails.val_starts(sections))
        cut = tails.exact_place(sections)
        return stretches_of(sections, {own.start: max(cut, own.start) for own in sections if cut < own.end})

    def stretch_of(self, number: int) -> Stretch:
        """The record or passage with that number."""
        for section in self._sections:
            if number < section.documents:
                break
            number -= section.documents
        documents = self.tape.read(section.start, section.end).split(END)
        start = section.start + sum(len(document) + len(END) for document in documents[:number])
        return Stretch(section.is_val, section.source, section.content, start, start + len(documents[number]))


def _gather_reading(
    gathered: Gathered, gathering: Gathering, reading: Reading, journal: Journal, monitor: Monitor, workers: Workers
) -> Report:
    selection, name = reading.selection, "val-text" if reading.is_val else "text"
    gathering = replace(gathering, reading=replace(selection.options, upsample=gathering.reading.upsample))
    if needs_one_stream(selection):
        report = Report()
        documents = read_corpus(selection, report, monitor, workers, will_repeat=True)
        kept = Kept(*journal.once(f"{name}-0", partial(gather, gathering, documents, report, Place())))
        gathered.add(kept, str(journal.folder_of(f"{name}-0") / TEXT), reading, goes_on=False)
        return Report.restored(kept.report)
    tasks, reports = list(_tasks(reading.shares, name)), []
    for task, kept in zip(tasks, _gather_shares(gathering, tasks, journal, monitor, workers), strict=True):
        gathered.add(kept, str(journal.folder_of(task.name) / TEXT), reading, task.share.goes_on)
        reports.append((task.share, Report.restored(kept.report)))
    return total_report(selection, reports)


def _why_empty(gathered: Gathered, report: Report) -> str:
    totals = gathered.totals
    if totals[Count.SPOILED]:
        return tr(
            "The chat template has no place for the tool calls or other turns of these chats, or an answer is empty. "
            "Use a tokenizer whose template has."
        )
    if totals[Count.UNANSWERED] or totals[Count.REJECTED]:
        return tr("None has an answer that is to be learned.")
    return next(iter(report.warnings), "")


def gather_all(
    gathering: Gathering, readings: list[Reading], journal: Journal, monitor: Monitor, workers: Workers
) -> tuple[Gathered, Report]:
    gathered = Gathered(gathering, len(readings[0].sources))
    report, *others = (_gather_reading(gathered, gathering, one, journal, monitor, workers) for one in readings)
    for other in others:
        report.add(other)
    if not gathered.has_train:
        raise TokuiError(sentences(tr("No record could be prepared."), _why_empty(gathered, report)).strip())
    return gathered, report
