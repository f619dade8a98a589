"""Make flags from the declarations of options, and add those that say how a corpus is read."""

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from functools import partial
from typing import Any, Protocol

from tokui.cli.output import progress_bar
from tokui.cli.parser import text_argument
from tokui.core.atomic import recover_around
from tokui.core.errors import TokuiError
from tokui.core.i18n import sentences, tr, translatable
from tokui.core.options import Choice, Names, Option, Switch, TextList, options_of
from tokui.core.paths import locate
from tokui.core.progress import Monitor
from tokui.corpus.options import DEFAULT_FILTERS, Filters, ReadOptions
from tokui.corpus.selection import Selection

CORPUS_HELP = translatable("A file, a folder, a glob, a URL, - for standard input, or samples/NAME.")
_RIVALS = {"add": "vocab_size", "vocab_size": "add", "split_regex": "split"}
"""A key of a recipe file gives way to the flag that does the same job."""


class FlagGroup(Protocol):
    """A parser or one of its groups. argparse has no public name for what they share."""

    def add_argument(self, *flags: str, **options: Any) -> Any: ...

    def add_mutually_exclusive_group(self) -> "FlagGroup": ...


def _parsed(option: Option, text: str) -> Any:
    try:
        return option.kind.parse(text_argument(text))
    except TokuiError as error:
        raise ArgumentTypeError(str(error)) from None


def add_option(group: FlagGroup, option: Option, *, is_hidden: bool = False) -> None:
    kind, flag = option.kind, option.flag
    common: dict[str, Any] = {"dest": option.name, "help": option.help.replace("%", "%%")}
    if is_hidden:
        group.add_argument(flag, dest=option.name, type=partial(_parsed, option), help=SUPPRESS)
    elif isinstance(kind, Switch):
        group.add_argument(flag, action=BooleanOptionalAction, **common)
    elif isinstance(kind, TextList | Names):
        common["help"] = sentences(common["help"], tr("Repeat it for more."))
        either = group.add_mutually_exclusive_group()
        either.add_argument(flag, action="append", type=text_argument, metavar=kind.metavar, **common)
        if isinstance(kind, TextList) and kind.none:
            either.add_argument(
                kind.none, dest=option.name, action="store_const", const=[], help=tr("Name none at all.")
            )
    elif isinstance(kind, Choice) and option.default is not None:
        group.add_argument(flag, choices=kind.choices, type=kind.parse, **common)
    else:
        group.add_argument(flag, type=partial(_parsed, option), metavar=kind.metavar, **common)


def given_options(args: Namespace, holder: type) -> dict[str, Any]:
    """Return the options of a class that were given as flags."""
    given: dict[str, Any] = {name: None for name in getattr(args, "switched_off", ()) if name in options_of(holder)}
    for name, option in options_of(holder).items():
        if (value := getattr(args, name, None)) is not None:
            given[name] = ",".join(value) if isinstance(option.kind, Names) and isinstance(value, list) else value
    return given


def add_reading_flags(parser: ArgumentParser, *, cleans: bool = False) -> None:
    reading, filters = parser.add_argument_group(tr("reading")), parser.add_argument_group(tr("filters"))
    for option in options_of(ReadOptions).values():
        add_option(reading, option)
    hint = SUPPRESS if cleans else tr("Drop exact copies, near copies and low quality.")
    filters.add_argument("--clean", action="store_true", default=cleans, help=hint)
    for option in options_of(Filters).values():
        add_option(filters, option)


def _address(text: str) -> str:
    if not text.strip():  # A shell variable that is not set gives this.
        raise ArgumentTypeError(tr("Give the address that `dask scheduler` printed."))
    return text.strip()


def add_cluster_flag(parser: ArgumentParser) -> None:
    hint = tr("Work on the Dask cluster whose scheduler is there, such as tcp://10.0.0.1:8786.")
    parser.add_argument("--cluster", type=_address, metavar="ADDRESS", help=hint)


def selection_from(
    args: Namespace, dataset_split: str | None = None, holder: type[ReadOptions] = ReadOptions, *, loads: bool = False
) -> Selection:
    """Join the CORPUS arguments with the reading flags. `dataset_split` is the command's own default.

    A temperature becomes a mix here, unless the command `loads` the corpus, which does that itself.
    """
    recover_around(*map(locate, args.corpus))  # A killed `clean` may have been about to put one in place.
    filters = Filters(**{**dict.fromkeys(DEFAULT_FILTERS, args.clean), **given_options(args, Filters)})
    options: dict[str, Any] = {"dataset_split": dataset_split, **given_options(args, ReadOptions)}
    selection = Selection(tuple(args.corpus), holder(**options, filters=filters))
    if loads or selection.options.temperature is None:
        return selection
    from tokui.corpus.stream import with_mix

    with progress_bar() as progress:
        return with_mix(selection, Monitor(progress))


def add_recipe_flag(group: FlagGroup) -> None:
    about = tr("A TOML file of sources and options, such as an export's tokui.toml. Flags override it.")
    group.add_argument("--recipe", metavar="FILE", help=about)


def parse_with_recipe(parser: ArgumentParser, arguments: list[str]) -> Namespace:
    """`--recipe FILE` gives what the command line leaves out."""
    args = parser.parse_intermixed_args(arguments, Namespace(picks=(), switched_off=[]))
    if args.recipe is None:
        return args
    if getattr(args, "resume", None):
        parser.error(tr("--resume brings its own recipe, so leave --recipe out"))
    from tokui.tasks.recipe_file import read_recipe_file

    given = {name for name, value in vars(args).items() if value is not None and value != parser.get_default(name)}
    values = read_recipe_file(args.recipe)
    args.corpus = args.corpus or list(values.pop("sources", ()))
    args.ban = [*values.pop("bans", ()), *getattr(args, "ban", ())]
    args.picks = values.pop("picks", ())
    for name, value in values.items():
        if name not in given and _RIVALS.get(name) not in given:
            setattr(args, name, value)
            if value is None:
                args.switched_off.append(name)
    return args
