"""Every algorithm provides a trainer that goes forward and back, and an immutable snapshot of each step."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pkgutil import resolve_name
from typing import Any, Generic, NamedTuple, Self, TypeVar

from tokui.core.errors import TokuiError
from tokui.core.i18n import sentences, tr, translatable
from tokui.core.progress import SILENT, Monitor, Stage
from tokui.corpus.loader import Corpus, Origin
from tokui.corpus.spool import END, Spool
from tokui.tokenizer.pretrained import RecipeFiles, old_ids_of
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.tokenizer.vocab import Vocabulary
from tokui.training.bans import TokenRules
from tokui.training.languages import Languages
from tokui.training.merges import Context, Merge, PairCount, Pick
from tokui.training.saved_run import AlgorithmState, SavedRun, StartCounts
from tokui.training.terms import Term

REPORTS = 100  # Whoever follows the progress of a run hears of it at least this often.
NO_CORPUS = translatable("That needs the corpus, which is not loaded. What was saved can still be browsed.")
NO_MERGES = translatable("Unigram has no pairs to merge: it prunes pieces.")


def stop_text(reason: str, recipe: Recipe) -> str:
    """Say why a run stops, in a clause that follows a colon."""
    if reason == "vocab_size" and recipe.base:
        return tr("the base has gained --add {count}", count=recipe.add)
    if reason == "no_pairs" and not recipe.traits.merges:
        return tr("the corpus needs no more pieces")
    if reason == "no_pairs" and recipe.script:
        return tr("no pair is left that holds --script {names}", names=recipe.script)
    return {
        "vocab_size": tr("the vocabulary has reached --vocab-size {size}", size=recipe.vocab_size),
        "merges": tr("it has made --merges {merges}", merges=recipe.merges),
        "min_frequency": tr("no pair is left that reaches --min-frequency {count}", count=recipe.min_frequency),
        "no_pairs": tr("no pair is left to merge"),
        "no_corpus": tr("the corpus is not loaded"),
    }[reason]


class End(NamedTuple):
    """A run stops here, unless it is steered again."""

    step: int
    is_known: bool
    """Where this is false, the run may stop sooner."""


class HeldOut(NamedTuple):
    corpus: Corpus
    lengths: tuple[int, ...]
    """The text has so many tokens at each known step, from `first_step` on."""
    first_step: int = 0
    """An algorithm that cannot measure each step measures only the last one."""

    @property
    def name(self) -> str:
        return self.corpus.name

    def length_at(self, step: int) -> int | None:
        return self.lengths[step - self.first_step] if 0 <= step - self.first_step < len(self.lengths) else None

    def chars_per_token(self, step: int) -> float:
        return self.corpus.origin.characters / max(1, self.length_at(step) or 0)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Snapshot(ABC):
    recipe: Recipe
    origin: Origin
    corpus: Corpus | None
    tokenizer: Tokenizer
    start_counts: StartCounts
    step: int
    known_steps: int
    """It counts the steps that were taken back too."""
    target: int
    stopped: str | None
    held_out: tuple[HeldOut, ...]
    bans: tuple[bytes, ...]
    end: End
    history: tuple[Merge, ...] = ()
    """It includes the merges that were taken back. An algorithm that does not merge has none."""
    waiting: tuple[Pick, ...] = ()
    terms: tuple[Term, ...] = ()
    languages: Languages | None = None
    plain_merges: int | None = None
    """In a fair run, so many merges go by the total count before the languages take turns."""

    @property
    @abstractmethod
    def alphabet(self) -> str: ...

    @abstractmethod
    def usual_alphabet_size(self, size: int) -> int:
        """Give the size of the alphabet that a fresh run to this many tokens would choose."""

    @abstractmethod
    def recipe_ending_here(self) -> Recipe:
        """Give the recipe that comes nearest to stopping at this step."""

    @abstractmethod
    def learned_tokens(self, size: int) -> Sequence[int]:
        """Give the tokens that training has chosen so far, for a vocabulary of at most this size."""

    @abstractmethod
    def size_at(self, step: int) -> int: ...

    @abstractmethod
    def step_at(self, size: int) -> int: ...

    @abstractmethod
    def step_of(self, token: int) -> int | None:
        """Give the step that made a token, unless the run began with it."""

    @abstractmethod
    def tokens_at(self, step: int) -> int:
        """Give the length of the corpus at a step."""

    @property
    @abstractmethod
    def token_counts(self) -> list[int]:
        """Each token stands so often in the corpus at this step."""

    @property
    @abstractmethod
    def last_allowed_step(self) -> int:
        """It is this step, or the earlier one at which the recipe's limits would have stopped the run."""

    @property
    @abstractmethod
    def summary(self) -> str:
        """It says in a line what has been trained."""

    @abstractmethod
    def step_sentences(self) -> Iterator[list[str]]:
        """Tell of the last step, in ways that say less and less."""

    def step_wordings(self) -> Iterator[str]:
        """Give each of those ways as one line, so that the first that fits can be shown."""
        return (sentences(*filter(None, wording)) for wording in self.step_sentences())

    @property
    def least_size(self) -> int:
        """The run has this many tokens whatever its size."""
        return self.size_at(0)

    def find(self, data: bytes) -> int | None:
        return self.vocabulary.find(data)

    @property
    def vocabulary(self) -> Vocabulary:
        return self.tokenizer.vocabulary

    @property
    def tokens(self) -> int:
        return self.tokens_at(self.step)

    @property
    def chars_per_token(self) -> float:
        return self.origin.characters / max(1, self.tokens)

    @cached_property
    def base_chars_per_token(self) -> float:
        """The base alone gives this on the corpus, where added special tokens and characters take several tokens."""
        assert self.tokenizer.base is not None
        counts = self.start_counts.base_counts
        added = range(self.tokenizer.base.vocab_size, self.size_at(0))
        more = sum(counts[token] * (len(old_ids_of(self.tokenizer, token)) - 1) for token in added)
        return self.origin.characters / max(1, self.tokens_at(0) + more)

    def held_out_chars_per_token(self, step: int) -> float | None:
        """It takes all held-out texts together, if they have been measured at that step."""
        lengths = [length for text in self.held_out if (length := text.length_at(step)) is not None]
        characters = sum(text.corpus.origin.characters for text in self.held_out)
        return characters / max(1, sum(lengths)) if lengths else None

    @property
    def corpora(self) -> list[Corpus]:
        """These are the held-out texts, and then the corpus if it is loaded."""
        return [*(text.corpus for text in self.held_out), *filter(None, [self.corpus])]

    @property
    def merges(self) -> tuple[Merge, ...]:
        return self.history[: self.step]

    @cached_property
    def picks_made(self) -> tuple[Pick, ...]:
        marked, numbered = self.vocabulary.marked, enumerate(self.history, 1)
        return tuple(Pick(step, marked(merge.left), marked(merge.right)) for step, merge in numbered if merge.picked)

    @property
    def picks(self) -> tuple[Pick, ...]:
        return (*self.picks_made, *self.waiting)

    @property
    def steered(self) -> bool:
        return bool(self.bans or self.picks or self.recipe.pins)

    def _recipe_with_alphabet(self) -> Recipe:
        alphabet_size = None if self.tokenizer.pipeline.is_byte_level else len(self.alphabet)
        return self.recipe.but(alphabet_size=alphabet_size, fair_after=self.plain_merges)

    @property
    def warnings(self) -> list[str]:
        """They say what was guessed or skipped in reading the base, or `like`, and the corpus."""
        base = self.tokenizer.base or self.tokenizer.like
        return [*(base.warnings if base else ()), *(self.corpus.report.warnings if self.corpus else ())]

    @property
    def notes(self) -> tuple[str, ...]:
        """A person should know this before using the tokenizer of this step."""
        return ()


Step = TypeVar("Step")


def _length_of(spool: Spool, tokenizer: Tokenizer) -> int:
    texts = (list(map(bytes.decode, chunk.split(END)[:-1])) for chunk in spool.chunks(1 << 20))
    return sum(len(ids) for batch in texts for ids in tokenizer.encode_many(batch))


class NotRepeatable(TokuiError):
    """Training again on a saved run's corpus did not lead to what the run had saved."""


class Trainer(ABC, Generic[Step]):
    """A trainer is one run, at one of its steps. Without a corpus it can only move along the steps that it knows.

    An algorithm gives the abstract methods. It overrides those that refuse only where it has merges, or pins.
    """

    def __init__(
        self, recipe: Recipe, origin: Origin, corpus: Corpus | None, start: Tokenizer, start_counts: StartCounts
    ) -> None:
        self.recipe, self.origin, self.corpus = recipe, origin, corpus
        self.start, self.start_counts = start, start_counts
        self.rules = TokenRules(start, recipe)
        self.held_out: tuple[Corpus, ...] = ()
        self._measured: dict[str, tuple[Tokenizer, int]] = {}

    @classmethod
    @abstractmethod
    def check(cls, recipe: Recipe, base: Tokenizer | None, files: RecipeFiles) -> None:
        """Refuse what can be refused without a corpus."""

    @classmethod
    @abstractmethod
    def begin(
        cls, corpus: Corpus, recipe: Recipe, base: Tokenizer | None, files: RecipeFiles, monitor: Monitor
    ) -> Self:
        """Make a trainer at step 0."""

    @classmethod
    @abstractmethod
    def start_tokenizer(cls, recipe: Recipe, alphabet: str, base: Tokenizer | None, files: RecipeFiles) -> Tokenizer:
        """Make the tokenizer that a run with this alphabet starts from."""

    @classmethod
    @abstractmethod
    def read_state(cls, contents: dict[str, Any], start: Tokenizer) -> AlgorithmState:
        """Read its part of a run file. Damage raises a ValueError, a KeyError or a TypeError."""

    @classmethod
    @abstractmethod
    def restore(cls, run: SavedRun, corpus: Corpus | None, monitor: Monitor) -> Self:
        """Return to a saved run's step. It may raise `NotRepeatable`, but not without a corpus."""

    @abstractmethod
    def _state(self) -> AlgorithmState:
        """It must not rely on a step being whole, since Ctrl+C can land in the middle of one."""

    def save(self) -> SavedRun:
        return SavedRun(
            recipe=self.recipe,
            origin=self.origin,
            alphabet=self.start.alphabet,
            start=self.start,
            start_counts=self.start_counts,
            step=self.step,
            bans=tuple(self.rules.bans),
            state=self._state(),
            holdout=tuple(corpus.origin.selection for corpus in self.held_out),
        )

    @property
    @abstractmethod
    def step(self) -> int: ...

    @property
    @abstractmethod
    def target(self) -> int:
        """The recipe's limits end the run at this step."""

    @property
    @abstractmethod
    def tokenizer(self) -> Tokenizer: ...

    @property
    @abstractmethod
    def stopped(self) -> str | None:
        """If there is no next step, this is the code for why."""

    @abstractmethod
    def snapshot(self, candidates: int = 0, containing: bytes = b"") -> Snapshot: ...

    @abstractmethod
    def forward(self, monitor: Monitor = SILENT) -> Step:
        """Make one step. The run must not have stopped."""

    def advance(self, most: int) -> None:
        """Go forward by one step or more, where nobody watches each."""
        self.forward()

    @abstractmethod
    def back(self) -> Step:
        """Take one step back. The run must be past step 0."""

    def finish(self, monitor: Monitor) -> None:
        self.travel(self.target, monitor)

    def travel(self, goal: int, monitor: Monitor) -> None:
        """Go to a step, or as near as the run goes."""
        start = self.step
        while self.step > goal:
            monitor.report(Stage.GOING_BACK, start - self.step, start - goal)
            self.back()
        stride = max(1, (goal - start) // REPORTS) if monitor.on_progress else goal - start
        while (step := self.step) < goal and not self.stopped:
            monitor.report(Stage.MERGING, step - start, goal - start)
            self.advance(min(min(goal, self.target) - step, stride))

    @abstractmethod
    def set_limits(self, recipe: Recipe, monitor: Monitor) -> None:
        """Take a recipe that differs only in where the run ends."""

    def limits_to_reach(self, step: int) -> dict[str, int | None]:
        """Give the limits that must be raised for the run to get as far as this step."""
        return {}

    @abstractmethod
    def ban(self, tokens: Sequence[bytes], monitor: Monitor) -> None:
        """Forbid these tokens, and train again up to the same step. So do the other changes of the rules."""

    @abstractmethod
    def unban(self, tokens: Sequence[bytes], monitor: Monitor) -> None: ...

    @abstractmethod
    def set_ban_regex(self, patterns: Sequence[str], monitor: Monitor) -> None: ...

    def set_pins(self, pins: Sequence[str], monitor: Monitor) -> None:
        raise TokuiError(tr("Only Unigram has pieces to pin."))

    @property
    def merges(self) -> list[Merge]:
        return []

    def pick(self, left: int, right: int) -> Merge:
        raise TokuiError(tr(NO_MERGES))

    def unpick(self, pick: Pick, monitor: Monitor) -> None:
        raise TokuiError(tr(NO_MERGES))

    def expect_picks(self, picks: Iterable[Pick]) -> None:
        raise TokuiError(tr(NO_MERGES))

    def top_pairs(self, limit: int, containing: bytes) -> list[PairCount]:
        raise TokuiError(tr(NO_MERGES))

    def contexts(self, tokens: Sequence[int], limit: int) -> list[Context]:
        raise TokuiError(tr(NO_MERGES))

    def require_corpus(self) -> Corpus:
        if self.corpus is None:
            raise TokuiError(tr(NO_CORPUS))
        return self.corpus

    def measure(self, held_out: Corpus, monitor: Monitor) -> HeldOut:
        """Encode the text once the run has ended, since doing so at every step would be slow."""
        if not self.stopped:
            return HeldOut(held_out, ())
        tokenizer, length = self._measured.get(held_out.origin.sha256, (None, 0))
        if tokenizer is not self.tokenizer:
            length = _length_of(held_out.spool, self.tokenizer)
            self._measured[held_out.origin.sha256] = self.tokenizer, length
        return HeldOut(held_out, (length,), self.step)

    def hold_out(self, corpora: tuple[Corpus, ...], monitor: Monitor) -> None:
        """The slow first measuring happens here, where it can fail or be cancelled, and not in a snapshot."""
        for corpus in corpora:
            self.measure(corpus, monitor)
        self.held_out = corpora

    def _snapshot_fields(self) -> dict[str, Any]:
        set_aside = self.corpus.set_aside if self.corpus else ()
        return {
            "recipe": self.recipe,
            "origin": self.origin,
            "corpus": self.corpus,
            "tokenizer": self.tokenizer,
            "start_counts": self.start_counts,
            "step": self.step,
            "target": self.target,
            "stopped": self.stopped,
            "held_out": tuple(self.measure(text, SILENT) for text in (*set_aside, *self.held_out)),
            "bans": tuple(self.rules.bans),
        }


def trainer_class(recipe: Recipe) -> type[Trainer[Any]]:
    """Import only the algorithm that is used, which keeps the start quick."""
    name = "bpe.fair:FairTrainer" if recipe.fair else recipe.traits.trainer
    return resolve_name(f"tokui.training.{name}")
