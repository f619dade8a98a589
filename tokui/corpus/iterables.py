"""Turn texts and records that a program holds into files, so that they are read as any corpus is."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from tokui.core.atomic import NEW, recover, work_folder
from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.paths import cache_folder
from tokui.core.progress import Monitor, Stage
from tokui.corpus.splits import TEST, TRAIN, VALIDATION

Texts = Iterable[Any] | Mapping[str, Iterable[Any]]


def _records(items: Any) -> Iterator[Any]:
    if isinstance(items, str | bytes | os.PathLike):
        raise TokuiError(tr("Give a list of texts, even for one. For a file, use `load`."))
    if hasattr(items, "iterrows"):  # A DataFrame would give only the names of its columns.
        items = items.to_dict("records")
    for item in items:
        is_batch = isinstance(item, list | tuple) and all(isinstance(text, str) for text in item)
        for one in item if is_batch else [item]:
            if isinstance(one, str):
                yield {"text": one}
            elif isinstance(one, Mapping):
                yield dict(one)
            elif isinstance(one, list):
                yield {"messages": one}
            elif one is not None:
                raise TokuiError(tr("A text is a string or a dict, and this is a {kind}.", kind=type(one).__name__))


def _plain(value: Any) -> Any:
    """A row may hold arrays, pictures and the like, of which only the first can hold text."""
    return value.tolist() if hasattr(value, "tolist") else None


def _named(texts: Texts) -> Mapping[str, Iterable[Any]]:
    if not isinstance(texts, Mapping):
        return {"texts": texts}
    if not {TRAIN, VALIDATION, TEST}.isdisjoint(texts):
        raise TokuiError(tr("These are a dataset's splits. Choose one, as in dataset['train']."))
    for name in texts:
        if not (isinstance(name, str) and re.fullmatch(r"\w[\w .+-]{0,99}", name)):
            raise TokuiError(tr("{name!r} cannot name a source. Use letters and digits.", name=name))
    return texts


@contextmanager
def as_files(texts: Texts, monitor: Monitor) -> Iterator[list[str]]:
    """Give a file of records for each source. They are gone afterwards."""
    named = _named(texts)
    recover(cache_folder())
    with work_folder(cache_folder()) as work:
        stage = work / NEW  # What lies there goes with the work folder, also after a kill.
        stage.mkdir()
        for name, items in named.items():
            with (stage / f"{name}.jsonl").open("x", encoding="utf-8", errors="backslashreplace") as file:
                for number, record in enumerate(_records(items)):
                    if number % 1024 == 0:
                        monitor.report(Stage.READING)
                    file.write(json.dumps(record, ensure_ascii=False, default=_plain) + "\n")
        yield [str(stage / f"{name}.jsonl") for name in named]
