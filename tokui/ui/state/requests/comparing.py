"""Requests about tokenizers other than the one that is being stepped."""

from tokui.tokenizer.value import Tokenizer
from tokui.ui.state.requests import Request


class OpenTokenizers(Request):
    names: tuple[str, ...]


class AddTokenizer(Request):
    name: str
    """Of a tokenizer to open, or of an algorithm to train with."""
    use: bool = False


class UseTokenizer(Request):
    tokenizer: Tokenizer


class UseNextTokenizer(Request):
    """In the order of `Scene.tokenizers`."""


class RemoveTokenizer(Request):
    tokenizer: Tokenizer


class MeasureTokenizers(Request):
    """Add to `Scene.figures` a row that it lacks, unless the run is moving."""


class ToggleChat(Request):
    """Show the typed text as a conversation, or stop doing so."""


class LoadChat(Request):
    """Put a file's first conversation in the Tokenize pane, and show it as one."""

    name: str
    most_characters: int
