"""Tell prose from ids, labels, hashes, URLs, dates and numbers, by the values themselves."""

import json
import re
from enum import IntEnum
from functools import lru_cache

from tokui.corpus.field_paths import leaves

JUDGED = 400  # A value is judged by this many characters from its start.
PHRASE_WORDS, SENTENCE_WORDS = 2, 6
LONGEST_WORD = 40  # Runs of ASCII that are longer than this, on average, are encoded data.
SPREAD = 32  # A field is judged by about this many of its values.
LABEL_REPEATS = 3
SHORT = 64  # Values of up to this many characters are often labels, which come again.

# Han, kana, Thai, Lao, Tibetan, Burmese and Khmer have no spaces. Two of their letters count as a word.
_UNSPACED = re.compile(
    "[\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]"
)
_PLAIN_PHRASE = re.compile(r"[A-Za-z]{1,20}[,:;]? [A-Za-z]{1,20}(?:[ ,:;]\D{0,300})?")
_LETTER = re.compile(r"[^\W\d_]")
_SENTENCE_MARK = re.compile(r"[。！？；，…।؟]|[.!?][\"'”’)]*(?:\s|$)")
_URL, _EMAIL = r"[a-z][a-z0-9+.-]*://[^，。]+", r"[^@，。]+@[\w.-]+"
_FILE_NAME = r"[^，。]+\.(?:jpe?g|png|gif|wav|mp[34]|flac|txt|jsonl?|pdf|html?|md)"
_ADDRESS = re.compile(f"{_URL}|{_EMAIL}|{_FILE_NAME}", re.I)
_CODED_NAME = re.compile(r"[^\W_]{1,8}(?:_[^\W_]{1,12})+|[^\W_]{1,8}-\d+")
_TIME = re.compile(r"\d{4}|\d:\d\d|\d月")
_CALENDAR = re.compile(
    r"(?<![a-z])(?:(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}"
    r"|[ap]m|utc|gmt|[a-z]{1,2}[sd]t|cet|st|nd|rd|th|at|t|z)(?![a-z])|(?:星期|周).|[上下]午|[年月日号时時点分秒년월일]",
    re.I,
)
# A name only tips the scales, for values that are too short to tell.
LABEL_NAME = re.compile(
    r"(?:^|[\W_])(?:id|label|tag|class|categor(?:y|ie)|type|topic|domain|source|lang(?:uage)?|licen[cs]e|author|user"
    r"|name|role|speaker|split|status|date|time|标签|类别|分类|来源|作者)s?$",
    re.I,
)
TEXT_NAME = re.compile(
    r"(?:^|[\W_])(?:text|content|body|sentence|paragraph|question|answer|input|output|choice|option"
    r"|正文|内容|问题|答案|回答)s?\d*$",
    re.I,
)


class ValueKind(IntEnum):
    MACHINE = 0
    """It is a number, an id, a hash, a URL, a file name or a date."""
    WORD = 1
    PHRASE = 2
    SENTENCE = 3


def _is_date(text: str) -> bool:
    return bool(_TIME.search(text)) and not _LETTER.search(_CALENDAR.sub("", text))


def _kind_of_json(text: str) -> ValueKind | None:
    """Tables hold lists and objects as strings."""
    try:
        inside = leaves(json.loads(text))
    except (ValueError, RecursionError):
        return None
    return ValueKind.SENTENCE if any(kind_of(text) is ValueKind.SENTENCE for _, text in inside) else ValueKind.MACHINE


def kind_of(value: str) -> ValueKind:
    text = value[:JUDGED].strip()
    if text.isascii() and " " not in text and "\n" not in text:
        return ValueKind.WORD if text.rstrip(".!?").isalpha() and len(text) < LONGEST_WORD / 2 else ValueKind.MACHINE
    if text.startswith(('{"', '["', "[{")) and (kind := _kind_of_json(value)) is not None:
        return kind
    runs = text.split()
    if _is_date(text) or _CODED_NAME.fullmatch(text) or all(map(_ADDRESS.fullmatch, runs)):
        return ValueKind.MACHINE
    is_parse_tree = text.startswith("(") and text.count("(") > max(2, len(runs) / 5)
    if is_parse_tree or (text.isascii() and len(text) > LONGEST_WORD * len(runs)):
        return ValueKind.MACHINE
    spaced, unspaced = _UNSPACED.subn(" ", text)
    words = unspaced / 2 + sum(1 for run in spaced.split() if _LETTER.search(run))
    if words >= SENTENCE_WORDS or (words >= PHRASE_WORDS and _SENTENCE_MARK.search(text)):
        return ValueKind.SENTENCE
    if words >= PHRASE_WORDS:
        return ValueKind.PHRASE
    return ValueKind.WORD if words else ValueKind.MACHINE


@lru_cache(4096)
def _is_short_sentence(value: str) -> bool:
    if value.isascii() and len(value.split()) < SENTENCE_WORDS and not _SENTENCE_MARK.search(value):
        return False
    return kind_of(value) is ValueKind.SENTENCE


def is_sentence(value: str) -> bool:
    if " " not in value and value.isascii():
        return False
    return _is_short_sentence(value) if len(value) <= SHORT else kind_of(value) is ValueKind.SENTENCE


def is_phrase(value: str) -> bool:
    """A sentence counts as a phrase too."""
    return bool(_PLAIN_PHRASE.fullmatch(value)) or kind_of(value) >= ValueKind.PHRASE


def is_repetitive(values: list[str]) -> bool:
    return len(set(values)) * LABEL_REPEATS <= len(values)


def is_prose(path: str, values: list[str], *, is_label: bool, is_beside_prose: bool = True) -> bool:
    """Tell whether most of a field's characters are prose. One whose values repeat as labels do must hold sentences."""
    if is_beside_prose and TEXT_NAME.search(path):
        least = ValueKind.WORD
    else:
        least = ValueKind.SENTENCE if is_label or LABEL_NAME.search(path) else ValueKind.PHRASE
    spread = values[:: len(values) // SPREAD + 1]
    prose = sum(len(value) for value in spread if kind_of(value) >= least)
    return 2 * prose >= sum(map(len, spread))
