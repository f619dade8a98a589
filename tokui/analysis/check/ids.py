"""Hold the ids that a model's files state to one another, and to the model's rows."""

import re
from collections.abc import Iterator

from tokui.analysis.check.chat import TrialChat
from tokui.analysis.check.finding import NAMED_TOKENS, Code, Finding, Severity, Subject
from tokui.core.i18n import sentences, tr, tr_n
from tokui.formats.config import CONFIG, GENERATION, MODEL_CONFIG, language_config, stated_rows
from tokui.formats.huggingface import MAIN, stated_added_ids
from tokui.tokenizer.config_ids import ids_in
from tokui.tokenizer.pipeline import tokens_in, with_token_ids

ROLES = ("bos_token", "eos_token", "pad_token")
NEW_PAD = "<|pad|>"
_PAD_NAME = re.compile(r"[<\[]\|?(finetune_right_)?pad(ding|_id)?\|?[>\]]", re.IGNORECASE)
_PLACEHOLDER = re.compile("image|vision|video|audio")
"""The model swaps such a token for other vectors, so it needs no row. Gemma 3 has one."""


def _moved(subject: Subject) -> dict[int, str]:
    """Describe each added token that has another id than a file states, by the id that it has."""
    return {
        token: tr(
            "{file} gives {text} the id {stated}, and it gets {id}.", file=file, text=text, stated=stated, id=token
        )
        for file, text, stated in stated_added_ids(subject.tokenizer)
        if (token := subject.tokenizer.id_of(text)) not in (None, stated) and token is not None
    }


def _moved_tokens(moved: dict[int, str]) -> Iterator[Finding]:
    if moved:
        message = tr_n(
            "{count:,} added token gets another id than its file states, and so the row of another token.",
            "{count:,} added tokens get other ids than their files state, and so the rows of other tokens.",
            len(moved),
        )
        cure = tr("Give each the same id in every file, and list it at that id in the vocab of tokenizer.json too.")
        evidence = sentences(*list(moved.values())[:NAMED_TOKENS])
        yield Finding(Code.ID_MOVED, Severity.ERROR, message, evidence, cure, tuple(moved))


def _past_rows(subject: Subject, moved: dict[int, str]) -> Iterator[Finding]:
    tokenizer, rows = subject.tokenizer, subject.rows
    beyond = range(rows, tokenizer.vocab_size) if rows else ()
    if not (past := [token for token in beyond if token in tokenizer.vocabulary and token not in moved]):
        return
    specials = {token.id: token.content for token in tokenizer.added if token.special}
    added = {token.id: token.content for token in tokenizer.added}
    are_placeholders = all(_PLACEHOLDER.search(specials.get(token, "")) for token in past)
    can_mend = subject.can_write_model and set(past) <= added.keys()
    flag = "--special" if past[0] in specials else "--added-token"
    yield Finding(
        Code.IDS_PAST_ROWS,
        Severity.WARNING if are_placeholders else Severity.ERROR,
        tr_n(
            "{count:,} token lies past the model's last row, so the model fails on any text that has it.",
            "{count:,} tokens lie past the model's last row, so the model fails on any text that has one.",
            len(past),
        ),
        tr("The model has {rows:,} rows, and the tokenizer has {tokens}.", rows=rows, tokens=subject.first_named(past)),
        tr("Give each a row.") if can_mend else tr("Call model.resize_token_embeddings(len(tokenizer)), and save it."),
        tuple(past),
        subject.mending([(flag, added[past[0]])]) if can_mend else (),
    )


def spoiled_ids(subject: Subject) -> list[Finding]:
    """Find the faults by which text gets ids that the model does not know it by."""
    moved = _moved(subject)
    return [*_moved_tokens(moved), *_past_rows(subject, moved)]


def _other_size(subject: Subject) -> Iterator[Finding]:
    stated = stated_rows(subject.tokenizer.model_config)
    if subject.weights and stated not in (None, subject.rows):
        sizes = {"stated": stated, "tensor": subject.weights.input.name, "rows": subject.rows}
        yield Finding(
            Code.ROWS_DISAGREE,
            Severity.ERROR,
            tr("config.json states another number of rows than the weights have, so the model does not load."),
            tr("vocab_size is {stated}, and {tensor} has {rows} rows.", **sizes),
            tr("Set vocab_size in config.json to {rows}.", rows=subject.rows),
        )


def _free_pad(subject: Subject) -> str:
    """Prefer a token that the model has for this already."""
    specials = (token.content for token in subject.tokenizer.added if token.special)
    named = (text for text in specials if _PAD_NAME.fullmatch(text) and text != subject.tokenizer.end_token)
    return next(named, NEW_PAD)


def _pad_as_end(subject: Subject, chat: TrialChat | None) -> Iterator[Finding]:
    roles, token = subject.tokenizer.roles, subject.role_id("pad_token")
    if token is not None and roles["pad_token"] in (roles.get("eos_token"), chat and chat.end_written):
        yield Finding(
            Code.PAD_IS_END,
            Severity.WARNING,
            tr("The pad token is the end token, so a collator that masks by id hides every end from the loss."),
            tr("Both are {token}.", token=subject.named(token)),
            tr("Mask by position, or pad with a token of its own."),
            (token,),
            subject.mending([("--pad", _free_pad(subject))]),
        )


def _stated(subject: Subject, role: str) -> list[tuple[str, tuple[int, ...]]]:
    """List the files that state ids for a role, each with those."""
    config, key = subject.tokenizer.model_config, f"{role}_id"
    values = [(MODEL_CONFIG, config.get(key)), (MODEL_CONFIG, language_config(config).get(key))]
    values.append((GENERATION, subject.generation.get(key)))
    if role == "pad_token":
        values.append((MAIN, (subject.tokenizer.batching.get("padding") or {}).get("pad_id")))
    stated = [(file, tuple(ids_in(value))) for file, value in values]
    if role == "eos_token" and subject.generation and subject.role_id(role) is not None:
        return list(dict.fromkeys(entry for entry in stated if entry[1] or entry[0] == GENERATION))
    return list(dict.fromkeys(entry for entry in stated if entry[1]))


def _disagreement(subject: Subject, role: str, chat: TrialChat | None) -> Iterator[Finding]:
    tokenizer, own = subject.tokenizer, subject.role_id(role)
    size = subject.rows or tokenizer.vocab_size

    def is_wrong(ids: tuple[int, ...]) -> bool:
        return own not in ids if own is not None else max(ids) >= max(size, tokenizer.vocab_size)

    if not (wrong := [(file, ids) for file, ids in _stated(subject, role) if is_wrong(ids)]):
        return
    text = tokenizer.roles.get(role) or (_free_pad(subject) if role == "pad_token" else None)
    is_error = role == "pad_token" and any(file == MODEL_CONFIG and max(ids) >= size for file, ids in wrong)
    if role == "eos_token":
        if chat and chat.end_written and not chat.stop_written:
            return  # The finding on the template's end says this, and its cure sets every file.
        is_error = subject.stops in wrong
        text = (chat.stop_written if chat and is_error else None) or text
    claims = [*wrong, (CONFIG, () if own is None else (own,))]
    evidence = (tr("{file} has {ids}.", file=file, ids=subject.first_named(ids) or tr("none")) for file, ids in claims)
    yield Finding(
        Code.IDS_DISAGREE,
        Severity.ERROR if is_error else Severity.WARNING,
        tr("The files disagree on {role}.", role=role),
        sentences(*evidence),
        tr("Name the same token in every file."),
        tuple(dict.fromkeys(token for _, ids in claims for token in ids)),
        subject.mending([("--" + role.removesuffix("_token"), text)]) if text else (),
    )


def _stale_post_processor(subject: Subject) -> Iterator[Finding]:
    tokenizer, processor = subject.tokenizer, subject.tokenizer.pipeline.post_processor
    ids = {text: token for text in tokens_in(processor) if (token := tokenizer.id_of(text)) is not None}
    if stale := [text for text, token in ids.items() if with_token_ids(processor, {text: token}, {}) != processor]:
        tokens = [ids[text] for text in stale]
        is_special = stale[0] in (token.content for token in tokenizer.added if token.special)
        yield Finding(
            Code.IDS_DISAGREE,
            Severity.ERROR,
            tr("The post-processor puts other ids round a text than those of its tokens."),
            tr("The vocabulary has {tokens}.", tokens=subject.first_named(tokens)),
            tr("Give the tokens those ids in post_processor in tokenizer.json."),
            tuple(tokens),
            subject.mending([("--special", stale[0])]) if is_special else (),
        )


def id_findings(subject: Subject, chat: TrialChat | None) -> Iterator[Finding]:
    spoiled = spoiled_ids(subject)
    yield from spoiled
    yield from _other_size(subject)
    # A token that has moved, or has no row, disagrees with the configs for that reason.
    explained = {token for finding in spoiled for token in finding.ids}
    for role in ROLES:
        if subject.role_id(role) not in explained:
            yield from _disagreement(subject, role, chat)
    yield from (finding for finding in _stale_post_processor(subject) if explained.isdisjoint(finding.ids))
    yield from _pad_as_end(subject, chat)
