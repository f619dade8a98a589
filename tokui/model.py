"""`TrainerModel` is the one object that the panes, the commands and programs drive."""

import operator
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any, SupportsIndex

from tokui.analysis.notebook import Tokens
from tokui.core.errors import TokuiError, explain
from tokui.core.i18n import tr
from tokui.core.progress import SILENT, Monitor, OnProgress
from tokui.core.text import token_data, token_label, well_formed
from tokui.corpus.iterables import Texts, as_files
from tokui.corpus.loader import Corpus, load_corpus
from tokui.corpus.options import ReadOptions
from tokui.corpus.selection import Selection
from tokui.runs.resume import held_out_of, resume
from tokui.runs.run_file import read_run
from tokui.tokenizer.initial import check_specials
from tokui.tokenizer.pretrained import RecipeFiles
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.tokenizer.vocab import Token
from tokui.training.languages import check_languages
from tokui.training.merges import Context, Merge, PairCount, Pick
from tokui.training.saved_run import SavedRun, exact_text
from tokui.training.trainer import Snapshot, Trainer, trainer_class

if TYPE_CHECKING:
    from tokui.formats.export import Export
    from tokui.formats.weights.embeddings import ModelWriter
    from tokui.training.unigram.phases import Phase
    from tokui.tuning.plan import TuningPlan

Source = str | os.PathLike[str]


def source_names(sources: Source | Iterable[Source]) -> list[str]:
    return [os.fspath(source) for source in ([sources] if isinstance(sources, str | os.PathLike) else sources)]


def _load(selection: Selection, monitor: Monitor) -> Corpus:
    try:
        return load_corpus(selection, monitor)
    except OSError as error:
        raise TokuiError(explain(error)) from error


class TrainerModel:
    """A run that can be stepped, steered and exported. Use it from one thread at a time.

    Slow methods take `progress`, called with one tuple of (stage, done, total), and `cancel`, an event that makes
    them raise `Cancelled`. A load that fails or is cancelled leaves the model as it was.
    """

    def __init__(self, recipe: Recipe | None = None, base: Source | None = None) -> None:
        self._base_name = None if base is None else os.fspath(base)
        self._recipe = self._on_base(recipe or Recipe())
        check_specials(self._recipe)
        self._loaded: Trainer[Any] | None = None
        self._opened_base: Tokenizer | None = None

    def _on_base(self, recipe: Recipe) -> Recipe:
        recipe = recipe.but(base=self._base_name) if recipe.base is None else recipe
        recipe.check_add()
        return recipe

    def _base_of(self, recipe: Recipe, monitor: Monitor) -> Tokenizer | None:
        if recipe.base is None:
            return None
        from tokui.formats.bases import open_base

        if self._loaded and self._loaded.recipe.base == recipe.base:
            return self._loaded.start.base
        if self._opened_base is None or self._opened_base.name != recipe.base:
            self._opened_base = open_base(recipe.base, monitor)
        return self._opened_base

    def _like_of(self, recipe: Recipe, monitor: Monitor) -> Tokenizer | None:
        if recipe.like is None:
            return None
        if self._loaded and self._loaded.recipe.like == recipe.like:
            return self._loaded.start.like
        from tokui.formats.bases import open_like

        return open_like(recipe.like, monitor)

    def _template_of(self, recipe: Recipe) -> str | None:
        """Read the template's file as it is now. If that is gone, give the loaded run's copy."""
        if (name := recipe.chat_template) is None:
            return None
        if self._loaded and self._loaded.recipe.chat_template == name and not os.path.isfile(os.path.expanduser(name)):
            return self._loaded.start.chat_template
        from tokui.tokenizer.chat_template.validation import read_template

        return read_template(name)

    def _beginning(self, recipe: Recipe, selection: Selection, monitor: Monitor) -> Callable[[Corpus], Trainer[Any]]:
        """The files that the recipe names are opened now, so that a bad one is refused before a corpus is read."""
        recipe.check_reserve()
        recipe = self._on_base(recipe)
        recipe_files = RecipeFiles(self._like_of(recipe, monitor), self._template_of(recipe))
        if base := self._base_of(recipe, monitor):
            recipe = recipe.for_base_of(base.vocab_size)
        check_languages(selection, recipe)
        algorithm = trainer_class(recipe)
        algorithm.check(recipe, base, recipe_files)
        return lambda corpus: algorithm.begin(corpus, recipe, base, recipe_files, monitor)

    @property
    def _trainer(self) -> Trainer[Any]:
        if self._loaded is None:
            raise TokuiError(tr("Load a corpus first."))
        return self._loaded

    @property
    def loaded(self) -> bool:
        return self._loaded is not None

    @property
    def recipe(self) -> Recipe:
        return self._recipe

    @recipe.setter
    def recipe(self, recipe: Recipe) -> None:
        self._recipe = recipe
        if self._loaded:
            self._loaded.recipe = recipe

    def _adopt(self, trainer: Trainer[Any], monitor: Monitor) -> None:
        if self._loaded and not trainer.held_out:
            trainer.hold_out(self._loaded.held_out, monitor)
        self._loaded, self._recipe = trainer, trainer.recipe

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
        monitor = Monitor(progress, cancel)
        if not isinstance(sources, Selection):
            sources = Selection(tuple(source_names(sources)), options or ReadOptions())
        begin = self._beginning(recipe or self.recipe, sources, monitor)
        self._adopt(begin(_load(sources, monitor)), monitor)

    def load_texts(
        self,
        texts: Texts,
        options: ReadOptions | None = None,
        *,
        progress: OnProgress | None = None,
        cancel: Event | None = None,
    ) -> None:
        """Load strings or records from any iterable, or from a dict that has one for each source."""
        with as_files(texts, Monitor(progress, cancel)) as sources:
            self.load(sources, options, progress=progress, cancel=cancel)

    def set_recipe(self, recipe: Recipe, *, progress: OnProgress | None = None, cancel: Event | None = None) -> None:
        """Start again at step 0 on the corpus that is loaded."""
        if self._loaded:
            monitor = Monitor(progress, cancel)
            trainer = self._beginning(recipe, self._loaded.origin.selection, monitor)(self._loaded.require_corpus())
            trainer.origin = self._loaded.origin
            self._adopt(trainer, monitor)
        else:
            self._recipe = self._on_base(recipe)

    def set_limits(self, **limits: int | None) -> None:
        """Change `vocab_size`, `add`, `merges` or `min_frequency`, and keep the alphabet and the merges."""
        recipe, least = self.recipe.but(**limits), self._trainer.start.vocab_size
        recipe.check_add()
        if not recipe.same_but_for_limits(self.recipe):
            raise TokuiError(tr("Only vocab_size, add, merges and min_frequency can change during a run."))
        if (base := self._trainer.start.base) and recipe.vocab_size >= least:
            add = recipe.vocab_size - base.vocab_size if limits.get("add") is None else recipe.add
            recipe = recipe.but(add=add).for_base_of(base.vocab_size)
        if recipe.vocab_size < least:
            raise TokuiError(
                tr(
                    "This run starts from {least:,} tokens, so it cannot go back to {size:,}.",
                    least=least,
                    size=recipe.vocab_size,
                )
            )
        self._trainer.set_limits(recipe, SILENT)
        self._recipe = recipe

    def resume(
        self,
        path: Source,
        sources: Source | Iterable[Source] = (),
        *,
        options: ReadOptions | None = None,
        progress: OnProgress | None = None,
        cancel: Event | None = None,
    ) -> str | None:
        """Return to a saved run. If its corpus is gone or has changed, say so: the run can then only be browsed."""
        run, monitor = read_run(Path(path).expanduser()), Monitor(progress, cancel)
        if options:  # An earlier release may have read the corpus otherwise. Its hash shows whether these do the same.
            saved = run.origin.selection
            selection = saved.with_options(saved.options.parsed_as(options))
            run = replace(run, origin=replace(run.origin, selection=selection))
        trainer, problem = resume(run, source_names(sources), self._loaded.corpus if self._loaded else None, monitor)
        trainer.hold_out(tuple(held_out_of(run, monitor)), monitor)
        self._adopt(trainer, monitor)
        return problem

    def hold_out(
        self, selections: Iterable[Selection], *, progress: OnProgress | None = None, cancel: Event | None = None
    ) -> None:
        """Measure every step on each of these texts too. They are not trained on."""
        monitor = Monitor(progress, cancel)
        self._trainer.hold_out(tuple(_load(selection, monitor) for selection in selections), monitor)

    @property
    def stopped(self) -> str | None:
        """This says why `step` would do nothing: vocab_size, merges, min_frequency, no_pairs or no_corpus."""
        return self._trainer.stopped

    @property
    def tokenizer(self) -> Tokenizer:
        return self._trainer.tokenizer

    @property
    def vocab_size(self) -> int:
        return self.tokenizer.vocab_size

    @property
    def merges(self) -> list[Merge]:
        return self._trainer.merges

    def step(self, *, cancel: Event | None = None) -> "Merge | Phase | None":
        """Make the next merge, or Unigram's next phase; None where training has stopped."""
        return None if self.stopped else self._trainer.forward(Monitor(cancel=cancel))

    def undo(self) -> "Merge | Phase | None":
        """Take the last step back; None at the start. `step` makes it again."""
        return self._trainer.back() if self._trainer.step else None

    def merge(self, left: int, right: int) -> Merge:
        """Merge any pair of ids that occurs in the corpus."""
        return self._trainer.pick(left, right)

    def run(self, *, progress: OnProgress | None = None, cancel: Event | None = None) -> str:
        """Go to the recipe's limit, and give the reason for stopping. Cancelling keeps the merges so far."""
        self._trainer.finish(Monitor(progress, cancel))
        return self.stopped or ""

    def go_to(self, step: int, *, progress: OnProgress | None = None, cancel: Event | None = None) -> None:
        """Go to a step, or as near as there are merges. A step past the recipe's limit raises the limit."""
        trainer = self._trainer
        if step < 0:
            raise TokuiError(tr("The run starts at step 0, with {size:,} tokens.", size=self.snapshot().size_at(0)))
        if limits := trainer.limits_to_reach(step):
            self.set_limits(**limits)
        trainer.travel(step, Monitor(progress, cancel))

    def _token_data(self, text: str | bytes) -> bytes:
        if isinstance(text, bytes):
            return text
        return token_data(self.tokenizer.pipeline.as_in_a_token(well_formed(text)))

    def ban(self, text: str | bytes, *, progress: OnProgress | None = None, cancel: Event | None = None) -> None:
        """Never make this token. If it exists, train again from its merge to the current step, keeping picks."""
        self.ban_all([text], progress=progress, cancel=cancel)

    def unban(self, text: str | bytes, *, progress: OnProgress | None = None, cancel: Event | None = None) -> None:
        self.unban_all([text], progress=progress, cancel=cancel)

    def ban_all(
        self, texts: Iterable[str | bytes], *, progress: OnProgress | None = None, cancel: Event | None = None
    ) -> None:
        """Ban each of these tokens, and train again only once."""
        self._trainer.ban(list(map(self._token_data, texts)), Monitor(progress, cancel))

    def unban_all(
        self, texts: Iterable[str | bytes], *, progress: OnProgress | None = None, cancel: Event | None = None
    ) -> None:
        trainer, tokens, monitor = self._trainer, list(map(self._token_data, texts)), Monitor(progress, cancel)
        if unknown := [data for data in tokens if data not in trainer.rules.bans]:
            raise TokuiError(tr("'{text}' is not banned.", text=token_label(unknown[0])))
        trainer.unban(tokens, monitor)

    def _set_pins(self, pins: list[str], monitor: Monitor) -> None:
        try:
            self._trainer.set_pins(list(dict.fromkeys(pins)), monitor)
        finally:
            self._recipe = self._trainer.recipe

    def pin(self, text: str | bytes, *, progress: OnProgress | None = None, cancel: Event | None = None) -> None:
        """Have Unigram keep this piece. If it is gone, train again from the step that dropped it."""
        self._set_pins([*self.recipe.pins, exact_text(self._token_data(text))], Monitor(progress, cancel))

    def unpin(self, text: str | bytes, *, progress: OnProgress | None = None, cancel: Event | None = None) -> None:
        data = self._token_data(text)
        kept = [pin for pin in self.recipe.pins if token_data(pin) != data]
        if len(kept) == len(self.recipe.pins):
            raise TokuiError(tr("'{text}' is not pinned.", text=token_label(data)))
        self._set_pins(kept, Monitor(progress, cancel))

    def set_ban_regex(
        self, patterns: Sequence[str], *, progress: OnProgress | None = None, cancel: Event | None = None
    ) -> None:
        """Change the recipe's `ban_regex`, and train again as far as that matters, keeping picks."""
        try:
            self._trainer.set_ban_regex(patterns, Monitor(progress, cancel))
        finally:
            self._recipe = self._trainer.recipe

    def expect_picks(self, picks: Iterable[Pick]) -> None:
        """Have each pick made once its step has come and its pair occurs."""
        self._trainer.expect_picks(picks)

    def unpick(self, pick: Pick, *, progress: OnProgress | None = None, cancel: Event | None = None) -> None:
        self._trainer.unpick(pick, Monitor(progress, cancel))

    def top_pairs(self, limit: int = 20, containing: str = "") -> list[PairCount]:
        """Give the best pairs that may be merged, in order; with `containing`, those whose text holds that."""
        return self._trainer.top_pairs(limit, token_data(well_formed(containing)))

    def contexts(self, tokens: Sequence[int], limit: int = 20) -> list[Context]:
        """Give the most frequent neighbours of one token or a pair of them."""
        return self._trainer.contexts(tokens, limit)

    def encode(self, text: str) -> list[int]:
        return self.tokenizer.encode(well_formed(text))

    def tokenize(self, text: str) -> list[Token]:
        return Tokens(self.tokenizer.tokenize(well_formed(text)), self.tokenizer.vocabulary)

    def decode(self, ids: Iterable[SupportsIndex]) -> str:
        return self.tokenizer.decode(list(map(operator.index, ids)))

    def _model_writer(self, folder: Path, size: int, force: bool, monitor: Monitor) -> "ModelWriter":
        from tokui.formats.bases import model_writer

        if (base := self._base_of(self.recipe, monitor)) is None:
            raise TokuiError(tr("Only a run that extends a base has a model to write."))
        name = self._loaded.origin.selection.path_from_here(base.name) if self._loaded else base.name
        return model_writer(base, name, folder, size, force, monitor)

    def check_export(self, folder: Path, *, force: bool, with_model: bool, progress: OnProgress | None) -> None:
        """Refuse now what the export at the end would. It needs no corpus."""
        from tokui.formats.auto_tokenizer import check_not_overruled
        from tokui.formats.export import check_not_the_bases, checked_companions
        from tokui.formats.manifest import Manifest
        from tokui.tokenizer.initial import pipeline_of

        monitor = Monitor(progress)
        if base := self._base_of(self.recipe, monitor):
            check_not_the_bases(folder, base)
            Manifest(folder).check(checked_companions(folder, base, with_model=with_model).files, force)
            if with_model:
                self._model_writer(folder, self.recipe.for_base_of(base.vocab_size).vocab_size, force, monitor)
        elif self.recipe.like is None:
            check_not_overruled(folder, pipeline_of(self.recipe))

    def export(
        self,
        folder: Source,
        *,
        force: bool = False,
        with_model: bool = False,
        tuning: "TuningPlan | None" = None,
        progress: OnProgress | None = None,
        cancel: Event | None = None,
    ) -> "Export":
        """Write the tokenizer as it is at this step. `force` allows replacing an earlier one."""
        from tokui.analysis.export import export_step, export_with_model

        path, monitor = Path(folder).expanduser(), Monitor(progress, cancel)
        if not (with_model or tuning):
            return export_step(path, self.snapshot(), self.saved_run(), force, monitor)
        writer = self._model_writer(path, self.vocab_size, force, monitor)
        return export_with_model(path, self.snapshot(), self.saved_run(), force, monitor, writer, tuning)

    def sibling(self, recipe: Recipe, monitor: Monitor) -> "TrainerModel":
        """Make another run, at step 0 on the same corpus."""
        other = TrainerModel(recipe)
        other._loaded = self._beginning(recipe, self._trainer.origin.selection, monitor)(self._trainer.require_corpus())
        other._loaded.origin, other._recipe = self._trainer.origin, other._loaded.recipe
        return other

    def saved_run(self) -> SavedRun:
        return self._trainer.save()

    def snapshot(self, candidates: int = 0, containing: str = "") -> Snapshot:
        return self._trainer.snapshot(candidates, token_data(well_formed(containing)))
