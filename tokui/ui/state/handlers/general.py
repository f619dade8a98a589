"""Tabs, the language, notices, the clipboard and lookups."""

import os
from typing import Any

from tokui.core.errors import explain
from tokui.core.locales import ENGLISH, known_locale, remember_locale, use_locale
from tokui.core.messages import tr
from tokui.core.paths import state_folder, write_privately
from tokui.tasks.launch import Launch
from tokui.ui.state.effects import ToClipboard
from tokui.ui.state.handlers import Handler, handles
from tokui.ui.state.languages import locale_after, own_name
from tokui.ui.state.requests.general import Copy, Lookup, Say, ShowTab, Stop, SwitchLanguage
from tokui.ui.state.store import Store


def _remember(locale: str) -> str | None:
    """Returns why the next start will not be in this language, if it will not."""
    try:
        remember_locale(locale)
    except OSError as error:
        return tr("The language could not be remembered. {reason}", reason=explain(error))
    if (forced := os.environ.get("TOKUI_LOCALE")) and known_locale(forced) != locale:
        return tr(
            "TOKUI_LOCALE is set, so the next start is in {language}. Unset it to keep this choice.",
            language=own_name(known_locale(forced)),
        )
    return None


class General(Handler):
    def __init__(self, store: Store, launch: Launch) -> None:
        super().__init__(store, launch)
        self._last_lookups: dict[type, Lookup[Any]] = {}

    @handles(ShowTab)
    def show_tab(self, request: ShowTab) -> None:
        self.store.change(tab=request.code)

    @handles(SwitchLanguage)
    def switch_language(self, request: SwitchLanguage) -> None:
        locale = locale_after(self.scene.locale)
        use_locale(locale)
        self._last_lookups.clear()  # A result may hold a warning or a refusal.
        earlier = tuple(sorted({*self.scene.earlier_locales, self.scene.locale} - {locale}))
        self.store.change(locale=locale, earlier_locales=earlier, fills=self.scene.fills + 1)  # The field is made anew.
        if caveat := _remember(locale):
            self.store.say(caveat, seconds=20)
        elif locale != ENGLISH:
            self.store.say(tr("With an input method on, hold Alt with a letter key."))

    @handles(Say)
    def say(self, request: Say) -> None:
        self.store.say(request.text)

    @handles(Copy)
    def copy(self, request: Copy) -> None:
        """A terminal may ignore the request and cannot say so, so the text goes to a file too."""
        self.store.effects.append(ToClipboard(request.text))
        path = state_folder() / "copied.txt"
        write_privately(path, request.text.encode("utf-8", "replace"))
        advice = tr("If pasting gives nothing, see {path}", path=path)
        self.store.say(f"{request.announcement} {advice}")

    @handles(Stop)
    def stop(self, request: Stop) -> None:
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
