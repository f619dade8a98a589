"""Write one shard's documents on the tape, and count what tokenizing must know of the whole corpus.

This is where each record becomes a text, a completion or a chat, and where chats go through the chat template.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass
from enum import StrEnum, auto
from functools import cached_property
from itertools import chain, groupby
from pathlib import Path
from typing import IO, Any, NamedTuple

from tokui.core.errors import TokuiError
from tokui.corpus.chat.message import Chat, as_messages
from tokui.corpus.documents import Document, Sourced, utf8
from tokui.corpus.examples import DocumentKind, Example, example_of
from tokui.corpus.options import ReadOptions
from tokui.corpus.report import Report
from tokui.corpus.spool import END
from tokui.tasks.prepare.options import PrepareOptions
from tokui.tasks.prepare.passages import Passages
from tokui.tasks.prepare.tape import COMPLETION, TEMPLATED, UNTEMPLATED, Content, Section, packed
from tokui.tokenizer.chat_template.labels import Transcriber
from tokui.tokenizer.chat_template.omissions import OmissionFinder, OmissionKind, Omissions
from tokui.tokenizer.chat_template.render import TemplateOverruns
from tokui.tokenizer.chunks import PART
from tokui.tokenizer.control_tokens import ControlTokens, TextRun
from tokui.tokenizer.tokenizer import Tokenizer

TEXT = "text"
FEW_FILES = 20
"""Where a source has no more files than this, each file gives val its own part."""


class Count(StrEnum):
    """These are counted for each source."""

    FILES = auto()
    """Plain files count here, and so do their passages."""
    TEXTS = auto()
    COMPLETIONS = auto()
    CHATS = auto()
    """A chat counts here with or without a template."""
    TEMPLATED = auto()
    RENDERED = auto()
    """These texts and completions begin or end with a special token."""
    SPECIALS_IN_TEXTS = auto()
    SPECIALS_ELSEWHERE = auto()
    REJECTED = auto()
    SPOILED = auto()
    """These chats are left out, since the template has no place for a part that matters."""
    UNANSWERED = auto()
    """These records are left out, since they have nothing to learn."""


class TapedShard(NamedTuple):
    """Describes a shard's text, in what JSON can store. Places count from the shard's start."""

    sections: list[list[int]]
    edges: list[str]
    """These name its first file and its last, which may be in the shards beside it too."""
    distinct: str
    counts: list[tuple[int, dict[str, int]]]
    losses: dict[str, int]
    report: dict[str, Any]


@dataclass(frozen=True)
class TapeSettings:
    """Holds what every shard needs, and is pickled for the workers."""

    tokenizer: Tokenizer | None
    """Without a tokenizer, the distinct characters are collected."""
    reading: ReadOptions
    options: PrepareOptions

    @cached_property
    def controls(self) -> ControlTokens | None:
        return ControlTokens(self.tokenizer) if self.tokenizer else None

    @cached_property
    def ordinary(self) -> Tokenizer | None:
        return self.tokenizer.ordinary() if self.tokenizer else None

    @cached_property
    def transcriber(self) -> Transcriber | None:
        if not (self.tokenizer and self.controls and self.tokenizer.chat_template):
            return None
        return Transcriber(self.tokenizer, self.controls, trusts_messages=self.options.special_text == "tokens")

    @cached_property
    def loss_finder(self) -> OmissionFinder | None:
        return OmissionFinder(self.transcriber.renderer) if self.transcriber else None

    @cached_property
    def text_ending(self) -> str:
        """A text ends with a newline for `char`, and for a tokenizer that names no end token."""
        return self.options.end_token or (self.tokenizer and self.tokenizer.end_token) or "\n"

    @cached_property
    def answer_ending(self) -> str:
        return (self.tokenizer and self.tokenizer.end_token) or self.text_ending

    @property
    def in_passages(self) -> bool:
        """Say whether plain files are cut into passages. Otherwise each is one document."""
        return self.options.shuffle or self.reading.upsample

    def weight_of(self, text: str) -> int:
        """Count a record's characters with its ending. Val gets its share by this weight."""
        return len(text) if text.endswith(self.text_ending) else len(text) + len(self.text_ending)


def _file_of(sourced: Sourced) -> tuple[int, str, bool]:
    source, document = sourced
    return source, document.file, document.record is None


class _TapeWriter:
    def __init__(self, settings: TapeSettings, tape: IO[bytes], report: Report, bytes_before: int) -> None:
        self._settings, self._tape, self._report = settings, tape, report
        self._controls, self._passages = settings.controls, Passages(bytes_before)
        self._sections: list[Section] = []
        self._distinct: set[str] = set()
        self._seen_ascii = b""
        self._source = self._file = self._size = 0
        self._counts_by_source: defaultdict[int, Counter[str]] = defaultdict(Counter)
        self._counts: Counter[str] = Counter()
        self._losses = Omissions()
        self._short_file: list[Document] = []
        """A short file waits here, since the last file of a span may go on in the next span."""
        self._edges: list[str] = []

    def _note_characters(self, data: bytes) -> None:
        # Deleting the ASCII that is known already is far quicker than making a set of all the text.
        if rest := data.translate(None, self._seen_ascii):
            new = set(rest.decode(errors="ignore")) - self._distinct
            self._distinct |= new
            self._seen_ascii += "".join(filter(str.isascii, new)).encode()

    def _section_for(self, content: Content, opens: bool) -> Section:
        last = self._sections[-1] if self._sections else None
        is_alike = last and (last.source, last.content, last.file) == (self._source, content, self._file)
        if last and is_alike and last.characters < PART and not (content.is_long and opens):
            return last
        self._sections.append(Section(self._source, content, self._size, self._size, file=self._file))
        return self._sections[-1]

    def _keep(self, content: Content, data: bytes, characters: int, opens: bool = True) -> None:
        section = self._section_for(content, opens)
        self._size += self._tape.write(data if content.is_long else data + END)
        section.end = self._size
        section.characters += characters
        section.documents += opens
        if self._controls is None:
            self._note_characters(data)

    def _note_specials(self, text: str, *, in_text_record: bool) -> None:
        if self._controls is None:
            return
        if places := self._controls.count(text):
            self._counts[Count.SPECIALS_IN_TEXTS if in_text_record else Count.SPECIALS_ELSEWHERE] += places
            self._counts[Count.RENDERED] += in_text_record and self._controls.are_at_edge(text)

    def _keep_text(self, text: str, data: bytes) -> None:
        self._note_specials(text, in_text_record=True)
        self._keep(Content.LONG_RECORD if len(text) > PART else Content.RECORDS, data, self._settings.weight_of(text))
        self._counts[Count.TEXTS] += 1
        self._report.records += 1

    def _keep_runs(self, kind: bytes, runs: list[TextRun]) -> None:
        text = "".join([run.text for run in runs])
        if self._settings.options.has_labels and not any(run.is_learned for run in runs):
            self._counts[Count.UNANSWERED] += 1
            return
        if kind == TEMPLATED and self._controls:
            self._counts[Count.SPECIALS_ELSEWHERE] += self._controls.count(text) - sum(run.is_control for run in runs)
            self._counts[Count.TEMPLATED] += 1
        else:
            self._note_specials(text, in_text_record=kind == COMPLETION)
        self._keep(Content.RECORDS, packed(kind, runs), self._settings.weight_of(text))
        self._counts[Count.COMPLETIONS if kind == COMPLETION else Count.CHATS] += 1
        self._report.records += 1

    def _keep_chat(self, chat: Chat, transcriber: Transcriber, finder: OmissionFinder) -> None:
        messages = as_messages(chat)
        try:
            runs = transcriber.transcript(messages, finds_answers=self._settings.options.has_labels)
        except TemplateOverruns:
            raise
        except TokuiError as error:
            self._report.refuse_record(str(error))
            return
        self._losses.update(finder.losses(messages))
        self._losses[OmissionKind.PROMPT] += sum(len(part.text) for part in chat.asides)
        if finder.spoils(messages):
            self._counts[Count.SPOILED] += 1
        else:
            self._keep_runs(TEMPLATED, runs)

    def _keep_example(self, example: Example) -> None:
        transcriber, finder = self._settings.transcriber, self._settings.loss_finder
        self._counts[Count.REJECTED] += example.rejected
        if not example.segments:
            return
        if example.kind is DocumentKind.TEXT:
            self._keep_text(example.text, utf8(example.text))
        elif example.kind is DocumentKind.CHAT and transcriber and finder:
            self._losses[OmissionKind.FIELDS] += example.beside
            self._counts[Count.UNANSWERED] += not example.chats
            for chat in example.chats:
                self._keep_chat(chat, transcriber, finder)
        else:
            runs = [TextRun(text, is_learned=is_learned) for text, is_learned in example.segments]
            self._keep_runs(COMPLETION if example.kind is DocumentKind.COMPLETION else UNTEMPLATED, runs)

    def _add_records(self, documents: Iterable[Document]) -> None:
        for document in documents:
            if document.parts:
                self._keep_example(example_of(document, self._settings.reading.field))
            else:
                self._keep_text(document.text, document.data)

    def _cut_file(self, documents: Iterable[Document]) -> Iterator[bytes]:
        keeps_files_whole = self._settings.reading.document == "file"
        for document in documents:
            yield from [document.data] if keeps_files_whole else self._passages.add(document.data)
        yield from self._passages.end_file()

    def _add_passages(self, documents: Iterable[Document]) -> None:
        for passage in self._cut_file(documents):
            text = passage.decode()
            self._note_specials(text, in_text_record=False)
            self._keep(Content.LONG_FILE if len(text) > PART else Content.FILES, passage, len(text))
            self._counts[Count.FILES] += 1

    def _keep_long_file(self, documents: Iterable[Document]) -> None:
        for number, document in enumerate(documents):
            self._note_specials(document.text, in_text_record=False)
            self._keep(Content.LONG_FILE, document.data, len(document.text), opens=number == 0)

    def _keep_short_file(self) -> None:
        if documents := self._short_file:
            self._short_file, text = [], "".join([document.text for document in documents])
            self._note_specials(text, in_text_record=False)
            self._keep(Content.FILES, b"".join([document.data for document in documents]), len(text))

    def _add_file(self, documents: Iterator[Document], may_go_on: bool) -> None:
        self._counts[Count.FILES] += 1
        head, characters = [], 0
        for document in documents:
            head.append(document)
            characters += len(document.text)
            if may_go_on or characters > PART:
                self._keep_long_file(chain(head, documents))
                return
        self._short_file = head

    def _begin_file(self, source: int) -> None:
        self._keep_short_file()
        if source != self._source:
            self._passages, self._file = Passages(), 0
        self._source, self._counts = source, self._counts_by_source[source]
        self._file = min(self._file + 1, FEW_FILES + 1)

    def add(self, documents: Iterable[Sourced], source: int, is_span: bool) -> None:
        self._source = source
        for (source, name, is_plain), sourced in groupby(documents, _file_of):
            self._begin_file(source)
            own = (document for _, document in sourced)
            if not is_plain:
                self._add_records(own)
            elif self._settings.in_passages:
                self._add_passages(own)
            else:
                self._add_file(own, may_go_on=is_span and not self._edges)
            self._edges = [self._edges[0] if self._edges else name, name]
        if is_span:
            self._keep_long_file(self._short_file)
        else:
            self._keep_short_file()

    def finish(self) -> TapedShard:
        sections = [list(astuple(section)) for section in self._sections]
        counts = [(source, dict(own)) for source, own in self._counts_by_source.items()]
        losses = {piece.value: characters for piece, characters in self._losses.items() if characters}
        return TapedShard(sections, self._edges, "".join(self._distinct), counts, losses, self._report.stored())


class ShardPlace(NamedTuple):
    """Says where a shard lies in the corpus."""

    source: int = 0
    bytes_before: int = 0
    """Only the earlier shards of the same source count."""
    is_span: bool = False


def write_tape(
    settings: TapeSettings, documents: Iterable[Sourced], report: Report, place: ShardPlace, folder: Path
) -> TapedShard:
    with (folder / TEXT).open("wb", 1 << 20) as tape:
        writer = _TapeWriter(settings, tape, report, place.bytes_before)
        writer.add(documents, place.source, place.is_span)
    return writer.finish()
