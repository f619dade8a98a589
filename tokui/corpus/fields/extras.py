"""The prose that a record of a known shape has in its other fields, less what only repeats the rest.

Each record is judged by itself, so a file gives the same text whether it is read whole or in spans.
"""

import re
from collections.abc import Callable, Collection
from functools import lru_cache
from typing import Any, NamedTuple

from tokui.corpus.chat.slots import ANSWERING, KNOWN_NAMES, Slot, plain_name, slot_at, slot_of
from tokui.corpus.field_paths import FieldText, leaves, unpacked
from tokui.corpus.prose import LABEL_NAME, TEXT_NAME, is_phrase, is_sentence

LONG_LABEL = 200  # No label has more characters than this.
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

_MAX_PATHS = 32  # Each is compared with each, so any more are not compared.
MAX_SEARCHES = 64  # A longer list is looked for as one text.
# A template adds at most this many characters, and then this many for each of its parts.
_TEMPLATE, TEMPLATE_FOR_PART = 600, 60
LONG = 40  # A copy of so many characters is known with other spacing, marks or letter case too.
_UNSAID = re.compile(r"</?[a-zA-Z][^<>]*>|\W+")
_RUN = re.compile(r"\w{3,4}")
_TEMPLATE_MARK = re.compile(r"###|<\||\[/?INST\]|</?s>|<start_of_turn>|^(?:Human|User|Assistant):", re.M | re.I)
_WHOLE_NAME = re.compile(r"(?:^|_)(?:text|prompt|formatted|template|full)(?:_|$)")
_RAW_NAME = re.compile(r"(?:^|[._])(?:raw|html|orig|original)(?:[._]|$)", re.IGNORECASE)

Test = Callable[[str], bool]


def _is_no_label(text: str) -> bool:
    is_whole = text[-1] in _ENDS and (text.count(" ") > 2 or not text.isascii())
    return (is_whole or len(text) > LONG_LABEL) and is_sentence(text)


@lru_cache(KNOWN_NAMES)
def is_title(path: str) -> bool:
    return bool(_TITLE.search(plain_name(path)))


@lru_cache(KNOWN_NAMES)
def prose_test(path: str, is_beside_chat: bool = False) -> Test | None:
    """Give the test that a value on this path must pass to be prose.

    A name lowers or raises the bar, and some rule prose out.
    """
    name = plain_name(path)
    if _NEVER_PROSE.search(name):
        return None
    if LABEL_NAME.search(name):
        return _is_no_label
    if is_title(path):
        return is_sentence if is_beside_chat else is_phrase
    is_named_so = slot_of(name.rpartition(".")[2]) is not Slot.OTHER or TEXT_NAME.search(name) or _ABOUT.search(name)
    return is_phrase if is_named_so else is_sentence


class _KeyTests(NamedTuple):
    """What the names of a record's fields say, which is the same for most records of a file."""

    tests: list[tuple[Any, Test]]
    questions: list[Any]
    answers: list[Any]


@lru_cache(KNOWN_NAMES)
def _key_tests(keys: tuple[Any, ...], read: tuple[str, ...], is_chat: bool) -> _KeyTests:
    """A chat's reader has seen all that is within the fields that it read."""
    taken = {path.partition(".")[0] for path in read} if is_chat else read
    tests = [(key, test) for key in keys if key not in taken and (test := prose_test(str(key), is_chat))]
    questions = [key for key in keys if slot_of(key) is Slot.QUESTION and not is_chat]
    answers = [key for key in keys if slot_of(key) is Slot.ANSWER]
    has_more = any(slot_of(key) in _EXCHANGE for key, _ in tests)
    return _KeyTests(tests, questions if has_more else [], answers)


def _strings(key: Any, value: Any) -> list[FieldText]:
    """Tables hold lists and objects as strings. What is in those has the string's path."""
    path = str(key)
    if type(value) is str and value.startswith(_PACKED) and (inside := unpacked(value)) is not value:
        return [(path, text) for inner, text in leaves(inside, path) if _is_wanted(inner, text)]
    return leaves(value, path)


def _is_wanted(path: str, text: str) -> bool:
    return slot_at(path) is Slot.CHOICES or bool((test := prose_test(path)) and test(text))


def _may_hold_prose(value: Any, path: str, depth: int = 0) -> bool:
    """This is only a quick look at an object or a list."""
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


def _prose_within(key: Any, value: Any, read: Collection[str], is_chat: bool) -> list[FieldText]:
    """A path that has any prose is read whole."""
    strings = [part for part in leaves(value, str(key)) if part[0] not in read]
    prose = {path for path, text in strings if (test := prose_test(path, is_chat)) and test(text)}
    below_read = tuple(f"{path}." for path in read if "." in path)
    return [part for part in strings if part[0] in prose and not part[0].startswith(below_read)]


def _asked_or_answered(key: Any, value: Any) -> list[FieldText]:
    """Take a question or an answer however short it is, but without the labels and ids beside it."""
    strings = _strings(key, value) or leaves(value, str(key))
    return [part for part in strings if part[0] == key or prose_test(part[0]) is is_phrase or _is_wanted(*part)]


def extras_in(record: dict[Any, Any], read: tuple[str, ...], is_chat: bool = False) -> list[FieldText]:
    """List a record's other prose in order, copies included. `read` has the paths that its shape gave."""
    tests, questions, answers = _key_tests(tuple(record), read, is_chat)
    is_exchange = (
        bool(questions) and any(map(record.get, questions)) and any(record[key] is not None for key in answers)
    )
    extras: list[FieldText] = []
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
    """Tell whether one of that field's values would be read."""
    joined = "".join(values)
    if joined.isascii() and " " not in joined and "\n" not in joined:
        return False
    return any(extras_in({key: value}, ()) for value in set(values))


_TextsByPath = dict[str, list[str]]


@lru_cache(KNOWN_NAMES)
def _is_raw(path: str) -> bool:
    """A field with such a name may be the page that the text was taken from."""
    return bool(_RAW_NAME.search(path))


def _letters(text: str) -> str:
    return _UNSAID.sub("", text).lower()


def _is_quoted(text: str, whole: str) -> bool:
    return text.strip().rstrip(".…") in whole


def _is_within(texts: list[str], whole: str) -> bool:
    own = "".join(texts)
    if len(own) > 2 * len(whole) + LONG:
        return False
    if _is_quoted(own, whole) or (1 < len(texts) <= MAX_SEARCHES and all(_is_quoted(text, whole) for text in texts)):
        return True
    return len(own) >= LONG and _shares_words(own, whole) and _letters(own) in _letters(whole)


def is_heading_of(title: str, text: str) -> bool:
    """A text may well mention its title, which is a copy only where the text has it as its first line."""
    return text[: len(title) + LONG].lstrip("#= \n").partition("\n")[0].strip("= ") == title.strip()


def _shares_words(text: str, whole: str) -> bool:
    """This is only a quick look, since most fields are no copies."""
    return text.startswith("<") or all(map(whole.lower().__contains__, _RUN.findall(text[:LONG].lower())))


def _is_pasted(path: str, texts: _TextsByPath, talk: Collection[str]) -> bool:
    """Tell whether a field is the question, with or without the answer, put into a template."""
    others = [(other, text.strip()) for other in texts if other != path for text in texts[other]]
    if len(texts[path]) > 1 or not (talk or any(slot_at(other) in ANSWERING for other, _ in others)):
        return False
    rest, found = texts[path][0], []
    for other, text in sorted(others, key=lambda part: -len(part[1])):
        if text and text in rest:
            rest = rest.replace(text, "\n", 1)
            found.append(other)
    has_question = any(other in talk or slot_at(other) is Slot.QUESTION for other in found)
    if not has_question or len(rest) > _TEMPLATE + TEMPLATE_FOR_PART * len(found):
        return False
    is_named_so = len(found) > 1 and _WHOLE_NAME.search(plain_name(path))
    return bool(is_named_so or _TEMPLATE_MARK.search(rest)) or not any(map(is_sentence, rest.splitlines()))


def _repeats(path: str, other: str, texts: _TextsByPath, whole: str) -> bool:
    """An answer or a choice may quote its passage, and an input its instruction, without being a copy."""
    slot, other_slot = slot_at(path), slot_at(other)
    if is_title(path) and len(texts[path][0]) < 2 * LONG:
        return is_heading_of(texts[path][0], whole)
    if slot is other_slot is Slot.OTHER and not _is_raw(path):
        return _is_within(texts[path], whole)
    if other_slot is Slot.REJECTED or slot in (Slot.REJECTED, Slot.CHOICES):
        return False
    if slot in ANSWERING and any(slot_at(each) is Slot.QUESTION for each in texts):
        return other_slot in ANSWERING and texts[path] == texts[other]
    if slot is not Slot.OTHER and other_slot in ANSWERING:
        return False
    if slot is Slot.QUESTION and other_slot is not slot and any(slot_at(each) in ANSWERING for each in texts):
        return False
    if plain_name(path) in ("input", "context") and other_slot is Slot.QUESTION:
        return texts[path] == texts[other]
    if _is_raw(path) and slot is Slot.OTHER and len(opening := _letters(whole[: 2 * LONG])) >= LONG / 4:
        return opening in _letters("".join(texts[path])) or _is_within(texts[path], whole)
    return _is_within(texts[path], whole)


def _is_copy(path: str, texts: _TextsByPath, talk: Collection[str]) -> bool:
    if talk and _is_within(texts[path], "\n".join([text for other in talk for text in texts[other]])):
        return True
    for other, said in texts.items():
        if other != path and other not in talk and _repeats(path, other, texts, "\n".join(said)):
            return True
    return False


@lru_cache(KNOWN_NAMES)
def may_repeat(paths: tuple[str, ...]) -> bool:
    """Tell whether the fields of a known shape need comparing. An instruction, its input and its output do not."""
    slots = [slot_at(path) for path in set(paths) if plain_name(path) != "input"]
    return len(set(slots)) < len(slots)


@lru_cache(KNOWN_NAMES)
def _doubted(paths: tuple[str, ...], first: tuple[str, ...], talk: tuple[str, ...]) -> tuple[list[str], list[str]]:
    """List the paths that may be pasted together, and those that may be copies, each in the order in which they give
    way.
    """
    doubted = sorted((path for path in reversed(paths) if path not in talk), key=first.__contains__)
    is_asked = talk or any(slot_at(path) is Slot.QUESTION for path in paths)
    return [path for path in doubted if is_asked and slot_at(path) in (Slot.OTHER, Slot.QUESTION)], doubted


def without_copies(parts: list[FieldText], first: tuple[str, ...] = (), talk: tuple[str, ...] = ()) -> list[FieldText]:
    """Of two paths that say the same, one of `first` stays, or else the earlier. Those of the `talk` all stay."""
    texts: _TextsByPath = {}
    for path, text in parts:
        if path in texts or path in first or len(texts) < _MAX_PATHS:
            texts.setdefault(path, []).append(text)
    if len(texts) < 2:
        return parts
    copies = set()
    for paths, is_copy in zip(_doubted(tuple(texts), first, talk), (_is_pasted, _is_copy), strict=True):
        for path in paths:
            if path in texts and is_copy(path, texts, talk):
                copies.add(path)
                del texts[path]
    return [part for part in parts if part[0] not in copies] if copies else parts
