"""A chat that is stored as a tree, as ChatGPT exports it: each edit or new try of a message starts a branch."""

from typing import Any

from tokui.corpus.chats.content import parts_in
from tokui.corpus.chats.fields import Field, unpacked
from tokui.corpus.chats.turns import turns_in
from tokui.corpus.chats.value import ASSISTANT, Kind, Turn
from tokui.corpus.paths import ANY_KEY

TREE = "mapping"
_MESSAGE = f"{TREE}.{ANY_KEY}.message"


def nodes_in(record: Any) -> dict[str, dict[str, Any]]:
    """By their ids. There are none unless the record is such a tree."""
    mapping = unpacked(record.get(TREE)) if isinstance(record, dict) else None
    if not isinstance(mapping, dict):
        return {}
    nodes = {key: node for key, node in mapping.items() if isinstance(node, dict)}
    return nodes if any("message" in node and "parent" in node for node in nodes.values()) else {}


def _branch(nodes: dict[str, dict[str, Any]], current: object) -> list[dict[str, Any]]:
    """From the root to the current node. Where none is named, it is the last that has no children."""
    left, key = dict(nodes), str(current)
    if key not in nodes:
        parents = {str(node.get("parent")) for node in nodes.values()}
        key = next((key for key in reversed(nodes) if key not in parents), "")
    branch = []
    while key in left:
        branch.append(left.pop(key))
        key = str(branch[-1].get("parent"))
    return branch[::-1]


def _turns(message: dict[str, Any]) -> list[Turn]:
    content = message.get("content")
    form = content.get("content_type") if isinstance(content, dict) else None
    if form == "reasoning_recap":  # It says only how long the thinking took.
        return []
    if form == "thoughts":
        thoughts = Field(f"{_MESSAGE}.content.thoughts", message["content"].get("thoughts"))
        return [Turn(ASSISTANT, parts_in(thoughts, Kind.REASONING))]
    return turns_in(Field(_MESSAGE, [message]))


def tree_turns(record: dict[Any, Any]) -> list[Turn]:
    """The assistant's messages in a row are one turn."""
    messages = (node.get("message") for node in _branch(nodes_in(record), record.get("current_node")))
    turns: list[Turn] = []
    for turn in (turn for message in messages if isinstance(message, dict) for turn in _turns(message) if turn.parts):
        goes_on = turns and turns[-1].role == turn.role == ASSISTANT
        turns.append(turn._replace(parts=[*turns.pop().parts, *turn.parts]) if goes_on else turn)
    return turns
