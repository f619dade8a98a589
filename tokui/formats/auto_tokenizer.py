"""What `AutoTokenizer` of transformers 5 makes of a folder.

It chooses a class by tokenizer_config.json and by the `model_type` in config.json. Most classes take only the tokens
and merges from tokenizer.json, and build a pipeline of their own round them.
"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.formats.config import CLASSES, MODEL_CONFIG, SPLITS, family_of, model_config_in
from tokui.tokenizer.definition import Definition, Model
from tokui.tokenizer.pipeline import PATTERNS, Json, Pipeline, byte_level
from tokui.tokenizer.spelling import METASPACE
from tokui.tokenizer.tokenizer import Tokenizer

_OVERRULING = {"qwen2": "qwen2", "qwen3_5": "qwen3_5", "qwen3_5_moe": "qwen3_5", "qwen3_5_moe_text": "qwen3_5"}
"""These model types get their own class, whatever tokenizer_config.json says."""
_AS_IN_THE_FILES = (
    *("mistral", "mixtral", "ministral", "pixtral", "phi3", "phimoe", "llava", "vipllava", "smolvlm", "granite", "glm"),
    *("olmo2", "olmo3", "gpt_bigcode", "stablelm", "nemotron", "jamba", "internlm", "minicpm", "minimax_m2"),
    "ernie4_5",
)
"""A model type that starts with one of these gets the plain class, which loads tokenizer.json as it is."""
_PLAIN = (None, "pretrained", "tokenizersbackend")
_QWEN3_5 = PATTERNS["qwen2"].replace(r"?\p{L}+", r"?[\p{L}\p{M}]+").replace(r"[^\s\p{L}", r"[^\s\p{L}\p{M}")
CHECKED_CHARACTERS, AT_ONCE = 100_000, 5_000
SHOWN_IDS = 3


def _model_type(model_config: Json) -> str:
    return str(model_config.get("model_type") or "")


def _family(class_name: str | None, model_config: Json) -> str | None:
    model_type = _model_type(model_config)
    if model_type in _OVERRULING:
        return _OVERRULING[model_type]
    family = family_of(class_name) if class_name and not model_type.startswith(_AS_IN_THE_FILES) else None
    return None if family in _PLAIN else family


def needs_model_config(tokenizer: Definition) -> bool:
    """Tell whether the class may be another without config.json. For a model type that is not known here, it may."""
    model_type, class_name = _model_type(tokenizer.model_config), tokenizer.class_name
    if not model_type or class_name is None:
        return bool(model_type)
    if _family(class_name, tokenizer.model_config) != _family(class_name, {}):
        return True
    return _family(class_name, {}) is not None and model_type != "llama" and model_type not in CLASSES


def _pipeline_of(family: str | None, config: Json, own: Pipeline) -> Pipeline | None:
    has_prefix = config.get("add_prefix_space")
    if family in ("gpt2", "roberta", "bart", "gptneox"):
        normalizer = {"type": "NFC"} if family == "gptneox" else None
        return Pipeline(normalizer, byte_level(use_regex=True) | {"add_prefix_space": bool(has_prefix)})
    if family in ("qwen2", "qwen3_5"):
        return SPLITS["qwen2"] if family == "qwen2" else Pipeline.over_bytes(_QWEN3_5, {"type": "NFC"})
    if family == "llama" and not own.is_byte_level:
        scheme = "never" if has_prefix is False else "always" if config.get("legacy") else "first"
        return Pipeline(None, {"type": "Metaspace", "replacement": METASPACE, "prepend_scheme": scheme, "split": False})
    return None


def _cuts_alike(one: Pipeline, other: Pipeline) -> bool:
    has_same_split = one.pre_tokenizer == other.pre_tokenizer or (one.pattern and one.pattern == other.pattern)
    return bool(has_same_split) and (one.normalizing_steps, one.is_byte_level) == (
        other.normalizing_steps,
        other.is_byte_level,
    )


def is_overruled(tokenizer: Definition) -> bool:
    """Tell whether the model's type chooses the class, whatever tokenizer_config.json says."""
    return _model_type(tokenizer.model_config) in _OVERRULING


class ClassDifference(NamedTuple):
    text: str
    ours: list[int]
    theirs: list[int]
    """Both start at the first id that differs."""


def class_difference(tokenizer: Tokenizer, texts: Iterable[str]) -> ClassDifference | None:
    """Find the first place in the texts at which `AutoTokenizer` gives other ids, if any.

    Only the start of the texts is tried.
    """
    family = _family(tokenizer.class_name, tokenizer.model_config)
    theirs = _pipeline_of(family, tokenizer.config, tokenizer.pipeline)
    if theirs is None or tokenizer.model is not Model.BPE or _cuts_alike(theirs, tokenizer.pipeline):
        return None
    pipeline = replace(tokenizer.pipeline, normalizer=theirs.normalizer, pre_tokenizer=theirs.pre_tokenizer)
    rebuilt, left = tokenizer.with_pipeline(pipeline), CHECKED_CHARACTERS
    for text in (whole[start : start + AT_ONCE] for whole in texts for start in range(0, len(whole), AT_ONCE)):
        text, left = text[:left], left - len(text)
        if (ids := rebuilt.encode(text)) != (own := tokenizer.encode(text)):
            ours = tokenizer.spans(text)
            same = sum(takewhile(bool, map(int.__eq__, own, ids)))
            place, shown = ours[same][1] if same < len(ours) else len(text), slice(same, same + SHOWN_IDS)
            return ClassDifference(text[max(0, place - 8) : place + 12], own[shown], ids[shown])
        if left <= 0:
            break
    return None


def class_notice(tokenizer: Tokenizer, texts: Iterable[str]) -> str | None:
    if (difference := class_difference(tokenizer, texts)) is None:
        return None
    return tr(
        "These are the ids that the files of {name} define. AutoTokenizer of transformers 5 gives others "
        "at {text!r}, since it builds its own pipeline for this class.",
        name=tokenizer.name,
        text=difference.text,
    )


def check_not_overruled(folder: Path, pipeline: Pipeline, tokenizer: Definition | None = None) -> None:
    """Refuse a folder whose own config.json would have `AutoTokenizer` cut text otherwise than it would elsewhere."""
    class_name, config = (tokenizer.class_name, tokenizer.config) if tokenizer else (None, {})
    model_config = model_config_in(folder)
    family = _family(class_name, model_config)
    if family == _family(class_name, tokenizer.model_config if tokenizer else {}):
        return
    if (theirs := _pipeline_of(family, config, pipeline)) and not _cuts_alike(theirs, pipeline):
        message = tr(
            "{path} has the model_type {kind}, so AutoTokenizer would cut text its own way there, and give other ids. "
            "Choose another folder, or take that model's split with --like.",
            path=folder / MODEL_CONFIG,
            kind=_model_type(model_config),
        )
        raise TokuiError(message)
