"""Make users' text and token bytes safe to show on a terminal, and break prose into lines measured in cells."""

import os
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import lru_cache
from itertools import accumulate

# These pastels come from the 256-colour cube, so they stay apart over SSH and take few bytes to send.
TOKEN_COLOURS = tuple(f"color({number})" for number in (153, 223, 157, 218, 183, 159, 186))
TOKEN_COLOURS_16 = ("cyan", "green", "magenta", "white")
SUSPECT_STYLE = "bold underline color(16) on color(208)"
SUSPECT_STYLE_16 = "bold underline black on yellow"

CONTINUATION_BYTES = bytes(range(0x80, 0xC0))
INSIDE = "∙"  # Unlike the usual middle dot, it is narrow on every terminal.
CARRIER = "◌"  # By Unicode's convention it carries a combining mark that has no letter.

_BLANK = re.compile("[^\\S \u3000]|[\u034f\u115f\u1160\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]")
_STRAY_BYTES = re.compile("[\udc80-\udcff]+")
_BYTE_ESCAPE = re.compile(rb"<0x([0-9A-F]{2})>")
_NOT_PLAIN = re.compile("[^ -~]")
_NAMED = {"\n": "\\n", "\t": "\\t", "\r": "\\r"}
_MARKS = ("Mn", "Me")
_INVISIBLE = frozenset({"Cc", "Cf", "Cs", "Cn", "Co", "Zl", "Zp"})

OPENING = "（《〈「『【“‘"
CLOSING = "，。、；：？！）》〉」』】”’…"
_WORD = "[\x21-\u201b\u201d-\u2e7f]+"  # A word is any run below the CJK blocks, without spaces or an opening quote.
_UNBROKEN = re.compile(f"[{OPENING}(\\[]*(?:{_WORD}|.)[{CLOSING},.;:?!)\\]]* *", re.DOTALL)


def token_text(data: bytes) -> str:
    """Write a token as text, with `<0xE7>` for each byte that is not part of a whole character."""
    text = data.decode("utf-8", "surrogateescape")
    return _STRAY_BYTES.sub(lambda run: "".join(f"<0x{ord(byte) & 0xFF:02X}>" for byte in run[0]), text)


def token_data(text: str) -> bytes:
    """Read back what `token_text` wrote."""
    return _BYTE_ESCAPE.sub(lambda escape: bytes([int(escape[1], 16)]), text.encode("utf-8", "surrogateescape"))


def is_partial(data: bytes) -> bool:
    return _STRAY_BYTES.search(data.decode("utf-8", "surrogateescape")) is not None


def well_formed(text: str) -> str:
    """Replace lone surrogates, which JSON escapes and command lines can hold but UTF-8 cannot."""
    try:
        if not text.isascii():
            text.encode("utf-16-le")
    except UnicodeEncodeError:
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text


def escaped(character: str) -> str:
    code = ord(character)
    if code < 0x100:
        return _NAMED.get(character, f"\\x{code:02x}")
    return f"\\u{code:04x}" if code < 0x10000 else f"\\U{code:08x}"


def _visible_character(found: re.Match[str]) -> str:
    character = found[0]
    category = unicodedata.category(character)
    if category in _INVISIBLE or (category in _MARKS and found.start() == 0):
        return escaped(character)
    return character


def visible(text: str) -> str:
    """Make one line of a text, with escapes for controls, invisible characters and a leading combining mark."""
    if text.isprintable() and not (text and unicodedata.category(text[0]) in _MARKS):
        return text
    return _NOT_PLAIN.sub(_visible_character, text)


def visible_lines(text: str) -> str:
    return "\n".join(map(visible, text.split("\n")))


@lru_cache(maxsize=4096)
def token_label(data: bytes, *, running_text: bool = False, limit: int = 200) -> str:
    """Label one token. Parts of a character are in hex and blanks are escaped, so that no two tokens look alike."""

    def in_hex(run: re.Match[str]) -> str:
        return f"<{run[0].encode('utf-8', 'surrogateescape').hex(' ').upper()}>"

    text = data[: 4 * limit + 4].decode("utf-8", "surrogateescape")
    text = text if len(text) <= limit else text[:limit] + "..."
    if not running_text:
        text = text.replace(" ", "␣").replace("\u3000", escaped("\u3000"))
    text = _BLANK.sub(lambda blank: escaped(blank[0]), text)
    if text and unicodedata.category(text[0]).startswith("M"):
        text = CARRIER + text
    return visible(_STRAY_BYTES.sub(in_hex, text))


def wrap_cells(text: str, width: int, measure: Callable[[str], int]) -> list[str]:
    """Cut between characters, so that no part takes more than `width` cells."""
    if measure(text) <= width:
        return [text]
    parts, used = [""], 0
    for character in text:
        if used + measure(character) > width and parts[-1]:
            parts.append("")
            used = 0
        parts[-1] += character
        used += measure(character)
    return parts


def _path_parts(path: str) -> list[str]:
    return path.replace(os.sep, "/").rstrip("/").split("/")


def distinct_name(path: str, among: Collection[str], least: int = 1) -> str:
    """Return the fewest last parts that tell a path from the others, as a/val.txt from b/val.txt.

    A file named tokenizer keeps its folder, since that is what names it.
    """
    parts = _path_parts(path)
    others = [_path_parts(other) for other in among if other != path]
    length = max(least, 2 if parts[-1].startswith(("tokenizer.", "tekken.")) else 1)
    while length < len(parts) and any(other[-length:] == parts[-length:] for other in others):
        length += 1
    return visible("/".join(parts[-length:]) or path)


def colour_index(token: int, previous: int, colours: int) -> int:
    """A token keeps its colour wherever it can, and never shares it with the one before."""
    index = (token * 2654435761 >> 7) % colours
    return (index + 1) % colours if index == previous else index


def colour_indices(ids: list[int], colours: int) -> list[int]:
    return list(accumulate(ids, lambda previous, token: colour_index(token, previous, colours), initial=-1))[1:]


def size_text(size: float) -> str:
    for unit in ("B", "kB", "MB"):
        if size < 1000:
            return f"{size:.0f} {unit}" if size >= 10 or unit == "B" else f"{size:.1f} {unit}"
        size /= 1000
    return f"{size:,.1f} GB"


def short_number(number: float) -> str:
    """Write a number in four cells at most, as in 1.2k."""
    for suffix in ("", "k", "M"):
        if number < 999.5:
            return f"{number:.1f}{suffix}" if suffix and number < 9.95 else f"{number:.0f}{suffix}"
        number /= 1000
    return f"{number:.1f}G"


def _parts(unbroken: Iterable[str], width: int, measure: Callable[[str], int]) -> Iterator[str]:
    """Cut the parts that are wider than a line, but never before their closing punctuation."""
    for part in unbroken:
        if measure(part.rstrip(" ")) <= width:
            yield part
        else:
            yield from re.findall(f".[{CLOSING}]? *" if width >= 4 else ". *", part, re.DOTALL)


def _lines(unbroken: Iterable[str], width: int, measure: Callable[[str], int], indent: int = 0) -> list[str]:
    indent = indent if width - indent >= 4 else 0
    lines, used = [""], 0
    for part in _parts(unbroken, width - indent, measure):
        if used + measure(part.rstrip(" ")) > width and used:
            if not lines[-1].strip(" "):
                lines.pop()
            lines.append(" " * indent)
            used = indent
        lines[-1] += part
        used += measure(part)
    return [line.rstrip(" ") for line in lines]


def wrap(text: str, width: int, measure: Callable[[str], int], indent: int = 0) -> list[str]:
    """Wrap one paragraph. Lines after the first are indented."""
    return _lines(_UNBROKEN.findall(text), width, measure, indent)


def wrap_list(items: Iterable[str], width: int, measure: Callable[[str], int]) -> list[str]:
    """Break between items, since a token that ran over a line's end would read as two."""
    return _lines((f"{item}  " for item in items), width, measure)
