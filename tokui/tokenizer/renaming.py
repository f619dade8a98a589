"""Give a reserved token a new name at its id, wherever the tokenizer spells it."""

from dataclasses import replace
from typing import Any

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.tokenizer.pipeline import tokens_in
from tokui.tokenizer.special_tokens import is_like_ordinary, is_reserved_name
from tokui.tokenizer.term_options import is_text
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.tokenizer.vocab import AddedToken, ListedTokens, Vocabulary

_LISTS = ("additional_special_tokens", "extra_special_tokens")


def parse_renaming(text: str, tokenizer: Tokenizer) -> tuple[int, str]:
    """Read OLD=NEW as an id and its new name. Either name may hold an equals sign."""
    halves = [(text[:place], text[place + 1 :]) for place, character in enumerate(text) if character == "="]
    if not (halves := [(old, new) for old, new in halves if old and is_text(new)]):
        raise TokuiError(tr("--rename takes OLD=NEW, as in '<|reserved_0|>=<|tool|>', and not {text!r}.", text=text))
    for old, new in reversed(halves):
        if (token := tokenizer.id_of(old)) is not None:
            return token, new
    message = tr(
        "{name} has no token {text!r}. `tokui vocab --match` finds its reserved ones.",
        name=tokenizer.name,
        text=halves[0][0],
    )
    raise TokuiError(message)


def _check_is_free(tokenizer: Tokenizer, token: int, old: str) -> None:
    listed = tokenizer.vocabulary.listed
    is_merged = any(old in pair or "".join(pair) == old for pair in listed.spelled_merges())
    if is_merged or not (listed.kind(token) in ("special", "added") or is_reserved_name(old)):
        raise TokuiError(tr("{text!r} is a token of ordinary text, and only a reserved one can be renamed.", text=old))
    named = (*tokenizer.roles.values(), *tokens_in(tokenizer.pipeline.post_processor))
    written = (tokenizer.chat_template or "", *tokenizer.named_templates.values(), *tokenizer.companions.values())
    if old in named or token == tokenizer.unknown_id or any(old in text for text in written):
        raise TokuiError(tr("{text!r} is not reserved: it has a role, or a template writes it.", text=old))


def _relisted(names: Any, old: str, new: str, is_special: bool) -> Any:
    """`transformers` would add a token again that such a list still names."""
    if isinstance(names, dict):
        return {key: new if name == old else name for key, name in names.items()}
    if isinstance(names, list):
        return [new if name == old else name for name in names if is_special or name != old]
    return names


def renamed(tokenizer: Tokenizer, token: int, new: str, *, is_special: bool) -> Tokenizer:
    listed = tokenizer.vocabulary.listed
    old = listed.spelled(token)
    _check_is_free(tokenizer, token, old)
    if tokenizer.id_of(new) is not None or is_like_ordinary(new, tokenizer.pipeline):
        raise TokuiError(tr("{text!r} is a token already, or is spelled like one. Choose another name.", text=new))
    others = (other for other in listed.added if other.id != token)
    added = tuple(sorted([*others, AddedToken(token, new, special=is_special)]))
    entries = {**listed.entries, token: new} if token in listed.entries else listed.entries
    lists = {key: _relisted(tokenizer.config[key], old, new, is_special) for key in _LISTS if key in tokenizer.config}
    vocabulary = Vocabulary.of(ListedTokens(entries, listed.spelling, added, listed.merges, listed.scores))
    return replace(tokenizer, vocabulary=vocabulary, config=tokenizer.config | lists)
