"""What was prepared, and what nanoGPT needs in order to use it."""

import json

from tokui.core.messages import tr, tr_n
from tokui.formats.prepared import DataRecord
from tokui.tasks.prepare.writing import Prepared
from tokui.tokenizer.chat.losses import loss_notice

NANOGPT_DEFAULT_VOCAB = 50304
LEAST_TOKENS = 1025  # nanoGPT draws blocks of 1,024 and the token after.


def _vocabulary(record: DataRecord) -> str:
    size = tr_n("{name}, {count:,} id", "{name}, {count:,} ids", record.vocab_size, name=record.tokenizer)
    return f"{size}: {record.characters}" if record.characters else size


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
    return f"{count}; {ending}"


def _how_to_sample(done: Prepared) -> str:
    if done.record.encoding:
        code = f'enc = tiktoken.get_encoding("{done.record.encoding}")'
    elif (done.folder / "tokenizer.json").exists():
        code = f"enc = transformers.AutoTokenizer.from_pretrained({json.dumps(str(done.folder), ensure_ascii=False)})"
    else:
        return tr("In sample.py, encode and decode with an Encoding made of tokenizer.tiktoken in place of gpt2's.")
    return tr("In sample.py, encode and decode with {code} in place of gpt2's.", code=code)


def _advice(done: Prepared) -> list[str]:
    record = done.record
    place = tr("Put the folder at data/NAME, and run train.py --dataset=NAME.")
    if record.characters or record.encoding in ("gpt2", "r50k_base"):
        return [place + " " + tr("train.py and sample.py need no change.")]
    resize = tr(
        "In train.py, change the default vocab_size from {old} to {new}.",
        old=NANOGPT_DEFAULT_VOCAB,
        new=record.vocab_size,
    )
    return [place, resize, _how_to_sample(done)]


def summary(done: Prepared) -> list[tuple[str, str]]:
    """Each line's label and text."""
    record = done.record
    tokens = tr(
        "{train:,} to train on, {val:,} to validate; {dtype}",
        train=record.train_tokens,
        val=record.val_tokens,
        dtype=record.dtype,
    )
    lines = [(tr("Tokens"), tokens), (tr("Vocab"), _vocabulary(record))]
    if done.records:
        lines.append((tr("Records"), _records(done)))
    lines.append((tr("Wrote"), f"{done.folder}: {', '.join(done.files)}"))
    if done.removed:
        lines.append((tr("Made way"), tr("{files}: they were another tokenizer's", files=", ".join(done.removed))))
    lines += [(tr("Checked"), check) for check in done.checks]
    lines += [("nanoGPT", advice) for advice in _advice(done)]
    return lines


def notices(done: Prepared) -> list[str]:
    record, found = done.record, []
    if lost := loss_notice(record.tokenizer, done.losses):
        found.append(lost)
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
