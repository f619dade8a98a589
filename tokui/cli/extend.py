"""`tokui extend` adds tokens to a published tokenizer, and rows to its model."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from tokui.analysis.diff import EncodingChanges, changes_in
from tokui.cli.output import progress_bar
from tokui.cli.report import add_report_flag
from tokui.cli.summary import compression_text, held_out_figures, held_out_lines, labelled
from tokui.cli.train import add_model_flag, exporting_parser, print_run, run_and_export
from tokui.cli.training_flags import add_training_flags, launch_from, parse_with_recipe
from tokui.core.errors import TokuiError
from tokui.core.i18n import clauses, tr, tr_n
from tokui.core.progress import Monitor
from tokui.runs.run_file import read_recipe
from tokui.tokenizer.recipe import PIPELINE
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.training.trainer import Snapshot


def _parse(arguments: list[str]) -> Namespace:
    parser = exporting_parser("extend")
    add_model_flag(parser)
    add_report_flag(parser)
    add_training_flags(parser, hidden=PIPELINE)
    args = parse_with_recipe(parser, arguments)
    if not args.resume and not (args.corpus and args.base is not None):
        parser.error(tr("name a CORPUS and a --base, or a run to --resume"))
    if not args.resume and (args.add, args.vocab_size, args.merges) == (None, None, None):
        parser.error(tr("say how many tokens to --add"))
    return args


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


def main(arguments: list[str]) -> None:
    args = _parse(arguments)
    launch = launch_from(args)
    if launch.resume and read_recipe(Path(launch.resume).expanduser()).base is None:
        raise TokuiError(tr("{path} is a run with no base. Go on with `tokui train --resume`.", path=launch.resume))
    done, export = run_and_export(launch, args, with_model=args.with_model)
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
    if args.with_model and outcome["added"]:
        rows = tr_n(
            "{count:,} new row, which needs further training",
            "{count:,} new rows, which need further training",
            outcome["added"],
        )
        lines.append(labelled(tr("Model"), rows))
    print_run(args, done, export, outcome, lines)
