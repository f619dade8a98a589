"""Try a tokenizer on text: what it loses, where `AutoTokenizer` cuts otherwise, and which tokens no text reaches."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product

from tokui.analysis.check.chat import TrialChat
from tokui.analysis.check.finding import Code, Finding, Severity, Subject
from tokui.analysis.loss import loss_of
from tokui.analysis.under_trained import NEVER_IN_UTF8
from tokui.core.errors import TokuiError
from tokui.core.i18n import sentences, tr, tr_n
from tokui.core.text import is_partial
from tokui.formats.auto_tokenizer import class_difference, is_overruled
from tokui.formats.convert import own_texts
from tokui.formats.export import AWKWARD
from tokui.tokenizer.pretrained import unreachable
from tokui.tokenizer.special_tokens import is_reserved_name
from tokui.tokenizer.spelling import in_stand_ins
from tokui.tokenizer.tokenizer import Tokenizer

# Not translated: they are tried on the tokenizer.
_FRAGILE = ("Abc", "e\u0301", "é", "ﬁ", "a  b", "a\nb", "a\tb", "a, b", "a 龘 b", "a 𠀀 b", "a 🦩 b", "a\x04b")
_SPLITTING = ("a  1", "12 345 6789", "x = [1,\n    2]\n\n", " a", "I'M A_b/c.D")
_WITH_EVERY_BYTE = (*range(0x800), 0x800, *range(0x1000, 0x10000, 0x1000), *range(0x10000, 0x110000, 0x10000))
_CONTEXTS = tuple(product(("", "a", "A", ";", " "), ("", "s", "e", "l", "A", ";", " ")))
"""What stands before and after a text can keep it in one word, as `s` does for `I'`."""
SHOWN_LOSSES = 3


def _decodes_as(text: str, decoded: str) -> str:
    return tr("{text!r} decodes as {decoded!r}.", text=text, decoded=decoded)


def _missing_bytes(tokenizer: Tokenizer) -> Finding | None:
    if not tokenizer.pipeline.is_byte_level or tokenizer.unknown_id is not None:
        return None
    missing = {byte for byte in range(256) if in_stand_ins(bytes([byte])) not in tokenizer.vocabulary.listed.ids}
    if not (in_text := sorted(missing - NEVER_IN_UTF8)):
        return None
    text = next(f"a{chr(code)}b" for code in _WITH_EVERY_BYTE if missing.intersection(chr(code).encode()))
    return Finding(
        Code.TEXT_LOST,
        Severity.WARNING,
        tr_n(
            "The vocabulary lacks {count} byte, and drops it from a text without a trace.",
            "The vocabulary lacks {count} bytes, and drops them from a text without a trace.",
            len(missing),
        ),
        sentences(
            _decodes_as(text, tokenizer.decode_own(tokenizer.encode(text))),
            tr("Of those bytes, UTF-8 uses {bytes}.", bytes=bytes(in_text).hex(" ").upper()),
        ),
        tr("Keep such characters out of your text. `tokui eval` tells whether a corpus has any."),
    )


def _losses(tokenizer: Tokenizer) -> dict[Code, list[str]]:
    """Give the evidence for each kind of loss."""
    found: dict[Code, dict[str, str]] = {}
    for text in _FRAGILE:
        with suppress(TokuiError):  # A vocabulary of characters refuses those that it lacks, and so loses none.
            ids = tokenizer.encode(text)
            if (decoded := tokenizer.decode_own(ids)).strip() == text:
                continue
            loss = loss_of(tokenizer, text, decoded.strip())
            if tokenizer.unknown_id in ids:
                found.setdefault(Code.TEXT_UNKNOWN, {}).setdefault("", _decodes_as(text, decoded))
            else:
                is_dropped = loss.step in ("model", "decoder") and loss.before.strip() and not loss.after
                evidence = _decodes_as(text, decoded) if is_dropped else loss.describe()
                code = Code.TEXT_LOST if is_dropped else Code.TEXT_CHANGED
                found.setdefault(code, {}).setdefault(loss.step + loss.normalizer, evidence)
    return {code: list(evidence.values())[:SHOWN_LOSSES] for code, evidence in found.items()}


def _lost_text(subject: Subject) -> Iterator[Finding]:
    tokenizer, recipe = subject.tokenizer, subject.recipe
    is_chosen = recipe is not None and recipe.base is None  # Whoever trains with --normalize has asked for the loss.
    losses, cure = _losses(tokenizer), tr("`tokui eval` tells whether that touches your corpus.")
    if missing := _missing_bytes(tokenizer):
        yield missing
    elif Code.TEXT_LOST in losses:
        message = tr("Characters that the vocabulary lacks are dropped without a trace.")
        yield Finding(Code.TEXT_LOST, Severity.WARNING, message, sentences(*losses[Code.TEXT_LOST]), cure)
    messages = {
        Code.TEXT_UNKNOWN: tr("Characters that the vocabulary lacks become the unknown token."),
        Code.TEXT_CHANGED: tr("Some text does not decode as it was written."),
    }
    for code, message in messages.items():
        if code in losses and not is_chosen:
            yield Finding(code, Severity.NOTE, message, sentences(*losses[code]), cure)


def _other_class(tokenizer: Tokenizer, texts: Sequence[str]) -> Iterator[Finding]:
    after_specials = [f"{token.content}a {token.content} b" for token in tokenizer.added[:3]]
    for tried in ([*_SPLITTING, *after_specials, *AWKWARD, *texts], own_texts(tokenizer)):
        if (difference := class_difference(tokenizer, tried)) is None:
            continue
        yield Finding(
            Code.AUTO_TOKENIZER_DIFFERS,
            Severity.WARNING,
            tr("AutoTokenizer of transformers 5 cuts some text otherwise than the files and other programs do."),
            tr("At {text!r} the files give {ours}, and it gives {theirs}.", **difference._asdict()),
            tr("Load it with PreTrainedTokenizerFast, since the model_type in config.json overrules any class.")
            if is_overruled(tokenizer)
            else tr("Set tokenizer_class to PreTrainedTokenizerFast in tokenizer_config.json."),
        )
        return


def _behind_added_tokens(tokenizer: Tokenizer) -> set[int]:
    """An added token is cut out first, so a token that holds its text is never made. Pythia's spaces are such."""
    listed = tokenizer.vocabulary.listed
    texts = [re.escape(token.content.encode()) for token in listed.added if token.content and not token.single_word]
    if not (texts and tokenizer.pipeline.is_byte_level):
        return set()
    holds_one = re.compile(b"|".join(texts)).search
    return {token for token in listed.of_kind("text") if holds_one(listed.data(token))}


def _in_no_word(tokenizer: Tokenizer) -> set[int]:
    """Find the tokens that the split always cuts, or the normalizer always changes. Qwen's Thai syllables are such."""
    listed = tokenizer.vocabulary.listed
    if tokenizer.model_settings.get("end_of_word_suffix"):
        return set()
    normalize, split = tokenizer.pipeline.normalizing(), tokenizer.pipeline.splitting()

    def is_in_a_word(token: int) -> bool:
        text = listed.data(token).decode()
        spelled = listed.spelled(token).removeprefix(listed.spelling.prefix)
        return any(spelled in word for before, after in _CONTEXTS for word in split(normalize(before + text + after)))

    whole = (token for token in listed.of_kind("text") if not is_partial(listed.data(token)))
    return {token for token in whole if token != tokenizer.unknown_id and not is_in_a_word(token)}


def _out_of_reach(subject: Subject) -> Iterator[Finding]:
    found = unreachable(subject.tokenizer) | _behind_added_tokens(subject.tokenizer)
    if subject.recipe is None or subject.recipe.base is not None:  # Training makes only what it has seen in a word.
        found |= _in_no_word(subject.tokenizer)
    if tokens := sorted(token for token in found if not is_reserved_name(subject.tokenizer.vocabulary.spelled(token))):
        yield Finding(
            Code.UNREACHABLE,
            Severity.NOTE,
            tr_n(
                "{count:,} token is never reached: no merges lead to it, or the text is cut or changed first.",
                "{count:,} tokens are never reached: no merges lead to them, or the text is cut or changed first.",
                len(tokens),
            ),
            subject.first_named(tokens),
            tr("They only waste rows, so they can stay. A missing merge can be added by hand."),
            tuple(tokens),
        )


def text_findings(subject: Subject, chat: TrialChat | None, texts: Sequence[str]) -> Iterator[Finding]:
    """`texts` are from the user's corpus."""
    yield from _other_class(subject.tokenizer, [*([chat.text] if chat else []), *texts])
    yield from _lost_text(subject)
    yield from _out_of_reach(subject)
