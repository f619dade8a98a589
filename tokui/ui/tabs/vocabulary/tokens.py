"""Every token of the tokenizer in use, filtered and sorted."""

from dataclasses import replace
from typing import ClassVar, NamedTuple

from rich.segment import Segment

from tokui.analysis.catalogue import Entry, Flag, Listing, Query, Sort
from tokui.core.display import short_number, token_label, visible
from tokui.core.errors import TokuiError
from tokui.core.messages import tr, tr_n, translatable
from tokui.training.bpe.snapshot import BpeSnapshot
from tokui.ui.state.requests.browsing import Jump
from tokui.ui.state.requests.listing import ListTokens, PointAtEntry
from tokui.ui.state.requests.steering import Ban, BanAll, TakeBackBanAll
from tokui.ui.state.requests.stepping import GoTo
from tokui.ui.state.scene import NO_RUN
from tokui.ui.widgets.columns import flush_right
from tokui.ui.widgets.keys import key, offered_keys
from tokui.ui.widgets.line_panes import ListPane
from tokui.ui.widgets.lines import Line, fit
from tokui.ui.widgets.names import short_name

NUMBER_WIDTH = 6
SHOWN_BYTES = 40
STILL_LISTING = translatable("The tokens are still being listed.")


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
