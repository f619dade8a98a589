"""Every sentence that a person reads passes through here, so that it can be translated.

A message is a whole sentence with named fields, since other languages have another word order. Logic tests
codes, never these words.
"""

import gettext
from collections.abc import Iterable
from functools import reduce
from typing import Any

_catalogue: gettext.NullTranslations = gettext.NullTranslations()


def use_catalogue(catalogue: gettext.NullTranslations) -> None:
    global _catalogue
    _catalogue = catalogue


def translated(text: str) -> str:
    """For text that has no fields, or whose fields someone else fills in."""
    return _catalogue.gettext(text) if text else text


def tr(message: str, /, **fields: Any) -> str:
    """The message in the reader's language, with its `{fields}` filled in."""
    return _catalogue.gettext(message).format(**fields)


def tr_n(one: str, many: str, count: int, /, **fields: Any) -> str:
    """The same, for a message that depends on its `{count}`."""
    return _catalogue.ngettext(one, many, count).format(count=count, **fields)


def translatable(message: str) -> str:
    """Mark a message in a table or a declaration. Whoever shows it calls `tr`."""
    return message


def sentences(*parts: str) -> str:
    """One after another. Chinese has no space between them."""
    return reduce(lambda first, second: tr("{first} {second}", first=first, second=second), parts)


def clauses(*parts: str) -> str:
    """With the reader's comma between them."""
    return reduce(lambda first, second: tr("{first}, {second}", first=first, second=second), parts)


def headed(name: object, text: str) -> str:
    """With the reader's colon between them."""
    return tr("{name}: {text}", name=name, text=text)


def listed(names: Iterable[str]) -> str:
    """Chinese has one comma for lists, and another for clauses."""
    first, *rest = [*names] or [""]
    return reduce(lambda names, name: tr("{names}, {name}", names=names, name=name), rest, first)
