"""Write the documents that stay, and those that were rejected, as lines of JSON."""

import base64
import gzip
import io
import json
import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import IO, Any

from tokui.core.redaction import home_names
from tokui.corpus.field_paths import MAX_DEPTH
from tokui.corpus.filter.ngrams import is_long, slices_of
from tokui.corpus.filter.verdict import NO_TEXT, UNPARSED, UNREADABLE, Verdict
from tokui.corpus.options import ReadOptions
from tokui.corpus.readers.record_files import file_row
from tokui.corpus.readers.text import BY_PASSAGE
from tokui.corpus.records import Bad, Unread
from tokui.corpus.report import DropReason
from tokui.corpus.sources.compression import COMPRESSIONS
from tokui.corpus.urls import fixed_part, local_part, shown

_BUFFER = 1 << 18
_LOGIN = re.compile(r".*://(?:[^/]*@)?")
_QUERY = re.compile(r"\?[^/\s]*")


def _as_text(value: Any) -> str:
    """Turn a value that JSON has no type for into a string."""
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)


_strict_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=_as_text).encode


def _to_json(value: Any) -> str:
    try:
        return _strict_json(value)
    except ValueError:  # JSON has no NaN and no infinity.
        return _strict_json(json.loads(json.dumps(value, default=_as_text), parse_constant=lambda _: None))


def _fragments(value: Any, depth: int = 0) -> Iterator[str]:
    """Yield `_to_json(value)` in small parts."""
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
    """A long line is written bit by bit, which is slower but takes no copy."""
    if is_long:
        file.writelines(map(_encoded, _fragments(value)))
        file.write(b"\n")
    else:
        file.write(_encoded(_to_json(value)) + b"\n")


def opened(path: Path, mode: str) -> IO[bytes]:
    """Open a file that is compressed as its name says."""
    module: Any = import_module(COMPRESSIONS.get(path.suffix.lower(), "io"))
    if module is gzip:
        return module.GzipFile(path, mode, mtime=0)  # With the time in it, no two runs would write the same bytes.
    file = path.open(mode, _BUFFER) if module is io else module.open(path, mode)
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
    """Return a name that is distinct in the corpus, and has no password and no folder above the file's source."""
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
    """Return how many documents there were, and how many were kept. A second path gets what was rejected."""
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
