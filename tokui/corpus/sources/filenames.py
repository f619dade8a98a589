"""What a file says by its name alone: what it holds, and whether it is part of the text at all."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from pathlib import PurePath, PurePosixPath
from typing import NamedTuple

from tokui.core.signature import RUN_FILE
from tokui.corpus.sources.compression import COMPRESSIONS
from tokui.corpus.sources.own_outputs import is_own_output

FORMATS = {
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "json"),
    ".csv": "csv",
    ".tsv": "tsv",
    **dict.fromkeys((".parquet", ".parq", ".pq"), "parquet"),
    **dict.fromkeys((".arrow", ".arrows", ".feather"), "arrow"),
}
ARCHIVES = (".zip", ".tar")
_SHORT_TARS = {".tgz": ".gz", ".txz": ".xz", ".tbz": ".bz2", ".tbz2": ".bz2", ".tzst": ".zst"}
_LONG_COMPRESSIONS = {".gzip": ".gz", ".bzip2": ".bz2", ".zstd": ".zst", ".lzma": ".xz"}
_PARQUET_CODECS = (".snappy", ".brotli", ".br", ".lz4")

_DATASET_INFO, _DATASET_STATE, _DATASET_SPLITS = "dataset_info.json", "state.json", "dataset_dict.json"


class Suffixes(NamedTuple):
    contents: str
    compression: str

    @property
    def known(self) -> int:
        """Count how many of the two suffixes change the way in which the file is read."""
        return (self.contents in FORMATS or self.contents in ARCHIVES) + bool(self.compression)


@lru_cache(maxsize=1)  # Each file is asked several times in a row.
def suffixes_of(name: str) -> Suffixes:
    path = PurePosixPath(name.lower())
    if path.suffix in _SHORT_TARS:
        return Suffixes(".tar", _SHORT_TARS[path.suffix])
    if (compression := _LONG_COMPRESSIONS.get(path.suffix, path.suffix)) in COMPRESSIONS:
        return Suffixes(PurePosixPath(path.stem).suffix, compression)
    if path.suffix in _PARQUET_CODECS and path.stem.endswith(".parquet"):
        return Suffixes(".parquet", "")
    return Suffixes(path.suffix, "")


def is_hidden(name: str) -> bool:
    return name == "__MACOSX" or (name.startswith(".") and name != "..")


def is_dataset_note(name: str, siblings: list[str]) -> bool:
    """`datasets` keeps such files beside its rows. Its `map` and `filter` leave copies of the rows there."""
    if name == _DATASET_INFO:
        return any(sibling.endswith(".arrow") for sibling in siblings)
    if name == _DATASET_STATE or (name.startswith("cache-") and name.endswith(".arrow")):
        return _DATASET_INFO in siblings
    return name == _DATASET_SPLITS


def is_litter(name: str, siblings: list[str]) -> bool:
    return is_hidden(name) or is_dataset_note(name, siblings) or is_own_output(name, siblings)


def may_be_litter(name: str) -> bool:
    """Judge a file whose siblings are not known yet."""
    return is_litter(name, [RUN_FILE, _DATASET_INFO, "data.arrow"])


def names_by_folder(paths: Iterable[PurePath]) -> dict[PurePath, list[str]]:
    names = defaultdict(list)
    for path in paths:
        names[path.parent].append(path.name)
    return names


def without_litter(paths: Iterable[PurePosixPath]) -> list[PurePosixPath]:
    """Sort the paths that are no litter. They start below the folder that was named, which may itself be hidden."""
    shown = [path for path in paths if not any(map(is_hidden, path.parts))]
    siblings = names_by_folder(shown)
    return sorted(path for path in shown if not is_litter(path.name, siblings[path.parent]))
