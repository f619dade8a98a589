"""The help screen is made from the bindings that are really in force."""

from collections.abc import Iterator
from typing import Any, ClassVar

from rich.segment import Segment
from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.dom import DOMNode

from tokui.core.i18n import tr, translatable
from tokui.ui.lessons import LessonCard
from tokui.ui.state.features.general import switch_labels
from tokui.ui.state.scene import PAGER, TRAINING_TABS
from tokui.ui.tabs import LAYOUTS
from tokui.ui.tokenize_pane import Chips
from tokui.ui.widgets.dialogs import Dialog
from tokui.ui.widgets.keys import RULE, key
from tokui.ui.widgets.line_panes import ScrollingPane, TextPane
from tokui.ui.widgets.lines import Line, fit, paragraph
from tokui.ui.widgets.table import Table

ADVICE = (
    translatable(
        "In the text, red marks the pair or token under the cursor, and blue the token just made. "
        "Orange marks a character that is invisible or looks like another; w names it."
    ),
    translatable("∙ is a token that begins inside the character before it, and ␣ is a space."),
    translatable("On macOS, Alt is Option, once the terminal is set to use it as Meta. Ctrl+P works without it."),
    translatable("If columns do not line up, set your terminal to draw characters of ambiguous width as narrow."),
    translatable("In tmux, copying needs: set -g set-clipboard on"),
)
PAGER_ADVICE = translatable(
    "Before each line are its number and its count of tokens. A dot is a token that begins inside a character. "
    "Underlined text is changed by the tokenizer. Grey tokens are masked or, side by side, the same in both."
)


def is_paging(app: App[Any]) -> bool:
    return app.screen_stack[0].has_class("paging")


def key_sections(app: App[Any], is_inspector: bool = False) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    """The inspector lists no key that takes a run."""
    sections: dict[str, tuple[type[DOMNode], ...]] = {
        translatable("Everywhere"): (type(app),),
        translatable("Lists and text"): (ScrollingPane,),
        translatable("Tables"): (Table,),
        translatable("Tokens in the Tokenize pane"): (Chips,),
    }
    for code, entry in LAYOUTS.items():
        if code == PAGER or (is_inspector and code in (*TRAINING_TABS, "unigram")):
            continue
        tab = entry.load()
        sections[entry.title] = (tab, *tab.KEY_SECTIONS.get(entry.title, ()))
        sections |= {title: owners for title, owners in tab.KEY_SECTIONS.items() if title != entry.title}
    if not is_inspector:
        sections[translatable("In a lesson")] = (LessonCard,)
    if is_paging(app):
        sections = {LAYOUTS[PAGER].title: (LAYOUTS[PAGER].load(),)}
    for title, owners in sections.items():
        keys: dict[str, list[str]] = {}
        for owner in owners:
            left_out = getattr(owner, "NEEDS_RUN", ()) if is_inspector else ()
            for binding in Binding.make_bindings(owner.BINDINGS):
                if binding.action not in left_out:
                    keys.setdefault(binding.tooltip, []).append(app.get_key_display(binding))
        yield tr(title), [(" ".join(names), tr(about)) for about, names in keys.items()]


class KeyList(TextPane):
    is_inspector = False

    def content(self, width: int) -> list[Line]:
        invitation = tr("New to tokenizers? Press Esc, then F9, for a short lesson.")
        switch = [Segment("F12", self.palette.accent), Segment(f" {switch_labels()[0]}")]
        if is_paging(self.app):
            invitation = tr("q leaves the pager, t is light or dark, and Ctrl+P searches the commands.")
        lines: list[Line] = [switch, *paragraph(invitation, width), *paragraph(tr(RULE), width), []]
        column = 20 if is_paging(self.app) else 15
        for title, keys in key_sections(self.app, self.is_inspector):
            lines.append([Segment(title, self.palette.strong)])
            for names, about in keys:
                for index, line in enumerate(paragraph(about, width - column - 2)):
                    lines.append([Segment("  " + fit("" if index else names, column), self.palette.accent), *line])
            lines.append([])
        advices = (PAGER_ADVICE, *ADVICE[2:]) if is_paging(self.app) else ADVICE
        return lines + [line for advice in advices for line in paragraph(tr(advice), width)]


class Help(Dialog):
    BINDINGS: ClassVar = [key("question_mark,f1", "close", translatable("Close"))]

    def __init__(self, *, is_inspector: bool) -> None:
        super().__init__(classes="closes-on-q")
        self._is_inspector = is_inspector

    def compose(self) -> ComposeResult:
        keys = KeyList(classes="box")
        keys.is_inspector = self._is_inspector
        keys.set_titles(tr("Keys"), tr("↑ ↓ Scroll  Esc Close"))
        yield keys
