"""Find and renumber the token ids that a config holds, at any depth."""

from collections.abc import Iterator, Mapping
from typing import Any

_NAMING = ("_token_id", "_token_ids", "_token_index", "_to_id")
"""A model needs the tokens whose keys end so."""
_ROLES = ("bos_token_id", "eos_token_id", "pad_token_id")
_SUPPRESSING, _PHRASES = "suppress_tokens", "_words_ids"


def ids_in(value: Any) -> Iterator[int]:
    if isinstance(value, list | dict):
        for member in value.values() if isinstance(value, dict) else value:
            yield from ids_in(member)
    elif type(value) is int and value >= 0:
        yield value


def named_ids(config: Any) -> Iterator[tuple[str, int]]:
    """Give each id with its key."""
    for key, value in config.items() if isinstance(config, dict) else ():
        yield from ((key, token) for token in ids_in(value)) if key.endswith(_NAMING) else named_ids(value)


def _moved(value: Any, new_ids: Mapping[int, int]) -> Any:
    if isinstance(value, list):
        return [moved for item in value if (moved := _moved(item, new_ids)) is not None]
    if isinstance(value, dict):
        return {key: _moved(member, new_ids) for key, member in value.items()}
    return new_ids.get(value) if type(value) is int and value >= 0 else value


def renumbered(config: Any, new_ids: Mapping[int, int]) -> Any:
    """A role's id that has no successor becomes null, and any leaves a list. A phrase that has one goes whole."""
    if not isinstance(config, dict):
        return config
    changed = {}
    for key, value in config.items():
        if key.endswith(_PHRASES) and isinstance(value, list):
            value = [phrase for phrase in value if all(token in new_ids for token in ids_in(phrase))]
        if type(value) is int and value not in new_ids and not key.endswith(_ROLES):
            changed[key] = value  # It named no token before either, and its class may not take a null.
            continue
        holds_ids = key.endswith((*_NAMING, _SUPPRESSING, _PHRASES))
        changed[key] = _moved(value, new_ids) if holds_ids else renumbered(value, new_ids)
    return changed
