"""Apply a tokenizer's chat template to messages, as `apply_chat_template` does."""

import json
import re
from datetime import datetime
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.text import well_formed
from tokui.corpus.chat.message import ASSISTANT, USER, Message, Messages
from tokui.corpus.field_paths import unpacked
from tokui.tokenizer.tokenizer import Tokenizer

if TYPE_CHECKING:
    from jinja2 import Template


# `transformers` adds this tag to mark the assistant's part. It renders what it holds.
_GENERATION_TAG = re.compile(r"(\{%[-+]?\s*)(end)?generation(\s*[-+]?%\})")

_TRIAL_NAME, _TRIAL_ARGUMENTS = "trial_function", '{"trial":"value"}'
_TRIAL_TOOL = {"name": "offer", "description": "-", "parameters": {"type": "object", "properties": {}}}


def _refuse(message: str) -> NoReturn:
    raise ValueError(message)


def _to_json(value: Any, ensure_ascii: bool = False, **layout: Any) -> str:
    return json.dumps(value, ensure_ascii=ensure_ascii, default=str, **layout)


def _as_condition(tag: re.Match[str]) -> str:
    opening, is_end, closing = tag.groups()
    return opening + ("endif" if is_end else "if true") + closing  # Not translated: it is Jinja.


@lru_cache(maxsize=8)
def compiled(source: str) -> "Template":
    from tokui.tokenizer.chat_template.limits import LimitedSandbox  # Jinja would slow the start.

    sandbox = LimitedSandbox(trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"])
    sandbox.filters["tojson"] = _to_json
    sandbox.globals.update(raise_exception=_refuse, strftime_now=lambda layout: datetime.now().strftime(layout))
    return sandbox.limited(_GENERATION_TAG.sub(_as_condition, source))


class TemplateFails(TokuiError):
    """The template fails on one chat. It may well take others."""


class TemplateOverruns(TokuiError):
    """It passed a limit. Trying it again and again would add up to a hang."""


class _CallForm(NamedTuple):
    """Templates differ in how they want a message that calls a tool."""

    parses_arguments: bool
    no_content: str | None

    def _call(self, call: dict[str, Any]) -> dict[str, Any]:
        function = call["function"]
        if not (self.parses_arguments and "arguments" in function):
            return call
        return {**call, "function": {**function, "arguments": unpacked(function["arguments"])}}

    def of(self, message: Message) -> Message:
        if "tool_calls" not in message:
            return message
        calls = [self._call(call) for call in message["tool_calls"]]
        return {**message, "content": message["content"] or self.no_content, "tool_calls": calls}


class Renderer:
    def __init__(self, tokenizer: Tokenizer) -> None:
        if tokenizer.chat_template is None:
            raise TokuiError(tr("{name} has no chat template.", name=tokenizer.name))
        self._tokenizer = tokenizer
        self._template = tokenizer.chat_template
        self._tool_template = tokenizer.named_templates.get("tool_use") or self._template
        self.end_token = tokenizer.end_token
        self.can_prompt = "add_generation_prompt" in self._template

    def _run(self, chat: Messages, prompting: bool = False) -> str:
        from tokui.tokenizer.chat_template.limits import (
            TooMuchOutput,  # Jinja would slow the start.
            TooSlow,
            rendered,
        )

        name = self._tokenizer.name
        source = self._tool_template if chat.tools else self._template
        given = {"messages": chat.messages, "tools": chat.tools or None, "documents": None}
        try:
            text = rendered(compiled(source), {**self._tokenizer.roles, **given, "add_generation_prompt": prompting})
        except TooSlow:
            raise TemplateOverruns(tr("The chat template of {name} takes too long.", name=name)) from None
        except (TooMuchOutput, MemoryError):
            raise TemplateOverruns(tr("The chat template of {name} makes too large a value.", name=name)) from None
        except Exception as error:  # A template can fail in any way that Python can.
            message = tr("The chat template of {name} fails: {error}", name=name, error=error)
            raise TemplateFails(message) from None
        return well_formed(text)

    def _suits(self, form: _CallForm) -> bool:
        function = {"name": _TRIAL_NAME, "arguments": _TRIAL_ARGUMENTS}
        call = {"id": "trial0001", "type": "function", "function": function}
        messages = [{"role": USER, "content": "?"}, form.of({"role": ASSISTANT, "content": "", "tool_calls": [call]})]
        try:
            text = self._run(Messages(messages, [{"type": "function", "function": _TRIAL_TOOL}]))
        except TemplateFails:
            return False
        return _TRIAL_NAME in text and (form.parses_arguments or _TRIAL_ARGUMENTS in text)

    @cached_property
    def _call_form(self) -> _CallForm:
        """Keep arguments a string, unless the template would quote that again, or cannot take it."""
        forms = [_CallForm(parses, no_content) for no_content in ("", None) for parses in (False, True)]
        return next(filter(self._suits, forms), forms[0])

    def render(self, chat: Messages, prompting: bool = False) -> str:
        if any("tool_calls" in message for message in chat.messages):
            chat = chat._replace(messages=[self._call_form.of(message) for message in chat.messages])
        return self._run(chat, prompting)
