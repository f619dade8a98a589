"""`tokui extend` adds tokens to a published tokenizer, and rows to its model. With no corpus it only mends."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from tokui.analysis.diff import EncodingChanges, changes_in, differences_of
from tokui.analysis.terms import first_few
from tokui.cli.flags import given_options, parse_with_recipe
from tokui.cli.output import print_json, progress_bar, say, warn
from tokui.cli.parser import text_argument
from tokui.cli.report import add_report_flag, check_reports, write_reports
from tokui.cli.summary import labelled
from tokui.cli.tables import table_lines
from tokui.cli.train import add_model_flag, export_lines, exporting_parser, print_run, run_and_export
from tokui.cli.training_flags import add_training_flags, launch_from
from tokui.cli.training_summary import compression_text, held_out_figures, held_out_lines
from tokui.core.errors import TokuiError
from tokui.core.i18n import clauses, headed, sentences, tr, tr_n
from tokui.core.options import whole_number
from tokui.core.progress import Monitor
from tokui.runs.run_file import read_recipe
from tokui.tasks.launch import Launch
from tokui.tasks.mend import MENDING, Mended, mend
from tokui.tokenizer.recipe import PIPELINE, Recipe
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.training.trainer import Snapshot
from tokui.tuning.plan import TuningPlan
from tokui.tuning.record import Ending, Tuning


def _parse(arguments: list[str]) -> Namespace:
    parser = exporting_parser("extend")
    add_model_flag(parser)
    about = tr("Write the model too, and train its new rows on the corpus until held-out text stops improving.")
    parser.add_argument("--tune", action="store_true", help=about)
    parser.add_argument("--tune-tokens", metavar="N", help=tr("Tune on this many tokens instead, such as 300k."))
    add_report_flag(parser)
    about = tr("Give a reserved token a new name at its id, with no corpus. Repeat it for more.")
    parser.add_argument("--rename", action="append", default=[], type=text_argument, metavar="OLD=NEW", help=about)
    add_training_flags(parser, hidden=PIPELINE)
    args = parse_with_recipe(parser, arguments)
    args.tune |= args.tune_tokens is not None
    args.with_model |= args.tune
    if args.tune and not (args.corpus or args.resume):
        parser.error(tr("--tune needs a CORPUS, or a run to --resume"))
    if args.rename and (args.corpus or args.resume):
        parser.error(tr("--rename takes no CORPUS and no run. Rename first, and then extend the result"))
    if args.resume:
        return args
    if args.base is None or not (args.corpus or _only_mends(args)):
        parser.error(tr("name a CORPUS and a --base, or a run to --resume"))
    if args.corpus and (args.add, args.vocab_size, args.merges) == (None, None, None):
        parser.error(tr("say how many tokens to --add"))
    return args


def _only_mends(args: Namespace) -> bool:
    """Tell whether the flags ask for something, and for nothing that is learned from a corpus."""
    given = given_options(args, Recipe).keys() - {"base"}
    needs_corpus = given - set(MENDING) or args.ban or args.term_files or args.holdout or args.picks
    return bool(given or args.rename) and not needs_corpus


def _mended_lines(done: Mended, recipe: Recipe) -> list[str]:
    base, tokenizer, spelled = done.base, done.tokenizer, done.tokenizer.vocabulary.spelled
    lines = []
    if new := [f"{spelled(token)} ({token})" for token in range(base.vocab_size, tokenizer.vocab_size)]:
        lines.append(labelled(tr("Added"), first_few(new)))
    for token in dict.fromkeys(done.renamed):
        names = {"old": base.vocabulary.spelled(token), "new": spelled(token), "id": token}
        lines.append(labelled(tr("Renamed"), tr("{old} to {new} ({id}), which keeps its row", **names)))
    for role, text in recipe.roles.items():
        lines.append(labelled(tr("Set"), headed(role, f"{text} ({tokenizer.id_of(text)})")))
    return lines


def _mend(args: Namespace, recipe: Recipe) -> None:
    check_reports(args, [])
    with progress_bar() as progress:
        folder, monitor = Path(args.output).expanduser(), Monitor(progress)
        done = mend(recipe, args.rename, folder, monitor, with_model=args.with_model, force=args.force)
    base, tokenizer, export = done.base, done.tokenizer, done.export
    for note in export.notes:
        warn(note)
    if args.json:
        sizes = {"base_size": base.vocab_size, "vocab_size": tokenizer.vocab_size}
        added = tokenizer.vocab_size - base.vocab_size
        print_json({**sizes, "added": added, "renamed": done.renamed, "files": export.files})
    else:
        say(*_mended_lines(done, recipe), *export_lines(export))
    if args.reports:
        from tokui.reports.comparison import difference_page

        named = replace(tokenizer, name=str(folder))
        write_reports(args, difference_page(base, named, differences_of(base, named), None))


def _added_text(done: Snapshot, base: Tokenizer) -> str:
    characters, specials = len(done.alphabet), len(done.tokenizer.added) - len(base.added)
    kinds = [tr_n("{count:,} merge", "{count:,} merges", done.step)]
    if characters:
        kinds.insert(0, tr_n("{count:,} character", "{count:,} characters", characters))
    if specials:
        kinds.insert(0, tr_n("{count:,} special", "{count:,} specials", specials))
    return tr_n(
        "{count:,} token ({kinds}) to the {before:,} of {name}: {after:,} in all",
        "{count:,} tokens ({kinds}) to the {before:,} of {name}: {after:,} in all",
        done.vocabulary.size - base.vocab_size,
        kinds=clauses(*kinds),
        before=base.vocab_size,
        name=base.name,
        after=done.vocabulary.size,
    )


def _held_out_changes(done: Snapshot, base: Tokenizer) -> dict[str, EncodingChanges]:
    with progress_bar() as progress:
        monitor = Monitor(progress)
        return {text.name: changes_in(text.corpus.spool, base, done.tokenizer, monitor) for text in done.held_out}


def _tell_of(tuning: Tuning) -> None:
    if not tuning.curve:
        warn(sentences(tuning.forecast, tr("Ctrl+C keeps the best rows so far.")))
    elif tuning.ending is Ending.INTERRUPTED:
        warn(tr("The best rows are now measured and written. The same command with --force goes on from here."))
    elif tuning.is_training:
        warn(tuning.standing)


def _tuning_plan(args: Namespace, launch: Launch) -> TuningPlan | None:
    if not args.tune:
        return None
    plan = TuningPlan(None if args.tune_tokens is None else whole_number(args.tune_tokens), _tell_of)
    plan.check(launch.selection.options)
    return plan


def _model_lines(added: int, tuning: Tuning | None) -> list[str]:
    if tuning:
        return [
            labelled(tr("Tuned"), tuning.outcome),
            *table_lines([["  " + name, *cells] for name, *cells in tuning.shown_table()]),
        ]
    rows = tr_n(
        "{count:,} new row, which needs further training: add --tune",
        "{count:,} new rows, which need further training: add --tune",
        added,
    )
    return [labelled(tr("Model"), rows)] if added else []


def main(arguments: list[str]) -> None:
    args = _parse(arguments)
    launch = launch_from(args)
    if not (args.corpus or args.resume):
        _mend(args, launch.recipe)
        return
    if launch.resume and read_recipe(Path(launch.resume).expanduser()).base is None:
        raise TokuiError(tr("{path} is a run with no base. Go on with `tokui train --resume`.", path=launch.resume))
    done, export = run_and_export(launch, args, with_model=args.with_model, tuning=_tuning_plan(args, launch))
    base = done.tokenizer.base
    assert base is not None
    changes = _held_out_changes(done, base)
    outcome: dict[str, Any] = {
        "base_size": base.vocab_size,
        "added": done.vocabulary.size - base.vocab_size,
        "chars_per_token_before": done.base_chars_per_token,
        "chars_per_token_after": done.chars_per_token,
        **held_out_figures(changes),
    }
    lines = [
        labelled(tr("Added"), _added_text(done, base)),
        labelled(tr("Corpus"), compression_text(done.base_chars_per_token, done.chars_per_token)),
        *held_out_lines(changes),
    ]
    if args.with_model:
        lines += _model_lines(outcome["added"], export.tuning)
    if export.tuning:
        outcome["tuning"] = export.tuning.as_json()
    print_run(args, done, export, outcome, lines)
