"""tokenizer.json and tokenizer_config.json, which `transformers` and `tokenizers` load."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tokui.core.errors import TokuiError
from tokui.core.messages import tr
from tokui.formats.format import Expected, Mismatch, Reader, Writer, first_difference, quoted, write_json
from tokui.tokenizer.definition import Model, usual_roles
from tokui.tokenizer.pipeline import Json
from tokui.tokenizer.spec import fields_from, spec_of
from tokui.tokenizer.value import Tokenizer

MAIN, CONFIG = "tokenizer.json", "tokenizer_config.json"
BESIDE = (CONFIG, "special_tokens_map.json", "chat_template.jinja")
_ADDED_FLAGS = ("single_word", "lstrip", "rstrip", "normalized", "special")


def _read_config(paths: Sequence[Path]) -> Json:
    config: Json = {}
    for path in paths:
        try:
            text = path.read_text("utf-8-sig")
            found = {"chat_template": text} if path.suffix == ".jinja" else dict(json.loads(text))
        except (ValueError, TypeError, RecursionError) as error:
            raise TokuiError(tr("{path} is damaged: {error}.", path=path, error=error)) from None
        # `transformers` lets the map of special tokens override only a config of the older kind.
        if path.name != "special_tokens_map.json" or "added_tokens_decoder" not in config:
            config |= found
    return {
        key: value.get("content") if key.endswith("_token") and isinstance(value, dict) else value
        for key, value in config.items()
        if value is not None
    }


def _default_template(template: Any) -> str | None:
    if isinstance(template, list):
        named = (entry for entry in template if isinstance(entry, dict) and entry.get("name") == "default")
        template = next(named, {}).get("template")
    return template if isinstance(template, str) else None


def _fields_from_config(config: Json, added: list[str]) -> dict[str, Any]:
    roles = {key: text for key, text in config.items() if key.endswith("_token") and isinstance(text, str)}
    elsewhere = {*roles, "chat_template", "added_tokens_decoder", "tokenizer_class"}
    return {
        "roles": usual_roles(added) | roles,
        "chat_template": _default_template(config.get("chat_template")),
        "config": {key: value for key, value in config.items() if key not in elsewhere},
    }


def _config_of(tokenizer: Tokenizer) -> Json:
    added = (token._asdict() for token in tokenizer.added)
    config = {
        "tokenizer_class": "PreTrainedTokenizerFast",  # The one name that both transformers 4 and 5 accept.
        **tokenizer.roles,
        **tokenizer.config,
        "added_tokens_decoder": {str(token.pop("id")): token for token in added},
    }
    if tokenizer.chat_template:
        config["chat_template"] = tokenizer.chat_template
    return config


def _as_loaded(spec: Json, compiled: Any) -> Json:
    """An older file names no type for its model, and `tokenizers` works the ids of added tokens out again."""
    added = [
        {"id": token, "content": found.content, **{flag: getattr(found, flag) for flag in _ADDED_FLAGS}}
        for token, found in sorted(compiled.get_added_tokens_decoder().items())
    ]
    return {**spec, "added_tokens": added, "model": {**spec["model"], "type": type(compiled.model).__name__}}


def _is_lossless(tokenizer: Tokenizer) -> bool:
    """Whether decoding must give any text back."""
    pipeline = tokenizer.pipeline
    has_every_byte = pipeline.is_byte_level or bool(tokenizer.model_settings.get("byte_fallback"))
    keeps_text = pipeline.normalizer is None and pipeline.pattern is not None
    return tokenizer.model is Model.BPE and has_every_byte and keeps_text


class HuggingFace(Reader, Writer):
    main_file = MAIN
    files = (MAIN, CONFIG)

    def reads(self, path: Path) -> bool:
        return path.suffix == ".json"

    def read(self, path: Path, name: str) -> Tokenizer:
        import tokenizers

        from tokui.tokenizer.encoders.huggingface import HuggingFaceEncoder

        contents = path.read_bytes()
        try:
            text = contents.decode("utf-8-sig")
            compiled = tokenizers.Tokenizer.from_str(text)
            spec = _as_loaded(json.loads(text), compiled)
            fields = fields_from(spec)
        except BaseException as error:  # `tokenizers` raises a bare Exception, or a panic that is not even that.
            if isinstance(error, KeyboardInterrupt):
                raise
            raise TokuiError(tr("{path} is not a tokenizer.json: {error}", path=path, error=error)) from None
        beside = [path.with_name(other) for other in BESIDE if path.with_name(other).is_file()]
        fields |= _fields_from_config(_read_config(beside), [token["content"] for token in spec["added_tokens"]])
        return Tokenizer(name=name, files=(path, *beside), **fields).using(HuggingFaceEncoder(compiled))

    def suits(self, tokenizer: Tokenizer) -> bool:
        return tokenizer.model not in (Model.RANKS, Model.CHARACTERS)

    def write(self, folder: Path, tokenizer: Tokenizer) -> None:
        write_json(folder / MAIN, spec_of(tokenizer))
        write_json(folder / CONFIG, _config_of(tokenizer))

    def check(self, folder: Path, tokenizer: Tokenizer, expected: Expected) -> list[str]:
        written = self.read(folder / MAIN, MAIN)
        if (text := first_difference(written, expected)) is not None:
            raise Mismatch(tr("tokenizer.json gives other ids for {text!r:.60}.", text=text))
        checks = [tr("tokenizer.json gives tokui's ids on {count:,} texts", count=len(expected))]
        if _is_lossless(tokenizer):
            if any(written.decode(ids) != text for text, ids in expected.items()):
                raise Mismatch(tr("Decoding changes the text."))
            checks.append(tr("decoding gives each text back"))
        if json.loads((folder / CONFIG).read_bytes()) != _config_of(tokenizer):
            raise Mismatch(tr("{file} reads back changed.", file=CONFIG))
        return checks

    def loading_code(self, folder: str) -> dict[str, str]:
        # Not translated: it is Python.
        code = f"from transformers import AutoTokenizer\ntokenizer = AutoTokenizer.from_pretrained({quoted(folder)})"
        return {tr("Load it"): code}
