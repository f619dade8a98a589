"""Read the file that `--recipe` names. Its keys are the library's names, and its paths are relative to it."""

import glob
import os
import tomllib
from collections.abc import Callable, Iterator
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Any

from tokui.core.errors import TokuiError
from tokui.core.i18n import sentences, tr
from tokui.core.options import Choice, Names, Option, OptionType, Switch, TextList, options_of
from tokui.core.paths import locate
from tokui.core.redaction import is_elided
from tokui.core.text import token_data
from tokui.corpus.options import Filters, ReadOptions
from tokui.corpus.readers.decoding import decoded, read_term_list, undecoded_at
from tokui.corpus.report import Report
from tokui.corpus.selection import STANDARD_INPUT, is_percentage
from tokui.corpus.urls import local_part
from tokui.runs.corpus_paths import KEY, PrivatePaths
from tokui.runs.recipe_file import names_a_file
from tokui.tasks.prepare.options import PrepareOptions
from tokui.tokenizer.recipe import PATH, PRESETS, Recipe
from tokui.training.merges import Pick

MAX_CHARACTERS = 1 << 26
_KINDS: dict[str, OptionType] = {
    "sources": TextList(),
    "holdout": TextList(),
    "bans": TextList(),
    "preset": Choice(*PRESETS),
    "clean": Switch(),
}


def _options() -> dict[str, Option]:
    return {
        name: one
        for holder in (Recipe, ReadOptions, Filters, PrepareOptions)
        for name, one in options_of(holder).items()
    }


def read_toml(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        text = decoded(str(path), file, None, Report()).text.read(MAX_CHARACTERS + 1)
    if len(text) > MAX_CHARACTERS or undecoded_at(text) is not None:
        raise TokuiError(tr("It is too large, or is not text."))
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        problem = tr("It is not valid TOML: {error}.", error=error)
        # No error code: tomllib has one class for every fault.
        hints = [tr("A pattern or a path with backslashes needs single quotes.")] if "\\" in str(error) else []
        raise TokuiError(sentences(problem, *hints)) from None


def _flattened(table: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """A table such as [filters] only groups keys."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(value)
        else:
            yield key.strip().lower().replace("-", "_"), value


def _checked(key: str, value: Any, kind: OptionType) -> Any:
    """A value may also be written as on the command line, such as "32k"."""
    if isinstance(kind, Switch) and not isinstance(value, bool):
        raise TokuiError(tr("{key} takes true or false, without quotes.", key=key))
    if isinstance(value, str):
        value = [value] if isinstance(kind, TextList) else kind.parse(value)
    elif isinstance(kind, Names) and isinstance(value, list):
        value = ",".join(map(str, value))
    try:
        return kind.checked(value, key)
    except TypeError:
        raise TokuiError(tr("{key} takes a list.", key=key)) from None


def _pick(entry: Any) -> Pick:
    match entry:
        case {"step": int(step), "left": str(left), "right": str(right)} | [int(step), str(left), str(right)]:
            return Pick(step, token_data(left), token_data(right))
        case {"left": str(left), "right": str(right)} | [str(left), str(right)]:
            return Pick(1, token_data(left), token_data(right))
    raise TokuiError(tr('Write picks as [{{step = 3, left = "a", right = "b"}}], not {entry!r:.40}.', entry=entry))


def checked_value(key: str, value: Any) -> Any:
    options = _options()
    if key == "picks":
        return tuple(map(_pick, value if isinstance(value, list) else [value]))
    if key in _KINDS:
        return _checked(key, value, _KINDS[key])
    if key in options:
        return None if value is False and options[key].default is None else _checked(key, value, options[key].kind)
    for near in get_close_matches(key, [*_KINDS, *options, "picks"], 1):
        raise TokuiError(tr("There is no key {key!r}. Did you mean {near}?", key=key, near=near))
    raise TokuiError(tr("There is no key {key!r}. The keys are the flags' names, with sources and bans.", key=key))


def _source_in(folder: Path, source: str) -> str:
    outer, path = local_part(source)
    if path is None or path == STANDARD_INPUT or path.startswith("~") or folder == Path():
        return source
    if (folder / path).exists():
        return outer + str(folder / path)
    if path.startswith("samples/") and locate(path).is_file():
        return source
    return outer + os.path.join(glob.escape(str(folder)) if glob.has_magic(path) else folder, path)


def _is_there(source: str) -> bool:
    path = local_part(source)[1]
    return path is not None and (os.path.exists(path) or any(glob.iglob(path, recursive=True)))


def _found_source(folder: Path, private_paths: PrivatePaths, source: str) -> str:
    """Look beside the file, as when a whole project has moved, and then where the source was when tokui wrote it."""
    if is_percentage(source):
        return source
    if is_elided(local_part(source)[1] or ""):
        return private_paths.find(source)
    beside, noted = _source_in(folder, source), private_paths.find(source)
    return beside if noted == source or _is_there(beside) else noted


def _placing(key: str, folder: Path, private_paths: PrivatePaths) -> Callable[[Any], Any]:
    """Give the function that turns a path in the file into one that holds from the current directory."""
    if key in ("sources", "holdout"):
        return lambda sources: tuple(_found_source(folder, private_paths, source) for source in sources)
    if key == "blocklist":
        return partial(_found_source, folder, private_paths)
    if key in options_of(Recipe, PATH):
        return lambda name: (
            str(folder / os.path.expanduser(name))
            if names_a_file(folder, name) and not is_elided(name)
            else private_paths.find(name)
        )
    return lambda value: value


def read_recipe_file(name: str) -> dict[str, Any]:
    """Give its checked values by key. None switches off what a preset has set."""
    path = locate(name)
    values: dict[str, Any] = {}
    try:
        table = read_toml(path)
        private_paths = PrivatePaths.under(table.pop(KEY, None))
        for key, written in _flattened(table):
            if key in values:
                raise TokuiError(tr("It has {key} twice.", key=key))
            if key == "terms" and isinstance(written, str):
                written = list(read_term_list(_source_in(path.parent, written)))
            value = checked_value(key, written)
            values[key] = value and _placing(key, path.parent, private_paths)(value)
    except TokuiError as error:
        raise TokuiError(tr("{name}: {problem}", name=name, problem=error)) from None
    return values
