"""This pane shows a conversation as the model would see it, through the chat template."""

from typing import NamedTuple

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr, tr_n, translatable
from tokui.core.progress import Monitor
from tokui.core.text import INSIDE, colour_indices, is_partial
from tokui.corpus.chat.parse import parse_chat
from tokui.tokenizer.chat_template.omissions import omission_notice
from tokui.tokenizer.chat_template.preview import ChatPreview, preview_chat
from tokui.tokenizer.labels import Part, label_tokens
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.ui.state.requests import Lookup
from tokui.ui.widgets.line_panes import TextPane
from tokui.ui.widgets.lines import Line, paragraph, width_of

SHOWN_CHARACTERS = 20_000
MARGIN = 2
HOW_TO_BEGIN = translatable("Type turns such as `user: hello` and `assistant: hi` (i), or load a file (l).")
_UNDERLINED = Style(underline=True)


class Conversation(NamedTuple):
    tokenizer: Tokenizer
    chat: ChatPreview


class ChatLookup(Lookup[Conversation | TokuiError | None]):
    """A refusal is a result, since text that is being typed is often no conversation yet."""

    tokenizer: Tokenizer | None
    text: str

    def find(self, monitor: Monitor) -> Conversation | TokuiError | None:
        if self.tokenizer is None or not self.text.strip():
            return None
        if len(self.text) > SHOWN_CHARACTERS:
            return TokuiError(
                tr("This pane takes {limit:,} characters. `tokui encode --chat` takes more.", limit=SHOWN_CHARACTERS)
            )
        try:
            return Conversation(self.tokenizer, preview_chat(self.tokenizer, parse_chat(self.text)))
        except TokuiError as refusal:
            return refusal


def _title(name: str, chat: ChatPreview) -> str:
    if chat.round_trips:
        return tr_n(
            "Chat by {name}: {count:,} token, round-trips",
            "Chat by {name}: {count:,} tokens, round-trips",
            len(chat.tokens),
            name=name,
        )
    return tr_n(
        "Chat by {name}: {count:,} token, does not round-trip",
        "Chat by {name}: {count:,} tokens, does not round-trip",
        len(chat.tokens),
        name=name,
    )


class ChatPane(TextPane):
    FOOTER = ("i", "l", "y", "v", "c", "right", "r")

    def ids(self) -> list[int]:
        """The last result may be that of an earlier text or tokenizer, whose ids must not be copied."""
        if self.scene.tokenizer is None or not self.scene.text.strip():
            raise TokuiError(tr(HOW_TO_BEGIN))
        found = self.scene.result_of(ChatLookup(self.scene.tokenizer, self.scene.text))
        if not isinstance(found, Conversation):
            raise found or TokuiError(tr("The chat is still being rendered."))
        return [token.id for token in found.chat.tokens]

    def scene_changed(self) -> None:
        self.send(ChatLookup(self.scene.tokenizer, self.scene.text))

    def depends_on(self) -> object:
        return self.scene.latest(ChatLookup), self.top

    def _token_lines(self, chat: ChatPreview, width: int) -> list[Line]:
        palette = self.palette
        colours = colour_indices([token.id for token in chat.tokens], len(palette.tokens))
        lines: list[Line] = []
        room = -1  # No line has begun.
        labels = label_tokens(chat.tokens)
        for token, label, colour, is_assistant in zip(chat.tokens, labels, colours, chat.is_assistant, strict=True):
            style = palette.special if token.kind == "special" else palette.tokens[colour]
            if is_assistant:
                style += _UNDERLINED
            for parts in label.wrapped(width - MARGIN - len(palette.separator), cell_len):
                segments = palette.segments([*parts, Part(palette.separator)], style)
                if width_of(segments) > room:
                    lines.append([Segment(" " * MARGIN)])
                    room = width - MARGIN
                lines[-1] += segments
                room -= width_of(segments)
                if is_assistant:
                    lines[-1][0] = Segment("*".ljust(MARGIN), palette.good + palette.strong)
            if b"\n" in token.data:
                room = -1
        return lines

    def content(self, width: int) -> list[Line]:
        found = self.scene.latest(ChatLookup)
        title = (
            _title(self.scene.name_of(found.tokenizer), found.chat) if isinstance(found, Conversation) else tr("Chat")
        )
        self.set_titles(title, tr("c Back"))
        if isinstance(found, TokuiError):
            return paragraph(str(found), width, self.palette.warning)
        lines = self._token_lines(found.chat, width) if found else []
        if found and (lost := omission_notice(self.scene.name_of(found.tokenizer), found.chat.losses)):
            lines = paragraph(lost, width, self.palette.warning) + lines
        if found and any(found.chat.is_assistant):
            advice = tr("* and underlining mark the assistant's part.")
        else:
            advice = tr(HOW_TO_BEGIN)
        if found and any(is_partial(token.data) for token in found.chat.tokens):
            lines += self.hint(tr("{dot} is a token that begins inside the character before it.", dot=INSIDE), width)
        return lines + self.hint(advice, width)
