"""What was prepared, and what nanoGPT needs in order to use it."""

import json

from tokui.core.display import counted
from tokui.tasks.prepare.writing import Prepared

NANOGPT_DEFAULT_VOCAB = 50304
LEAST_TOKENS = 1025  # nanoGPT draws blocks of 1,024 and the token after.


def summary(done: Prepared) -> list[tuple[str, str]]:
    record = done.record
    lines = [("Tokens", f"{record.train_tokens:,} to train on, {record.val_tokens:,} to validate; {record.dtype}")]
    vocabulary = f"{record.tokenizer}, {record.vocab_size:,} ids"
    lines.append(("Vocab", f"{vocabulary}: {record.characters}" if record.characters else vocabulary))
    if done.records:
        chats = f", {done.chats:,} through the chat template" * bool(done.chats)
        ending = "a newline" if done.ending == "\n" else done.ending
        lines.append(("Records", f"{counted(done.records, 'record')}{chats}; each ends with {ending}"))
    lines.append(("Wrote", f"{done.folder}: {', '.join(done.files)}"))
    lines += [("Removed", f"{', '.join(done.removed)}: they were another tokenizer's")] * bool(done.removed)
    return lines + [("Checked", check) for check in done.checks] + [("nanoGPT", line) for line in _advice(done)]


def _advice(done: Prepared) -> list[str]:
    record = done.record
    place = "Put the folder at data/NAME, and run train.py --dataset=NAME."
    if record.characters or record.encoding in ("gpt2", "r50k_base"):
        return [f"{place} train.py and sample.py need no change."]
    if record.encoding:
        load = f'enc = tiktoken.get_encoding("{record.encoding}")'
    else:
        load = f"enc = transformers.AutoTokenizer.from_pretrained({json.dumps(str(done.folder), ensure_ascii=False)})"
        load = load if (done.folder / "tokenizer.json").exists() else "an Encoding made of tokenizer.tiktoken"
    return [
        place,
        f"In train.py, change the default vocab_size from {NANOGPT_DEFAULT_VOCAB} to {record.vocab_size}.",
        f"In sample.py, encode and decode with {load} in place of gpt2's.",
    ]


def notices(done: Prepared) -> list[str]:
    record, found = done.record, []
    if record.dtype != "uint16":
        found.append(
            f"{record.vocab_size:,} ids need {record.dtype}. nanoGPT reads uint16: change the dtype in its get_batch."
        )
    if min(record.train_tokens, record.val_tokens) < LEAST_TOKENS:
        found.append("nanoGPT needs more tokens in each file than its block_size, which is 1024 by default.")
    return found
