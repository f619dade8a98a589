"""tokui.json: all that is needed to browse a run, and to go on with it. docs/files.md describes it."""

import json
from dataclasses import asdict, dataclass
from glob import glob
from pathlib import Path
from typing import Any

from tokui.bpe.history import Merge, Pick
from tokui.bpe.layout import Census
from tokui.bpe.vocabulary import Vocabulary
from tokui.corpus.loading import Origin
from tokui.corpus.options import ReadOptions
from tokui.display import token_data, token_text
from tokui.errors import TokuiError
from tokui.filenames import RUN_FILE
from tokui.recipe import MAX_VOCAB_SIZE, Recipe

FORMAT = 1
MAX_TOKEN_BYTES = 1 << 32  # Thirty merges that each double a token would otherwise fill the memory.


@dataclass(frozen=True)
class Run:
    recipe: Recipe
    origin: Origin
    directory: str
    """Where relative sources were found."""
    alphabet: str
    census: Census
    history: tuple[Merge, ...]
    step: int
    bans: tuple[bytes, ...]
    waiting: tuple[Pick, ...]

    def sources_from_here(self) -> list[str]:
        """The sources as they must be named from the current directory."""
        if Path(self.directory) == Path.cwd():
            return list(self.origin.sources)
        there = {source: Path(self.directory, source) for source in self.origin.sources}
        return [str(path) if glob(str(path)) or path.exists() else source for source, path in there.items()]


def _text(data: bytes) -> str:
    """`token_text`, made reversible for tokens that hold `<0x` themselves."""
    return "<0x3C>0x".join(map(token_text, data.split(b"<0x")))


def _merge_json(merge: Merge) -> dict[str, Any]:
    notes = {name: value for name, value in zip(merge._fields[4:], merge[4:], strict=True) if value}
    return {"pair": merge[:2], "count": merge.count, "saved": merge.saved, **notes}


def write_run(path: Path, run: Run) -> None:
    contents = {
        "format": FORMAT,
        "recipe": asdict(run.recipe),
        "corpus": {**asdict(run.origin), "directory": run.directory},
        "step": run.step,
        "bans": [_text(data) for data in run.bans],
        "waiting_picks": [[pick.step, _text(pick.left), _text(pick.right)] for pick in run.waiting],
        "alphabet": run.alphabet,
        **asdict(run.census),
        "merges": [_merge_json(merge) for merge in run.history],
    }
    lines = [f"{json.dumps(key)}: {json.dumps(value, ensure_ascii=False)}" for key, value in contents.items()]
    # A file name can hold lone surrogates, and this handler writes them as JSON escapes.
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8", "backslashreplace", newline="\n")


def _whole(value: Any, below: int = 1 << 63, least: int = 0) -> int:
    if type(value) is not int or not least <= value < below:
        raise ValueError(f"{str(value)[:40]} is out of range")
    return value


def _typed(value: Any, kind: type) -> Any:
    if not isinstance(value, kind):
        raise ValueError(f"{str(value)[:40]} is not a {kind.__name__}")
    return value


def _file_name(value: Any) -> str:
    if b"\0" in _typed(value, str).encode("utf-8", "surrogateescape"):
        raise ValueError("a file name holds a null character")
    return value


def _parse_merges(entries: list[Any], base: Vocabulary) -> tuple[Merge, ...]:
    sizes = [len(base.data(token)) for token in range(base.size)]
    merges: list[Merge] = []
    _whole(base.size + len(entries), MAX_VOCAB_SIZE + 1)
    for entry in entries:
        left, right = (_whole(token, len(sizes), base.first_symbol) for token in entry["pair"])
        rival = None
        if entry.get("rival"):
            rival_left, rival_right = (_whole(token, len(sizes)) for token in entry["rival"])
            rival = rival_left, rival_right
        picked, one_piece, more = (bool(entry.get(name)) for name in ("picked", "one_piece", "more_rivals"))
        count, saved = _whole(entry["count"], least=1), _whole(entry["saved"], least=1)
        merges.append(Merge(left, right, count, saved, picked, one_piece, rival, more))
        sizes.append(sizes[left] + sizes[right])
        _whole(sizes[-1], MAX_TOKEN_BYTES)
    _whole(sum(sizes), MAX_TOKEN_BYTES)
    if len({merge[:2] for merge in merges}) < len(merges):
        raise ValueError("a merge is listed twice")
    return tuple(merges)


def _parse(contents: dict[str, Any]) -> Run:
    recipe, alphabet, corpus = Recipe(**contents["recipe"]), _typed(contents["alphabet"], str), contents["corpus"]
    if list(alphabet) != sorted(set(alphabet)):
        raise ValueError("the alphabet is out of order")
    base = Vocabulary.start(recipe, alphabet)
    history = _parse_merges(_typed(contents["merges"], list), base)
    census = Census(tuple(map(_whole, contents["base_counts"])), _whole(contents["ranked_characters"]))
    sources = tuple(map(_file_name, _typed(corpus["sources"], list)))
    if len(census.base_counts) != base.size or not sources:
        raise ValueError("a list has the wrong length")
    _whole(sum(census.base_counts) - sum(merge.saved for merge in history))
    figures = (_whole(corpus[name]) for name in ("documents", "characters", "bytes", "skipped"))
    origin = Origin(sources, ReadOptions(**corpus["options"]), _typed(corpus["sha256"], str), *figures)
    bans = tuple(map(token_data, _typed(contents["bans"], list)))
    waiting = tuple(Pick(_whole(step), token_data(a), token_data(b)) for step, a, b in contents["waiting_picks"])
    step = _whole(contents["step"], len(history) + 1)
    return Run(recipe, origin, _file_name(corpus["directory"]), alphabet, census, history, step, bans, waiting)


def is_saved_run(path: Path) -> bool:
    return (path / RUN_FILE).is_file() or path.name == RUN_FILE


def read_run(path: Path) -> Run:
    """`path` is a run file, or a folder that holds one."""
    path = path / RUN_FILE if path.is_dir() else path
    if not path.is_file():
        raise TokuiError(f"There is no saved run at {path}. Give a folder that tokui exported.")
    try:
        contents = json.loads(path.read_bytes())
        if _whole(contents["format"], least=1) <= FORMAT:
            return _parse(contents)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError, TokuiError) as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise TokuiError(f"{path} is damaged, or is not a run file: {reason}.") from None
    raise TokuiError(f"{path} comes from a later tokui (format {contents['format']}). Upgrade tokui to open it.")
