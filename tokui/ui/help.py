"""The help screen, made from the bindings that are really in force."""

from collections.abc import Iterator
from typing import ClassVar

from rich.segment import Segment
from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.dom import DOMNode

from tokui.ui.tabs.compare.tab import CompareTab
from tokui.ui.tabs.compare.table import MetricsTable
from tokui.ui.tabs.corpus.files import FileList
from tokui.ui.tabs.corpus.settings import Settings
from tokui.ui.tabs.corpus.tab import CorpusTab
from tokui.ui.tabs.export.tab import ExportTab
from tokui.ui.tabs.train.merges import ChoiceList, MergeList
from tokui.ui.tabs.train.pairs import PairTable
from tokui.ui.tabs.train.tab import TrainTab
from tokui.ui.tabs.vocabulary.tab import TokenList, VocabularyTab
from tokui.ui.tokenize import Chips
from tokui.ui.widgets.dialogs import Dialog
from tokui.ui.widgets.lines import Line, paragraph
from tokui.ui.widgets.panel import Scrolling, TextPanel, key

SECTIONS: dict[str, tuple[type[DOMNode], ...]] = {
    "Lists and text": (Scrolling,),
    "Train": (TrainTab, PairTable),
    "Train: merges": (MergeList,),
    "Train: picks and bans": (ChoiceList,),
    "Tokens in the Tokenize pane": (Chips,),
    "Vocabulary": (VocabularyTab, TokenList),
    "Compare": (CompareTab, MetricsTable),
    "Corpus": (CorpusTab, FileList, Settings),
    "Export": (ExportTab,),
}
ADVICE = (
    "In the text, red marks the pair or token under the cursor, and blue the token just made. "
    "Hex digits are bytes of a character that is not yet one token, and ␣ is a space.",
    "If columns do not line up, set your terminal to draw characters of ambiguous width as narrow.",
    "In tmux, copying needs: set -g set-clipboard on",
)


def key_sections(app: App[None]) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    for title, owners in {"Everywhere": (type(app),), **SECTIONS}.items():
        keys: dict[str, list[str]] = {}
        for binding in Binding.make_bindings(binding for owner in owners for binding in owner.BINDINGS):
            keys.setdefault(binding.tooltip, []).append(app.get_key_display(binding))
        yield title, [(" ".join(names), about) for about, names in keys.items()]


class KeyList(TextPanel):
    def content(self, width: int) -> list[Line]:
        lines: list[Line] = []
        for title, keys in key_sections(self.explorer):
            lines.append([Segment(title, self.palette.strong)])
            for names, about in keys:
                for index, line in enumerate(paragraph(about, width - 16)):
                    lines.append([Segment(f"  {'' if index else names:14}", self.palette.accent), *line])
            lines.append([])
        return lines + [line for advice in ADVICE for line in paragraph(advice, width)]


class Help(Dialog):
    BINDINGS: ClassVar = [key("question_mark,f1,q", "close", "Close")]

    def compose(self) -> ComposeResult:
        keys = KeyList(classes="box")
        keys.entitle("Keys", "↑ ↓ Scroll  Esc Close")
        yield keys
