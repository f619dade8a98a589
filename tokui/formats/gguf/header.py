"""The keys at the start of a GGUF file. The weights come after them, and are never read.

The `gguf` package's own reader makes an array for each token, and takes thirty times as long.
"""

import mmap
import re
import struct
from contextlib import suppress
from pathlib import Path
from typing import Any

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.formats.format import LFS_POINTER

Metadata = dict[str, Any]

MAGIC = b"GGUF"
LONGEST_TEXT, LONGEST_LIST = 1 << 26, 1 << 24  # With these limits, a damaged length does not read the weights as text.
_STRING, _ARRAY = 8, 9
_NUMBERS = {0: "B", 1: "b", 2: "H", 3: "h", 4: "I", 5: "i", 6: "f", 7: "?", 10: "Q", 11: "q", 12: "d"}
_PART = re.compile(r"-(\d{5})(-of-\d{5}\.gguf)$", re.IGNORECASE)


class _Cursor:
    """A cursor raises `struct.error` past the end of the file, and `ValueError` at what no GGUF holds."""

    def __init__(self, data: mmap.mmap) -> None:
        self._data, self._place = data, len(MAGIC)
        self._order = ">" if data[4:6] == b"\0\0" else "<"  # The version shows the order of the bytes.

    def numbers(self, layout: str) -> tuple[Any, ...]:
        found = struct.unpack_from(self._order + layout, self._data, self._place)
        self._place += struct.calcsize(self._order + layout)
        return found

    def _texts(self, count: int) -> list[str]:
        data, place, length_at = self._data, self._place, struct.Struct(self._order + "Q").unpack_from
        texts = []
        for _ in range(count):
            (length,) = length_at(data, place)
            if length > LONGEST_TEXT:
                raise ValueError
            place += 8 + length
            texts.append(data[place - length : place].decode(errors="backslashreplace"))
        if place > len(data):
            raise struct.error
        self._place = place
        return texts

    def _values(self, kind: int, count: int) -> list[Any]:
        if count > LONGEST_LIST or not (kind == _STRING or kind in _NUMBERS):
            raise ValueError
        return self._texts(count) if kind == _STRING else list(self.numbers(f"{count}{_NUMBERS[kind]}"))

    def entry(self) -> tuple[str, Any]:
        (key,), (kind,) = self._texts(1), self.numbers("I")
        if not key:
            raise ValueError
        return key, self._values(*self.numbers("IQ")) if kind == _ARRAY else self._values(kind, 1)[0]


def starts_as_gguf(path: Path) -> bool:
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(len(MAGIC)) == MAGIC
    return False


def first_part(path: Path) -> Path:
    """Of a model that is split over several files, only the first has the vocabulary."""
    return path.with_name(_PART.sub(r"-00001\2", path.name))


def read_metadata(path: Path) -> Metadata:
    with path.open("rb") as file:
        start = file.read(64)
        if start.startswith(LFS_POINTER):
            raise TokuiError(tr("{path} only points to the real file. Fetch that with `git lfs pull`.", path=path))
        if not start.startswith(MAGIC):
            raise TokuiError(tr("{path} is not a GGUF file: it does not start with GGUF.", path=path))
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            cursor = _Cursor(data)
            try:
                version, _, keys = cursor.numbers("IQQ")
                if version not in (2, 3):
                    message = tr("{path} is GGUF {version}, and tokui reads 2 and 3.", path=path, version=version)
                    raise TokuiError(message)
                return dict(cursor.entry() for _ in range(keys))
            except struct.error:
                raise TokuiError(tr("{path} is cut short. Download or copy it again.", path=path)) from None
            except ValueError:
                raise TokuiError(tr("The header of {path} is damaged. Download or copy it again.", path=path)) from None
