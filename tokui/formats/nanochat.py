"""nanochat's two files: a pickled `tiktoken.Encoding`, and a tensor of each token's length. tokui opens neither."""

import pickle
import struct
from pathlib import Path
from typing import TYPE_CHECKING

from tokui.core.i18n import sentences, tr, translatable
from tokui.core.signature import MARK
from tokui.formats.format import Expected, Mismatch, Target, first_difference
from tokui.formats.tiktoken import from_encoding, tiktoken_pattern, tiktoken_refusal
from tokui.tokenizer.tokenizer import Tokenizer

if TYPE_CHECKING:
    from tiktoken import Encoding

NANOCHAT_ENCODING, NANOCHAT_LENGTHS = "tokenizer.pkl", "token_bytes.pt"
SPECIALS = (
    "<|bos|>",
    *(f"<|{part}_{edge}|>" for part in ("user", "assistant", "python", "output") for edge in ("start", "end")),
)
"""nanochat looks them up by name."""


def _ranks(tokenizer: Tokenizer) -> dict[bytes, int]:
    vocabulary = tokenizer.vocabulary
    return {vocabulary.data(token): token for token in (*vocabulary.listed.of_kind("text"), *vocabulary.learned)}


def _encoding(tokenizer: Tokenizer) -> "Encoding":
    from tiktoken import Encoding

    specials, pattern = {token.content: token.id for token in tokenizer.added}, tiktoken_pattern(tokenizer)
    try:
        return Encoding(MARK, pat_str=pattern, mergeable_ranks=_ranks(tokenizer), special_tokens=specials)
    except ValueError as error:
        raise Mismatch(tr("tiktoken cannot use its pattern: {error}.", error=error)) from None


def _lengths(tokenizer: Tokenizer) -> list[int]:
    """Give each token's length in bytes.

    Special tokens count as none, which leaves them out of nanochat's bits per byte.
    """
    lengths = [0] * tokenizer.vocab_size
    for data, token in _ranks(tokenizer).items():
        lengths[token] = len(data)
    return lengths


def _tensor_pickle(size: int) -> bytes:
    """Spell out the call that rebuilds a row of int32 from data/0.

    `pickle` could name torch's classes only by importing them.
    """

    def text(value: bytes) -> bytes:
        return pickle.BINUNICODE + struct.pack("<I", len(value)) + value

    def number(value: int) -> bytes:
        return pickle.BININT + struct.pack("<i", value)

    def named(module: bytes, name: bytes) -> bytes:
        return pickle.GLOBAL + module + b"\n" + name + b"\n"

    def together(*items: bytes) -> bytes:
        return pickle.MARK + b"".join(items) + pickle.TUPLE

    storage = together(text(b"storage"), named(b"torch", b"IntStorage"), text(b"0"), text(b"cpu"), number(size))
    offset, shape, strides, needs_gradient = number(0), together(number(size)), together(number(1)), pickle.NEWFALSE
    hooks = named(b"collections", b"OrderedDict") + pickle.EMPTY_TUPLE + pickle.REDUCE
    arguments = together(storage + pickle.BINPERSID, offset, shape, strides, needs_gradient, hooks)
    call = named(b"torch._utils", b"_rebuild_tensor_v2") + arguments + pickle.REDUCE
    return pickle.PROTO + b"\x02" + call + pickle.STOP


def _tensor_members(values: list[int]) -> dict[str, bytes]:
    """A .pt file is a zip of these, in one folder of any name."""
    return {
        f"{MARK}/data.pkl": _tensor_pickle(len(values)),
        f"{MARK}/byteorder": b"little",
        f"{MARK}/data/0": struct.pack(f"<{len(values)}i", *values),
        f"{MARK}/version": b"3\n",
    }


class Nanochat(Target):
    name = consumer = "nanochat"
    files = (NANOCHAT_ENCODING, NANOCHAT_LENGTHS)
    is_exported = False
    remedy = translatable("Train with --preset nanochat.")

    def refusal(self, tokenizer: Tokenizer) -> str | None:
        if reason := tiktoken_refusal(tokenizer):
            return sentences(tr("nanochat encodes with tiktoken."), reason)
        added = {token.content for token in tokenizer.added}
        if missing := [special for special in SPECIALS if special not in added]:
            return tr("nanochat needs special tokens that this lacks: {names}.", names=" ".join(missing))
        if plain := [token.content for token in tokenizer.added if not token.special]:
            return tr("nanochat looks for no added tokens in text, so it would split {text}.", text=plain[0])
        return None

    def write(self, folder: Path, tokenizer: Tokenizer) -> None:
        import zipfile

        (folder / NANOCHAT_ENCODING).write_bytes(pickle.dumps(_encoding(tokenizer), protocol=4))
        with zipfile.ZipFile(folder / NANOCHAT_LENGTHS, "w") as archive:
            for name, data in _tensor_members(_lengths(tokenizer)).items():
                archive.writestr(zipfile.ZipInfo(name), data)  # With no date, the same tokenizer gives the same file.

    def check(self, folder: Path, tokenizer: Tokenizer, expected: Expected) -> list[str]:
        """The file is compared and not loaded, since loading a pickle runs whatever it says."""
        import zipfile

        encoding = _encoding(tokenizer)
        if (folder / NANOCHAT_ENCODING).read_bytes() != pickle.dumps(encoding, protocol=4):
            raise Mismatch(tr("{file} reads back changed.", file=NANOCHAT_ENCODING))
        if (text := first_difference(from_encoding(encoding, NANOCHAT_ENCODING), expected)) is not None:
            raise Mismatch(tr("tiktoken would give other ids for {text!r:.60}.", text=text))
        with zipfile.ZipFile(folder / NANOCHAT_LENGTHS) as archive:
            if {name: archive.read(name) for name in archive.namelist()} != _tensor_members(_lengths(tokenizer)):
                raise Mismatch(tr("{file} reads back changed.", file=NANOCHAT_LENGTHS))
        return [
            tr("tokenizer.pkl gives tokui's ids on {count:,} texts", count=len(expected)),
            tr("token_bytes.pt has the lengths of {count:,} tokens", count=tokenizer.vocab_size),
        ]

    def advice(self, tokenizer: Tokenizer) -> list[str]:
        return [tr("nanochat reads both files from $NANOCHAT_BASE_DIR/tokenizer.")]
