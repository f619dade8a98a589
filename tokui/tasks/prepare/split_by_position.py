"""Split the tape into train and val by position. Where the corpus keeps its order, val is the end of each source."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from tokui.corpus.spool import END
from tokui.tasks.prepare.passages import WHOLE_FILE
from tokui.tasks.prepare.split_by_lot import FEW_SOURCES
from tokui.tasks.prepare.tape import Content, Section, Stretch, Tape
from tokui.tasks.prepare.tape_writer import FEW_FILES

SHORTEST_CUT = 256  # Characters. A shorter file stays whole, even if val then has nothing of its source.
NEAR = 1 << 15  # A better place is looked for within this many bytes of the exact one.
_BOUNDARIES = [re.compile(cut) for cut in (rb"\n[ \t]*\n(?=\S)", rb"\n[ \t]*\n(?=[ \t]*\S)", rb"\n(?=.)", rb"(?= )")]


class _Document(NamedTuple):
    start: int
    end: int
    """This is where whatever follows it starts."""
    before: int
    characters: int
    is_plain: bool


class Tails:
    """Finds where on the tape the end of each source begins, which goes to val."""

    def __init__(self, tape: Tape, fraction: float, weight_of: Callable[[str], int]) -> None:
        self._tape, self._fraction, self._weight_of = tape, fraction, weight_of

    def _target(self, sections: Sequence[Section]) -> tuple[int, int]:
        """Return how many characters train should have, and how many there are in all."""
        total = sum(section.characters for section in sections)
        return int(total * (1 - self._fraction)), total

    def _short_documents(self, section: Section, before: int) -> Iterator[_Document]:
        start, is_plain = section.start, section.content.is_plain
        for data in self._tape.read(section.start, section.end).split(END)[:-1]:
            text = data.decode(errors="ignore")
            characters, end = len(text) if is_plain else self._weight_of(text), start + len(data) + len(END)
            yield _Document(start, end, before, characters, is_plain)
            start, before = end, before + characters

    def _document_at(self, sections: Sequence[Section], target: int) -> _Document:
        """Find the document that has the character with that number."""
        before, found = 0, None
        for section in sections:
            after = before + section.characters
            if found and not section.documents:
                found = found._replace(end=section.end, characters=after - found.before)
            elif found and before > target:
                break
            elif section.content.is_long or after <= target:
                found = _Document(section.start, section.end, before, section.characters, section.content.is_plain)
            else:
                own = self._short_documents(section, before)
                return next(one for one in own if one.before + one.characters > target)
            before = after
        assert found is not None
        return found

    def exact_place(self, sections: Sequence[Section]) -> int:
        """Return the place of the first character for val, which must lie in plain text."""
        target, _ = self._target(sections)
        document, before = self._document_at(sections, target), 0
        for section in sections:
            if before + section.characters > target:
                start, skipped = max((document.start, document.before), (section.start, before))
                text = self._tape.read(start, min(section.end, document.end)).removesuffix(END).decode()
                return start + len(text[: target - skipped].encode())
            before += section.characters
        return sections[-1].end

    def _place_within(self, sections: Sequence[Section], document: _Document, reach: int) -> int:
        """Find the start of a paragraph near the exact place, or else that of a line or a word."""
        exact, reach = self.exact_place(sections), min(reach, NEAR)
        start = max(document.start + 1, exact - reach)
        window = self._tape.read(start, min(document.end, exact + reach)).removesuffix(END).rstrip()
        for boundary in _BOUNDARIES:
            if places := [start + found.end() for found in boundary.finditer(window)]:
                return min(places, key=lambda place: abs(place - exact))
        return exact

    def _cut(self, sections: Sequence[Section], *, must_give: bool, shortest: float) -> int | None:
        """A document goes to the side that holds its middle, but the first is always for training."""
        target, total = self._target(sections)
        document = self._document_at(sections, min(target, total - 1))
        after = document.before + document.characters
        if document.is_plain and document.characters >= shortest and document.characters > total - target:
            place = self._place_within(sections, document, total - target)
            if document.start < place < document.end - len(END):
                return place
        if document.before > 0 and (document.before + after >= 2 * target or (must_give and after == total)):
            return document.start
        return document.end if after < total else None

    def _cuts(self, sources: list[list[Section]]) -> Iterator[tuple[Sequence[Section], int]]:
        """A small source gives one document though that is over its part. Many, as from `*.txt`, give together."""
        small, has_given = [], False
        for sections in sources:
            by_file = [list(own) for _, own in groupby(sections, attrgetter("file"))]
            strata = by_file if sections[-1].file <= FEW_FILES else [sections]
            cuts = [(own, cut) for own in strata if (cut := self._cut(own, must_give=False, shortest=WHOLE_FILE))]
            yield from cuts
            has_given = has_given or bool(cuts)
            if not cuts:
                small.append(sections)
        pooled: list[Section] = []
        for sections in small:
            if len(small) <= FEW_SOURCES and (cut := self._cut(sections, must_give=True, shortest=SHORTEST_CUT)):
                has_given = True
                yield sections, cut
            else:
                pooled += sections
        if pooled and (cut := self._cut(pooled, must_give=not has_given, shortest=float("inf"))):
            yield pooled, cut

    def val_starts(self, sections: Sequence[Section]) -> dict[int, int]:
        """Map the start of each section that has text for val to where that text starts."""
        has_own_val = {section.source for section in sections if section.is_val}
        rest = (section for section in sections if section.source not in has_own_val)
        sources = [list(own) for _, own in groupby(rest, attrgetter("source"))]
        return {
            section.start: max(cut, section.start)
            for own, cut in self._cuts(sources)
            for section in own
            if cut < section.end
        }


def stretches_of(sections: Sequence[Section], val_starts: dict[int, int]) -> list[Stretch]:
    """Return all of train, and then all of val. Each side of a file that is cut is a document."""
    sides: tuple[list[Stretch], list[Stretch]] = [], []
    for section in sections:
        split = section.start if section.is_val else val_starts.get(section.start, section.end)
        for is_val, start, end in ((False, section.start, split), (True, split, section.end)):
            if start == end:
                continue
            side = sides[is_val]
            is_sequel = section.content is Content.LONG_FILE and not section.documents
            goes_on = is_sequel and bool(side) and side[-1].end == start
            if goes_on:
                side[-1] = side[-1]._replace(closes=False)
            side.append(Stretch(is_val, section.source, section.content, start, end, opens=not goes_on))
    return [*sides[False], *sides[True]]
