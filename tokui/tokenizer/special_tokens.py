"""Add the special, added and reserved tokens that a recipe brings, and give them their roles."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import count, islice
from typing import Any

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.tokenizer.definition import TEMPLATE_FILES
from tokui.tokenizer.pipeline import WORD_END, Pipeline, with_token_ids
from tokui.tokenizer.recipe import Recipe, flag
from tokui.tokenizer.spelling import READ_AS_BYTE, is_in_stand_ins
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.tokenizer.vocab import AddedToken

_RESERVED = re.compile(r"[<\[][|｜]?(unused|reserved|extra_\d|placeholder|dummy|buffer|SPECIAL_)\S*[>\]]|madeupword\d+")


def is_reserved_name(text: str) -> bool:
    """Tell whether a token only holds a place, as `<unused7>` and `<|reserved_special_token_3|>` do."""
    return _RESERVED.fullmatch(text) is not None


def is_like_ordinary(text: str, pipeline: Pipeline) -> bool:
    """Tell whether the exported files could not tell an added token with this text from another token."""
    if pipeline.is_byte_level:
        clashes = is_in_stand_ins(text) and (len(text) == 1 or not text.isascii())
    else:
        clashes = READ_AS_BYTE.fullmatch(text.encode()) is not None
    return clashes or (pipeline.ends_words and WORD_END in text)


def _reserved_names(taken: Collection[str]) -> Iterator[str]:
    names = (f"<|reserved_{number}|>" for number in count())
    return (name for name in names if name not in taken)


def new_tokens(recipe: Recipe, before: Tokenizer) -> tuple[AddedToken, ...]:
    """Give the recipe's tokens that `before` lacks, with the ids that follow its own."""
    listed, known = before.vocabulary.listed, {token.content for token in before.added}
    wanted = {text: name for text, name in recipe.named_tokens.items() if text not in known}
    for text, name in wanted.items():
        if text in listed.ids or is_like_ordinary(text, before.pipeline):
            raise TokuiError(
                tr(
                    "{flag} {text!r} is spelled like an ordinary token. Use a name such as '<|name|>'.",
                    flag=flag(name),
                    text=text,
                )
            )
    reserved = islice(_reserved_names({*known, *wanted, *listed.ids}), recipe.reserve) if recipe.reserve else ()
    numbered = enumerate([*wanted, *reserved], listed.size)
    return tuple(AddedToken(token, text, special=wanted.get(text) != "added_tokens") for token, text in numbered)


def chat_fields(recipe: Recipe, before: Tokenizer, new: tuple[AddedToken, ...], template: str | None) -> dict[str, Any]:
    """Give the fields of `before` that change with the recipe's roles, and with `template` if it has one."""
    roles = {**before.roles, **recipe.roles}
    ends = [role for role in ("bos_token", "eos_token") if role in before.roles]
    kept = {before.roles[role] for role in ends if roles[role] == before.roles[role]}
    successors = {before.roles[role]: roles[role] for role in reversed(ends) if before.roles[role] not in kept}
    ids = {token.content: token.id for token in (*before.added, *new)}
    pipeline = replace(before.pipeline, post_processor=with_token_ids(before.pipeline.post_processor, ids, successors))
    if template is None:
        return {"roles": roles, "pipeline": pipeline}
    config = {key: value for key, value in before.config.items() if key != "chat_template"}
    companions = {name: text for name, text in before.companions.items() if not name.startswith(TEMPLATE_FILES)}
    if len(companions) < len(before.companions):  # A processor reads its template only from a file.
        companions[TEMPLATE_FILES[0]] = template
    return {"roles": roles, "pipeline": pipeline, "chat_template": template, "config": config, "companions": companions}
