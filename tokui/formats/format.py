"""What a tokenizer format declares."""

import json
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar

from tokui.tokenizer.definition import Model
from tokui.tokenizer.tokenizer import Tokenizer

LFS_POINTER = b"version https://git-lfs"

Expected = dict[str, list[int]]
"""Texts, with the ids that tokui gives them."""


class Mismatch(Exception):
    """Written files do not behave as the tokenizer does. Its text is a sentence that says how."""


class LeftOut(Mismatch):
    """The format cannot hold this tokenizer. The export goes on without its files, and says so."""


class Reader(ABC):
    main_files: tuple[tuple[str, ...], ...]
    """The names by which a folder shows that it holds one. Of names that go together, `read` gets the first."""
    takes_split = False
    """Its files do not say how text is split, so a name may, after a colon."""

    @abstractmethod
    def reads(self, path: Path) -> bool: ...

    @abstractmethod
    def read(self, path: Path, name: str, split: str | None = None) -> Tokenizer: ...


class Writer(ABC):
    files: tuple[str, ...]
    is_exported = True
    """Every export writes it. Otherwise only `convert` does, and each file must have `MARK` near its start."""
    purposes: ClassVar[dict[str, str]] = {}
    """An exported format says in a few `translatable` words what each of its files is for."""

    def suits(self, tokenizer: Tokenizer) -> bool:
        """Whether people expect these files with such a tokenizer."""
        return True

    def obstacle(self, tokenizer: Tokenizer) -> str | None:
        """A sentence on why they cannot be written."""
        return None

    @abstractmethod
    def write(self, folder: Path, tokenizer: Tokenizer) -> None: ...

    @abstractmethod
    def check(self, folder: Path, tokenizer: Tokenizer, expected: Expected) -> list[str]:
        """Read the files back. Give a line for each thing that was verified, or raise `Mismatch`."""

    def notes(self) -> list[str]:
        """What a person should know, once the files are written."""
        return []

    def loading_code(self, folder: str) -> dict[str, str]:
        """Python that loads the files, by its title."""
        return {}


class Target(Writer):
    """A format that `convert` writes."""

    name: str
    consumer: str
    """The program that reads it."""
    remedy: str
    """A sentence on the recipe that would fit, for `tr`."""
    is_opened_first = False
    """Its files decide which tokenizer a folder holds, so those of another must make way."""

    @abstractmethod
    def refusal(self, tokenizer: Tokenizer) -> str | None:
        """A sentence on why no amount of training would make it fit. The explorer asks at every step."""

    def adapted(self, tokenizer: Tokenizer) -> Tokenizer:
        """One with the same ids, in the form that `write` takes."""
        return tokenizer

    def advice(self, tokenizer: Tokenizer) -> list[str]:
        """What to do with the files."""
        return []


def with_merges(tokenizer: Tokenizer) -> Tokenizer:
    from tokui.tokenizer.pretrained import as_base

    return as_base(tokenizer) if tokenizer.model is Model.RANKS else tokenizer


def first_difference(written: Tokenizer, expected: Expected) -> str | None:
    return next((text for text, ids in expected.items() if written.encode(text) != ids), None)


def write_json(path: Path, value: Any, indent: int | None = 2) -> None:
    path.write_text(json.dumps(value, ensure_ascii=False, indent=indent) + "\n", "utf-8", newline="\n")


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
