"""Each tab is a file or a folder here, and none imports another."""

from pkgutil import resolve_name
from typing import NamedTuple

from tokui.core.i18n import translatable
from tokui.ui.state.scene import PAGER
from tokui.ui.widgets.pane import Tab


class TabEntry(NamedTuple):
    title: str
    about: str
    where: str
    """This names its module and class. It is imported when first shown, which keeps the start quick."""

    def load(self) -> type[Tab]:
        return resolve_name(f"{__name__}.{self.where}")


TABS = {
    "train": TabEntry(translatable("Train"), translatable("The Train tab"), "train.tab:TrainTab"),
    "vocabulary": TabEntry(translatable("Vocabulary"), translatable("The Vocabulary tab"), "vocab:VocabularyTab"),
    "compare": TabEntry(translatable("Compare"), translatable("The Compare tab"), "compare.tab:CompareTab"),
    "corpus": TabEntry(translatable("Corpus"), translatable("The Corpus tab"), "corpus.tab:CorpusTab"),
    "export": TabEntry(translatable("Export"), translatable("The Export tab"), "export.tab:ExportTab"),
}
LAYOUTS = {
    "train": TABS["train"],
    "unigram": TABS["train"]._replace(title=translatable("Train: Unigram"), where="train.unigram.tab:UnigramTab"),
    **TABS,
    PAGER: TabEntry(translatable("The pager"), translatable("Page the corpus as tokens"), "pager.tab:PagerTab"),
}
"""`Scene.layout` chooses one of these. They are the tabs, Unigram's own Train tab, and the pager."""
