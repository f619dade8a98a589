"""One chat as the model would see it."""

import re
from typing import NamedTuple

from tokui.core.errors import TokuiError
from tokui.corpus.chats.messages import Messages, as_messages
from tokui.corpus.chats.value import ASSISTANT, Chat
from tokui.tokenizer.chat.losses import Losses, LossFinder
from tokui.tokenizer.chat.rendering import Renderer
from tokui.tokenizer.tokens import Token
from tokui.tokenizer.value import Tokenizer

_EMPTY_REASONING = re.compile(r"\s*</think>\s*\Z")


class ChatPreview(NamedTuple):
    text: str
    tokens: list[Token]
    is_assistant: list[bool]
    round_trips: bool
    losses: Losses


def _added_span(renderer: Renderer, chat: Messages, turn: int, text: str) -> range | None:
    """What the template adds for a reply, after the prompt for it."""
    earlier = chat._replace(messages=chat.messages[:turn])
    try:
        prompted = renderer.render(earlier, prompting=True)
        after = renderer.render(chat._replace(messages=chat.messages[: turn + 1]))
    except TokuiError:
        return None
    if not after.startswith(prompted):  # It may end in empty reasoning, where the reply has its own.
        prompted = _EMPTY_REASONING.sub("", prompted)
    is_continued = after.startswith(prompted) and text.startswith(after)
    return range(len(prompted), len(after.rstrip())) if is_continued else None


def _assistant_spans(renderer: Renderer, chat: Messages, text: str) -> list[range]:
    """Where the template is no guide, the reply's own text is."""
    spans = [range(0)]
    for turn, message in enumerate(chat.messages):
        if message["role"] != ASSISTANT:
            continue
        if (span := _added_span(renderer, chat, turn, text)) is not None:
            spans.append(span)
        elif (start := text.find(reply := message["content"].strip(), spans[-1].stop)) >= 0:
            spans.append(range(start, start + len(reply)))
    return [span for span in spans if span]


def preview_chat(tokenizer: Tokenizer, chat: Chat) -> ChatPreview:
    renderer, messages = Renderer(tokenizer), as_messages(chat)
    text = renderer.render(messages)
    tokens, spans = tokenizer.tokenize(text), _assistant_spans(renderer, messages, text)
    is_assistant = [any(token.end > span.start and token.start < span.stop for span in spans) for token in tokens]
    round_trips = tokenizer.decode([token.id for token in tokens]) == text
    return ChatPreview(text, tokens, is_assistant, round_trips, LossFinder(renderer).losses(messages))
