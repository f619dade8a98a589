"""From a trainer to a saved run, and back.

The run that made an exported tokenizer, without its corpus.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

from tokui.core.errors import TokuiError, explain
from tokui.core.i18n import tr
from tokui.core.progress import SILENT, Monitor, Stage, announce
from tokui.corpus.loader import Corpus, load_corpus
from tokui.corpus.selection import Selection
from tokui.runs.run_file import FORMAT, Run, is_saved_run, read_run
from tokui.tokenizer.pretrained import Borrowed
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.training.algorithms import AnySnapshot, AnyTrainer
from tokui.training.bpe.start import from_tokenizer
from tokui.training.bpe.trainer import BpeTrainer


def run_of(trainer: AnyTrainer) -> Run:
    """It asks nothing of the engine, since Ctrl+C can land in the middle of a merge."""
    return Run(
        recipe=trainer.recipe,
        origin=trainer.origin,
        alphabet=trainer.start.alphabet,
        start_counts=trainer.start_counts,
        history=tuple(trainer.history) if isinstance(trainer, BpeTrainer) else (),
        step=trainer.step,
        bans=tuple(trainer.rules.bans),
        waiting=tuple(trainer.waiting) if isinstance(trainer, BpeTrainer) else (),
        base=trainer.start.base,
        borrowed=Borrowed.by(trainer.start, trainer.recipe),
        pruning=None if isinstance(trainer, BpeTrainer) else trainer.pruning(),
        holdout=tuple(corpus.origin.selection for corpus in trainer.held_out),
    )


def _corpus_of(run: Run, moved_to: Sequence[str], loaded: Corpus | None, monitor: Monitor) -> Corpus | str:
    """The corpus, or what is wrong with it."""
    from tokui.runs.migration import with_earlier_text

    selection = run.origin.selection
    if moved_to:
        selection = Selection(tuple(moved_to), selection.from_here().options)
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


def held_out_of(run: Run, monitor: Monitor) -> Iterator[Corpus]:
    """Training does not need them, so one that cannot be read is only announced."""
    for selection in run.holdout:
        if selection.is_piped:
            announce(tr("The run's held-out text came from standard input. Name it again with --holdout."))
            continue
        try:
            yield load_corpus(selection, monitor)
        except (TokuiError, OSError) as error:
            announce(tr("The run goes on without a held-out text. {error}", error=explain(error)))


def _replay(trainer: BpeTrainer, run: Run, monitor: Monitor) -> BpeTrainer:
    trainer.restore(run.history, run.bans, run.waiting)
    while (step := trainer.step) < run.step:
        monitor.report(Stage.REPLAYING, step, run.step)
        trainer.advance(run.step - step)
    return trainer


def _without_corpus(run: Run, monitor: Monitor) -> AnyTrainer:
    """It can only be browsed."""
    from tokui.training.unigram.trainer import UnigramTrainer
    from tokui.training.wordpiece import WordPieceTrainer

    parts = run.recipe, run.origin, None, run.start, run.start_counts, None
    if run.pruning is None:
        return _replay((WordPieceTrainer if run.recipe.algorithm == "wordpiece" else BpeTrainer)(*parts), run, monitor)
    trainer = UnigramTrainer(*parts)
    trainer.restore(run.pruning, run.step, run.bans)
    return trainer


def _with_corpus(run: Run, corpus: Corpus, monitor: Monitor) -> "AnyTrainer | None":
    """Unigram trains again, since only its last table is saved. None where that no longer gives the same."""
    from tokui.training.pretokenize.words import count_words
    from tokui.training.unigram.trainer import begin_unigram
    from tokui.training.wordpiece import begin_wordpiece

    if run.recipe.algorithm == "bpe":
        return _replay(from_tokenizer(corpus, run.recipe, run.start, monitor), run, monitor)
    counted = count_words(corpus, run.recipe, run.start, run.start_counts.ranked_characters, monitor)
    if run.pruning is None:
        return _replay(begin_wordpiece(corpus, run.recipe, counted, monitor), run, monitor)
    trainer = begin_unigram(corpus, run.recipe, counted, monitor, run.bans)
    trainer.travel(run.step, monitor)
    again = trainer.pruning()
    return trainer if (again.pieces, again.scores) == (run.pruning.pieces, run.pruning.scores) else None


def resume(run: Run, moved_to: Sequence[str], loaded: Corpus | None, monitor: Monitor) -> tuple[AnyTrainer, str | None]:
    """With what is wrong with the corpus, if anything is. The run can then only be browsed."""
    corpus = _corpus_of(run, moved_to, loaded, monitor)
    if isinstance(corpus, str):
        return _without_corpus(run, monitor), corpus
    if (trainer := _with_corpus(run, corpus, monitor)) is None:
        return _without_corpus(run, monitor), tr("Training again here gives other pieces than the run has saved.")
    trainer.start_counts = run.start_counts
    now, before = corpus.origin.selection, run.origin.selection
    is_read_as_before = not moved_to and now.options == before.options and (corpus is loaded or now == before)
    trainer.origin = run.origin if is_read_as_before else corpus.origin
    return trainer, None


def run_behind(name: str, tokenizer: Tokenizer) -> AnySnapshot | None:
    """None where there is no run file, or where it is of another vocabulary."""
    if not is_saved_run(path := Path(name).expanduser()):
        return None
    run = _without_corpus(read_run(path), SILENT).snapshot()
    ours = run.vocabulary
    learned = range(ours.size) if run.recipe.algorithm == "unigram" else ours.learned
    is_same = ours.size == tokenizer.vocab_size and all(ours.data(new) == tokenizer.token_bytes(new) for new in learned)
    return run if is_same else None
