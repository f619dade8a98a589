"""Read what is inside a compressed file."""

import lzma
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import IO

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.paths import cache_folder

_ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
COMPRESSIONS = {".gz": "gzip", ".xz": "lzma", ".bz2": "bz2", ".zst": _ZSTD}
PARQUET_MARK = b"PAR1"
"""A Parquet file starts and ends with this."""


def _is_parquet(raw: IO[bytes]) -> bool:
    """pandas' manual calls one df.parquet.gzip, for the compression within it."""
    return hasattr(raw, "peek") and raw.peek(len(PARQUET_MARK)).startswith(PARQUET_MARK)


@contextmanager
def decompressed(name: str, raw: IO[bytes], suffix: str) -> Iterator[IO[bytes]]:
    if suffix not in COMPRESSIONS or _is_parquet(raw):
        yield raw
        return
    module = import_module(COMPRESSIONS[suffix])
    damage = (EOFError, OSError, lzma.LZMAError, zlib.error, getattr(module, "ZstdError", EOFError))
    settings = {}
    if suffix == ".zst":  # Large dumps are made with --long=31, which is refused by default.
        window = module.DecompressionParameter.window_log_max
        settings["options"] = {window: window.bounds()[1]}
    try:
        with module.open(raw, **settings) as data:
            yield data
    except damage as error:
        message = tr("{name} is damaged, or is not {suffix}: {cause}.", name=name, suffix=suffix, cause=error)
        raise TokuiError(message) from None


@contextmanager
def seekable_copy(packed: IO[bytes]) -> Iterator[IO[bytes]]:
    """To go back in packed data would unpack it from its start each time."""
    with tempfile.TemporaryFile(dir=cache_folder()) as copy:
        shutil.copyfileobj(packed, copy)
        copy.seek(0)
        yield copy
