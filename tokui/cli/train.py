"""tokui train"""

from argparse import Namespace

from tokui.cli.recipe_flag import parse_with_recipe
from tokui.cli.running import exporting_parser, print_run, run_and_export
from tokui.cli.summary import labelled
from tokui.cli.training_flags import add_training_flags, launch_from
from tokui.core.messages import tr, tr_n
from tokui.tokenizer.recipe import EXTENDING
from tokui.training.beginning import AnySnapshot


def _parse(arguments: list[str]) -> Namespace:
    parser = exporting_parser("train")
    add_training_flags(parser, hidden=EXTENDING)
    args = parse_with_recipe(parser, arguments)
    if not args.corpus and not args.resume:
        parser.error(tr("name a CORPUS, or a run to --resume"))
    if args.base is not None or args.add is not None:
        parser.error(tr("--base and --add are for `tokui extend`"))
    return args


def _trained_text(done: AnySnapshot) -> str:
    figures = {"size": done.vocabulary.size, "ratio": done.chars_per_token}
    if done.recipe.algorithm == "unigram":
        return tr(
            "{size} tokens (Unigram, in {steps} steps), {ratio:.2f} characters per token", steps=done.step, **figures
        )
    if done.recipe.algorithm == "wordpiece":
        return tr_n(
            "{size} tokens (WordPiece, {count:,} merge), {ratio:.2f} characters per token",
            "{size} tokens (WordPiece, {count:,} merges), {ratio:.2f} characters per token",
            done.step,
            **figures,
        )
    if done.tokenizer.pipeline.is_byte_level:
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


def _summary_lines(done: AnySnapshot) -> list[str]:
    lines = [labelled(tr("Trained"), _trained_text(done))]
    for text in done.held_out:
        figure = tr("{ratio:.2f} characters per token in {name}", ratio=text.chars_per_token(done.step), name=text.name)
        lines.append(labelled(tr("Held out"), figure))
    return lines


def main(arguments: list[str]) -> None:
    args = _parse(arguments)
    done, export = run_and_export(launch_from(args), args)
    print_run(args, done, export, {}, _summary_lines(done))
