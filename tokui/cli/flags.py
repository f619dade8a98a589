"""The flags that say how a corpus is read and how it is trained on."""

from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction, Namespace
from dataclasses import fields
from typing import Any

from tokui.cli.parsing import text_argument
from tokui.corpus.filters import DEFAULT_FILTERS, FILTER_HELP, Filters
from tokui.corpus.options import READING_CHOICES, READING_HELP, ReadOptions, parse_option
from tokui.errors import TokuiError
from tokui.launch import Launch
from tokui.recipe import ALGORITHMS, CHOICES, HELP, MINIMUMS, PRESETS, Recipe, flag

CORPUS_HELP = "A file, a folder, a glob, a URL, - for standard input, or samples/NAME."
IGNORED_BY = {"wordpiece": "max_token_length", "unigram": "min_frequency"}


def _add_filter_flags(parser: ArgumentParser, cleans: bool) -> None:
    group = parser.add_argument_group("filters")
    hint = SUPPRESS if cleans else "Drop exact copies, near copies and low quality."
    group.add_argument("--clean", action="store_true", default=cleans, help=hint)
    for name, description in FILTER_HELP.items():
        if isinstance(default := getattr(Filters, name), bool):
            group.add_argument(f"--{name}", action=BooleanOptionalAction, help=description)
        else:
            group.add_argument(f"--{name}", type=str if default is None else float, help=description)


def add_reading_flags(parser: ArgumentParser, *, cleans: bool = False) -> None:
    group = parser.add_argument_group("reading")
    for name, description in READING_HELP.items():
        shape = "{" + ",".join(READING_CHOICES[name]) + "}" if name in READING_CHOICES else None
        action = "append" if name == "field" else "store"
        group.add_argument(f"--{name}", action=action, type=text_argument, metavar=shape, help=description)
    _add_filter_flags(parser, cleans)


def read_options(args: Namespace) -> ReadOptions:
    texts = {**vars(args), "field": args.field and ",".join(args.field)}
    given = {name: parse_option(name, texts[name]) for name in READING_HELP if texts[name] is not None}
    chosen: dict[str, Any] = dict.fromkeys(DEFAULT_FILTERS, args.clean)
    chosen |= {name: value for name in FILTER_HELP if (value := getattr(args, name)) is not None}
    return ReadOptions(**given, filters=Filters(**chosen))


def add_training_flags(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("recipe", "Flags override the preset.")
    group.add_argument("--preset", choices=PRESETS, type=str.lower, help="The recipe to start from.")
    group.add_argument("--algorithm", choices=ALGORITHMS, type=str.lower, default="bpe", help="Only bpe steps.")
    for option, description in HELP.items():
        if option in CHOICES:
            group.add_argument(flag(option), choices=CHOICES[option], type=str.lower, help=description)
        elif option in MINIMUMS:
            group.add_argument(flag(option), type=int, metavar="N", help=description)
    specials = group.add_mutually_exclusive_group()
    specials.add_argument(
        "--special", dest="specials", action="append", type=text_argument, metavar="TEXT",
        help=f"{HELP['specials']} Repeat it; the list replaces the preset's.",
    )  # fmt: skip
    specials.add_argument("--no-specials", dest="specials", action="store_const", const=[], help="Have none.")
    group.add_argument(
        "--ban", action="append", default=[], type=text_argument, metavar="TEXT",
        help="Make no token with this text. Repeat it for more.",
    )  # fmt: skip
    parser.add_argument("--resume", metavar="DIR", help="Return to an exported or saved run, and go on from there.")
    parser.add_argument(
        "--holdout", metavar="FILE", help="Also measure compression on this text, without training on it."
    )
    add_reading_flags(parser)


def launch_from(args: Namespace) -> Launch:
    changes = {option.name: value for option in fields(Recipe) if (value := getattr(args, option.name)) is not None}
    launch = Launch(
        sources=tuple(args.corpus),
        options=read_options(args),
        preset=args.preset,
        changes=changes,
        bans=tuple(args.ban),
        resume=args.resume,
        holdout=args.holdout,
        algorithm=args.algorithm,
    )
    if launch.resume and launch.options != ReadOptions():
        raise TokuiError("--resume reads the corpus as the saved run did. Leave the reading flags out.")
    if launch.algorithm != "bpe":
        asked = {"--resume": launch.resume, "--ban": launch.bans, "--split jieba": args.split == "jieba"}
        asked |= {flag(option): option in changes for option in ("merges", "tie_break", IGNORED_BY[launch.algorithm])}
        if refused := [name for name, is_given in asked.items() if is_given]:
            raise TokuiError(f"{refused[0]} is for BPE, and {launch.algorithm} does not take it.")
    return launch
