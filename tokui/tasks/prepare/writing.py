"""Run both passes, and write the files that belong together."""

import filecmp
import pickle
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tokui.core.errors import TokuiError
from tokui.core.filenames import DATA_FILES, RANKS, RANKS_SETTINGS, RECIPE_FILE, TOKENIZER_FILES, prepared_in
from tokui.core.journal import Journal, journal_in
from tokui.core.messages import tr, tr_n
from tokui.core.parallel import THREADS, Workers
from tokui.core.progress import Monitor
from tokui.core.recovery import recover
from tokui.core.signing import is_signed
from tokui.core.staging import check_destination, staged
from tokui.corpus.dividing import InputShare, shares_of
from tokui.corpus.report import Report
from tokui.corpus.selection import Selection
from tokui.formats.huggingface import HuggingFace
from tokui.formats.opening import open_tokenizer
from tokui.formats.prepared import DataRecord, open_ids, write_record
from tokui.tasks.prepare.arranging import Arrangement, SourceTokens
from tokui.tasks.prepare.encoding import Encoding, Share
from tokui.tasks.prepare.gathered import gather_all
from tokui.tasks.prepare.gathering import Gathering, end_of_record
from tokui.tasks.prepare.layouts import LAYOUTS, Layout, NanoGpt
from tokui.tasks.prepare.options import PrepareOptions
from tokui.tasks.spreading import is_worth_resuming, job_key
from tokui.tokenizer.bases import as_base
from tokui.tokenizer.building import character_tokenizer
from tokui.tokenizer.chat.losses import Losses
from tokui.tokenizer.definition import Model
from tokui.tokenizer.value import Tokenizer


@dataclass(frozen=True)
class Prepared:
    folder: Path
    files: tuple[str, ...]
    record: DataRecord
    options: PrepareOptions
    sources: tuple[SourceTokens, ...]
    splits_each_source: bool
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


def _replaced_tokenizer(folder: Path, tokenizer: Tokenizer | None) -> list[str]:
    copies = _copies(tokenizer)
    same = [
        name for name, path in copies.items() if (folder / name).is_file() and filecmp.cmp(path, folder / name, False)
    ]
    is_there = len(same) == len(copies) if copies else tokenizer and tokenizer.lies_in(folder)
    if is_there:
        return []
    recipe = [RECIPE_FILE] if is_signed(folder / RECIPE_FILE) else []
    return [*(name for name in TOKENIZER_FILES if name not in same), *recipe]


def replaced_names(folder: Path, tokenizer: Tokenizer | None, layout: str = "nanogpt") -> list[str]:
    """What must make way in `folder`: older data of any layout, and the files of any other tokenizer."""
    recover(folder)
    data = dict.fromkeys([*DATA_FILES, *prepared_in(folder), *LAYOUTS[layout].claims(folder)])
    return [*data, *_replaced_tokenizer(folder, tokenizer)]


def _record_of(tokenizer: Tokenizer, dtype: str, layout: str, sides: list[Layout]) -> DataRecord:
    train, val = sides
    characters = tokenizer.vocabulary.listed.alphabet if tokenizer.model is Model.CHARACTERS else None
    figures = tokenizer.vocab_size, dtype, train.tokens, val.tokens
    files = (*train.files, *val.files)
    return DataRecord(tokenizer.name, *figures, tokenizer.tiktoken_name, characters, layout, files)


def _write_meta(stage: Path, characters: str) -> None:
    """nanoGPT's own file for a vocabulary of characters."""
    itos = dict(enumerate(characters))
    meta = {"vocab_size": len(itos), "itos": itos, "stoi": {text: token for token, text in itos.items()}}
    (stage / "meta.pkl").write_bytes(pickle.dumps(meta, protocol=4))


def _check(path: Path, record: DataRecord, first: Share, encoding: Encoding) -> str:
    """Encode the start of a file again."""
    name, text, file = path.name, first.texts()[0], open_ids(path, record, record.vocab_size)
    ids = encoding.tokenizer_for(first.content).encode(text)
    if len(ids) > file.tokens and record.layout == "llmc":  # The rest is in the next shard.
        ids = ids[: file.tokens]
        text = encoding.tokenizer.decode(ids)
    if file.read(0, len(ids)) != ids:
        raise TokuiError(tr("{name} failed its check, so nothing was written: it reads back as other ids.", name=name))
    return tr_n(
        "{name} starts with the ids of its first {count:,} character",
        "{name} starts with the ids of its first {count:,} characters",
        len(text),
        name=name,
    )


@contextmanager
def _journal(
    folder: Path, selection: Selection, shares: list[InputShare], tokenizer: Tokenizer | None, options: PrepareOptions
) -> Iterator[Journal]:
    key = job_key(selection, shares), tokenizer and tokenizer.digest(), options
    with journal_in(folder, "", key) as journal:
        try:
            yield journal
        except BaseException:
            if not is_worth_resuming(shares):
                for name in journal.finished():
                    journal.forget(name)
            raise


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
    layout = LAYOUTS[options.layout]
    if tokenizer:
        layout.dtype_for(tokenizer.vocab_size)  # It may refuse, and should before the slow work.
    replaced = replaced_names(folder, tokenizer, options.layout)
    check_destination(folder, replaced, force)

    is_by_character = tokenizer is None or tokenizer.model is Model.CHARACTERS
    gathering = Gathering(None if is_by_character else tokenizer, selection.options, options)
    shares = shares_of(selection, monitor)

    with _journal(folder, selection, shares, tokenizer, options) as journal, staged(folder, replaced) as stage:
        gathered, report = gather_all(gathering, selection, shares, journal, monitor, workers)
        tokenizer = tokenizer or character_tokenizer("char", "".join(sorted(gathered.distinct)))
        encoding = Encoding(tokenizer, layout.dtype_for(tokenizer.vocab_size))
        arrangement = Arrangement(stage, gathering, gathered, encoding, report)
        arrangement.write(journal, monitor, workers)
        record = _record_of(tokenizer, encoding.dtype, options.layout, arrangement.sides)
        write_record(stage, record)
        if record.characters is not None and layout is NanoGpt:
            _write_meta(stage, record.characters)
        copies = _copies(tokenizer)
        for name in copies.keys() & replaced:
            shutil.copyfile(copies[name], stage / name)
        if _needs_converting(folder, tokenizer):
            HuggingFace().write(stage, as_base(tokenizer) if tokenizer.model is Model.RANKS else tokenizer)
        replaced_tokenizer = [name for name in replaced if name in TOKENIZER_FILES]
        is_whole = replaced_tokenizer and copies.keys() <= set(replaced)
        if is_whole and not record.encoding:  # The check can use what the folder will give.
            encoding = Encoding(open_tokenizer(str(stage)), encoding.dtype)
        firsts = ((arrangement.sides[is_val].files, first) for is_val, first in arrangement.firsts.items())
        checks = tuple(_check(stage / names[0], record, first, encoding) for names, first in firsts if names)
        monitor.check()
        names = dict.fromkeys([*record.files, *DATA_FILES, *TOKENIZER_FILES])
        files = tuple(name for name in names if (stage / name).exists())
        removed = tuple(name for name in replaced if name not in files and (folder / name).exists())
    return Prepared(
        folder=folder,
        files=files,
        record=record,
        options=options,
        sources=tuple(arrangement.sources),
        splits_each_source=gathering.in_passages,
        records=report.records,
        chats=gathered.chats,
        losses=gathered.losses,
        ending=end_of_record(gathering.tokenizer),
        checks=checks,
        removed=removed,
        report=report,
    )
