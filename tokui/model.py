"""The one object that the panes, the commands and programs drive."""

import operator
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from threading import Event
from typing import SupportsIndex

from tokui.core.display import token_data, well_formed
from tokui.core.errors import TokuiError, explain
from tokui.core.progress import SILENT, Monitor, OnProgress, Stage
from tokui.corpus.loading import Corpus, Origin, load_corpus
from tokui.corpus.options import ReadOptions
from tokui.corpus.selection import Selection
from tokui.formats.export import Export, export
from tokui.runs.runfile import Run, read_run
from tokui.tokenizer.encoders.stepwise import StepEncoder
from tokui.tokenizer.fitted import Fitted
from tokui.tokenizer.pipeline import normalizing
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.value import Token
from tokui.tokenizer.vocabulary import Vocabulary, check_specials
from tokui.training.bpe import queries
from tokui.training.bpe.history import Merge, PairCount, Pick
from tokui.training.bpe.holdout import HeldOutCounter
from tokui.training.bpe.trainer import NO_CORPUS, Trainer
from tokui.training.pieces.layout import lay_out
from tokui.training.snapshot import HeldOut, Snapshot, stop_text, target_step

Source = str | os.PathLike[str]


def _names(sources: Source | Iterable[Source]) -> list[str]:
    return [os.fspath(source) for source in ([sources] if isinstance(sources, str | os.PathLike) else sources)]


def _load(sources: Source | Iterable[Source] | Selection, options: ReadOptions | None, monitor: Monitor) -> Corpus:
    try:
        return load_corpus(
            sources if isinstance(sources, Selection) else Selection(tuple(_names(sources)), options or ReadOptions()),
            monitor,
        )
    except OSError as error:
        raise TokuiError(explain(error)) from error


def _fresh_trainer(corpus: Corpus, recipe: Recipe, monitor: Monitor, alphabet: str | None = None) -> Trainer:
    check_specials(recipe)
    return Trainer.over(lay_out(corpus, recipe, alphabet, monitor), monitor)


class TrainerModel:
    """A BPE run that can be stepped, steered and exported. Use it from one thread at a time.

    Slow methods take `progress`, called with (stage, done, total), and `cancel`, an event that makes them
    raise `Cancelled`. A load that fails or is cancelled leaves the model as it was.
    """

    def __init__(self, recipe: Recipe | None = None) -> None:
        self.recipe = recipe or Recipe()
        check_specials(self.recipe)
        self._corpus: Corpus | None = None
        self._loaded: tuple[Trainer, Origin] | None = None
        self._tokenizer: StepEncoder | None = None
        self._follower: HeldOutCounter | None = None

    @property
    def _trainer(self) -> Trainer:
        if self._loaded is None:
            raise TokuiError("Load a corpus first.")
        return self._loaded[0]

    @property
    def loaded(self) -> bool:
        return self._loaded is not None

    def load(
        self,
        sources: Source | Iterable[Source] | Selection,
        options: ReadOptions | None = None,
        *,
        recipe: Recipe | None = None,
        progress: OnProgress | None = None,
        cancel: Event | None = None,
    ) -> None:
        """Read a corpus, and start at step 0."""
        monitor, recipe = Monitor(progress, cancel), recipe or self.recipe
        corpus = _load(sources, options, monitor)
        self._loaded = _fresh_trainer(corpus, recipe, monitor), corpus.origin
        self._corpus, self.recipe = corpus, recipe

    def set_recipe(self, recipe: Recipe, *, progress: OnProgress | None = None, cancel: Event | None = None) -> None:
        """Start again at step 0 on the corpus that is loaded."""
        if self._loaded is not None:
            if self._corpus is None:
                raise TokuiError(NO_CORPUS)
            self._loaded = _fresh_trainer(self._corpus, recipe, Monitor(progress, cancel)), *self._loaded[1:]
        self.recipe = recipe

    def set_limits(self, **limits: int | None) -> None:
        """Change `vocab_size`, `merges` or `min_frequency`, and keep the alphabet and the merges."""
        recipe, least = self.recipe.but(**limits), self._trainer.vocabulary.base_size
        if not recipe.same_but_for_limits(self.recipe):
            raise TokuiError("Only vocab_size, merges and min_frequency can change during a run.")
        if recipe.vocab_size < least:
            raise TokuiError(f"This run starts from {least:,} tokens, so it cannot go back to {recipe.vocab_size:,}.")
        self.recipe = recipe

    def resume(
        self,
        path: Source,
        sources: Source | Iterable[Source] = (),
        *,
        progress: OnProgress | None = None,
        cancel: Event | None = None,
    ) -> str | None:
        """Return to a saved run. If its corpus is gone or has changed, say so: the run can then only be browsed."""
        run, monitor = read_run(Path(path).expanduser()), Monitor(progress, cancel)
        corpus, problem = self._corpus_of(run, _names(sources), monitor)
        if corpus is None:
            trainer = Trainer(Vocabulary.start(run.recipe, run.alphabet), run.start_counts)
        else:
            trainer = _fresh_trainer(corpus, run.recipe, monitor, run.alphabet)
        trainer.restore(run.history, run.bans, run.waiting)
        for step in range(run.step):
            monitor.report(Stage.REPLAYING, step, run.step)
            trainer.forward()
        moved = corpus is not None and _names(sources)
        self._loaded = (trainer, corpus.origin) if corpus and moved else (trainer, run.origin)
        self._corpus, self.recipe = corpus, run.recipe
        return problem

    def _corpus_of(self, run: Run, sources: list[str], monitor: Monitor) -> tuple[Corpus | None, str | None]:
        if not sources and self._corpus and self._corpus.origin.sha256 == run.origin.sha256:
            return self._corpus, None
        if not sources and "-" in run.origin.selection.sources:
            return None, "The run's corpus came from standard input. Name it again to go on training."
        try:
            corpus = load_corpus(
                Selection(tuple(sources), run.origin.selection.options) if sources else run.origin.selection, monitor
            )
        except (TokuiError, OSError) as error:
            return None, f"The run's corpus is gone or cannot be read. {explain(error)}"
        if corpus.origin.sha256 != run.origin.sha256:
            return None, f"The corpus, {corpus.origin.name}, has changed since the run was saved."
        return corpus, None

    def hold_out(
        self,
        sources: Source | Iterable[Source],
        options: ReadOptions | None = None,
        *,
        progress: OnProgress | None = None,
        cancel: Event | None = None,
    ) -> None:
        """Measure every step on this text too. It is not trained on."""
        monitor = Monitor(progress, cancel)
        follower = HeldOutCounter(_load(sources, options, monitor))
        follower.lengths(self._trainer.whole_vocabulary(), monitor)
        self._follower = follower

    @property
    def stopped(self) -> str | None:
        """Why `step` would do nothing: vocab_size, merges, min_frequency, no_pairs or no_corpus. Otherwise None."""
        return self._limit_reached() or self._trainer.obstacle(self.recipe.min_frequency)

    def _limit_reached(self) -> str | None:
        vocabulary = self._trainer.vocabulary
        if vocabulary.size >= self.recipe.vocab_size:
            return "vocab_size"
        return "merges" if self.recipe.merges is not None and vocabulary.step >= self.recipe.merges else None

    @property
    def vocab_size(self) -> int:
        return self._trainer.vocabulary.size

    @property
    def merges(self) -> list[Merge]:
        return self._trainer.history[: self._trainer.step]

    def step(self) -> Merge | None:
        """Make the next merge; None where training has stopped."""
        return None if self.stopped else self._trainer.forward()

    def undo(self) -> Merge | None:
        """Take the last merge back; None at the start. `step` makes it again."""
        return self._trainer.back() if self._trainer.step else None

    def merge(self, left: int, right: int) -> Merge:
        """Merge any pair of ids that occurs in the corpus."""
        if reason := self._limit_reached():
            raise TokuiError(f"No more merges: {stop_text(reason, self.recipe)}.")
        return self._trainer.pick(left, right, self.recipe.min_frequency)

    def run(self, *, progress: OnProgress | None = None, cancel: Event | None = None) -> str:
        """Go to the recipe's limit, and give the reason for stopping. Cancelling keeps the merges so far."""
        self._travel(target_step(self.recipe, self._trainer.vocabulary), Monitor(progress, cancel))
        return self.stopped or ""

    def go_to(self, step: int, *, progress: OnProgress | None = None, cancel: Event | None = None) -> None:
        """Go to a step, or as near as there are merges. A step past the recipe's limit raises the limit."""
        vocabulary = self._trainer.vocabulary
        if step < 0:
            raise TokuiError(f"The run starts at step 0, with {vocabulary.base_size:,} tokens.")
        if step > target_step(self.recipe, vocabulary):
            size = max(self.recipe.vocab_size, vocabulary.base_size + step)
            self.set_limits(
                vocab_size=size, merges=None if self.recipe.merges is None else max(step, self.recipe.merges)
            )
        self._travel(step, Monitor(progress, cancel))

    def _travel(self, goal: int, monitor: Monitor) -> None:
        trainer = self._trainer
        start = trainer.step
        while trainer.step > goal:
            monitor.report(Stage.GOING_BACK, start - trainer.step, start - goal)
            trainer.back()
        while trainer.step < goal and not trainer.obstacle(self.recipe.min_frequency):
            monitor.report(Stage.MERGING, trainer.step - start, goal - start)
            trainer.forward()

    def _token_data(self, text: str | bytes) -> bytes:
        return text if isinstance(text, bytes) else token_data(normalizing(self.recipe)(well_formed(text)))

    def ban(self, text: str | bytes, *, progress: OnProgress | None = None, cancel: Event | None = None) -> None:
        """Never make this token. If it exists, train again from its merge to the current step, keeping picks."""
        step, monitor = self._trainer.step, Monitor(progress, cancel)
        self._trainer.ban(self._token_data(text), monitor)
        self._travel(step, monitor)

    def unban(self, text: str | bytes, *, progress: OnProgress | None = None, cancel: Event | None = None) -> None:
        step, monitor = self._trainer.step, Monitor(progress, cancel)
        self._trainer.unban(self._token_data(text), monitor)
        self._travel(step, monitor)

    def unpick(self, pick: Pick, *, progress: OnProgress | None = None, cancel: Event | None = None) -> None:
        step, monitor = self._trainer.step, Monitor(progress, cancel)
        self._trainer.unpick(pick, monitor)
        self._travel(step, monitor)

    def top_pairs(self, limit: int = 20, containing: str = "") -> list[PairCount]:
        """The best pairs that may be merged, in order; with `containing`, those whose text holds that."""
        return queries.top_pairs(self._trainer, limit, token_data(well_formed(containing)))

    def contexts(self, tokens: Sequence[int], limit: int = 20) -> list[queries.Context]:
        """The most frequent neighbours of one token or a pair of them."""
        return queries.contexts(self._trainer, tuple(tokens), limit)

    @property
    def tokenizer(self) -> StepEncoder:
        if self._tokenizer is None or self._tokenizer.vocabulary != self._trainer.vocabulary:
            self._tokenizer = StepEncoder(self._trainer.vocabulary)
        return self._tokenizer

    def encode(self, text: str) -> list[int]:
        return self.tokenizer.encode(well_formed(text))

    def tokenize(self, text: str) -> list[Token]:
        return self.tokenizer.tokenize(well_formed(text))

    def decode(self, ids: Iterable[SupportsIndex]) -> str:
        return self.tokenizer.decode(list(map(operator.index, ids)))

    def export(
        self, folder: Source, *, force: bool = False, progress: OnProgress | None = None, cancel: Event | None = None
    ) -> Export:
        """Write the tokenizer as it is at this step. `force` allows replacing an earlier one."""
        texts = self._corpus.spool.excerpts(24, 2000) if self._corpus else []
        done = export(
            Path(folder).expanduser(), self.tokenizer, self.saved_run(), texts, force, Monitor(progress, cancel)
        )
        note = self.snapshot().alphabet_note
        return replace(done, notes=(*done.notes, note)) if note else done

    def fit(self, algorithm: str, *, progress: OnProgress | None = None, cancel: Event | None = None) -> Fitted:
        """Train WordPiece or Unigram on the same corpus and recipe. The BPE run stays as it is."""
        from tokui.training.fitting.algorithms import fit

        if self._corpus is None:
            raise TokuiError(NO_CORPUS if self.loaded else "Load a corpus first.")
        return fit(self._corpus, self.recipe, algorithm, Monitor(progress, cancel))

    def saved_run(self) -> Run:
        trainer = self._trainer
        assert self._loaded is not None
        _, origin = self._loaded
        past = tuple(trainer.history), trainer.step, tuple(trainer.bans), tuple(trainer.waiting)
        return Run(self.recipe, origin, trainer.vocabulary.alphabet, trainer.start_counts, *past)

    def snapshot(self, pairs: int = 0, containing: str = "") -> Snapshot:
        trainer, run = self._trainer, self.saved_run()
        top = tuple(self.top_pairs(pairs, containing)) if pairs and trainer.engine else ()
        held_out = None
        if follower := self._follower:
            held_out = HeldOut(follower.corpus, follower.lengths(trainer.whole_vocabulary(), SILENT))
        return Snapshot(
            self.recipe, run.origin, self._corpus, run.start_counts, self.tokenizer,
            run.history, run.bans, run.waiting, top, self.stopped, held_out,
        )  # fmt: skip
