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

from tokui.corpus.documents import Document, Report
from tokui.corpus.parallel import in_order
from tokui.encoders.base import Encoder
from tokui.encoders.characters import CharacterEncoder
from tokui.encoders.chunking import PART, Part, encode_parts, parts_of
from tokui.encoders.ranks import TiktokenEncoder
from tokui.errors import TokuiError
from tokui.filenames import DATA_FILES, RANKS, RANKS_SETTINGS, TOKENIZER_FILES
from tokui.formats.datarecord import DTYPES, DataRecord, dtype_for, write_record
from tokui.formats.opening import open_tokenizer
from tokui.formats.staging import check_destination, staged
from tokui.preparing.gathering import Gathered
from tokui.progress import Monitor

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
    encoder: Encoder
    parts: list[Part]


def _copies(encoder: Encoder | None) -> dict[str, Path]:
    """The tokenizer's files, by the names that they get. An export comes whole."""
    if encoder is None or not encoder.files:
        return {}
    main, *beside = encoder.files
    if main.suffix == ".tiktoken":
        return {RANKS: main, RANKS_SETTINGS: beside[0]}
    others = [main.with_name(name) for name in TOKENIZER_FILES] if main.name == "tokenizer.json" else beside
    return {**{path.name: path for path in others if path.is_file()}, "tokenizer.json": main}


def replaced_names(folder: Path, encoder: Encoder | None) -> list[str]:
    """What must make way in `folder`: older data, and the files of any other tokenizer."""
    copies = _copies(encoder)
    same = [
        name for name, path in copies.items() if (folder / name).is_file() and filecmp.cmp(path, folder / name, False)
    ]
    if copies and len(same) == len(copies):
        return list(DATA_FILES)
    return [*DATA_FILES, *(name for name in TOKENIZER_FILES if name not in same)]


def _batches(gathered: Gathered, encoder: Encoder, val_fraction: float) -> Iterator[_Batch]:
    ordinary = cache(encoder.ordinary)
    for (is_val, is_record), stretches in groupby(gathered.stretches(val_fraction), lambda stretch: stretch[:2]):
        texts = (stretch.text for stretch in stretches)
        using = encoder if is_record else ordinary()
        parts: Iterable[Part] = parts_of(using, texts)
        if isinstance(encoder, CharacterEncoder):
            parts = map(Part, texts)
        elif is_record:
            parts = (part for text in texts for part in parts_of(encoder, [text]))
        batch, size = [], 0
        for part in parts:
            batch.append(part)
            if (size := size + len(part.text) + 16) >= PART:
                yield _Batch(is_val, using, batch)
                batch, size = [], 0
        if batch:
            yield _Batch(is_val, using, batch)


def _encoded(dtype: str, batch: _Batch) -> tuple[_Batch, bytes]:
    encoded = encode_parts(batch.encoder, batch.parts)
    return batch, b"".join(np.asarray(ids, dtype).tobytes() for ids in encoded)


def _write_ids(
    stage: Path, gathered: Gathered, encoder: Encoder, val_fraction: float, monitor: Monitor
) -> tuple[list[int], list[_Batch]]:
    """The number of ids in each file, and the first batch of each."""
    dtype, done = DTYPES[dtype_for(encoder.vocab_size)], 0
    firsts: dict[bool, _Batch] = {}
    with (stage / SIDES[0]).open("wb") as train, (stage / SIDES[1]).open("wb") as val:
        for batch, data in in_order(partial(_encoded, dtype), _batches(gathered, encoder, val_fraction)):
            (val if batch.is_val else train).write(data)
            firsts.setdefault(batch.is_val, batch)
            done += sum(len(part.text) - part.lead_characters for part in batch.parts)
            monitor.report("Encoding", done, gathered.characters)
    return [(stage / side).stat().st_size // np.dtype(dtype).itemsize for side in SIDES], list(firsts.values())


def _check(
    stage: Path, record: DataRecord, firsts: list[_Batch], encoder: Encoder, has_tokenizer: bool
) -> Iterator[str]:
    """Encode the start of each file again, with the tokenizer that the folder gives."""
    reopened = open_tokenizer(str(stage)) if has_tokenizer and not record.encoding else encoder
    for is_val, used, parts in firsts:
        side, text = SIDES[is_val], parts[0].text
        ids = (reopened if used is encoder else used if reopened is encoder else reopened.ordinary()).encode(text)
        if np.fromfile(stage / side, DTYPES[record.dtype], len(ids)).tolist() != ids:
            raise TokuiError(f"{side} failed its check, so nothing was written: it reads back as other ids.")
        yield f"{side} starts with the ids of its first {len(text):,} characters"


def prepare(
    documents: Iterable[Document],
    encoder: Encoder | None,
    folder: Path,
    report: Report,
    monitor: Monitor,
    *,
    val_fraction: float = 0.1,
    force: bool = False,
) -> Prepared:
    """Without an encoder, the vocabulary is the corpus's characters."""
    if not 0 <= val_fraction < 1:
        raise TokuiError(f"--val-fraction must be from 0 to below 1, such as 0.1, not {val_fraction}.")
    replaced = replaced_names(folder, encoder)
    check_destination(folder, replaced, force)
    gathered = Gathered(None if isinstance(encoder, CharacterEncoder) else encoder)
    gathered.add(documents, report)
    copies = {name: path for name, path in _copies(encoder).items() if name in replaced}
    has_tokenizer = copies.keys() == _copies(encoder).keys()
    encoder = encoder or CharacterEncoder("char", "".join(sorted(gathered.distinct)))
    with staged(folder, replaced) as stage:
        (train, val), firsts = _write_ids(stage, gathered, encoder, val_fraction, monitor)
        record = DataRecord(encoder.name, encoder.vocab_size, dtype_for(encoder.vocab_size), train, val)
        if isinstance(encoder, CharacterEncoder):
            record, itos = record._replace(characters=encoder.characters), dict(enumerate(encoder.characters))
            meta = {"vocab_size": len(itos), "itos": itos, "stoi": {text: token for token, text in itos.items()}}
            (stage / "meta.pkl").write_bytes(pickle.dumps(meta, protocol=4))
        elif isinstance(encoder, TiktokenEncoder) and not encoder.files:
            record = record._replace(encoding=encoder.encoding.name)
        for name, path in copies.items():
            shutil.copyfile(path, stage / name)
        write_record(stage, record)
        checks = tuple(_check(stage, record, firsts, encoder, has_tokenizer))
        monitor.check()
        files = tuple(name for name in (*DATA_FILES, *TOKENIZER_FILES) if (stage / name).exists())
        removed = tuple(name for name in replaced if name not in files and (folder / name).exists())
    return Prepared(folder, files, record, gathered.records, gathered.chats, gathered.ending, checks, removed)
