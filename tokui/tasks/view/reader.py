"""A reader is a source with one tokenizer. It keeps the few sections that were last looked at."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from threading import Lock
from typing import Generic, NamedTuple, TypeVar

from tokui.core.progress import Monitor, Stage
from tokui.tasks.view.sources import Source
from tokui.tasks.view.texts import Place, PlacedToken, Text
from tokui.tasks.view.totals import LONG_LINE, Totals
from tokui.tokenizer.tokenizer import Tokenizer

Value = TypeVar("Value")


class Recent(Generic[Value]):
    """This keeps the values that were last asked for. `lru_cache` would take the monitor for a part of the key."""

    def __init__(self, most: int) -> None:
        self._most, self._lock = most, Lock()
        self._values: dict[Hashable, Value] = {}

    def get(self, key: Hashable, make: Callable[[], Value]) -> Value:
        value = self._values.get(key)
        value = make() if value is None else value
        with self._lock:
            self._values.pop(key, None)
            self._values[key] = value
            if len(self._values) > self._most:
                del self._values[next(iter(self._values))]
        return value


class Section(NamedTuple):
    record: int
    number: int


class Reader:
    def __init__(self, source: Source, tokenizer: Tokenizer) -> None:
        self.source, self.tokenizer = source, tokenizer
        self.totals = Totals()
        """Whoever counts puts the latest here."""
        self.knows_merges = False
        """A published vocabulary takes a moment to work its merges out, which the first page does not wait for."""
        self._texts: Recent[Text] = Recent(64)
        self._tokens: Recent[list[PlacedToken]] = Recent(64)

    def text(self, record: int) -> Text:
        size = 0 if self.source.has_records else self.source.size
        return self._texts.get((record, size), lambda: self.source.text(record, self.tokenizer))

    def version(self, section: Section) -> int:
        """This changes as long as what a pipe brings may change the section."""
        text = self.text(section.record)
        return min(text.size, (section.number + LONG_LINE + 2) * text.section_size) + self.source.complete.is_set()

    def bounds(self, section: Section) -> tuple[int, int]:
        text = self.text(section.record)
        return text.section_start(section.number), text.section_start(section.number + 1)

    def section_of(self, place: Place) -> Section:
        return Section(place.record, self.text(place.record).section_of(place.offset))

    def tokens(self, section: Section, monitor: Monitor) -> list[PlacedToken]:
        """A token that reaches into a section is among its tokens, with only that part of its text."""

        def read() -> list[PlacedToken]:
            start, end = self.bounds(section)
            return self.text(section.record).tokens(start, end, monitor) if start < end else []

        return self._tokens.get((section, self.version(section)), read)

    def own_tokens(self, section: Section, monitor: Monitor) -> list[PlacedToken]:
        """Give the tokens that start in a section."""
        start, _ = self.bounds(section)
        return [token for token in self.tokens(section, monitor) if token.place.offset >= start]

    def tokens_from(self, place: Place, direction: int, monitor: Monitor) -> Iterator[PlacedToken]:
        """Give the tokens from a place on, or from it backward. One that starts at the place is the first."""
        for section in sections_from([self], self.section_of(place), direction):
            monitor.check()
            for token in self.own_tokens(section, monitor)[::direction]:
                if token.place >= place if direction > 0 else token.place <= place:
                    yield token

    def token_at(self, place: Place, monitor: Monitor) -> PlacedToken | None:
        """Give the token that covers a place."""
        before = (token for token in reversed(self.tokens(self.section_of(place), monitor)) if token.place <= place)
        return next(before, None) or next(self.tokens_from(place, 1, monitor), None)

    def share(self, place: Place) -> float:
        within = min(1, place.offset / max(1, self.text(place.record).size))
        return (place.record + within) / self.source.records

    def report(self, place: Place, monitor: Monitor) -> None:
        monitor.report(Stage.READING, round(1000 * self.share(place)), 1000)

    def count(self, first: Place, last: Place, monitor: Monitor) -> int:
        """Count the tokens from one to another, with both."""
        edges = self.section_of(first), self.section_of(last)
        at_edges = (token for section in set(edges) for token in self.own_tokens(section, monitor))
        count = sum(first <= token.place <= last and token.id is not None for token in at_edges)
        for record in range(first.record, last.record + 1):
            text = self.text(record)
            start = self.bounds(edges[0])[1] if record == first.record else 0
            end = self.bounds(edges[1])[0] if record == last.record else text.size
            for stretch in text.stretches(start, end):
                self.report(Place(record, stretch[0]), monitor)
                count += len(text.starts(*stretch, monitor))
        return count


def sections_from(readers: Sequence[Reader], section: Section, direction: int) -> Iterator[Section]:
    """Two templates may make one chat a different number of sections, and then the greater counts."""
    record, number = section
    while 0 <= record < readers[0].source.records:
        count = max(reader.text(record).sections for reader in readers)
        if record != section.record:
            number = 0 if direction > 0 else count - 1
        numbers = range(number, count) if direction > 0 else range(min(number, count - 1), -1, -1)
        yield from (Section(record, own) for own in numbers)
        record += direction
