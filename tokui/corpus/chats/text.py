"""A chat as text to train a tokenizer on."""

from typing import Any

from tokui.corpus.chats.records import chats_in
from tokui.corpus.chats.turns import is_turn

__all__ = ["chat_parts", "is_turn"]


def chat_parts(record: Any) -> list[tuple[str, str]] | None:
    """Each text with its field's path, in reading order, or None if the record is no chat.

    What is written as JSON has the path of its container. A field that opens both chats of a pair comes once.
    """
    chats = chats_in(record)
    if not chats:
        return None
    parts = list(chats[0].parts())
    taken = {part.path for part in parts}
    for chat in chats[1:]:
        own = [part for turn in chat.turns for part in turn.parts if part.path not in taken]
        parts += own
        taken.update(part.path for part in own)
    return [(part.path, part.text) for part in parts if part.text] or None
