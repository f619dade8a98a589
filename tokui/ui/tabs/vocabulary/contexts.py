"""The surroundings of a token, also for a tokenizer that is not being trained."""

from tokui.analysis.usage import Neighbours, Usage
from tokui.core.display import size_text
from tokui.core.messages import tr
from tokui.core.progress import Monitor
from tokui.ui.state.requests.general import Lookup
from tokui.ui.widgets.contexts import Contexts
from tokui.ui.widgets.lines import Line

CONTEXTS = 40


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
