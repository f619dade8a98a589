"""In each format, a user's text comes back from a real parser as the same text, and as nothing else."""

import csv
import io
from html.parser import HTMLParser

import pytest
import yaml
from markdown_it import MarkdownIt

from tokui.reports.csv import csv_of
from tokui.reports.html import html_of
from tokui.reports.markdown import markdown_of
from tokui.reports.page import Chart, Code, ColouredText, Column, Curve, Page, Patch, Section, Table

AWKWARD = [
    *("<script>alert(1)</script>", '"><img src=x onerror=y>', "</style></title>", "&amp;", "<!-- a"),
    *("**b** _i_ ~~s~~", "[a](http://b.c) ![d](e)", "`a`", "``", "```", "a|b", "a\\|b", "\\", "<|im_end|>", "a #"),
    *("# h", "- item", "1. item", "2) item", "> quote", "---", "===", "+", "www.a.com http://a.com", "$x$ :smile:"),
    *("=1+1", "@SUM(A1)", "-2+3", "＝1", "'a", 'a";=1', "深度"),
]


def page_with(text):
    table = Table([Column(text), Column(text, is_literal=True), Column("n", ",")], [[text, text, -1200]])
    chart = Chart(text, text, [1, 2], [Curve(text, [1.0, 2.0]), Curve(text, [1.0, 1.0])])
    tokens = ColouredText(text, [Patch(text, 1), Patch(text, 2, is_text=False, ends_line=True)])
    return Page(text, text, [Section(text, [text, table, chart, tokens, Code("python", text)])], table, {"key": text})


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.shape, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.shape.append((tag, [name for name, _ in attributes]))

    def handle_data(self, data):
        self.text += data


def rendered_markdown(page):
    _, metadata, body = markdown_of(page).split("---\n", 2)
    assert yaml.safe_load(metadata) == page.card
    html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(body)
    return html.replace("<code>", "").replace("</code>", "")  # A cell with a bar is plain text.


@pytest.mark.parametrize("render", [html_of, rendered_markdown])
@pytest.mark.parametrize("text", AWKWARD)
def test_text_stays_text(render, text):
    plain, awkward = Parsed(render(page_with("PLAIN"))), Parsed(render(page_with(text)))
    assert awkward.shape == plain.shape
    assert awkward.text == plain.text.replace("PLAIN", text)


@pytest.mark.parametrize("text", AWKWARD)
def test_no_cell_is_a_formula_and_numbers_stay_numbers(text):
    heading, row = csv.reader(io.StringIO(csv_of(page_with(text))[1:]), quoting=csv.QUOTE_NONNUMERIC)
    assert row[2] == -1200
    for cell in (*heading[:2], *row[:2]):
        assert cell[0] not in "=+-@＝" and cell.removeprefix("'") == text


@pytest.mark.parametrize("render", [html_of, markdown_of, csv_of])
def test_controls_are_escaped(render):
    assert set(render(page_with("a\x1b[2J\u202e\x00\n=1"))).isdisjoint("\x1b\u202e\x00")


def test_the_page_loads_nothing():
    html = html_of(page_with("a"))
    assert "default-src 'none'" in html and "url(" not in html and "@import" not in html
    assert not any(tag == "script" or {"src", "href"} & set(names) for tag, names in Parsed(html).shape)
