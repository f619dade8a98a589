"""Render a page as Markdown that can serve as a model card. It has no picture and no HTML, so a curve is a table."""

import json
import re

from tokui.core import markdown
from tokui.core.i18n import tr
from tokui.core.signature import MARK
from tokui.core.text import visible, visible_lines
from tokui.core.version import __version__
from tokui.reports.page import Block, Chart, Code, ColouredText, Column, Page, Table

CHART_ROWS = 7


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _literal(text: str) -> str:
    text = visible(text)
    fence, gap = _fence(text, 1), " " if text != text.strip("` ") else ""
    return f"{fence}{gap}{text}{gap}{fence}" if text else ""


def _cell(column: Column, text: str) -> str:
    """Programs disagree about a bar within code in a table, so such a cell is plain text."""
    return _literal(text) if column.is_literal and "|" not in text else markdown.plain(text)


def _table(table: Table) -> str:
    lines = [markdown.row(markdown.plain(column.title) for column in table.columns)]
    lines.append(markdown.row("--:" if column.figures else "---" for column in table.columns))
    return "\n".join([*lines, *(markdown.row(map(_cell, table.columns, row)) for row in table.shown_rows())])


def _chart(chart: Chart) -> str:
    last = len(chart.places) - 1
    chosen = sorted({last * row // (CHART_ROWS - 1) for row in range(CHART_ROWS)})
    columns = [Column(chart.axis, ","), *(Column(curve.name, chart.figures) for curve in chart.curves)]
    rows = [[chart.places[at], *(curve.values[at] for curve in chart.curves)] for at in chosen]
    return f"### {markdown.plain(chart.title)}\n\n{_table(Table(columns, rows))}"


def _block(block: Block) -> str:
    match block:
        case Table():
            return _table(block)
        case Chart():
            return _chart(block)
        case ColouredText():
            return f"{markdown.paragraph(block.caption)}\n\n> " + " ".join(
                _literal(patch.label) for patch in block.patches
            )
        case Code():
            fence = _fence(block.text, 3)
            return f"{fence}{block.language}\n{visible_lines(block.text)}\n{fence}"
        case _:
            return markdown.paragraph(block)


def markdown_of(page: Page) -> str:
    metadata = [f"{key}: {json.dumps(value)}" for key, value in page.card.items()]
    opening = "\n".join(["---", f"# {MARK}", *metadata, "---"]) if metadata else f"<!-- {MARK} -->"
    parts = [opening, f"# {markdown.plain(page.title)}", markdown.paragraph(page.lead)]
    for section in page.sections:
        parts += [f"## {markdown.plain(section.title)}", *map(_block, section.blocks)]
    return "\n\n".join([*parts, markdown.paragraph(tr("Made with tokui {version}.", version=__version__))]) + "\n"
