"""tokui.json: all that is needed to browse a run, and to go on with it. docs/files.md describes it."""

import json
import os
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from itertools import chain, compress
from pathlib import Path
from typing import Any, TypeVar

from tokui.core.display import token_data, token_text
from tokui.core.errors import TokuiError
from tokui.core.filenames import RUN_FILE
from tokui.core.messages import tr
from tokui.core.options import options_of
from tokui.core.privacy import ELIDED, is_elided
from tokui.core.recovery import recover, recover_around
from tokui.corpus.loading import Origin
from tokui.corpus.options import ReadOptions
from tokui.corpus.selection import Selection
from tokui.runs.stored_base import base_from, base_json
from tokui.runs.stored_pruning import pruning_from, pruning_json
from tokui.runs.stored_values import typed, whole
from tokui.runs.whereabouts import KEY, Whereabouts
from tokui.tokenizer.bases import appended, as_base
from tokui.tokenizer.borrowed import NOTHING, Borrowed
from tokui.tokenizer.chat.template import FIRST_TEMPLATE
from tokui.tokenizer.emptying import emptied
from tokui.tokenizer.recipe import MAX_VOCAB_SIZE, PATH, Recipe
from tokui.tokenizer.starts import start_for
from tokui.tokenizer.tokens import Pair
from tokui.tokenizer.value import Tokenizer
from tokui.tokenizer.vocabulary import Vocabulary
from tokui.training.bpe.history import Merge, Pick, StartCounts, TermMerge
from tokui.training.unigram.phases import Pruning

Parsed = TypeVar("Parsed")
FORMAT = 3
"""Format 1 lacks `base`, `like` and `chat_template`. It and format 2 lack the newer options, and their releases read
some corpora otherwise."""
_DIRECTORY = f"{ELIDED}/."
_NOTES = Merge._fields[4:]
MAX_TOKEN_BYTES = 1 << 32  # Thirty merges that each double a token would otherwise fill the memory.


@dataclass(frozen=True)
class Run:
    recipe: Recipe
    origin: Origin
    alphabet: str
    start_counts: StartCounts
    history: tuple[Merge, ...]
    step: int
    bans: tuple[bytes, ...]
    waiting: tuple[Pick, ...]
    base: Tokenizer | None = field(default=None, compare=False)
    """The recipe names it, and the counts tell one from another."""
    format: int = field(default=FORMAT, compare=False)
    """That of the file that it came from."""
    borrowed: Borrowed = field(default=NOTHING, compare=False)
    pruning: Pruning | None = None
    """Unigram has this in place of a history."""
    holdout: tuple[Selection, ...] = ()

    @property
    def start(self) -> Tokenizer:
        return _start(self.recipe, self.alphabet, self.base, self.borrowed)


def _start(recipe: Recipe, alphabet: str, base: Tokenizer | None, borrowed: Borrowed) -> Tokenizer:
    if base is None:
        return start_for(recipe, alphabet, borrowed)
    return appended(base, recipe, alphabet, borrowed.chat_template)


def exact_text(data: bytes) -> str:
    """`token_text`, made reversible for tokens that hold `<0x` themselves."""
    return "<0x3C>0x".join(map(token_text, data.split(b"<0x")))


def _merge_json(merge: Merge) -> dict[str, Any]:
    entry = {"pair": merge[:2], "count": merge.count, "saved": merge.saved}
    for name in compress(_NOTES, merge[4:]):
        entry[name] = getattr(merge, name)
    if isinstance(merge, TermMerge):
        entry["term"] = True
    return entry


def _selection_json(selection: Selection, whereabouts: Whereabouts) -> dict[str, Any]:
    options = asdict(selection.options)
    if blocklist := selection.options.filters.blocklist:
        options["filters"]["blocklist"] = whereabouts.hide(blocklist)
    sources = [whereabouts.hide(source) for source in selection.sources]
    return {"sources": sources, "options": options, "directory": whereabouts.hide(selection.directory, _DIRECTORY)}


def write_run(path: Path, run: Run, files: dict[str, str] | None = None) -> None:
    """`files` has the fingerprint of each file that is exported with it."""
    whereabouts, corpus, recipe = Whereabouts(), asdict(run.origin), asdict(run.recipe)
    del corpus["selection"]
    recipe |= {name: whereabouts.hide(recipe[name]) for name in options_of(Recipe, PATH) if recipe[name]}
    contents = {
        "format": FORMAT,
        "recipe": recipe,
        "corpus": {**_selection_json(run.origin.selection, whereabouts), **corpus},
        "holdout": [_selection_json(selection, whereabouts) for selection in run.holdout],
        KEY: whereabouts.save(),
        "step": run.step,
        "bans": [exact_text(data) for data in run.bans],
        "waiting_picks": [[pick.step, exact_text(pick.left), exact_text(pick.right)] for pick in run.waiting],
        "alphabet": run.alphabet,
        **run.start_counts._asdict(),
        "merges": [_merge_json(merge) for merge in run.history],
        **(pruning_json(run.pruning) if run.pruning else {}),
        "files": files or {},
        "base": base_json(run.base) if run.base else None,
        "like": base_json(run.borrowed.like) if run.borrowed.like else None,
        "chat_template": run.borrowed.chat_template,
    }
    lines = [f"{json.dumps(key)}: {json.dumps(value, ensure_ascii=False)}" for key, value in contents.items()]
    # A file name can hold lone surrogates, and this handler writes them as JSON escapes.
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8", "backslashreplace", newline="\n")


def _file_name(value: Any) -> str:
    if b"\0" in typed(value, str).encode("utf-8", "surrogateescape"):
        raise ValueError(tr("a file name holds a null character"))
    return value


def _pair(entry: Any, known: int) -> Pair:
    left, right = entry
    return whole(left, known), whole(right, known)


def _parse_merges(entries: list[Any], first: Vocabulary) -> tuple[Merge, ...]:
    sizes = [len(first.data(token)) for token in range(first.size)]
    merges: list[Merge] = []
    whole(first.size + len(entries), MAX_VOCAB_SIZE + 1)
    for entry in entries:
        left, right = _pair(entry["pair"], len(sizes))
        rival = _pair(entry["rival"], len(sizes)) if entry.get("rival") else None
        picked, one_piece = bool(entry.get("picked")), bool(entry.get("one_piece"))
        kind, least = (TermMerge, 0) if entry.get("term") else (Merge, 1)
        count, saved = whole(entry["count"], least=least), whole(entry["saved"], least=least)
        merges.append(kind(left, right, count, saved, picked, one_piece, rival, bool(entry.get("more_rivals"))))
        sizes.append(whole(sizes[left] + sizes[right], MAX_TOKEN_BYTES))
    whole(sum(sizes), MAX_TOKEN_BYTES)
    pairs = {merge[:2] for merge in merges}
    if len(pairs) < len(merges):
        raise ValueError(tr("a merge is listed twice"))
    if any(first.kind(token) != "text" for token in set(chain.from_iterable(pairs))):
        raise ValueError(tr("a merge joins a special or a byte token"))
    if first.listed.spelling.prefix and not all(
        first.size <= right or first.listed.continues(right) for _, right in pairs
    ):
        raise ValueError(tr("a merge ends in a token that begins a word"))
    return tuple(merges)


def _parse_selection(stored: dict[str, Any], contents: dict[str, Any]) -> Selection:
    """Where this machine does not know the run, names count from the current directory."""
    find = Whereabouts.under(contents.get(KEY)).find
    if not (sources := tuple(find(_file_name(name)) for name in typed(stored["sources"], list))):
        raise ValueError(tr("a list has the wrong length"))
    options, directory = ReadOptions(**stored["options"]), find(_file_name(stored["directory"]))
    if options.filters.blocklist:
        blocklist = find(options.filters.blocklist).removeprefix(f"{ELIDED}/")  # No flag can name it again.
        options = replace(options, filters=replace(options.filters, blocklist=blocklist))
    return Selection(sources, options, os.getcwd() if is_elided(directory) else directory)


def _parse_origin(contents: dict[str, Any]) -> Origin:
    corpus = contents["corpus"]
    figures = (whole(corpus[name]) for name in ("documents", "characters", "bytes", "skipped"))
    return Origin(_parse_selection(corpus, contents), typed(corpus["sha256"], str), *figures)


def _parse_recipe(contents: dict[str, Any]) -> Recipe:
    recipe, find = Recipe(**contents["recipe"]), Whereabouts.under(contents.get(KEY)).find
    return recipe.but(**{name: find(path) for name in options_of(Recipe, PATH) if (path := getattr(recipe, name))})


def _parse_borrowed(contents: dict[str, Any], recipe: Recipe) -> Borrowed:
    if contents["format"] == 1:
        return Borrowed(chat_template=FIRST_TEMPLATE if start_for(recipe, "").chat_template else None)
    like = None if recipe.like is None else base_from(contents["like"], recipe.like, emptied)
    has_template = recipe.chat_template is not None or contents.get("chat_template") is not None
    return Borrowed(like, typed(contents["chat_template"], str) if has_template else None)


def _parse(contents: dict[str, Any]) -> Run:
    recipe, alphabet = _parse_recipe(contents), typed(contents["alphabet"], str)
    if list(alphabet) != sorted(set(alphabet)):
        raise ValueError(tr("the alphabet is out of order"))
    base = base_from(contents["base"], recipe.base, as_base) if recipe.base is not None else None
    borrowed = _parse_borrowed(contents, recipe)
    first = _start(recipe, alphabet, base, borrowed).vocabulary
    history = _parse_merges(typed(contents["merges"], list), first)
    start_counts = StartCounts(tuple(map(whole, contents["base_counts"])), whole(contents["ranked_characters"]))
    if len(start_counts.base_counts) != first.size:
        raise ValueError(tr("a list has the wrong length"))
    whole(sum(start_counts.base_counts) - sum(merge.saved for merge in history))
    bans = tuple(map(token_data, typed(contents["bans"], list)))
    waiting = tuple(Pick(whole(step), token_data(a), token_data(b)) for step, a, b in contents["waiting_picks"])
    pruning = pruning_from(contents, recipe, alphabet) if recipe.algorithm == "unigram" else None
    step = whole(contents["step"], len(pruning.phases) if pruning else len(history) + 1)
    return Run(
        recipe,
        _parse_origin(contents),
        alphabet,
        start_counts,
        history,
        step,
        bans,
        waiting,
        base,
        contents["format"],
        borrowed=borrowed,
        pruning=pruning,
        holdout=tuple(_parse_selection(entry, contents) for entry in typed(contents.get("holdout", []), list)),
    )


def reads_back(path: Path, run: Run) -> bool:
    """But for the names of its files, which may lack a password, or the folders above them."""
    read = read_run(path)
    recipe = read.recipe.but(**{name: getattr(run.recipe, name) for name in options_of(Recipe, PATH)})
    origin = replace(read.origin, selection=run.origin.selection)
    return replace(read, recipe=recipe, origin=origin, holdout=run.holdout) == run


def is_saved_run(path: Path) -> bool:
    recover(path)
    return (path / RUN_FILE).is_file() or path.name == RUN_FILE


def read_run(path: Path) -> Run:
    """`path` is a run file, or a folder that holds one."""
    return _read(path, _parse)


def read_recipe(path: Path) -> Recipe:
    """It is quicker than the whole run, where that has a base."""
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
