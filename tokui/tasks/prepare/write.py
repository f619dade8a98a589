"""The last step of `prepare` leads the ids to the files of train and val: as they come, or repeated and shuffled."""

import shutil
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from pathlib import Path

import numpy as np

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.progress import Monitor, Stage
from tokui.core.text import size_text
from tokui.corpus.report import Report
from tokui.corpus.upsampler import times_for
from tokui.executor.run import Job
from tokui.formats.prepared import DTYPES
from tokui.tasks.prepare.blocks import Block, EncodedDocuments, Numbers
from tokui.tasks.prepare.layouts import LAYOUTS
from tokui.tasks.prepare.read import TapedCorpus
from tokui.tasks.prepare.shuffle import Shuffle
from tokui.tasks.prepare.split_by_lot import Drawn, SplitByLot
from tokui.tasks.prepare.tape import Stretch
from tokui.tasks.prepare.tape_writer import Count
from tokui.tasks.prepare.tokenize import CUT, DocumentEncoder, TextBatch, batches_of, tokenize_tape

SIDES = ("train", "val")


@dataclass
class SourceTokens:
    source: str
    train_tokens: int = 0
    val_tokens: int = 0
    times: float = 1.0
    """Its text is in train this many times."""

    def add(self, tokens: int, is_val: bool) -> None:
        if is_val:
            self.val_tokens += tokens
        else:
            self.train_tokens += tokens


class DataWriter:
    def __init__(self, stage: Path, taped: TapedCorpus, encoder: DocumentEncoder, report: Report) -> None:
        self._stage, self._taped, self._encoder, self._report = stage, taped, encoder, report
        self._options, self._reading = encoder.settings.options, encoder.settings.reading
        self.sides = [LAYOUTS[self._options.layout](stage, side, encoder.dtype, self._options) for side in SIDES]
        self.sources = [SourceTokens(contribution.source) for contribution in report.contributions]
        self.counts: Counter[str] = Counter()
        """This counts what `--max-length` did."""
        self.firsts: dict[bool, TextBatch] = {}
        """The final check encodes the text that each side starts with again. The key says whether it is val."""

    def write(self, job: Job) -> None:
        stretches, totals = self._taped.stretches(), self._taped.totals
        # Labels need offsets, which only the reference gives.
        if not (job.is_on_cluster or (self._options.has_labels and totals[Count.CHATS] + totals[Count.COMPLETIONS])):
            self._encoder.expect(self._taped.size, totals[Count.TEMPLATED] > totals[Count.TEXTS] + totals[Count.FILES])
        blocks = tokenize_tape(self._taped.tape, stretches, self._encoder, self.counts, job)
        if self._encoder.settings.in_passages:
            by_source: list[list[Block]] = [[] for _ in self.sources]
            own_val: list[Block] = []
            for is_val, block in blocks:
                (own_val if is_val else by_source[block.source]).append(block)
            self._write_split(SplitByLot(by_source, own_val, self._options, self._reading), job)
        else:
            self._write_as_they_come(blocks, stretches)
        for side in self.sides:
            side.finish()
            self.counts[CUT] += side.continued
        if not self.sides[0].tokens:
            raise TokuiError(tr("No document for train has anything to learn within --max-length. Raise it."))

    def _note_first(self, stretches: list[Stretch], is_val: bool) -> None:
        self.firsts[is_val] = next(batches_of(self._taped.tape, stretches, self._encoder))

    def _write_as_they_come(self, blocks: Iterable[tuple[bool, Block]], stretches: list[Stretch]) -> None:
        for is_val, block in blocks:
            self.sources[block.source].add(block.tokens, is_val)
            self.sides[is_val].add(block.read())
        for is_val, own in groupby(stretches, attrgetter("is_val")):
            self._note_first(list(own), is_val)

    def _times(self, split: SplitByLot) -> list[float]:
        """Work out how often each source is repeated. The mix is one of bytes, and holds for what val has left."""
        if not self._reading.upsample:
            return [1.0] * len(self.sources)
        figures = zip(self._report.contributions, split.train_tokens, split.tokens, strict=True)
        sizes = [contribution.bytes * train / max(1, whole) for contribution, train, whole in figures]
        return times_for(sizes, self._reading, self._report)

    def _refuse_if_no_room(self, size: float) -> None:
        if size > (free := shutil.disk_usage(self._stage).free):
            message = tr(
                "With its repeats the data needs {size}, and {free} is free. Change --mix, or use --sample.",
                size=size_text(round(size)),
                free=size_text(free),
            )
            raise TokuiError(message)

    def _counted(self, drawn: Iterable[Drawn], is_val: bool, tokens: float, monitor: Monitor) -> Iterator[Drawn]:
        done = 0
        for some in drawn:
            self.sources[some.block.source].add(some.tokens, is_val)
            done += some.tokens
            monitor.report(Stage.ARRANGING, done, max(done, round(tokens)))
            yield some

    def _write_split(self, split: SplitByLot, job: Job) -> None:
        times, width = self._times(split), np.dtype(DTYPES[self._encoder.dtype]).itemsize
        once = np.array(split.train_tokens)
        train, val = once * np.array(times), np.array(split.tokens) - once
        if self._reading.upsample:
            self._refuse_if_no_room(train.sum() * width)
        for is_val, drawn, tokens in ((False, split.train(times), train), (True, split.val(), val)):
            drawn = self._counted(drawn, is_val, tokens.sum(), job.monitor)
            ordered: Iterable[tuple[EncodedDocuments, Numbers]] = ((some.read(), some.numbers) for some in drawn)
            if self._options.shuffle:
                piles = Shuffle(SIDES[is_val], self._reading.seed, width, job).of(drawn)
                ordered = ((pile.documents, pile.numbers) for pile in piles)
            for documents, numbers in ordered:
                job.monitor.check()
                if is_val not in self.firsts:
                    self._note_first([self._taped.stretch_of(int(numbers[0]))], is_val)
                self.sides[is_val].add(documents)
        for source, tokens in zip(self.sources, split.train_tokens, strict=True):
            source.times = source.train_tokens / tokens if tokens else 1.0
