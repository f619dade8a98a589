"""Every sentence that a person reads passes through here, so that it can be translated.

A message is a whole sentence with named fields, since other languages have another word order. Its translation
remembers the message and the fields, so one that was kept can be shown in another language without being parsed.
"""

import gettext
from collections.abc import Callable, Iterable
from functools import reduce
from numbers import Number
from typing import Any

_catalogue: gettext.NullTranslations = gettext.NullTranslations()


class Translation(str):
    """Text that remembers the call that worded it. It survives pickling, but any string operation gives plain text."""

    call: tuple[Callable[..., str], tuple[str, ...], dict[str, Any]]


class _Printed(str):
    """An object as it prints. The object itself may not pickle, and an error would hold on to its frames."""

    quoted: str

    def __repr__(self) -> str:
        return self.quoted


def _kept(field: Any) -> Any:
    if isinstance(field, str | Number):
        return field
    if isinstance(text := str(field), Translation):
        return text
    printed = _Printed(text)
    printed.quoted = repr(field)
    return printed


def _worded(wording: Callable[..., str], /, *arguments: str, **fields: Any) -> str:
    text = Translation(wording(*arguments, **fields))
    text.call = wording, arguments, {name: _kept(field) for name, field in fields.items()}
    return text


def retranslated(text: str) -> str:
    """Word a kept translation in the present language. Any other text, such as a file's name, stays as it is."""
    if not isinstance(text, Translation):
        return text
    wording, arguments, fields = text.call
    return _worded(wording, *map(retranslated, arguments), **{name: retranslated(fields[name]) for name in fields})


def use_catalogue(catalogue: gettext.NullTranslations) -> None:
    global _catalogue
    _catalogue = catalogue


def has_translation(message: str) -> bool:
    return _catalogue.gettext(message) != message


def _looked_up(message: str) -> str:
    return _catalogue.gettext(message) if message else message


def _filled(message: str, /, **fields: Any) -> str:
    return _catalogue.gettext(message).format(**fields)


def _counted(one: str, many: str, /, **fields: Any) -> str:
    return _catalogue.ngettext(one, many, fields["count"]).format(**fields)


def translated(message: str) -> str:
    """Translate a message that has no fields, or whose fields the caller fills in."""
    return _worded(_looked_up, message)


def tr(message: str, /, **fields: Any) -> str:
    """Translate a message, and fill in its `{fields}`."""
    return _worded(_filled, message, **fields)


def tr_n(one: str, many: str, count: int, /, **fields: Any) -> str:
    """Translate a message whose form depends on its `{count}`."""
    return _worded(_counted, one, many, count=count, **fields)


def translatable(message: str) -> str:
    """Mark a message in a table or a declaration. Whoever shows it calls `tr`."""
    return message


def _joined(joint: str, *parts: str) -> str:
    return reduce(lambda first, second: _filled(joint, first=first, second=second), parts)


def _as_list(joint: str, *names: str) -> str:
    return reduce(lambda names, name: _filled(joint, names=names, name=name), names or [""])


def _as_lines(*parts: str) -> str:
    return "\n".join(parts)


def sentences(*parts: str) -> str:
    """Join sentences. Chinese has no space between them."""
    return _worded(_joined, translatable("{first} {second}"), *parts)


def clauses(*parts: str) -> str:
    """Join clauses with the reader's comma."""
    return _worded(_joined, translatable("{first}, {second}"), *parts)


def listed(names: Iterable[str]) -> str:
    """Join the items of a list, for which Chinese has another comma than for clauses."""
    return _worded(_as_list, translatable("{names}, {name}"), *names)


def on_lines(parts: Iterable[str]) -> str:
    return _worded(_as_lines, *parts)


def headed(name: object, text: str) -> str:
    """Put a name and the reader's colon before a text."""
    return tr("{name}: {text}", name=name, text=text)
