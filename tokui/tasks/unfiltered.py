"""What cleaning did to a vocabulary, found by training once more without the filters."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from tokui.core.errors import TokuiError
from tokui.core.messages import tr
from tokui.core.progress import Monitor
from tokui.corpus.filters import Filters
from tokui.corpus.selection import Selection
from tokui.model import TrainerModel
from tokui.tokenizer.recipe import Recipe
from tokui.training.snapshot import Snapshot


@dataclass(frozen=True)
class UnfilteredRun:
    """The recipe and bans of a run, on its text as that was before cleaning."""

    selection: Selection
    recipe: Recipe
    bans: tuple[bytes, ...]

    @classmethod
    def like(cls, run: Snapshot) -> "UnfilteredRun":
        selection = run.origin.selection
        options = replace(selection.options, filters=Filters())
        return cls(selection.with_options(options), run.recipe, run.bans)

    def train(self, monitor: Monitor) -> Snapshot:
        if self.selection.is_piped:
            raise TokuiError(tr("Standard input cannot be read again, so there is nothing to compare with."))
        model = TrainerModel(self.recipe)
        model.load(self.selection, **monitor.keywords)
        model.ban_all(self.bans)
        model.run(**monitor.keywords)
        return model.snapshot()


class TokenChanges(NamedTuple):
    """Each has its longest tokens first."""

    left: tuple[bytes, ...]
    entered: tuple[bytes, ...]


def _learned_tokens(run: Snapshot, size: int) -> list[bytes]:
    if run.recipe.algorithm == "unigram":
        return list(run.vocabulary.listed.text_ids)
    last_step = run.step_at(size)
    steps = ((token, run.step_of(token)) for token in range(run.vocabulary.size))
    return [run.vocabulary.data(token) for token, step in steps if step and step <= last_step]


def _missing_from(others: list[bytes], tokens: list[bytes]) -> tuple[bytes, ...]:
    known = set(others)
    missing = [data for data in tokens if data not in known]
    return tuple(sorted(missing, key=len, reverse=True))


def token_changes(unfiltered: Snapshot, run: Snapshot) -> TokenChanges:
    """A run that has ended is compared with the other one's end; one under way, with the same size."""
    size = run.recipe.vocab_size if run.stopped else run.vocabulary.size
    before, after = _learned_tokens(unfiltered, size), _learned_tokens(run, size)
    return TokenChanges(left=_missing_from(after, before), entered=_missing_from(before, after))
