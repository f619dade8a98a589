"""Bring to step 0 the algorithms that look whole tokens up in a word, as WordPiece and Unigram do.

They need an unknown token, and take words that end at each character outside the alphabet and are not too long.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.parallel import in_order
from tokui.core.progress import Monitor, Stage
from tokui.corpus.loader import Corpus
from tokui.tokenizer.definition import UNKNOWN
from tokui.tokenizer.initial import check_template, pipeline_of, start_of
from tokui.tokenizer.pipeline import WHITESPACE_SPLIT, Json, Pipeline, split_step
from tokui.tokenizer.pretrained import NO_FILES, RecipeFiles
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.spelling import BYTE_TOKENS, in_stand_ins
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.training.pretokenize.alphabet import ranked_characters
from tokui.training.pretokenize.pre_tokenizer import PreTokenizer
from tokui.training.pretokenize.word_counts import Counts, WordBatch, WordCounts, WordTotals, count_corpus, units_of


class Words(NamedTuple):
    units: NDArray[np.integer[Any]]
    """These are the words' bytes or code points, end to end."""
    lengths: Counts
    counts: Counts
    is_repeated: bool


def _words(pipeline: Pipeline, longest: int, batch: WordBatch) -> Words:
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
    words: WordCounts
    totals: WordTotals

    def batches(self, longest: int, monitor: Monitor) -> Iterator[Words]:
        """This uses the counts up, to spare memory. Repeated words come first."""
        done = 0
        for words in in_order(partial(_words, self.start.pipeline, longest), self.words.batches(release=True)):
            monitor.report(Stage.LAYING_OUT, done := done + len(words.units), max(done, self.totals.cells))
            yield words

    def other_counts(self) -> list[int]:
        """Count by id how often the corpus holds the added, unknown and byte tokens."""
        start, counts = self.start, [0] * self.start.vocab_size
        for added in start.added:
            counts[added.id] = self.words.added[added.content.encode()]
        ids = start.vocabulary.listed.ids
        for character, count in self.words.rare.items():
            as_bytes = (ids[BYTE_TOKENS[byte]] for byte in character.encode())
            for token in as_bytes if start.model_settings.get("byte_fallback") else [start.unknown_id or 0]:
                counts[token] += count
        return counts


def symbol_table(start: Tokenizer, prefix: str = "") -> NDArray[np.int32]:
    """Give for each byte or code point of the alphabet its token's id."""
    listed = start.vocabulary.listed
    if start.pipeline.is_byte_level:
        spelled = {byte: listed.spelling.write(bytes([byte])) for byte in range(256)}
    else:
        spelled = {ord(character): character for character in start.alphabet}
    table = np.zeros(max(spelled) + 1, np.int32)
    table[list(spelled)] = [listed.ids[prefix + text] for text in spelled.values()]
    return table


class WordModel(ABC):
    """It makes the tokenizer that one such algorithm starts from, for a recipe."""

    usual_unknown: ClassVar[str] = UNKNOWN
    ids_per_symbol: ClassVar[int] = 1

    def __init__(self, recipe: Recipe, files: RecipeFiles = NO_FILES) -> None:
        self.recipe, self._files = recipe, files
        self.unknown = next((name for name in (UNKNOWN, "[UNK]") if name in recipe.specials), self.usual_unknown)
        self.drops_spaces = recipe.ends_words and recipe.level == "char"

    @abstractmethod
    def start(self, alphabet: str) -> Tokenizer: ...

    @property
    def byte_tokens(self) -> tuple[str, ...]:
        return ()

    @cached_property
    def _plain_recipe(self) -> Recipe:
        """It has an unknown token, but neither `</w>`, which only BPE has, nor jieba's dictionary."""
        recipe = self.recipe
        return recipe.but(
            specials=(*recipe.specials, self.unknown),
            added_tokens=tuple(text for text in recipe.added_tokens if text != self.unknown),
            split="words" if recipe.ends_words or recipe.split == "jieba" else recipe.split,
        )

    @cached_property
    def frame(self) -> Tokenizer:
        """It has the added tokens, the roles and the template, which need no corpus."""
        return start_of(self._plain_recipe, recipe_files=self._files)

    @property
    def fixed_tokens(self) -> list[str]:
        """These exist whatever the corpus is, and take the first ids."""
        return [*(token.content for token in self.frame.added), *self.byte_tokens]

    @property
    def _training_pipeline(self) -> Pipeline:
        pipeline = pipeline_of(self._plain_recipe)
        return replace(pipeline, pre_tokenizer=WHITESPACE_SPLIT) if self.drops_spaces else pipeline

    def pipeline(self, splits: list[str], decoders: list[Json]) -> Pipeline:
        """Give the export's pipeline, with further patterns to split by and with its own first decoders."""
        plain = self._training_pipeline
        last = plain.decoder if self.recipe.level == "byte" else {"type": "Fuse"}
        return replace(
            plain,
            post_processor=self.frame.pipeline.post_processor,
            pre_tokenizer={"type": "Sequence", "pretokenizers": [plain.pre_tokenizer, *map(split_step, splits)]},
            decoder={"type": "Sequence", "decoders": [*decoders, last]},
        )

    def symbols(self, alphabet: str) -> str:
        """Spell the symbols as the files do. At byte level they are in the order of the bytes."""
        return in_stand_ins(bytes(range(256))) if self.recipe.level == "byte" else alphabet

    def usual_alphabet_size(self, vocab_size: int, characters: int) -> int:
        """The alphabet leaves as many ids free as it has characters."""
        free = vocab_size - len(self.fixed_tokens)
        return min(characters, max(1, free // (self.ids_per_symbol + 1)))

    def _require_room(self, symbols: int) -> None:
        least = len(self.fixed_tokens) + self.ids_per_symbol * symbols
        if self.recipe.vocab_size < least:
            message = tr(
                "--vocab-size {size} is too small: {algorithm} needs at least {least} here.",
                size=self.recipe.vocab_size,
                algorithm=self.recipe.algorithm,
                least=least,
            )
            raise TokuiError(message)

    def check(self) -> None:
        self._require_room(256 if self.recipe.level == "byte" else 1)
        check_template(self.frame, self.recipe)

    def _choose_alphabet(self, corpus: Corpus, monitor: Monitor) -> tuple[str, int]:
        """Give the alphabet, and the number of characters that it was chosen from."""
        recipe = self.recipe
        if recipe.level == "byte":
            return "", 0
        monitor.report(Stage.CHOOSING_ALPHABET)
        tally = corpus.spool.tally_characters(monitor, self._training_pipeline.normalizing())
        ranked = ranked_characters(self.frame, tally)
        size = recipe.alphabet_size
        if size is None:
            size = self.usual_alphabet_size(recipe.vocab_size, len(ranked))
        if not ranked[:size]:
            raise TokuiError(tr("{algorithm} needs an alphabet of at least one character.", algorithm=recipe.algorithm))
        return "".join(sorted(ranked[:size])), len(ranked)

    def count(self, corpus: Corpus, monitor: Monitor) -> CountedWords:
        """Let the corpus choose the alphabet, and count its words."""
        alphabet, ranked = self._choose_alphabet(corpus, monitor)
        self._require_room(len(self.symbols(alphabet)))
        return self.count_from(self.start(alphabet), ranked, corpus, monitor)

    def count_from(self, start: Tokenizer, ranked: int, corpus: Corpus, monitor: Monitor) -> CountedWords:
        pre_tokenizer = PreTokenizer.within_alphabet(self._training_pipeline, start, self.recipe)
        return CountedWords(start, ranked, *count_corpus(corpus, start, self.recipe, monitor, pre_tokenizer))
