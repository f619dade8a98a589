"""Tokens show in colour in a notebook, which asks for their HTML."""

from collections.abc import Iterable
from typing import Any

from tokui.core.text import colour_indices
from tokui.tokenizer.labels import label_tokens
from tokui.tokenizer.vocab import Token, Vocabulary

MOST_SHOWN = 5000
COLOURS = ("#afd7ff", "#ffd7af", "#afffaf", "#ffafd7", "#d7afff", "#afffff", "#d7d787")
_TOKEN = "display:inline-block;margin:1px;padding:0 2px;border-radius:3px;text-align:center;white-space:pre"


class Tokens(list[Token]):
    """It is a plain list but for how a notebook shows it."""

    def __init__(self, tokens: Iterable[Token] = (), vocabulary: Vocabulary | None = None) -> None:
        super().__init__(tokens)
        self._vocabulary = vocabulary

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy goes without the vocabulary, which may be huge."""
        return Tokens, (list(self),)

    def _repr_html_(self) -> str:
        from html import escape

        shown, boxes = self[:MOST_SHOWN], []
        colours = colour_indices([token.id for token in shown], len(COLOURS))
        for token, label, colour in zip(shown, label_tokens(shown, self._vocabulary), colours, strict=True):
            paint = f"color:#000;background:{COLOURS[colour]}" if token.kind == "text" else "outline:1px solid"
            text = "".join(
                f"<mark>{escape(part.text)}</mark>" if part.is_suspect else escape(part.text) for part in label.parts
            )
            boxes.append(f'<span style="{_TOKEN};{paint}">{text}<br><small>{token.id}</small></span>')
            if token.data.endswith(b"\n"):
                boxes.append("<br>")
        rest = " ..." if len(self) > MOST_SHOWN else ""
        return f'<div class="tex2jax_ignore mathjax_ignore" style="font-family:monospace">{"".join(boxes)}{rest}</div>'
