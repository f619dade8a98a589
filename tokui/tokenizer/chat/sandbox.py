"""Jinja, set up as `transformers` sets it up."""

import json
import re
from datetime import datetime
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NoReturn

if TYPE_CHECKING:
    from jinja2 import Template

# `transformers` adds this tag to mark the assistant's part. It renders what it holds.
_GENERATION_TAG = re.compile(r"(\{%[-+]?\s*)(end)?generation(\s*[-+]?%\})")


def _refuse(message: str) -> NoReturn:
    raise ValueError(message)


def _to_json(value: Any, ensure_ascii: bool = False, **layout: Any) -> str:
    return json.dumps(value, ensure_ascii=ensure_ascii, default=str, **layout)


def _as_condition(tag: re.Match[str]) -> str:
    opening, is_end, closing = tag.groups()
    return opening + ("endif" if is_end else "if true") + closing  # Not translated: it is Jinja.


@lru_cache(maxsize=8)
def compiled(source: str) -> "Template":
    from tokui.tokenizer.chat.limits import LimitedSandbox  # Jinja would slow the start.

    sandbox = LimitedSandbox(trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"])
    sandbox.filters["tojson"] = _to_json
    sandbox.globals.update(raise_exception=_refuse, strftime_now=lambda layout: datetime.now().strftime(layout))
    return sandbox.limited(_GENERATION_TAG.sub(_as_condition, source))
