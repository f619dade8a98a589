"""Requests that write files. Each asks before it replaces any, unless it has `force`."""

from pathlib import Path

from tokui.tokenizer.value import Tokenizer
from tokui.ui.state.requests import Request


class ExportTokenizer(Request):
    """The run as it is at this step, or `Scene.fitted`."""

    folder: Path
    with_data: bool = False
    with_model: bool = False
    force: bool = False


class WriteDataBy(Request):
    """Open a tokenizer by its name, and go on to `WriteData`."""

    folder: Path
    name: str


class WriteData(Request):
    """The corpus as train.bin and val.bin."""

    folder: Path
    tokenizer: Tokenizer | None
    """None gives each character an id."""
    force: bool = False


class ConvertTokenizer(Request):
    """The same tokenizer as `ExportTokenizer`, in the format that one of `TARGETS` names."""

    folder: Path
    target: str
    force: bool = False
