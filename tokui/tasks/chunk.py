"""`tokui chunk`: cut texts into chunks of at most so many tokens, in one pass and in bounded memory.

The tokens of a window of the text show about where a chunk must end. A part of a text can have other tokens than it has
within the whole, so each chunk is then encoded by itself, and ends earlier if it is too long.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, count, groupby, islice
from typing import NamedTuple

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.progress import SILENT
from tokui.core.regexes import compiled
from tokui.core.suspects import code_points
from tokui.core.text import visible, well_formed
from tokui.corpus.documents import Document
from tokui.corpus.options import ReadOptions
from tokui.corpus.readers.file import stream_files
from tokui.corpus.report import Report
from tokui.corpus.selection import STANDARD_INPUT
from tokui.corpus.sources.files import File, files_of
from tokui.tokenizer.tokenizer import Tokenizer

NEAR = 0.25  # A chunk gives up at most this share of its new tokens to end at a break.
MARGIN = 8  # A window has this many tokens beyond the size, since its last ones may be cut short.
WIDEST_TOKEN = 256  # In characters. It bounds a window, where a run of spaces or an unknown word is of any length.
TRIES = 3  # So many breaks of each kind are tried.

_CLOSING = r"""[\p{Pe}\p{Pf}"']*+"""
_SHORTENED = r"\b(?:\p{Lu}|\p{L}\.\p{L}|Mrs?|Ms|Dr|Prof|St|vs)\."
_STOP = rf"[\p{{Sentence_Terminal}}…](?<!{_SHORTENED}){_CLOSING}"
_LINE_END = r"[^\S\n]*+\n"
_PARAGRAPH = rf"\n(?:{_LINE_END})++|\u2029"
_SENTENCE = rf"{_STOP}(?:{_LINE_END}|[^\S\n]++)|[。！？]++{_CLOSING}"
_WORD = r"(?<=\S)[^\S\n\xa0]++|[，、；：]"
_BREAKS = (_PARAGRAPH, _STOP + _LINE_END, _SENTENCE, r"\n", _WORD)
"""The best kind comes first. A break is the end of a match, so the spaces after a sentence stay with it."""


class TextChunk(NamedTuple):
    text: str
    start: int
    end: int
    """The offsets are in characters."""
    tokens: int


class _Window(NamedTuple):
    """A window starts where a chunk does, and goes on past its end."""

    text: str
    starts: list[int]
    """Each token starts at one of these characters."""
    is_last: bool

    def start_of(self, token: int) -> int:
        return self.starts[token] if token < len(self.starts) else len(self.text)

    def tokens_before(self, place: int) -> int:
        return bisect_left(self.starts, place)

    def grapheme_end(self, place: int) -> int:
        """A grapheme is what a reader takes for one character, such as a letter with its marks, a flag or CRLF."""
        return compiled(r"\X").match(self.text, place).end()

    def is_between_graphemes(self, place: int) -> bool:
        return self.grapheme_end(place - 1) == place

    def breaks(self, pattern: str, least: int, most: int) -> list[int]:
        # A match may start a little before `least`. One that runs on past `most` must not seem to end there.
        matches = compiled(pattern).finditer(self.text, max(0, least - MARGIN), most + 1)
        return [found.end() for found in matches if least <= found.end() <= most]


class _Unread:
    """This is the text from the start of the next chunk on. It reads blocks only as they are needed."""

    def __init__(self, blocks: Iterable[str]) -> None:
        self._blocks, self._text, self._place = iter(blocks), "", 0
        self.start = 0

    def peek(self, length: int) -> str:
        while len(self._text) - self._place < length and (block := next(self._blocks, None)) is not None:
            self._text, self._place = self._text[self._place :] + block, 0
        return self._text[self._place : self._place + length]

    def skip(self, length: int) -> None:
        self._place += length
        self.start += length


@dataclass(frozen=True)
class ChunkPlan:
    tokenizer: Tokenizer
    size: int
    overlap: int = 0
    """It is less than the size."""
    fills: bool = False
    """A chunk takes all that fits, and does not stop at a break."""

    def chunks(self, blocks: Iterable[str]) -> Iterator[TextChunk]:
        """Cut one text, which comes in blocks of any size."""
        unread, repeated, length = _Unread(blocks), 0, 4 * (self.size + MARGIN)
        while unread.peek(repeated + 1)[repeated:]:
            window = self._window(unread, max(length, 2 * repeated))
            if found := self._end(window, repeated):
                end, tokens = found
                yield TextChunk(window.text[:end], unread.start, unread.start + end, tokens)
                if window.is_last and end == len(window.text):
                    return
                start = self._overlap_start(window, end)
                unread.skip(start)
                repeated, length = end - start, window.start_of(self.size + MARGIN) * 9 // 8 + MARGIN
            elif repeated:  # The overlap leaves no room for the next character.
                unread.skip(repeated)
                repeated = 0
            else:
                raise self._too_small(window.text[0], unread.start)

    def _count(self, text: str) -> int:
        return len(self.tokenizer.encode(text))

    def _starts(self, text: str) -> list[int]:
        tokenizer = self.tokenizer
        if tokenizer.pipeline.may_keep_bytes:
            starts = tokenizer.byte_table.character_starts(tokenizer.encode_many([text])[0], text)
            if starts is not None:
                return starts.tolist()
        return [start for _, start, _ in tokenizer.spans(text)]

    def _window(self, unread: _Unread, length: int) -> _Window:
        wanted = self.size + MARGIN
        while True:
            text = unread.peek(length)
            window = _Window(text, self._starts(text), is_last=len(text) < length)
            if window.is_last or len(window.starts) >= wanted or length >= WIDEST_TOKEN * wanted:
                return window
            length *= 2

    def _ends(self, window: _Window, repeated: int) -> Iterator[int]:
        """Yield the places where the chunk could end, the best first. It must have more than what it repeats."""
        if window.is_last and len(window.starts) <= self.size:
            yield len(window.text)
        most = max(repeated + 1, min(window.start_of(self.size), len(window.text) - 1))
        if not self.fills:
            spare = int(NEAR * (self.size - window.tokens_before(repeated)))
            least = max(repeated + 1, min(most, window.start_of(self.size - spare)))
            for pattern in _BREAKS:
                breaks = reversed(window.breaks(pattern, least, most))
                yield from islice(filter(window.is_between_graphemes, breaks), TRIES)
        yield from filter(window.is_between_graphemes, range(max(most, window.grapheme_end(repeated)), repeated, -1))
        if not repeated:  # The grapheme alone is too long, so it is cut between its characters.
            yield from range(most, 0, -1)

    def _end(self, window: _Window, repeated: int) -> tuple[int, int] | None:
        """Give the chunk's end and its number of tokens."""
        for end in self._ends(window, repeated):
            if (tokens := self._count(window.text[:end])) <= self.size:
                return self._filled(window, end, tokens) if self.fills else (end, tokens)
        return None

    def _filled(self, window: _Window, end: int, tokens: int) -> tuple[int, int]:
        """Go on while that fits, since the start of a word may be one token where the whole word is two."""
        while end < len(window.text):
            further = window.grapheme_end(end)
            is_cut_short = further == len(window.text) and not window.is_last
            if is_cut_short or (more := self._count(window.text[:further])) > self.size:
                break
            end, tokens = further, more
        return end, tokens

    def _overlap_start(self, window: _Window, end: int) -> int:
        """Give the next chunk's start. That is the start of a word, if one lies in the first half of the overlap."""
        if not self.overlap:
            return end
        least = min(end, max(1, window.start_of(max(0, window.tokens_before(end) - self.overlap))))
        words = window.breaks(rf"\n|{_SENTENCE}|{_WORD}", least, (least + end) // 2)
        starts = filter(window.is_between_graphemes, chain(words, range(least, end)))
        return next((start for start in starts if self._count(window.text[start:end]) <= self.overlap), end)

    def _too_small(self, character: str, place: int) -> TokuiError:
        message = tr(
            "The character {character} ({code}), at {place:,}, is {tokens} tokens by itself. Give a --size of at "
            "least that.",
            character=visible(character),
            code=code_points(character),
            place=place,
            tokens=self._count(character),
        )
        return TokuiError(message)


class SourcedText(NamedTuple):
    """The text is a whole file, or one record of it. Its blocks must be read before the next text is asked for."""

    file: str
    record: int | None
    """It counts the records that have text, from 0."""
    blocks: Iterable[str]
    is_one_of_many: bool
    """It came with a folder, a glob or an archive, or it is a record."""


def _texts_of(file: File, shown: str, documents: Iterable[Document]) -> Iterator[SourcedText]:
    numbers = count()
    for name, group in groupby(documents, lambda document: document.file if document.record is None else None):
        if name is None:
            yield from (SourcedText(shown, next(numbers), [well_formed(document.text)], True) for document in group)
        else:
            is_member = name != file.name
            blocks = (document.text for document in group)
            yield SourcedText(name if is_member else shown, None, blocks, is_member or file.one_of_many)


def texts_in(sources: Iterable[str], options: ReadOptions, report: Report) -> Iterator[SourcedText]:
    """A missing file is refused before any is read."""
    files = [(source, file) for source in sources for file in files_of(source, options, SILENT)]
    for source, file in files:
        if options.format == "text" and file.name.lower().endswith(".parquet") and not file.one_of_many:
            message = tr("{name} is a table. Name the --field to cut; `tokui peek` lists them.", name=file.name)
            raise TokuiError(message)
        documents = stream_files([file], options, report, lambda _: None)
        yield from _texts_of(file, source if source == STANDARD_INPUT else file.name, documents)
