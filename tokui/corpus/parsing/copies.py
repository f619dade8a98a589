"""Fields that only say again what other fields of their record say."""

import re
from collections.abc import Collection
from functools import lru_cache

from tokui.corpus.chats.slots import ANSWERING, KNOWN_NAMES, Slot, plain_name, slot_at
from tokui.corpus.parsing.extras import is_title
from tokui.corpus.paths import Part
from tokui.corpus.prose import is_sentence

MAX_PATHS = 32  # Each is compared with each, so any more are not compared.
MAX_SEARCHES = 64  # A longer list is looked for as one text.
TEMPLATE, TEMPLATE_FOR_PART = 600, 60  # The most characters that a template adds, and then for each of its parts.
LONG = 40  # A copy of so many characters is known with other spacing, marks or letter case too.
_UNSAID = re.compile(r"</?[a-zA-Z][^<>]*>|\W+")
_RUN = re.compile(r"\w{3,4}")
_TEMPLATE_MARK = re.compile(r"###|<\||\[/?INST\]|</?s>|<start_of_turn>|^(?:Human|User|Assistant):", re.M | re.I)
_WHOLE_NAME = re.compile(r"(?:^|_)(?:text|prompt|formatted|template|full)(?:_|$)")
_RAW_NAME = re.compile(r"(?:^|[._])(?:raw|html|orig|original)(?:[._]|$)", re.IGNORECASE)

Texts = dict[str, list[str]]
"""By path."""


@lru_cache(KNOWN_NAMES)
def _is_raw(path: str) -> bool:
    """Such a field may be the page that the text was taken from."""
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
    """A quick look, since most fields are no copies."""
    return text.startswith("<") or all(map(whole.lower().__contains__, _RUN.findall(text[:LONG].lower())))


def _is_pasted(path: str, texts: Texts, talk: Collection[str]) -> bool:
    """Whether it is the question, with or without the answer, put into a template."""
    others = [(other, text.strip()) for other in texts if other != path for text in texts[other]]
    if len(texts[path]) > 1 or not (talk or any(slot_at(other) in ANSWERING for other, _ in others)):
        return False
    rest, found = texts[path][0], []
    for other, text in sorted(others, key=lambda part: -len(part[1])):
        if text and text in rest:
            rest = rest.replace(text, "\n", 1)
            found.append(other)
    has_question = any(other in talk or slot_at(other) is Slot.QUESTION for other in found)
    if not has_question or len(rest) > TEMPLATE + TEMPLATE_FOR_PART * len(found):
        return False
    is_named_so = len(found) > 1 and _WHOLE_NAME.search(plain_name(path))
    return bool(is_named_so or _TEMPLATE_MARK.search(rest)) or not any(map(is_sentence, rest.splitlines()))


def _repeats(path: str, other: str, texts: Texts, whole: str) -> bool:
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


def _is_copy(path: str, texts: Texts, talk: Collection[str]) -> bool:
    if talk and _is_within(texts[path], "\n".join([text for other in talk for text in texts[other]])):
        return True
    for other, said in texts.items():
        if other != path and other not in talk and _repeats(path, other, texts, "\n".join(said)):
            return True
    return False


@lru_cache(KNOWN_NAMES)
def may_repeat(paths: tuple[str, ...]) -> bool:
    """Whether the fields of a known shape need comparing. An instruction, its input and its output do not."""
    slots = [slot_at(path) for path in set(paths) if plain_name(path) != "input"]
    return len(set(slots)) < len(slots)


@lru_cache(KNOWN_NAMES)
def _doubted(paths: tuple[str, ...], first: tuple[str, ...], talk: tuple[str, ...]) -> tuple[list[str], list[str]]:
    """The paths that may be pasted together, and those that may be copies, each in the order in which they give way."""
    doubted = sorted((path for path in reversed(paths) if path not in talk), key=first.__contains__)
    is_asked = talk or any(slot_at(path) is Slot.QUESTION for path in paths)
    return [path for path in doubted if is_asked and slot_at(path) in (Slot.OTHER, Slot.QUESTION)], doubted


def without_copies(parts: list[Part], first: tuple[str, ...] = (), talk: tuple[str, ...] = ()) -> list[Part]:
    """Of two paths that say the same, one of `first` stays, or else the earlier. Those of the `talk` all stay."""
    texts: Texts = {}
    for path, text in parts:
        if path in texts or path in first or len(texts) < MAX_PATHS:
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
