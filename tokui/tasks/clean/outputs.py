"""The two files that `clean` writes: what stays, and what was rejected.

A value as a line of JSON.
"""

import base64
import gzip
import hashlib
import io
import json
import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import IO, Any, NamedTuple

from tokui.core.atomic import LOCK, WORK, check_destination, staged
from tokui.core.disk import Lock, is_same_file, sync_folder
from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.redaction import home_names
from tokui.corpus.field_paths import MAX_DEPTH
from tokui.corpus.filter.ngrams import is_long, slices_of
from tokui.corpus.filter.verdict import NO_TEXT, UNPARSED, UNREADABLE, DropReason, Verdict
from tokui.corpus.options import ReadOptions
from tokui.corpus.readers.record_files import file_row
from tokui.corpus.readers.text import BY_PASSAGE
from tokui.corpus.records import Bad, Unread
from tokui.corpus.report import Report
from tokui.corpus.selection import Selection
from tokui.corpus.sources.compression import COMPRESSIONS
from tokui.corpus.sources.filenames import FORMATS
from tokui.corpus.sources.files import local_files
from tokui.corpus.sources.own_outputs import note_of, resolved_folder, write_note
from tokui.corpus.urls import fixed_part, local_part, shown

BUFFER = 1 << 18
_LOGIN = re.compile(r".*://(?:[^/]*@)?")
_QUERY = re.compile(r"\?[^/\s]*")


def _as_text(value: Any) -> str:
    """For what JSON has no type for."""
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)


_strict_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=_as_text).encode


def _to_json(value: Any) -> str:
    try:
        return _strict_json(value)
    except ValueError:  # JSON has no NaN and no infinity.
        return _strict_json(json.loads(json.dumps(value, default=_as_text), parse_constant=lambda _: None))


def _fragments(value: Any, depth: int = 0) -> Iterator[str]:
    """Together they are `_to_json(value)`."""
    if isinstance(value, str):
        yield '"'
        yield from (_to_json(part)[1:-1] for part in slices_of(value))
        yield '"'
    elif isinstance(value, dict) and value and depth < MAX_DEPTH:
        for number, (name, item) in enumerate(value.items()):
            yield (", " if number else "{") + _to_json(str(name)) + ": "
            yield from _fragments(item, depth + 1)
        yield "}"
    elif isinstance(value, list) and value and depth < MAX_DEPTH:
        for number, item in enumerate(value):
            yield ", " if number else "["
            yield from _fragments(item, depth + 1)
        yield "]"
    else:
        yield _to_json(value)


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "backslashreplace")  # A lone surrogate goes back to its escape.


def _write_line(file: IO[bytes], value: Any, *, is_long: bool) -> None:
    """A long one is written bit by bit, which is slower but takes no copy."""
    if is_long:
        file.writelines(map(_encoded, _fragments(value)))
        file.write(b"\n")
    else:
        file.write(_encoded(_to_json(value)) + b"\n")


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


@contextmanager
def claimed(output: Path) -> Iterator[None]:
    """One run at a time may write it. The lock lies in a work folder, which the next command clears after a kill."""
    created = [path for path in output.parents if not path.exists()]
    work = output.with_name(WORK + hashlib.sha256(os.fsencode(output.name)).hexdigest()[:16])
    lock = Lock(work / LOCK)
    while True:  # Another process may clear the folder in the moment before it is locked.
        work.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError):
            is_ours = lock.take()
            break
    if not is_ours:
        raise TokuiError(tr("Another tokui is writing {path}. Wait for it, or stop it.", path=output))
    try:
        yield
    finally:
        lock.release()
        for path in (work, *created):
            with suppress(OSError):
                path.rmdir()  # Only an empty folder goes.
    for path in created:
        sync_folder(path.parent)


def _inputs_around(output: Path, selection: Selection) -> list[Path]:
    """Those that would be read with it, where it lies in a folder of the corpus or above one of its files."""
    folder = output.parent.resolve()
    named = (Path(os.path.expanduser(fixed_part(source))) for source in selection.sources)
    is_inside = any(path.is_dir() and folder.is_relative_to(path.resolve()) for path in named)
    inputs = (resolved_folder(file.path) for file in local_files(selection) if file.path and file.size is not None)
    return [path for path in inputs if is_inside or path.is_relative_to(folder)]


@contextmanager
def places_aside(outputs: list[Path], selection: Selection, force: bool) -> Iterator[list[Path]]:
    """Where to write each. Outputs in one folder are moved into place together."""
    stages: dict[Path, Path] = {}
    places = []
    with ExitStack() as stack:
        for path in outputs:
            folder = next((folder for folder in stages if is_same_file(folder, path.parent)), path.parent)
            if folder not in stages:
                stages[folder] = stack.enter_context(staged(folder))
            aside = stages[folder] / path.name
            if os.path.lexists(aside):  # Only now can the disk say that two names are one.
                raise _already_taken(path)
            aside.touch()
            places.append(aside)
        yield places
        inputs = _inputs_around(outputs[0], selection)
        if inputs or os.path.lexists(note_of(outputs[0])):
            write_note(places[0], outputs[0].parent, inputs)
        for rejected, aside in zip(outputs[1:], places[1:], strict=True):
            write_note(aside, rejected.parent, None)
        for path in outputs:
            check_destination(path.parent, [path.name], force)  # A file may have come meanwhile.


def opened(path: Path, mode: str) -> IO[bytes]:
    """Compressed as its name says."""
    module: Any = import_module(COMPRESSIONS.get(path.suffix.lower(), "io"))
    if module is gzip:
        return module.GzipFile(path, mode, mtime=0)  # With the time in it, no two runs would write the same bytes.
    file = path.open(mode, BUFFER) if module is io else module.open(path, mode)
    if file.writable():
        file.write(b"")  # Otherwise an empty .zst has no frame, and cannot be read.
    return file


def _name_below(source: str, file: str) -> str:
    above = Path(os.path.expanduser(fixed_part(source))).parent
    parts = Path(os.path.relpath(os.path.expanduser(file), above)).parts
    homes = [place for place, part in enumerate(parts[:-1], 1) if part in home_names()]
    return "/".join(parts[homes[0] if homes else 0 :])


def _name_in_url(source: str, file: str) -> str:
    address, file = (_LOGIN.sub("", _QUERY.sub("", url)) for url in (shown(source), file))
    return file.removeprefix(posixpath.dirname(fixed_part(address).rstrip("/")) + "/")


def _file_name(number: int, source: str, file: str) -> str:
    """Distinct for each file of the corpus, and without the folders above its source, or a password."""
    outer, path = local_part(source)
    if path is None:
        name = _name_in_url(source, file)
    elif outer:
        name = _LOGIN.sub("", file.removesuffix(source.removeprefix(outer))) + Path(path).name
    else:
        name = _name_below(path, file)
    return f"{number + 1}:{name}" if number else name


def _record(verdict: Verdict, file: str | None) -> Any:
    text, record, *_ = verdict.document
    if record is None and file is not None:
        return file_row(text, file)
    return record if isinstance(record, dict | list) else {"text": text}


def _unread(number: int, unread: Unread, file: str) -> dict[str, Any]:
    entry = {"filter": UNREADABLE, "reason": NO_TEXT.recorded, "document": number, "text": "", "file": file}
    if isinstance(unread.record, Bad):
        return entry | {"reason": UNPARSED.recorded, "text": unread.record.text.removesuffix("\n")}
    return entry | {"record": unread.record}


def _rejection(verdict: Verdict, reason: DropReason) -> dict[str, Any]:
    entry = {"filter": verdict.filter, "reason": reason.recorded, "document": verdict.number, "text": verdict.lost}
    if verdict.dropped_by and verdict.document.record is not None:
        entry["record"] = verdict.document.record
    return entry


def write_verdicts(
    verdicts: Iterable[Verdict], paths: Sequence[Path], sources: Sequence[str], options: ReadOptions
) -> tuple[int, int]:
    """How many documents there were, and how many were kept. A second path gets what was rejected."""
    documents = kept = 0
    keeps_files = options.document in (BY_PASSAGE, "file")
    file_name = lru_cache(1)(lambda source, file: _file_name(source, sources[source], file))
    with ExitStack() as stack:
        kept_file, *rejected_files = (stack.enter_context(opened(path, "wb")) for path in paths)
        for verdict in verdicts:
            document = verdict.document
            file = file_name(verdict.source, document.file)
            documents += not verdict.is_unread
            if verdict.dropped_by is None:
                kept += 1
                _write_line(kept_file, _record(verdict, file if keeps_files else None), is_long=is_long(document.text))
            if rejected_files and verdict.reason:
                if verdict.is_unread:
                    rejection = _unread(verdict.number, document.record, file)
                else:
                    rejection = _rejection(verdict, verdict.reason)
                _write_line(rejected_files[0], rejection, is_long=is_long(rejection["text"]))
    return documents, kept
