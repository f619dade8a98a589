"""What was prepared, and what the trainer needs in order to use it."""

import json
import re
from collections.abc import Sequence
from itertools import groupby

from tokui.core.filenames import TOKENIZER_FILES
from tokui.core.messages import headed, listed, sentences, tr, tr_n
from tokui.core.shell import command_line
from tokui.formats.prepared import DataRecord
from tokui.tasks.prepare.arranging import SourceTokens
from tokui.tasks.prepare.writing import Prepared
from tokui.tokenizer.chat.losses import loss_notice

NANOGPT_DEFAULT_VOCAB = 50304
LEAST_TOKENS = 1025  # nanoGPT draws blocks of 1,024 and the token after.
NAMED_SOURCES = 3


def _vocabulary(record: DataRecord) -> str:
    size = tr_n("{name}, {count:,} id", "{name}, {count:,} ids", record.vocab_size, name=record.tokenizer)
    return headed(size, record.characters) if record.characters else size


def _records(done: Prepared) -> str:
    if done.chats:
        count = tr_n(
            "{count:,} record, {chats:,} through the chat template",
            "{count:,} records, {chats:,} through the chat template",
            done.records,
            chats=done.chats,
        )
    else:
        count = tr_n("{count:,} record", "{count:,} records", done.records)
    ending = tr("each ends with a newline") if done.ending == "\n" else tr("each ends with {token}", token=done.ending)
    return tr("{first}; {second}", first=count, second=ending)


def _how_to_sample(done: Prepared) -> str:
    if done.record.encoding:
        code = f'enc = tiktoken.get_encoding("{done.record.encoding}")'
    elif (done.folder / "tokenizer.json").exists():
        code = f"enc = transformers.AutoTokenizer.from_pretrained({json.dumps(str(done.folder), ensure_ascii=False)})"
    else:
        return tr("In sample.py, encode and decode with an Encoding made of tokenizer.tiktoken in place of gpt2's.")
    return tr("In sample.py, encode and decode with {code} in place of gpt2's.", code=code)


def _nanogpt_advice(done: Prepared) -> list[str]:
    record = done.record
    place = tr("Put the folder at data/NAME, and run train.py --dataset=NAME.")
    if record.characters or record.encoding in ("gpt2", "r50k_base"):
        return [sentences(place, tr("train.py and sample.py need no change."))]
    resize = tr(
        "In train.py, change the default vocab_size from {old} to {new}.",
        old=NANOGPT_DEFAULT_VOCAB,
        new=record.vocab_size,
    )
    return [place, resize, _how_to_sample(done)]


def _advice(done: Prepared) -> list[tuple[str, str]]:
    train, val = (str(done.folder / side) for side in ("train", "val"))
    if done.record.layout == "nanogpt":
        return [("nanoGPT", advice) for advice in _nanogpt_advice(done)]
    if done.record.layout == "megatron":
        trainer, for_train, for_val = "Megatron", ["--train-data-path", train], ["--valid-data-path", val]
    else:
        trainer, for_train, for_val = "llm.c", ["-i", f"{train}_*.bin"], ["-j", f"{val}_*.bin"]
    flags = command_line(for_train + for_val if done.record.val_tokens else for_train)
    advice = tr("Give it {flags}, and a model of at least {size:,} ids.", flags=flags, size=done.record.vocab_size)
    return [(trainer, advice)]


def _source(tokens: SourceTokens, total: int) -> str:
    line = tr(
        "{share:4.0%} {source}: {train:,} to train on, {val:,} to validate",
        share=tokens.train_tokens / max(1, total),
        source=tokens.source,
        train=tokens.train_tokens,
        val=tokens.val_tokens,
    )
    return tr("{line}; in train {times:,.2f} times", line=line, times=tokens.times) if tokens.times > 1 else line


def _files(names: Sequence[str]) -> str:
    """Shards may be thousands, so only the ends of a row of them are named."""
    shown = []
    for _, alike in groupby(names, lambda name: re.sub(r"\d", "0", name)):
        row = list(alike)
        shown += row if len(row) <= 2 else [tr("{first} to {last}", first=row[0], last=row[-1])]
    return listed(shown)


def _made_way(removed: Sequence[str]) -> str:
    if any(name in TOKENIZER_FILES for name in removed):
        return tr("{files}: they were another tokenizer's", files=_files(removed))
    return tr("{files}: they were earlier data", files=_files(removed))


def summary(done: Prepared) -> list[tuple[str, str]]:
    """Each line's label and text."""
    record = done.record
    tokens = tr(
        "{train:,} to train on, {val:,} to validate; {dtype}",
        train=record.train_tokens,
        val=record.val_tokens,
        dtype=record.dtype,
    )
    lines = [(tr("Tokens"), tokens)]
    if len(done.sources) > 1:
        lines += [("", _source(source, record.train_tokens)) for source in done.sources]
    lines.append((tr("Vocab"), _vocabulary(record)))
    if done.records:
        lines.append((tr("Records"), _records(done)))
    lines.append((tr("Wrote"), headed(done.folder, _files(done.files))))
    if done.removed:
        lines.append((tr("Made way"), _made_way(done.removed)))
    lines += [(tr("Checked"), check) for check in done.checks]
    return lines + _advice(done)


def _named(sources: list[SourceTokens]) -> str:
    first = ", ".join(tokens.source for tokens in sources[:NAMED_SOURCES])
    others = len(sources) - NAMED_SOURCES
    return tr("{first} and {others} more", first=first, others=others) if others > 0 else first


def _missing_sources(done: Prepared) -> list[str]:
    if not done.options.val_fraction or (len(done.sources) == 1 and not done.splits_each_source):
        return []
    not_in_val = [tokens for tokens in done.sources if tokens.train_tokens and not tokens.val_tokens]
    not_in_train = [tokens for tokens in done.sources if tokens.val_tokens and not tokens.train_tokens]
    found = []
    if not_in_val:
        found.append(tr("The val data has nothing from {names}.", names=_named(not_in_val)))
    if not_in_train:
        found.append(tr("The train data has nothing from {names}.", names=_named(not_in_train)))
    if done.splits_each_source:
        cure = tr("Records and passages stay whole, and there are too few to share out.")
    else:
        cure = tr("--shuffle draws val from every corpus.")
    return [sentences(*found, cure)] if found else []


def notices(done: Prepared) -> list[str]:
    record, found = done.record, _missing_sources(done)
    if lost := loss_notice(record.tokenizer, done.losses):
        found.append(lost)
    if record.layout != "nanogpt":
        return found
    if record.dtype != "uint16":
        wide = tr(
            "{size:,} ids need {dtype}. nanoGPT reads uint16: change the dtype in its get_batch.",
            size=record.vocab_size,
            dtype=record.dtype,
        )
        found.append(wide)
    if min(record.train_tokens, record.val_tokens) < LEAST_TOKENS:
        found.append(tr("nanoGPT needs more tokens in each file than its block_size, which is 1024 by default."))
    return found
