"""Cut a published tokenizer down to what a corpus needs, and its model with it."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tokui.analysis.diff import EncodingChanges, changes_in
from tokui.core.progress import Monitor
from tokui.corpus.loader import Corpus, load_corpus
from tokui.corpus.selection import Selection
from tokui.formats.export import Export, IdMap, check_not_the_bases, checked_companions, export
from tokui.formats.format import Writer
from tokui.formats.manifest import ID_MAP, Manifest
from tokui.formats.weights.embeddings import ModelWriter
from tokui.formats.weights.model import weights_of
from tokui.formats.weights.model_card import ModelCard
from tokui.tokenizer.pretrained import as_base
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.training.shrink import check_size, choose_tokens, count_tokens, with_only


class Shrunk(NamedTuple):
    base: Tokenizer
    tokenizer: Tokenizer
    corpus: Corpus
    tokens_before: int
    tokens_after: int
    held_out: dict[str, EncodingChanges]
    export: Export


def shrink(
    selection: Selection,
    published: Tokenizer,
    size: int,
    folder: Path,
    monitor: Monitor,
    *,
    held_out: Sequence[Selection] = (),
    with_model: bool = False,
    force: bool = False,
) -> Shrunk:
    base = as_base(published)
    check_size(base, size)
    check_not_the_bases(folder, base)
    companions = checked_companions(folder, base, with_model=with_model)
    Manifest(folder).check((*Manifest(folder).outdated_by_export(), *companions.files, ID_MAP), force)
    weights = weights_of(base, monitor) if with_model else None
    if weights:
        ModelWriter(weights, monitor, range(size)).check_room(folder, size, force)

    corpus, others = load_corpus(selection, monitor), [load_corpus(text, monitor) for text in held_out]
    counts = count_tokens(corpus.spool, base, monitor)
    kept = choose_tokens(base, counts, size)
    tokenizer = with_only(base, kept)
    tokens_after = int(count_tokens(corpus.spool, tokenizer, monitor).sum())
    changes = {
        text.name: changes_in(text.spool, base, tokenizer, monitor, kept) for text in (*corpus.set_aside, *others)
    }

    extras: list[Writer] = [IdMap(base, kept)]
    if weights:
        model = ModelWriter(weights, monitor, kept)
        extras += [model, ModelCard(folder, model)]
    written = export(folder, tokenizer, None, corpus.spool.excerpts(24, 2000), force, monitor, extras)
    return Shrunk(base, tokenizer, corpus, int(counts.sum()), tokens_after, changes, written)
