"""The lines around the pager's text: the file and its totals above, and the token under the cursor below."""

from collections.abc import Iterator

from rich.cells import cell_len
from rich.segment import Segment

from tokui.analysis.explain import character_names, explain_token, token_facts
from tokui.core.i18n import clauses, retranslated, tr, tr_n
from tokui.core.suspects import code_points
from tokui.core.text import short_number, token_label, visible
from tokui.tasks.view.page import Page
from tokui.tasks.view.texts import Kind, PlacedToken
from tokui.tasks.view.totals import Totals
from tokui.tokenizer.vocab import Token
from tokui.training.merges import pair_label
from tokui.ui.state.scene import Paging
from tokui.ui.widgets.line_panes import LinePane
from tokui.ui.widgets.lines import Line, fit, padded, short_name, spread, width_of


def _total(totals: Totals, is_complete: bool) -> str:
    if totals.share == 1:
        return tr_n("{count:,} token", "{count:,} tokens", totals.tokens)
    if totals.share:
        return tr("about {count} tokens", count=short_number(totals.tokens / totals.share))
    return tr("counting..") if is_complete else tr("reading..")


def _cropped(text: str, width: int) -> str:
    return fit(text, min(cell_len(text), width))


class PagerBar(LinePane):
    def depends_on(self) -> object:
        return self.scene.paging, self.scene.locale


class TitleBar(PagerBar):
    def _tokenizer(self, page: Page, side: int, width: int) -> Line:
        tokenizer, run = page.layout.readers[side].tokenizer, self.scene.run
        is_the_runs = run is not None and run.tokenizer is tokenizer
        name = tr("step {step:,}", step=run.step) if run and is_the_runs else self.scene.name_of(tokenizer)
        total = f"  {_total(page.totals[side], page.is_complete)} "
        return [Segment(_cropped(name, width - cell_len(total)), self.palette.accent), Segment(total)]

    def _file(self, paging: Paging, width: int) -> Line:
        facts = [f"{paging.file + 1}/{paging.files}"] if paging.files > 1 else []
        if paging.page and (encoding := paging.page.source.encoding):
            facts.append(encoding)
        after = "".join(f"  {fact}" for fact in facts)
        name, room = visible(retranslated(paging.name)), width - cell_len(after) - 2
        name = name if cell_len(name) <= room else _cropped(short_name(paging.name), room)
        return [Segment(f" {name}", self.palette.strong), Segment(after)]

    def lines(self, width: int, height: int) -> list[Line]:
        paging = self.scene.paging or Paging()
        if (page := paging.page) is None:
            return [self._file(paging, width)]
        if len(page.layout.readers) == 1:
            tokenizer = self._tokenizer(page, 0, 2 * width // 3)
            return [spread(self._file(paging, width - width_of(tokenizer)), tokenizer, width)]
        middle = page.layout.number_width + page.layout.column_width
        left, right = self._tokenizer(page, 0, 2 * middle // 3), self._tokenizer(page, 1, width - middle - 2)
        own = spread(self._file(paging, middle - width_of(left)), left, middle)
        return [[*own, Segment("│ ", self.palette.faint), *right]]


def _position(page: Page) -> str:
    if page.cursor is None:
        return ""
    source, place, totals = page.source, page.cursor.place, page.totals[0]
    if source.has_records:
        where = tr("record {number:,}/{all:,}", number=place.record + 1, all=page.records)
    elif source.has_only_ids:
        where = tr("token {number:,}", number=place.offset)
    elif page.line is None:
        where = ""
    elif totals.share == 1:
        where = tr("line {number:,}/{all:,}", number=page.line, all=totals.lines)
    else:
        where = tr("line {number:,}", number=page.line)
    return f"{where}  {int(100 * page.share)}%".strip() if page.is_complete else where


def _selection(page: Page) -> str:
    if page.selected is None:
        return ""
    if page.selected.tokens is None:
        return tr("A long selection: = counts it")
    count = tr_n("{count:,} token", "{count:,} tokens", page.selected.tokens)
    return tr("Selected {count}   y Copy the text  Y The ids", count=count)


class CursorLines(PagerBar):
    """A rule says where the cursor is, or what the last key did. Below it is the token."""

    typed = ""
    """These digits wait for the key that they are a number for."""

    def depends_on(self) -> object:
        return super().depends_on(), self.typed

    def _rule(self, paging: Paging, width: int) -> Line:
        palette, page = self.palette, paging.page
        right = (
            [Segment(f" {position} "), Segment("─", palette.faint)] if page and (position := _position(page)) else []
        )
        remark = self.typed or visible(retranslated(paging.remark)) or (_selection(page) if page else "")
        if cell_len(remark) + 3 > width - width_of(right):
            right = []
        left = [Segment("─", palette.faint), Segment(f" {remark} ", palette.notice)] if remark else []
        return padded([*left, Segment("─" * (width - width_of(left + right)), palette.faint), *right], width)

    def _notes(self, page: Page, token: PlacedToken) -> Iterator[str]:
        if token.kind is Kind.CHANGED and token.source:
            yield tr("{text} is read as {token}", text=token_label(token.source), token=token_label(token.data))
        elif token.kind is Kind.CHANGED:
            yield tr("{token} comes of the text before it", token=token_label(token.data))
        if token.is_masked:
            yield tr("masked: the model is not trained on it")
        yield from (suspect.description for suspect in dict.fromkeys(page.label.suspects))

    def _story(self, page: Page, token: PlacedToken) -> str:
        tokenizer, run = page.layout.readers[0].tokenizer, self.scene.run
        if token.id is None:
            return tr("Dropped: no token stands for this text.")
        if token.kind is Kind.SPECIAL:
            return tr("A special token: it is never split.")
        if token.kind is Kind.UNKNOWN:
            return tr("Unknown: not in the vocabulary.")
        if run and run.tokenizer is tokenizer:
            return explain_token(run, token.id)
        pairs = ",  ".join(pair_label(tokenizer.vocabulary, pair, 24) for pair in page.merges)
        return tr("merges {pairs}", pairs=pairs) if pairs else ""

    def lines(self, width: int, height: int) -> list[Line]:
        paging, palette = self.scene.paging or Paging(), self.palette
        lines, page = [self._rule(paging, width)], paging.page
        if page is None or (token := page.cursor) is None:
            return lines
        if token.id is None:
            facts = code_points(page.label.characters[:40])
        else:
            facts = token_facts(Token(token.id, token.data, 0, 0), page.label)
        notes = [(clauses(*found), palette.warning)] if (found := list(self._notes(page, token))) else []
        names = [] if notes else [(",  ".join(character_names(page.label)), palette.faint)]
        texts = [(facts, palette.accent), *notes, (self._story(page, token), None), *names]
        return lines + [[Segment(" " + fit(visible(text), width - 1), style)] for text, style in texts if text]
