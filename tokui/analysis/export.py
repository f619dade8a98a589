"""Export one step of a run, with all that a person should know of it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tokui.analysis.terms import term_notes
from tokui.core.progress import Monitor
from tokui.formats.export import Export, export
from tokui.formats.format import Writer
from tokui.runs.recipe_file import recipe_file_of
from tokui.runs.typed_texts import keep_for_good
from tokui.tokenizer.chat_template.validation import chat_notes
from tokui.training.saved_run import SavedRun
from tokui.training.trainer import Snapshot

CHECKED_TERMS = 1000


def export_step(
    folder: Path, now: Snapshot, saved: SavedRun, force: bool, monitor: Monitor, extras: Sequence[Writer] = ()
) -> Export:
    excerpts = now.corpus.spool.excerpts(24, 2000) if now.corpus else []
    texts = [*excerpts, *now.recipe.terms[:CHECKED_TERMS]]
    done = export(folder, now.tokenizer, saved, texts, force, monitor, extras, recipe_file_of(now))
    keep_for_good(now.origin.selection)
    return replace(done, notes=(*done.notes, *now.notes, *term_notes(now), *chat_notes(now.tokenizer, now.recipe)))
