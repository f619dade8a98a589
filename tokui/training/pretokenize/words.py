"""The counted pieces as WordPiece and Unigram take them: cut at characters outside the alphabet, and not too long."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.parallel import in_order
from tokui.core.progress import Monitor, Stage
from tokui.corpus.loader import Corpus
from tokui.tokenizer.initial import fixed_tokens, frame_for, start_for, symbols_of, word_pipeline
from tokui.tokenizer.pipeline import Pipeline
from tokui.tokenizer.pretrained import Borrowed
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.spelling import BYTE_TOKENS
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.training.pretokenize.alphabet import ranked_characters
from tokui.training.pretokenize.pre_tokenizer import Cutting
from tokui.training.pretokenize.word_counts import Batch, Counts, PieceCounts, Totals, count_corpus, units_of


class Words(NamedTuple):
    units: NDArray[np.integer[Any]]
    """Their bytes or code points, end to end."""
    lengths: Counts
    counts: Counts
    is_repeated: bool


def _words(pipeline: Pipeline, longest: int, batch: Batch) -> Words:
    units, ends = units_of(pipeline, batch.data)
    whole = np.diff(np.flatnonzero(ends), prepend=-1) - 1
    parts = -(-whole // longest)
    lengths = np.full(parts.sum(), longest)
    lengths[np.cumsum(parts) - 1] = (whole - 1) % longest + 1
    return Words(units[~ends], lengths, np.repeat(batch.counts, parts), batch.is_repeated)


@dataclass(frozen=True)
class CountedWords:
    start: Tokenizer
    ranked_characters: int
    pieces: PieceCounts
    totals: Totals

    def batches(self, longest: int, monitor: Monitor) -> Iterator[Words]:
        """This uses the pieces up, to spare memory. Repeated words come first."""
        done = 0
        for words in in_order(partial(_words, self.start.pipeline, longest), self.pieces.batches(release=True)):
            monitor.report(Stage.LAYING_OUT, done := done + len(words.units), max(done, self.totals.cells))
            yield words

    def other_counts(self) -> list[int]:
        """By id, how often the corpus holds the added, unknown and byte tokens."""
        start, counts = self.start, [0] * self.start.vocab_size
        for added in start.added:
            counts[added.id] = self.pieces.added[added.content.encode()]
        ids = start.vocabulary.listed.ids
        for character, count in self.pieces.rare.items():
            as_bytes = (ids[BYTE_TOKENS[byte]] for byte in character.encode())
            for token in as_bytes if start.model_settings.get("byte_fallback") else [start.unknown_id or 0]:
                counts[token] += count
        return counts


def _ids_for_a_symbol(recipe: Recipe) -> int:
    return 2 if recipe.algorithm == "wordpiece" else 1  # There each comes as x and as ##x.


def usual_alphabet_size(recipe: Recipe, characters: int) -> int:
    """The alphabet leaves as many ids as it has characters."""
    free = recipe.vocab_size - len(fixed_tokens(recipe))
    return min(characters, max(1, free // (_ids_for_a_symbol(recipe) + 1)))


def _require_room(recipe: Recipe, symbols: int) -> None:
    least = len(fixed_tokens(recipe)) + _ids_for_a_symbol(recipe) * symbols
    if recipe.vocab_size < least:
        message = tr(
            "--vocab-size {size} is too small: {algorithm} needs at least {least} here.",
            size=recipe.vocab_size,
            algorithm=recipe.algorithm,
            least=least,
        )
        raise TokuiError(message)


def check_words_start(recipe: Recipe, borrowed: Borrowed) -> None:
    """Refuse what can be refused without a corpus."""
    _require_room(recipe, 256 if recipe.level == "byte" else 1)
    if recipe.chat_template is not None:
        from tokui.tokenizer.chat_template.validation import try_template

        try_template(frame_for(recipe, borrowed), recipe.chat_template)


def _alphabet(corpus: Corpus, recipe: Recipe, monitor: Monitor) -> tuple[str, int]:
    """With the number of characters that it was chosen from."""
    if recipe.level == "byte":
        return "", 0
    monitor.report(Stage.CHOOSING_ALPHABET)
    tally = corpus.spool.tally_characters(monitor, word_pipeline(recipe).normalizing())
    ranked = ranked_characters(frame_for(recipe), tally)
    size = usual_alphabet_size(recipe, len(ranked)) if recipe.alphabet_size is None else recipe.alphabet_size
    if not ranked[:size]:
        raise TokuiError(tr("{algorithm} needs an alphabet of at least one character.", algorithm=recipe.algorithm))
    return "".join(sorted(ranked[:size])), len(ranked)


def count_words(corpus: Corpus, recipe: Recipe, start: Tokenizer, ranked: int, monitor: Monitor) -> CountedWords:
    cutting = Cutting.for_words(word_pipeline(recipe), start, recipe)
    return CountedWords(start, ranked, *count_corpus(corpus, start, recipe, monitor, cutting))


def words_for(corpus: Corpus, recipe: Recipe, borrowed: Borrowed, monitor: Monitor) -> CountedWords:
    """The corpus chooses the alphabet."""
    alphabet, ranked = _alphabet(corpus, recipe, monitor)
    _require_room(recipe, len(symbols_of(recipe, alphabet)))
    return count_words(corpus, recipe, start_for(recipe, alphabet, borrowed), ranked, monitor)


def symbol_table(start: Tokenizer, prefix: str = "") -> NDArray[np.int32]:
    """For each byte or code point of the alphabet, its token's id."""
    listed = start.vocabulary.listed
    if start.pipeline.is_byte_level:
        spelled = {byte: listed.spelling.write(bytes([byte])) for byte in range(256)}
    else:
        spelled = {ord(character): character for character in start.alphabet}
    table = np.zeros(max(spelled) + 1, np.int32)
    table[list(spelled)] = [listed.ids[prefix + text] for text in spelled.values()]
    return table
