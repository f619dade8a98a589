"""`--recipe FILE` gives what the command line leaves out."""

from argparse import ArgumentParser, Namespace, _ActionsContainer

from tokui.core.messages import tr

_RIVALS = {"add": "vocab_size", "vocab_size": "add", "split_regex": "split"}
"""A key gives way to the flag that does the same job."""


def add_recipe_flag(group: _ActionsContainer) -> None:
    about = tr("A TOML file of sources and options, such as an export's tokui.toml. Flags override it.")
    group.add_argument("--recipe", metavar="FILE", help=about)


def parse_with_recipe(parser: ArgumentParser, arguments: list[str]) -> Namespace:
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
