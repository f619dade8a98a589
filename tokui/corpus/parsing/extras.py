"""The prose that a record of a known shape has in its other fields.

Each record is judged by itself, so a file gives the same text whether it is read whole or in spans.
"""

import re
from collections.abc import Callable, Collection
from functools import lru_cache
from typing import Any, NamedTuple

from tokui.corpus.chats.fields import unpacked
from tokui.corpus.chats.slots import KNOWN_NAMES, Slot, plain_name, slot_at, slot_of
from tokui.corpus.paths import Part, leaves
from tokui.corpus.prose import LABEL_NAME, TEXT_NAME, is_phrase, is_sentence

LONG_LABEL = 200  # Characters. No label is so long.
_ENDS = ".!?。！？"
_NEVER_PROSE = re.compile(
    r"(?:^|[._])(?:uuid|ur[li]|link|hash|md5|sha\d*|digest|date|time|timestamp|at|licen[cs]e|copyright|author|path"
    r"|file_?name|user_agent|lang|language|keyword|时间|日期|作者|文件名)s?$|(?:^|[._])headers\."
)
_TITLE = re.compile(r"(?:^|[._])(?:title|headline|heading|subtitle|subject_line|标题)$")
_ABOUT = re.compile(r"(?:^|[._])(?:summary|abstract|desc|description|caption|translation|code|摘要|简介|译文)$")
_EXCHANGE = (Slot.QUESTION, Slot.CHOICES, Slot.ANSWER)
_PACKED = ('{"', "{'", '["', "['", "[{", "[[")
_PACKED_SENTENCE = re.compile(r"""[.!?。！？]["']|\\u3002""")

Test = Callable[[str], bool]


def _is_no_label(text: str) -> bool:
    is_whole = text[-1] in _ENDS and (text.count(" ") > 2 or not text.isascii())
    return (is_whole or len(text) > LONG_LABEL) and is_sentence(text)


@lru_cache(KNOWN_NAMES)
def is_title(path: str) -> bool:
    return bool(_TITLE.search(plain_name(path)))


@lru_cache(KNOWN_NAMES)
def prose_test(path: str, is_beside_chat: bool = False) -> Test | None:
    """What a value there must pass to be prose. A name lowers or raises the bar, and some rule prose out."""
    name = plain_name(path)
    if _NEVER_PROSE.search(name):
        return None
    if LABEL_NAME.search(name):
        return _is_no_label
    if is_title(path):
        return is_sentence if is_beside_chat else is_phrase
    is_named_so = slot_of(name.rpartition(".")[2]) is not Slot.OTHER or TEXT_NAME.search(name) or _ABOUT.search(name)
    return is_phrase if is_named_so else is_sentence


class _Plan(NamedTuple):
    """What the names of a record's fields say, which is the same for most records of a file."""

    tests: list[tuple[Any, Test]]
    questions: list[Any]
    answers: list[Any]


@lru_cache(KNOWN_NAMES)
def _plan(keys: tuple[Any, ...], read: tuple[str, ...], is_chat: bool) -> _Plan:
    """A chat's reader has seen all that is within the fields that it read."""
    taken = {path.partition(".")[0] for path in read} if is_chat else read
    tests = [(key, test) for key in keys if key not in taken and (test := prose_test(str(key), is_chat))]
    questions = [key for key in keys if slot_of(key) is Slot.QUESTION and not is_chat]
    answers = [key for key in keys if slot_of(key) is Slot.ANSWER]
    has_more = any(slot_of(key) in _EXCHANGE for key, _ in tests)
    return _Plan(tests, questions if has_more else [], answers)


def _strings(key: Any, value: Any) -> list[Part]:
    """Tables hold lists and objects as strings. What is in those has the string's path."""
    path = str(key)
    if type(value) is str and value.startswith(_PACKED) and (inside := unpacked(value)) is not value:
        return [(path, text) for inner, text in leaves(inside, path) if _is_wanted(inner, text)]
    return leaves(value, path)


def _is_wanted(path: str, text: str) -> bool:
    return slot_at(path) is Slot.CHOICES or bool((test := prose_test(path)) and test(text))


def _may_hold_prose(value: Any, path: str, depth: int = 0) -> bool:
    """A quick look at an object or a list."""
    if depth > 2:
        return True
    is_object = type(value) is dict
    for key, member in value.items() if is_object else enumerate(value):
        kind = type(member)
        if kind is str:
            if (" " in member or not member.isascii()) and _is_wanted(f"{path}.{key}" if is_object else path, member):
                return True
        elif kind is dict or kind is list:
            if _may_hold_prose(member, f"{path}.{key}" if is_object else path, depth + 1):
                return True
        elif not is_object and (kind is int or kind is float) and type(value[-1]) is kind:
            return False  # It is a list of numbers, and may be long.
    return False


def _prose_within(key: Any, value: Any, read: Collection[str], is_chat: bool) -> list[Part]:
    """A path that has any prose is read whole."""
    strings = [part for part in leaves(value, str(key)) if part[0] not in read]
    prose = {path for path, text in strings if (test := prose_test(path, is_chat)) and test(text)}
    below_read = tuple(f"{path}." for path in read if "." in path)
    return [part for part in strings if part[0] in prose and not part[0].startswith(below_read)]


def _asked_or_answered(key: Any, value: Any) -> list[Part]:
    """However short it is, but without the labels and ids beside it."""
    strings = _strings(key, value) or leaves(value, str(key))
    return [part for part in strings if part[0] == key or prose_test(part[0]) is is_phrase or _is_wanted(*part)]


def extras_in(record: dict[Any, Any], read: tuple[str, ...], is_chat: bool = False) -> list[Part]:
    """In the record's order, copies included. `read` has the paths that its shape gave."""
    tests, questions, answers = _plan(tuple(record), read, is_chat)
    is_exchange = (
        bool(questions) and any(map(record.get, questions)) and any(record[key] is not None for key in answers)
    )
    extras: list[Part] = []
    for key, test in tests:
        value = record[key]
        kind = type(value)
        if is_exchange and slot_of(key) in _EXCHANGE:
            extras += [part for part in _asked_or_answered(key, value) if part[0] not in read]
        elif kind is str:
            if " " in value or not value.isascii() or "\n" in value:
                if value[-1] in "]}" and value.startswith(_PACKED):
                    extras += _strings(key, value) if test is is_phrase or _PACKED_SENTENCE.search(value) else ()
                elif test(value):
                    extras.append((str(key), value))
        elif (kind is dict or kind is list) and _may_hold_prose(value, str(key)):
            extras += _prose_within(key, value, read, is_chat)
    return extras


def any_has_prose(key: str, values: list[str]) -> bool:
    """Whether one of that field's values would be read."""
    joined = "".join(values)
    if joined.isascii() and " " not in joined and "\n" not in joined:
        return False
    return any(extras_in({key: value}, ()) for value in set(values))
