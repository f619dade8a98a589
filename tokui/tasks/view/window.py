"""Find a window around any range of a text, in which the range has the tokens that it has in the whole text.

Most tokens depend only on what is close by. A margin is trusted if the tokens beside it stay the same when its outer
edge moves. In a long run, such as digits that go in threes, they do not. Then the window takes more of what follows,
or is brought into step with the start of the run.
"""

from collections.abc import Callable
from itertools import chain, takewhile

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.progress import Monitor, Stage
from tokui.core.text import CONTINUATION_BYTES, size_text
from tokui.tokenizer.chunks import DIGITS
from tokui.tokenizer.tokenizer import Tokenizer

MARGIN, PROBE = 768, 192  # A margin has this many bytes, and is tried on this many more.
SHIFTS = (1, 3, 7, 15, 31)  # Whatever a run repeats, one of these moves an edge past it exactly once.
STRIDE = 1 << 14  # A run is followed from its start in steps of this many bytes.
WIDEST = 1 << 22  # No margin grows beyond this.

Read = Callable[[int, int], bytes]
"""This gives the bytes from a start to an end."""
_BAD_BYTES = dict.fromkeys(range(0xDC80, 0xDD00), "\ufffd")


def encodable(data: bytes) -> str:
    """Each byte that is not UTF-8 becomes one U+FFFD, so that offsets still lead back to the bytes."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode(errors="surrogateescape").translate(_BAD_BYTES)


def character_start(read: Read, place: int) -> int:
    """Move a place forward, out of any character that it is inside."""
    if place <= 0:
        return 0
    ahead = read(place, place + 3)
    return place + len(ahead) - len(ahead.lstrip(CONTINUATION_BYTES))


class Windows:
    def __init__(self, read: Read, tokenizer: Tokenizer) -> None:
        self._read, self._tokenizer = read, tokenizer
        self._in_step = {0: 0}
        """For some multiples of `STRIDE` within runs, this has a start that gives the right tokens from there on."""

    def around(self, start: int, end: int, size: int, monitor: Monitor) -> tuple[int, int]:
        """The text has `size` bytes."""
        first = self._settled_start(start)
        if first is None:
            first = self._start_in_step(start // STRIDE * STRIDE, monitor)
        margin = MARGIN
        while end + margin < size and not self._is_settled_end(end, end + margin):
            monitor.check()
            margin = self._allowed(4 * margin)
        return first, min(size, character_start(self._read, end + margin))

    def _allowed(self, margin: int) -> int:
        if margin > WIDEST:
            message = tr(
                "The tokens here depend on a run of over {size} without a break, which is too long to show.",
                size=size_text(WIDEST),
            )
            raise TokuiError(message)
        return margin

    def _text(self, start: int, end: int) -> str:
        return encodable(self._read(character_start(self._read, start), character_start(self._read, end)))

    def _ids_from(self, start: int, place: int) -> list[int] | None:
        """Give the ids of the probe at a place, unless a token of it reaches the window's start."""
        lead = len(self._text(start, place))
        spans = [span for span in self._tokenizer.spans(self._text(start, place + PROBE)) if span[2] >= lead]
        return None if spans and spans[0][1] <= SHIFTS[-1] else [token for token, _, _ in spans]

    def _ends_with(self, text: str, ids: list[int]) -> bool:
        return not ids or self._tokenizer.encode(text)[-len(ids) :] == ids

    def _settled_start(self, place: int) -> int | None:
        start = character_start(self._read, place - MARGIN)
        if start == 0:
            return 0
        if self._text(start, place).isnumeric():  # Where a group of digits ends may not show in the tokens nearby.
            return None
        text, ids = self._text(start, place + PROBE), self._ids_from(start, place)
        may_be_swallowed = self._text(start, place).isspace() and any(token.rstrip for token in self._tokenizer.added)
        if ids is None or may_be_swallowed:
            return None
        return start if all(self._ends_with(text[shift:], ids) for shift in SHIFTS) else None

    def _is_settled_end(self, place: int, end: int) -> bool:
        text, lead = self._text(place - PROBE, end), len(self._text(place - PROBE, place))
        if text[lead:].isspace():  # How spaces are split depends on what follows the last one.
            return False
        spans = [span for span in self._tokenizer.spans(text) if span[1] <= lead]
        if spans and spans[-1][2] >= len(text) - SHIFTS[-1]:
            return False
        ids = [token for token, _, _ in spans]
        return all(self._tokenizer.encode(text[:-shift])[: len(ids)] == ids for shift in SHIFTS)

    def _start_in_step(self, place: int, monitor: Monitor) -> int:
        """Go back to where the run begins, and then carry its step forward."""
        known = place
        while (start := self._in_step.get(known)) is None and (start := self._settled_start(known)) is None:
            monitor.report(Stage.READING)
            known -= STRIDE
        for reached in range(known + STRIDE, place + 1, STRIDE):
            monitor.report(Stage.READING, reached - known, place - known)
            start = self._in_step[reached] = self._later_start(start, reached)
            self._allowed(reached - start)
        return start

    def _start_among_digits(self, start: int, place: int) -> list[int]:
        """If a margin would start within a number, go back to where one of its groups does."""
        text = self._text(start, place - MARGIN)
        digits = sum(1 for _ in takewhile(str.isnumeric, reversed(text)))
        back = len(text[len(text) - digits % DIGITS :].encode())
        return [character_start(self._read, place - MARGIN) - back] if digits else []

    def _later_start(self, start: int, place: int) -> int:
        """Find a start near a place that gives the same tokens there as this one. Failing that, keep this one."""
        true = self._tokenizer.encode(self._text(start, place + PROBE))
        for later in chain(self._start_among_digits(start, place), range(place - MARGIN, place - MARGIN + PROBE)):
            if (ids := self._ids_from(later, place)) is None:
                break
            if ids and true[-len(ids) :] == ids:
                return character_start(self._read, later)
        return start
