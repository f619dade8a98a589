"""Sections that several reports share. A report may be published, so no name in it tells of this machine."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from tokui.core.errors import TokuiError
from tokui.core.i18n import headed, retranslated, tr, tr_n, translatable
from tokui.core.options import label_of, options_of
from tokui.core.redaction import ELIDED, home_names, without_private_text
from tokui.core.text import distinct_name
from tokui.corpus.report import Report
from tokui.corpus.selection import STANDARD_INPUT
from tokui.reports.page import Block, Cell, ColouredText, Column, Patch, Section, Table
from tokui.runs.corpus_paths import public_name
from tokui.tokenizer.labels import label_tokens
from tokui.tokenizer.tokenizer import Tokenizer

EXCERPT, LONGEST_VALUE = 240, 300  # In characters.
FIRST_ROWS = 20
TOKENS_LEGEND = translatable("␣ is a space. ∙ marks a token that begins inside a character.")
# These are an address or a path, an e-mail address, a long run such as a key or a phone number, and a secret's name.
_MAYBE_PRIVATE = re.compile(
    r"[/\\][\w.~-]+[/\\]|~/|\w:\\|\w@\w|(?=[\w+/=-]*\d)[\w+/=-]{11}|passw|secret|api.?key|token\W{0,3}[=:]|bearer|密码|密钥",
    re.IGNORECASE | re.ASCII,
)


def source_name(source: str) -> str:
    return tr("standard input") if source == STANDARD_INPUT else public_name(source)


def tokenizer_names(names: Sequence[str]) -> list[str]:
    """Those that would look alike, once their folders are gone, get a number."""
    public = [public_name(retranslated(name)) for name in names]
    short = [distinct_name(name, public).removeprefix(f"{ELIDED}/") for name in public]
    return [f"{name} ({number})" if short.count(name) > 1 else name for number, name in enumerate(short, 1)]


def cut_short(text: str) -> str:
    return text if len(text) <= LONGEST_VALUE else text[:LONGEST_VALUE] + "..."


def first_rows(table: Table) -> list[Block]:
    if len(table.rows) <= FIRST_ROWS:
        return [table]
    note = tr(
        "These are the first {shown} of {count:,}. A report in CSV has them all.",
        shown=FIRST_ROWS,
        count=len(table.rows),
    )
    return [table._replace(rows=table.rows[:FIRST_ROWS]), note]


def option_rows(holder: Any, names: Iterable[str], paths: Iterable[str] = ()) -> list[list[Cell]]:
    """Give each option's flag, its value and what it means."""
    rows: list[list[Cell]] = []
    for name, option in options_of(holder.__class__).items():
        if name in names and (value := getattr(holder, name)) is not None:
            shown = public_name(value) if name in paths else without_private_text(option.kind.show(value))
            rows.append([option.flag, cut_short(shown), option.help])
    return rows


def options_table(rows: list[list[Cell]]) -> Table:
    return Table(
        [Column(tr("option"), is_literal=True), Column(tr("value"), is_literal=True), Column(tr("meaning"))], rows
    )


def corpus_section(report: Report) -> Section:
    columns = [
        Column(tr("source"), is_literal=True),
        Column(tr("documents"), ","),
        Column(tr("bytes"), ","),
        Column(tr("share"), ".1%"),
    ]
    total = max(1, sum(own.bytes for own in report.contributions))
    rows: list[list[Cell]] = [
        [source_name(own.source), own.documents, own.bytes, own.bytes / total] for own in report.contributions
    ]
    removals = [headed(label_of(name), removal.describe()) for name, removal in report.removed.items()]
    return Section(tr("Corpus"), [Table(columns, rows), *(headed(tr("Removed"), text) for text in removals)])


def excerpt_of(texts: Iterable[str]) -> str:
    """Take a few lines to show. Those that may hold a path, an address or a key are passed over."""
    homes = home_names() - {""}
    excerpt = ""
    for line in (line for text in texts for line in text.splitlines()):
        start = line[: 2 * EXCERPT]  # It has more than is shown, so that a key at the edge is seen whole.
        is_private = _MAYBE_PRIVATE.search(start) or not homes.isdisjoint(re.findall(r"[\w-]+", start))
        if start.strip() and not is_private:
            excerpt += start + "\n"
        if len(excerpt) >= EXCERPT // 2:
            break
    return excerpt[:EXCERPT].removesuffix("\n")


def coloured_texts(text: str, tokenizers: Sequence[Tokenizer], names: Sequence[str]) -> list[Block]:
    blocks: list[Block] = []
    for tokenizer, name in zip(tokenizers, names, strict=True):
        with suppress(TokuiError):  # A vocabulary of characters may lack one, and then there is nothing to show.
            if tokens := tokenizer.tokenize(text):
                count = tr_n("{count:,} token", "{count:,} tokens", len(tokens))
                patches = [
                    Patch(label.text or "∅", token.id, token.kind == "text", token.data.endswith(b"\n"))
                    for token, label in zip(tokens, label_tokens(tokens, tokenizer.vocabulary), strict=True)
                ]
                blocks.append(ColouredText(headed(name, count), patches))
    return blocks


def tokens_section(blocks: Sequence[Block]) -> list[Section]:
    """Give no section where there is no text to show."""
    return [Section(tr("A text in tokens"), [*blocks, tr(TOKENS_LEGEND)])] if blocks else []
