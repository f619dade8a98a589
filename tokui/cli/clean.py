"""tokui clean"""

import json
import os
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import IO, Any

from tokui.cli.flags import CORPUS_HELP, add_reading_flags, selection_from
from tokui.cli.output import print_json, progress_bar, say, warn
from tokui.cli.parsing import command_parser
from tokui.cli.summary import reading_notes, removal_lines, share_lines
from tokui.core.display import counted
from tokui.core.errors import TokuiError
from tokui.core.messages import tr
from tokui.core.progress import SILENT, Monitor, Stage
from tokui.core.staging import check_destination, staged
from tokui.corpus.cleaning.cleaner import Cleaner, Verdict
from tokui.corpus.documents import Report
from tokui.corpus.filters import Filters
from tokui.corpus.readers import COMPRESSIONS, FORMATS
from tokui.corpus.reading import read_corpus
from tokui.corpus.sources import files_of, is_url

_to_json = json.JSONEncoder(ensure_ascii=False, default=str).encode


def _parse(arguments: list[str]) -> Namespace:
    parser = command_parser("clean")
    parser.add_argument("corpus", nargs="+", metavar="CORPUS", help=tr(CORPUS_HELP))
    parser.add_argument("-o", "--output", required=True, metavar="OUT.jsonl", help="It may end in .gz, .xz or .zst.")
    parser.add_argument("--rejected", metavar="FILE", help="Keep what was dropped, with the reason, as JSONL.")
    parser.add_argument(
        "--filter", action="append", default=[], metavar="MODULE:FUNCTION",
        help="Your own function. It takes a list of texts, and gives True for each one that stays.",
    )  # fmt: skip
    parser.add_argument("--workers", type=int, metavar="N", help="By default, one for each core.")
    parser.add_argument("--force", action="store_true", help="Replace files that are there.")
    parser.add_argument("--json", action="store_true", help="Print the summary as JSON.")
    add_reading_flags(parser, cleans=True)
    args = parser.parse_intermixed_args(arguments)
    if args.workers is not None and not 1 <= args.workers <= 256:
        parser.error("--workers must be from 1 to 256")
    return args


def _check(outputs: list[Path], args: Namespace) -> None:
    inputs = [file.path for source in args.corpus if not is_url(source) for file in files_of(source, SILENT)]
    taken = [os.path.realpath(path) for path in (*inputs, args.blocklist) if path]
    for path in outputs:
        if os.path.realpath(path) in taken:
            raise TokuiError(f"{path} is an input or the other output, and is never changed. Choose another name.")
        if str(path) == "-" or (path.exists() and not path.is_file()):
            raise TokuiError(f"{path} is not a plain file. Name a file to write, such as clean.jsonl.")
        if FORMATS.get(path.suffix.lower(), "json") != "json":
            raise TokuiError(f"{path} would hold JSONL, whatever its name. Call it {path.stem}.jsonl.")
        taken.append(os.path.realpath(path))
        check_destination(path.parent, [path.name], args.force)


@contextmanager
def _written_aside(path: Path) -> Iterator[IO[bytes]]:
    opener: Any = import_module(COMPRESSIONS.get(path.suffix.lower(), "io")).open
    with staged(path.parent) as stage, opener(stage / path.name, "wb") as file:
        yield file


def _line(value: Any) -> bytes:
    return _to_json(value).encode("utf-8", "backslashreplace") + b"\n"  # A lone surrogate goes back to its escape.


def _record(verdict: Verdict) -> Any:
    text, record, *_ = verdict.document
    return record if isinstance(record, dict | list) else {"text": text}


def _rejection(verdict: Verdict) -> bytes:
    if verdict.dropped_by is None:
        return _line(
            {"filter": "repeats", "reason": "cut out", "document": verdict.number, "text": "".join(verdict.cut)}
        )
    found = {"filter": verdict.dropped_by, "reason": verdict.reason, "document": verdict.number}
    record = verdict.document.record
    return _line({**found, "text": verdict.document.text} | ({} if record is None else {"record": record}))


def main(arguments: list[str]) -> None:
    args = _parse(arguments)
    options, report = selection_from(args).options, Report()
    outputs = [Path(name).expanduser() for name in (args.output, args.rejected) if name is not None]
    _check(outputs, args)
    cleaner = Cleaner(options.filters, report, args.filter)
    options = replace(options, filters=Filters(), document=options.document or "paragraph")
    documents = kept = 0
    with progress_bar() as progress, ExitStack() as stack:
        output, *rejected = (stack.enter_context(_written_aside(path)) for path in outputs)
        for verdict in cleaner.judge(
            read_corpus(args.corpus, options, report, Monitor(progress), Stage.CLEANING), args.workers
        ):
            documents += 1
            if verdict.dropped_by is None:
                kept += 1
                output.write(_line(_record(verdict)))
            if rejected and (verdict.dropped_by or verdict.cut):
                rejected[0].write(_rejection(verdict))
        for file in (output, *rejected):
            file.close()  # A full disk must show before either file is moved into place.
    for warning in report.all_warnings():
        warn(warning)
    if args.json:
        removed = {name: removal.documents for name, removal in report.removed.items()}
        characters = {name: removal.characters for name, removal in report.removed.items()}
        print_json(
            {
                "documents": documents,
                "kept": kept,
                "removed": removed,
                "characters_removed": characters,
                "skipped": report.skipped,
            }
        )
    else:
        read = f"Read     {', '.join(args.corpus)}: {counted(documents, 'document')}{reading_notes(report)}"
        say(
            read, *share_lines(report), *removal_lines(report), f"Kept     {counted(kept, 'document')}, in {outputs[0]}"
        )
