"""The text that a run in format 1 was trained on. Its release read less of a record than tokui does now."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from tokui.core.errors import TokuiError
from tokui.core.progress import Monitor
from tokui.corpus.loading import Corpus, load_corpus
from tokui.corpus.parsing.shapes import SHAPES

_EARLIER_SHAPES = {**SHAPES, "content": ("content",)}
HEADER_BYTES = 4000


def _earlier_fields(corpus: Corpus) -> Iterator[str]:
    """It read the first shape that each record had, or else the only string, or a column below its first row."""
    paths = corpus.report.account.paths
    names = {path.partition(".")[0].strip().lower() for path in paths}
    shapes = [[name for name in parts if name in names] for key, parts in _EARLIER_SHAPES.items() if key in names]
    if shapes:
        yield ",".join(shapes[0])
        yield ",".join(dict.fromkeys(name for parts in shapes for name in parts))
    elif paths == ["0"]:
        yield from (text.strip() for text in corpus.spool.excerpts(1, HEADER_BYTES)[:1])
    else:
        yield from [path for path in paths if "." not in path][:3]


def with_earlier_text(corpus: Corpus, sha256: str, monitor: Monitor) -> Corpus | None:
    """The same files, read with a `--field` that gives the text with that hash."""
    selection = corpus.origin.selection
    for field in dict.fromkeys(_earlier_fields(corpus)) if selection.options.field is None else ():
        with suppress(TokuiError):
            earlier = load_corpus(selection.with_options(replace(selection.options, field=field)), monitor)
            if earlier.origin.sha256 == sha256:
                return earlier
    return None
