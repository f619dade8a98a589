"""Lay the sections of a source out in rows of the screen, for one tokenizer or for two side by side."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from tokui.core.progress import Monitor
from tokui.core.text import CLOSING, INSIDE, colour_index
from tokui.tasks.view.reader import Reader, Recent, Section, sections_from
from tokui.tasks.view.search import unshared
from tokui.tasks.view.sources import Source
from tokui.tasks.view.texts import Place, PlacedToken
from tokui.tasks.view.totals import LONG_LINE
from tokui.tokenizer.labels import LONGEST, Label, Part, label_tokens
from tokui.tokenizer.vocab import Token

COUNT_WIDTH = 4
_UP_TO_A_LINE_END = re.compile(rb"[^\n]{1,%d}[\x80-\xbf]{0,3}\n?|\n" % (LONGEST - 4))


class Shape(NamedTuple):
    width: int
    height: int
    """This counts the lines of the screen. With ids, a row takes two."""
    measure: Callable[[str], int]
    """This gives the width of a text in cells."""
    colours: int
    gap: int = 0
    """This many cells part the tokens, where colours cannot."""


class Fragment(NamedTuple):
    """This is as much of a token as lies in one row."""

    token: PlacedToken
    parts: tuple[Part, ...]
    width: int
    """This takes in the id below it, and the gap after it."""
    colour: int
    shade: int
    """This alternates, for tokens that are drawn in grey."""
    number: str
    """This is the id, if it is shown here."""
    is_unshared: bool


class Column(NamedTuple):
    """This is one tokenizer's side of a row."""

    fragments: Sequence[Fragment] = ()
    opens: Place | None = None
    """A line, or for a heading the record, starts in this row and at this place."""
    tokens: int | None = None
    """What it opens has this many tokens. That is not known here if it is very long."""


class Row(NamedTuple):
    line: int | None
    """The lines of each section count from 0. A record's heading has none."""
    columns: tuple[Column, ...]


class Spot(NamedTuple):
    section: Section
    row: int


class _Slice(NamedTuple):
    """This is as much of a token as lies in one line and one label."""

    token: PlacedToken
    is_first: bool
    is_unshared: bool
    colour: int
    shade: int
    data: bytes


def number_width(source: Source) -> int:
    """The lines may not have been counted yet, so the size says how wide their numbers may be."""
    return 4 if source.has_records else max(3, len(str(source.size if source.has_only_ids else source.size // 2)))


class Layout:
    def __init__(self, readers: Sequence[Reader], shape: Shape, shows_ids: bool) -> None:
        self.readers, self.shape, self.shows_ids = readers, shape, shows_ids
        self.number_width = number_width(readers[0].source)
        self.column_width = max(COUNT_WIDTH + 6, (shape.width - self.number_width) // len(readers))
        self.text_width = self.column_width - COUNT_WIDTH - 2
        self.height = max(1, shape.height // 2 if shows_ids else shape.height)
        self._sections: Recent[tuple[list[Row], dict[Place, Label]]] = Recent(64)

    def rows(self, section: Section, monitor: Monitor) -> list[Row]:
        return self._laid_out(section, monitor)[0]

    def label(self, place: Place, monitor: Monitor) -> Label:
        return self._laid_out(self.readers[0].section_of(place), monitor)[1].get(place, Label(()))

    def rows_from(self, spot: Spot, direction: int, monitor: Monitor) -> Iterator[tuple[Spot, Row]]:
        """The row at the spot comes first, if there is one."""
        for section in sections_from(self.readers, spot.section, direction):
            monitor.check()
            for number, row in list(enumerate(self.rows(section, monitor)))[::direction]:
                if section != spot.section or (number - spot.row) * direction >= 0:
                    yield Spot(section, number), row

    def spot_of(self, place: Place, monitor: Monitor) -> Spot:
        section = self.readers[0].section_of(place)
        rows = enumerate(self.rows(section, monitor))
        reaching = (number for number, row in rows if any(own.token.place >= place for own in row.columns[0].fragments))
        return Spot(section, next(reaching, 0))

    def _laid_out(self, section: Section, monitor: Monitor) -> tuple[list[Row], dict[Place, Label]]:
        return self._sections.get((section, self.readers[0].version(section)), lambda: self._lay_out(section, monitor))

    def _lay_out(self, section: Section, monitor: Monitor) -> tuple[list[Row], dict[Place, Label]]:
        tokens = [reader.tokens(section, monitor) for reader in self.readers]
        rows = [self._heading(section, monitor)] if self.readers[0].source.has_records and not section.number else []
        sides, labels = [], []
        for reader, own, others in zip(self.readers, tokens, reversed(tokens), strict=True):
            split = list(
                _split(own, unshared(own, others), self.shape.colours, at_line_ends=not reader.source.has_only_ids)
            )
            drawn = label_tokens([Token(0, part.data, 0, 0) for part in split], running_text=True)
            sides.append(list(self._lines(reader, section, list(zip(split, drawn, strict=True)), monitor)))
            labels.append(_whole_labels(split, drawn))
        for line, both in enumerate(zip_longest(*sides, fillvalue=())):
            rows += [Row(line, columns) for columns in zip_longest(*both, fillvalue=Column())]
        return rows, labels[0]

    def _heading(self, section: Section, monitor: Monitor) -> Row:
        columns = []
        for reader in self.readers:
            text = reader.text(section.record)
            count = len(text.starts(0, text.size, monitor)) if text.sections <= LONG_LINE**2 else None
            columns.append(Column((), Place(section.record), count))
        return Row(None, tuple(columns))

    def _lines(
        self, reader: Reader, section: Section, labelled: list[tuple[_Slice, Label]], monitor: Monitor
    ) -> Iterator[list[Column]]:
        text, (start, end) = reader.text(section.record), reader.bounds(section)
        starts = [start, *text.line_starts(start, end).tolist()]
        goes_on = start > 0 and not len(text.line_starts(start - 1, start))
        line: list[tuple[_Slice, Label]] = []
        number = 0
        for index, (part, label) in enumerate(labelled, 1):
            line.append((part, label))
            is_ended = b"\n" in part.data or part.token.ends_document
            if is_ended or index == len(labelled):
                first, *rest = map(Column, self._wrapped(line))
                if number or not goes_on:
                    opens = Place(section.record, starts[min(number, len(starts) - 1)])
                    count = sum(
                        own.is_first and own.token.place >= opens for own, _ in line if own.token.id is not None
                    )
                    more = 0 if is_ended else _count_to_line_end(reader, opens, end, monitor)
                    first = first._replace(opens=opens, tokens=None if more is None else count + more)
                yield [first, *rest]
                line, number = [], number + 1

    def _wrapped(self, line: list[tuple[_Slice, Label]]) -> list[list[Fragment]]:
        """A token goes to the next row whole, unless it is wider than a row. Closing punctuation takes one along."""
        measure, gap = self.shape.measure, max(self.shape.gap, self.shows_ids)
        rows: list[list[Fragment]] = [[]]
        used = 0
        for (token, is_first, is_unshared, colour, shade, _), label in line:
            number = str(token.id) if self.shows_ids and is_first and token.id is not None else ""
            drawn = label if label.text else Label((Part(INSIDE),))
            for parts in drawn.wrapped(self.text_width - gap, measure):
                width = max(measure("".join(part.text for part in parts)), len(number)) + gap
                if used + width > self.text_width and rows[-1]:
                    fits = len(rows[-1]) > 1 and rows[-1][-1].width + width <= self.text_width
                    rows.append([rows[-1].pop()] if fits and parts[0].text.startswith(tuple(CLOSING)) else [])
                    used = sum(fragment.width for fragment in rows[-1])
                rows[-1].append(Fragment(token, parts, width, colour, shade, number, is_unshared))
                used, number = used + width, ""
        return rows


def _split(
    tokens: list[PlacedToken], are_unshared: list[bool], colours: int, *, at_line_ends: bool
) -> Iterator[_Slice]:
    """Cut the tokens that hold a line end, or more than a label takes."""
    colour, shade = -1, 0
    for token, is_unshared in zip(tokens, are_unshared, strict=True):
        if token.id is not None:
            colour, shade = colour_index(token.id, colour, colours), 1 - shade
        must_cut = at_line_ends and (len(token.source) > LONGEST or b"\n" in token.source)
        for number, data in enumerate(_UP_TO_A_LINE_END.findall(token.source) if must_cut else [token.source]):
            yield _Slice(token, not number, is_unshared, colour, shade, data)


def _whole_labels(split: list[_Slice], labels: list[Label]) -> dict[Place, Label]:
    whole: dict[Place, Label] = {}
    for part, label in zip(split, labels, strict=True):
        if before := whole.get(part.token.place):
            characters, suspects = before.characters + label.characters, before.suspects + label.suspects
            label = Label(before.parts + label.parts, characters, suspects, before.is_cut or label.is_cut)
        whole[part.token.place] = label
    return whole


def _count_to_line_end(reader: Reader, line: Place, start: int, monitor: Monitor) -> int | None:
    """Count the rest of a line, unless it is so long that the totals have it."""
    text = reader.text(line.record)
    reach = min(text.size, line.offset + LONG_LINE * text.section_size)
    ends = text.line_starts(start, reach)
    if not len(ends) and reach < text.size:
        return None
    end = int(ends[0]) if len(ends) else reach
    return len(text.starts(start, end, monitor)) if start < end else 0
