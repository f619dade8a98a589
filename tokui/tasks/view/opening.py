"""Open a file or a run's corpus as a source. What has to be copied is copied in a thread, behind the pager."""

import codecs
import io
import re
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from threading import Thread
from typing import IO, NamedTuple

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.paths import locate
from tokui.core.progress import Monitor
from tokui.corpus.documents import Document
from tokui.corpus.examples import example_of
from tokui.corpus.loader import Corpus
from tokui.corpus.options import ReadOptions
from tokui.corpus.readers.decoding import HEAD, Rewound, encoding_of
from tokui.corpus.readers.file import documents_in, read_file, unnamed_format
from tokui.corpus.report import Report
from tokui.corpus.selection import Selection
from tokui.corpus.sources.compression import decompressed
from tokui.corpus.sources.filenames import ARCHIVES, FORMATS, Suffixes
from tokui.corpus.sources.files import File, file_at, files_of
from tokui.corpus.spool import END
from tokui.formats.load import open_prepared
from tokui.formats.prepared import IdFile, is_data_name, open_ids, read_record
from tokui.tasks.view.sources import Bytes, IdSource, RecordSource, RowSource, Source, TextSource
from tokui.tokenizer.tokenizer import Tokenizer

AHEAD = 10**9  # No more bytes than this are copied until the reader asks for the end, since a pipe may never end.
Steps = Generator[Source, None, None]
"""This gives its source at once, and again each time that it has added to it."""


def _holds_ids(path: Path) -> bool:
    return path.suffix == ".bin" or path.name.endswith(".tokens.parquet")


def knows_its_tokenizer(name: str) -> bool:
    path = locate(name)
    return read_record(path) is not None or (_holds_ids(path) and read_record(path.parent) is not None)


def files_to_view(selection: Selection, monitor: Monitor) -> list[File]:
    """A folder of prepared data stands for its data files."""
    files = []
    for name in selection.sources:
        folder = locate(name)
        if folder.is_dir() and read_record(folder):
            paths = sorted(path for path in folder.iterdir() if is_data_name(path.name) and _holds_ids(path))
            files += [file_at(path, str(path)) for path in paths]
        else:
            files += files_of(name, selection.options, monitor)
    if not files:
        raise TokuiError(tr("There is no file in {source}.", source=selection.full_name))
    return files


def _prepared(path: Path, tokenizer: Tokenizer | None) -> Source:
    record = read_record(path.parent)
    own = open_prepared(path.parent, record.tokenizer) if record else tokenizer
    if own is None:
        raise TokuiError(tr("The folder of {path} does not say which tokenizer made it. Name that with -t.", path=path))
    ids = open_ids(path, record, own.vocab_size)
    source = IdSource(ids) if isinstance(ids, IdFile) else RowSource(path)
    source.own_tokenizer = own
    return source


def _records(documents: Iterator[Document], options: ReadOptions, report: Report) -> Steps:
    """The source is given only once there is a record, so that a file that has none is refused."""
    source = RecordSource(options.field)
    for document in documents:
        for single in document.singly():
            if single.text:
                source.add(single)
                yield source
    source.warnings = report.all_warnings()
    yield source


def _copied(blocks: Iterable[bytes], encoding: str) -> Steps:
    source = TextSource(Bytes.scratch(), is_complete=False)
    is_utf8 = codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")
    source.encoding = "" if is_utf8 else encoding
    codec, errors = ("utf-8-sig", "surrogateescape") if is_utf8 else (encoding, "replace")
    for text in codecs.iterdecode(blocks, codec, errors):
        source.data.append(text.encode(errors=errors))
        yield source
    yield source


def _blocks(data: IO[bytes]) -> Iterator[bytes]:
    """Give what has come, without waiting for more, so that a slow pipe is shown as it is written."""
    return iter(lambda: getattr(data, "read1", data.read)(HEAD), b"")


def _is_one_value(file: File, options: ReadOptions) -> bool:
    """A .json file such as package.json is no dataset, and is shown as it is."""
    if file.suffixes.contents != ".json" or file.size is None or options.format or options.field:
        return False
    try:
        with closing(read_file(file, options, Report())) as documents:  # type: ignore[type-var]
            first = list(islice(documents, 2))
    except TokuiError:
        return True
    return len(first) < 2 and not any(example_of(document, None).chats for document in first)


def _file_steps(file: File, options: ReadOptions) -> Steps:
    (suffix, compression), report = file.suffixes, Report()
    kind = "text" if _is_one_value(file, options) else options.format or FORMATS.get(suffix)
    if suffix in ARCHIVES or kind not in (None, "text") or options.document:
        whole_files = replace(options, document=options.document or "file")  # An archive's texts are records.
        yield from _records(read_file(file, whole_files, report), options, report)
        return
    with file.open() as raw, decompressed(file.name, raw, compression) as data:
        head = next(_blocks(data), b"") if file.size is None else data.read(HEAD)
        encoding = encoding_of(file.name, head, options.encoding)
        lines = [line for line in head.decode(encoding, "ignore").lstrip("\ufeff").split("\n")[:200] if line.strip()]
        if lines[:1] and lines[0].strip() == "{" and not options.field:  # It is one object, as from `curl`.
            kind = "text"
        if (kind or unnamed_format(file, suffix, lines, options)) != "text":
            rewound = io.BufferedReader(Rewound(head, data))
            yield from _records(documents_in(file, rewound, Suffixes(suffix, ""), options, report), options, report)
        elif file.path and file.size and data is raw and codecs.lookup(encoding).name == "utf-8":
            start = len(codecs.BOM_UTF8) if head.startswith(codecs.BOM_UTF8) else 0
            yield TextSource(Bytes(file.path.open("rb"), start, file.path.stat().st_size - start))
        else:
            yield from _copied(chain([head], _blocks(data)), encoding)


def _corpus_steps(corpus: Corpus) -> Steps:
    """Plain files are one text again, in which each starts a line."""
    spool = corpus.spool
    if spool.has_only_files:
        blocks = (re.sub(b"(?<!\n)" + END + b"(?!\\Z)", b"\n", chunk) for chunk in spool.chunks(HEAD))
        yield from _copied((block.replace(END, b"") for block in blocks), "utf-8")
        return
    source = RecordSource()
    for chunk in spool.chunks(HEAD):
        for document in filter(None, chunk.split(END)):
            source.add(Document(document.decode()))
        yield source
    yield source


class Opened(NamedTuple):
    source: Source
    close: Callable[[], None]
    """This ends the copying, and does not wait."""


def _filled_behind(steps: Steps, grew: Callable[[], None]) -> Opened:
    source, is_closed = next(steps), False

    def fill() -> None:
        try:
            for _ in steps:
                grew()
                if source.size > AHEAD:
                    source.wants_all.wait()
                if is_closed:
                    break
        except Exception as error:  # What came before it can still be read.
            source.problem = error
        finally:
            steps.close()
            source.complete.set()
            grew()

    def close() -> None:
        nonlocal is_closed
        is_closed = True
        source.wants_all.set()

    if source.is_streamed:
        Thread(target=fill, name="copy", daemon=True).start()
    else:
        steps.close()
    return Opened(source, close)


def open_source(
    what: File | Corpus, options: ReadOptions, tokenizer: Tokenizer | None, grew: Callable[[], None]
) -> Opened:
    """Return once there is something to show. Another thread calls `grew` as more comes, and at the end.

    The tokenizer is for ids that do not name theirs.
    """
    if isinstance(what, Corpus):
        return _filled_behind(_corpus_steps(what), grew)
    if what.path and _holds_ids(what.path) and not options.format:
        return Opened(_prepared(what.path, tokenizer), lambda: None)
    return _filled_behind(_file_steps(what, options), grew)
