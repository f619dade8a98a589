"""What a model's config.json says of its vocabulary. A multimodal model nests its language model's config."""

from typing import Any

from tokui.tokenizer.pipeline import Json
from tokui.tokenizer.value import Tokenizer

_NESTED = ("text_config", "decoder", "generator", "text_encoder", "llm_config")


def _nested_keys(config: Json) -> list[str]:
    return [key for key in _NESTED if isinstance(config.get(key), dict)][:1]


def language_config(config: Json) -> Json:
    return next((config[key] for key in _nested_keys(config)), config)


def stated_rows(config: Json) -> int | None:
    """A nested config leaves out a size that is its class's default."""
    rows = language_config(config).get("vocab_size")
    return rows if type(rows) is int else None


def with_rows(config: Json, rows: int) -> Json:
    nested = {key: {**config[key], "vocab_size": rows} for key in _nested_keys(config)}
    return {**config, **nested, **({"vocab_size": rows} if "vocab_size" in config or not nested else {})}


def _succeeded(stated: Any, old: int | None, new: int) -> Any:
    """A model may stop at several tokens, and the others stay."""
    if not isinstance(stated, list):
        return new
    return [new, *(token for token in stated if token not in (old, new))]


def with_roles(config: Json, tokenizer: Tokenizer) -> Json:
    """With the ids of the roles that an extension has given to other tokens. It suits generation_config.json too."""
    if (base := tokenizer.base) is None:
        return config
    changed = dict(config) | {key: with_roles(config[key], tokenizer) for key in _nested_keys(config)}
    for role in ("bos_token", "eos_token", "pad_token"):
        before, now = base.roles.get(role), tokenizer.roles.get(role)
        if now and now != before and (token := tokenizer.id_of(now)) is not None:
            old = base.id_of(before) if before else None
            changed[f"{role}_id"] = _succeeded(config.get(f"{role}_id"), old, token)
    return changed
