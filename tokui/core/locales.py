"""Choose the reader's language. English is built in, and each catalogue in tokui/locales adds another."""

import gettext
import io
import os
import re
import struct
import sys
import zlib
from contextlib import suppress
from pathlib import Path

from tokui.core.atomic import write_privately
from tokui.core.i18n import use_catalogue
from tokui.core.paths import cache_folder, state_folder

ENGLISH = "en"
CATALOGUES = Path(__file__).parent.parent / "locales"
_SYSTEM_VARIABLES = ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")
_current = ENGLISH


def locales() -> list[str]:
    return [ENGLISH, *sorted(path.stem for path in CATALOGUES.glob("*.po"))]


def current_locale() -> str:
    return _current


def known_locale(name: str) -> str:
    """Pick a language from a name such as zh_CN.UTF-8, or a list with colons. With no catalogue it is English."""
    languages = (re.split(r"[_.@-]", one.strip().lower())[0] for one in name.split(":"))
    return next((language for language in languages if language == ENGLISH or language in locales()), ENGLISH)


def catalogue_of(locale: str) -> gettext.NullTranslations:
    """Compile a catalogue on first use, so that installing needs no step for it. The result is cached on disk."""
    if locale == ENGLISH:
        return gettext.NullTranslations()
    source = CATALOGUES / f"{locale}.po"
    name = f"{locale}-{zlib.crc32(source.read_bytes()):08x}.mo"
    # A cached file that is cut short fails to load, and is compiled again.
    with suppress(OSError, struct.error), (cache_folder() / name).open("rb") as file:
        return gettext.GNUTranslations(file)
    import polib

    compiled = polib.pofile(str(source), encoding="utf-8").to_binary()
    with suppress(OSError):
        write_privately(cache_folder() / name, compiled)
    return gettext.GNUTranslations(io.BytesIO(compiled))


def use_locale(name: str) -> None:
    global _current
    if (locale := known_locale(name)) != _current:
        use_catalogue(catalogue_of(locale))
        _current = locale


def _memory() -> Path:
    return state_folder() / "locale"


def remember_locale(locale: str) -> None:
    write_privately(_memory(), locale.encode())


def _remembered() -> str:
    with suppress(OSError, ValueError):
        return _memory().read_text("utf-8")
    return ""


def _of_the_system() -> str:
    if sys.platform == "win32" and not any(map(os.environ.get, _SYSTEM_VARIABLES)):
        import ctypes
        import locale

        return locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "")
    return next(filter(None, map(os.environ.get, _SYSTEM_VARIABLES)), "")


def chosen_locale(flag: str | None) -> str:
    return known_locale(flag or os.environ.get("TOKUI_LOCALE") or _remembered() or _of_the_system())
