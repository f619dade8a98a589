"""Translate a sentence that was worded before the language was switched, and has been kept as plain text."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from string import Formatter
from typing import NamedTuple

import polib

from tokui.core import locales
from tokui.core.i18n import headed, sentences
from tokui.core.locales import ENGLISH

# No kept message has more characters, sentences or messages within messages, and matching slows with each.
LONGEST, MOST_SENTENCES, DEEPEST = 500, 5, 2
LEAST_PHRASE = 8  # Characters of a message's own. A field with fewer may well be a name, and stays.
_SENTENCE_END = re.compile(r"[.?!] |[。？！]")
_COLON = re.compile(": |：")


class Match(NamedTuple):
    known: int
    """How many of the text's characters the catalogue accounts for."""
    text: str


class Template(NamedTuple):
    words: tuple[str, ...]
    """What stands between its fields."""
    pattern: str
    translations: tuple[str, ...]
    """The singular first, and a plural last."""


def _wordings(locale: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each message, with its forms in a language."""
    code = locales.locales()[1] if locale == ENGLISH else locale  # Any catalogue holds the English.
    for entry in polib.pofile(str(locales.CATALOGUES / f"{code}.po"), encoding="utf-8"):
        forms = (
            (entry.msgid, entry.msgid_plural) if locale == ENGLISH else (entry.msgstr, *entry.msgstr_plural.values())
        )
        yield entry.msgid, tuple(filter(None, forms))


def _template(form: str, translations: tuple[str, ...]) -> Template:
    words, pattern = [], ""
    for word, field, _, _ in Formatter().parse(form):
        words.append(word)
        pattern += re.escape(word)
        if field:
            pattern += f"(?P={field})" if f"(?P<{field}>" in pattern else f"(?P<{field}>.+?)"
    return Template(tuple(words), pattern, translations)


@cache
def _templates(source: str, target: str) -> list[Template]:
    translations = {message: forms for message, forms in _wordings(target) if forms}
    return [
        _template(form, translations[message])
        for message, forms in _wordings(source)
        for form in forms
        if message in translations
    ]


def _as_one_message(text: str, templates: list[Template], depth: int = 0) -> Match:
    """Several may fit, and the one that accounts for most is meant."""
    best = Match(0, text)
    for words, pattern, translations in templates:
        may_fit = all(word in text for word in words) and any(map(str.isalpha, "".join(words)))
        if may_fit and (found := re.fullmatch(pattern, text, re.S)):
            fields = {name: _field(value, templates, depth + 1) for name, value in found.groupdict().items()}
            if (known := sum(map(len, words)) + sum(field.known for field in fields.values())) > best.known:
                parts = Formatter().parse(translations[0 if found.groupdict().get("count") == "1" else -1])
                best = Match(known, "".join(word + (fields[name].text if name else "") for word, name, _, _ in parts))
    return best


def _field(value: str, templates: list[Template], depth: int) -> Match:
    """It may be a message itself, such as a reason or a count."""
    match = _as_one_message(value, templates, depth) if depth <= DEEPEST else Match(0, value)
    is_count = value[0].isdigit() and " " in value
    return match if match.known >= LEAST_PHRASE or is_count else Match(0, value)


def _as_sentence(text: str, templates: list[Template]) -> Match:
    """A file's name may head it."""
    whole = _as_one_message(text, templates)
    name, *rest = _COLON.split(text, maxsplit=1)
    if rest and (inner := _as_one_message(rest[0], templates)).known > whole.known:
        return Match(inner.known, headed(name, inner.text))
    return whole


def _as_messages(text: str, templates: list[Template]) -> Match:
    """A message may be several sentences, and several messages may have been joined."""
    best = {0: Match(0, "")}  # For the text up to each end of a sentence.
    for end in sorted({found.end() for found in _SENTENCE_END.finditer(text)} | {len(text)}):
        ways = []
        for start, before in list(best.items())[-MOST_SENTENCES:]:
            last = _as_sentence(text[start:end].strip(), templates)
            ways.append(Match(before.known + last.known, sentences(before.text, last.text) if start else last.text))
        best[end] = max(ways, key=lambda way: way.known)
    return best[len(text)] if best[len(text)].known else Match(0, text)


@lru_cache(maxsize=256)
def reworded(text: str, sources: tuple[str, ...], target: str) -> str:
    """The text is in one of `sources`, or already in `target`, the current language. What is unknown stays."""
    if len(text) > LONGEST:
        return text
    matches = [_as_messages(text, _templates(source, target)) for source in sources]
    return max(matches, key=lambda match: match.known).text
