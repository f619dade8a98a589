"""The pager moves through one source, and makes the page that is in view. One thread at a time may use it.

A move that has something to say returns it. One that cannot be made raises `TokuiError`.
"""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, takewhile
from typing import NamedTuple

from tokui.analysis.explain import merge_tree
from tokui.core.errors import TokuiError
from tokui.core.i18n import sentences, tr, tr_n
from tokui.core.options import whole_number
from tokui.core.progress import SILENT
from tokui.tasks.view.page import Page, PageRow, Selected
from tokui.tasks.view.reader import Reader, Section
from tokui.tasks.view.rows import Layout, Row, Shape, Spot, number_width
from tokui.tasks.view.search import Query, next_match
from tokui.tasks.view.sources import Source, TextSource
from tokui.tasks.view.texts import SECTIONS_IN_A_STRETCH, Place, PlacedToken
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.tokenizer.vocab import Pair

MOST_COPIED = 200_000  # Terminals take only so much, so no more tokens than this are copied.
NEAR_RECORDS = 64  # A selection of more records, or of more than a stretch, is counted only on request.
_LAST = 1 << 62


class Copied(NamedTuple):
    text: str
    announcement: str


class Target(NamedTuple):
    number: int
    is_percent: bool = False


def parse_target(typed: str) -> Target:
    typed = unicodedata.normalize("NFKC", typed).strip()
    return Target(whole_number(typed.removesuffix("%")), typed.endswith("%"))


def _tokens_in(row: Row) -> list[PlacedToken]:
    return [fragment.token for fragment in row.columns[0].fragments]


def _is_stop(token: PlacedToken) -> bool:
    """The cursor passes over the spaces that a tokenizer drops."""
    return token.id is not None or token.begins_oddity


class Pager:
    def __init__(self, source: Source, tokenizers: Sequence[Tokenizer], shape: Shape, shows_ids: bool = False) -> None:
        self.source, self.monitor = source, SILENT
        self._layout = Layout([Reader(source, tokenizer) for tokenizer in tokenizers], shape, shows_ids)
        self._known = {reader.tokenizer: reader for reader in self.readers}
        self._top, self._cursor = Spot(Section(0, 0), 0), Place()
        self._mark: Place | None = None
        self._counted: Selected | None = None
        self.query: Query | None = None
        self._is_marking = False
        self._rank: int | None = None
        """After a jump to the costliest, the next match is the next in cost."""

    @property
    def readers(self) -> Sequence[Reader]:
        return self._layout.readers

    @property
    def _reader(self) -> Reader:
        return self.readers[0]

    @property
    def _is_empty(self) -> bool:
        return not (self.source.records and self.source.size)

    def arrange(self, tokenizers: Sequence[Tokenizer], shape: Shape, shows_ids: bool) -> None:
        """The cursor keeps its place in the text, and as nearly as may be on the screen."""
        old = self._layout
        before = [reader.tokenizer for reader in old.readers], old.shape, old.shows_ids, old.number_width
        if before == (tokenizers, shape, shows_ids, number_width(self.source)):
            return
        try:
            above = self._cursor_row() or 0
        except TokuiError:  # Another tokenizer may take the text that this one refuses.
            above = 0
        readers = [self._known.get(tokenizer) or Reader(self.source, tokenizer) for tokenizer in tokenizers]
        self._known = dict(list((self._known | {reader.tokenizer: reader for reader in readers}).items())[-4:])
        self._layout, self._counted = Layout(readers, shape, shows_ids), None
        self._put_cursor(self._cursor, above * self._layout.height // old.height)
        if self._mark and (marked := self._reader.token_at(self._mark, self.monitor)):
            self._mark = marked.place

    def _rows(self, spot: Spot, direction: int, count: int) -> list[tuple[Spot, Row]]:
        return [] if self._is_empty else list(islice(self._layout.rows_from(spot, direction, self.monitor), count))

    def _in_view(self) -> list[tuple[Spot, Row]]:
        return self._rows(self._top, 1, self._layout.height)

    def _cursor_row(self) -> int | None:
        rows = enumerate(self._in_view())
        return next((y for y, (_, row) in rows if any(token.place == self._cursor for token in _tokens_in(row))), None)

    def _start_at(self, spot: Spot, above: int = 0) -> None:
        """Put that many rows above the spot, or more if the source would end before the screen does."""
        below = len(self._rows(spot, 1, self._layout.height))
        if rows := self._rows(spot, -1, max(above, self._layout.height - below) + 1):
            self._top = rows[-1][0]

    def _put_cursor(self, place: Place, above: int) -> None:
        if not self._is_empty and (token := self._reader.token_at(place, self.monitor)):
            self._start_at(self._layout.spot_of(token.place, self.monitor), above)
            self._cursor = token.place

    def _reveal(self, place: Place, above: int) -> None:
        """Move the cursor, and scroll only if it is then out of sight."""
        if any(token.place == place for _, row in self._in_view() for token in _tokens_in(row)):
            self._cursor = place
        else:
            self._put_cursor(place, above)

    def scroll(self, rows: int = 0, pages: float = 0) -> None:
        """The cursor comes along if it would be left behind."""
        by = rows + round(pages * self._layout.height)
        if passed := self._rows(self._top, 1 if by > 0 else -1, abs(by) + 1):
            self._start_at(passed[-1][0])
        if self._cursor_row() is None:
            shown = [_tokens_in(row) for _, row in self._in_view()][:: 1 if by > 0 else -1]
            self._cursor = next((tokens[0].place for tokens in shown if tokens), self._cursor)

    def step(self, direction: int) -> None:
        """Move the cursor to the next token, or the previous one."""
        tokens = () if self._is_empty else self._reader.tokens_from(self._cursor, direction, self.monitor)
        if token := next((token for token in tokens if token.place != self._cursor and _is_stop(token)), None):
            self._reveal(token.place, self._layout.height - 1 if direction > 0 else 0)

    def step_row(self, direction: int) -> None:
        """Move the cursor down or up, to the token that is nearest below or above it."""
        if self._is_empty:
            return
        rows = self._layout.rows_from(self._layout.spot_of(self._cursor, self.monitor), direction, self.monitor)
        x = next((x for x, token in self._columns(next(rows)[1]) if token.place == self._cursor), 0)
        for _, row in rows:
            others = [(abs(own - x), token.place) for own, token in self._columns(row) if token.place != self._cursor]
            if others:
                return self._reveal(min(others)[1], self._layout.height - 1 if direction > 0 else 0)
        if direction < 0:  # Only a heading can be left above.
            self._start_at(Spot(Section(0, 0), 0))

    @staticmethod
    def _columns(row: Row) -> Iterator[tuple[int, PlacedToken]]:
        x = 0
        for fragment in row.columns[0].fragments:
            if _is_stop(fragment.token):
                yield x, fragment.token
            x += fragment.width

    def point_at(self, place: Place, *, selects: bool = False) -> None:
        self._mark = (self._mark or self._cursor) if selects else None
        if token := self._reader.token_at(place, self.monitor):
            self._reveal(token.place, 0)

    def to_start(self) -> None:
        self._top, self._cursor = Spot(Section(0, 0), 0), Place()

    def to_end(self) -> None:
        self.source.finish(self.monitor)
        self._put_cursor(Place(self.source.records - 1, _LAST), 0)

    def go_to(self, target: Target) -> None:
        """A number is a record where there are some, a token of prepared data, and else a line."""
        number, source = target.number, self.source
        source.finish(self.monitor, lambda: not target.is_percent and self._has_read_to(number))
        if source.has_records:
            record = source.records * number // 100 if target.is_percent else number - 1
            self._put_cursor(Place(max(0, min(record, source.records - 1))), 1)
        elif target.is_percent:
            self._put_cursor(Place(0, source.size * number // 100), 0)
        elif isinstance(source, TextSource):
            self._to_line(source.line_start(max(0, number - 1), self.monitor))
        else:
            self._put_cursor(Place(0, number), 0)

    def _has_read_to(self, number: int) -> bool:
        if isinstance(self.source, TextSource):
            return self.source.line_start(number, self.monitor) < self.source.size
        return number <= self.source.records

    def _to_line(self, offset: int, above: int = 0) -> None:
        """The token that covers a line's start may have begun in the line before, so the cursor takes the next."""
        if not self._is_empty:
            first = next(self._reader.tokens_from(Place(0, offset), 1, self.monitor), None)
            self._put_cursor(first.place if first else Place(0, _LAST), above)

    def search(self, query: Query, *, may_stay: bool = False) -> None:
        self.query, self._rank = query, None
        self._find(query, 1, may_stay=may_stay)

    def again(self, direction: int) -> str | None:
        """Repeat the last search or jump, forward or backward."""
        if self._rank is not None:
            return self._to_rank(self._rank + direction)
        if self.query is None:
            raise TokuiError(tr("Search for something first: press /."))
        self._find(self.query, direction)
        return None

    def _find(self, query: Query, direction: int, *, may_stay: bool = False) -> None:
        self._is_marking, is_complete = query.is_marked, self.source.complete.is_set()
        if self._is_empty:
            raise TokuiError(query.none_left())
        found = next_match(self.readers, query, self._cursor, direction, self.monitor, may_stay=may_stay)
        if found is None:
            if direction > 0 and not is_complete:
                raise TokuiError(tr("It is not in what has been read so far."))
            if direction > 0 and query.is_marked and self._cursor > Place():
                raise TokuiError(sentences(query.none_left(), tr("N looks backward.")))
            raise TokuiError(query.none_left())
        self._reveal(found, self._layout.height // 3)

    def to_costliest(self) -> str:
        return self._to_rank(0 if self._rank is None else self._rank + 1)

    def _to_rank(self, rank: int) -> str:
        totals = self._reader.totals
        if not totals.costliest:
            raise TokuiError(tr("No line has been counted yet."))
        self._rank = rank = max(0, min(rank, len(totals.costliest) - 1))
        tokens, place = totals.costliest[rank]
        if self.source.has_records:
            self._put_cursor(place, 1)
        else:
            self._to_line(place.offset, self._layout.height // 3)
        count = tr_n("{count:,} token", "{count:,} tokens", tokens)
        if totals.share < 1:
            return tr(
                "No. {rank} in cost, of the first {share:.0%}: {count}", rank=rank + 1, share=totals.share, count=count
            )
        return tr("No. {rank} in cost: {count}", rank=rank + 1, count=count)

    def flip_mark(self) -> None:
        self._mark = None if self._mark or self._is_empty else self._cursor

    def clear(self) -> None:
        self._mark, self._is_marking = None, False

    def _selected(self, *, at_any_length: bool = False) -> Selected | None:
        if self._mark is None:
            return None
        first, last = sorted((self._mark, self._cursor))
        if self._counted and self._counted[:2] == (first, last):
            return self._counted
        reach = SECTIONS_IN_A_STRETCH * self._reader.text(first.record).section_size
        if not at_any_length and (last.record - first.record > NEAR_RECORDS or last.offset - first.offset > reach):
            return Selected(first, last, None)
        self._counted = Selected(first, last, self._reader.count(first, last, self.monitor))
        return self._counted

    def count(self) -> None:
        if self._selected(at_any_length=True) is None:
            raise TokuiError(tr("Select something first: press m, and move."))

    def _tokens_to_copy(self) -> list[PlacedToken]:
        first, last = sorted((self._mark or self._cursor, self._cursor))
        ahead = () if self._is_empty else self._reader.tokens_from(first, 1, self.monitor)
        tokens = list(islice(takewhile(lambda token: token.place <= last, ahead), MOST_COPIED + 1))
        if not tokens:
            raise TokuiError(tr("There is nothing to copy."))
        if len(tokens) > MOST_COPIED:
            raise TokuiError(tr("No more than {limit:,} tokens can be copied.", limit=MOST_COPIED))
        return tokens

    def copy_ids(self) -> Copied:
        ids = [token.id for token in self._tokens_to_copy() if token.id is not None]
        announcement = tr_n(
            "Sent {count:,} id to the terminal's clipboard.",
            "Sent {count:,} ids to the terminal's clipboard.",
            len(ids),
        )
        return Copied(str(ids), announcement)

    def copy_text(self) -> Copied:
        """A character that the selection cuts is copied whole. Records are parted by a line end."""
        tokens = self._tokens_to_copy()
        first, last = tokens[0], tokens[-1]
        texts = []
        for record in range(first.place.record, last.place.record + 1):
            text = self._reader.text(record)
            start = first.place.offset if record == first.place.record else 0
            texts.append(text.characters(start, last.end if record == last.place.record else text.size))
        whole = "\n".join(texts)
        announcement = tr_n(
            "Sent {count:,} character to the terminal's clipboard.",
            "Sent {count:,} characters to the terminal's clipboard.",
            len(whole),
        )
        return Copied(whole, announcement)

    def _first_line(self, section: Section) -> int | None:
        start, _ = self._reader.bounds(section)
        if isinstance(self.source, TextSource):
            before = self.source.lines_before(start)
            return None if before is None else before + 1
        return len(self._reader.text(section.record).line_starts(0, start)) + 1

    def _numbered(self, rows: list[tuple[Spot, Row]]) -> Iterator[PageRow]:
        if self.source.has_only_ids:
            for spot, row in rows:
                yield PageRow(row, spot.section.record, next((token.place.offset for token in _tokens_in(row)), 0))
            return
        firsts = {section: self._first_line(section) for section in {spot.section for spot, _ in rows}}
        for spot, row in rows:
            first = firsts[spot.section]
            yield PageRow(row, spot.section.record, None if first is None or row.line is None else first + row.line)

    def _matched(self, sections: set[Section]) -> frozenset[Place]:
        if self.query is None or not self._is_marking:
            return frozenset()
        matches = (match for section in sections for match in self.query.matches(self.readers, section, self.monitor))
        return frozenset(place for match in matches for place in match)

    def _merges(self, token: PlacedToken) -> list[Pair]:
        vocabulary = self._reader.tokenizer.vocabulary
        if token.id is None or token.id not in vocabulary or not self._reader.knows_merges:
            return []
        tree = (vocabulary.parts(part) for _, part in islice(merge_tree(vocabulary.parts, token.id), 60))
        return sorted(dict.fromkeys(filter(None, tree)), key=lambda pair: -len(vocabulary.joined(*pair)))

    def page(self) -> Page:
        is_complete, shown = self.source.complete.is_set(), self._in_view()
        totals, rows = [reader.totals for reader in self.readers], list(self._numbered(shown))
        page = Page(layout=self._layout, rows=rows, totals=totals, is_complete=is_complete, records=self.source.records)
        if not shown or (cursor := self._reader.token_at(self._cursor, self.monitor)) is None:
            return page
        self._cursor, y = cursor.place, self._cursor_row()
        last = next((tokens[-1] for _, row in reversed(shown) if (tokens := _tokens_in(row))), cursor)
        return replace(
            page,
            cursor=cursor,
            label=self._layout.label(cursor.place, self.monitor),
            merges=self._merges(cursor),
            line=None if y is None else rows[y].number,
            last=shown[-1][0],
            share=self._reader.share(last.place._replace(offset=last.end)),
            selected=self._selected(),
            matched=self._matched({spot.section for spot, _ in shown}),
            bare_chats=frozenset(row.record for row in rows if self._reader.text(row.record).is_bare_chat),
        )
