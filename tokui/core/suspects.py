"""Find the characters that make two strings differ though they look the same, and name them.

A suspect is invisible, or passes for another character, where it stands. The joiner in an emoji and the Cyrillic о of
a Russian word are doing their jobs, and are none. Properties come from `regex`, and likenesses from Unicode's list of
confusables (UTS #39), which `confusable_homoglyphs` ships. Both are slow to import, so they wait until needed.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from tokui.core.i18n import tr
from tokui.core.text import escaped, token_label

if TYPE_CHECKING:
    import regex

_UNUSUAL = re.compile(r"[^\t\n\r -~]")
_TYPOGRAPHY = "‘’‚‛“”„‟‹›–—―…′″×·•´ʻʼ"  # Edited prose is full of these, so they are only named under the cursor.

# A line of nothing but these needs no closer look, which spares most texts the slow imports.
_PLAIN_LATIN = re.compile(f"[\t\r -~\u00c0-\u0131{_TYPOGRAPHY}]*")
_PLAIN_LETTER = re.compile("[\u3041-\u3096\u30a1-\u30fa\u4e00-\u9fff\uac00-\ud7a3]+")
_PLAIN_BESIDE_THEM = re.compile(f"[\t\r -~\u3000-\u301f\u30fb\u30fc\uff01-\uff5e{_TYPOGRAPHY}]*")

_BLANK = r"[[\p{Default_Ignorable_Code_Point}\p{Cc}\p{Z}\u2800]--[\t\n\r\x20]]"
_EAST_ASIAN = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]"
_JOINING = r"[[\p{L}\p{M}]--[\p{Cased}\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Inherited}]]"
_BLANK_AT_WORK = "|".join(
    (
        r"(?<=\p{Extended_Pictographic}[\ufe0f\p{Emoji_Modifier}]?)\u200d(?=\p{Extended_Pictographic})",
        r"(?<=[\p{Emoji}--\p{ASCII}])[\ufe0e\ufe0f]|(?<=[0-9#*])\ufe0f(?=\u20e3)",
        r"(?<=\U0001f3f4)[\U000e0030-\U000e007a]{3,6}\U000e007f",  # This is the flag of a region, such as Wales.
        rf"(?<={_JOINING}\p{{M}}?)[\u200c\u200d]",  # Persian and the Indic scripts spell with these.
        r"(?<=\p{Line_Break=SA})\u200b(?=\p{Line_Break=SA})",  # It parts the words of Thai, Lao, Khmer and Burmese.
        r"(?<=[\p{Han}\p{Mongolian}])(?:\p{Variation_Selector}|\u180e)",
    )
)
_ALPHABETS = ("Latin", "Cyrillic", "Greek", "Armenian", "Cherokee")
_OTHER_ALPHABET = r"[\p{Cyrillic}\p{Greek}\p{Armenian}\p{Cherokee}]"
_COMBINING = r"[\u0300-\u036f\u3099\u309a\u1161-\u1175\u11a8-\u11c2]"
_HAN_TWIN = r"[\p{Radical}\p{Block=CJK_Compatibility_Ideographs}]"
_ASCII_TWIN = r"[[\p{P}\p{S}\p{Nd}\p{Cased}]--[\p{ASCII}\p{Emoji}\p{Cyrillic}]]"


class Suspect(NamedTuple):
    character: str
    resembles: str = ""
    """This is empty for a character that cannot be seen."""

    @property
    def label(self) -> str:
        return token_label(self.character.encode()) if self.resembles else escaped(self.character)

    @property
    def description(self) -> str:
        name = character_name(self.character)
        if unicodedata.category(self.character) == "Zs":
            return tr("{name} looks like a space", name=name)
        if not self.resembles:
            return tr("{name} is invisible", name=name)
        if unicodedata.combining(self.character) or "\u1161" <= self.character <= "\u11c2":
            return tr("{name} makes a look-alike of {other}", name=name, other=_shown(self.resembles))
        return tr("{name} looks like {other}", name=name, other=_shown(self.resembles))


def code_points(text: str) -> str:
    return " ".join(f"U+{ord(character):04X}" for character in text)


def character_name(character: str) -> str:
    """Give the code point, and Unicode's name if it says more than that."""
    name = unicodedata.name(character, "")
    return code_points(character) + ("" if not name or name.endswith(f"-{ord(character):04X}") else f" {name}")


def _shown(text: str) -> str:
    return f"{text} ({code_points(text)})"


@cache
def _compiled(pattern: str) -> "regex.Pattern[str]":
    import regex

    return regex.compile(pattern, regex.VERSION1)


@lru_cache(maxsize=4096)
def _confusables(character: str) -> tuple[str, ...]:
    """The list ties each character to one prototype, so two may be alike by way of a third, as І, l and I are."""
    from confusable_homoglyphs.confusables import confusables_data

    near = [entry["c"] for entry in confusables_data.get(character, ())]
    further = [entry["c"] for other in near for entry in confusables_data.get(other, ())]
    return tuple(other for other in near + further if other != character)


@lru_cache(maxsize=4096)
def _alphabet(letter: str) -> str:
    return next((name for name in _ALPHABETS if _compiled(rf"\p{{{name}}}").match(letter)), "")


@lru_cache(maxsize=4096)
def _twin_in(alphabet: str, letter: str) -> str:
    """Find the everyday letter of an alphabet that this one passes for, in the same case if there is one."""
    twins = [
        twin
        for twin in _confusables(letter)
        if len(twin) == 1 and _alphabet(twin) == alphabet and (twin.isascii() or alphabet != "Latin")
    ]
    return min(twins, key=lambda twin: (twin.isupper() != letter.isupper(), twin), default="")


def _blanks(line: str, is_east_asian: bool) -> Iterator[tuple[int, str]]:
    if _compiled(_BLANK).search(line):
        for found in _compiled(f"{_BLANK_AT_WORK}|(?P<idle>{_BLANK})").finditer(line):
            if found["idle"] and not (found[0] == "\u3000" and is_east_asian):
                yield found.start(), ""


def _intruders(word: str) -> Iterator[tuple[int, str]]:
    """A word is in disguise if all its letters from other alphabets pass for those of one, unlike `iPhoneом`."""
    alphabets = list(map(_alphabet, word))
    for host, _ in Counter(filter(None, alphabets)).most_common():
        twins = {place: _twin_in(host, word[place]) for place, own in enumerate(alphabets) if own not in ("", host)}
        if all(twins.values()):
            yield from twins.items()
            return


def _borrowed_letters(line: str) -> Iterator[tuple[int, str]]:
    if not _compiled(_OTHER_ALPHABET).search(line):
        return
    others = []
    for word in _compiled(r"\p{Cased}+").finditer(line):
        if word[0].isascii():
            continue
        others.append(word)
        if not _compiled(r"\p{Cyrillic}+|\p{Greek}+").fullmatch(word[0]):
            yield from ((word.start() + place, twin) for place, twin in _intruders(word[0]))
    # A whole word can be in disguise too, if it is the only one of its kind among Latin words.
    if len(others) == 1 and len(others[0][0]) > 2 and re.search("[A-Za-z]{2}", line):
        twins = [_twin_in("Latin", letter) if _alphabet(letter) == "Cyrillic" else "" for letter in others[0][0]]
        if all(twins):
            yield from enumerate(twins, others[0].start())


def _decomposed(line: str) -> Iterator[tuple[int, str]]:
    for found in _compiled(_COMBINING).finditer(line):
        before = unicodedata.normalize("NFC", line[max(0, found.start() - 2) : found.start()])[-1:]
        if before and len(whole := unicodedata.normalize("NFC", before + found[0])) == 1:
            yield found.start(), whole


def _han_twins(line: str) -> Iterator[tuple[int, str]]:
    """Text from a PDF often has a radical, such as ⼝, in place of the character."""
    for found in _compiled(_HAN_TWIN).finditer(line):
        usual = unicodedata.normalize("NFKC", found[0])
        twins = [usual] if usual != found[0] else [twin for twin in _confusables(usual) if "一" <= twin <= "鿿"]
        if twins:
            yield found.start(), twins[0]


@lru_cache(maxsize=4096)
def _ascii_twin(character: str) -> str:
    usual = unicodedata.normalize("NFKC", character)
    if character in _TYPOGRAPHY or unicodedata.decomposition(character).startswith(("<super>", "<sub>")):
        return ""
    if usual.isascii():
        return usual if len(usual) == 1 or unicodedata.category(character) == "Ll" else ""
    if character.isalpha():  # Turkish ı and Greek α are letters in their own right.
        return ""
    return next((twin for twin in _confusables(character) if twin.isascii() and len(twin) == 1), "")


def _ascii_twins(line: str) -> Iterator[tuple[int, str]]:
    """Styled letters always count. Signs and digits count beside ASCII letters or digits, as in code."""
    for found in _compiled(_ASCII_TWIN).finditer(line):
        place = found.start()
        around = line[max(0, place - 2) : place + 3]
        if (found[0].isalpha() or re.search("[0-9A-Za-z]", around)) and (twin := _ascii_twin(found[0])):
            is_own_numeral = found[0].isdigit() and not twin.isdigit() and not re.search("[0-9]", around[1:-1])
            if not is_own_numeral:
                yield place, twin


@lru_cache(maxsize=512)
def _in_line(line: str) -> tuple[tuple[int, str], ...]:
    # Full-width forms are how Chinese, Japanese and Korean are written.
    is_east_asian = _compiled(_EAST_ASIAN).search(line) is not None
    twins = _han_twins(line) if is_east_asian else _ascii_twins(line)
    return tuple(sorted([*twins, *_decomposed(line), *_borrowed_letters(line), *_blanks(line, is_east_asian)]))


def _is_plain(line: str) -> bool:
    rest, letters = _PLAIN_LETTER.subn("", line)
    return (_PLAIN_BESIDE_THEM if letters else _PLAIN_LATIN).fullmatch(rest) is not None


def find_suspects(text: str) -> dict[int, Suspect]:
    """Map places in the text to the suspects there, in order. Each line is judged by itself."""
    suspects: dict[int, Suspect] = {}
    if _UNUSUAL.search(text):
        start = 0
        for line in text.split("\n"):
            if not _is_plain(line):
                suspects |= {start + place: Suspect(line[place], twin) for place, twin in _in_line(line)}
            start += len(line) + 1
    return suspects
