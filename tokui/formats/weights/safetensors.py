"""The safetensors format: | length of the header: 8 bytes | the header, in JSON | each tensor's bytes |

Its own library loads whole tensors, and has no bf16 without torch. Here the rest of a model only passes through.
"""

import json
import math
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr

FLOATS = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}
"""NumPy holds each type as this. bf16 is the top half of a float32."""
BLOCK = 1 << 24
_MAX_HEADER = 100_000_000
_NOTES = "__metadata__"


class Tensor(NamedTuple):
    dtype: str
    shape: tuple[int, ...]
    start: int
    """This counts from the start of the file."""
    size: int

    def with_rows(self, rows: int) -> "Tensor":
        return self._replace(shape=(rows, *self.shape[1:]), size=self.size // self.shape[0] * rows)


class WeightsFile(NamedTuple):
    path: Path
    tensors: dict[str, Tensor]
    """They are in the order of their bytes."""
    notes: Any

    def blocks(self, name: str) -> Iterator[bytes]:
        tensor = self.tensors[name]
        with self.path.open("rb") as file:
            file.seek(tensor.start)
            for done in range(0, tensor.size, BLOCK):
                yield file.read(min(BLOCK, tensor.size - done))

    def array(self, name: str) -> NDArray[Any]:
        """The array is mapped, so only the rows that are used come into memory."""
        tensor = self.tensors[name]
        return np.memmap(self.path, FLOATS[tensor.dtype], "r", tensor.start, tensor.shape)


def _tensor(entry: Any, first: int, end: int) -> Tensor:
    start, stop = entry["data_offsets"]
    tensor = Tensor(entry["dtype"], tuple(map(int, entry["shape"])), first + start, stop - start)
    if not first <= tensor.start <= first + stop <= end:
        raise ValueError(tr("it is cut short"))
    if tensor.dtype in FLOATS and tensor.size != math.prod(tensor.shape) * np.dtype(FLOATS[tensor.dtype]).itemsize:
        raise ValueError(tr("a tensor has the wrong size"))
    return tensor


def read_header(name: object, read: Callable[[int, int], bytes], end: int) -> tuple[dict[str, Tensor], Any]:
    """Give a file's tensors and its notes. `read` takes a start and a size, and the file has `end` bytes."""
    try:
        if (length := int.from_bytes(read(0, 8), "little")) > _MAX_HEADER:
            raise ValueError(tr("it has no header; a clone made without Git LFS holds only pointers"))
        header = json.loads(read(8, length))
        notes = header.pop(_NOTES, None)
        tensors = {key: _tensor(entry, 8 + length, end) for key, entry in header.items()}
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise TokuiError(tr("{path} is damaged: {error}.", path=name, error=error)) from None
    return dict(sorted(tensors.items(), key=lambda item: item[1].start)), notes


def read_shard(path: Path) -> WeightsFile:
    with path.open("rb") as file:

        def read(start: int, size: int) -> bytes:
            file.seek(start)
            return file.read(size)

        return WeightsFile(path, *read_header(path, read, path.stat().st_size))


def header_of(tensors: Mapping[str, Tensor], notes: Any) -> bytes:
    """Make the header of a file that has these tensors' bytes, in this order."""
    header: dict[str, Any] = {} if notes is None else {_NOTES: notes}
    start = 0
    for name, tensor in tensors.items():
        header[name] = {"dtype": tensor.dtype, "shape": tensor.shape, "data_offsets": [start, start + tensor.size]}
        start += tensor.size
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    return len(text).to_bytes(8, "little") + text


def as_float32(rows: NDArray[Any], dtype: str) -> NDArray[np.float32]:
    return (rows.astype(np.uint32) << 16).view(np.float32) if dtype == "BF16" else np.asarray(rows, np.float32)


def mean_of(rows: NDArray[Any], dtype: str) -> NDArray[Any]:
    return as_stored(as_float32(rows, dtype).mean(axis=0, dtype=np.float64), dtype)


def as_stored(values: NDArray[Any], dtype: str) -> NDArray[Any]:
    if dtype != "BF16":
        return np.asarray(values, FLOATS[dtype])
    bits = np.asarray(values, np.float32).view(np.uint32)
    to_nearest_even = 0x7FFF + (bits >> 16 & 1)
    return np.asarray(bits + to_nearest_even >> 16, FLOATS[dtype])
