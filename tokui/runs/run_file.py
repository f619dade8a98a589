"""Read and write tokui.json, which has all that is needed to browse a run and go on with it.

It holds the run's base or `like` too, so a resume needs neither the network nor that tokenizer's folder.
"""

import json
import os
import re
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from tokui.core.atomic import recover, recover_around
from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.options import options_of
from tokui.core.redaction import ELIDED, is_elided, without_paths
from tokui.core.signature import RUN_FILE
from tokui.core.text import token_data
from tokui.corpus.loader import Origin
from tokui.corpus.options import ReadOptions
from tokui.corpus.selection import Selection
from tokui.runs.corpus_paths import KEY, PrivatePaths
from tokui.tokenizer.definition import COMPANIONS, NAMED_TEMPLATES, fields_from, spec_of
from tokui.tokenizer.encoders.huggingface import HuggingFaceEncoder
from tokui.tokenizer.pipeline import Json
from tokui.tokenizer.pretrained import RecipeFiles, as_base, without_vocab
from tokui.tokenizer.recipe import PATH, Recipe
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.training.saved_run import FORMAT, SavedRun, StartCounts, exact_text, typed, whole
from tokui.training.trainer import trainer_class

_BESIDE_SPEC: Json = {"roles": dict, "chat_template": str | None, "config": dict}
# Format 3 adds these.
_FOR_TRANSFORMERS: Json = {"class_name": str | None, "model_config": dict, "companions": dict, "batching": dict}
_NAMED_TEMPLATE = re.compile(NAMED_TEMPLATES + r"/[^/\\:]+\.jinja")
_DIRECTORY = f"{ELIDED}/."


@lru_cache(maxsize=1)  # The app asks whenever it must know whether a run has changed.
def _base_json(base: Tokenizer) -> Json:
    return {**{key: getattr(base, key) for key in _BESIDE_SPEC | _FOR_TRANSFORMERS}, "tokenizer": spec_of(base)}


def _base_from(stored: Json, name: str, ready: Callable[[Tokenizer], Tokenizer]) -> Tokenizer:
    """`ready` is what was done to it when it was opened. Damage raises one of the errors that `read_run` expects."""
    kinds = _BESIDE_SPEC | {key: kind for key, kind in _FOR_TRANSFORMERS.items() if key in stored}
    for key, kind in kinds.items():
        if not isinstance(stored[key], kind):
            raise TypeError(f"base.{key}")
    for file, text in stored.get("companions", {}).items():  # They become files, and a run may come from anyone.
        if not (isinstance(text, str) and (file in COMPANIONS or _NAMED_TEMPLATE.fullmatch(file))):
            raise ValueError("base.companions")
    beside: Json = {key: stored[key] for key in kinds} | {"config": without_paths(stored["config"])}
    base = Tokenizer(name=name, **beside, **fields_from(stored["tokenizer"]))
    try:
        return ready(base.using(HuggingFaceEncoder.of(base)))
    except BaseException as error:  # `tokenizers` raises a bare Exception, or a panic that is not even that.
        if isinstance(error, KeyboardInterrupt):
            raise
        raise ValueError(str(error)) from None


Parsed = TypeVar("Parsed")


def _selection_json(selection: Selection, private_paths: PrivatePaths) -> dict[str, Any]:
    options = asdict(selection.options)
    if blocklist := selection.options.filters.blocklist:
        options["filters"]["blocklist"] = private_paths.hide(blocklist)
    sources = [private_paths.hide(source) for source in selection.sources]
    stored = {"sources": sources, "options": options, "directory": private_paths.hide(selection.directory, _DIRECTORY)}
    return {**stored, "set_aside": selection.set_aside} if selection.set_aside else stored


def _value_json(key: str, value: Any) -> str:
    """msgspec is five times as fast, but cannot write the NaN of a config, or the surrogates of a file name."""
    import msgspec

    if key == "merges":
        return msgspec.json.encode(value).decode()
    return json.dumps(value, ensure_ascii=False, check_circular=False)  # That check doubles the time.


def write_run(path: Path, run: SavedRun, files: dict[str, str] | None = None) -> None:
    """`files` has the fingerprint of each file that is exported with it."""
    private_paths, corpus, recipe = PrivatePaths(), asdict(run.origin), asdict(run.recipe)
    del corpus["selection"]
    recipe |= {name: private_paths.hide(recipe[name]) for name in options_of(Recipe, PATH) if recipe[name]}
    contents = {
        "format": FORMAT,
        "recipe": recipe,
        "corpus": {**_selection_json(run.origin.selection, private_paths), **corpus},
        "holdout": [_selection_json(selection, private_paths) for selection in run.holdout],
        KEY: private_paths.save(),
        "step": run.step,
        "bans": [exact_text(data) for data in run.bans],
        "waiting_picks": [],
        "alphabet": run.alphabet,
        **run.start_counts._asdict(),
        "merges": [],
        **run.state.as_json(),
        "files": files or {},
        "base": _base_json(run.start.base) if run.start.base else None,
        "like": _base_json(run.start.like) if run.start.like else None,
        "chat_template": RecipeFiles.by(run.start, run.recipe).chat_template,
    }
    lines = [f"{json.dumps(key)}: {_value_json(key, value)}" for key, value in contents.items()]
    # A file name can hold lone surrogates, and this handler writes them as JSON escapes.
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8", "backslashreplace", newline="\n")


def _file_name(value: Any) -> str:
    if b"\0" in typed(value, str).encode("utf-8", "surrogateescape"):
        raise ValueError(tr("a file name holds a null character"))
    return value


def _parse_selection(stored: dict[str, Any], contents: dict[str, Any]) -> Selection:
    """Where this machine does not know the run, names count from the current directory."""
    find = PrivatePaths.under(contents.get(KEY)).find
    if not (sources := tuple(find(_file_name(name)) for name in typed(stored["sources"], list))):
        raise ValueError(tr("a list has the wrong length"))
    options, directory = ReadOptions(**stored["options"]), find(_file_name(stored["directory"]))
    if options.filters.blocklist:
        blocklist = find(options.filters.blocklist).removeprefix(f"{ELIDED}/")  # No flag can name it again.
        options = replace(options, filters=replace(options.filters, blocklist=blocklist))
    return Selection(sources, options, os.getcwd() if is_elided(directory) else directory, stored.get("set_aside"))


def _parse_origin(contents: dict[str, Any]) -> Origin:
    corpus = contents["corpus"]
    figures = (whole(corpus[name]) for name in ("documents", "characters", "bytes", "skipped"))
    return Origin(_parse_selection(corpus, contents), typed(corpus["sha256"], str), *figures)


def _parse_recipe(contents: dict[str, Any]) -> Recipe:
    recipe, find = Recipe(**contents["recipe"]), PrivatePaths.under(contents.get(KEY)).find
    return recipe.but(**{name: find(path) for name in options_of(Recipe, PATH) if (path := getattr(recipe, name))})


def _parse_recipe_files(contents: dict[str, Any], recipe: Recipe) -> RecipeFiles:
    if contents["format"] == 1:
        from tokui.runs.migration import first_release_files

        return first_release_files(recipe)
    like = None if recipe.like is None else _base_from(contents["like"], recipe.like, without_vocab)
    has_template = recipe.chat_template is not None or contents.get("chat_template") is not None
    return RecipeFiles(like, typed(contents["chat_template"], str) if has_template else None)


def _parse(contents: dict[str, Any]) -> SavedRun:
    recipe, alphabet = _parse_recipe(contents), typed(contents["alphabet"], str)
    if list(alphabet) != sorted(set(alphabet)):
        raise ValueError(tr("the alphabet is out of order"))
    base = _base_from(contents["base"], recipe.base, as_base) if recipe.base is not None else None
    algorithm = trainer_class(recipe)
    start = algorithm.start_tokenizer(recipe, alphabet, base, _parse_recipe_files(contents, recipe))
    start_counts = StartCounts(tuple(map(whole, contents["base_counts"])), whole(contents["ranked_characters"]))
    if len(start_counts.base_counts) != start.vocab_size:
        raise ValueError(tr("a list has the wrong length"))
    state = algorithm.read_state(contents, start)
    return SavedRun(
        recipe=recipe,
        origin=_parse_origin(contents),
        alphabet=alphabet,
        start=start,
        start_counts=start_counts,
        step=whole(contents["step"], state.known_steps + 1),
        bans=tuple(map(token_data, typed(contents["bans"], list))),
        state=state,
        holdout=tuple(_parse_selection(entry, contents) for entry in typed(contents.get("holdout", []), list)),
        format=contents["format"],
    )


def reads_back(path: Path, run: SavedRun) -> bool:
    """Tell whether the file holds this run. Its names of files are not compared, since they are made public."""
    read = read_run(path)
    recipe = read.recipe.but(**{name: getattr(run.recipe, name) for name in options_of(Recipe, PATH)})
    origin = replace(read.origin, selection=run.origin.selection)
    return replace(read, recipe=recipe, origin=origin, holdout=run.holdout) == run


def is_saved_run(path: Path) -> bool:
    recover(path)
    return (path / RUN_FILE).is_file() or path.name == RUN_FILE


def read_run(path: Path) -> SavedRun:
    """`path` is a run file, or a folder that holds one."""
    return _read(path, _parse)


def read_recipe(path: Path) -> Recipe:
    """This is quicker than reading the whole run, where that has a base."""
    return _read(path, _parse_recipe)


def read_origin(path: Path) -> Origin:
    return _read(path, _parse_origin)


def _read(path: Path, parse: Callable[[dict[str, Any]], Parsed]) -> Parsed:
    recover_around(path)
    path = path / RUN_FILE if path.is_dir() else path
    if not path.is_file():
        raise TokuiError(tr("There is no saved run at {path}. Give a folder that tokui exported.", path=path))
    try:
        contents = json.loads(path.read_bytes())
        if whole(contents["format"], least=1) <= FORMAT:
            return parse(contents)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError, TokuiError) as error:
        reason = tr("it lacks {key}", key=error) if isinstance(error, KeyError) else str(error).rstrip(".")
        raise TokuiError(tr("{path} is damaged, or is not a run file: {reason}.", path=path, reason=reason)) from None
    raise TokuiError(
        tr(
            "{path} comes from a later tokui (format {format}). Upgrade tokui to open it.",
            path=path,
            format=contents["format"],
        )
    )
