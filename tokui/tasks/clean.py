"""Write a corpus again as JSONL, without its copies and junk."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path
from typing import IO, Any, NamedTuple

from tokui.core.errors import TokuiError
from tokui.core.messages import tr
from tokui.core.parallel import THREADS, Workers
from tokui.core.progress import Monitor, Stage
from tokui.core.staging import check_destination, staged
from tokui.corpus.cleaning.cleaner import Cleaner, Verdict
from tokui.corpus.cleaning.reasons import Reason
from tokui.corpus.options import WholeRecords
from tokui.corpus.reading import by_paragraph, read_corpus
from tokui.corpus.report import Report
from tokui.corpus.selection import Selection
from tokui.corpus.sources.compression import COMPRESSIONS
from tokui.corpus.sources.files import local_files
from tokui.corpus.sources.suffixes import FORMATS

_to_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=str).encode


class Cleaned(NamedTuple):
    documents: int
    kept: int
    report: Report


def _check_outputs(outputs: list[Path], selection: Selection, force: bool) -> None:
    inputs = [*(file.path for file in local_files(selection)), selection.options.filters.blocklist]
    taken = {os.path.realpath(path) for path in inputs if path}
    for path in outputs:
        if os.path.realpath(path) in taken:
            raise TokuiError(
                tr("{path} is an input or the other output, and is never changed. Choose another name.", path=path)
            )
        if str(path) == "-" or (path.exists() and not path.is_file()):
            raise TokuiError(tr("{path} is not a plain file. Name a file to write, such as clean.jsonl.", path=path))
        if FORMATS.get(path.suffix.lower(), "json") != "json":
            raise TokuiError(
                tr("{path} would hold JSONL, whatever its name. Call it {stem}.jsonl.", path=path, stem=path.stem)
            )
        taken.add(os.path.realpath(path))
        check_destination(path.parent, [path.name], force)


@contextmanager
def _written_aside(path: Path) -> Iterator[IO[bytes]]:
    opener: Any = import_module(COMPRESSIONS.get(path.suffix.lower(), "io")).open
    with staged(path.parent) as stage, opener(stage / path.name, "wb") as file:
        yield file


def _line(value: Any) -> bytes:
    try:
        text = _to_json(value)
    except ValueError:  # JSON has no NaN and no infinity.
        text = _to_json(json.loads(json.dumps(value, default=str), parse_constant=lambda _: None))
    return text.encode("utf-8", "backslashreplace") + b"\n"  # A lone surrogate goes back to its escape.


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
        files = [stack.enter_context(_written_aside(path)) for path in outputs]
        kept_file, rejected_file = files[0], files[-1]
        for verdict in cleaner.judge(uncleaned, workers):
            documents += 1
            if verdict.dropped_by is None:
                kept += 1
                kept_file.write(_line(_record(verdict)))
            if rejected is not None and verdict.reason:
                rejected_file.write(_line(_rejection(verdict, verdict.reason)))
        for file in files:
            file.close()  # A full disk must show before either file is moved into place.
    return Cleaned(documents, kept, report)
