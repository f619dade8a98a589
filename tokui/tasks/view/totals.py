"""Go through a whole source once, to count its tokens and lines and to find the costliest."""

import heapq
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from tokui.core.progress import Monitor
from tokui.tasks.view.sources import Source
from tokui.tasks.view.texts import Place, Text
from tokui.tokenizer.tokenizer import Tokenizer

COSTLIEST = 100
LONG_LINE = 8  # A line of more sections than this is counted here, and not when it is shown.


class Cost(NamedTuple):
    tokens: int
    place: Place


class Totals(NamedTuple):
    share: float = 0.0
    """The figures are for this much of the source."""
    tokens: int = 0
    lines: int = 0
    costliest: tuple[Cost, ...] = ()
    """These are lines, or records where there are some. The costliest is first."""
    long_lines: Mapping[Place, int] = {}


class _Counted(NamedTuple):
    end: int
    tokens: int
    lines: int
    costliest: list[Cost]
    long_lines: dict[Place, int]


def _stretches(text: Text, monitor: Monitor) -> Iterator[_Counted]:
    """A line counts in the stretch where it ends."""
    line_start, carried = 0, 0
    for start, end in text.stretches(0, text.size):
        monitor.check()
        tokens, ends = text.starts(start, end, monitor), text.line_starts(start, end)
        passed = np.searchsorted(tokens, ends)
        if end >= text.size:  # The last line needs no line end.
            ends, passed = np.append(ends[ends < end], end), np.append(passed[ends < end], len(tokens))
        counts, starts = np.diff(passed, prepend=-carried), np.append(line_start, ends)
        places = starts.tolist()
        best = np.argsort(-counts, kind="stable")[:COSTLIEST].tolist()
        long = np.flatnonzero(np.diff(starts) > LONG_LINE * text.section_size).tolist()
        yield _Counted(
            end,
            len(tokens),
            len(ends),
            [Cost(int(counts[line]), Place(text.record, places[line])) for line in best],
            {Place(text.record, places[line]): int(counts[line]) for line in long},
        )
        line_start, carried = places[-1], len(tokens) - (int(passed[-1]) if len(ends) else -carried)


def _costliest(known: tuple[Cost, ...], more: list[Cost]) -> tuple[Cost, ...]:
    if len(known) == COSTLIEST and all(cost.tokens <= known[-1].tokens for cost in more):
        return known
    return tuple(heapq.nlargest(COSTLIEST, [*known, *more], key=lambda cost: cost.tokens))


def running_totals(source: Source, tokenizer: Tokenizer, monitor: Monitor) -> Iterator[Totals]:
    """The source must be complete. Only the last totals have a share of 1."""
    tokens = lines = 0
    costliest: tuple[Cost, ...] = ()
    long_lines: dict[Place, int] = {}
    for record in range(source.records):
        text, before = source.text(record, tokenizer), tokens
        for counted in _stretches(text, monitor):
            tokens, lines = tokens + counted.tokens, lines + counted.lines
            long_lines |= counted.long_lines
            if not source.has_records:
                costliest = _costliest(costliest, counted.costliest)
            if (share := (record + counted.end / text.size) / source.records) < 1:
                yield Totals(share, tokens, lines, costliest, long_lines)
        if source.has_records:
            costliest = _costliest(costliest, [Cost(tokens - before, Place(record))])
    yield Totals(1.0, tokens, lines, costliest, long_lines)
