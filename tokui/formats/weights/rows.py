"""Read the rows that a model has for its tokens, and no other tensor of it.

Of a model that is not in the Hub's cache only those bytes are fetched, and tokui's own cache keeps them.
"""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokui.core.atomic import private_stage, put_in_place
from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.paths import cache_folder
from tokui.core.progress import Meter, Monitor, Stage
from tokui.formats.config import language_config, read_object
from tokui.formats.gguf.reader import is_from_gguf
from tokui.formats.hub import Repository
from tokui.formats.weights.model import INDEX, SINGLE, repository_of, shard_names, token_tensors
from tokui.formats.weights.safetensors import (
    BLOCK,
    FLOATS,
    Tensor,
    WeightsFile,
    as_float32,
    header_of,
    read_header,
    read_shard,
)
from tokui.tokenizer.tokenizer import Tokenizer

ROWS_AT_ONCE = 2048
_SHARED = ("shared.weight", "model.shared.weight")  # An encoder and a decoder both use this one.


class Matrix(NamedTuple):
    """A matrix has a row for each id. It stays on disk, and is read a block at a time."""

    file: WeightsFile
    name: str

    @property
    def rows(self) -> int:
        return self.file.tensors[self.name].shape[0]

    def take(self, ids: Sequence[int] | slice) -> NDArray[np.float32]:
        chosen = ids if isinstance(ids, slice) else list(ids)
        return as_float32(self.file.array(self.name)[chosen], self.file.tensors[self.name].dtype)

    def blocks(self) -> Iterator[NDArray[np.float32]]:
        return (self.take(slice(first, first + ROWS_AT_ONCE)) for first in range(0, self.rows, ROWS_AT_ONCE))


class TokenRows(NamedTuple):
    input: Matrix
    output: Matrix | None
    """A model whose output layer is tied to its input has none of its own."""


def _wanted(names: Sequence[str], is_tied: bool) -> list[str]:
    inputs, outputs = token_tensors(names)
    shared = [name for name in names if name in _SHARED]
    return (shared or inputs) + [name for name in outputs if name.endswith(".weight") and not is_tied]


def _fetched_path(tokenizer: Tokenizer, file: str) -> Path:
    """The tokenizer's folder in the Hub's cache is named for its revision, so a later one is fetched anew."""
    key = hashlib.sha256(os.fsencode(tokenizer.files[0].parent / file)).hexdigest()[:24]
    return cache_folder() / f"rows-{key}.safetensors"


def _fetch(repository: Repository, file: str, tensors: dict[str, Tensor], path: Path, monitor: Monitor) -> None:
    meter = Meter(monitor, Stage.OPENING_MODEL, sum(tensor.size for tensor in tensors.values()))
    stretches = [
        (tensor.start + done, min(BLOCK, tensor.size - done))
        for tensor in tensors.values()
        for done in range(0, tensor.size, BLOCK)
    ]
    with private_stage(path.parent) as stage:
        with (stage / path.name).open("wb") as output:
            output.write(header_of(tensors, None))
            for start, size in stretches:
                meter.advance(output.write(repository.part(file, start, size)))
        put_in_place(stage / path.name, path)


class _Source:
    """A source is the folder or the Hub's repository that a tokenizer came from."""

    def __init__(self, tokenizer: Tokenizer, may_fetch: bool, monitor: Monitor) -> None:
        self._tokenizer, self._monitor = tokenizer, monitor
        self._folder = tokenizer.files[0].parent
        self._repository = repository_of(tokenizer) if may_fetch else None
        configs = (tokenizer.model_config, language_config(tokenizer.model_config))
        self.is_tied = any(config.get("tie_word_embeddings") is True for config in configs)

    def _at_hand(self, file: str) -> WeightsFile | None:
        if (self._folder / file).is_file():
            return read_shard(self._folder / file)
        if repository_of(self._tokenizer):
            with suppress(FileNotFoundError):
                return read_shard(_fetched_path(self._tokenizer, file))
        return None

    def _shard(self, file: str) -> WeightsFile | None:
        if shard := self._at_hand(file):
            return shard
        if not (self._repository and (size := self._repository.size_of(file))):
            return None
        tensors, _ = read_header(file, partial(self._repository.part, file), size)
        wanted = {name: tensors[name] for name in _wanted(list(tensors), self.is_tied)}
        _fetch(self._repository, file, wanted, _fetched_path(self._tokenizer, file), self._monitor)
        return self._at_hand(file)

    def shards(self) -> list[WeightsFile]:
        """Give only the files that hold a wanted tensor."""
        index = read_object(self._folder / INDEX)
        if single := self._at_hand(SINGLE) if index else self._shard(SINGLE):  # `transformers` prefers it too.
            return [single]
        if not index and self._repository and (path := self._repository.file(INDEX)):
            index = read_object(path)
        if not index or not shard_names(self._tokenizer.name, index):
            return []
        places = {name: str(file) for name, file in index["weight_map"].items()}
        files = dict.fromkeys(places[name] for name in _wanted(list(places), self.is_tied))
        shards = list(filter(None, map(self._shard, files)))
        return shards if len(shards) == len(files) else []


def token_rows(tokenizer: Tokenizer, monitor: Monitor, *, may_fetch: bool = True) -> TokenRows | None:
    """Give None where no safetensors lie with the tokenizer. Weights that cannot be read raise TokuiError."""
    if not tokenizer.files or is_from_gguf(tokenizer):
        return None
    source = _Source(tokenizer, may_fetch, monitor)
    if not (shards := source.shards()):
        return None
    homes = {name: shard for shard in shards for name in shard.tensors}
    inputs = _wanted(list(homes), is_tied=True)
    matrices = [Matrix(homes[name], name) for name in _wanted(list(homes), source.is_tied)]
    tensors = [matrix.file.tensors[matrix.name] for matrix in matrices]
    if len(inputs) != 1 or any(len(tensor.shape) != 2 or 0 in tensor.shape for tensor in tensors):
        raise TokuiError(tr("{name} has no single matrix of token embeddings.", name=tokenizer.name))
    if any(tensor.dtype not in FLOATS for tensor in tensors):
        raise TokuiError(tr("{name} is quantised. Start from its bf16, fp16 or fp32 weights.", name=tokenizer.name))
    return TokenRows(matrices[0], matrices[1] if len(matrices) > 1 else None)
