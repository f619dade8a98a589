"""Any tokenizer.json, through `tokenizers`."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import tokenizers

from tokui.core.errors import TokuiError
from tokui.tokenizer.pipeline import BYTES_OF_STAND_INS, special_roles
from tokui.tokenizer.value import Token, Tokenizer

BESIDE = ("tokenizer_config.json", "special_tokens_map.json", "chat_template.jinja")
_BYTE_TOKEN = re.compile("<0x([0-9A-Fa-f]{2})>")


def _steps(part: Any) -> Iterator[dict[str, Any]]:
    """A pre-tokenizer or decoder, and those nested in it."""
    pending = [json.loads(part.__getstate__())] if part is not None else []
    while pending:
        step = pending.pop()
        pending += step.get("pretokenizers", []) + step.get("decoders", [])
        yield step


def _read_config(paths: Sequence[Path]) -> dict[str, Any]:
    config: dict[str, Any] = {}
    for path in paths:
        try:
            text = path.read_text("utf-8-sig")
            found = {"chat_template": text} if path.suffix == ".jinja" else dict(json.loads(text))
        except (ValueError, TypeError, RecursionError) as error:
            raise TokuiError(f"{path} is damaged: {error}.") from None
        # `transformers` lets the map of special tokens override only a config of the older kind.
        if path.name != "special_tokens_map.json" or "added_tokens_decoder" not in config:
            config |= found
    return {
        key: value.get("content") if key.endswith("_token") and isinstance(value, dict) else value
        for key, value in config.items()
        if value is not None
    }


class HuggingFaceEncoder(Tokenizer):
    def __init__(self, name: str, tokenizer: tokenizers.Tokenizer, config: Mapping[str, Any] | None = None) -> None:
        tokenizer.no_truncation()
        tokenizer.no_padding()
        self.name, self.tokenizer = name, tokenizer
        self._added = tokenizer.get_added_tokens_decoder()
        self.config = {**special_roles([token.content for token in self._added.values()]), **(config or {})}
        steps = [step for part in (tokenizer.pre_tokenizer, tokenizer.decoder) for step in _steps(part)]
        kinds = {step["type"] for step in steps}
        self._byte_level, self._byte_fallback = "ByteLevel" in kinds, "ByteFallback" in kinds
        self._has_metaspace = any("▁" in str(step.get("replacement") or step.get("pattern")) for step in steps)
        self._prefix = getattr(tokenizer.model, "continuing_subword_prefix", None) or ""

    @classmethod
    def open(cls, path: Path, name: str) -> "HuggingFaceEncoder":
        contents = path.read_bytes()
        try:
            tokenizer = tokenizers.Tokenizer.from_str(contents.decode("utf-8-sig"))
        except BaseException as error:  # `tokenizers` raises a bare Exception, or a panic that is not even that.
            if isinstance(error, KeyboardInterrupt):
                raise
            raise TokuiError(f"{path} is not a tokenizer.json: {error}") from None
        beside = [path.with_name(other) for other in BESIDE if path.with_name(other).is_file()]
        encoder = cls(name, tokenizer, _read_config(beside))
        encoder.files = (path, *beside)
        return encoder

    @cached_property
    def vocab_size(self) -> int:  # type: ignore[override]
        return max(self.tokenizer.get_vocab().values(), default=-1) + 1

    @cached_property
    def unknown_id(self) -> int | None:  # type: ignore[override]
        model = self.tokenizer.model
        if not hasattr(model, "unk_token"):
            return json.loads(model.__getstate__()).get("unk_id")
        return self.tokenizer.token_to_id(model.unk_token) if model.unk_token else None

    def ordinary(self) -> Tokenizer:
        twin = tokenizers.Tokenizer.from_str(self.tokenizer.to_str())
        twin.encode_special_tokens = True
        return HuggingFaceEncoder(self.name, twin, self.config)

    def encode(self, text: str) -> list[int]:
        return self.encode_many([text])[0]

    def encode_many(self, texts: list[str]) -> list[list[int]]:
        return [encoding.ids for encoding in self.tokenizer.encode_batch_fast(texts, add_special_tokens=False)]

    def tokenize(self, text: str) -> list[Token]:
        encoding = self.tokenizer.encode_batch([text], add_special_tokens=False)[0]
        ids = encoding.ids
        data = {token: self.token_bytes(token) or b"" for token in set(ids)}
        tokens = []
        for token, (start, end) in zip(ids, encoding.offsets, strict=True):
            if token == self.unknown_id and text[start:end].strip().encode() != data[token]:
                tokens.append(Token(token, text[start:end].encode(), start, end, "unknown"))
            else:
                is_special = token in self._added and self._added[token].special
                tokens.append(Token(token, data[token], start, end, "special" if is_special else "text"))
        return tokens

    def is_byte_token(self, token: int) -> bool:
        return self._byte_fallback and _BYTE_TOKEN.fullmatch(self.tokenizer.id_to_token(token) or "") is not None

    def token_bytes(self, token: int) -> bytes | None:
        spelling = self.tokenizer.id_to_token(token)
        if spelling is None or token in self._added:
            return None if spelling is None else spelling.encode()
        if self.is_byte_token(token):
            return bytes.fromhex(spelling[3:5])
        spelling = spelling.removeprefix(self._prefix) or spelling
        if self._byte_level and all(ord(character) in BYTES_OF_STAND_INS for character in spelling):
            return spelling.translate(BYTES_OF_STAND_INS).encode("latin-1")
        return (spelling.replace("▁", " ") if self._has_metaspace else spelling).encode()

    def decode_own(self, ids: Sequence[int]) -> str:
        return self.tokenizer.decode(list(ids), skip_special_tokens=False) if ids else ""
