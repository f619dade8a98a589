"""These functions are the library's beside `TrainerModel`. docs/library.md describes them."""

import json
import operator
import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from threading import Event
from typing import Any, SupportsIndex, cast

from tokui.analysis.notebook import Tokens
from tokui.core.errors import TokuiError, explain
from tokui.core.i18n import tr
from tokui.core.progress import Monitor, OnProgress
from tokui.core.text import well_formed
from tokui.corpus.options import ReadOptions
from tokui.corpus.selection import Selection
from tokui.corpus.splits import HELD_OUT
from tokui.corpus.stream import with_mix
from tokui.formats import load
from tokui.model import Source, TrainerModel, source_names
from tokui.tasks import evaluate as evaluation
from tokui.tasks.check import check_tokenizer
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.tokenizer.vocab import Token


class OpenTokenizer:
    """It encodes as a `TrainerModel` does, with a tokenizer that is finished."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer, self.name, self.vocab_size = tokenizer, tokenizer.name, tokenizer.vocab_size

    def __repr__(self) -> str:
        return f"open_tokenizer({self.name!r})"

    def encode(self, text: str) -> list[int]:
        return self.tokenizer.encode(well_formed(text))

    def tokenize(self, text: str) -> list[Token]:
        return Tokens(self.tokenizer.tokenize(well_formed(text)), self.tokenizer.vocabulary)

    def decode(self, ids: Iterable[SupportsIndex]) -> str:
        return self.tokenizer.decode(list(map(operator.index, ids)))


AnyTokenizer = Source | OpenTokenizer | TrainerModel


@contextmanager
def _clear_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise TokuiError(explain(error)) from error


def _warn(messages: Iterable[str]) -> None:
    for message in messages:
        warnings.warn(message, stacklevel=3)


def open_tokenizer(name: Source) -> OpenTokenizer:
    """Open anything that `-t` takes."""
    with _clear_errors():
        tokenizer = load.open_tokenizer(os.fspath(name))
    _warn(tokenizer.warnings)
    return OpenTokenizer(tokenizer)


def _tokenizer_of(given: AnyTokenizer) -> Tokenizer:
    return (given if isinstance(given, OpenTokenizer | TrainerModel) else open_tokenizer(given)).tokenizer


def evaluate(
    sources: Source | Iterable[Source],
    tokenizers: AnyTokenizer | Iterable[AnyTokenizer],
    options: ReadOptions | None = None,
    *,
    relative_to: str | None = None,
    progress: OnProgress | None = None,
    cancel: Event | None = None,
) -> list[dict[str, Any]]:
    """Give the rows of `tokui eval --json`."""
    is_one = isinstance(tokenizers, str) or not isinstance(tokenizers, Iterable)
    opened = list(map(_tokenizer_of, cast(Iterable[AnyTokenizer], [tokenizers] if is_one else tokenizers)))
    if not opened:
        raise TokuiError(tr("Name a tokenizer."))
    options, monitor = options or ReadOptions(), Monitor(progress, cancel)
    selection = Selection(
        tuple(source_names(sources)), replace(options, dataset_split=options.dataset_split or HELD_OUT)
    )
    with _clear_errors():
        results, report = evaluation.evaluate(opened, with_mix(selection, monitor), monitor)
    _warn(report.all_warnings())
    return evaluation.evaluation_rows(results, report, evaluation.cost_matrix(results, len(opened), relative_to))


def check(
    tokenizer: AnyTokenizer,
    sources: Source | Iterable[Source] = (),
    options: ReadOptions | None = None,
    *,
    progress: OnProgress | None = None,
    cancel: Event | None = None,
) -> dict[str, Any]:
    """Give the `findings` and `under_trained` rows of `tokui check --json`."""
    names = tuple(source_names(sources))
    corpus = Selection(names, options or ReadOptions()) if names else None
    with _clear_errors():
        checkup = check_tokenizer(_tokenizer_of(tokenizer), corpus, Monitor(progress, cancel))
    _warn(checkup.report.all_warnings())
    # A trip through JSON leaves plain strings and lists, in place of messages, enums and tuples.
    return dict(json.loads(json.dumps(checkup.as_json())))
