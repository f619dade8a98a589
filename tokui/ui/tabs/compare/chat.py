"""A conversation as the model would see it."""

from collections.abc import Hashable

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

from tokui.core.display import colour_indices, counted, token_label
from tokui.core.errors import TokuiError
from tokui.tokenizer.chat import ChatPreview, parse_chat, preview_chat
from tokui.tokenizer.chips import wrap_cells
from tokui.ui.widgets.line_panes import TextPane
from tokui.ui.widgets.lines import Line, paragraph

SHOWN_CHARACTERS = 20_000
_UNDERLINED = Style(underline=True)


class Chat(TextPane):
    def depends_on(self) -> Hashable:
        return self.scene.tokenizer, self.scene.text, self.top

    def _token_lines(self, chat: ChatPreview, width: int) -> list[Line]:
        palette = self.palette
        colours = colour_indices([token.id for token in chat.tokens], len(palette.tokens))
        lines: list[Line] = []
        used = width
        for token, colour, is_assistant in zip(chat.tokens, colours, chat.is_assistant, strict=True):
            style = palette.special if token.kind == "special" else palette.tokens[colour]
            for part in wrap_cells(token_label(token.data) + palette.separator, width - 2, cell_len):
                if used + cell_len(part) > width:
                    lines.append([Segment("  ")])
                    used = 2
                lines[-1].append(Segment(part, style + _UNDERLINED if is_assistant else style))
                if is_assistant:
                    lines[-1][0] = Segment("* ", palette.good + palette.strong)
                used += cell_len(part)
            used = width if b"\n" in token.data else used
        return lines

    def content(self, width: int) -> list[Line]:
        tokenizer, text, keys = self.scene.tokenizer, self.scene.text, "l Load  v Tokenizer  c Back"
        self.set_titles("Chat", keys)
        advice = self.hint("Type turns such as `user: hello` and `assistant: hi` (i), or load a file (l).", width)
        if tokenizer is None or not text.strip():
            return advice
        try:
            if len(text) > SHOWN_CHARACTERS:
                raise TokuiError(f"This pane takes {SHOWN_CHARACTERS:,} characters. `tokui encode --chat` takes more.")
            chat = preview_chat(tokenizer, parse_chat(text))
        except TokuiError as error:
            return paragraph(str(error), width, self.palette.warning)
        outcome = "round-trips" if chat.round_trips else "does not round-trip"
        self.set_titles(f"Chat by {tokenizer.name}: {counted(len(chat.tokens), 'token')}, {outcome}", keys)
        legend = self.hint("* and underlining mark the assistant's part.", width)
        return self._token_lines(chat, width) + (legend if any(chat.is_assistant) else advice)
