"""Choose a report's format by its file's suffix, refuse a bad place before the work, and write it whole."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

from tokui.core.atomic import check_destination, staged
from tokui.core.disk import is_same_file
from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.signature import MODEL_CARDS, is_signed
from tokui.core.text import well_formed
from tokui.corpus.selection import Selection
from tokui.corpus.sources.files import local_files
from tokui.corpus.urls import is_url
from tokui.reports.csv import csv_of
from tokui.reports.html import html_of
from tokui.reports.markdown import markdown_of
from tokui.reports.page import Page

RENDERERS: dict[str, Callable[[Page], str]] = {".html": html_of, ".htm": html_of, ".md": markdown_of, ".csv": csv_of}
LONGEST_NAME = 255  # In bytes, on every common file system.


def report_path(name: str) -> Path:
    path = Path(os.path.expanduser(name))
    if is_url(name):
        raise TokuiError(tr("{path} is a URL. tokui writes only to this machine's folders.", path=name))
    if path.suffix.lower() not in RENDERERS:
        raise TokuiError(tr("A report's name must end in .html, .md or .csv, and {name!r} does not.", name=name))
    if max(len(os.fsencode(part)) for part in path.parts) > LONGEST_NAME:
        raise TokuiError(tr("The report's name is too long."))
    return path


def _is_model_card(path: Path) -> bool:
    """The note on a model gives its name up to a report, and takes its other one."""
    return path.name == MODEL_CARDS[0] and is_signed(path) and not os.path.lexists(path.with_name(MODEL_CARDS[1]))


def check_report(path: Path, force: bool, inputs: Iterable[Selection] = ()) -> None:
    """Not even `force` lets a report replace what it is about."""
    if os.path.isfile(path):
        read = (file.path for selection in inputs for file in local_files(selection) if file.path)
        if any(is_same_file(path, other) for other in read):
            raise TokuiError(tr("{path} is part of the corpus. Give the report another name.", path=path))
    check_destination(path.parent, [path.name], force or _is_model_card(path))


def write_report(page: Page, path: Path, force: bool) -> None:
    text = RENDERERS[path.suffix.lower()](page)
    with staged(path.parent) as stage:
        (stage / path.name).write_bytes(well_formed(text).encode())
        check_report(path, force)  # A file may have come there during the work.
        if _is_model_card(path):
            (stage / MODEL_CARDS[1]).write_bytes(path.read_bytes())
