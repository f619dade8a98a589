"""Read a little of a corpus, from all over it, to show what it holds without reading it whole."""

from contextlib import closing
from itertools import islice
from typing import NamedTuple

from tokui.core.progress import Monitor
from tokui.corpus.documents import Document
from tokui.corpus.readers.file import stream_files
from tokui.corpus.report import Report
from tokui.corpus.selection import Selection
from tokui.corpus.sources.files import File, files_of

CHARACTERS, DOCUMENTS = 2_000_000, 2000  # These limits are for all the files together.
FILES = 16  # About this many are read of each source.


class Peek(NamedTuple):
    examples: list[str]
    """These are the first documents, before any sampling or filtering."""
    documents: int
    characters: int
    is_partial: bool


def _lines_in(document: Document) -> int:
    return document.text.count("\n", 0, -1) + 1 if document.by_line else 1


def _spread(files: list[File]) -> list[File]:
    """Choose the first few files, which give the examples, and a few from all over the rest."""
    return files if len(files) <= FILES else files[: FILES // 2] + files[FILES // 2 :: len(files) * 2 // FILES]


def peek(selection: Selection, report: Report, monitor: Monitor, wanted: int) -> Peek:
    """`wanted` is the number of examples."""
    groups = [files_of(source, selection.options, monitor) for source in selection.from_here().sources]
    files = [file for group in groups for file in _spread(group)]
    is_partial = len(files) < sum(map(len, groups))
    examples: list[str] = []
    documents = characters = 0
    for number, file in enumerate(files, 1):
        share = number / len(files)
        with closing(stream_files([file], selection.options, report, lambda _: monitor.check())) as stream:
            for taken, document in enumerate(stream, 1):
                examples += [line.text for line in islice(document.singly(), wanted - len(examples))]
                documents, characters = documents + _lines_in(document), characters + len(document.text)
                is_enough = characters > CHARACTERS * share or taken * len(files) > DOCUMENTS
                if is_enough and len(examples) == wanted:
                    is_partial = True
                    break
    return Peek(examples, documents, characters, is_partial)
