"""Open the runs of earlier releases, which are in format 1 or 2.

Format 1 lacks `base`, `like` and `chat_template`. Both lack the newer options, and their releases read some corpora
otherwise. A run has the hash of its text, so ordinary options are tried until one gives it.
"""

import glob
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from tokui.core.errors import TokuiError
from tokui.core.paths import locate
from tokui.core.progress import Monitor
from tokui.corpus.coverage import BATCH_RECORDS
from tokui.corpus.field_paths import leaves
from tokui.corpus.fields.extract import ProseSearch
from tokui.corpus.fields.shapes import SHAPES, shape_parts
from tokui.corpus.loader import Corpus, load_corpus
from tokui.corpus.report import Report
from tokui.corpus.selection import Selection
from tokui.corpus.sources.filenames import FORMATS, suffixes_of
from tokui.corpus.stream import read_corpus
from tokui.tokenizer.pretrained import NO_FILES, RecipeFiles
from tokui.tokenizer.recipe import Recipe
from tokui.training.trainer import trainer_class

_EARLIER_ENCODINGS = ("gb18030", "big5hkscs", "cp949", "cp932", "cp1252")
"""Those releases chose among these, for what was not Unicode."""
HEADER_BYTES = 4000
# Not translated: models read it.
_FIRST_TEMPLATE = (
    "{% if messages[0]['role'] != 'system' %}"
    "{{ '<|im_start|>system\\nYou are a helpful assistant<|im_end|>\\n' }}"
    "{% endif %}"
    "{% for message in messages %}"
    "{{ '<|im_start|>' + message['role'] + '\\n' + message['content'] + '<|im_end|>\\n' }}"
    "{% endfor %}"
    "{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif %}"
)
"""Version 0.1.0 wrote this template, and its run files do not hold it."""
Reading = tuple[Selection, Corpus | None]
"""The corpus is None where the selection cannot be read."""


def _fields_by_shape(names: set[str], shapes: dict[str, tuple[str, ...]]) -> Iterator[str]:
    """Both releases read only the first shape that each record had."""
    if found := [[name for name in parts if name in names] for key, parts in shapes.items() if key in names]:
        yield ",".join(found[0])
        yield ",".join(dict.fromkeys(name for parts in found for name in parts))


def _fields_with_copies(corpus: Corpus, monitor: Monitor) -> Iterator[str]:
    """The second release read all the prose that it searched for, copies too."""
    selection = corpus.origin.selection
    whole = selection.without_filters()
    whole = whole.with_options(replace(whole.options, sample=None, mix=None, upsample=False))
    records = [document.record for _, document in islice(read_corpus(whole, Report(), monitor), BATCH_RECORDS)]
    shaped = [shape_parts(record) for record in records]
    searched = ProseSearch().parts(
        [[] if parts else leaves(record) for record, parts in zip(records, shaped, strict=True)], False
    )
    paths = list(dict.fromkeys(path for parts in (*shaped, *searched) for path, _ in parts))
    yield ",".join(dict.fromkeys(corpus.report.coverage.field_for([path]) for path in paths))
    yield corpus.report.coverage.field_for(paths)


def _earlier_fields(corpus: Corpus, monitor: Monitor) -> Iterator[str]:
    """The first release read a record of no shape by its only string, and a column from below its first row."""
    paths = corpus.report.coverage.paths
    names = {path.partition(".")[0].strip().lower() for path in paths}
    yield from _fields_by_shape(names, SHAPES)
    yield from _fields_by_shape(names, {**SHAPES, "content": ("content",)})
    yield from _fields_with_copies(corpus, monitor)
    if paths == ["0"]:
        yield from (text.strip() for text in corpus.spool.excerpts(1, HEADER_BYTES)[:1])
    elif names.isdisjoint(SHAPES):
        yield from [path for path in paths if "." not in path][:3]


def _read_with(selection: Selection, monitor: Monitor, **changes: Any) -> Corpus | None:
    with suppress(TokuiError, OSError):
        return load_corpus(selection.with_options(replace(selection.options, **changes)), monitor)
    return None


def _as_glob(source: str) -> str:
    """A glob is never taken for a dataset, so it has the card and every other file too."""
    is_folder = source.startswith("hf://") or locate(source).is_dir()
    return f"{glob.escape(source).rstrip('/')}/*" if is_folder else source


def _with_each_file(selection: Selection, corpus: Corpus | None, monitor: Monitor) -> Iterator[Reading]:
    """Those releases knew no splits."""
    if corpus is None or not corpus.report.datasets:
        yield selection, corpus
    if selection.options.dataset_split is None and (corpus is None or corpus.report.datasets):
        whole = selection.with_options(replace(selection.options, dataset_split="all"))
        yield whole, _read_with(whole, monitor)
        everything = replace(selection, sources=tuple(map(_as_glob, selection.from_here().sources)))
        if everything.sources != selection.from_here().sources:
            yield everything, _read_with(everything, monitor)


def _in_each_encoding(selection: Selection, corpus: Corpus | None, monitor: Monitor) -> Iterator[Corpus | None]:
    yield corpus
    is_unicode = corpus is not None and all(name.startswith("utf") for name in corpus.report.encodings)
    for encoding in _EARLIER_ENCODINGS if selection.options.encoding is None and not is_unicode else ():
        yield _read_with(selection, monitor, encoding=encoding)


def _by_each_field(corpus: Corpus, monitor: Monitor) -> Iterator[Corpus | None]:
    """Records in a file that is not named for them were plain text."""
    selection = corpus.origin.selection
    if not corpus.report.coverage.read or selection.options.field is not None:
        return
    for field in filter(None, dict.fromkeys(_earlier_fields(corpus, monitor))):
        yield _read_with(selection, monitor, field=field)
    if selection.options.format is None and any(
        suffixes_of(name).contents not in FORMATS for name in selection.sources
    ):
        yield _read_with(selection, monitor, format="text")


def _readings(selection: Selection, corpus: Corpus | None, monitor: Monitor) -> Iterator[Corpus | None]:
    """Each costs a pass over the corpus, so only what could make a difference is tried."""
    for reading in _with_each_file(selection, corpus, monitor):
        for decoded in filter(None, _in_each_encoding(*reading, monitor)):
            yield decoded
            yield from _by_each_field(decoded, monitor)


def with_earlier_text(selection: Selection, corpus: Corpus | None, sha256: str, monitor: Monitor) -> Corpus | None:
    """Read the same files with options that give the text with that hash. `corpus` is how they read now, if at all."""
    readings = () if selection.is_piped else _readings(selection, corpus, monitor)
    return next((earlier for earlier in readings if earlier and earlier.origin.sha256 == sha256), None)


def first_release_files(recipe: Recipe) -> RecipeFiles:
    has_template = trainer_class(recipe).start_tokenizer(recipe, "", None, NO_FILES).chat_template
    return RecipeFiles(chat_template=_FIRST_TEMPLATE if has_template else None)
