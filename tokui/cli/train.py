"""tokui train"""

from argparse import Namespace
from pathlib import Path
from typing import Any

from tokui.cli.flags import CORPUS_HELP
from tokui.cli.output import print_json, progress_bar, say, warn
from tokui.cli.parsing import command_parser
from tokui.cli.summary import corpus_lines, labelled
from tokui.cli.training_flags import add_training_flags, launch_from
from tokui.core.errors import TokuiError, explain
from tokui.core.filenames import outdated_by_export
from tokui.core.messages import tr, tr_n
from tokui.core.progress import Monitor, OnProgress
from tokui.core.staging import check_destination
from tokui.corpus.loading import Origin, load_corpus
from tokui.corpus.report import Report
from tokui.formats.export import Export, export_fitted
from tokui.model import TrainerModel
from tokui.runs.autosave import last_run_on, save_run
from tokui.tasks.launch import Launch
from tokui.tasks.starting import start
from tokui.training.bpe.snapshot import BpeSnapshot
from tokui.training.fitting.algorithms import fit
from tokui.training.snapshot import stop_text


def _parse(arguments: list[str]) -> Namespace:
    parser = command_parser("train")
    parser.add_argument("corpus", nargs="*", metavar="CORPUS", help=tr(CORPUS_HELP))
    parser.add_argument("-o", "--output", required=True, metavar="DIR", help=tr("The folder to write in."))
    parser.add_argument("--force", action="store_true", help=tr("Replace a tokenizer that is there."))
    parser.add_argument("--json", action="store_true", help=tr("Print the summary as JSON."))
    add_training_flags(parser)
    args = parser.parse_intermixed_args(arguments)
    if not args.corpus and not args.resume:
        parser.error(tr("name a CORPUS, or a run to --resume"))
    return args


def _train(model: TrainerModel, launch: Launch, problem: str | None, progress: OnProgress | None) -> None:
    loaded = model.snapshot()
    for warning in loaded.corpus.report.warnings if loaded.corpus else ():
        warn(warning)
    if not launch.resume and (earlier := last_run_on(loaded.origin.sha256)):
        warn(tr("An unfinished run on this corpus was saved; --resume {path} returns to it.", path=earlier))
    if model.run(progress=progress) == "no_corpus":
        raise TokuiError(
            tr("{problem} Without it the run reaches only {size:,} tokens.", problem=problem, size=model.vocab_size)
        )
    if problem:
        warn(tr("{problem} The saved merges were enough for this size.", problem=problem))


def _save_unfinished(model: TrainerModel) -> None:
    try:
        if model.loaded and (path := save_run(model.saved_run())):
            warn(tr("The run so far is saved. Go on with: tokui train --resume {path} -o DIR", path=path))
    except (TokuiError, OSError) as error:
        warn(tr("The run could not be saved. {error}", error=explain(error)))


def _report(
    args: Namespace, origin: Origin, report: Report | None, export: Export, outcome: dict[str, Any], lines: list[str]
) -> None:
    for note in export.notes:
        warn(note)
    if args.json:
        figures = {"documents": origin.documents, "skipped": origin.skipped, "characters": origin.characters}
        print_json({**figures, **outcome, "files": export.files})
    else:
        written = labelled(tr("Wrote"), f"{export.folder}: {', '.join(export.files)}")
        say(
            *corpus_lines(origin, report), *lines, written, *(labelled(tr("Checked"), check) for check in export.checks)
        )


def _trained_text(done: BpeSnapshot) -> str:
    figures = {"size": done.vocabulary.size, "ratio": done.chars_per_token}
    if done.recipe.level == "byte":
        return tr_n(
            "{size} tokens ({count:,} merge), {ratio:.2f} characters per token",
            "{size} tokens ({count:,} merges), {ratio:.2f} characters per token",
            done.step,
            **figures,
        )
    return tr_n(
        "{size} tokens ({count:,} merge, alphabet of {alphabet:,}), {ratio:.2f} characters per token",
        "{size} tokens ({count:,} merges, alphabet of {alphabet:,}), {ratio:.2f} characters per token",
        done.step,
        alphabet=len(done.alphabet),
        **figures,
    )


def _report_bpe(args: Namespace, done: BpeSnapshot, export: Export) -> None:
    size, stopped = done.vocabulary.size, done.stopped or ""
    if stopped not in ("vocab_size", "merges"):
        asked, reason = done.recipe.vocab_size, stop_text(stopped, done.recipe)
        warn(tr("Training stops at {size} tokens, short of {asked}: {reason}.", size=size, asked=asked, reason=reason))
    lines = [labelled(tr("Trained"), _trained_text(done))]
    outcome: dict[str, Any] = {"vocab_size": size, "merges": done.step, "stopped": stopped}
    if done.held_out:
        each = {text.corpus.origin.selection.sources[0]: text.chars_per_token(done.step) for text in done.held_out}
        outcome |= {"held_out_chars_per_token": done.held_out_chars_per_token(done.step), "held_out": each}
        for name, ratio in each.items():
            lines.append(
                labelled(tr("Held out"), tr("{ratio:.2f} characters per token in {name}", ratio=ratio, name=name))
            )
    _report(args, done.origin, done.corpus.report if done.corpus else None, export, outcome, lines)


def _train_in_one_go(args: Namespace, launch: Launch, folder: Path) -> None:
    if launch.holdout:
        raise TokuiError(tr("--holdout is for BPE. Measure the result with `tokui eval`."))
    with progress_bar() as progress:
        corpus = load_corpus(launch.selection, Monitor(progress))
        for warning in corpus.report.warnings:
            warn(warning)
        fitted = fit(corpus, launch.recipe, launch.algorithm, Monitor(progress))
        export = export_fitted(folder, fitted, args.force, Monitor(progress))
    size, asked = fitted.vocab_size, launch.recipe.vocab_size
    if size < asked:
        warn(
            tr("Training stops at {size} tokens, short of {asked}: the corpus offers no more.", size=size, asked=asked)
        )
    outcome = {"vocab_size": size, "merges": 0, "stopped": "vocab_size" if size == asked else "no_pairs"}
    trained = tr("{size} tokens ({algorithm})", size=size, algorithm=launch.algorithm)
    _report(args, corpus.origin, corpus.report, export, outcome, [labelled(tr("Trained"), trained)])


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
