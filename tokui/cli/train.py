"""tokui train"""

from argparse import Namespace
from pathlib import Path

from tokui.analysis.curves import points_at
from tokui.cli.flags import CORPUS_HELP, add_training_flags, launch_from
from tokui.cli.output import print_json, progress_bar, say, warn
from tokui.cli.parsing import command_parser
from tokui.cli.summary import corpus_lines
from tokui.display import counted
from tokui.errors import TokuiError, explain
from tokui.formats.autosave import last_run_on, save_run
from tokui.formats.export import OUTDATED, Export
from tokui.formats.staging import check_destination
from tokui.launch import Launch
from tokui.model import TrainerModel
from tokui.progress import Monitor, OnProgress
from tokui.snapshot import Snapshot, stop_text
from tokui.starting import start


def _parse(arguments: list[str]) -> Namespace:
    parser = command_parser("train")
    parser.add_argument("corpus", nargs="*", metavar="CORPUS", help=CORPUS_HELP)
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


def _report(done: Snapshot, export: Export, as_json: bool) -> None:
    origin, size, stopped = done.origin, done.vocabulary.size, done.stopped or ""
    if stopped not in ("vocab_size", "merges"):
        warn(f"Training stops at {size} tokens, short of {done.recipe.vocab_size}: {stop_text(stopped, done.recipe)}.")
    for note in export.notes:
        warn(note)
    held_out_rate = points_at(done, [done.step])[0].held_out
    held_out = [f"Held out {held_out_rate:.2f} characters per token"] if held_out_rate else []
    if as_json:
        figures = {"documents": origin.documents, "skipped": origin.skipped, "characters": origin.characters}
        print_json({**figures, "vocab_size": size, "merges": done.step, "stopped": stopped, "files": export.files})
        return
    alphabet = f", alphabet of {len(done.vocabulary.alphabet):,}" if done.recipe.level == "char" else ""
    compression = f"{done.chars_per_token:.2f} characters per token"
    say(
        *corpus_lines(done.origin, done.corpus.report if done.corpus else None),
        f"Trained  {size} tokens ({counted(done.step, 'merge')}{alphabet}), {compression}",
        *held_out,
        f"Wrote    {export.folder}: {', '.join(export.files)}",
        *(f"Checked  {check}" for check in export.checks),
    )


def main(arguments: list[str]) -> None:
    args = _parse(arguments)
    launch, folder = launch_from(args), Path(args.output).expanduser()
    model = TrainerModel(None if launch.resume else launch.recipe)
    check_destination(folder, OUTDATED, args.force)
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
    _report(model.snapshot(), export, args.json)
