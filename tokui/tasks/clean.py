"""Write a corpus again as JSONL, without its copies and junk."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from typing import IO, Any, NamedTuple

from tokui.core.disk import is_same_file
from tokui.core.errors import TokuiError
from tokui.core.messages import tr
from tokui.core.parallel import THREADS, Workers
from tokui.core.progress import Monitor, Stage
from tokui.core.staging import check_destination, staged
from tokui.corpus.cleaning.cleaner import Cleaner
from tokui.corpus.cleaning.reasons import Reason
from tokui.corpus.cleaning.slicing import is_long
from tokui.corpus.cleaning.verdicts import Verdict
from tokui.corpus.cleaning.writing import write_line
from tokui.corpus.options import WholeRecords
from tokui.corpus.reading import by_paragraph, read_corpus
from tokui.corpus.report import Report
from tokui.corpus.selection import Selection
from tokui.corpus.sources.compression import COMPRESSIONS
from tokui.corpus.sources.files import local_files
from tokui.corpus.sources.suffixes import FORMATS


class Cleaned(NamedTuple):
    documents: int
    kept: int
    report: Report


def _already_taken(path: Path) -> TokuiError:
    message = tr("{path} is an input or the other output, and is never changed. Choose another name.", path=path)
    return TokuiError(message)


def _check_outputs(outputs: list[Path], selection: Selection, force: bool) -> None:
    inputs = [*(file.path for file in local_files(selection)), selection.options.filters.blocklist]
    taken = [Path(path).expanduser() for path in inputs if path]
    for path in outputs:
        if any(is_same_file(path, other) for other in taken):
            raise _already_taken(path)
        if str(path) == "-" or (path.exists() and not path.is_file()):
            raise TokuiError(tr("{path} is not a plain file. Name a file to write, such as clean.jsonl.", path=path))
        if FORMATS.get(path.suffix.lower(), "json") != "json":
            raise TokuiError(
                tr("{path} would hold JSONL, whatever its name. Call it {stem}.jsonl.", path=path, stem=path.stem)
            )
        taken.append(path)
        check_destination(path.parent, [path.name], force)


def _open_aside(outputs: list[Path], stack: ExitStack) -> list[IO[bytes]]:
    """Outputs in one folder are moved into place together."""
    stages: dict[Path, Path] = {}
    files = []
    for path in outputs:
        folder = next((folder for folder in stages if is_same_file(folder, path.parent)), path.parent)
        if folder not in stages:
            stages[folder] = stack.enter_context(staged(folder))
        if os.path.lexists(aside := stages[folder] / path.name):  # Only now can the disk say that two names are one.
            raise _already_taken(path)
        opener: Any = import_module(COMPRESSIONS.get(path.suffix.lower(), "io")).open
        files.append(stack.enter_context(opener(aside, "wb")))
    return files


def _record(verdict: Verdict) -> Any:
    text, record, *_ = verdict.document
    return record if isinstance(record, dict | list) else {"text": text}


def _rejection(verdict: Verdict, reason: Reason) -> dict[str, Any]:
    entry = {"filter": verdict.filter, "reason": reason.recorded, "document": verdict.number, "text": verdict.lost}
    if verdict.dropped_by and verdict.document.record is not None:
        entry["record"] = verdict.document.record
    return entry


def clean(
    selection: Selection,
    output: Path,
    monitor: Monitor,
    *,
    rejected: Path | None = None,
    custom: Sequence[str] = (),
    force: bool = False,
    workers: Workers = THREADS,
) -> Cleaned:
    """`rejected` gets what was dropped or cut, and `custom` names the user's own filters."""
    selection, report = selection.from_here(), Report()
    outputs = [output] if rejected is None else [output, rejected]
    _check_outputs(outputs, selection, force)
    cleaner = Cleaner(selection.options.filters, report, custom)
    whole = selection.with_options(WholeRecords(**vars(selection.options)))
    uncleaned = read_corpus(by_paragraph(whole.without_filters()), report, monitor, workers, Stage.CLEANING)
    documents = kept = 0
    with ExitStack() as stack:
        files = _open_aside(outputs, stack)
        kept_file, rejected_file = files[0], files[-1]
        for verdict in cleaner.judge(uncleaned, workers):
            documents += 1
            if verdict.dropped_by is None:
                kept += 1
                write_line(kept_file, _record(verdict), is_long=is_long(verdict.document.text))
            if rejected is not None and verdict.reason:
                rejection = _rejection(verdict, verdict.reason)
                write_line(rejected_file, rejection, is_long=is_long(rejection["text"]))
        for file in files:
            file.close()  # A full disk must show before either file is moved into place.
    return Cleaned(documents, kept, report)
