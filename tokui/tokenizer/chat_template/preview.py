"""Show one chat as the model would see it."""

from typing import NamedTuple

import numpy as np

from tokui.core.errors import TokuiError
from tokui.corpus.chat.message import Chat, as_messages
from tokui.tokenizer.chat_template.labels import Transcriber
from tokui.tokenizer.chat_template.omissions import OmissionFinder, Omissions
from tokui.tokenizer.control_tokens import ControlTokens, learned_among
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.tokenizer.vocab import Token


class ChatPreview(NamedTuple):
    text: str
    tokens: list[Token]
    is_assistant: list[bool]
    round_trips: bool
    losses: Omissions


def preview_chat(tokenizer: Tokenizer, chat: Chat) -> ChatPreview:
    controls, messages = ControlTokens(tokenizer), as_messages(chat)
    transcriber = Transcriber(tokenizer, controls)
    try:
        runs = transcriber.transcript(messages, is_whole=True)
    except TokuiError:  # A template that hides its answers can still be looked at. One that fails does so again.
        runs = transcriber.transcript(messages, finds_answers=False, is_whole=True)
    text = "".join(run.text for run in runs)
    needs_twin = not tokenizer.specials_are_text and controls.count(text) > sum(run.is_control for run in runs)
    tokens = controls.twin.tokenize(controls.joined(runs)) if needs_twin else tokenizer.tokenize(text)
    spans = np.array([(token.start, token.end) for token in tokens], np.int64).reshape(-1, 2)
    round_trips = tokenizer.decode([token.id for token in tokens]) == text
    losses = OmissionFinder(transcriber.renderer).losses(messages)
    return ChatPreview(text, tokens, learned_among(spans, runs).tolist(), round_trips, losses)
