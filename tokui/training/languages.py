"""Treat each source of a corpus as a language: find its parallel text, and say what it costs."""

import os
from collections import defaultdict
from glob import has_magic
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.paths import locate
from tokui.core.progress import Monitor
from tokui.corpus.loader import Corpus, corpus_of_texts, load_corpus
from tokui.corpus.selection import Selection
from tokui.corpus.sources.filenames import is_hidden, suffixes_of
from tokui.corpus.urls import shown
from tokui.tokenizer.recipe import Recipe

MAX_LANGUAGES = 200
EXCERPTS, MOST_EXCERPTS, EXCERPT_BYTES = 50, 400, 2000


class Languages(NamedTuple):
    """It tells what each language costs, up to a snapshot's step."""

    names: tuple[str, ...]
    lengths: tuple[tuple[int, ...], ...]
    """Each language's text has so many tokens at each step, from 0."""
    is_parallel: bool
    """The texts say the same, so that their lengths can be compared."""
    ratios: tuple[float, ...]
    turn: int | None = None
    """In a fair run, the next merge goes to this language."""

    def costs_at(self, step: int) -> list[float]:
        """Give the parallel text's tokens or, without one, the share of its first tokens that each has left."""
        if self.is_parallel:
            return list(self.lengths[step])
        figures = zip(self.lengths[step], self.lengths[0], self.ratios, strict=True)
        return [now / max(1, first) * ratio for now, first, ratio in figures]

    @property
    def costs(self) -> list[float]:
        return self.costs_at(-1)

    @property
    def measured(self) -> list[int]:
        """A corpus whose parallel text is empty, such as code, has no cost."""
        return [language for language, length in enumerate(self.lengths[0]) if length]

    @property
    def costs_by_name(self) -> dict[str, float]:
        return {self.names[language]: self.costs[language] for language in self.measured}

    @property
    def worst_over_best(self) -> float:
        costs = self.costs_by_name.values()
        return max(costs) / min(costs) if costs else 1.0


def _stem(name: str) -> str:
    """`ko.jsonl.gz` gives `ko`, and `pt.br.txt` gives `pt.br`."""
    path = PurePosixPath(name)
    if suffixes_of(name).compression:
        path = PurePosixPath(path.stem)
    return path.stem


def _names_for(source: str) -> list[str]:
    """A source goes by its own name, and failing that by the folders above it, as `ko/train.jsonl` does."""
    *folders, last = PurePosixPath(shown(source).replace(os.sep, "/")).parts or (source,)
    return [name for name in (_stem(last), last, *reversed(folders)) if not has_magic(name)] or [source]


def language_names(selection: Selection) -> tuple[str, ...]:
    """Give the shortest names that tell the sources apart."""
    candidates = list(map(_names_for, selection.sources))
    for depth in range(max(map(len, candidates))):
        names = tuple(own[min(depth, len(own) - 1)] for own in candidates)
        if len(set(names)) == len(names):
            return names
    return tuple(selection.names)


def check_languages(selection: Selection, recipe: Recipe) -> None:
    count, name = len(selection.sources), "--fair" if recipe.fair else "--parallel"
    if not (recipe.fair or recipe.parallel):
        return
    if count < 2:
        raise TokuiError(tr("{flag} needs a CORPUS for each language, and so at least two.", flag=name))
    if count > MAX_LANGUAGES:
        raise TokuiError(tr("{flag} takes at most {limit} languages.", flag=name, limit=MAX_LANGUAGES))
    if recipe.fair_ratios and len(recipe.fair_ratios) != count:
        figures = {"ratios": len(recipe.fair_ratios), "corpora": count}
        raise TokuiError(tr("--fair-ratios has {ratios} for {corpora} corpora. Give one for each.", **figures))
    if recipe.parallel:
        _parallel_files(selection, recipe.parallel)


def _parallel_files(selection: Selection, name: str) -> list[Path]:
    folder = locate(selection.path_from_here(name))
    if not folder.is_dir():
        raise TokuiError(tr("--parallel needs a folder with a text for each language, and {name} is none.", name=name))
    files = defaultdict(list)
    for path in sorted(folder.iterdir()):
        if not is_hidden(path.name):
            files[_stem(path.name).casefold()].append(path)
    chosen: dict[Path, str] = {}
    for source, shown_name in zip(selection.sources, selection.names, strict=True):
        names = _names_for(source)
        found = next((files[own.casefold()] for own in names if own.casefold() in files), [])
        if not found:
            message = tr(
                "{folder} has no text for {source}. Add {stem}.txt: an empty one, if it is code or has no translation.",
                folder=name,
                source=shown_name,
                stem=names[0],
            )
            raise TokuiError(message)
        if len(found) > 1:
            both = {"first": found[0].name, "second": found[1].name}
            raise TokuiError(tr("{folder} has both {first} and {second}. Keep one of them.", folder=name, **both))
        if found[0] in chosen:
            message = tr(
                "{first} and {second} would share {file}. Put a language's files in one folder, and name that.",
                first=chosen[found[0]],
                second=shown_name,
                file=found[0].name,
            )
            raise TokuiError(message)
        chosen[found[0]] = shown_name
    return list(chosen)


def require_text_in_each(corpus: Corpus) -> None:
    for contribution in corpus.report.contributions:
        if not contribution.documents:
            raise TokuiError(tr("There is no text in {name}, so it cannot be a language.", name=contribution.source))


def load_parallel(selection: Selection, name: str, monitor: Monitor) -> Corpus:
    """Load the parallel text as a corpus with a source for each of the selection's."""
    parallel = load_corpus(Selection(tuple(map(str, _parallel_files(selection, name)))), monitor)
    if sum(map(bool, parallel.source_spans)) < 2:
        raise TokuiError(tr("{folder} needs text in at least two of the languages.", folder=name))
    return parallel


def excerpts_of(corpus: Corpus) -> Corpus:
    """Give a small corpus with some text from all over each source."""
    spans = corpus.source_spans
    stretches = max(4, min(EXCERPTS, MOST_EXCERPTS // len(spans)))
    texts = [corpus.spool.excerpts(stretches, EXCERPT_BYTES, span.start, span.stop) for span in spans]
    return corpus_of_texts(corpus.origin.selection, texts)
