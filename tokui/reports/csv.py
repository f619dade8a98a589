"""Render a page's table of data as CSV that a spreadsheet opens as text and numbers, and never as a formula."""

import csv
import io
import unicodedata

from tokui.core.text import visible
from tokui.reports.page import Cell, Page

_OPENS_A_FORMULA = ("=", "+", "-", "@")
_TEXT_SIGN = "'"


def _cell(cell: Cell) -> Cell:
    """Excel takes full-width signs too. Text that starts with the guard gets one more, so a program can remove it."""
    if not isinstance(cell, str):
        return cell
    text = visible(cell)
    is_guarded = unicodedata.normalize("NFKC", text).lstrip().startswith((*_OPENS_A_FORMULA, _TEXT_SIGN))
    return _TEXT_SIGN + text if is_guarded else text


def csv_of(page: Page) -> str:
    """Without the byte order mark, Excel garbles all but ASCII."""
    written = io.StringIO()
    rows = [[column.title for column in page.data.columns], *page.data.rows]
    csv.writer(written, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_cell, row) for row in rows)
    return "\ufeff" + written.getvalue()
