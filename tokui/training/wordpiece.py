"""WordPiece runs on the merge engine. By count it chooses as BPE does, and by likelihood one merge at a time."""

from dataclasses import dataclass, replace
from typing import Self

from tokui.core.i18n import tr, tr_n
from tokui.core.progress import Monitor
from tokui.corpus.loader import Corpus
from tokui.tokenizer.definition import Model
from tokui.tokenizer.pipeline import replace_step
from tokui.tokenizer.pretrained import RecipeFiles
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.spelling import CONTINUES
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.tokenizer.vocab import ListedTokens, Vocabulary
from tokui.training.bpe.engine import MergeEngine, Order
from tokui.training.bpe.layout import lay_out_marked
from tokui.training.bpe.snapshot import BpeSnapshot
from tokui.training.bpe.start import BpeStart
from tokui.training.bpe.trainer import BpeTrainer
from tokui.training.saved_run import SavedRun
from tokui.training.trainer import HeldOut, Trainer
from tokui.training.words import CountedWords, WordModel

LONGEST_WORD = 100  # WordPiece takes cubic time in a word's length, and Chinese clauses are its words.


class _WordPieceModel(WordModel):
    usual_unknown = "[UNK]"
    ids_per_symbol = 2  # Each comes as x and as ##x.

    def start(self, alphabet: str) -> Tokenizer:
        splits = [rf"[\s\S]{{1,{LONGEST_WORD}}}"]
        if self.recipe.level == "char":  # One unknown character would otherwise make its whole word unknown.
            splits.insert(0, "[^" + "".join(f"\\x{{{ord(character):x}}}" for character in alphabet) + "]")
        joining = replace_step(rf"\A{CONTINUES}(?=[\s\S])", "")
        if self.drops_spaces:
            joining = {"type": "WordPiece", "prefix": CONTINUES, "cleanup": False}
        pipeline, symbols = self.pipeline(splits, [joining]), self.symbols(alphabet)
        tokens = [*self.fixed_tokens, *(CONTINUES + symbol for symbol in symbols), *sorted(symbols)]
        settings = {
            "unk_token": self.unknown,
            "continuing_subword_prefix": CONTINUES,
            "max_input_chars_per_word": LONGEST_WORD,
        }
        listed = ListedTokens(dict(enumerate(tokens)), pipeline.spelling(CONTINUES), self.frame.added)
        return replace(
            self.frame,
            name=tr("this WordPiece"),
            model=Model.WORDPIECE,
            model_settings=settings,
            pipeline=pipeline,
            vocabulary=Vocabulary.of(listed),
        )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class WordPieceSnapshot(BpeSnapshot):
    """Its counts are those of the split in training, from which the longest match may differ."""

    def usual_alphabet_size(self, size: int) -> int:
        return _WordPieceModel(self.recipe).usual_alphabet_size(size, self.start_counts.ranked_characters)

    @property
    def summary(self) -> str:
        return tr_n(
            "{size} tokens (WordPiece, {count:,} merge), {ratio:.2f} characters per token",
            "{size} tokens (WordPiece, {count:,} merges), {ratio:.2f} characters per token",
            self.step,
            size=self.vocabulary.size,
            ratio=self.chars_per_token,
        )


def _start_from(counted: CountedWords, monitor: Monitor) -> BpeStart:
    engine = MergeEngine(lay_out_marked(counted, LONGEST_WORD, monitor), monitor)
    return BpeStart(counted.start, engine, counted.ranked_characters)


class WordPieceTrainer(BpeTrainer):
    snapshot_kind = WordPieceSnapshot

    @classmethod
    def check(cls, recipe: Recipe, base: Tokenizer | None, files: RecipeFiles) -> None:
        _WordPieceModel(recipe, files).check()

    @classmethod
    def start_tokenizer(cls, recipe: Recipe, alphabet: str, base: Tokenizer | None, files: RecipeFiles) -> Tokenizer:
        return _WordPieceModel(recipe, files).start(alphabet)

    @classmethod
    def begin(
        cls, corpus: Corpus, recipe: Recipe, base: Tokenizer | None, files: RecipeFiles, monitor: Monitor
    ) -> Self:
        counted = _WordPieceModel(recipe, files).count(corpus, monitor)
        return cls.at_start(corpus, recipe, _start_from(counted, monitor), monitor)

    @classmethod
    def _start_again(cls, run: SavedRun, corpus: Corpus, monitor: Monitor) -> BpeStart:
        ranked = run.start_counts.ranked_characters
        return _start_from(_WordPieceModel(run.recipe).count_from(run.start, ranked, corpus, monitor), monitor)

    @property
    def _order(self) -> Order:
        """Hugging Face's trainer breaks ties only by ids, and so does this one."""
        return "count" if self.recipe.score == "count" else "likelihood"

    def set_limits(self, recipe: Recipe, monitor: Monitor) -> None:
        """By likelihood the floor decides every merge, so a new one trains again up to the same step."""
        if recipe.score == "count" or recipe.min_frequency == self.recipe.min_frequency:
            super().set_limits(recipe, monitor)
            return
        step = self.step
        self._forget_after(0, monitor)
        super().set_limits(recipe, monitor)
        self._rank()
        self.travel(min(step, self.target), monitor)

    def measure(self, held_out: Corpus, monitor: Monitor) -> HeldOut:
        """Its merges would not give the longest match's lengths."""
        return Trainer.measure(self, held_out, monitor)
