"""Check and lock the files that `clean` is to write, and put them in place once they are whole."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from tokui.core.atomic import LOCK, WORK, check_destination, staged
from tokui.core.disk import Lock, is_same_file, sync_folder
from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.corpus.report import Report
from tokui.corpus.selection import Selection
from tokui.corpus.sources.filenames import FORMATS
from tokui.corpus.sources.files import local_files
from tokui.corpus.sources.own_outputs import note_of, resolved_folder, write_note
from tokui.corpus.urls import fixed_part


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
    """Lock an output against other runs. The lock lies in a work folder, which the next command clears after a kill."""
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
    """Return the inputs that would be read with the output, where it lies in a folder of the corpus or above it."""
    folder = output.parent.resolve()
    named = (Path(os.path.expanduser(fixed_part(source))) for source in selection.sources)
    is_inside = any(path.is_dir() and folder.is_relative_to(path.resolve()) for path in named)
    inputs = (resolved_folder(file.path) for file in local_files(selection) if file.path and file.size is not None)
    return [path for path in inputs if is_inside or path.is_relative_to(folder)]


@contextmanager
def places_aside(outputs: list[Path], selection: Selection, force: bool) -> Iterator[list[Path]]:
    """Yield where to write each output. Those in one folder are then moved into place together."""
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
