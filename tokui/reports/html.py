"""Render a page as one HTML file. It has no script, and its policy lets a browser load nothing."""

import math
from collections.abc import Callable, Sequence
from html import escape
from importlib.resources import files

from tokui.core.i18n import tr
from tokui.core.locales import current_locale
from tokui.core.regexes import compiled
from tokui.core.signature import MARK
from tokui.core.text import colour_indices, visible, visible_lines
from tokui.core.version import __version__
from tokui.reports.page import Block, Chart, Code, ColouredText, Column, Page, Patch, Table

POLICY = "default-src 'none'; style-src 'unsafe-inline'"
TOKEN_COLOURS, CURVE_COLOURS = 7, 8  # page.css has so many.
WIDTH, HEIGHT = 470, 260
LEFT, RIGHT, TOP, BOTTOM = 58, 445, 10, 215  # These are the edges of a chart's curves.
MOST_TICKS = 6


def _text(text: str) -> str:
    return escape(visible(text))


def _tag(name: str, inside: str = "", **attributes: object) -> str:
    """`inside` is HTML already. The attribute `css` is the class."""
    named = {"class" if key == "css" else key.replace("_", "-"): value for key, value in attributes.items()}
    written = "".join(f' {key}="{escape(str(value))}"' for key, value in named.items() if value != "")
    return f"<{name}{written}>{inside}</{name}>"


def _cell(name: str, column: Column, text: str) -> str:
    inside = _tag("code", _text(text)) if column.is_literal and name == "td" else _text(text)
    return _tag(name, inside, css="figure" if column.figures else "")


def _table(table: Table) -> str:
    def row(name: str, texts: Sequence[str]) -> str:
        return _tag("tr", "".join(_cell(name, *pair) for pair in zip(table.columns, texts, strict=True))) + "\n"

    heading = _tag("thead", row("th", [column.title for column in table.columns]))
    body = _tag("tbody", "".join(row("td", texts) for texts in table.shown_rows()))
    return _tag("div", _tag("table", heading + body), css="table")


def _round_ticks(low: float, high: float, least_stride: float) -> list[float]:
    """Give a few round numbers that reach from `low` or below to `high` or above."""
    strides = (least_stride * digit * 10**power for power in range(15) for digit in (1, 2, 5))
    stride = next(stride for stride in strides if (high - low) / stride <= MOST_TICKS - 1)
    first = math.floor(low / stride)
    return [number * stride for number in range(first, max(first + 1, math.ceil(high / stride)) + 1)]


def _scale(low: float, high: float, start: int, end: int) -> Callable[[float], float]:
    return lambda value: round(start + (end - start) * (value - low) / (high - low), 1)


def _chart(chart: Chart) -> str:
    heights = [
        [math.log10(max(1, value)) if chart.is_logarithmic else value for value in curve.values]
        for curve in chart.curves
    ]
    levels = _round_ticks(min(map(min, heights)), max(map(max, heights)), 1 if chart.is_logarithmic else 0.01)
    first, last = chart.places[0], chart.places[-1]
    across, up = _scale(first, last, LEFT, RIGHT), _scale(levels[0], levels[-1], BOTTOM, TOP)
    parts = []
    for level in levels:
        label = f"{10**level:,.0f}" if chart.is_logarithmic else format(level, chart.figures)
        parts.append(_tag("line", x1=LEFT, x2=RIGHT, y1=up(level), y2=up(level)))
        parts.append(_tag("text", label, x=LEFT - 6, y=up(level) + 4, text_anchor="end"))
    for place in _round_ticks(first, last, 1):
        if first <= place <= last:
            parts.append(_tag("text", f"{place:,.0f}", x=across(place), y=BOTTOM + 18, text_anchor="middle"))
    parts.append(_tag("text", _text(chart.axis), x=(LEFT + RIGHT) // 2, y=HEIGHT - 6, text_anchor="middle"))
    caption = _text(chart.title)
    for number, (curve, values) in enumerate(zip(chart.curves, heights, strict=True)):
        colour = f"curve-{number % CURVE_COLOURS}"
        points = " ".join(f"{across(place)},{up(value)}" for place, value in zip(chart.places, values, strict=True))
        parts.append(_tag("polyline", points=points, css=colour))
        if len(chart.curves) > 1:
            caption += _tag("span", "━ " + _text(curve.name), css=colour)
    drawing = _tag(
        "svg", "\n".join(parts), viewBox=f"0 0 {WIDTH} {HEIGHT}", role="img", aria_label=visible(chart.title)
    )
    return _tag("figure", _tag("figcaption", caption) + drawing, css="chart")


def _patch(patch: Patch, colour: int) -> str:
    style = f"colour-{colour}" if patch.is_text else "special"
    return _tag("span", _text(patch.label), css=style, title=patch.id) + ("<br>" if patch.ends_line else "")


def _coloured_text(text: ColouredText) -> str:
    colours = colour_indices([patch.id for patch in text.patches], TOKEN_COLOURS)
    # Each patch is a box, so the order of the boxes must be told.
    is_right_to_left = compiled(r"^\P{L}*[\p{Bidi_Class=R}\p{Bidi_Class=AL}]").match(
        "".join(patch.label for patch in text.patches)
    )
    patches = _tag(
        "div", "".join(map(_patch, text.patches, colours)), css="tokens", dir="rtl" if is_right_to_left else "ltr"
    )
    return _tag("figure", _tag("figcaption", _text(text.caption)) + patches)


def _block(block: Block) -> str:
    match block:
        case Table():
            return _table(block)
        case Chart():
            return _chart(block)
        case ColouredText():
            return _coloured_text(block)
        case Code():
            return _tag("pre", escape(visible_lines(block.text)))
        case _:
            return _tag("p", _text(block))


def html_of(page: Page) -> str:
    head = [
        '<meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        _tag("title", _text(page.title)),
        _tag("style", files("tokui.reports").joinpath("page.css").read_text("utf-8")),
    ]
    body = [_tag("h1", _text(page.title)), _tag("p", _text(page.lead), css="lead")]
    for section in page.sections:
        body.append(_tag("section", "\n".join([_tag("h2", _text(section.title)), *map(_block, section.blocks)])))
    body.append(_tag("footer", _text(tr("Made with tokui {version}.", version=__version__))))
    document = _tag("html", _tag("head", "\n".join(head)) + _tag("body", "\n".join(body)), lang=current_locale())
    return f"<!DOCTYPE html>\n<!-- {MARK} -->\n{document}\n"
