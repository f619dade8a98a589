"""What a file's name says of its contents."""

from pathlib import PurePosixPath
from typing import NamedTuple

from tokui.corpus.sources.compression import COMPRESSIONS

FORMATS = {
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "json"),
    ".csv": "csv",
    ".tsv": "tsv",
    ".parquet": "parquet",
    **dict.fromkeys((".arrow", ".arrows", ".feather"), "arrow"),
}
ARCHIVES = (".zip", ".tar")
_SHORT_TARS = {".tgz": ".gz", ".txz": ".xz", ".tbz": ".bz2", ".tbz2": ".bz2", ".tzst": ".zst"}


class Suffixes(NamedTuple):
    contents: str
    compression: str

    @property
    def known(self) -> int:
        """How many of the two change the way in which the file is read."""
        return (self.contents in FORMATS or self.contents in ARCHIVES) + bool(self.compression)


def suffixes_of(name: str) -> Suffixes:
    path = PurePosixPath(name.lower())
    if path.suffix in _SHORT_TARS:
        return Suffixes(".tar", _SHORT_TARS[path.suffix])
    if path.suffix in COMPRESSIONS:
        return Suffixes(path.with_suffix("").suffix, path.suffix)
    return Suffixes(path.suffix, "")
