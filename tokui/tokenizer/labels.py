"""Label a row of tokens so that it reads as its text. All that draws tokens in order starts from these labels.

Each character is drawn once, in the token where it begins. A token that begins inside a character starts with a dot.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, groupby
from operator import attrgetter
from typing import NamedTuple

from tokui.core.suspects import Suspect, find_suspects
from tokui.core.text import CONTINUATION_BYTES, INSIDE, is_partial, token_label
from tokui.tokenizer.vocab import Token, Vocabulary

LONGEST = 200  # A label has no more characters of its token.
_INNER_BYTES = frozenset(bytes([byte]) for byte in CONTINUATION_BYTES)


class Part(NamedTuple):
    text: str
    is_suspect: bool = False


@lru_cache(maxsize=4096)
def joined(*parts: Part) -> tuple[Part, ...]:
    """Make one of neighbours that are drawn alike, since each change of style costs bytes on the wire."""
    runs = groupby(parts, attrgetter("is_suspect"))
    return tuple(Part("".join(part.text for part in run), is_suspect) for is_suspect, run in runs)


class Label(NamedTuple):
    parts: tuple[Part, ...]
    """These are safe for a terminal, and hold no newline. A suspect is a part of its own."""
    characters: str = ""
    """The token holds these, wholly or in part."""
    suspects: tuple[Suspect, ...] = ()
    is_cut: bool = False
    """It begins or ends inside a character."""

    @property
    def text(self) -> str:
        return self.parts[0].text if len(self.parts) == 1 else "".join(part.text for part in self.parts)

    def wrapped(self, width: int, measure: Callable[[str], int]) -> list[tuple[Part, ...]]:
        """Cut between characters, so that no row takes more than `width` cells."""
        if 2 * len(text := self.text) <= width or measure(text) <= width:  # No character takes over two cells.
            return [self.parts]
        rows: list[list[Part]] = [[]]
        used = 0
        for written, is_suspect in self.parts:
            for character in written:
                if used + measure(character) > width and rows[-1]:
                    rows.append([])
                    used = 0
                rows[-1].append(Part(character, is_suspect))
                used += measure(character)
        return [joined(*row) for row in rows]


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def _joined(tokens: Sequence[Token], starts_word: Sequence[bool]) -> tuple[bytes, list[int]]:
    """Return the tokens' bytes, and where each begins. A space that the split dropped is put back, to part words."""
    whole, starts = bytearray(), []
    for before, token, is_first in zip([*tokens[:1], *tokens], tokens, starts_word, strict=False):
        if is_first or not before.start <= token.start <= before.end:
            whole += b" "
        starts.append(len(whole))
        whole += token.data
    return bytes(whole), starts


def _parts(text: str, places: range, suspects: dict[int, Suspect], running_text: bool) -> Iterator[Part]:
    start, stop = places.start, min(places.stop, places.start + LONGEST)
    for place in (*(place for place in range(start, stop) if place in suspects), stop):
        if start < place:
            yield Part(token_label(_encoded(text[start:place]), running_text=running_text))
        if place < stop:
            yield Part(suspects[place].label, is_suspect=True)
        start = place + 1
    if stop < places.stop:
        yield Part("...")


@lru_cache(maxsize=8192)
def _label_alone(data: bytes, running_text: bool) -> Label:
    return Label((Part(token_label(data, running_text=running_text, limit=LONGEST)),), data.decode(errors="replace"))


def label_tokens(
    tokens: Sequence[Token], vocabulary: Vocabulary | None = None, *, running_text: bool = False
) -> list[Label]:
    """Give a label for each token. Bytes that are part of no character are in hex.

    With the `vocabulary`, WordPiece's tokens get their ##. In `running_text` a space is a space, and otherwise ␣.
    """
    prefixes = [""] * len(tokens)
    starts_word = [False] * len(tokens)
    if vocabulary and vocabulary.listed.spelling.prefix:
        marked = (vocabulary.marked(token.id) if token.kind == "text" else token.data for token in tokens)
        prefixes = [data.removesuffix(token.data).decode() for data, token in zip(marked, tokens, strict=True)]
        starts_word = [not prefix for prefix in prefixes]
    whole, starts = _joined(tokens, starts_word)
    text = whole.decode("utf-8", "surrogateescape")
    suspects = find_suspects(text)
    has_bytes = is_partial(whole) or any(token.data[:1] in _INNER_BYTES for token in tokens)
    if not (has_bytes or suspects or any(prefixes)):  # Most text is so, and each step redraws it.
        return [_label_alone(token.data, running_text) for token in tokens]
    edges: Sequence[int] = range(len(whole) + 1)
    if len(text) < len(whole):
        edges = list(accumulate(map(len, map(_encoded, text)), initial=0))
    labels = []
    for token, start, prefix in zip(tokens, starts, prefixes, strict=True):
        end = start + len(token.data)
        touched, first, stop = bisect_right(edges, start) - 1, bisect_left(edges, start), bisect_left(edges, end)
        own = tuple(suspects[place] for place in range(touched, stop) if place in suspects) if suspects else ()
        if own or stop - first > LONGEST:
            parts = tuple(_parts(text, range(first, stop), suspects, running_text))
        else:
            parts = (Part(token_label(whole[edges[first] : edges[stop]], running_text=running_text)),)
        if touched < first:
            parts = joined(Part(INSIDE, touched in suspects), *parts)
        if prefix:
            parts = joined(Part(prefix), *parts)
        labels.append(Label(parts, text[touched:stop], own, touched < first or edges[stop] > end))
    return labels
