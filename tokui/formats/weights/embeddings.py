"""Write a model whose rows follow its new tokenizer."""

import math
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokui.core.atomic import check_destination
from tokui.core.disk import fingerprint
from tokui.core.errors import TokuiError
from tokui.core.i18n import tr, tr_n
from tokui.core.progress import Monitor, Stage
from tokui.core.redaction import without_paths
from tokui.core.text import size_text
from tokui.corpus.loader import Corpus
from tokui.formats.config import MODEL_FILES, with_roles, with_rows
from tokui.formats.format import Expected, Mismatch, Writer, write_json
from tokui.formats.weights.model import CONFIG, GENERATION, INDEX, Weights, token_tensors
from tokui.formats.weights.safetensors import Tensor, WeightsFile, as_float32, as_stored, header_of, mean_of, read_shard
from tokui.tokenizer.config_ids import named_ids, renumbered
from tokui.tokenizer.pipeline import Json
from tokui.tokenizer.pretrained import old_ids_of
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.tuning.plan import Extension, Side, Tuned, TuningPlan, UntrainedRows
from tokui.tuning.record import Tuning

ROWS_AT_ONCE = 1024
SPARE_ROOM = 100_000_000  # The tokenizer's own files need some bytes too.


def _side_of(name: str) -> Side:
    inputs, _ = token_tensors([name])
    return Side.INPUT if inputs else Side.BIAS if name.endswith(".bias") else Side.OUTPUT


def _means(shard: WeightsFile, name: str, sources: list[list[int]]) -> Iterator[NDArray[Any]]:
    """Give the mean of each list of a tensor's rows, a block at a time."""
    old, dtype = shard.array(name), shard.tensors[name].dtype
    for first in range(0, len(sources), ROWS_AT_ONCE):
        some = sources[first : first + ROWS_AT_ONCE]
        block = np.array(old[[rows[0] for rows in some]])
        for place, rows in enumerate(some):
            if len(rows) > 1:
                block[place] = mean_of(old[rows], dtype)
        yield block


class ModelWriter(Writer):
    """This writes the model of an extension. For a shrunk tokenizer, `kept` has the old id of each new id."""

    def __init__(self, weights: Weights, monitor: Monitor, kept: Sequence[int] | None = None) -> None:
        self._weights, self._monitor, self._kept = weights, monitor, kept
        self.extends, self.new_rows = kept is None, 0
        self._tuned: Tuned | None = None
        self._lost_ids: set[str] = set()
        self.files = tuple(dict.fromkeys((*MODEL_FILES, *weights.shards, *weights.code)))

    def _rows_for(self, tokens: int) -> int:
        """An extension fills a model's spare rows first."""
        return max(tokens, self._weights.rows) if self._kept is None else tokens

    def _resized(self, shard: WeightsFile, rows: int) -> dict[str, Tensor]:
        by_token = self._weights.by_token
        return {name: tensor.with_rows(rows) if name in by_token else tensor for name, tensor in shard.tensors.items()}

    def _tensors(self, tokens: int) -> list[Tensor]:
        shards = self._weights.shards.values()
        return [tensor for shard in shards for tensor in self._resized(shard, self._rows_for(tokens)).values()]

    def check_room(self, folder: Path, tokens: int, force: bool) -> None:
        """Refuse a folder that is taken or too small. Call this before the slow work."""
        check_destination(folder, self.files, force)
        needed = sum(tensor.size for tensor in self._tensors(tokens)) + SPARE_ROOM
        free = shutil.disk_usage(next(path for path in (folder, *folder.absolute().parents) if path.exists())).free
        if free < needed:
            sizes = {"needed": size_text(needed), "free": size_text(free)}
            raise TokuiError(tr("The model needs {needed} in {folder}, where {free} is free.", folder=folder, **sizes))

    def _old_ids(self, tokenizer: Tokenizer) -> dict[int, int]:
        """Map each row that is copied to its old row."""
        rows = self._weights.rows
        if self._kept is not None:
            return {new: old for new, old in enumerate(self._kept) if old < rows}
        return {row: row for row in range(rows) if row >= tokenizer.vocab_size or not tokenizer.is_new(row)}

    def _sources(self, tokenizer: Tokenizer) -> list[list[int]]:
        """List, for each row, the old rows whose mean it is."""
        old_ids, rows = self._old_ids(tokenizer), self._rows_for(tokenizer.vocab_size)
        self.new_rows = rows - len(old_ids)

        def spelled(row: int) -> list[int]:
            if tokenizer.is_new(row):
                return old_ids_of(tokenizer, row)
            text = tokenizer.vocabulary.listed.spelling.write(tokenizer.vocabulary.data(row))
            parts = tokenizer.bare_model.encode(text, add_special_tokens=False).ids
            return [old_ids[part] for part in parts if part in old_ids] or [0]

        return [[old_ids[row]] if row in old_ids else spelled(row) for row in range(rows)]

    def _blocks(self, shard: WeightsFile, name: str, sources: list[list[int]], new: range) -> Iterator[bytes]:
        if name not in self._weights.by_token:
            yield from shard.blocks(name)
            return
        trained = self._tuned.tables.get(_side_of(name)) if self._tuned else None
        if trained is None:
            yield from (block.tobytes() for block in _means(shard, name, sources))
            return
        yield from (block.tobytes() for block in _means(shard, name, sources[: new.start]))
        yield as_stored(trained, shard.tensors[name].dtype).tobytes()
        yield from (block.tobytes() for block in _means(shard, name, sources[new.stop :]))

    def _new_ids(self, tokenizer: Tokenizer) -> range:
        return range(min(self._weights.rows, (tokenizer.base or tokenizer).vocab_size), tokenizer.vocab_size)

    def tune(self, tokenizer: Tokenizer, corpus: Corpus, held_out: dict[str, Corpus], plan: TuningPlan) -> Tuned:
        """Train the new rows, which `write` then uses."""
        self._monitor.report(Stage.LOADING_MODEL)
        from tokui.tuning.run import tune

        weights, new, tables = self._weights, self._new_ids(tokenizer), {}
        sources = self._sources(tokenizer)[new.start : new.stop]
        for shard in weights.shards.values():
            for name in weights.by_token & shard.tensors.keys() if sources else ():
                means, dtype = np.concatenate(list(_means(shard, name, sources))), shard.tensors[name].dtype
                tables[_side_of(name)] = UntrainedRows(as_float32(means, dtype), dtype)
        identity = weights.config, [fingerprint(shard.path) for shard in weights.shards.values()]
        extension = Extension(weights.files, identity, tokenizer, new.start, tables, sources)
        self._tuned = tune(extension, corpus, held_out, plan, self._monitor)
        return self._tuned

    @property
    def tuning(self) -> Tuning | None:
        return self._tuned.record if self._tuned else None

    def _fitted(self, config: Json, tokenizer: Tokenizer) -> Json:
        if self._kept is None:
            return with_roles(config, tokenizer)
        new_ids = {old: new for new, old in enumerate(self._kept)}
        fitted = renumbered(config, new_ids)
        before, after = (Counter(key for key, _ in named_ids(own)) for own in (config, fitted))
        self._lost_ids.update(before - after)
        return fitted

    def _write_configs(self, folder: Path, tokenizer: Tokenizer) -> None:
        weights, tensors = self._weights, self._tensors(tokenizer.vocab_size)
        config = without_paths(weights.config)
        write_json(folder / CONFIG, with_rows(self._fitted(config, tokenizer), self._rows_for(tokenizer.vocab_size)))
        if weights.generation:
            write_json(folder / GENERATION, self._fitted(without_paths(weights.generation), tokenizer))
        if weights.index:
            totals = {"total_size": sum(tensor.size for tensor in tensors)}
            if "total_parameters" in (weights.index.get("metadata") or {}):
                totals["total_parameters"] = sum(math.prod(tensor.shape) for tensor in tensors)
            write_json(folder / INDEX, weights.index | {"metadata": totals})

    def write(self, folder: Path, tokenizer: Tokenizer) -> None:
        sources, new = self._sources(tokenizer), self._new_ids(tokenizer)
        done, total = 0, sum(tensor.size for tensor in self._tensors(tokenizer.vocab_size))
        for file, shard in self._weights.shards.items():
            with (folder / file).open("wb") as output:
                output.write(header_of(self._resized(shard, len(sources)), shard.notes))
                for block in (block for name in shard.tensors for block in self._blocks(shard, name, sources, new)):
                    done += output.write(block)
                    self._monitor.report(Stage.WRITING_MODEL, done, total)
        self._write_configs(folder, tokenizer)
        for name, path in self._weights.code.items():
            shutil.copyfile(path, folder / name)

    def check(self, folder: Path, tokenizer: Tokenizer, expected: Expected) -> list[str]:
        pairs = np.array(list(self._old_ids(tokenizer).items())).reshape(-1, 2)
        for file, shard in self._weights.shards.items():
            written = read_shard(folder / file)
            for name in self._weights.by_token & shard.tensors.keys():
                old, new = shard.array(name), written.array(name)
                for first in range(0, len(pairs), ROWS_AT_ONCE):
                    new_ids, old_ids = pairs[first : first + ROWS_AT_ONCE].T
                    if old[old_ids].tobytes() != new[new_ids].tobytes():
                        raise Mismatch(tr("{file} reads back changed.", file=file))
        return [tr("every old token has its old row in the model")]

    def notes(self) -> list[str]:
        notes: list[str] = []
        if self.tuning:
            notes += filter(None, [self.tuning.shortfall])
        elif self.new_rows:
            untrained = tr_n(
                "The model's {count:,} new row needs further training. Until then it does worse where it is used.",
                "The model's {count:,} new rows need further training. Until then it does worse where they are used.",
                self.new_rows,
            )
            notes.append(untrained)
        if self._lost_ids:
            keys = ", ".join(sorted(self._lost_ids))
            notes.append(tr("{keys} in the model's config named a token that is gone, and no longer does.", keys=keys))
        return notes
