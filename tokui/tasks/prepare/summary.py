"""Say what was prepared, and what the trainer needs in order to use it."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from tokui.core.i18n import clauses, headed, listed, sentences, tr, tr_n
from tokui.core.shell import command_line
from tokui.formats.prepared import DATA_TOKENIZER, DataRecord
from tokui.tasks.prepare.run import Prepared
from tokui.tasks.prepare.split_by_lot import FEW_SOURCES
from tokui.tasks.prepare.tape_writer import Count
from tokui.tasks.prepare.tokenize import CUT, NOTHING_LEFT
from tokui.tasks.prepare.write import SourceTokens
from tokui.tokenizer.chat_template.omissions import omission_notice

NANOGPT_DEFAULT_VOCAB = 50304
LEAST_TOKENS = 1025  # nanoGPT draws blocks of 1,024 and the token after.
LEAST_LLMC_TOKENS = 4097
NAMED_SOURCES = 3


def _vocabulary(record: DataRecord) -> str:
    size = tr_n("{name}, {count:,} id", "{name}, {count:,} ids", record.vocab_size, name=record.tokenizer)
    return headed(size, record.characters) if record.characters else size


def _named(names: Sequence[str]) -> str:
    first, others = ", ".join(names[:NAMED_SOURCES]), len(names) - NAMED_SOURCES
    return tr("{first} and {others} more", first=first, others=others) if others > 0 else first


def _framed(what: str, start: str, end: str | None) -> str:
    if end is None:
        edges = tr("it starts with {start}, and has no end token", start=start) if start else tr("it has no end token")
    elif start:
        edges = tr("each is between {start} and {end}", start=start, end=tr("a newline") if end == "\n" else end)
    else:
        edges = tr("each ends with a newline") if end == "\n" else tr("each ends with {token}", token=end)
    return tr("{first}; {second}", first=what, second=edges)


def _documents(done: Prepared) -> list[str]:
    counts, edges = done.counts, done.edges
    texts, answers, lines = [], [], []
    if files := counts[Count.FILES]:
        is_cut = done.options.shuffle or any(source.times > 1 for source in done.sources)
        passages = tr_n("{count:,} passage", "{count:,} passages", files)
        texts.append(passages if is_cut else tr_n("{count:,} plain text", "{count:,} plain texts", files))
    if records := counts[Count.TEXTS]:
        texts.append(tr_n("{count:,} text record", "{count:,} text records", records))
    if completions := counts[Count.COMPLETIONS]:
        answers.append(tr_n("{count:,} prompt with its completion", "{count:,} prompts with completions", completions))
    if bare := counts[Count.CHATS] - counts[Count.TEMPLATED]:
        answers.append(tr_n("{count:,} chat as bare text", "{count:,} chats as bare text", bare))
    if texts:
        lines.append(_framed(clauses(*texts), edges.start, edges.text_end))
    if answers:
        lines.append(_framed(clauses(*answers), edges.start, edges.answer_end))
    if chats := counts[Count.TEMPLATED]:
        templated = tr_n("{count:,} chat through the template", "{count:,} chats through the template", chats)
        lines.append(_framed(templated, "", edges.answer_end))
    return lines


def _left_out(counts: Counter[str]) -> list[str]:
    rejected, spoiled, unanswered = counts[Count.REJECTED], counts[Count.SPOILED], counts[Count.UNANSWERED]
    lines = [
        (
            rejected,
            tr_n("{count:,} answer that is marked as bad", "{count:,} answers that are marked as bad", rejected),
        ),
        (
            spoiled,
            tr_n(
                "{count:,} chat with an empty answer, or a call or turn that the template drops",
                "{count:,} chats with an empty answer, or a call or turn that the template drops",
                spoiled,
            ),
        ),
        (unanswered, tr_n("{count:,} record with no answer", "{count:,} records with no answer", unanswered)),
    ]
    return [line for count, line in lines if count]


def _special_tokens(done: Prepared) -> list[str]:
    lines = []
    if done.options.special_text == "tokens":
        lines.append(tr("their text is a token everywhere"))
    elif done.rendered:
        lines.append(tr("{names}: rendered already, so their text is a token there", names=_named(done.rendered)))
    if done.special_text:
        ordinary = tr_n(
            "their text is ordinary text in {count:,} place; see --special-text",
            "their text is ordinary text in {count:,} places; see --special-text",
            done.special_text,
        )
        lines.append(ordinary)
    return lines


def _lengths(done: Prepared) -> list[str]:
    if not done.options.has_labels:
        return []
    line = tr_n("the longest row has {count:,} token", "the longest row has {count:,} tokens", done.longest)
    if done.options.max_length or done.counts[CUT]:
        figures = {"cut": done.counts[CUT], "left": done.counts[NOTHING_LEFT]}
        cuts = tr("documents cut: {cut:,}; left out with nothing to learn: {left:,}", **figures)
        return [line, cuts]
    return [line]


def _labelled(label: str, lines: list[str]) -> list[tuple[str, str]]:
    return [("" if number else label, line) for number, line in enumerate(lines)]


def _how_to_sample(done: Prepared) -> str:
    if done.record.encoding:
        code = f'enc = tiktoken.get_encoding("{done.record.encoding}")'
    elif DATA_TOKENIZER in done.files:
        code = (
            f"enc = tokenizers.Tokenizer.from_file({json.dumps(str(done.folder / DATA_TOKENIZER), ensure_ascii=False)})"
        )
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


def _has_text(done: Prepared) -> bool:
    """Chats alone are for fine-tuning, where nanoGPT is an unlikely reader."""
    return bool(done.counts[Count.FILES] or done.counts[Count.TEXTS])


def _advice(done: Prepared) -> list[tuple[str, str]]:
    train, val = (str(done.folder / side) for side in ("train", "val"))
    if done.record.layout == "nanogpt":
        return _labelled("nanoGPT", _nanogpt_advice(done)) if _has_text(done) else []
    if done.options.has_labels:
        code = f"load_dataset({json.dumps(str(done.folder), ensure_ascii=False)})"
        return [("Trainer", tr("Give it {code}, and DataCollatorForSeq2Seq to pad the labels.", code=code))]
    if done.record.layout == "megatron":
        trainer, for_train, for_val = "Megatron", ["--train-data-path", train], ["--valid-data-path", val]
    else:
        trainer, for_train, for_val = "llm.c", ["-i", f"{train}_*.bin"], ["-j", f"{val}_*.bin"]
    flags = command_line(for_train + for_val if done.record.val_tokens else for_train)
    advice = tr("Give it {flags}, and a model of at least {size:,} ids.", flags=flags, size=done.record.vocab_size)
    return [(trainer, advice)]


def _label_advice(done: Prepared) -> list[str]:
    if done.options.has_labels or not (done.counts[Count.CHATS] or done.counts[Count.COMPLETIONS]):
        return []
    return [tr("These files teach the prompts too. --layout huggingface teaches only the answers.")]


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


def summary(done: Prepared) -> list[tuple[str, str]]:
    """Return the label and the text of each line."""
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
    lines += _labelled(tr("Kept"), _documents(done))
    lines += _labelled(tr("Left out"), _left_out(done.counts))
    lines += _labelled(tr("Specials"), _special_tokens(done))
    lines += _labelled(tr("Length"), _lengths(done))
    lines.append((tr("Wrote"), headed(done.folder, _files(done.files))))
    if done.removed:
        lines.append((tr("Made way"), tr("{files}: they were earlier data", files=_files(done.removed))))
    lines += [(tr("Checked"), check) for check in done.checks]
    return lines + _advice(done) + _labelled(tr("Labels"), _label_advice(done))


def _missing_sources(done: Prepared) -> list[str]:
    """Warn of a source that one side lacks, unless there are so many that each is like one document."""
    if not done.options.val_fraction or len(done.sources) > FEW_SOURCES:
        return []
    not_in_val = [tokens.source for tokens in done.sources if tokens.train_tokens and not tokens.val_tokens]
    not_in_train = [tokens.source for tokens in done.sources if tokens.val_tokens and not tokens.train_tokens]
    found = []
    if not_in_val:
        found.append(tr("The val data has nothing from {names}.", names=_named(not_in_val)))
    if not_in_train:
        found.append(tr("The train data has nothing from {names}.", names=_named(not_in_train)))
    cause = tr("Records and passages stay whole, and there are too few to share out.")
    return [sentences(*found, cause)] if found else []


def notices(done: Prepared) -> list[str]:
    record, found = done.record, _missing_sources(done)
    if lost := omission_notice(record.tokenizer, done.losses):
        found.append(lost)
    if done.class_notice:
        found.append(done.class_notice)
    sides = [tokens for tokens in (record.train_tokens, record.val_tokens) if tokens]
    if record.layout == "llmc" and min(sides) < LEAST_LLMC_TOKENS:
        found.append(tr("llm.c needs more tokens in each file than a batch has, which is 4,096 by default."))
    if record.layout != "nanogpt":
        return found
    if record.dtype != "uint16":
        wide = tr(
            "{size:,} ids need {dtype}. nanoGPT reads uint16: change the dtype in its get_batch.",
            size=record.vocab_size,
            dtype=record.dtype,
        )
        found.append(wide)
    if _has_text(done) and min(sides) < LEAST_TOKENS:
        found.append(tr("nanoGPT needs more tokens in each file than its block_size, which is 1024 by default."))
    return found
