"""The languages that the switch goes through, and what each calls itself."""

import re
from functools import cache

from tokui.core import locales
from tokui.core.locales import ENGLISH
from tokui.core.messages import translatable

OWN_NAME = translatable("This language's name for itself")


@cache
def own_name(locale: str) -> str:
    """It is on the first screen, so it is found in the catalogue's text, without the cost of parsing that."""
    if locale == ENGLISH:
        return "English"  # Not translated: it is for those who read only English.
    catalogue = (locales.CATALOGUES / f"{locale}.po").read_bytes()
    found = re.search(rb'msgid "%b"\s+msgstr "([^"]+)"' % OWN_NAME.encode(), catalogue)
    return found[1].decode() if found else locale


def locale_after(locale: str) -> str:
    codes = locales.locales()
    return codes[(codes.index(locale) + 1) % len(codes)]


def switch_labels() -> list[str]:
    """Labels that a reader of any of the languages knows, ever shorter. The last names only the next language."""
    others = [own_name(locale) for locale in locales.locales() if locale != ENGLISH]
    with_all = ["/".join([*others, english]) for english in (own_name(ENGLISH), ENGLISH.upper())]
    return [*with_all, own_name(locale_after(locales.current_locale()))]
