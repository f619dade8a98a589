"""The token ids that a config holds, at any depth."""

from collections.abc import Mapping
from typing import Any

_ID_KEYS = ("_token_id", "_token_ids", "_token_index", "suppress_tokens", "bad_words_ids", "_to_id")


def _moved(value: Any, new_ids: Mapping[int, int]) -> Any:
    if isinstance(value, list):
        return [moved for item in value if (moved := _moved(item, new_ids)) is not None]
    if isinstance(value, dict):
        return {key: _moved(member, new_ids) for key, member in value.items()}
    return new_ids.get(value) if type(value) is int and value >= 0 else value


def renumbered(config: Any, new_ids: Mapping[int, int]) -> Any:
    """An id that has no successor becomes null, or leaves its list."""
    if not isinstance(config, dict):
        return config
    return {
        key: _moved(value, new_ids) if key.endswith(_ID_KEYS) else renumbered(value, new_ids)
        for key, value in config.items()
    }
