"""The explorer compares a run with other tokenizers, with other algorithms, and with a run on the uncleaned text."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, NamedTuple

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.progress import Monitor
from tokui.corpus.options import Filters
from tokui.corpus.selection import Selection
from tokui.corpus.spool import Spool
from tokui.model import TrainerModel
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.training.saved_run import SavedRun
from tokui.training.trainer import Snapshot

if TYPE_CHECKING:
    from tokui.analysis.metrics import Metrics

EXCERPTS = 50
EXCERPT_BYTES = 4000


class MeasuredText(NamedTuple):
    """This is the stretch of a spool that one CORPUS or --holdout argument gave."""

    name: str
    spool: Spool
    start: int
    end: int
    is_held_out: bool = False


class Trial(NamedTuple):
    """A trial measures one tokenizer on one source."""

    tokenizer: Tokenizer
    source: MeasuredText

    def measure(self) -> "Metrics | None":
        """Return None if the tokenizer cannot encode the text, as a vocabulary that lacks a character cannot."""
        from tokui.analysis.metrics import measure

        source = self.source
        texts = source.spool.excerpts(EXCERPTS, EXCERPT_BYTES, source.start, source.end, joins_lines=True)
        try:
            return measure(self.tokenizer, texts)
        except TokuiError:
            return None


def sources_of(run: Snapshot | None) -> list[MeasuredText]:
    if run is None:
        return []
    sources = []
    if corpus := run.corpus:
        spans = zip(corpus.report.contributions, corpus.source_spans, strict=True)
        sources += [MeasuredText(own.source, corpus.spool, span.start, span.stop) for own, span in spans if span]
    for text in run.held_out:
        name = text.corpus.origin.selection.full_name
        sources.append(MeasuredText(name, text.corpus.spool, 0, text.corpus.spool.size, is_held_out=True))
    return sources


def trials_of(tokenizers: Sequence[Tokenizer], run: Snapshot | None) -> list[Trial]:
    return [Trial(tokenizer, source) for source in sources_of(run) for tokenizer in tokenizers]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fitted(Tokenizer):
    """This tokenizer was trained in one go to compare with, and keeps what its export needs."""

    run: Snapshot
    saved: SavedRun


def _size_to_match(model: TrainerModel, monitor: Monitor) -> int:
    """This is the run's size now or, before its first step, the size at which it will end.

    That may be far below the recipe's, where a corpus runs out of pairs.
    """
    if model.snapshot().step:
        return model.vocab_size
    ahead = model.sibling(model.recipe, monitor)
    ahead.run(**monitor.keywords)
    return ahead.vocab_size


def fit(model: TrainerModel, algorithm: str, monitor: Monitor) -> Fitted:
    """Train another algorithm on the model's corpus, to the same size. The model's own run stays as it is."""
    recipe = model.recipe.for_algorithm(algorithm).edited(vocab_size=_size_to_match(model, monitor))
    other = model.sibling(recipe, monitor)
    other.run(**monitor.keywords)
    if other.stopped == "min_frequency" and other.vocab_size < recipe.vocab_size:  # Rarer pairs make up the size.
        other = model.sibling(recipe.but(min_frequency=1), monitor)
        other.run(**monitor.keywords)
    parts = {declared.name: getattr(other.tokenizer, declared.name) for declared in fields(Tokenizer)}
    return Fitted(**{**parts, "name": algorithm}, run=other.snapshot(), saved=other.saved_run())


@dataclass(frozen=True)
class UnfilteredRun:
    """This has the recipe and the bans of a run, on its text as that was before cleaning."""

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
    """Both lists have their longest tokens first."""

    left: tuple[bytes, ...]
    entered: tuple[bytes, ...]


def _learned_tokens(run: Snapshot, size: int) -> list[bytes]:
    return list(map(run.vocabulary.data, run.learned_tokens(size)))


def _missing_from(others: list[bytes], tokens: list[bytes]) -> tuple[bytes, ...]:
    known = set(others)
    missing = [data for data in tokens if data not in known]
    return tuple(sorted(missing, key=len, reverse=True))


def token_changes(unfiltered: Snapshot, run: Snapshot) -> TokenChanges:
    """A run that has ended is compared with the other one's end; one under way, with the same size."""
    size = run.recipe.vocab_size if run.stopped else run.vocabulary.size
    before, after = _learned_tokens(unfiltered, size), _learned_tokens(run, size)
    return TokenChanges(left=_missing_from(after, before), entered=_missing_from(before, after))
