"""Conversations, rendered by a tokenizer's own template as `transformers` does it."""

import json
import re
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple, NoReturn

from jinja2 import Template, TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from tokui.core.display import well_formed
from tokui.core.errors import TokuiError, explain
from tokui.core.messages import tr
from tokui.core.paths import locate
from tokui.corpus.parsing.chats import Message, chats_in
from tokui.tokenizer.tokens import Token
from tokui.tokenizer.value import Tokenizer

MAX_FILE = 1 << 24  # Characters that are read in search of the first conversation.
_TURN = re.compile(r"^(system|user|assistant|tool)[:：] ?", re.MULTILINE | re.IGNORECASE)
# `transformers` adds this tag to mark the assistant's part. It renders what it holds.
_GENERATION_TAG = re.compile(r"(\{%[-+]?\s*)(end)?generation(\s*[-+]?%\})")


class ChatPreview(NamedTuple):
    text: str
    tokens: list[Token]
    is_assistant: list[bool]
    round_trips: bool


def _refuse(message: str) -> NoReturn:
    raise TemplateError(message)


def _to_json(value: Any, ensure_ascii: bool = False, **layout: Any) -> str:
    return json.dumps(value, ensure_ascii=ensure_ascii, **layout)


def _as_condition(tag: re.Match[str]) -> str:
    opening, is_end, closing = tag.groups()
    return opening + ("endif" if is_end else "if true") + closing  # Not translated: it is Jinja.


@lru_cache(maxsize=8)
def _compiled(source: str) -> Template:
    sandbox = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    sandbox.filters["tojson"] = _to_json
    sandbox.globals.update(raise_exception=_refuse, strftime_now=lambda layout: datetime.now().strftime(layout))
    return sandbox.from_string(_GENERATION_TAG.sub(_as_condition, source))


def render_chat(tokenizer: Tokenizer, messages: list[Message], prompting: bool = False) -> str:
    if tokenizer.chat_template is None:
        raise TokuiError(tr("{name} has no chat template.", name=tokenizer.name))
    given = {"messages": messages, "add_generation_prompt": prompting, "tools": None, "documents": None}
    try:
        return well_formed(_compiled(tokenizer.chat_template).render(**tokenizer.roles, **given))
    except Exception as error:  # A template can fail in any way that Python can.
        raise TokuiError(tr("The chat template of {name} fails: {error}", name=tokenizer.name, error=error)) from None


def _json_values(text: str) -> list[Any]:
    """The first value, and after it any that are single messages."""
    values: list[Any] = []
    while not values or (text and isinstance(values[-1], dict) and "role" in values[-1]):
        value, end = json.JSONDecoder().raw_decode(text)
        values, text = [*values, value], text[end:].lstrip()
    return values


def parse_chat(text: str, *, is_json: bool = False) -> list[Message]:
    """JSON of any chat shape, of which the first conversation counts, or lines such as `user: hello`."""
    text = text.strip()
    if not is_json and not re.match(r'\[\s*[\[{]|\{\s*"', text):
        opening, *turns = _TURN.split(text)
        pairs = list(zip(turns[::2], turns[1::2], strict=True))
        if opening:
            pairs.insert(0, ("user", opening))
        if not pairs:
            raise TokuiError(tr("The conversation is empty. Write lines such as `user: hello`, or give JSON."))
        return [{"role": role.lower(), "content": content.removesuffix("\n")} for role, content in pairs]
    try:
        values = _json_values(text)
    except (ValueError, RecursionError) as error:
        raise TokuiError(tr("The conversation is not valid JSON: {error}.", error=error)) from None
    first = values[0]
    for record in (first[0], first) if isinstance(first, list) else (first, values):
        if chats := chats_in(record):
            return chats[0]
    raise TokuiError(tr("The JSON holds no conversation. Give a list of messages, each with a role and content."))


def read_chat(name: str) -> list[Message]:
    try:
        with locate(name).open(encoding="utf-8-sig") as file:
            return parse_chat(file.read(MAX_FILE), is_json=name.lower().endswith((".json", ".jsonl")))
    except UnicodeDecodeError:
        raise TokuiError(tr("{name} is not UTF-8 text. Save it as UTF-8.", name=name)) from None
    except OSError as error:
        raise TokuiError(explain(error)) from None


def chat_text(messages: list[Message]) -> str:
    """As `user: hello` lines where those say it all, and otherwise as JSON."""
    lines = "\n".join(f"{message['role']}: {message['content']}" for message in messages)
    return well_formed(lines if parse_chat(lines) == messages else json.dumps(messages, ensure_ascii=False))


def _assistant_spans(tokenizer: Tokenizer, messages: list[Message], text: str) -> list[range]:
    """What the template adds for a reply, after the prompt for it. Failing that, the reply's own text."""
    spans = [range(0)]
    for turn in (turn for turn, message in enumerate(messages) if message["role"] == "assistant"):
        try:
            before, after = render_chat(tokenizer, messages[:turn], True), render_chat(tokenizer, messages[: turn + 1])
        except TokuiError:
            before = after = "\0"
        if text.startswith(after) and after.startswith(before):
            spans.append(range(len(before), len(after.rstrip())))
        elif (start := text.find(reply := messages[turn]["content"].strip(), spans[-1].stop)) >= 0:
            spans.append(range(start, start + len(reply)))
    return spans


def preview_chat(tokenizer: Tokenizer, messages: list[Message]) -> ChatPreview:
    text = render_chat(tokenizer, messages)
    tokens, spans = tokenizer.tokenize(text), _assistant_spans(tokenizer, messages, text)
    is_assistant = [any(token.end > span.start and token.start < span.stop for span in spans) for token in tokens]
    return ChatPreview(text, tokens, is_assistant, tokenizer.decode([token.id for token in tokens]) == text)
