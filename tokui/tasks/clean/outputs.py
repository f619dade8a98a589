"""The two files that `clean` writes: what stays, and what was rejected."""

import gzip
import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from typing import IO, Any, NamedTuple

from tokui.core.disk import is_same_file
from tokui.core.errors import TokuiError
from tokui.core.messages import tr
from tokui.core.staging import check_destination, staged
from tokui.corpus.cleaning.reasons import Reason
from tokui.corpus.cleaning.slicing import is_long
from tokui.corpus.cleaning.verdicts import Verdict
from tokui.corpus.cleaning.writing import write_line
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


def check_outputs(outputs: list[Path], selection: Selection, force: bool) -> None:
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


def places_aside(outputs: list[Path], stack: ExitStack) -> list[Path]:
    """Where to write each. Outputs in one folder are moved into place together."""
    stages: dict[Path, Path] = {}
    places = []
    for path in outputs:
        folder = next((folder for folder in stages if is_same_file(folder, path.parent)), path.parent)
        if folder not in stages:
            stages[folder] = stack.enter_context(staged(folder))
        if os.path.lexists(aside := stages[folder] / path.name):  # Only now can the disk say that two names are one.
            raise _already_taken(path)
        aside.touch()
        places.append(aside)
    return places


def opened(path: Path, mode: str) -> IO[bytes]:
    """Compressed as its name says."""
    module: Any = import_module(COMPRESSIONS.get(path.suffix.lower(), "io"))
    if module is gzip:
        return module.GzipFile(path, mode, mtime=0)  # With the time in it, no two runs would write the same bytes.
    file = module.open(path, mode)
    if file.writable():
        file.write(b"")  # Otherwise an empty .zst has no frame, and cannot be read.
    return file


def _record(verdict: Verdict) -> Any:
    text, record, *_ = verdict.document
    return record if isinstance(record, dict | list) else {"text": text}


def _rejection(verdict: Verdict, reason: Reason) -> dict[str, Any]:
    entry = {"filter": verdict.filter, "reason": reason.recorded, "document": verdict.number, "text": verdict.lost}
    if verdict.dropped_by and verdict.document.record is not None:
        entry["record"] = verdict.document.record
    return entry


def write_verdicts(verdicts: Iterable[Verdict], paths: Sequence[Path]) -> tuple[int, int]:
    """How many there were, and how many were kept. A second path gets what was rejected."""
    documents = kept = 0
    with ExitStack() as stack:
        kept_file, *rejected_files = (stack.enter_context(opened(path, "wb")) for path in paths)
        for verdict in verdicts:
            documents += 1
            if verdict.dropped_by is None:
                kept += 1
                write_line(kept_file, _record(verdict), is_long=is_long(verdict.document.text))
            if rejected_files and verdict.reason:
                rejection = _rejection(verdict, verdict.reason)
                write_line(rejected_files[0], rejection, is_long=is_long(rejection["text"]))
    return documents, kept
