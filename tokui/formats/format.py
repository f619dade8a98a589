"""A tokenizer format is a `Reader`, a `Writer` or both. A `Target` is a writer that `convert` offers."""

import json
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar

from tokui.tokenizer.definition import Model
from tokui.tokenizer.tokenizer import Tokenizer

LFS_POINTER = b"version https://git-lfs"

Expected = dict[str, list[int]]
"""Written files are tried on these texts, and must give these ids."""


class Mismatch(Exception):
    """Written files do not behave as the tokenizer does. Its text is a sentence that says how."""


class LeftOut(Mismatch):
    """The format cannot hold this tokenizer. The export goes on without its files, and says so."""


class Reader(ABC):
    main_files: tuple[tuple[str, ...], ...]
    """A folder shows by these names that it holds the format. Of names that go together, `read` gets the first."""
    takes_split = False
    """Its files do not say how text is split, so a name may, after a colon."""

    @abstractmethod
    def reads(self, path: Path) -> bool:
        """Tell whether the file is meant for this reader. The first in `FORMATS` that says so gets it."""

    @abstractmethod
    def read(self, path: Path, name: str, split: str | None = None) -> Tokenizer:
        """`name` is what the tokenizer is called on screen. A bad file raises `TokuiError`."""


class Writer(ABC):
    files: tuple[str, ...]
    """These are the names of the files that it writes."""
    is_exported = True
    """Every export writes it. Otherwise only `convert` does, and each file must have `MARK` near its start."""
    purposes: ClassVar[dict[str, str]] = {}
    """An exported format says in a few `translatable` words what each of its files is for."""

    def suits(self, tokenizer: Tokenizer) -> bool:
        """Tell whether people expect these files with such a tokenizer."""
        return True

    def obstacle(self, tokenizer: Tokenizer) -> str | None:
        """Say in a sentence why the files cannot be written, if they cannot."""
        return None

    @abstractmethod
    def write(self, folder: Path, tokenizer: Tokenizer) -> None:
        """The folder is scratch. Its files take their place once every writer's `check` has passed."""

    @abstractmethod
    def check(self, folder: Path, tokenizer: Tokenizer, expected: Expected) -> list[str]:
        """Read the files back. Give a line for each thing that was verified, or raise `Mismatch`."""

    def notes(self) -> list[str]:
        """Say what a person should know, once the files are written."""
        return []

    def loading_code(self, folder: str) -> dict[str, str]:
        """Give the Python that loads the files, by its title."""
        return {}


class Target(Writer):
    """A format that `convert` writes."""

    name: str
    consumer: str
    """This program reads the format."""
    remedy: str
    """This `translatable` sentence names a recipe that would fit."""
    is_opened_first = False
    """Its files decide which tokenizer a folder holds, so those of another must make way."""

    @abstractmethod
    def refusal(self, tokenizer: Tokenizer) -> str | None:
        """Say in a sentence why no amount of training would make the tokenizer fit. The explorer asks at every step."""

    def adapted(self, tokenizer: Tokenizer) -> Tokenizer:
        """Give a tokenizer with the same ids, in the form that `write` takes."""
        return tokenizer

    def advice(self, tokenizer: Tokenizer) -> list[str]:
        """Say what to do with the files."""
        return []


def with_merges(tokenizer: Tokenizer) -> Tokenizer:
    from tokui.tokenizer.pretrained import as_base

    return as_base(tokenizer) if tokenizer.model is Model.RANKS else tokenizer


def first_difference(written: Tokenizer, expected: Expected) -> str | None:
    return next((text for text, ids in expected.items() if written.encode(text) != ids), None)


def write_json(path: Path, value: Any) -> None:
    """Write a config, which may hold NaN or Infinity."""
    path.write_text(json.dumps(value, ensure_ascii=False, indent=2) + "\n", "utf-8", newline="\n")


def write_large_json(path: Path, value: Any, indent: int = 2) -> None:
    """Write a vocabulary, ten times as fast. Its numbers must be finite. With no indent it is one line."""
    import msgspec

    path.write_bytes(msgspec.json.format(msgspec.json.encode(value), indent=indent) + b"\n")


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
