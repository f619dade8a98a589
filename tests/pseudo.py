"""A made-up language, in which any word that is still in Latin letters did not come from the catalogue."""

import gettext
import re
import string
from contextlib import contextmanager

import catalogues

from tokui.core.i18n import use_catalogue

_CYRILLIC = "абцдефгхийклмнопчрстувшжыз"
_LETTERS = str.maketrans(string.ascii_letters, _CYRILLIC + _CYRILLIC.upper())
_FIELD = re.compile(r"(\{[^{}]*\}|%(?:\(\w+\))?[sr])")


def pseudo(text):
    return "".join(part if index % 2 else part.translate(_LETTERS) for index, part in enumerate(_FIELD.split(text)))


class _Catalogue(gettext.NullTranslations):
    """Like a real one, it knows only the messages that were extracted."""

    def __init__(self):
        super().__init__()
        self.known = {message.text for message in catalogues.messages()}

    def gettext(self, message):
        return pseudo(message) if message in self.known else message

    def ngettext(self, one, many, count):
        message = one if count == 1 else many
        return pseudo(message) if one in self.known else message


@contextmanager
def pseudo_language():
    use_catalogue(_Catalogue())
    try:
        yield
    finally:
        use_catalogue(gettext.NullTranslations())


def latin_words(text):
    """Of two letters or more, since one is a key."""
    return set(re.findall(r"[A-Za-z]{2,}", text))
