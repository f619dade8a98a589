"""`train`, `extend` and the explorer share these flags."""

from argparse import SUPPRESS, ArgumentParser, Namespace

from tokui.cli.flags import FlagGroup, add_option, add_reading_flags, add_recipe_flag, given_options, selection_from
from tokui.cli.parser import text_argument
from tokui.core.errors import TokuiError
from tokui.core.i18n import tr, translatable
from tokui.core.options import options_of
from tokui.corpus.options import ReadOptions
from tokui.corpus.readers.decoding import read_term_list
from tokui.tasks.launch import Launch
from tokui.tokenizer.recipe import (
    ALGORITHMS,
    COMMON,
    EXTENDING,
    FAIR_OPTIONS,
    PIPELINE,
    PRESETS,
    Recipe,
    flag,
    refuse_pipeline_options,
    refuse_with_like,
)

GROUPS = {
    translatable("the split"): ("like", "digits", "split_regex", "normalize"),
    translatable("added tokens and chat"): ("added_tokens", "reserve", "bos", "eos", "pad", "chat_template"),
    translatable("several languages"): FAIR_OPTIONS,
    translatable("steering"): ("terms", "pins", "ban_regex", "script", "max_token_length"),
}


def add_training_flags(parser: ArgumentParser, *, hidden: str | None = None) -> None:
    """Options with the tag `hidden` stay out of the help. They are still parsed, to be refused with a reason."""
    common = parser.add_argument_group(tr("common"))
    groups = {title: parser.add_argument_group(tr(title)) for title in GROUPS}
    more = parser.add_argument_group(tr("more of the recipe"))
    preset_help = SUPPRESS if hidden == PIPELINE else tr("The recipe to start from. Flags override it.")
    common.add_argument("--preset", choices=PRESETS, type=str.lower, help=preset_help)
    for name, option in options_of(Recipe).items():
        group = next((groups[title] for title, names in GROUPS.items() if name in names), more)
        add_option(common if option.tags & {COMMON, EXTENDING} else group, option, is_hidden=hidden in option.tags)
    groups["steering"].add_argument(
        "--ban", action="append", default=[], type=text_argument, metavar="TEXT",
        help=tr("Make no token with this text. Repeat it for more."),
    )  # fmt: skip
    groups["steering"].add_argument(
        "--terms", action="append", default=[], dest="term_files", metavar="FILE",
        help=tr("A file with a term on each line. Repeat it for more."),
    )  # fmt: skip
    add_recipe_flag(common)
    common.add_argument("--resume", metavar="DIR", help=tr("Return to an exported or saved run, and go on from there."))
    add_holdout_flag(more)
    add_reading_flags(parser)


def add_holdout_flag(parser: FlagGroup) -> None:
    about = tr("Measure compression on this file, or on a part of each corpus such as 2%%, without training on it.")
    parser.add_argument("--holdout", action="append", default=[], metavar="FILE|N%", help=about)


def _check_with_base(launch: Launch) -> None:
    if launch.preset or "algorithm" in launch.changes:
        name = "--preset" if launch.preset else "--algorithm"
        raise TokuiError(tr("{flag} is for a tokenizer that starts from nothing. Leave it out with --base.", flag=name))
    refuse_pipeline_options(launch.changes)


def _check_algorithm(launch: Launch, algorithm: str) -> None:
    """A preset may hold what an algorithm ignores, but a person who gives that flag expects it to do something."""
    ignored = [flag(name) for name in ALGORITHMS[algorithm].ignored_options if name in launch.changes]
    if launch.changes.get("split") == "jieba":
        ignored.append("--split jieba")
    if launch.picks and not ALGORITHMS[algorithm].merges:
        ignored.append("picks")
    if ignored:
        raise TokuiError(
            tr("{flag} is for BPE, and {algorithm} does not take it.", flag=ignored[0], algorithm=algorithm)
        )


def launch_from(args: Namespace) -> Launch:
    changes = given_options(args, Recipe)
    if changes.get("algorithm") == Recipe.algorithm and not args.resume:
        del changes["algorithm"]  # It goes with any other flag.
    for name in args.term_files:
        changes["terms"] = [*changes.get("terms", ()), *read_term_list(name)]
    launch = Launch(
        selection=selection_from(args, loads=True),
        preset=args.preset,
        changes=changes,
        bans=tuple(args.ban),
        resume=args.resume,
        holdout=tuple(args.holdout),
        picks=args.picks,
    )
    if "base" in changes:
        _check_with_base(launch)
    elif "like" in changes:
        refuse_with_like(changes, has_preset=launch.preset is not None)
    if {"add", "vocab_size"} <= changes.keys():
        raise TokuiError(tr("--add and --vocab-size both set the size. Give one of them."))
    if launch.resume and launch.selection.options != ReadOptions().parsed_as(launch.selection.options):
        raise TokuiError(tr("--resume samples, mixes and filters as the saved run did. Leave those flags out."))
    algorithm = changes.get("algorithm", Recipe.algorithm)
    if not ALGORITHMS[algorithm].keeps_merges:
        _check_algorithm(launch, algorithm)
    return launch
