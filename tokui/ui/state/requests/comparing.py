"""Requests about tokenizers other than the one that is being stepped."""

from dataclasses import dataclass

from tokui.tokenizer.value import Tokenizer
from tokui.ui.state.requests import Request


@dataclass(frozen=True)
class OpenTokenizers(Request):
    names: tuple[str, ...]


@dataclass(frozen=True)
class AddTokenizer(Request):
    name: str
    """Of a tokenizer to open, or of an algorithm to train with."""
    use: bool = False


@dataclass(frozen=True)
class UseTokenizer(Request):
    tokenizer: Tokenizer


class UseNextTokenizer(Request):
    """In the order of `Scene.tokenizers`."""


@dataclass(frozen=True)
class RemoveTokenizer(Request):
    tokenizer: Tokenizer
