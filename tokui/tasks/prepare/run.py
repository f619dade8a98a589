"""Run the steps of `prepare`, check the result, and put all its files in place together."""

import pickle
from collections import Counter
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from tokui.core.atomic import recover
from tokui.core.disk import fingerprint
from tokui.core.errors import TokuiError
from tokui.core.i18n import tr, tr_n
from tokui.core.parallel import THREADS, Workers
from tokui.core.progress import Monitor
from tokui.core.redaction import public_path
from tokui.corpus.report import Report
from tokui.corpus.selection import Selection
from tokui.executor.run import Job, can_resume, input_key, open_job
from tokui.formats.auto_tokenizer import class_notice
from tokui.formats.load import open_prepared
from tokui.formats.manifest import Manifest
from tokui.formats.prepared import DATA_FILES, DTYPES, DataRecord, open_ids, write_record
from tokui.tasks.prepare.layouts import LAYOUTS, Layout, NanoGptLayout
from tokui.tasks.prepare.options import PrepareOptions
from tokui.tasks.prepare.read import TapedCorpus, TapeInput, inputs_of, read_to_tape
from tokui.tasks.prepare.refusals import refuse_endless_answers, refuse_spoiled_ids
from tokui.tasks.prepare.tape_writer import Count, TapeSettings
from tokui.tasks.prepare.tokenize import DocumentEncoder, TextBatch
from tokui.tasks.prepare.tokenizer_copy import TokenizerCopy, copy_for
from tokui.tasks.prepare.write import DataWriter, SourceTokens
from tokui.tokenizer.chat_template.omissions import Omissions
from tokui.tokenizer.definition import Model
from tokui.tokenizer.initial import character_tokenizer
from tokui.tokenizer.tokenizer import Tokenizer


@dataclass(frozen=True)
class Edges:
    """Holds the texts of the tokens around a document."""

    start: str
    text_end: str | None
    """It is None where the corpus is one file alone, which gets no end token."""
    answer_end: str


@dataclass(frozen=True)
class Prepared:
    folder: Path
    files: tuple[str, ...]
    record: DataRecord
    options: PrepareOptions
    sources: tuple[SourceTokens, ...]
    counts: Counter[str]
    """The keys are those of `Count`, with `CUT` and `NOTHING_LEFT`."""
    rendered: tuple[str, ...]
    """In the text of these sources, special tokens were taken to be meant."""
    special_text: int
    """In this many places, a special token's text was encoded as ordinary text."""
    losses: Omissions
    """This is what the chat template left out."""
    edges: Edges
    longest: int
    """Where the layout has rows, the longest has this many tokens."""
    class_notice: str | None
    checks: tuple[str, ...]
    removed: tuple[str, ...]
    report: Report


def _replaced(folder: Path, copy: TokenizerCopy, layout: str) -> list[str]:
    names = [*DATA_FILES, *Manifest(folder).data(), *LAYOUTS[layout].claims(folder), *copy.earlier, *copy.names]
    return list(dict.fromkeys(names))


def replaced_names(folder: Path, tokenizer: Tokenizer | None, layout: str = "nanogpt") -> list[str]:
    """Return what must make way in `folder`: earlier data of any layout, with its copy of a tokenizer."""
    recover(folder)
    return _replaced(folder, copy_for(folder, tokenizer), layout)


def _check_end_token(tokenizer: Tokenizer | None, options: PrepareOptions) -> None:
    if options.end_token is None:
        return
    if tokenizer is None:
        raise TokuiError(tr("--end-token needs a tokenizer. With char, each document ends with a newline."))
    if options.end_token != "\n" and tokenizer.id_of(options.end_token) is None:
        specials = [token.content for token in tokenizer.added if token.special]
        message = tr(
            "--end-token {text!r} is no token of {name}. Its first special tokens are: {specials}",
            text=options.end_token,
            name=tokenizer.name,
            specials=" ".join(specials[:8]) or tr("none"),
        )
        raise TokuiError(message)


def _record_of(tokenizer: Tokenizer, dtype: str, layout: str, sides: list[Layout]) -> DataRecord:
    train, val = sides
    characters = tokenizer.vocabulary.listed.alphabet if tokenizer.model is Model.CHARACTERS else None
    figures = tokenizer.vocab_size, dtype, train.tokens, val.tokens
    files = (*train.files, *val.files)
    return DataRecord(public_path(tokenizer.name), *figures, tokenizer.tiktoken_name, characters, layout, files)


def _write_meta(stage: Path, characters: str) -> None:
    """Write nanoGPT's own file for a vocabulary of characters."""
    itos = dict(enumerate(characters))
    meta = {"vocab_size": len(itos), "itos": itos, "stoi": {text: token for token, text in itos.items()}}
    (stage / "meta.pkl").write_bytes(pickle.dumps(meta, protocol=4))


def _check(path: Path, record: DataRecord, first: TextBatch, encoder: DocumentEncoder, decoder: Tokenizer) -> str:
    """Encode the start of a file again, and decode it with the tokenizer that the folder will give."""
    file = open_ids(path, record, record.vocab_size)
    documents = (first._replace(data=data) for data in first.documents())
    data = next(filter(None, (encoder.encoded(one, Counter()).ids for one in documents)), b"")
    marked = np.frombuffer(data, DTYPES[record.dtype])[: file.tokens]  # The rest may be in the next file.
    ids = [token if token >= 0 else ~token for token in marked.tolist()]
    text = encoder.tokenizer.decode_own(ids)
    if file.read(0, len(ids)) != ids or decoder.decode_own(ids) != text:
        message = tr("{name} failed its check, so nothing was written: it reads back as other ids.", name=path.name)
        raise TokuiError(message)
    return tr_n(
        "{name} starts with the ids of its first {count:,} character",
        "{name} starts with the ids of its first {count:,} characters",
        len(text),
        name=path.name,
    )


def _job_for(
    folder: Path, inputs: list[TapeInput], settings: TapeSettings, monitor: Monitor, workers: Workers
) -> AbstractContextManager[Job]:
    input_keys = [input_key(one.selection, one.shards) for one in inputs]
    shards = [shard for one in inputs for shard in one.shards]
    digest = settings.tokenizer.digest() if settings.tokenizer and can_resume(shards) else None  # It is slow to make.
    key = input_keys, digest, settings.options
    return open_job(key, inputs[0].selection, shards, monitor, workers, (folder, ""))


def _encoder_for(tokenizer: Tokenizer | None, settings: TapeSettings, taped: TapedCorpus) -> DocumentEncoder:
    options = settings.options
    ends_files = not taped.is_one_file or options.end_token is not None or options.has_labels
    characters = taped.distinct | {"\n"} if ends_files else taped.distinct
    tokenizer = tokenizer or character_tokenizer("char", "".join(sorted(characters)))
    dtype = LAYOUTS[options.layout].dtype_for(tokenizer.vocab_size)
    return DocumentEncoder(tokenizer, dtype, settings, taped.rendered_sources, ends_files)


def _edges_of(encoder: DocumentEncoder) -> Edges:
    tokenizer, settings = encoder.tokenizer, encoder.settings
    start = "".join(map(tokenizer.vocabulary.spelled, tokenizer.opening_ids))
    return Edges(start, settings.text_ending if encoder.ends_files else None, settings.answer_ending)


def _special_text(taped: TapedCorpus, options: PrepareOptions) -> int:
    if options.special_text == "tokens":
        return 0
    rendered = taped.rendered_sources
    in_texts = sum(own[Count.SPECIALS_IN_TEXTS] for source, own in enumerate(taped.counts) if source not in rendered)
    return in_texts + taped.totals[Count.SPECIALS_ELSEWHERE]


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
    is_by_character = tokenizer is None or tokenizer.model is Model.CHARACTERS
    settings = TapeSettings(None if is_by_character else tokenizer, selection.options, options)
    _check_end_token(settings.tokenizer, options)
    if tokenizer:
        refuse_spoiled_ids(tokenizer)
        layout.dtype_for(tokenizer.vocab_size)  # It may refuse, and should before the slow work.
    recover(folder)
    copy = copy_for(folder, tokenizer)
    replaced = _replaced(folder, copy, options.layout)
    Manifest(folder).check(replaced, force)
    layout.check_folder(folder, replaced)
    inputs = inputs_of(selection, monitor)
    with _job_for(folder, inputs, settings, monitor, workers) as job, Manifest(folder).replacing(replaced) as stage:
        is_verbatim = tokenizer is not None and copy.write(stage, tokenizer)  # Its files may change during a long job.
        taped, report = read_to_tape(settings, inputs, job)
        if tokenizer and taped.totals[Count.TEMPLATED]:
            refuse_endless_answers(tokenizer)
        encoder = _encoder_for(tokenizer, settings, taped)
        writer = DataWriter(stage, taped, encoder, report)
        writer.write(job)
        copies = {
            name: fingerprint((stage if name in copy.names else folder) / name)
            for name in sorted(copy.names + copy.staying)
        }
        record = _record_of(encoder.tokenizer, encoder.dtype, options.layout, writer.sides)
        record = record._replace(tokenizer_files=copies)
        write_record(stage, record)
        if record.characters is not None and layout is NanoGptLayout:
            _write_meta(stage, record.characters)
        decoder = open_prepared(stage, record.tokenizer) if copy.names and not is_verbatim else encoder.tokenizer
        firsts = ((writer.sides[is_val].files, first) for is_val, first in writer.firsts.items())
        checks = tuple(_check(stage / names[0], record, first, encoder, decoder) for names, first in firsts if names)
        notice = class_notice(encoder.tokenizer, chain(*map(TextBatch.texts, writer.firsts.values())))
        monitor.check()
        written = (name for name in (*record.files, *DATA_FILES) if (stage / name).exists())
        files = tuple(dict.fromkeys([*written, *copies]))
        removed = tuple(name for name in replaced if name not in files and (folder / name).exists())
    rendered = sorted(source for source in encoder.rendered_sources if taped.counts[source][Count.RENDERED])
    return Prepared(
        folder=folder,
        files=files,
        record=record,
        options=options,
        sources=tuple(writer.sources),
        counts=taped.totals + writer.counts,
        rendered=tuple(selection.names[source] for source in rendered),
        special_text=_special_text(taped, options),
        losses=taped.losses,
        edges=_edges_of(encoder),
        longest=max(side.longest for side in writer.sides),
        class_notice=notice,
        checks=checks,
        removed=removed,
        report=report,
    )
