"""The usual shapes of records, whose text needs no search of the whole file."""

from functools import lru_cache
from itertools import pairwise, takewhile
from typing import Any, NamedTuple

from tokui.corpus.chat.dialects import ALL_TALKS, chat_parts
from tokui.corpus.chat.slots import ANSWERING, KNOWN_NAMES, Slot, plain_name, slot_at
from tokui.corpus.field_paths import ROOT, FieldText, leaves, lowered, spellings, texts_in
from tokui.corpus.fields.extras import LONG, extras_in, is_heading_of, is_title, may_repeat, without_copies

# Each key is the field that gives a shape away. Its value lists the fields that make up the document, in order.
SHAPES = {
    "text": ("text",),
    "content": ("input", "reasoning_content", "content"),
    "messages": ("system", "messages", "chosen", "rejected"),
    "conversations": ("system", "conversations", "chosen", "rejected"),
    "conversation": ("system", "conversation"),
    "chosen": ("system", "prompt", "instruction", "input", "question", "chosen", "rejected"),
    "instruction": ("system", "history", "instruction", "input", "context", "output", "response"),
    "completion": ("system", "prompt", "completion"),
    "response": ("system", "history", "context", "prompt", "query", "question", "response"),
    "output": ("system", "prompt", "input", "output"),
    "solution": ("system", "problem", "question", "solution", "answer"),
    "answer": ("system", "context", "problem", "question", "answer"),
}
_OWN_TEXTS = ("text", "content")
_CHAT_SHAPES = ("messages", "conversations", "conversation", "chosen")


def has_shape(record: Any) -> bool:
    return isinstance(record, dict) and not SHAPES.keys().isdisjoint(lowered(record))


def is_blank_shape(record: Any) -> bool:
    """{"text": null} is a blank shape, and {"content": {"body": ...}} is not."""
    fields = lowered(record) if isinstance(record, dict) else {}
    return any(name in fields and not (fields[name] and isinstance(fields[name], dict | list)) for name in SHAPES)


def _instances(record: dict[Any, Any]) -> list[FieldText]:
    """Self-Instruct keeps an instruction's inputs and outputs in a list."""
    return [(path, text) for path, text in leaves(record) if path.lower().endswith((".input", ".output"))]


class _Names(NamedTuple):
    """What the keys of a record say of its shape. Most records of a file have the same."""

    talks: list[Any]
    shapes: list[tuple[Any, list[Any]]]
    """For each shape that the record may have, this has the key that gives it away, and the keys that make it up."""
    has_instances: bool


@lru_cache(KNOWN_NAMES)
def _names(keys: tuple[Any, ...]) -> _Names:
    spelled = spellings(dict.fromkeys(keys))
    shapes = [
        (spelled[shape], [spelled[name] for name in SHAPES[shape] if name in spelled])
        for shape in SHAPES
        if shape in spelled
    ]
    talks = [spelled[name] for name in _CHAT_SHAPES if name in spelled]
    return _Names(talks, shapes, not spelled.keys() & {"output", "response"})


def _first_shape(record: dict[Any, Any], names: _Names) -> list[FieldText]:
    for sign, keys in names.shapes:
        value = record[sign]
        if type(value) in (dict, list) and not texts_in(value, ROOT) and leaves(value):
            continue  # The name is familiar, but what it holds is not.
        parts: list[FieldText] = []
        for key in keys:
            if type(value := record[key]) is not str:
                parts += texts_in(value, key)
            elif value:
                parts.append((key, value))
        if names.has_instances and plain_name(sign) == "instruction":
            parts += _instances(record)
        if parts:
            return parts
    return []


def _shape(record: Any) -> tuple[list[FieldText], bool]:
    """Give the parts that a record's shape names, and whether they are a chat's."""
    if not isinstance(record, dict):
        if isinstance(record, str) or (isinstance(record, list) and all(isinstance(item, str) for item in record)):
            return texts_in(record, ROOT), False
        return chat_parts(record) or [], True
    names = _names(tuple(record))
    if any(map(record.get, names.talks)) and (parts := chat_parts(record)):
        return parts, True
    return (parts, False) if (parts := _first_shape(record, names)) else (chat_parts(record) or [], True)


def shape_parts(record: Any) -> list[FieldText]:
    """Give the parts that a record's shape names, or none if it has no known shape."""
    return _shape(record)[0]


def _in_order(record: dict[Any, Any], parts: list[FieldText], extras: list[FieldText]) -> list[FieldText]:
    """A title comes first, and a question before its answer. The rest stay on their side of the shape's fields."""
    keys = [str(key) for key in record]
    tops = {path.partition(".")[0] for path, _ in parts}
    earlier = set(takewhile(lambda key: key not in tops, keys))
    answer = next((at for at, (path, _) in enumerate(parts) if slot_at(path) in ANSWERING), None)
    titles, before, between, after = [], [], [], []
    for part in extras:
        slot, is_earlier = slot_at(part[0]), part[0] in earlier or part[0].partition(".")[0] in earlier
        if answer is not None and slot in (Slot.QUESTION, Slot.CHOICES, Slot.THOUGHT):
            between.append(part)
        elif slot in (*ANSWERING, Slot.REJECTED):
            after.append(part)
        elif is_title(part[0]) and "." not in part[0]:
            titles.append(part)
        elif is_earlier or slot in (Slot.SYSTEM, Slot.HISTORY, Slot.PASSAGE):
            before.append(part)
        else:
            after.append(part)
    cut = answer or 0
    if cut and plain_name(parts[cut][0]) == "completion":
        cut -= 1  # Nothing comes between a prompt and its completion.
    return [*titles, *before, *parts[:cut], *between, *parts[cut:], *after]


def _completed(record: dict[Any, Any], parts: list[FieldText], is_chat: bool) -> list[FieldText]:
    read = tuple(dict.fromkeys([path for path, _ in parts]))
    extras = extras_in(record, read, is_chat)
    if not extras and (is_chat or not may_repeat(read)):
        return parts
    return without_copies(_in_order(record, parts, extras), read, read if is_chat else ())


def _beside_own_text(record: dict[Any, Any], own: list[FieldText]) -> list[FieldText] | None:
    """Where the other fields have a shape too, `text` may be only what a template made of them."""
    key = own[0][0]
    parts, is_chat = _shape({name: value for name, value in record.items() if name != key})
    if not parts or not (is_chat or any(slot_at(path) is Slot.QUESTION for path, _ in parts)):
        return None
    read = tuple(dict.fromkeys([path for path, _ in parts]))
    extras = [*own, *extras_in(record, (*read, key), is_chat)]
    return without_copies(_in_order(record, parts, extras), read, read if is_chat else ())


@lru_cache(KNOWN_NAMES)
def _may_have_two_shapes(keys: tuple[Any, ...]) -> bool:
    names = {str(key).strip().lower() for key in keys}
    return len(names & {*SHAPES, *ALL_TALKS}) > 1


def record_parts(record: Any) -> list[FieldText]:
    """Give the parts of a record's shape and all its other prose, but no copies.

    A record of no known shape has none.
    """
    parts, is_chat = _shape(record)
    if not parts or not isinstance(record, dict):
        return parts
    is_own_text = len(parts) == 1 and parts[0][0].strip().lower() in _OWN_TEXTS
    if is_own_text and _may_have_two_shapes(tuple(record)) and (both := _beside_own_text(record, parts)):
        return both
    return _completed(record, parts, is_chat)


def text_parts(record: dict[Any, Any], text: str) -> list[FieldText] | None:
    """This is the quick way for a record whose `text` is a string. It gives None if that is all there is to read."""
    if _may_have_two_shapes(tuple(record)):
        return record_parts(record)
    if not (extras := extras_in(record, ("text",))):
        return None
    path, other = extras[0]
    is_titled_text = len(extras) == 1 and is_title(path) and path in record  # Most such corpora are so.
    if is_titled_text and len(other) < min(2 * LONG, len(text)):
        return None if is_heading_of(other, text) else [*extras, ("text", text)]
    return without_copies(_in_order(record, [("text", text)], extras), ("text",))


@lru_cache(KNOWN_NAMES)
def _prompt_and_completion(keys: tuple[Any, ...]) -> tuple[Any, Any] | None:
    spelled = spellings(dict.fromkeys(keys))
    return (spelled["prompt"], spelled["completion"]) if spelled.keys() >= {"prompt", "completion"} else None


def text_of(record: Any, parts: list[FieldText]) -> str:
    """Each part starts a line, except that a completion goes on from its prompt."""
    texts = [text for _, text in parts]
    if isinstance(record, dict) and (pair := _prompt_and_completion(tuple(record))):
        neighbours = list(pairwise(path for path, _ in parts))
        if pair in neighbours and isinstance(record[pair[1]], str):
            at = neighbours.index(pair)
            texts[at : at + 2] = [texts[at] + texts[at + 1]]
    return "\n".join(texts)
