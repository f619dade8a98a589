"""Search a source for a text, an id, an odd character, or a place where two tokenizers differ."""

import re
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, groupby

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.progress import Monitor
from tokui.core.suspects import find_suspects
from tokui.tasks.view.reader import Reader, Section, sections_from
from tokui.tasks.view.texts import SECTIONS_IN_A_STRETCH, Place, PlacedToken, Text
from tokui.tokenizer.pasted_ids import parse_ids

Match = list[Place]
"""A match is the places of its tokens."""
BY_ID = "id:"


class Query(ABC):
    is_marked = True
    """All its matches on the screen are marked."""

    @abstractmethod
    def matches(self, readers: Sequence[Reader], section: Section, monitor: Monitor) -> list[Match]:
        """List the matches that start in a section, in order."""

    def may_match(self, text: Text, start: int, end: int, monitor: Monitor) -> bool:
        """Rule a long range out, if that is quicker than to place all its tokens."""
        return True

    @abstractmethod
    def none_left(self) -> str: ...


def _covering(tokens: Sequence[PlacedToken], characters: str, spans: Iterable[tuple[int, int]]) -> list[Match]:
    """Give the tokens that each span of the characters lies in. The tokens and the characters start together."""
    ends = list(accumulate(len(token.source) for token in tokens))
    matches = []
    for span in spans:
        start, end = (len(characters[:edge].encode(errors="surrogateescape")) for edge in span)
        if covered := tokens[bisect_right(ends, start) : bisect_right(ends, end - 1) + 1]:
            matches.append([token.place for token in covered])
    return matches


@dataclass(frozen=True)
class TextQuery(Query):
    """Case matters only if the text has a capital, as in `less -i`."""

    text: str

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(re.escape(self.text), re.IGNORECASE if self.text == self.text.lower() else 0)

    def _characters(self, text: Text, start: int, end: int) -> str:
        """A match may reach past the end."""
        return text.data(start, end + 4 * len(self.text)).decode(errors="surrogateescape")

    def may_match(self, text: Text, start: int, end: int, monitor: Monitor) -> bool:
        characters = self._characters(text, start, end)
        if characters.isascii() and self.text.isascii():  # This is ten times as fast as a pattern that ignores case.
            return self.text.lower() in characters.lower()
        return self._pattern.search(characters) is not None

    def matches(self, readers: Sequence[Reader], section: Section, monitor: Monitor) -> list[Match]:
        reader = readers[0]
        characters = self._characters(reader.text(section.record), *reader.bounds(section))
        if not (found := list(self._pattern.finditer(characters))):
            return []
        return _covering(reader.tokens(section, monitor), characters, (match.span() for match in found))

    def none_left(self) -> str:
        return tr("No further {text!r}.", text=self.text)


@dataclass(frozen=True)
class IdQuery(Query):
    id: int

    def may_match(self, text: Text, start: int, end: int, monitor: Monitor) -> bool:
        return text.may_hold(self.id, start, end, monitor)

    def matches(self, readers: Sequence[Reader], section: Section, monitor: Monitor) -> list[Match]:
        return [[token.place] for token in readers[0].tokens(section, monitor) if token.id == self.id]

    def none_left(self) -> str:
        return tr("No further token has id {id}.", id=self.id)


class OddityQuery(Query):
    is_marked = False

    def may_match(self, text: Text, start: int, end: int, monitor: Monitor) -> bool:
        return text.may_be_odd(start, end) or bool(find_suspects(text.characters(start, end)))

    def matches(self, readers: Sequence[Reader], section: Section, monitor: Monitor) -> list[Match]:
        tokens = readers[0].tokens(section, monitor)
        characters = b"".join(token.source for token in tokens).decode(errors="surrogateescape")
        suspects = _covering(tokens, characters, ((place, place + 1) for place in find_suspects(characters)))
        places = {token.place for token in tokens if token.begins_oddity} | {match[0] for match in suspects}
        return [[place] for place in sorted(places)]

    def none_left(self) -> str:
        return tr("No further character is cut, unknown, changed, invisible or a look-alike.")


def _extent(token: PlacedToken) -> tuple[int, int, bytes]:
    return token.place.offset, token.end, token.source


def unshared(tokens: Sequence[PlacedToken], others: Sequence[PlacedToken]) -> list[bool]:
    """Tell for each token whether the other tokenizer lacks one for just the same text."""
    theirs = {_extent(token) for token in others if token.id is not None}
    return [token.id is not None and _extent(token) not in theirs for token in tokens]


class DifferenceQuery(Query):
    is_marked = False

    def matches(self, readers: Sequence[Reader], section: Section, monitor: Monitor) -> list[Match]:
        if len(readers) < 2:
            raise TokuiError(tr("Show two tokenizers side by side first: press s."))
        tokens, others = (reader.tokens(section, monitor) for reader in readers)
        runs = groupby(zip(tokens, unshared(tokens, others), strict=True), lambda pair: pair[1])
        return [[token.place for token, _ in run] for differs, run in runs if differs]

    def none_left(self) -> str:
        return tr("The two cut the rest alike.")


def parse_query(typed: str) -> Query:
    if not typed.startswith(BY_ID):
        return TextQuery(typed)
    ids = parse_ids(typed.removeprefix(BY_ID))
    if len(ids) != 1:
        raise TokuiError(tr("Give one id, as in id:13225."))
    return IdQuery(ids[0])


def next_match(
    readers: Sequence[Reader], query: Query, place: Place, direction: int, monitor: Monitor, *, may_stay: bool = False
) -> Place | None:
    """Find the nearest match after a place, or before it. With `may_stay`, one at the place itself counts."""
    reader = readers[0]
    first = reader.section_of(place)

    def is_ahead(found: Place) -> bool:
        return may_stay if found == place else (found > place) == (direction > 0)

    def stretch_of(section: Section) -> Section:
        return section._replace(number=section.number // SECTIONS_IN_A_STRETCH * SECTIONS_IN_A_STRETCH)

    for stretch, sections in groupby(sections_from([reader], first, direction), stretch_of):
        text = reader.text(stretch.record)
        start, end = text.section_start(stretch.number), text.section_start(stretch.number + SECTIONS_IN_A_STRETCH)
        reader.report(Place(stretch.record, start), monitor)
        if not query.may_match(text, start, end, monitor):
            continue
        for section in sections:
            monitor.check()
            starts = [match[0] for match in query.matches(readers, section, monitor)][::direction]
            if found := next(filter(is_ahead, starts), None):
                return found
    return None
