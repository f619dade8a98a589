"""The Vocabulary tab lists every token of the tokenizer in use, filtered and sorted.

For the token under the cursor it shows the merges that built it or its probability, its bytes, its flags and its
surroundings. In place of the list it can show what `check` finds.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import ClassVar, NamedTuple, TypeVar

from rich.cells import cell_len
from rich.segment import Segment
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical

from tokui.analysis.explain import merge_tree
from tokui.analysis.vocab import (
    JunkFlag,
    Neighbours,
    SortOrder,
    TokenUsage,
    VocabColumn,
    VocabEntry,
    VocabListing,
    VocabQuery,
    VocabTable,
    size_label,
)
from tokui.core.errors import TokuiError
from tokui.core.i18n import clauses, headed, tr, translatable
from tokui.core.progress import Monitor
from tokui.core.text import short_number, size_text, token_label, token_text, visible
from tokui.tokenizer.labels import Label, Part, label_tokens
from tokui.tokenizer.vocab import Token
from tokui.training.merges import score_text
from tokui.ui.state.features.contexts import JumpRequest
from tokui.ui.state.features.general import CopyRequest
from tokui.ui.state.features.picks_and_bans import BanRequest, BulkBanRequest, BulkUnbanRequest
from tokui.ui.state.features.playback import StepRequest
from tokui.ui.state.features.vocab import EntryRequest, ListingRequest
from tokui.ui.state.requests import Lookup
from tokui.ui.state.scene import NO_RUN
from tokui.ui.widgets.contexts import Contexts
from tokui.ui.widgets.fields import InputField
from tokui.ui.widgets.findings import Findings, ScoreHistogram
from tokui.ui.widgets.keys import key, offered_keys
from tokui.ui.widgets.line_panes import TextPane
from tokui.ui.widgets.lines import Line, fit, flush_right, padded, paragraph
from tokui.ui.widgets.pane import Tab
from tokui.ui.widgets.table import Column, Table

NUMBER_WIDTH = 6
BYTES_IN_LIST, BYTES_IN_TREE = 40, 200
TREE_LINES = 300
CONTEXTS = 40
ROWS_FOR_THREE_PANES = 28
STILL_LISTING = translatable("The tokens are still being listed.")
Choice = TypeVar("Choice")


class Widths(NamedTuple):
    text: int
    data: int
    count_width: int


def _after(current: Choice, choices: list[Choice]) -> Choice:
    """Another tokenizer may lack the current choice, and then the first comes next."""
    return choices[(choices.index(current) + 1) % len(choices)] if current in choices else choices[0]


class TokenList(Table):
    KEPT = ("cursor", "top", "sort", "_query")
    BINDINGS: ClassVar = [
        key("s", "sort", translatable("Order"), translatable("Sort by age, id, count, length or training"), show=True),
        key("f", "flag", translatable("Flag"), translatable("Show only one kind of likely junk"), show=True),
        key("x", "ban", translatable("Ban"), translatable("Ban this token, and train on without it"), show=True),
        key(
            "X", "ban_all", translatable("Ban all"), translatable("Ban all the tokens that the filter shows"), show=True
        ),
        key("z", "take_back", translatable("Take back"), translatable("Take the last ban of all back")),
        key("enter", "choose", translatable("Go there"), translatable("Go to the step that made this token")),
        key("j", "jump", translatable("Jump"), translatable("Show where this token next stands in the corpus")),
    ]
    FOOTER = ("slash", "greater_than_sign", "f", "c", "v", "enter", "x", "y", "i", "j")
    NEEDS_RUN = ("ban", "ban_all", "take_back", "choose", "jump")
    _query = VocabQuery()
    _problem = ""
    """This says what is wrong with the typed filter."""

    def can_act(self, action: str) -> bool:
        return super().can_act(action) and not (self.scene.active and action in self.NEEDS_RUN)

    def columns(self) -> Sequence[Column]:
        """They are in the order of `VocabColumn`, and the listing comes sorted."""
        titles = tr("id"), tr("text"), tr("bytes"), self._origin_title(), tr("count"), tr("flags")
        descending = VocabColumn.BYTES, VocabColumn.COUNT
        return [Column(title, int, column in descending) for title, column in zip(titles, VocabColumn, strict=True)]

    def _origin_title(self) -> str:
        listing = self.scene.listing
        return tr("score") if listing and (listing.table.has_scores or listing.table.row_scores) else tr("step")

    def index_at(self, position: int) -> int:
        return position

    def sort_changed(self) -> None:
        column = list(VocabColumn)[self.sort.column] if self.sort else None
        self._ask(replace(self._query, column=column, is_descending=bool(self.sort and self.sort.is_descending)))

    def sort_remark(self) -> str:
        """The title names the order."""
        return ""

    def scene_changed(self) -> None:
        self.send(ListingRequest(self._query))
        self.on_cursor()

    def on_cursor(self) -> None:
        self.send(EntryRequest(self._entry()))

    def _entry(self) -> VocabEntry | None:
        listing = self.scene.listing
        if listing is None or not listing.tokens:
            return None
        return VocabEntry(listing.table, listing.tokens[min(self.cursor, len(listing.tokens) - 1)])

    def _ask(self, query: VocabQuery) -> None:
        if query != self._query:
            self._query, self.cursor = query, 0
            self.send(ListingRequest(query))

    def filter_by(self, text: str) -> None:
        try:
            query, self._problem = self._query.typed(text), ""
        except TokuiError as error:
            query, self._problem = self._query, visible(str(error))
        self._ask(query)
        self.set_titles(self._title(self.scene.listing) if self.scene.listing else tr("Vocabulary"), self._remark())

    def _remark(self) -> str:
        query = self._query
        if self._problem:
            return self._problem
        if query.flag:
            return query.flag.explanation
        if (query.text or query.pattern or query.script) and self.can_act("ban_all"):
            return tr("X Ban all these  z Take back  Esc Clear")
        return offered_keys(self)

    def action_sort(self) -> None:
        self.set_sort(None)
        orders = self.scene.listing.table.orders if self.scene.listing else list(SortOrder)
        self._ask(replace(self._query, sort=_after(self._query.sort, orders)))

    def action_flag(self) -> None:
        flags = self.scene.listing.table.known_flags if self.scene.listing else JunkFlag
        self._ask(replace(self._query, flag=_after(self._query.flag, [None, *flags])))

    def _is_in_use(self, table: VocabTable) -> bool:
        """The run has a new tokenizer at each step, and the table of any step counts."""
        return self.scene.active is None if table.run else table.tokenizer is self.scene.tokenizer

    def chosen(self) -> VocabEntry | None:
        """Actions call this, since they must not take a token from a list that an earlier key has replaced."""
        listing = self.scene.listing
        if self.scene.tokenizer is None:
            return None
        if listing is None or listing.query != self._query or not self._is_in_use(listing.table):
            raise TokuiError(tr(STILL_LISTING))
        return self._entry()

    def _chosen_of_the_run(self) -> VocabEntry:
        entry = self.chosen()
        if entry is None:
            raise TokuiError(tr("There is no token under the cursor."))
        if entry.table.run is None:
            raise TokuiError(tr("That works only on the tokenizer that is being trained."))
        return entry

    async def action_choose(self) -> None:
        table, token = self._chosen_of_the_run()
        if table.has_scores:
            raise TokuiError(tr("No step made this token: Unigram starts with all its pieces, and drops some."))
        self.send(StepRequest(table.step(token) or 0))

    def action_ban(self) -> None:
        table, token = self._chosen_of_the_run()
        if not table.is_learned(token):
            raise TokuiError(tr("Only tokens that this run has learned can be banned."))
        self.send(BanRequest(table.marked(token)))

    def action_ban_all(self) -> None:
        if self._problem:
            raise TokuiError(self._problem)
        table, query, listing = self._chosen_of_the_run().table, self._query, self.scene.listing
        assert listing is not None and table.run is not None
        if not query.narrows:
            raise TokuiError(tr("Filter the tokens first, with / or f."))
        terms = {term.data for term in table.run.terms} if table.run else set()
        learned = (table.marked(token) for token in listing.tokens if table.is_learned(token))
        if not (tokens := tuple(data for data in learned if data not in terms)):
            raise TokuiError(tr("Only tokens that this run has learned can be banned, and no term."))
        shows_a_term = bool(terms) and any(table.data(token) in terms for token in listing.tokens)
        self.send(BulkBanRequest(tokens, None if query.flag or shows_a_term else query.pattern))

    def action_take_back(self) -> None:
        self.send(BulkUnbanRequest())

    def action_jump(self) -> None:
        self._chosen_of_the_run()
        self.send(JumpRequest())

    def length(self) -> int:
        return len(self.scene.listing.tokens) if self.scene.listing else 0

    def when_empty(self) -> str:
        if self.scene.listing:
            return tr("No token matches. f changes the flag, and Esc clears the filter.")
        return tr(STILL_LISTING) if self.scene.tokenizer else tr(NO_RUN)

    def _title(self, listing: VocabListing) -> str:
        tokenizer = listing.table.tokenizer
        size = size_label(tokenizer, len(listing.tokens), is_whole=not listing.query.narrows)
        title = clauses(size, self.sort_label or listing.order)
        return headed(self.scene.name_of(tokenizer), title) if self.scene.others else title

    def lines(self, width: int, height: int) -> list[Line]:
        if listing := self.scene.listing:
            self.set_titles(self._title(listing), self._remark())
        else:
            self.set_titles(tr("Vocabulary"), "")
        return super().lines(width, height)

    def _widths(self, width: int) -> Widths:
        run = self.scene.run
        large_count = run.tokens // 20 if run else 0  # The few larger ones are shortened.
        count = max(NUMBER_WIDTH, len(f" {large_count:,}"))
        flags = 22 if width > 80 else 13 if self.scene.row_scores else 7
        id_step_and_gaps = 2 * NUMBER_WIDTH + 4
        rest = width - count - flags - id_step_and_gaps
        data = 0 if self.scene.row_scores and width <= 80 else rest * 9 // 20  # The flag is wide, and the text matters.
        return Widths(rest - data, data, count)

    def heading(self, width: int) -> list[Line]:
        widths = self._widths(width)
        names = [
            flush_right(tr("id"), NUMBER_WIDTH) + " ",
            fit(tr("text"), widths.text) + " ",
            fit(tr("bytes"), widths.data),
            flush_right(self._origin_title(), NUMBER_WIDTH + 1),
            flush_right(tr("count"), widths.count_width) + " ",
            tr("flags"),
        ]
        return [[Segment("".join(names), self.palette.faint)]]

    def row(self, index: int, width: int) -> Line:
        listing, palette, widths = self.scene.listing, self.palette, self._widths(width)
        assert listing is not None
        table, token = listing.table, listing.tokens[index]
        data = table.data(token)[:BYTES_IN_LIST]
        hexadecimal = data.hex(" ") if widths.data > 16 else data.hex()
        origin = flush_right(_origin_cell(table, token), NUMBER_WIDTH + 1)
        (label,) = label_tokens([Token(token, table.marked(token), 0, 0)])
        if cell_len(label.text) > widths.text:
            label = Label((Part(fit(label.text, widths.text), bool(label.suspects)),))
        style = palette.good + palette.strong if table.tokenizer.is_new(token) else None
        return [
            Segment(flush_right(str(token), NUMBER_WIDTH) + " ", palette.faint),
            *padded(palette.segments(label.parts, style), widths.text),
            Segment(" "),
            Segment(fit(hexadecimal.upper(), widths.data), palette.faint),
            Segment(origin + _count_cell(table.count(token), widths.count_width) + " "),
            Segment("  ".join(flag.label for flag in table.flags(token)), palette.warning),
        ]


def _origin_cell(table: VocabTable, token: int) -> str:
    if table.row_scores:
        return "" if (score := table.row_score(token)) is None else f"{score:.3f}"[:NUMBER_WIDTH]
    return str(table.step(token) or "") if (score := table.score(token)) is None else f"{score:.2f}"


def _count_cell(count: int | None, width: int) -> str:
    if count is None:
        return " " * width
    in_full = f"{count:,}"
    return flush_right(in_full if len(in_full) < width else short_number(count), width)


class MergeTree(TextPane):
    def content(self, width: int) -> list[Line]:
        entry = self.scene.entry
        self.set_titles(tr("Merge tree") if entry and entry.table.parts(entry.token) else tr("Token"))
        if entry is None:
            return []
        table, token = entry
        palette = self.palette
        lines = []
        for branch, part in islice(merge_tree(table.parts, token), TREE_LINES):
            colour = palette.token_style(table.tokenizer, part, part % len(palette.tokens))
            line = [Segment(branch, palette.faint), Segment(token_label(table.marked(part)), colour)]
            if step := table.step(part):
                line.append(Segment("  " + tr("step {step:,}", step=step), palette.faint))
            lines.append(line)
        if (score := table.score(token)) is not None:
            probability = score_text(math.exp(min(0, score)))
            lines += paragraph(
                tr("Its probability is {probability}.", probability=probability)
                if table.row_scores
                else tr("Its probability is {probability}; the score is the log of that.", probability=probability),
                width,
            )
        lines += paragraph(table.data(token)[:BYTES_IN_TREE].hex(" ").upper(), width, palette.faint)
        (label,) = label_tokens([Token(token, table.data(token), 0, 0)])
        for suspect in dict.fromkeys(label.suspects):
            lines += paragraph(suspect.description, width, palette.warning)
        for flag in table.flags(token):
            lines += paragraph(flag.explanation, width, palette.warning)
        return lines


class ContextsLookup(Lookup[list[Neighbours]]):
    usage: TokenUsage
    token: int

    def find(self, monitor: Monitor) -> list[Neighbours]:
        return self.usage.contexts(self.token, CONTEXTS)


class TokenContexts(Contexts):
    """It also finds the surroundings of a token whose tokenizer is not being trained."""

    def _lookup(self) -> ContextsLookup | None:
        entry = self.scene.entry
        return ContextsLookup(entry.table.usage, entry.token) if entry and entry.table.usage else None

    def scene_changed(self) -> None:
        if lookup := self._lookup():
            self.send(lookup)
        else:
            super().scene_changed()

    def content(self, width: int) -> list[Line]:
        lookup = self._lookup()
        self.set_titles(tr("Contexts"), tr("j Jump") if self.scene.run and not lookup else "")
        if lookup is None:
            return super().content(width)
        if (found := self.scene.result_of(lookup)) is None:
            return []
        lines = self.rows(lookup.usage.tokenizer, (lookup.token,), found, width)
        lines += self.hint(tr("| is where a text ends.") if found else tr("It does not occur."), width)
        if size := lookup.usage.sample_bytes:
            lines += self.hint(tr("The counts are of {size} from all over the corpus.", size=size_text(size)), width)
        return lines


class VocabularyTab(Tab):
    KEY_SECTIONS: ClassVar = {translatable("Vocabulary"): (TokenList,)}
    BINDINGS: ClassVar = [
        key(
            "slash",
            "filter",
            translatable("Filter"),
            translatable("Find tokens by text, id, re:PATTERN or script:NAME"),
            show=True,
        ),
        key("c", "check", translatable("Check"), translatable("Check the model, or return to its tokens")),
    ]
    FOOTER = ("slash", "v", "y", "i")
    KEPT = ("_shows_findings",)
    _shows_findings = False

    def __init__(self) -> None:
        super().__init__()
        self._list, self._findings = TokenList(classes="box"), Findings(classes="box")
        self._findings.display = False
        self._filter = InputField("", tr("/ text, id, re:PATTERN or script:han"), self._leave_filter)

    def compose(self) -> ComposeResult:
        with Horizontal():
            yield Vertical(self._filter, self._list, self._findings, id="tokens")
            with Vertical(id="story"):
                yield from (MergeTree(classes="box"), TokenContexts(classes="box"), ScoreHistogram(classes="box"))

    def can_act(self, action: str) -> bool:
        return action != "check" or self.scene.can_check or self._shows_findings

    def scene_changed(self) -> None:
        has_scores, lists = self.scene.row_scores is not None, not self._shows_findings
        self._filter.display = self._list.display = self.query_one(MergeTree).display = lists
        self._findings.display = not lists
        has_contexts = self.query_one(TokenContexts).display = lists and self.scene.run is not None
        is_crowded = has_contexts and self.size.height < ROWS_FOR_THREE_PANES
        self.query_one(ScoreHistogram).display = has_scores and not is_crowded
        self.query_one("#story").display = lists or has_scores

    def _show_findings(self, is_on: bool) -> None:
        if is_on != self._shows_findings:
            self._shows_findings = is_on
            self.scene_changed()
            self.screen.set_focus(self._findings if is_on else self._list)

    def action_check(self) -> None:
        self._show_findings(not self._shows_findings)
        if self._shows_findings:
            self._findings.ask()

    def action_filter(self) -> None:
        self._show_findings(False)
        self.screen.set_focus(self._filter)

    def on_input_changed(self) -> None:
        self._list.filter_by(self._filter.value)

    def _leave_filter(self, text: str) -> None:
        self._list.filter_by(text)  # The field's own message may come after the next key.
        self.screen.set_focus(self._list)

    def escape(self) -> None:
        if self._shows_findings:
            self._show_findings(False)
            return
        self._filter.value = ""
        self._list.filter_by("")

    def copy(self) -> bool:
        if self._shows_findings:
            findings = self.scene.checkup.findings if self.scene.checkup else ()
            if command := next(filter(None, (finding.command_line for finding in findings)), None):
                self.send(CopyRequest(command, tr("Sent the first cure's command to the terminal's clipboard.")))
            return command is not None
        entry = self._list.chosen()
        if entry is None:
            return False
        text = token_text(entry.table.data(entry.token))
        self.send(CopyRequest(text, tr("Sent the token to the terminal's clipboard.")))
        return True
