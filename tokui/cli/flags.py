"""The flags that say how a corpus is read and how it is trained on."""

from argparse import ArgumentParser, Namespace
from dataclasses import fields

from tokui.cli.parsing import text_argument
from tokui.corpus.options import ReadOptions
from tokui.errors import TokuiError
from tokui.launch import Launch
from tokui.recipe import CHOICES, HELP, MINIMUMS, PRESETS, Recipe, flag

CORPUS_HELP = "A text or JSONL file, plain or .xz; - for standard input; or samples/NAME."


def add_reading_flags(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("reading")
    group.add_argument("--field", type=text_argument, help="Where a record's text is. By default its shape decides.")


def read_options(args: Namespace) -> ReadOptions:
    given = {option.name: getattr(args, option.name, None) for option in fields(ReadOptions)}
    return ReadOptions(**{name: value for name, value in given.items() if value is not None})


def add_training_flags(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("recipe", "Flags override the preset.")
    group.add_argument("--preset", choices=PRESETS, type=str.lower, help="The recipe to start from.")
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
    )
    if launch.resume and launch.options != ReadOptions():
        raise TokuiError("--resume reads the corpus as the saved run did. Leave the reading flags out.")
    return launch
