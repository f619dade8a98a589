"""The config files beside a tokenizer, and what the classes of `transformers` take for granted without them."""

import json
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.redaction import without_paths
from tokui.tokenizer.definition import COMPANIONS, NAMED_TEMPLATES, usual_roles
from tokui.tokenizer.pipeline import PATTERNS, Json, Pipeline
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.tokenizer.vocab import AddedToken

_END = "<|endoftext|>"
_SENTENCE = {"bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>"}
_ROBERTA = {**_SENTENCE, "sep_token": "</s>", "cls_token": "<s>", "pad_token": "<pad>", "mask_token": "<mask>"}
_BERT = {f"{role}_token": f"[{role.upper()}]" for role in ("unk", "sep", "pad", "cls", "mask")}

CLASSES = {
    **dict.fromkeys(("gpt2", "gpt_neo", "gptj", "opt", "starcoder2"), "GPT2Tokenizer"),
    **dict.fromkeys(
        ("qwen2", "qwen2_moe", "qwen2_vl", "qwen2_5_vl", "qwen3", "qwen3_moe", "qwen3_vl"), "Qwen2Tokenizer"
    ),
    **dict.fromkeys(("gemma", "gemma2", "gemma3", "gemma3_text"), "GemmaTokenizer"),
    "gpt_neox": "GPTNeoXTokenizer",
    "bert": "BertTokenizer",
    "distilbert": "DistilBertTokenizer",
    "roberta": "RobertaTokenizer",
    "xlm-roberta": "XLMRobertaTokenizer",
    "t5": "T5Tokenizer",
    "whisper": "WhisperTokenizer",
}
"""A `model_type` gets this class where tokenizer_config.json names none."""

SPLITS = {
    "gpt2": Pipeline.over_bytes(PATTERNS["gpt2"]),
    "gpt4": Pipeline.over_bytes(PATTERNS["gpt4"]),
    "llama3": Pipeline.over_bytes(PATTERNS["gpt4"]),
    "qwen2": Pipeline.over_bytes(PATTERNS["qwen2"], normalizer={"type": "NFC"}),
}
"""One of these may follow a colon in a tokenizer's name."""

CONFIG, MODEL_CONFIG = "tokenizer_config.json", "config.json"
ROLES, ADDED, TEMPLATE = "special_tokens_map.json", "added_tokens.json", "chat_template.jinja"
BESIDE = (CONFIG, ROLES, ADDED, TEMPLATE)
WEIGHT_FILES = ("model.safetensors", "model.safetensors.index.json")
GENERATION = "generation_config.json"
MODEL_FILES = (MODEL_CONFIG, GENERATION, *WEIGHT_FILES)
TOOL_TEMPLATE = f"{NAMED_TEMPLATES}/tool_use.jinja"
_NOT_CARRIED = {
    *("added_tokens_decoder", "tokenizer_class", "vocab_size"),  # An export writes its own.
    *("is_local", "local_files_only"),  # They tell of another machine.
    *("tokenizer_file", "special_tokens_map_file", "vocab_file", "merges_file", "fast_tokenizer_files"),
}

_NESTED = ("text_config", "decoder", "generator", "text_encoder", "llm_config")


class Family(NamedTuple):
    roles: dict[str, str]
    split: str | None = None
    """This names the split of a vocab.json with merges.txt."""
    processor: str | None = None
    """This post-processor puts `cls_token` and `sep_token` around a text."""


FAMILIES = {
    "gpt2": Family({"bos_token": _END, "eos_token": _END, "unk_token": _END}, "gpt2"),
    "qwen2": Family({"eos_token": _END, "unk_token": _END, "pad_token": _END}, "qwen2"),
    "roberta": Family(_ROBERTA, "gpt2", "RobertaProcessing"),
    "bart": Family(_ROBERTA, "gpt2", "RobertaProcessing"),
    "llama": Family(_SENTENCE),
    "bert": Family(_BERT, processor="BertProcessing"),
    "distilbert": Family(_BERT, processor="BertProcessing"),
    "electra": Family(_BERT, processor="BertProcessing"),
}
"""The key is the start of the class's name in lower case, which is also the `model_type`."""


def family_of(class_name: str) -> str:
    return class_name.removesuffix("Fast").removesuffix("Tokenizer").lower()


def read_object(path: Path) -> Json:
    """Read a JSON object, which is empty if there is no such file."""
    try:
        return dict(json.loads(path.read_bytes())) if path.is_file() else {}
    except (ValueError, TypeError, RecursionError) as error:
        raise TokuiError(tr("{path} is damaged: {error}.", path=path, error=error)) from None


def model_config_in(folder: Path) -> Json:
    """Any program may have a config.json, so one that is no JSON object says nothing."""
    try:
        return read_object(folder / MODEL_CONFIG)
    except TokuiError:
        return {}


def _text_of(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except ValueError as error:
        raise TokuiError(tr("{path} is damaged: {error}.", path=path, error=error)) from None


def public_config(path: Path) -> str | None:
    """Give the text of a config without the paths of the machine that wrote it, or None if it has no such paths."""
    with suppress(ValueError, AttributeError, RecursionError):
        stated = json.loads(path.read_bytes()) if path.suffix == ".json" else {}
        if (public := without_paths(stated)) != stated:
            return json.dumps(public, ensure_ascii=False, indent=2) + "\n"
    return None


def _content(token: Any) -> Any:
    return token.get("content") if isinstance(token, dict) else token


def _is_role(key: str, value: Any) -> bool:
    return key.endswith("_token") and not isinstance(value, bool)


class ConfigFiles:
    """This reads the configs in a tokenizer's folder as `transformers` does."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.files = tuple(folder / name for name in BESIDE if (folder / name).is_file())
        self.config = read_object(folder / CONFIG)
        if "added_tokens_decoder" not in self.config:  # Only then does `transformers` read the older files.
            self.config |= read_object(folder / ROLES)
        model = without_paths(model_config_in(folder))
        self.model_config, model_type = model, str(model.get("model_type") or "")
        named_class = self.config.get("tokenizer_class") or model.get("tokenizer_class")
        self.class_name = str(named_class) if named_class else CLASSES.get(model_type)
        self.family = family_of(self.class_name or model_type)
        paths = (*map(folder.joinpath, COMPANIONS), *sorted((folder / NAMED_TEMPLATES).glob("*.jinja")))
        self.companions = {
            path.relative_to(folder).as_posix(): public_config(path) or _text_of(path)
            for path in paths
            if path.is_file()
        }

    def roles(self, tokens: Collection[str], added: Collection[str], usual: dict[str, str] | None) -> dict[str, str]:
        """Give the config's roles, and the class's where it has none.

        Only if neither names any are they guessed from `added`.
        """
        named = {key: _content(value) for key, value in self.config.items() if _is_role(key, value)}
        if self.family in FAMILIES:
            usual = FAMILIES[self.family].roles
        elif usual is None:
            usual = {} if any(named.values()) else usual_roles(added)
        roles = {role: text for role, text in usual.items() if text in tokens or text in added} | named
        return {role: text for role, text in roles.items() if text and isinstance(text, str)}

    def extra_specials(self) -> list[str]:
        listed = self.config.get("additional_special_tokens") or self.config.get("extra_special_tokens") or []
        if self.family == "t5" and not listed:
            listed = [f"<extra_id_{number}>" for number in range(self.config.get("extra_ids", 100))]
        texts = map(_content, listed.values() if isinstance(listed, dict) else listed)
        specials = [text for text in texts if isinstance(text, str)]
        return specials[::-1] if self.family == "t5" else specials  # T5 gives <extra_id_0> the last id.

    def added(self, specials: Collection[str]) -> list[AddedToken]:
        """List the added tokens that the configs state, in order of id."""
        try:
            if "added_tokens_decoder" in self.config:
                stated = self.config["added_tokens_decoder"]
            else:
                older = read_object(self._folder / ADDED).items()
                stated = {token: {"content": text, "special": text in specials} for text, token in older}
            return sorted(_added_token(int(token), flags) for token, flags in stated.items())
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            message = tr("The added tokens in {folder} are damaged: {error!r}.", folder=self._folder, error=error)
            raise TokuiError(message) from None

    def _templates(self) -> dict[str, str]:
        """Give the chat templates by name.

        As in `transformers`, any that are in files hide all that are in the config.
        """
        files = {name: text for name, text in self.companions.items() if name.endswith(".jinja")}
        if files:
            return {"default" if name == TEMPLATE else Path(name).stem: text for name, text in files.items()}
        stated = self.config.get("chat_template")
        if isinstance(stated, list):
            stated = {entry.get("name"): entry.get("template") for entry in stated if isinstance(entry, dict)}
        named = stated if isinstance(stated, dict) else {"default": stated}
        return {name: text for name, text in named.items() if isinstance(name, str) and isinstance(text, str)}

    def chat_template(self) -> str | None:
        return self._templates().get("default")

    def carried(self) -> Json:
        """Give the settings that an export passes on. A null stays, since it switches a default of the class off."""
        kept = {key: value for key, value in without_paths(self.config).items() if key not in _NOT_CARRIED}
        kept.pop("chat_template", None)
        if (templates := self._templates()).keys() - {"default"}:
            kept["chat_template"] = [{"name": name, "template": text} for name, text in templates.items()]
        if isinstance(kept.get("additional_special_tokens"), list):
            kept["additional_special_tokens"] = list(map(_content, kept["additional_special_tokens"]))
        if isinstance(auto_map := kept.get("auto_map"), dict) and "AutoTokenizer" not in auto_map:
            del kept["auto_map"]
        return {key: value for key, value in kept.items() if value is None or not _is_role(key, value)}


def _added_token(token: int, stated: Json) -> AddedToken:
    special = bool(stated.get("special"))
    flags = {flag: bool(stated.get(flag)) for flag in ("single_word", "lstrip", "rstrip")}
    normalized = bool(stated.get("normalized", not special))
    return AddedToken(token, "".join(stated["content"]), normalized=normalized, special=special, **flags)


def _nested_keys(config: Json) -> list[str]:
    return [key for key in _NESTED if isinstance(config.get(key), dict)][:1]


def language_config(config: Json) -> Json:
    return next((config[key] for key in _nested_keys(config)), config)


def stated_rows(config: Json) -> int | None:
    """A nested config leaves out a size that is its class's default."""
    rows = language_config(config).get("vocab_size")
    return rows if type(rows) is int else None


def with_rows(config: Json, rows: int) -> Json:
    nested = {key: {**config[key], "vocab_size": rows} for key in _nested_keys(config)}
    return {**config, **nested, **({"vocab_size": rows} if "vocab_size" in config or not nested else {})}


def _succeeded(stated: Any, old: int | None, new: int) -> Any:
    """A model may stop at several tokens, and the others stay."""
    if not isinstance(stated, list):
        return new
    return [new, *(token for token in stated if token not in (old, new))]


def with_roles(config: Json, tokenizer: Tokenizer) -> Json:
    """Update the ids of the roles that an extension has chosen.

    This suits generation_config.json too.
    """
    if (base := tokenizer.base) is None:
        return config
    changed = dict(config) | {key: with_roles(config[key], tokenizer) for key in _nested_keys(config)}
    for role in ("bos_token", "eos_token", "pad_token"):
        before, now = base.roles.get(role), tokenizer.roles.get(role)
        if now and (now != before or role in tokenizer.chosen_roles) and (token := tokenizer.id_of(now)) is not None:
            old = base.id_of(before) if before else None
            changed[f"{role}_id"] = _succeeded(config.get(f"{role}_id"), old, token)
    return changed
