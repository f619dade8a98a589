"""Open one file, and stream its documents."""

import io
import lzma
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from importlib import import_module
from pathlib import PurePath
from typing import IO, Any

from tokui.core.errors import TokuiError
from tokui.corpus import parsers, tables
from tokui.corpus.documents import Document, Report
from tokui.corpus.options import ReadOptions
from tokui.corpus.parsers import Bad, NoCorpus, Records
from tokui.corpus.records import TextFinder
from tokui.corpus.sources import File

HEAD = 1 << 16
ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "gb18030", "big5hkscs", "cp949", "cp932", "cp1252"]
# chardet's confidence. Damaged UTF-8 scores below the first; short files and unlisted encodings, below the second.
PLAUSIBLE, SURE = 0.15, 0.5
HOPELESS = 10_000  # Records without any text, after which the rest is not worth reading.
_ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
COMPRESSIONS = {".gz": "gzip", ".xz": "lzma", ".bz2": "bz2", ".zst": _ZSTD}
FORMATS = {".jsonl": "json", ".ndjson": "json", ".json": "json", ".csv": "csv", ".tsv": "tsv", ".parquet": "parquet"}


class _Rewound(io.RawIOBase):
    """A stream whose head has been read already."""

    def __init__(self, head: bytes, rest: IO[bytes]) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._head.readinto(buffer) or self._rest.readinto(buffer)  # type: ignore[attr-defined]


def _encoding_of(name: str, head: bytes, report: Report) -> str:
    import chardet

    guess = chardet.detect(head, include_encodings=ENCODINGS, compat_names=False)
    if guess["encoding"] is None:
        raise NoCorpus(f"{name} is a binary file. Unpack it if it is an archive; name its --encoding if it is text.")
    if head and guess["confidence"] < PLAUSIBLE:
        raise TokuiError(
            f"The encoding of {name} is unclear; it may be {guess['encoding']} or damaged UTF-8. Give --encoding."
        )
    if head and guess["confidence"] < SURE and guess["encoding"] not in report.encodings:
        report.warnings.append(f"{name} is read as {guess['encoding']}, which is a guess. --encoding overrides it.")
    return "utf-8" if guess["encoding"] in ("ascii", "utf-8-sig") else guess["encoding"]


def _documents(name: str, records: Records, options: ReadOptions, report: Report) -> Iterator[Document]:
    finder = TextFinder(name, options.field, report)
    early: list[tuple[str, str]] | None = []  # Skips before the first text. They count only if the file has any.
    for place, record in records:
        if text := "" if isinstance(record, Bad) else finder.text_of(record):
            for skip in early or ():
                report.skip(*skip)
            early = None
            yield Document(text, record)
            continue
        skip = f"{name}, {place}", record.reason if isinstance(record, Bad) else "no text in it"
        if early is None:
            report.skip(*skip)
        elif len(early) < HOPELESS:
            early.append(skip)
        else:
            break
    if early and finder.fields_seen:
        wanted = f"no text in {options.field!r}" if options.field else "no field that is clearly the text"
        raise NoCorpus(f"{name} has {wanted}. Its fields are {', '.join(finder.fields_seen)}: choose one with --field.")
    if early:
        raise NoCorpus(f"{name} has no usable record ({early[0][0]}: {early[0][1]}). If it is text, use --format text.")


def _is_json_lines(lines: list[str], suffix: str) -> bool:
    """People save JSONL as .json, and arrays as .jsonl."""
    if len(lines) > 1 and parsers.is_json_line(lines[0]):
        return True
    if lines and lines[0].startswith("["):
        return False
    return suffix != ".json" or sum(map(parsers.is_json_line, (line for line in lines[1:4] if line[0] == "{"))) > 0


def _parse(file: File, data: IO[bytes], suffix: str, options: ReadOptions, report: Report) -> Iterator[Document]:
    name, kind = file.name, options.format or FORMATS.get(suffix)
    if kind == "parquet":
        yield from _documents(name, tables.parquet_rows(name, data), options, report)
        return
    head = data.read(HEAD)
    encoding = options.encoding or _encoding_of(name, head, report)
    report.encodings[encoding] = None
    codec = "utf-8-sig" if encoding.lower().replace("_", "-") in ("utf-8", "utf8") else encoding
    text = io.TextIOWrapper(io.BufferedReader(_Rewound(head, data), 1 << 18), codec, "surrogateescape")
    text._CHUNK_SIZE = 1 << 16  # type: ignore[attr-defined]
    lines = [line for line in head.decode(codec, "ignore").replace("\r", "\n").split("\n", 200)[:200] if line.strip()]
    if kind is None and "".join(lines[:2]).replace(" ", "").startswith(('{"', "[{")):
        if options.field or not suffix:
            kind = "json"
        elif not file.one_of_many:
            report.warnings.append(
                f"{name} looks like JSON, and is read as plain text. --format json reads its records."
            )
    if kind == "json":
        records = (parsers.json_lines if _is_json_lines(lines, suffix) else parsers.json_values)(name, text, encoding)
        records = parsers.by_rows(records) if suffix == ".json" else records
        yield from _documents(name, records if options.field else parsers.unwrapped(records), options, report)
    elif kind in ("csv", "tsv"):
        yield from _documents(name, tables.table_rows(name, text, encoding, kind, options.field), options, report)
    else:
        blocks = parsers.plain_text(name, text, encoding)
        yield from (
            blocks if options.document in (None, "line") else parsers.grouped(name, blocks, options.document, report)
        )


def read_file(file: File, options: ReadOptions, report: Report, reached: Callable[[int], None]) -> Iterator[Document]:
    """`reached` hears how many of the file's own bytes have been read."""
    name = PurePath(file.path.name.lower() if file.path else "")
    module = import_module(COMPRESSIONS[name.suffix]) if name.suffix in COMPRESSIONS else None
    damage = (EOFError, lzma.LZMAError, zlib.error, OSError, getattr(module, "ZstdError", EOFError)) if module else ()
    with ExitStack() as stack:
        raw: Any = stack.enter_context(file.path.open("rb")) if file.path else sys.stdin.buffer
        data = stack.enter_context(module.open(raw)) if module else raw
        seekable, unreported = file.size is not None, 1 << 16
        try:
            for document in _parse(file, data, (name.with_suffix("") if module else name).suffix, options, report):
                if (unreported := unreported + len(document.text) + 64) >= 1 << 16:
                    unreported = 0
                    reached(raw.tell() if seekable else 0)
                yield document
        except UnicodeError:
            raise TokuiError(f"{file.name} is not in that encoding, or is cut short. Name its --encoding.") from None
        except damage as error:
            raise TokuiError(f"{file.name} is damaged, or is not {name.suffix}: {error}.") from None
