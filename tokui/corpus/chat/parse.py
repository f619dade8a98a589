"""Parse one chat that a person types, pastes or names: lines such as `user: hello`, or JSON in any dialect."""

import json
import re
from typing import Any

from tokui.core.errors import TokuiError, explain
from tokui.core.i18n import tr
from tokui.core.paths import locate
from tokui.core.text import well_formed
from tokui.corpus.chat.dialects import chats_in
from tokui.corpus.chat.message import USER, Chat, Part, PartKind, Turn, as_messages
from tokui.corpus.chat.turns import is_turn
from tokui.corpus.field_paths import ROOT, as_json

MAX_FILE = 1 << 24  # This many characters are read in search of the first conversation.
_TURN = re.compile(r"^(system|user|assistant|tool)[:：] ?", re.MULTILINE | re.IGNORECASE)


def _from_lines(text: str) -> Chat:
    opening, *turns = _TURN.split(text)
    pairs = list(zip(turns[::2], turns[1::2], strict=True))
    if opening:
        pairs.insert(0, (USER, opening))
    if not pairs:
        raise TokuiError(tr("The conversation is empty. Write lines such as `user: hello`, or give JSON."))
    return Chat([Turn(role.lower(), [Part(PartKind.TEXT, ROOT, said.removesuffix("\n"))]) for role, said in pairs])


def _json_values(text: str) -> list[Any]:
    """Parse the first value, and after it any that are single messages."""
    values: list[Any] = []
    while not values or (text and is_turn(values[-1], by_anyone=True) and not chats_in(values[-1])):
        value, end = json.JSONDecoder().raw_decode(text)
        values, text = [*values, value], text[end:].lstrip()
    return values


def _from_json(text: str) -> Chat:
    try:
        values = _json_values(text)
    except (ValueError, RecursionError) as error:
        raise TokuiError(tr("The conversation is not valid JSON: {error}.", error=error)) from None
    items = values[0] if isinstance(values[0], list) else values
    for record in (*items[:1], {"messages": items}):
        if chats := chats_in(record):
            return chats[0]
    raise TokuiError(tr("The JSON holds no conversation. Give a list of messages, each with a role and content."))


def parse_chat(text: str, *, is_json: bool = False) -> Chat:
    """Of several conversations, the first is taken."""
    text = text.strip()
    return _from_json(text) if is_json or re.match(r'\[\s*[\[{]|\{\s*"', text) else _from_lines(text)


def read_chat(name: str) -> Chat:
    try:
        with locate(name).open(encoding="utf-8-sig") as file:
            return parse_chat(file.read(MAX_FILE), is_json=name.lower().endswith((".json", ".jsonl")))
    except UnicodeDecodeError:
        raise TokuiError(tr("{name} is not UTF-8 text. Save it as UTF-8.", name=name)) from None
    except OSError as error:
        raise TokuiError(explain(error)) from None


def chat_text(chat: Chat) -> str:
    """Write a chat as `user: hello` lines where those say it all, and otherwise as JSON."""
    messages, tools = whole = as_messages(chat)
    lines = "\n".join(f"{message['role']}: {message['content']}" for message in messages)
    if as_messages(_from_lines(lines.strip())) == whole:
        return well_formed(lines)
    once = [{name: value for name, value in message.items() if name != "thinking"} for message in messages]
    return well_formed(as_json({"messages": once, "tools": tools} if tools else once))
