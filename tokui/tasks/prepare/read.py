"""The first step of `prepare` reads every shard of the corpus onto the tape, and joins what the shards found."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby, repeat
from typing import Any, NamedTuple

from tokui.core.errors import TokuiError
from tokui.core.i18n import sentences, tr
from tokui.core.progress import Monitor, Stage
from tokui.corpus.report import Report
from tokui.corpus.sampler import InPassages
from tokui.corpus.selection import Selection
from tokui.corpus.shards import InputShard, needs_one_stream, read_shard, shards_of, total_report, total_size
from tokui.corpus.splits import VALIDATION
from tokui.corpus.spool import END
from tokui.corpus.stream import read_corpus
from tokui.executor.run import Finished, Job, Shard, Workspace
from tokui.tasks.prepare.passages import LONGEST, PASSAGES
from tokui.tasks.prepare.split_by_position import Tails, stretches_of
from tokui.tasks.prepare.tape import Content, Section, Stretch, Tape
from tokui.tasks.prepare.tape_writer import FEW_FILES, TEXT, Count, ShardPlace, TapedShard, TapeSettings, write_tape
from tokui.tokenizer.chat_template.omissions import OmissionKind, Omissions


class TapeInput(NamedTuple):
    """The first input is all the sources. A second holds the validation splits of those that have one."""

    selection: Selection
    shards: list[InputShard]
    sources: list[int]
    """This is the place of each of its sources among all of them."""
    is_val: bool


def _in_passages(selection: Selection, shards: list[InputShard]) -> Selection:
    """A source's part of the sample is at least a few dozen passages, as far as the files' sizes tell."""
    options = selection.options
    if not options.thins:
        return selection
    sizes: Counter[int] = Counter()
    for shard in shards:
        sizes[shard.source] += shard.size
    parts = options.shares if options.mix else [1.0] * len(selection.sources)
    totals = [size / parts[source] for source, size in sizes.items() if size and options.mix and not options.upsample]
    total = min([*totals, options.sample or LONGEST * PASSAGES / min(parts)])
    least = tuple(min(int(total * part / PASSAGES), LONGEST) for part in parts)
    return selection.with_options(InPassages(**vars(options), passage_bytes=least))


def inputs_of(selection: Selection, monitor: Monitor) -> list[TapeInput]:
    shards, options = shards_of(selection, monitor), selection.options
    inputs = [TapeInput(_in_passages(selection, shards), shards, list(range(len(selection.sources))), is_val=False)]
    choices = {shard.source: shard.files[0].choice for shard in shards if options.dataset_split is None}
    with_val = [source for source, choice in choices.items() if choice and VALIDATION in choice.left]
    if with_val:
        whole = replace(options, dataset_split=VALIDATION, sample=None, mix=None, upsample=False)
        validation = replace(selection, sources=tuple(selection.sources[source] for source in with_val), options=whole)
        inputs.append(TapeInput(validation, shards_of(validation, monitor), with_val, is_val=True))
    return inputs


def _read_shard(settings: TapeSettings, placed: tuple[InputShard, ShardPlace], workspace: Workspace) -> TapedShard:
    (shard, place), report = placed, Report()
    documents = read_shard(shard, settings.reading, report, workspace.advance)
    return write_tape(settings, zip(repeat(shard.source), documents), report, place, workspace.folder)


def _shards(inputs: list[InputShard], name: str) -> Iterator[Shard[tuple[InputShard, ShardPlace]]]:
    for source, own in groupby(enumerate(inputs), lambda pair: pair[1].source):
        before = 0
        for number, shard in own:
            yield Shard(f"{name}-{number}", (shard, ShardPlace(source, before, shard.span is not None)), shard.size)
            before += shard.size


class TapedCorpus:
    """Holds the whole tape, with its sections and counts. Shards are added in order."""

    def __init__(self, settings: TapeSettings, sources: int) -> None:
        self._settings = settings
        self._sections: list[Section] = []
        self._paths: list[str] = []
        self._starts = [0]
        self._last_file = ""
        self.distinct: set[str] = set()
        self.losses = Omissions()
        self.counts: list[Counter[str]] = [Counter() for _ in range(sources)]

    def add(self, shard: TapedShard, path: str, tape_input: TapeInput, goes_on: bool) -> None:
        """Where it `goes_on`, the shard is a later span of the last one's file."""
        last, before = self._sections[-1] if self._sections else None, self.size
        is_sequel = goes_on and shard.edges[:1] == [self._last_file]
        for source, content, start, end, characters, documents, file, _ in shard.sections:
            source = tape_input.sources[source]
            if last and (last.source, last.is_val) == (source, tape_input.is_val):
                file = min(last.file + file - is_sequel, FEW_FILES + 1)
            if is_sequel and start == 0 and content == Content.LONG_FILE and not self._settings.in_passages:
                documents = 0
                self.counts[source][Count.FILES] -= 1
            place = before + start, before + end
            self._sections.append(
                Section(source, Content(content), *place, characters, documents, file, tape_input.is_val)
            )
        self._last_file = shard.edges[-1] if shard.edges else self._last_file
        self._paths.append(path)
        self._starts.append(self.size)
        self.distinct.update(shard.distinct)
        self.losses.update({OmissionKind(name): characters for name, characters in shard.losses.items()})
        for source, counts in shard.counts:
            self.counts[tape_input.sources[source]].update(counts)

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
        """One file alone is written as nanoGPT writes it: cut at the exact character, and with no end token."""
        is_alone = sum(section.documents for section in self._sections) == 1
        return is_alone and self._sections[0].content.is_plain

    @property
    def rendered_sources(self) -> frozenset[int]:
        """Return the sources whose text records went through a template already, so their special tokens are meant."""
        if choice := self._settings.options.special_text:
            return frozenset(range(len(self.counts)) if choice == "tokens" else ())
        votes = enumerate(self.counts)
        return frozenset(n for n, own in votes if 2 * own[Count.RENDERED] > own[Count.TEXTS] + own[Count.COMPLETIONS])

    def start_building_encoder(self, bytes_left: int) -> None:
        """Where the corpus starts with ordinary text, another core builds the fast encoder while the rest is read."""
        totals, tokenizer = self.totals, self._settings.ordinary
        if tokenizer and not (totals[Count.CHATS] or totals[Count.COMPLETIONS] or self.rendered_sources):
            tokenizer.expect(bytes_left)

    def stretches(self) -> list[Stretch]:
        """Cut the tape into train and val. Passages all go to train here, and are split once they are encoded."""
        fraction, sections = self._settings.options.val_fraction, self._sections
        tails = Tails(self.tape, fraction, self._settings.weight_of)
        if not fraction or self._settings.in_passages:
            return stretches_of(sections, {})
        if not self.is_one_file:
            return stretches_of(sections, tails.val_starts(sections))
        cut = tails.exact_place(sections)
        return stretches_of(sections, {own.start: max(cut, own.start) for own in sections if cut < own.end})

    def stretch_of(self, number: int) -> Stretch:
        """Find the record or passage with that number."""
        for section in self._sections:
            if number < section.documents:
                break
            number -= section.documents
        documents = self.tape.read(section.start, section.end).split(END)
        start = section.start + sum(len(document) + len(END) for document in documents[:number])
        return Stretch(section.is_val, section.source, section.content, start, start + len(documents[number]))


def _read_input(taped: TapedCorpus, settings: TapeSettings, tape_input: TapeInput, job: Job) -> Report:
    selection, name = tape_input.selection, "val-text" if tape_input.is_val else "text"
    settings = replace(settings, reading=replace(selection.options, upsample=settings.reading.upsample))

    def read_stream(_: None, workspace: Workspace) -> TapedShard:
        report = Report()
        documents = read_corpus(selection, report, job.monitor, job.workers, will_repeat=True)
        return write_tape(settings, documents, report, ShardPlace(), workspace.folder)

    def add(finished: Finished[Any], goes_on: bool) -> Report:
        shard = TapedShard(*finished.result)
        taped.add(shard, str(finished.folder / TEXT), tape_input, goes_on)
        return Report.restored(shard.report)

    if needs_one_stream(selection):
        (whole,) = job.without_cluster().run(read_stream, [Shard(f"{name}-0", None)])
        return add(whole, goes_on=False)
    inputs = tape_input.shards
    results = job.run(partial(_read_shard, settings), _shards(inputs, name), Stage.READING, total_size(inputs))
    reports = []
    for shard, finished in zip(inputs, results, strict=True):
        reports.append((shard, add(finished, shard.goes_on)))
        if len(reports) == 1 and not job.is_on_cluster:
            taped.start_building_encoder(total_size(inputs[1:]) or 0)
    return total_report(selection, reports)


def _why_empty(taped: TapedCorpus, report: Report) -> str:
    totals = taped.totals
    if totals[Count.SPOILED]:
        return tr(
            "The chat template has no place for the tool calls or other turns of these chats, or an answer is empty. "
            "Use a tokenizer whose template has."
        )
    if totals[Count.UNANSWERED] or totals[Count.REJECTED]:
        return tr("None has an answer that is to be learned.")
    return next(iter(report.warnings), "")


def read_to_tape(settings: TapeSettings, inputs: list[TapeInput], job: Job) -> tuple[TapedCorpus, Report]:
    taped = TapedCorpus(settings, len(inputs[0].sources))
    report, *others = (_read_input(taped, settings, one, job) for one in inputs)
    for other in others:
        report.add(other)
    if not taped.has_train:
        raise TokuiError(sentences(tr("No record could be prepared."), _why_empty(taped, report)).strip())
    return taped, report
