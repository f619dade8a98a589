"""The `--filter` filter asks the user's own function which documents stay."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.text import well_formed
from tokui.corpus.filter.verdict import NAMED
from tokui.corpus.report import DropReason

_BATCH = 64
_SURROGATE = re.compile("[\ud800-\udfff]")


def _well_formed(text: str) -> str:
    """Unlike `well_formed`, this makes no copy of a text that needs no change."""
    return well_formed(text) if _SURROGATE.search(text) else text


class CustomFilter:
    """`name` is MODULE:FUNCTION. The function takes a list of texts, and gives True for each one that stays."""

    def __init__(self, name: str) -> None:
        self._name = name
        path, _, function = name.rpartition(":")
        if not path or not function:
            raise TokuiError(tr("--filter takes MODULE:FUNCTION, such as my_filters:keep, not {name!r}.", name=name))
        folder, module = os.path.split(path.removesuffix(".py"))
        sys.path.append(os.path.abspath(folder))
        with self._users_code():
            self._function = getattr(import_module(module), function)

    @contextmanager
    def _users_code(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            message = tr(
                "--filter {name} failed with {kind}: {cause}", name=self._name, kind=type(error).__name__, cause=error
            )
            raise TokuiError(message) from None

    def _answers(self, texts: list[str]) -> list[bool]:
        with self._users_code():
            answers = list(self._function(list(map(_well_formed, texts))))
            are_valid = len(answers) == len(texts) and all(answer in (True, False) for answer in answers)
        if not are_valid:
            message = tr(
                "--filter {name} must give True or False for each text, not {answers!r:.60}.",
                name=self._name,
                answers=answers,
            )
            raise TokuiError(message)
        return answers

    def __call__(self, texts: list[str]) -> list[DropReason | None]:
        batches = (texts[start : start + _BATCH] for start in range(0, len(texts), _BATCH))
        return [None if stays else DropReason(NAMED, self._name) for batch in batches for stays in self._answers(batch)]
