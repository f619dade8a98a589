"""tokui.json: all that is needed to browse a run, and to go on with it. docs/files.md describes it.

A run's base or `like`, inside its run file. A resume then needs neither the network nor that tokenizer's folder.

The part of tokui.json that only a Unigram run has.

Checks of single values in a run file. `read_run` turns what they raise into a message.
"""

import json
import math
import os
import re
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from itertools import chain, compress
from pathlib import Path
from typing import Any, TypeVar, get_args

from tokui.core.atomic import recover, recover_around
from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.options import options_of
from tokui.core.redaction import ELIDED, is_elided, without_paths
from tokui.core.signature import RUN_FILE
from tokui.core.text import token_data, token_text
from tokui.corpus.loader import Origin
from tokui.corpus.options import ReadOptions
from tokui.corpus.selection import Selection
from tokui.runs.corpus_paths import KEY, Whereabouts
from tokui.tokenizer.chat_template.chatml import FIRST_TEMPLATE
from tokui.tokenizer.definition import COMPANIONS, NAMED_TEMPLATES, fields_from, spec_of
from tokui.tokenizer.encoders.huggingface import HuggingFaceEncoder
from tokui.tokenizer.initial import NEVER_CHOSEN, fixed_tokens, start_for, symbols_of
from tokui.tokenizer.pipeline import Json
from tokui.tokenizer.pretrained import NOTHING, Borrowed, appended, as_base, emptied
from tokui.tokenizer.recipe import MAX_VOCAB_SIZE, PATH, Recipe
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.tokenizer.vocab import Pair, Vocabulary
from tokui.training.bpe.snapshot import Merge, Pick, StartCounts, TermMerge
from tokui.training.unigram.phases import Kind, Phase, Pruning

_BESIDE_SPEC: Json = {"roles": dict, "chat_template": str | None, "config": dict}
_FOR_TRANSFORMERS: Json = {"class_name": str | None, "model_config": dict, "companions": dict, "batching": dict}
_NAMED_TEMPLATE = re.compile(NAMED_TEMPLATES + r"/[^/\\:]+\.jinja")
FORMAT = 3
_DIRECTORY = f"{ELIDED}/."
_NOTES = Merge._fields[4:]
MAX_TOKEN_BYTES = 1 << 32  # Thirty merges that each double a token would otherwise fill the memory.
"""Format 3 adds these."""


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


def whole(value: Any, below: int = 1 << 63, least: int = 0) -> int:
    if type(value) is not int or not least <= value < below:
        raise ValueError(tr("{value} is out of range", value=str(value)[:40]))
    return value


def typed(value: Any, kind: type) -> Any:
    if not isinstance(value, kind):
        raise ValueError(tr("{value} is not a {kind}", value=str(value)[:40], kind=kind.__name__))
    return value


def _pruning_json(pruning: Pruning) -> dict[str, Any]:
    pieces = zip(pruning.pieces, pruning.scores, pruning.uses, strict=True)
    return {"phases": [phase._asdict() for phase in pruning.phases], "pieces": list(pieces)}


def _log(value: Any, least: float) -> float:
    if not least < typed(value, float) <= 0:
        raise ValueError(tr("{value} is out of range", value=value))
    return float(value)


def _phase(entry: dict[str, Any]) -> Phase:
    if entry["kind"] not in get_args(Kind):
        raise ValueError(tr("{value} is out of range", value=str(entry["kind"])[:40]))
    likelihood = typed(entry["likelihood"], float)
    if not math.isfinite(likelihood):
        raise ValueError(tr("{value} is out of range", value=likelihood))
    return Phase(entry["kind"], whole(entry["size"], least=1), likelihood, whole(entry["tokens"]))


def _pruning_from(contents: dict[str, Any], recipe: Recipe, alphabet: str) -> Pruning:
    phases = tuple(map(_phase, typed(contents["phases"], list)))
    pieces, scores, uses = zip(*typed(contents["pieces"], list), strict=True)
    fixed, symbols = fixed_tokens(recipe), set(symbols_of(recipe, alphabet))
    size = phases[whole(contents["step"], len(phases))].size
    if not len(fixed) + len(pieces) == len({*fixed, *pieces} - {""}) == size:
        raise ValueError(tr("a list has the wrong length"))
    if not set("".join(pieces)) <= symbols <= set(pieces):
        raise ValueError(tr("the pieces do not go with the alphabet"))
    return Pruning(phases, pieces, tuple(_log(score, NEVER_CHOSEN) for score in scores), tuple(map(whole, uses)))


Parsed = TypeVar("Parsed")
"""Format 1 lacks `base`, `like` and `chat_template`. It and format 2 lack the newer options, and their releases read
some corpora otherwise."""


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
        **(_pruning_json(run.pruning) if run.pruning else {}),
        "files": files or {},
        "base": _base_json(run.base) if run.base else None,
        "like": _base_json(run.borrowed.like) if run.borrowed.like else None,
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
    like = None if recipe.like is None else _base_from(contents["like"], recipe.like, emptied)
    has_template = recipe.chat_template is not None or contents.get("chat_template") is not None
    return Borrowed(like, typed(contents["chat_template"], str) if has_template else None)


def _parse(contents: dict[str, Any]) -> Run:
    recipe, alphabet = _parse_recipe(contents), typed(contents["alphabet"], str)
    if list(alphabet) != sorted(set(alphabet)):
        raise ValueError(tr("the alphabet is out of order"))
    base = _base_from(contents["base"], recipe.base, as_base) if recipe.base is not None else None
    borrowed = _parse_borrowed(contents, recipe)
    first = _start(recipe, alphabet, base, borrowed).vocabulary
    history = _parse_merges(typed(contents["merges"], list), first)
    start_counts = StartCounts(tuple(map(whole, contents["base_counts"])), whole(contents["ranked_characters"]))
    if len(start_counts.base_counts) != first.size:
        raise ValueError(tr("a list has the wrong length"))
    whole(sum(start_counts.base_counts) - sum(merge.saved for merge in history))
    bans = tuple(map(token_data, typed(contents["bans"], list)))
    waiting = tuple(Pick(whole(step), token_data(a), token_data(b)) for step, a, b in contents["waiting_picks"])
    pruning = _pruning_from(contents, recipe, alphabet) if recipe.algorithm == "unigram" else None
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
