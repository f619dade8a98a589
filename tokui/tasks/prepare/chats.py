"""A corpus's chats through the tokenizer's template, with an account of what that leaves out."""

from typing import Any

from tokui.corpus.chats.messages import as_messages
from tokui.corpus.chats.named import chats_named
from tokui.tokenizer.chat.losses import Losses, LossFinder, Piece
from tokui.tokenizer.chat.rendering import Renderer
from tokui.tokenizer.value import Tokenizer


class Templating:
    def __init__(self, tokenizer: Tokenizer, field: str | None) -> None:
        self._field = field
        self._renderer = Renderer(tokenizer)
        self._finder = LossFinder(self._renderer)

    def texts(self, record: Any, losses: Losses) -> list[str]:
        """None of them if the record is no chat. Raises TokuiError if the template refuses it."""
        chats = chats_named(record, self._field)
        rendered = [as_messages(chat) for chat in chats]
        texts = [self._renderer.render(messages) for messages in rendered]
        for messages in rendered:
            losses.update(self._finder.losses(messages))
        if chats and chats[0].asides:
            losses[Piece.PROMPT] += sum(len(part.text) for part in chats[0].asides)
        return texts
