"""`tokui shrink` cuts a published tokenizer and its model down to a corpus."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from tokui.cli.flags import add_option, add_reading_flags, selection_from
from tokui.cli.output import opened, progress_bar, warn
from tokui.cli.parser import TOKENIZER_HELP
from tokui.cli.summary import labelled
from tokui.cli.train import add_model_flag, exporting_parser, print_summary
from tokui.cli.training_flags import add_holdout_flag
from tokui.cli.training_summary import compression_text, held_out_figures, held_out_lines
from tokui.core.i18n import tr, tr_n, translatable
from tokui.core.options import Option, Whole
from tokui.core.progress import Monitor
from tokui.tasks.shrink import Shrunk, shrink

SIZE = Option("vocab_size", "--vocab-size", None, Whole(), translatable("The number of tokens to keep."), frozenset())


def _parse(arguments: list[str]) -> Namespace:
    parser = exporting_parser("shrink")
    parser.add_argument("--base", required=True, metavar="TOKENIZER", help=tr(TOKENIZER_HELP))
    add_option(parser, SIZE)
    add_model_flag(parser)
    add_holdout_flag(parser)
    add_reading_flags(parser)
    args = parser.parse_intermixed_args(arguments)
    if not args.corpus or args.vocab_size is None:
        parser.error(tr("name a CORPUS and a --vocab-size"))
    return args


def _report(args: Namespace, done: Shrunk) -> None:
    base_size, size, origin = done.base.vocab_size, done.tokenizer.vocab_size, done.corpus.origin
    before, after = (origin.characters / max(1, tokens) for tokens in (done.tokens_before, done.tokens_after))
    outcome: dict[str, Any] = {
        "base_size": base_size,
        "removed": base_size - size,
        "vocab_size": size,
        "chars_per_token_before": before,
        "chars_per_token_after": after,
        **held_out_figures(done.held_out),
    }
    removed = tr_n(
        "{count:,} token of the {before:,} of {name}: {after:,} stay",
        "{count:,} tokens of the {before:,} of {name}: {after:,} stay",
        base_size - size,
        before=base_size,
        name=done.base.name,
        after=size,
    )
    lines = [labelled(tr("Removed"), removed), labelled(tr("Corpus"), compression_text(before, after))]
    print_summary(args, origin, done.corpus.report, done.export, outcome, [*lines, *held_out_lines(done.held_out)])


def main(arguments: list[str]) -> None:
    args = _parse(arguments)
    selection, base = selection_from(args, loads=True).holding_out(args.holdout), opened(args.base)
    with progress_bar() as progress:
        done = shrink(
            selection,
            base,
            args.vocab_size,
            Path(args.output).expanduser(),
            Monitor(progress),
            held_out=selection.each_whole(args.holdout),
            with_model=args.with_model,
            force=args.force,
        )
    for warning in done.corpus.report.warnings:
        warn(warning)
    if done.tokenizer.vocab_size < args.vocab_size:
        warn(tr("Only {size:,} of the base's tokens can be reached, so those are all.", size=done.tokenizer.vocab_size))
    _report(args, done)
