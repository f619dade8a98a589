"""Any tokenizer.json, through `tokenizers`."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from tokui.bpe.pipeline import BYTES_OF_STAND_INS
from tokui.encoders.base import Encoder, Token
from tokui.errors import TokuiError

_BYTE_TOKEN = re.compile("<0x([0-9A-Fa-f]{2})>")


def _steps(part: Any) -> Iterator[dict[str, Any]]:
    """A pre-tokenizer or decoder, and those nested in it."""
    pending = [json.loads(part.__getstate__())] if part is not None else []
    while pending:
        step = pending.pop()
        pending += step.get("pretokenizers", []) + step.get("decoders", [])
        yield step


class HuggingFaceEncoder(Encoder):
    def __init__(self, name: str, tokenizer: Tokenizer) -> None:
        tokenizer.no_truncation()
        tokenizer.no_padding()
        self.name, self.tokenizer = name, tokenizer
        self._added = tokenizer.get_added_tokens_decoder()
        kinds = {step["type"] for part in (tokenizer.pre_tokenizer, tokenizer.decoder) for step in _steps(part)}
        self._byte_level, self._byte_fallback = "ByteLevel" in kinds, "ByteFallback" in kinds
        unknown = getattr(tokenizer.model, "unk_token", None)
        self.unknown_id = unknown and tokenizer.token_to_id(unknown)

    @classmethod
    def open(cls, path: Path, name: str) -> "HuggingFaceEncoder":
        contents = path.read_bytes()
        try:
            return cls(name, Tokenizer.from_str(contents.decode("utf-8-sig")))
        except Exception as error:  # `tokenizers` raises nothing narrower.
            raise TokuiError(f"{path} is not a tokenizer.json: {error}") from None

    @cached_property
    def vocab_size(self) -> int:  # type: ignore[override]
        return max(self.tokenizer.get_vocab().values(), default=-1) + 1

    def encode(self, text: str) -> list[int]:
        return self.tokenizer.encode_batch_fast([text], add_special_tokens=False)[0].ids

    def tokenize(self, text: str) -> list[Token]:
        encoding = self.tokenizer.encode(text, add_special_tokens=False)
        ids = encoding.ids
        data = {token: self.token_bytes(token) or b"" for token in set(ids)}
        tokens = []
        for token, (start, end) in zip(ids, encoding.offsets, strict=True):
            if token == self.unknown_id and text[start:end].encode() != data[token]:
                tokens.append(Token(token, text[start:end].encode(), start, end, "unknown"))
            else:
                tokens.append(Token(token, data[token], start, end, "special" if token in self._added else "text"))
        return tokens

    def token_bytes(self, token: int) -> bytes | None:
        spelling = self.tokenizer.id_to_token(token)
        if spelling is None:
            return None
        if token in self._added:
            return spelling.encode()
        if self._byte_level:
            return spelling.translate(BYTES_OF_STAND_INS).encode("latin-1")
        byte = self._byte_fallback and _BYTE_TOKEN.fullmatch(spelling)
        return bytes.fromhex(byte[1]) if byte else spelling.encode()

    def _decode(self, ids: Sequence[int]) -> str:
        return self.tokenizer.decode(list(ids), skip_special_tokens=False) if ids else ""
