"""Keys that get past an input method, which keeps the letters for itself and makes the rest full-width."""

from string import ascii_letters, digits
from types import SimpleNamespace
from typing import Any, cast

from textual import events
from textual._ansi_sequences import ANSI_SEQUENCES_KEYS
from textual.keys import _character_to_key

from tokui.core.messages import translatable

RULE = translatable(
    "With an input method on, hold Alt: Alt+r is r, and Alt+Shift+a is A. "
    "Outside a field, full-width digits and signs are keys too."
)
WORD_MOVES = {"alt+b": "ctrl+left", "alt+f": "ctrl+right"}
"""In a field, as in a shell. On macOS, Option with an arrow sends these."""

_NARROW = {chr(code + 0xFEE0): chr(code) for code in range(0x21, 0x7F)} | {"\u3000": " ", "、": "/"}


def _with_alt(character: str) -> str:
    return f"alt+shift+{character.lower()}" if character.isupper() else f"alt+{character}"


_HELD = {_with_alt(character): character for character in ascii_letters + digits}


def teach_parser_alt() -> None:
    """Left alone, Textual gives Alt+n a tenth of a second late, two in a row as `^n`, and Alt+b as Ctrl+Left."""
    sequences = cast(dict[str, Any], ANSI_SEQUENCES_KEYS)
    for name, character in _HELD.items():
        if character != "O":  # Function keys begin with it.
            sequences[f"\x1b{character}"] = (SimpleNamespace(value=name),)


def _key_for(character: str | None) -> events.Key | None:
    return events.Key(_character_to_key(character), character) if character else None


def without_alt(event: events.Key) -> events.Key | None:
    """The letter or digit, if Alt was held with one."""
    return _key_for(_HELD.get(event.key))


def narrowed(event: events.Key) -> events.Key | None:
    """The key that was pressed, if an input method has made it full-width."""
    return _key_for(_NARROW.get(event.character or ""))
