"""These requests belong to no one feature: tabs, the language, notices, the clipboard, stopping and lookups."""

import os
import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from tokui.core import locales
from tokui.core.atomic import write_privately
from tokui.core.errors import explain
from tokui.core.i18n import retranslated, sentences, tr, tr_n, translatable
from tokui.core.locales import ENGLISH, known_locale, remember_locale, use_locale
from tokui.core.paths import state_folder
from tokui.tasks.launch import Launch
from tokui.ui.state.requests import ClipboardText, Lookup, Notice, Request
from tokui.ui.state.store import Handler, Store, handles

OWN_NAME = translatable("This language's name for itself")


class TabRequest(Request):
    code: str


class LanguageRequest(Request):
    """Switch to the next language, and remember the choice."""

    notice: Notice | None
    """The notice on the screen is shown again in the new language."""


class NoticeRequest(Request):
    text: str


class CopyRequest(Request):
    text: str
    announcement: str
    """This sentence says what was sent to the clipboard."""


def ids_copy(ids: Sequence[int]) -> CopyRequest:
    announcement = tr_n(
        "Sent {count:,} id to the terminal's clipboard.", "Sent {count:,} ids to the terminal's clipboard.", len(ids)
    )
    return CopyRequest(str(list(ids)), announcement)


class StopRequest(Request):
    """End playing, and whatever long work is under way."""


@cache
def _own_name(locale: str) -> str:
    """The name is on the first screen, so it is read from the catalogue's text, without the cost of parsing that."""
    if locale == ENGLISH:
        return "English"  # Not translated: it is for those who read only English.
    catalogue = (locales.CATALOGUES / f"{locale}.po").read_bytes()
    found = re.search(rb'msgid "%b"\s+msgstr "([^"]+)"' % OWN_NAME.encode(), catalogue)
    return found[1].decode() if found else locale


def _locale_after(locale: str) -> str:
    codes = locales.locales()
    return codes[(codes.index(locale) + 1) % len(codes)]


def switch_labels() -> list[str]:
    """List ever shorter labels that a reader of any language knows. The last names only the next language."""
    others = [_own_name(locale) for locale in locales.locales() if locale != ENGLISH]
    with_all = ["/".join([*others, english]) for english in (_own_name(ENGLISH), ENGLISH.upper())]
    return [*with_all, _own_name(_locale_after(locales.current_locale()))]


def _remember(locale: str) -> str | None:
    """Remember the language, and return why the next start will not be in it, if it will not."""
    try:
        remember_locale(locale)
    except OSError as error:
        return tr("The language could not be remembered. {reason}", reason=explain(error))
    if (forced := os.environ.get("TOKUI_LOCALE")) and known_locale(forced) != locale:
        return tr(
            "TOKUI_LOCALE is set, so the next start is in {language}. Unset it to keep this choice.",
            language=_own_name(known_locale(forced)),
        )
    return None


class GeneralHandler(Handler):
    def __init__(self, store: Store, launch: Launch) -> None:
        super().__init__(store, launch)
        self._last_lookups: dict[type, Lookup[Any]] = {}
        self._notice_of_language: Notice | None = None

    @handles(TabRequest)
    def show_tab(self, request: TabRequest) -> None:
        self.store.change(tab=request.code)

    @handles(LanguageRequest)
    def switch_language(self, request: LanguageRequest) -> None:
        locale = _locale_after(self.scene.locale)
        use_locale(locale)
        self._last_lookups.clear()  # A result may hold a warning or a refusal.
        self.store.change(locale=locale, fills=self.scene.fills + 1)  # The text field is made anew, and needs its text.
        notice = request.notice
        if caveat := _remember(locale):
            self._say_of_language(caveat, seconds=20)
        elif notice and notice is not self._notice_of_language:
            self.store.effects.append(notice._replace(text=retranslated(notice.text)))
        elif locale != ENGLISH:
            self._say_of_language(tr("With an input method on, hold Alt with a letter key."), seconds=6)

    def _say_of_language(self, text: str, seconds: float) -> None:
        """Such a notice is no longer true after the next switch, so it is not carried over."""
        self._notice_of_language = Notice(text, seconds, is_error=False)
        self.store.effects.append(self._notice_of_language)

    @handles(NoticeRequest)
    def say(self, request: NoticeRequest) -> None:
        self.store.say(request.text)

    @handles(CopyRequest)
    def copy(self, request: CopyRequest) -> None:
        """A terminal may ignore the request and cannot say so, so the text goes to a file too."""
        self.store.effects.append(ClipboardText(request.text))
        path = state_folder() / "copied.txt"
        write_privately(path, request.text.encode("utf-8", "replace"))
        advice = tr("If pasting gives nothing, see {path}", path=path)
        self.store.say(sentences(request.announcement, advice))

    @handles(StopRequest)
    def stop(self, request: StopRequest) -> None:
        if self.scene.tuning and self.scene.tuning.is_training:
            self.store.enough_tuning.set()
            return
        self.store.pause()
        self.store.worker.stop()
        self.store.background.interrupt()

    @handles(Lookup)
    def look_up(self, lookup: Lookup[Any]) -> None:
        kind = type(lookup)
        if self._last_lookups.get(kind) == lookup:
            return
        self._last_lookups[kind] = lookup

        def arrive(result: object) -> None:
            others = [entry for entry in self.scene.results if type(entry[0]) is not kind]
            self.store.change(results=(*others, (lookup, result)))

        self.store.background.start(f"{kind.__module__}.{kind.__name__}", lookup.find, arrive)
