"""Small chats that several tests use."""

import json

from support import outside_data


def said(role, content, **others):
    return {"role": role, "content": content, **others}


SCHEMA = {"type": "object", "properties": {"port": {"type": "string"}}}
FUNCTION = {"name": "tide", "description": "查潮汐", "parameters": SCHEMA}
TOOLS = [{"type": "function", "function": FUNCTION}]
CALL = {"name": "tide", "arguments": {"port": "厦门"}}
CALLS = [{"type": "function", "function": CALL}]
TIDE = {"messages": [said("user", "几点涨潮"), said("assistant", None, tool_calls=CALLS)], "tools": TOOLS}
THINKING = {"messages": [said("assistant", "三点", thinking="先查表")]}
EVERYTHING = {
    "messages": [
        said("system", "守港人"),
        *TIDE["messages"],
        said("tool", "15:00"),
        said("assistant", "下午三点", reasoning_content="先查表"),
    ],
    "tools": TOOLS,
}
CHOSEN, REJECTED = ([said("user", "问"), said("assistant", answer)] for answer in ("好", "坏"))
PAIR = {"prompt": "问", "chosen": CHOSEN, "rejected": REJECTED, "messages": CHOSEN}


def real_records(name):
    text = outside_data(f"real-files/{name}").read_text("utf-8")
    if name.endswith(".jsonl"):
        return [json.loads(line) for line in text.split("\n") if line.strip()]
    value = json.loads(text)
    return value if isinstance(value, list) else [value]
