"""`tokui train` takes a run to its end, exports it, and says so. `extend` and `shrink` share parts of it."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tokui.analysis.terms import term_uses
from tokui.cli.flags import CORPUS_HELP, parse_with_recipe
from tokui.cli.output import print_json, progress_bar, say, warn
from tokui.cli.parser import Parser, command_parser
from tokui.cli.report import add_report_flag, check_reports, write_reports
from tokui.cli.summary import corpus_lines, labelled
from tokui.cli.training_flags import add_training_flags, launch_from
from tokui.cli.training_summary import term_lines
from tokui.core.errors import TokuiError, explain
from tokui.core.i18n import clauses, tr
from tokui.core.options import flag_words
from tokui.core.progress import Monitor, OnProgress
from tokui.core.shell import command_line
from tokui.corpus.loader import Origin
from tokui.corpus.report import Report
from tokui.formats.export import Export
from tokui.formats.manifest import Manifest
from tokui.model import TrainerModel
from tokui.runs.autosave import Autosaver, last_run_on
from tokui.tasks.launch import Launch, start
from tokui.tokenizer.recipe import EXTENDING, Recipe
from tokui.training.languages import Languages
from tokui.training.trainer import Snapshot, stop_text

if TYPE_CHECKING:
    from tokui.tuning.plan import TuningPlan

_SIZE_FLAGS = ("vocab_size", "merges", "add")


def exporting_parser(command: str) -> Parser:
    parser = command_parser(command)
    parser.add_argument("corpus", nargs="*", metavar="CORPUS", help=tr(CORPUS_HELP))
    parser.add_argument("-o", "--output", required=True, metavar="DIR", help=tr("The folder to write in."))
    parser.add_argument("--force", action="store_true", help=tr("Replace a tokenizer that is there."))
    parser.add_argument("--json", action="store_true", help=tr("Print the summary as JSON."))
    return parser


def add_model_flag(parser: Parser) -> None:
    about = tr("Also write the base's model, with a row for each token of the new vocabulary.")
    parser.add_argument("--with-model", action="store_true", help=about)


def _destination(args: Namespace) -> Path:
    folder = Path(args.output).expanduser()
    Manifest(folder).check(Manifest(folder).outdated_by_export(), args.force)
    return folder


def _train(model: TrainerModel, launch: Launch, problem: str | None, progress: OnProgress | None) -> None:
    loaded = model.snapshot()
    for warning in loaded.warnings:
        warn(warning)
    if not launch.resume and (earlier := last_run_on(loaded.origin.sha256)):
        path = command_line([str(earlier)])
        warn(tr("An unfinished run on this corpus was saved; --resume {path} returns to it.", path=path))
    if model.run(progress=progress) == "no_corpus":
        raise TokuiError(
            tr("{problem} Without it the run reaches only {size:,} tokens.", problem=problem, size=model.vocab_size)
        )
    if problem:
        warn(tr("{problem} The saved merges were enough for this size.", problem=problem))


def _resume_command(model: TrainerModel, path: Path, writing: list[str]) -> str:
    return command_line(["tokui", "extend" if model.recipe.base else "train", "--resume", str(path), *writing])


@contextmanager
def _saving(
    saver: Autosaver, command_for: Callable[[Path], str], progress: OnProgress | None
) -> Iterator[OnProgress | None]:
    """Save the run now and then as it reports progress, and when it is cut short."""

    def tell_where(path: Path) -> None:
        warn(tr("The run is saved every minute. If it is killed, go on with: {command}", command=command_for(path)))

    try:
        yield saver.watching(progress, tell_where)
    except BaseException:
        try:
            if path := saver.keep():
                warn(tr("The run so far is saved. Go on with: {command}", command=command_for(path)))
        except (TokuiError, OSError) as error:
            warn(tr("The run could not be saved. {error}", error=explain(error)))
        raise


def run_and_export(
    launch: Launch, args: Namespace, *, with_model: bool = False, tuning: "TuningPlan | None" = None
) -> tuple[Snapshot, Export]:
    model, folder = TrainerModel(None if launch.resume else launch.recipe), _destination(args)
    check_reports(args, [launch.selection, *launch.selection.each_whole(launch.holdout)])
    options = {"force": args.force, "with_model": with_model}
    saver = Autosaver(lambda: model.saved_run() if model.loaded else None)
    saver.spared = Path(launch.resume).expanduser() if launch.resume else None
    switches = [flag for flag, is_on in (("--force", args.force), ("--with-model", with_model)) if is_on]
    if tuning:
        switches += ["--tune-tokens", str(tuning.tokens)] if tuning.tokens else ["--tune"]
    switches += [word for name in args.reports for word in flag_words("--report", name)]
    command_for = partial(_resume_command, model, writing=[*switches, "-o", str(folder)])
    with progress_bar() as bar:
        if not launch.resume:  # Whatever can be refused is refused before the corpus is read.
            model.check_export(folder, progress=bar, **options)
        with _saving(saver, command_for, bar) as progress:
            problem = start(model, launch, Monitor(progress))
        if launch.resume:
            model.check_export(folder, progress=bar, **options)
        # Without its corpus, a resumed run holds nothing new.
        with nullcontext(bar) if problem else _saving(saver, command_for, bar) as progress:
            _train(model, launch, problem, progress)
            export = model.export(folder, tuning=tuning, progress=progress, **options)
    saver.discard()
    return model.snapshot(), export


def export_lines(export: Export) -> list[str]:
    written = labelled(tr("Wrote"), f"{export.folder}: {', '.join(export.files)}")
    return [written, *(labelled(tr("Checked"), check) for check in export.checks)]


def print_summary(
    args: Namespace, origin: Origin, report: Report | None, export: Export, outcome: dict[str, Any], lines: list[str]
) -> None:
    for note in export.notes:
        warn(note)
    if args.json:
        figures = {"documents": origin.documents, "skipped": origin.skipped, "characters": origin.characters}
        print_json({**figures, **(report or Report()).as_json(), **outcome, "files": export.files})
    else:
        say(*corpus_lines(origin, report), *lines, *export_lines(export))


def _asks_for_a_size(args: Namespace, recipe: Recipe) -> bool:
    """If no size was asked for, the default is only a limit, and falling short of it is no news."""
    copies_a_model = getattr(args, "preset", None) not in (None, "default", "classroom")
    is_given = any(getattr(args, name, None) for name in _SIZE_FLAGS)
    return is_given or copies_a_model or recipe.vocab_size != Recipe().vocab_size


def _language_lines(languages: Languages, plain_merges: int | None) -> list[str]:
    costs = sorted((cost, name) for name, cost in languages.costs_by_name.items())
    if languages.is_parallel:
        each = clauses(*(f"{name} {cost:,}" for cost, name in costs))
        said = tr(
            "tokens for the parallel text: {each}; worst over best {ratio:.2f}",
            each=each,
            ratio=languages.worst_over_best,
        )
    else:
        lengths = zip(languages.names, languages.lengths[0], languages.lengths[-1], strict=True)
        each = clauses(*(f"{name} {first / max(1, last):.2f}" for name, first, last in lengths))
        said = tr("times shorter than at the start: {each}", each=each)
    lines = [labelled(tr("Cost"), said)]
    if plain_merges:
        lines.insert(0, labelled(tr("Fair"), tr("the languages took turns after merge {step:,}", step=plain_merges)))
    return lines


def print_run(args: Namespace, done: Snapshot, export: Export, outcome: dict[str, Any], lines: list[str]) -> None:
    size, stopped = done.vocabulary.size, done.stopped or ""
    if stopped not in ("vocab_size", "merges"):
        asked, reason = done.recipe.vocab_size, stop_text(stopped, done.recipe)
        if _asks_for_a_size(args, done.recipe):
            warn(
                tr(
                    "Training stops at {size} tokens, short of {asked}: {reason}.",
                    size=size,
                    asked=asked,
                    reason=reason,
                )
            )
        else:
            lines = [*lines, labelled(tr("Stopped"), reason)]
    merges = len(done.merges)
    figures: dict[str, Any] = {"vocab_size": size, "merges": merges, "stopped": stopped}
    if done.held_out:
        each = {text.name: text.chars_per_token(done.step) for text in done.held_out}
        figures |= {"held_out_chars_per_token": done.held_out_chars_per_token(done.step), "held_out": each}
    if languages := done.languages:
        figures |= {"language_costs": languages.costs_by_name, "worst_over_best": languages.worst_over_best}
        lines = [*lines, *_language_lines(languages, done.plain_merges)]
    if uses := term_uses(done):
        figures["terms"] = [use.as_json() for use in uses]
        lines = [*lines, *term_lines(uses)]
    if args.reports:
        from tokui.reports.training import training_page

        write_reports(args, training_page(done, export.folder, tuning=export.tuning))
    print_summary(args, done.origin, done.corpus.report if done.corpus else None, export, figures | outcome, lines)


def _parse(arguments: list[str]) -> Namespace:
    parser = exporting_parser("train")
    add_report_flag(parser)
    add_training_flags(parser, hidden=EXTENDING)
    args = parse_with_recipe(parser, arguments)
    if not args.corpus and not args.resume:
        parser.error(tr("name a CORPUS, or a run to --resume"))
    if args.base is not None or args.add is not None:
        parser.error(tr("--base and --add are for `tokui extend`"))
    return args


def _summary_lines(done: Snapshot) -> list[str]:
    lines = [labelled(tr("Trained"), done.summary)]
    for text in done.held_out:
        figure = tr("{ratio:.2f} characters per token in {name}", ratio=text.chars_per_token(done.step), name=text.name)
        lines.append(labelled(tr("Held out"), figure))
    return lines


def main(arguments: list[str]) -> None:
    args = _parse(arguments)
    done, export = run_and_export(launch_from(args), args)
    print_run(args, done, export, {}, _summary_lines(done))
