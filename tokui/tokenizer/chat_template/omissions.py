"""Find what a template leaves out of a chat.

A template may trim or quote what it keeps, so looking for the text would mislead. Instead each part gets a mark, and
the marks that do not come out tell which were dropped. That depends on the chat's outline, so few chats need the trial.
"""

from collections import Counter
from collections.abc import Callable, Hashable
from enum import Enum
from typing import Any

from tokui.core.i18n import clauses, tr, tr_n, translatable
from tokui.corpus.chat.message import ASSISTANT, SYSTEM, TOOL, USER, Message, Messages
from tokui.corpus.field_paths import as_json
from tokui.tokenizer.chat_template.render import Renderer, TemplateFails

MOST_OUTLINES = 4096
_THINK, _END_THINK = "<think>", "</think>"


class OmissionKind(Enum):
    """The values are keys in JSON output."""

    SYSTEM = "system"
    TOOLS = "tools"
    REASONING = "reasoning"
    CALLS = "calls"
    RESULTS = "results"
    MESSAGES = "messages"
    PROMPT = "prompt"
    FIELDS = "fields"


_NAMES = {
    OmissionKind.SYSTEM: translatable("system messages"),
    OmissionKind.TOOLS: translatable("tool definitions"),
    OmissionKind.REASONING: translatable("reasoning"),
    OmissionKind.CALLS: translatable("tool calls"),
    OmissionKind.RESULTS: translatable("tool results"),
    OmissionKind.MESSAGES: translatable("other messages"),
    OmissionKind.PROMPT: translatable("a prompt that is in neither answer's chat"),
    OmissionKind.FIELDS: translatable("other fields of the records"),
}
_BY_ROLE = {SYSTEM: OmissionKind.SYSTEM, "developer": OmissionKind.SYSTEM, TOOL: OmissionKind.RESULTS}

Omissions = Counter[OmissionKind]
"""They are counted in characters."""
_Marker = Callable[[OmissionKind, Any], str]
"""It takes note of a text, a tool or a call, and gives its mark."""


def _marked_text(text: str, piece: OmissionKind, marker: _Marker) -> str:
    return marker(piece, text) + text if text.strip() else text


def _content_pieces(message: Message) -> tuple[str, str]:
    """Part a reply into the reasoning that is written into it, which some templates cut out, and the rest."""
    content = message["content"]
    if message["role"] != ASSISTANT or _END_THINK not in content:
        return "", content
    before, _, answer = content.rpartition(_END_THINK)
    return before.replace(_THINK, "").strip(), answer


def _marked_content(message: Message, marker: _Marker) -> str:
    reasoning, rest = _content_pieces(message)
    opening: str = message["content"].removesuffix(rest)
    if reasoning:
        opening = opening.removesuffix(_END_THINK) + marker(OmissionKind.REASONING, reasoning) + _END_THINK
    return opening + _marked_text(rest, _BY_ROLE.get(message["role"], OmissionKind.MESSAGES), marker)


def _marked_function(item: dict[str, Any], mark: str) -> dict[str, Any]:
    if isinstance(item.get("function"), dict):
        return {**item, "function": _marked_function(item["function"], mark)}
    return {**item, "name": f"{mark}{item.get('name', '')}"}


def _marked_message(message: Message, marker: _Marker) -> Message:
    marked = {**message, "content": _marked_content(message, marker)}
    if "reasoning_content" in message:
        reasoning = _marked_text(message["reasoning_content"], OmissionKind.REASONING, marker)
        marked |= {"reasoning_content": reasoning, "thinking": reasoning}
    if "tool_calls" in message:
        marked["tool_calls"] = [
            _marked_function(call, marker(OmissionKind.CALLS, call)) for call in message["tool_calls"]
        ]
    return marked


def _mark(place: int) -> str:
    return f"tokuimark{place}x"


def _marked(chat: Messages) -> tuple[Messages, list[tuple[OmissionKind, Any]]]:
    pieces: list[tuple[OmissionKind, Any]] = []

    def marker(piece: OmissionKind, value: Any) -> str:
        pieces.append((piece, value))
        return _mark(len(pieces) - 1)

    tools = [_marked_function(tool, marker(OmissionKind.TOOLS, tool)) for tool in chat.tools]
    return Messages([_marked_message(message, marker) for message in chat.messages], tools), pieces


def _outline(message: Message) -> Hashable:
    """Messages with the same outline get the same marks."""
    texts = (*_content_pieces(message), message.get("reasoning_content", ""))
    return message["role"], len(message.get("tool_calls", ())), *message, *[not text.strip() for text in texts]


def _is_blank(message: Message) -> bool:
    return not (message["content"].strip() or message.get("reasoning_content") or message.get("tool_calls"))


class OmissionFinder:
    def __init__(self, renderer: Renderer) -> None:
        self._renderer = renderer
        self._dropped_by_outline: dict[Hashable, list[int]] = {}

    def _dropped(self, chat: Messages) -> list[int]:
        marked, pieces = _marked(chat)
        try:
            text = self._renderer.render(marked)
        except TemplateFails:  # It checks names or texts, so marks can tell nothing.
            return []
        return [place for place in range(len(pieces)) if _mark(place) not in text]

    def _dropped_in(self, chat: Messages) -> list[int]:
        outline = (len(chat.tools), *map(_outline, chat.messages))
        if (dropped := self._dropped_by_outline.get(outline)) is None:
            if len(self._dropped_by_outline) >= MOST_OUTLINES:
                self._dropped_by_outline.clear()
            dropped = self._dropped_by_outline[outline] = self._dropped(chat)
        return dropped

    def spoils(self, chat: Messages) -> bool:
        """Tell whether what is left would teach something else: an empty answer, or one that comes from nowhere."""
        if any(message["role"] == ASSISTANT and _is_blank(message) for message in chat.messages):
            return True
        if not (dropped := set(self._dropped_in(chat))):
            return False
        place, has_words = len(chat.tools), False
        for message in chat.messages:
            _, pieces = _marked(Messages([message], []))
            lost = [piece for at, (piece, _) in enumerate(pieces, place) if at in dropped]
            is_gone = bool(lost) and len(lost) == len(pieces)
            if message["role"] in (USER, ASSISTANT, TOOL) and (is_gone or set(lost) - {OmissionKind.REASONING}):
                return True
            place, has_words = place + len(pieces), has_words or len(lost) < len(pieces)
        return not has_words

    def losses(self, chat: Messages) -> Omissions:
        losses = Omissions()
        if dropped := self._dropped_in(chat):
            _, pieces = _marked(chat)
            for piece, value in (pieces[place] for place in dropped):
                losses[piece] += len(value if isinstance(value, str) else as_json(value))
        return losses


def omissions_as_json(losses: Omissions) -> dict[str, int]:
    return {piece.value: losses[piece] for piece in OmissionKind if losses[piece]}


def omission_notice(tokenizer_name: str, losses: Omissions) -> str | None:
    amounts = [
        tr_n("{what} ({count:,} character)", "{what} ({count:,} characters)", losses[piece], what=tr(_NAMES[piece]))
        for piece in OmissionKind
        if losses[piece]
    ]
    if not amounts:
        return None
    return tr("The chat template of {name} leaves out {parts}.", name=tokenizer_name, parts=clauses(*amounts))
