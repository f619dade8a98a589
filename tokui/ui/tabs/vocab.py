"""Arranges the Vocabulary tab: every token, and the story of the one under the cursor.

Every token of the tokenizer in use, filtered and sorted.

The token under the cursor: the merges that built it or its probability, its bytes and its flags.

The surroundings of a token, also for a tokenizer that is not being trained.
"""

import math
from dataclasses import replace
from itertools import islice
from typing import ClassVar, NamedTuple

from rich.segment import Segment
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical

from tokui.analysis.explain import merge_tree, score_text
from tokui.analysis.vocab import Entry, Flag, Listing, Neighbours, Query, Sort, Usage
from tokui.core.errors import TokuiError
from tokui.core.i18n import tr, tr_n, translatable
from tokui.core.progress import Monitor
from tokui.core.text import short_number, size_text, token_label, token_text, visible
from tokui.training.bpe.snapshot import BpeSnapshot
from tokui.ui.state.features.bans import Ban, BanAll, TakeBackBanAll
from tokui.ui.state.features.contexts import Jump
from tokui.ui.state.features.playback import GoTo
from tokui.ui.state.features.vocab import ListTokens, PointAtEntry
from tokui.ui.state.requests import Copy, Lookup
from tokui.ui.state.scene import NO_RUN
from tokui.ui.widgets.contexts import Contexts
from tokui.ui.widgets.fields import Field
from tokui.ui.widgets.keys import key, offered_keys
from tokui.ui.widgets.line_panes import ListPane, TextPane
from tokui.ui.widgets.lines import Line, fit, flush_right, paragraph, short_name
from tokui.ui.widgets.pane import Tab

NUMBER_WIDTH = 6
SHOWN_BYTES = 40
STILL_LISTING = translatable("The tokens are still being listed.")

TREE_LINES = 300
BYTES_IN_TREE = 200

CONTEXTS = 40


class Widths(NamedTuple):
    text: int
    data: int
    figure: int
    """Of the count."""


class TokenList(ListPane):
    KEPT = ("cursor", "top", "_query")
    BINDINGS: ClassVar = [
        key("s", "sort", translatable("Sort"), translatable("Sort by age, id, count or length"), show=True),
        key("f", "flag", translatable("Flag"), translatable("Show only one kind of likely junk"), show=True),
        key("x", "ban", translatable("Ban"), translatable("Ban this token, and train on without it"), show=True),
        key(
            "X", "ban_all", translatable("Ban all"), translatable("Ban all the tokens that the filter shows"), show=True
        ),
        key("z", "take_back", translatable("Take back"), translatable("Take the last ban of all back")),
        key("enter", "choose", translatable("Go there"), translatable("Go to the step that made this token")),
        key("j", "jump", translatable("Jump"), translatable("Show where this token next stands in the corpus")),
    ]
    _query = Query()
    _problem = ""
    """What is wrong with the typed filter."""

    def scene_changed(self) -> None:
        self.send(ListTokens(self._query))
        self.on_cursor()

    def on_cursor(self) -> None:
        self.send(PointAtEntry(self._entry()))

    def _entry(self) -> Entry | None:
        listing = self.scene.listing
        if listing is None or not listing.tokens:
            return None
        return Entry(listing.catalogue, listing.tokens[min(self.cursor, len(listing.tokens) - 1)])

    def _ask(self, query: Query) -> None:
        if query != self._query:
            self._query, self.cursor = query, 0
            self.send(ListTokens(query))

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
        if (query.text or query.pattern or query.script) and not self.scene.active:
            return tr("X Ban all these  z Take back  Esc Clear")
        return offered_keys(self)

    def action_sort(self) -> None:
        sorts = [*Sort, *Sort]
        self._ask(replace(self._query, sort=sorts[sorts.index(self._query.sort) + 1]))

    def action_flag(self) -> None:
        flags = [None, *Flag, None]
        self._ask(replace(self._query, flag=flags[flags.index(self._query.flag) + 1]))

    def chosen(self) -> Entry | None:
        """For actions, which must not take a token from the list that an earlier key has replaced."""
        listing, tokenizer = self.scene.listing, self.scene.tokenizer
        if tokenizer is None:
            return None
        if listing is None or listing.query != self._query or listing.catalogue.tokenizer.name != tokenizer.name:
            raise TokuiError(tr(STILL_LISTING))
        return self._entry()

    def _chosen_of_the_run(self) -> Entry:
        entry = self.chosen()
        if entry is None:
            raise TokuiError(tr("There is no token under the cursor."))
        if entry.catalogue.run is None:
            raise TokuiError(tr("That works only on the tokenizer that is being trained."))
        return entry

    async def action_choose(self) -> None:
        catalogue, token = self._chosen_of_the_run()
        if catalogue.has_scores:
            raise TokuiError(tr("No step made this token: Unigram starts with all its pieces, and drops some."))
        self.send(GoTo(catalogue.step(token) or 0))

    def action_ban(self) -> None:
        catalogue, token = self._chosen_of_the_run()
        if not catalogue.is_learned(token):
            raise TokuiError(tr("Only tokens that this run has learned can be banned."))
        self.send(Ban(catalogue.marked(token)))

    def action_ban_all(self) -> None:
        if self._problem:
            raise TokuiError(self._problem)
        catalogue, query, listing = self._chosen_of_the_run().catalogue, self._query, self.scene.listing
        assert listing is not None and catalogue.run is not None
        if query == Query(sort=query.sort):
            raise TokuiError(tr("Filter the tokens first, with / or f."))
        terms = {term.data for term in catalogue.run.terms} if isinstance(catalogue.run, BpeSnapshot) else set()
        learned = (catalogue.marked(token) for token in listing.tokens if catalogue.is_learned(token))
        if not (tokens := tuple(data for data in learned if data not in terms)):
            raise TokuiError(tr("Only tokens that this run has learned can be banned, and no term."))
        shows_a_term = bool(terms) and any(catalogue.data(token) in terms for token in listing.tokens)
        self.send(BanAll(tokens, None if query.flag or shows_a_term else query.pattern))

    def action_take_back(self) -> None:
        self.send(TakeBackBanAll())

    def action_jump(self) -> None:
        self._chosen_of_the_run()
        self.send(Jump())

    def length(self) -> int:
        return len(self.scene.listing.tokens) if self.scene.listing else 0

    def when_empty(self) -> str:
        if self.scene.listing:
            return tr("No token matches. f changes the flag, and Esc clears the filter.")
        return tr(STILL_LISTING) if self.scene.tokenizer else tr(NO_RUN)

    def _title(self, listing: Listing) -> str:
        count, order = len(listing.tokens), listing.order
        if not self.scene.others:
            return tr_n("{count:,} token, {order}", "{count:,} tokens, {order}", count, order=order)
        name = short_name(self.scene.name_of(listing.catalogue.tokenizer))
        return tr_n(
            "{name}: {count:,} token, {order}", "{name}: {count:,} tokens, {order}", count, name=name, order=order
        )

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
        flags = 22 if width > 80 else 7
        id_step_and_gaps = 2 * NUMBER_WIDTH + 4
        rest = width - count - flags - id_step_and_gaps
        data = rest * 9 // 20
        return Widths(rest - data, data, count)

    def heading(self, width: int) -> list[Line]:
        listing, widths = self.scene.listing, self._widths(width)
        names = [
            flush_right(tr("id"), NUMBER_WIDTH) + " ",
            fit(tr("text"), widths.text) + " ",
            fit(tr("bytes"), widths.data),
            flush_right(tr("score") if listing and listing.catalogue.has_scores else tr("step"), NUMBER_WIDTH + 1),
            flush_right(tr("count"), widths.figure) + " ",
            tr("flags"),
        ]
        return [[Segment("".join(names), self.palette.faint)]]

    def row(self, index: int, width: int) -> Line:
        listing, palette, widths = self.scene.listing, self.palette, self._widths(width)
        assert listing is not None
        catalogue, token = listing.catalogue, listing.tokens[index]
        data = catalogue.data(token)[:SHOWN_BYTES]
        hexadecimal = data.hex(" ") if widths.data > 16 else data.hex()
        score = catalogue.score(token)
        origin = flush_right(str(catalogue.step(token) or "") if score is None else f"{score:.2f}", NUMBER_WIDTH + 1)
        style = palette.good + palette.strong if catalogue.tokenizer.is_new(token) else None
        return [
            Segment(flush_right(str(token), NUMBER_WIDTH) + " ", palette.faint),
            Segment(fit(token_label(catalogue.marked(token)), widths.text) + " ", style),
            Segment(fit(hexadecimal.upper(), widths.data), palette.faint),
            Segment(origin + _count_cell(catalogue.count(token), widths.figure) + " "),
            Segment("  ".join(flag.label for flag in catalogue.flags(token)), palette.warning),
        ]


def _count_cell(count: int | None, width: int) -> str:
    if count is None:
        return " " * width
    in_full = f"{count:,}"
    return flush_right(in_full if len(in_full) < width else short_number(count), width)


class MergeTree(TextPane):
    def content(self, width: int) -> list[Line]:
        entry = self.scene.entry
        self.set_titles(tr("Merge tree") if entry and entry.catalogue.parts(entry.token) else tr("Token"))
        if entry is None:
            return []
        catalogue, token = entry
        palette = self.palette
        lines = []
        for branch, part in islice(merge_tree(catalogue.parts, token), TREE_LINES):
            colour = palette.token_style(catalogue.tokenizer, part, part % len(palette.tokens))
            line = [Segment(branch, palette.faint), Segment(token_label(catalogue.marked(part)), colour)]
            if step := catalogue.step(part):
                line.append(Segment("  " + tr("step {step:,}", step=step), palette.faint))
            lines.append(line)
        if (score := catalogue.score(token)) is not None:
            probability = score_text(math.exp(min(0, score)))
            lines += paragraph(
                tr("Its probability is {probability}; the score is the log of that.", probability=probability), width
            )
        lines += paragraph(catalogue.data(token)[:BYTES_IN_TREE].hex(" ").upper(), width, palette.faint)
        for flag in catalogue.flags(token):
            lines += paragraph(flag.explanation, width, palette.warning)
        return lines


class FindContexts(Lookup[list[Neighbours]]):
    usage: Usage
    token: int

    def find(self, monitor: Monitor) -> list[Neighbours]:
        return self.usage.contexts(self.token, CONTEXTS)


class TokenContexts(Contexts):
    def _lookup(self) -> FindContexts | None:
        entry = self.scene.entry
        return FindContexts(entry.catalogue.usage, entry.token) if entry and entry.catalogue.usage else None

    def scene_changed(self) -> None:
        if lookup := self._lookup():
            self.send(lookup)
        else:
            super().scene_changed()

    def content(self, width: int) -> list[Line]:
        lookup = self._lookup()
        self.set_titles(tr("Contexts"), "" if lookup else tr("j Jump"))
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
        )
    ]

    def __init__(self) -> None:
        super().__init__()
        self._list = TokenList(classes="box")
        self._filter = Field("", tr("/ text, id, re:PATTERN or script:han"), self._leave_filter)

    def compose(self) -> ComposeResult:
        with Horizontal():
            yield Vertical(self._filter, self._list, id="tokens")
            yield Vertical(MergeTree(classes="box"), TokenContexts(classes="box"), id="story")

    def action_filter(self) -> None:
        self.screen.set_focus(self._filter)

    def on_input_changed(self) -> None:
        self._list.filter_by(self._filter.value)

    def _leave_filter(self, text: str) -> None:
        self._list.filter_by(text)  # The field's own message may come after the next key.
        self.screen.set_focus(self._list)

    def escape(self) -> None:
        self._filter.value = ""
        self._list.filter_by("")

    def copy(self) -> bool:
        entry = self._list.chosen()
        if entry is None:
            return False
        text = token_text(entry.catalogue.data(entry.token))
        self.send(Copy(text, tr("Sent the token to the terminal's clipboard.")))
        return True
