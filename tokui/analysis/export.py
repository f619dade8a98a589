"""Export one step of a run, with all that a person should know of it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from tokui.analysis.terms import term_notes
from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.progress import Monitor
from tokui.formats.export import Export, export
from tokui.formats.format import Writer
from tokui.runs.recipe_file import recipe_file_of
from tokui.runs.typed_texts import keep_for_good
from tokui.tokenizer.chat_template.validation import chat_notes
from tokui.training.saved_run import SavedRun
from tokui.training.trainer import Snapshot
from tokui.tuning.record import Ending

if TYPE_CHECKING:
    from tokui.formats.weights.embeddings import ModelWriter
    from tokui.tuning.plan import TuningPlan

CHECKED_TERMS = 1000


def export_step(
    folder: Path, now: Snapshot, saved: SavedRun, force: bool, monitor: Monitor, extras: Sequence[Writer] = ()
) -> Export:
    excerpts = now.corpus.spool.excerpts(24, 2000) if now.corpus else []
    texts = [*excerpts, *now.recipe.terms[:CHECKED_TERMS]]
    done = export(folder, now.tokenizer, saved, texts, force, monitor, extras, recipe_file_of(now))
    keep_for_good(now.origin.selection)
    return replace(done, notes=(*done.notes, *now.notes, *term_notes(now), *chat_notes(now.tokenizer, now.recipe)))


def export_with_model(
    folder: Path,
    now: Snapshot,
    saved: SavedRun,
    force: bool,
    monitor: Monitor,
    model: "ModelWriter",
    plan: "TuningPlan | None",
) -> Export:
    """With a plan, the new rows are tuned first. The checkpoint stays until they are finished and written."""
    from tokui.formats.weights.model_card import ModelCard

    tuned = None
    if plan:
        plan.check(now.origin.selection.options)
        if now.corpus is None:
            raise TokuiError(tr("Tuning needs the run's corpus, which is gone or has changed."))
        tuned = model.tune(now.tokenizer, now.corpus, {text.name: text.corpus for text in now.held_out}, plan)
    done = export_step(folder, now, saved, force, monitor, [model, ModelCard(folder, model)])
    if tuned and tuned.record.ending is not Ending.INTERRUPTED:
        with suppress(OSError):
            tuned.checkpoint.unlink()
    return replace(done, tuning=model.tuning)
