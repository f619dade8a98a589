"""Requests that change the course of a run."""

from tokui.training.bpe.history import Pick
from tokui.training.bpe.snapshot import BpeSnapshot
from tokui.ui.state.requests import Request


class MergePair(Request):
    left: int
    right: int
    seen: BpeSnapshot
    """The run in which the pair was chosen."""
    agreed: bool = False
    """The user knows that later picks will be lost."""


class Pin(Request):
    data: bytes


class Unpin(Request):
    data: bytes


class Ban(Request):
    data: bytes


class BanAll(Request):
    tokens: tuple[bytes, ...]
    pattern: str | None
    """Where it alone chose the tokens, it is banned in their place, so that none like them follows."""
    agreed: bool = False


class TakeBackBanAll(Request):
    pass


class TakeBack(Request):
    choice: Pick | bytes | str
    """A pick, a banned token, or a banned pattern."""
