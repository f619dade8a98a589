"""A run's base or `like`, inside its run file. A resume then needs neither the network nor that tokenizer's folder."""

import re
from collections.abc import Callable
from functools import lru_cache

from tokui.core.filenames import COMPANIONS, NAMED_TEMPLATES
from tokui.core.privacy import without_paths
from tokui.tokenizer.encoders.huggingface import HuggingFaceEncoder
from tokui.tokenizer.pipeline import Json
from tokui.tokenizer.spec import fields_from, spec_of
from tokui.tokenizer.value import Tokenizer

_BESIDE_SPEC: Json = {"roles": dict, "chat_template": str | None, "config": dict}
_FOR_TRANSFORMERS: Json = {"class_name": str | None, "model_config": dict, "companions": dict, "batching": dict}
"""Format 3 adds these."""
_NAMED_TEMPLATE = re.compile(NAMED_TEMPLATES + r"/[^/\\:]+\.jinja")


@lru_cache(maxsize=1)  # The app asks whenever it must know whether a run has changed.
def base_json(base: Tokenizer) -> Json:
    return {**{key: getattr(base, key) for key in _BESIDE_SPEC | _FOR_TRANSFORMERS}, "tokenizer": spec_of(base)}


def base_from(stored: Json, name: str, ready: Callable[[Tokenizer], Tokenizer]) -> Tokenizer:
    """`ready` is what was done to it when it was opened. Damage raises one of the errors that `read_run` expects."""
    kinds = _BESIDE_SPEC | {key: kind for key, kind in _FOR_TRANSFORMERS.items() if key in stored}
    for key, kind in kinds.items():
        if not isinstance(stored[key], kind):
            raise TypeError(f"base.{key}")
    for file, text in stored.get("companions", {}).items():  # They become files, and a run may come from anyone.
        if not (isinstance(text, str) and (file in COMPANIONS or _NAMED_TEMPLATE.fullmatch(file))):
            raise ValueError("base.companions")
    beside: Json = {key: stored[key] for key in kinds} | {"config": without_paths(stored["config"])}
    base = Tokenizer(name=name, **beside, **fields_from(stored["tokenizer"]))
    try:
        return ready(base.using(HuggingFaceEncoder.of(base)))
    except BaseException as error:  # `tokenizers` raises a bare Exception, or a panic that is not even that.
        if isinstance(error, KeyboardInterrupt):
            raise
        raise ValueError(str(error)) from None
