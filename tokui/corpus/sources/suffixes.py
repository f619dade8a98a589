"""What a file's name says of its contents."""

from pathlib import PurePosixPath
from typing import NamedTuple

from tokui.corpus.sources.compression import COMPRESSIONS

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
    if (compression := _LONG_COMPRESSIONS.get(path.suffix, path.suffix)) in COMPRESSIONS:
        return Suffixes(PurePosixPath(path.stem).suffix, compression)
    if path.suffix in _PARQUET_CODECS and path.stem.endswith(".parquet"):
        return Suffixes(".parquet", "")
    return Suffixes(path.suffix, "")
