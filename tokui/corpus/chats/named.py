"""The chats that a `--field` names."""

from typing import Any

from tokui.corpus.chats.content import CALL_FIELDS, REASONINGS
from tokui.corpus.chats.fields import Field, fields_of
from tokui.corpus.chats.records import BESIDE_TURNS, chats_in
from tokui.corpus.chats.trees import TREE
from tokui.corpus.chats.turns import turns_in
from tokui.corpus.chats.value import Chat, Kind, Part
from tokui.corpus.paths import paths_in


def _top(path: str) -> str:
    return path.partition(".")[0].strip().lower()


def _covers(path: str, part: Part) -> bool:
    return f"{part.path.lower()}.".startswith(f"{path.lower()}.")


def _is_copy(field: Field, parts: list[Part]) -> bool:
    known = {part.text.strip() for part in parts}
    own = [part.text.strip() for turn in turns_in(field) for part in turn.parts]
    return bool(own) and known.issuperset(own)


def chats_named(record: Any, field: str | None) -> list[Chat]:
    """None of them if `field` names anything but a chat, or only some of its messages.

    The system prompt and the tools go with the turns. Reasoning and calls that a deeper path leaves out do not.
    """
    if field is None:
        return chats_in(record)
    if not isinstance(record, dict):
        return []
    paths, fields = paths_in(field), fields_of(record)
    tops = {_top(path) for path in paths}
    if TREE in tops:
        tops.add("current_node")
    chats = chats_in({path: value for name, (path, value) in fields.items() if name in tops or name in BESIDE_TURNS})
    parts = [part for chat in chats for part in chat.parts()]

    def is_wanted(part: Part) -> bool:
        return _top(part.path) not in tops or any(_covers(path, part) for path in paths)

    def is_chat(path: str) -> bool:
        top = fields.get(_top(path))
        if top is None or not top.value or any(_covers(path, part) for part in parts):
            return True
        # A record may lack the reasoning or the calls that others have.
        return path.lower().endswith((*REASONINGS, *CALL_FIELDS)) if "." in path else _is_copy(top, parts)

    if not all(map(is_chat, paths)) or not all(is_wanted(part) for part in parts if part.kind is Kind.TEXT):
        return []
    return [
        chat._replace(turns=[turn._replace(parts=list(filter(is_wanted, turn.parts))) for turn in chat.turns])
        for chat in chats
    ]
