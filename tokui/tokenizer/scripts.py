"""Tell what kinds of character a token holds: its Unicode scripts, and letters or signs."""

import re
from functools import cache
from typing import Any

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.options import Names
from tokui.core.regexes import compiled

_CUT_SHORT = re.compile(rb"(?:[\xc2-\xdf]|[\xe0-\xef][\x80-\xbf]?|[\xf0-\xf4][\x80-\xbf]{0,2})\Z")
"""It matches the first bytes of a character, at the end of a token."""


def _classes(names: str) -> str:
    return "".join(rf"\p{{Script={name}}}" for name in re.findall(r"[^,，\s]+", names))


class ScriptNames(Names):
    def checked(self, value: Any, flag: str) -> str:
        import regex

        names = re.findall(r"[^,，\s]+", super().checked(value, flag).lower())
        for name in names or [value]:
            try:
                is_known = re.fullmatch("[a-z_-]+", name) and compiled(_classes(name))
            except regex.error:
                is_known = False
            if not is_known:
                message = tr(
                    "{flag} {name!r} is no Unicode script. Try han (Chinese), hiragana, katakana, hangul, latin, "
                    "cyrillic, arabic, devanagari or thai.",
                    flag=flag,
                    name=name,
                )
                raise TokuiError(message)
        return ",".join(names)


def _characters_starting_with(first_bytes: bytes) -> str:
    length = 2 if first_bytes[0] < 0xE0 else 3 if first_bytes[0] < 0xF0 else 4
    code = first_bytes[0] & 0x7F >> length
    for byte in first_bytes[1:]:
        code = code << 6 | byte & 0x3F
    free_bits = 6 * (length - len(first_bytes))
    characters = map(chr, range(code << free_bits, min(code + 1 << free_bits, 0x110000)))
    return "".join(found for found in characters if found.encode("utf-8", "ignore").startswith(first_bytes))


@cache
def _starts_only(first_bytes: bytes, names: str) -> bool:
    """Tell whether every character that starts so is of these scripts. No text holds an unassigned one."""
    characters = _characters_starting_with(first_bytes)
    ours, others = compiled(f"[{_classes(names)}]"), compiled(rf"[^{_classes(names)}\p{{Cn}}]")
    return bool(ours.search(characters)) and not others.search(characters)


def holds_character_of(data: bytes, names: str) -> bool:
    return compiled(f"[{_classes(names)}]").search(data.decode("utf-8", "ignore")) is not None


def holds_script(data: bytes, names: str) -> bool:
    """Tell whether only text with these scripts can hold the token. The last bytes of a character never tell."""
    if holds_character_of(data, names):
        return True
    cut_short = _CUT_SHORT.search(data)
    return cut_short is not None and _starts_only(cut_short[0], names)


def is_of_one_kind(data: bytes) -> bool:
    """Tell whether a token is letters or signs, perhaps after one space, or only spaces, as Llama's own are."""
    pattern = compiled(r" ?[\p{L}\p{M}]+| ?[^\s\p{L}\p{M}\p{N}]+| *")
    return pattern.fullmatch(data.decode("utf-8", "ignore")) is not None
