"""The second pass: encode on every core, and write the files that belong together."""

import filecmp
import pickle
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tokui.core.errors import TokuiError
from tokui.core.filenames import DATA_FILES, RANKS, RANKS_SETTINGS, TOKENIZER_FILES
from tokui.core.parallel import in_order
from tokui.core.progress import Monitor, Stage
from tokui.core.staging import check_destination, staged
from tokui.corpus.documents import Document
from tokui.corpus.report import Report
from tokui.formats.opening import open_tokenizer
from tokui.formats.prepared import DTYPES, DataRecord, dtype_for, write_record
from tokui.tasks.prepare.gathering import Gathered
from tokui.tokenizer.building import character_tokenizer
from tokui.tokenizer.chunking import PART, Part, encode_parts, parts_of
from tokui.tokenizer.definition import Model
from tokui.tokenizer.value import Tokenizer

SIDES = ("train.bin", "val.bin")


@dataclass(frozen=True)
class Prepared:
    folder: Path
    files: tuple[str, ...]
    record: DataRecord
    records: int
    chats: int
    ending: str
    checks: tuple[str, ...]
    removed: tuple[str, ...]


class _Batch(NamedTuple):
    is_val: bool
    tokenizer: Tokenizer
    parts: list[Part]


def _copies(tokenizer: Tokenizer | None) -> dict[str, Path]:
    """The tokenizer's files, by the names that they get. An export comes whole."""
    if tokenizer is None or not tokenizer.files:
        return {}
    main, *beside = tokenizer.files
    if main.suffix == ".tiktoken":
        return {RANKS: main, RANKS_SETTINGS: beside[0]}
    others = [main.with_name(name) for name in TOKENIZER_FILES] if main.name == "tokenizer.json" else beside
    return {**{path.name: path for path in others if path.is_file()}, "tokenizer.json": main}


def replaced_names(folder: Path, tokenizer: Tokenizer | None) -> list[str]:
    """What must make way in `folder`: older data, and the files of any other tokenizer."""
    copies = _copies(tokenizer)
    same = [
        name for name, path in copies.items() if (folder / name).is_file() and filecmp.cmp(path, folder / name, False)
    ]
    if copies and len(same) == len(copies):
        return list(DATA_FILES)
    return [*DATA_FILES, *(name for name in TOKENIZER_FILES if name not in same)]


def _batches(gathered: Gathered, tokenizer: Tokenizer, val_fraction: float) -> Iterator[_Batch]:
    ordinary = cache(tokenizer.ordinary)
    for (is_val, is_record), stretches in groupby(gathered.stretches(val_fraction), lambda stretch: stretch[:2]):
        texts = (stretch.text for stretch in stretches)
        using = tokenizer if is_record else ordinary()
        parts: Iterable[Part] = parts_of(using, texts)
        if tokenizer.model is Model.CHARACTERS:
            parts = map(Part, texts)
        elif is_record:
            parts = (part for text in texts for part in parts_of(tokenizer, [text]))
        batch, size = [], 0
        for part in parts:
            batch.append(part)
            if (size := size + len(part.text) + 16) >= PART:
                yield _Batch(is_val, using, batch)
                batch, size = [], 0
        if batch:
            yield _Batch(is_val, using, batch)


def _encoded(dtype: str, batch: _Batch) -> tuple[_Batch, bytes]:
    encoded = encode_parts(batch.tokenizer, batch.parts)
    return batch, b"".join(np.asarray(ids, dtype).tobytes() for ids in encoded)


def _write_ids(
    stage: Path, gathered: Gathered, tokenizer: Tokenizer, val_fraction: float, monitor: Monitor
) -> tuple[list[int], list[_Batch]]:
    """The number of ids in each file, and the first batch of each."""
    dtype, done = DTYPES[dtype_for(tokenizer.vocab_size)], 0
    firsts: dict[bool, _Batch] = {}
    with (stage / SIDES[0]).open("wb") as train, (stage / SIDES[1]).open("wb") as val:
        for batch, data in in_order(partial(_encoded, dtype), _batches(gathered, tokenizer, val_fraction)):
            (val if batch.is_val else train).write(data)
            firsts.setdefault(batch.is_val, batch)
            done += sum(len(part.text) - part.lead_characters for part in batch.parts)
            monitor.report(Stage.ENCODING, done, gathered.characters)
    return [(stage / side).stat().st_size // np.dtype(dtype).itemsize for side in SIDES], list(firsts.values())


def _check(
    stage: Path, record: DataRecord, firsts: list[_Batch], tokenizer: Tokenizer, has_tokenizer: bool
) -> Iterator[str]:
    """Encode the start of each file again, with the tokenizer that the folder gives."""
    reopened = open_tokenizer(str(stage)) if has_tokenizer and not record.encoding else tokenizer
    for is_val, used, parts in firsts:
        side, text = SIDES[is_val], parts[0].text
        ids = (reopened if used is tokenizer else used if reopened is tokenizer else reopened.ordinary()).encode(text)
        if np.fromfile(stage / side, DTYPES[record.dtype], len(ids)).tolist() != ids:
            raise TokuiError(f"{side} failed its check, so nothing was written: it reads back as other ids.")
        yield f"{side} starts with the ids of its first {len(text):,} characters"


def prepare(
    documents: Iterable[Document],
    tokenizer: Tokenizer | None,
    folder: Path,
    report: Report,
    monitor: Monitor,
    *,
    val_fraction: float = 0.1,
    force: bool = False,
) -> Prepared:
    """Without an tokenizer, the vocabulary is the corpus's characters."""
    if not 0 <= val_fraction < 1:
        raise TokuiError(f"--val-fraction must be from 0 to below 1, such as 0.1, not {val_fraction}.")
    replaced = replaced_names(folder, tokenizer)
    check_destination(folder, replaced, force)
    gathered = Gathered(None if tokenizer and tokenizer.model is Model.CHARACTERS else tokenizer)
    gathered.add(documents, report)
    copies = {name: path for name, path in _copies(tokenizer).items() if name in replaced}
    has_tokenizer = copies.keys() == _copies(tokenizer).keys()
    tokenizer = tokenizer or character_tokenizer("char", "".join(sorted(gathered.distinct)))
    with staged(folder, replaced) as stage:
        (train, val), firsts = _write_ids(stage, gathered, tokenizer, val_fraction, monitor)
        record = DataRecord(tokenizer.name, tokenizer.vocab_size, dtype_for(tokenizer.vocab_size), train, val)
        if tokenizer.model is Model.CHARACTERS:
            characters = tokenizer.vocabulary.listed.alphabet
            record, itos = record._replace(characters=characters), dict(enumerate(characters))
            meta = {"vocab_size": len(itos), "itos": itos, "stoi": {text: token for token, text in itos.items()}}
            (stage / "meta.pkl").write_bytes(pickle.dumps(meta, protocol=4))
        elif tokenizer.tiktoken_name:
            record = record._replace(encoding=tokenizer.tiktoken_name)
        for name, path in copies.items():
            shutil.copyfile(path, stage / name)
        write_record(stage, record)
        checks = tuple(_check(stage, record, firsts, tokenizer, has_tokenizer))
        monitor.check()
        files = tuple(name for name in (*DATA_FILES, *TOKENIZER_FILES) if (stage / name).exists())
        removed = tuple(name for name in replaced if name not in files and (folder / name).exists())
    return Prepared(folder, files, record, gathered.records, gathered.chats, gathered.ending, checks, removed)
