"""A spelling is the way in which files write the bytes of a token."""

import codecs
import re
from dataclasses import dataclass

METASPACE = "▁"
CONTINUES = "##"
_BYTE_TOKEN = re.compile("<0x[0-9A-Fa-f]{2}>")
# Hugging Face's decoder is less strict, and reads any of these as a byte.
READ_AS_BYTE = re.compile(rb"<0x[0-9a-fA-F+][0-9a-fA-F]>")
BYTE_TOKENS = tuple(f"<0x{byte:02X}>" for byte in range(256))

# Byte-level files spell each byte as a printable stand-in, and number the bytes in the stand-ins' order.
_PRINTABLE = (*range(33, 127), *range(161, 173), *range(174, 256))
BYTE_ORDER = (*_PRINTABLE, *(byte for byte in range(256) if byte not in _PRINTABLE))
_STAND_INS = dict(zip(BYTE_ORDER, (*_PRINTABLE, *range(256, 512)), strict=False))
_STAND_INS_IN_ORDER = "".join(chr(_STAND_INS[byte]) for byte in range(256))
_BYTES_OF_STAND_INS = {stand_in: byte for byte, stand_in in _STAND_INS.items()}
_STAND_IN_CHARACTERS = frozenset(map(chr, _BYTES_OF_STAND_INS))


def in_stand_ins(data: bytes) -> str:
    return codecs.charmap_decode(data, "strict", _STAND_INS_IN_ORDER)[0]


def from_stand_ins(text: str) -> bytes:
    return text.translate(_BYTES_OF_STAND_INS).encode("latin-1")


def is_in_stand_ins(text: str) -> bool:
    return _STAND_IN_CHARACTERS.issuperset(text)


@dataclass(frozen=True)
class Spelling:
    byte_level: bool = False
    byte_fallback: bool = False
    metaspace: bool = False
    prefix: str = ""
    """It marks a token that continues a word, as WordPiece's ## does."""

    def is_byte_token(self, text: str) -> bool:
        return self.byte_fallback and _BYTE_TOKEN.fullmatch(text) is not None

    def read(self, text: str) -> bytes:
        if self.is_byte_token(text):
            return bytes.fromhex(text[3:5])
        text = text.removeprefix(self.prefix) or text
        if self.byte_level and is_in_stand_ins(text):
            return from_stand_ins(text)
        if self.metaspace:
            text = text.replace(METASPACE, " ")
        return text.encode()

    def write(self, data: bytes) -> str:
        if self.byte_level:
            return in_stand_ins(data)
        return data.decode().replace(" ", METASPACE) if self.metaspace else data.decode()


def spelling_of(data: bytes, spelling: Spelling) -> str:
    """Spell any bytes, to look them up. Above byte level, part of a character is spelled as no token is."""
    return spelling.write(data) if spelling.byte_level else data.decode(errors="surrogateescape")
