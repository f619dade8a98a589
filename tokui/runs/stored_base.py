"""A run's base or `like`, inside its run file. A resume then needs neither the network nor that tokenizer's folder."""

from collections.abc import Callable
from functools import lru_cache

from tokui.tokenizer.encoders.huggingface import HuggingFaceEncoder
from tokui.tokenizer.pipeline import Json
from tokui.tokenizer.spec import fields_from, spec_of
from tokui.tokenizer.value import Tokenizer

_BESIDE_SPEC: Json = {"name": str, "roles": dict, "chat_template": str | None, "config": dict}


@lru_cache(maxsize=1)  # The app asks whenever it must know whether a run has changed.
def base_json(base: Tokenizer) -> Json:
    return {**{key: getattr(base, key) for key in _BESIDE_SPEC}, "tokenizer": spec_of(base)}


def base_from(stored: Json, ready: Callable[[Tokenizer], Tokenizer]) -> Tokenizer:
    """`ready` is what was done to it when it was opened. Damage raises one of the errors that `read_run` expects."""
    for key, kind in _BESIDE_SPEC.items():
        if not isinstance(stored[key], kind):
            raise TypeError(f"base.{key}")
    base = Tokenizer(**{key: stored[key] for key in _BESIDE_SPEC}, **fields_from(stored["tokenizer"]))
    try:
        return ready(base.using(HuggingFaceEncoder.of(base)))
    except BaseException as error:  # `tokenizers` raises a bare Exception, or a panic that is not even that.
        if isinstance(error, KeyboardInterrupt):
            raise
        raise ValueError(str(error)) from None
