"""Run both passes, and write the files that belong together."""

import filecmp
import pickle
import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from tokui.core.errors import TokuiError
from tokui.core.filenames import DATA_FILES, RANKS, RANKS_SETTINGS, TOKENIZER_FILES
from tokui.core.messages import tr, tr_n
from tokui.core.parallel import THREADS, Workers, in_order
from tokui.core.progress import Monitor, Stage
from tokui.core.recovery import recover
from tokui.core.staging import check_destination, staged
from tokui.corpus.reading import read_corpus
from tokui.corpus.report import Report
from tokui.corpus.selection import Selection
from tokui.formats.huggingface import HuggingFace
from tokui.formats.opening import open_tokenizer
from tokui.formats.prepared import DTYPES, DataRecord, dtype_for, write_record
from tokui.tasks.prepare.encoding import Encoding, Share, encode_share, shares_of
from tokui.tasks.prepare.gathering import Gathered
from tokui.tasks.prepare.options import PrepareOptions
from tokui.tokenizer.bases import as_base
from tokui.tokenizer.building import character_tokenizer
from tokui.tokenizer.chat.losses import Losses
from tokui.tokenizer.definition import Model
from tokui.tokenizer.value import Tokenizer

TRAIN, VAL = "train.bin", "val.bin"


@dataclass(frozen=True)
class Prepared:
    folder: Path
    files: tuple[str, ...]
    record: DataRecord
    records: int
    chats: int
    losses: Losses
    """What the chat template left out."""
    ending: str
    checks: tuple[str, ...]
    removed: tuple[str, ...]
    report: Report


def _copies(tokenizer: Tokenizer | None) -> dict[str, Path]:
    """The tokenizer's files, by the names that they get. An export comes whole."""
    if tokenizer is None or not tokenizer.files:
        return {}
    main, *beside = tokenizer.files
    if beside == [main.with_name(main.name + ".json")]:
        return {RANKS: main, RANKS_SETTINGS: beside[0]}
    if not HuggingFace().reads(main):
        return {}
    others = [main.with_name(name) for name in TOKENIZER_FILES] if main.name == "tokenizer.json" else beside
    return {**{path.name: path for path in others if path.is_file()}, "tokenizer.json": main}


def _needs_converting(folder: Path, tokenizer: Tokenizer) -> bool:
    """Other formats go in as a tokenizer.json, unless the folder is their own."""
    return bool(tokenizer.files) and not _copies(tokenizer) and not tokenizer.lies_in(folder)


def replaced_names(folder: Path, tokenizer: Tokenizer | None) -> list[str]:
    """What must make way in `folder`: older data, and the files of any other tokenizer."""
    recover(folder)
    copies = _copies(tokenizer)
    same = [
        name for name, path in copies.items() if (folder / name).is_file() and filecmp.cmp(path, folder / name, False)
    ]
    is_there = len(same) == len(copies) if copies else tokenizer and tokenizer.lies_in(folder)
    if is_there:
        return list(DATA_FILES)
    return [*DATA_FILES, *(name for name in TOKENIZER_FILES if name not in same)]


def _write_ids(
    stage: Path, gathered: Gathered, encoding: Encoding, val_fraction: float, monitor: Monitor, workers: Workers
) -> list[Share]:
    """Give the first share of each file that has any."""
    firsts: dict[bool, Share] = {}
    shares = shares_of(gathered.spool, gathered.stretches(val_fraction), encoding)
    with (stage / TRAIN).open("wb") as train, (stage / VAL).open("wb") as val:
        for share, ids in in_order(partial(encode_share, encoding), shares, workers):
            (val if share.is_val else train).write(ids)
            firsts.setdefault(share.is_val, share)
            monitor.report(Stage.ENCODING, share.place.end, gathered.spool.size)
    return list(firsts.values())


def _record_of(stage: Path, tokenizer: Tokenizer) -> DataRecord:
    dtype = dtype_for(tokenizer.vocab_size)
    train, val = ((stage / name).stat().st_size // np.dtype(dtype).itemsize for name in (TRAIN, VAL))
    characters = tokenizer.vocabulary.listed.alphabet if tokenizer.model is Model.CHARACTERS else None
    return DataRecord(tokenizer.name, tokenizer.vocab_size, dtype, train, val, tokenizer.tiktoken_name, characters)


def _write_meta(stage: Path, characters: str) -> None:
    """nanoGPT's own file for a vocabulary of characters."""
    itos = dict(enumerate(characters))
    meta = {"vocab_size": len(itos), "itos": itos, "stoi": {text: token for token, text in itos.items()}}
    (stage / "meta.pkl").write_bytes(pickle.dumps(meta, protocol=4))


def _check(stage: Path, first: Share, encoding: Encoding) -> str:
    """Encode the start of a file again."""
    name, text = VAL if first.is_val else TRAIN, first.texts()[0]
    ids = encoding.tokenizer_for(first.content).encode(text)
    if np.fromfile(stage / name, encoding.dtype, len(ids)).tolist() != ids:
        raise TokuiError(tr("{name} failed its check, so nothing was written: it reads back as other ids.", name=name))
    return tr_n(
        "{name} starts with the ids of its first {count:,} character",
        "{name} starts with the ids of its first {count:,} characters",
        len(text),
        name=name,
    )


def prepare(
    selection: Selection,
    tokenizer: Tokenizer | None,
    folder: Path,
    monitor: Monitor,
    *,
    options: PrepareOptions = PrepareOptions(),  # noqa: B008
    force: bool = False,
    workers: Workers = THREADS,
) -> Prepared:
    """Without a tokenizer, the vocabulary is the corpus's characters."""
    replaced = replaced_names(folder, tokenizer)
    check_destination(folder, replaced, force)

    report = Report()
    gathered = Gathered(
        None if tokenizer and tokenizer.model is Model.CHARACTERS else tokenizer, selection.options.field
    )
    gathered.add((document for _, document in read_corpus(selection, report, monitor, workers)), report)
    tokenizer = tokenizer or character_tokenizer("char", "".join(sorted(gathered.distinct)))
    encoding = Encoding(tokenizer, DTYPES[dtype_for(tokenizer.vocab_size)])

    with staged(folder, replaced) as stage:
        firsts = _write_ids(stage, gathered, encoding, options.val_fraction, monitor, workers)
        record = _record_of(stage, tokenizer)
        write_record(stage, record)
        if record.characters is not None:
            _write_meta(stage, record.characters)
        copies = _copies(tokenizer)
        for name in copies.keys() & replaced:
            shutil.copyfile(copies[name], stage / name)
        if _needs_converting(folder, tokenizer):
            HuggingFace().write(stage, as_base(tokenizer) if tokenizer.model is Model.RANKS else tokenizer)
        is_whole = len(replaced) > len(DATA_FILES) and copies.keys() <= set(replaced)
        if is_whole and not record.encoding:  # The check can use what the folder will give.
            encoding = Encoding(open_tokenizer(str(stage)), encoding.dtype)
        checks = tuple(_check(stage, first, encoding) for first in firsts)
        monitor.check()
        files = tuple(name for name in (*DATA_FILES, *TOKENIZER_FILES) if (stage / name).exists())
        removed = tuple(name for name in replaced if name not in files and (folder / name).exists())
    templating = gathered.templating
    chats, losses = (templating.chats, templating.losses) if templating else (0, Losses())
    return Prepared(folder, files, record, gathered.records, chats, losses, gathered.ending, checks, removed, report)
