"""tokui train"""

from argparse import Namespace

from tokui.cli.output import progress_bar, warn
from tokui.cli.recipe_flag import parse_with_recipe
from tokui.cli.running import destination, exporting_parser, print_run, print_summary, run_and_export
from tokui.cli.summary import labelled
from tokui.cli.training_flags import add_training_flags, launch_from
from tokui.core.errors import TokuiError
from tokui.core.messages import tr, tr_n
from tokui.core.progress import Monitor
from tokui.corpus.loading import load_corpus
from tokui.formats.export import export_fitted
from tokui.tasks.launch import Launch
from tokui.tokenizer.chat.trial import read_template
from tokui.tokenizer.recipe import EXTENDING
from tokui.training.bpe.snapshot import BpeSnapshot
from tokui.training.fitting.algorithms import check_fit, fit


def _parse(arguments: list[str]) -> Namespace:
    parser = exporting_parser("train")
    add_training_flags(parser, hidden=EXTENDING)
    args = parse_with_recipe(parser, arguments)
    if not args.corpus and not args.resume:
        parser.error(tr("name a CORPUS, or a run to --resume"))
    if args.base is not None or args.add is not None:
        parser.error(tr("--base and --add are for `tokui extend`"))
    return args


def _trained_text(done: BpeSnapshot) -> str:
    figures = {"size": done.vocabulary.size, "ratio": done.chars_per_token}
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


def _summary_lines(done: BpeSnapshot) -> list[str]:
    lines = [labelled(tr("Trained"), _trained_text(done))]
    for text in done.held_out:
        figure = tr("{ratio:.2f} characters per token in {name}", ratio=text.chars_per_token(done.step), name=text.name)
        lines.append(labelled(tr("Held out"), figure))
    return lines


def _train_in_one_go(args: Namespace, launch: Launch) -> None:
    recipe = launch.recipe
    template = None if recipe.chat_template is None else read_template(recipe.chat_template)
    check_fit(recipe, template)
    folder = destination(args)
    if launch.holdout:
        raise TokuiError(tr("--holdout is for BPE. Measure the result with `tokui eval`."))
    with progress_bar() as progress:
        corpus = load_corpus(launch.selection, Monitor(progress))
        for warning in corpus.report.warnings:
            warn(warning)
        fitted = fit(corpus, recipe, launch.algorithm, Monitor(progress), template)
        export = export_fitted(folder, fitted, args.force, Monitor(progress))
    size, asked = fitted.vocab_size, launch.recipe.vocab_size
    if size < asked:
        warn(
            tr("Training stops at {size} tokens, short of {asked}: the corpus offers no more.", size=size, asked=asked)
        )
    outcome = {"vocab_size": size, "merges": 0, "stopped": "vocab_size" if size == asked else "no_pairs"}
    trained = tr("{size} tokens ({algorithm})", size=size, algorithm=launch.algorithm)
    print_summary(args, corpus.origin, corpus.report, export, outcome, [labelled(tr("Trained"), trained)])


def main(arguments: list[str]) -> None:
    args = _parse(arguments)
    launch = launch_from(args)
    if launch.algorithm == "bpe":
        done, export = run_and_export(launch, args)
        print_run(args, done, export, {}, _summary_lines(done))
    else:
        _train_in_one_go(args, launch)
