"""Return from a saved run to a trainer, and find its corpus again."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tokui.core.errors import TokuiError, explain
from tokui.core.i18n import tr
from tokui.core.progress import SILENT, Monitor, announce
from tokui.corpus.loader import Corpus, load_corpus
from tokui.runs.run_file import is_saved_run, read_run
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.training.saved_run import FORMAT, SavedRun
from tokui.training.trainer import NotRepeatable, Snapshot, Trainer, trainer_class


def _corpus_of(run: SavedRun, moved_to: Sequence[str], loaded: Corpus | None, monitor: Monitor) -> Corpus | str:
    """Give the run's corpus, or say what is wrong with it."""
    from tokui.runs.migration import with_earlier_text

    selection = run.origin.selection
    if moved_to:
        selection = replace(selection.from_here(), sources=tuple(moved_to))
    elif loaded and loaded.origin.sha256 == run.origin.sha256:
        return loaded
    elif selection.is_piped:
        return tr("The run's corpus came from standard input. Name it again to go on training.")
    corpus: Corpus | None = None
    try:
        corpus = load_corpus(selection, monitor)
    except (TokuiError, OSError) as error:
        problem = tr("The run's corpus is gone or cannot be read. {error}", error=explain(error))
    else:
        if corpus.origin.sha256 == run.origin.sha256:
            return corpus
        problem = tr("The corpus, {name}, has changed since the run was saved.", name=selection.name)
    if run.format == FORMAT:
        return problem
    if corpus and corpus.report.coverage.read:
        problem = tr(
            "The corpus, {name}, has changed since the run was saved, or tokui now reads its records more fully.",
            name=selection.name,
        )
    return with_earlier_text(selection, corpus, run.origin.sha256, monitor) or problem


def held_out_of(run: SavedRun, monitor: Monitor) -> Iterator[Corpus]:
    """Load a run's held-out texts. Training does not need them, so one that cannot be read is only announced."""
    for selection in run.holdout:
        if selection.is_piped:
            announce(tr("The run's held-out text came from standard input. Name it again with --holdout."))
            continue
        try:
            yield load_corpus(selection, monitor)
        except (TokuiError, OSError) as error:
            announce(tr("The run goes on without a held-out text. {error}", error=explain(error)))


def _without_corpus(run: SavedRun, monitor: Monitor) -> Trainer[Any]:
    return trainer_class(run.recipe).restore(run, None, monitor)


def resume(
    run: SavedRun, moved_to: Sequence[str], loaded: Corpus | None, monitor: Monitor
) -> tuple[Trainer[Any], str | None]:
    """Give the trainer, and what is wrong with its corpus if anything is. Such a run can only be browsed."""
    corpus = _corpus_of(run, moved_to, loaded, monitor)
    if isinstance(corpus, str):
        return _without_corpus(run, monitor), corpus
    try:
        trainer = trainer_class(run.recipe).restore(run, corpus, monitor)
    except NotRepeatable as error:
        return _without_corpus(run, monitor), explain(error)
    trainer.start_counts = run.start_counts
    now, before = corpus.origin.selection, run.origin.selection
    is_read_as_before = not moved_to and now.options == before.options and (corpus is loaded or now == before)
    trainer.origin = run.origin if is_read_as_before else corpus.origin
    return trainer, None


def run_behind(name: str, tokenizer: Tokenizer) -> Snapshot | None:
    """Give the run that made an exported tokenizer, unless its run file is missing or is of another vocabulary."""
    if not is_saved_run(path := Path(name).expanduser()):
        return None
    run = _without_corpus(read_run(path), SILENT).snapshot()
    ours = run.vocabulary
    learned = run.learned_tokens(ours.size)
    is_same = ours.size == tokenizer.vocab_size and all(ours.data(new) == tokenizer.token_bytes(new) for new in learned)
    return run if is_same else None
