"""tokui train"""

from argparse import Namespace
from pathlib import Path
from typing import Any

from tokui.analysis.curves import points_at
from tokui.cli.flags import CORPUS_HELP
from tokui.cli.output import print_json, progress_bar, say, warn
from tokui.cli.parsing import command_parser
from tokui.cli.summary import corpus_lines
from tokui.cli.training_flags import add_training_flags, launch_from
from tokui.core.display import counted
from tokui.core.errors import TokuiError, explain
from tokui.core.filenames import outdated_by_export
from tokui.core.messages import tr
from tokui.core.progress import Monitor, OnProgress
from tokui.core.staging import check_destination
from tokui.corpus.loading import Origin, load_corpus
from tokui.corpus.report import Report
from tokui.formats.export import Export, export_fitted
from tokui.model import TrainerModel
from tokui.runs.autosave import last_run_on, save_run
from tokui.tasks.launch import Launch
from tokui.tasks.starting import start
from tokui.training.fitting.algorithms import fit
from tokui.training.snapshot import Snapshot, stop_text


def _parse(arguments: list[str]) -> Namespace:
    parser = command_parser("train")
    parser.add_argument("corpus", nargs="*", metavar="CORPUS", help=tr(CORPUS_HELP))
    parser.add_argument("-o", "--output", required=True, metavar="DIR", help="The folder to write in.")
    parser.add_argument("--force", action="store_true", help="Replace a tokenizer that is there.")
    parser.add_argument("--json", action="store_true", help="Print the summary as JSON.")
    add_training_flags(parser)
    args = parser.parse_intermixed_args(arguments)
    if not args.corpus and not args.resume:
        parser.error("name a CORPUS, or a run to --resume")
    return args


def _train(model: TrainerModel, launch: Launch, problem: str | None, progress: OnProgress | None) -> None:
    loaded = model.snapshot()
    for warning in loaded.corpus.report.warnings if loaded.corpus else ():
        warn(warning)
    if not launch.resume and (earlier := last_run_on(loaded.origin.sha256)):
        warn(f"An unfinished run on this corpus was saved; --resume {earlier} returns to it.")
    if model.run(progress=progress) == "no_corpus":
        raise TokuiError(f"{problem} Without it the run reaches only {model.vocab_size:,} tokens.")
    if problem:
        warn(f"{problem} The saved merges were enough for this size.")


def _save_unfinished(model: TrainerModel) -> None:
    # Ctrl+C can land in the middle of a merge, so this must ask nothing of the engine, as a snapshot would.
    try:
        if model.loaded and (path := save_run(model.saved_run())):
            warn(f"The run so far is saved. Go on with: tokui train --resume {path} -o DIR")
    except (TokuiError, OSError) as error:
        warn(f"The run could not be saved. {explain(error)}")


def _report(
    args: Namespace, origin: Origin, report: Report | None, export: Export, outcome: dict[str, Any], lines: list[str]
) -> None:
    for note in export.notes:
        warn(note)
    if args.json:
        figures = {"documents": origin.documents, "skipped": origin.skipped, "characters": origin.characters}
        print_json({**figures, **outcome, "files": export.files})
    else:
        written = f"Wrote    {export.folder}: {', '.join(export.files)}"
        say(*corpus_lines(origin, report), *lines, written, *(f"Checked  {check}" for check in export.checks))


def _report_bpe(args: Namespace, done: Snapshot, export: Export) -> None:
    size, stopped = done.vocabulary.size, done.stopped or ""
    if stopped not in ("vocab_size", "merges"):
        warn(f"Training stops at {size} tokens, short of {done.recipe.vocab_size}: {stop_text(stopped, done.recipe)}.")
    alphabet = f", alphabet of {len(done.vocabulary.alphabet):,}" if done.recipe.level == "char" else ""
    compression = f"{done.chars_per_token:.2f} characters per token"
    lines = [f"Trained  {size} tokens ({counted(done.step, 'merge')}{alphabet}), {compression}"]
    outcome: dict[str, Any] = {"vocab_size": size, "merges": done.step, "stopped": stopped}
    if held_out := points_at(done, [done.step])[0].held_out:
        lines.append(f"Held out {held_out:.2f} characters per token")
        outcome["held_out_chars_per_token"] = held_out
    _report(args, done.origin, done.corpus.report if done.corpus else None, export, outcome, lines)


def _train_in_one_go(args: Namespace, launch: Launch, folder: Path) -> None:
    if launch.holdout:
        raise TokuiError("--holdout is for BPE. Measure the result with `tokui eval`.")
    with progress_bar() as progress:
        corpus = load_corpus(launch.selection, Monitor(progress))
        for warning in corpus.report.warnings:
            warn(warning)
        fitted = fit(corpus, launch.recipe, launch.algorithm, Monitor(progress))
        export = export_fitted(folder, fitted, args.force, Monitor(progress))
    size, asked = fitted.vocab_size, launch.recipe.vocab_size
    if size < asked:
        warn(f"Training stops at {size} tokens, short of {asked}: the corpus offers no more.")
    outcome = {"vocab_size": size, "merges": 0, "stopped": "vocab_size" if size == asked else "no_pairs"}
    _report(args, corpus.origin, corpus.report, export, outcome, [f"Trained  {size} tokens ({launch.algorithm})"])


def main(arguments: list[str]) -> None:
    args = _parse(arguments)
    launch, folder = launch_from(args), Path(args.output).expanduser()
    model = TrainerModel(None if launch.resume else launch.recipe)
    check_destination(folder, outdated_by_export(folder), args.force)
    if launch.algorithm != "bpe":
        _train_in_one_go(args, launch, folder)
        return
    problem = None
    try:
        with progress_bar() as progress:
            problem = start(model, launch, Monitor(progress))
            _train(model, launch, problem, progress)
            export = model.export(folder, force=args.force, progress=progress)
    except BaseException:
        if not problem:  # Without its corpus, a resumed run holds nothing new.
            _save_unfinished(model)
        raise
    _report_bpe(args, model.snapshot(), export)
