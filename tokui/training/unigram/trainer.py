"""Step through Unigram's phases. Each one's table is kept, so going back costs nothing."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.progress import SILENT, Monitor, Stage
from tokui.core.text import token_data, token_label
from tokui.corpus.loader import Corpus, Origin
from tokui.tokenizer.pretrained import RecipeFiles
from tokui.tokenizer.recipe import MAX_VOCAB_SIZE, Recipe
from tokui.tokenizer.spelling import spelling_of
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.training.bans import TokenRules
from tokui.training.saved_run import SavedRun, StartCounts
from tokui.training.trainer import NO_CORPUS, End, NotRepeatable, Trainer
from tokui.training.unigram.lattice import LONGEST_WORD, CorpusLattices
from tokui.training.unigram.phases import NOTHING_DROPPED, Phase, PhaseKind, PhaseTable, Schedule
from tokui.training.unigram.pruning import (
    Survivors,
    after_cut,
    allowed_in,
    check_pins,
    cut_of,
    losses_of,
    maximised,
    pinned_in,
    seeded,
)
from tokui.training.unigram.seed import seed_of
from tokui.training.unigram.snapshot import UnigramSnapshot
from tokui.training.unigram.state import UnigramState
from tokui.training.unigram.trie import Ints, Mask, Texts
from tokui.training.unigram.vocab import UnigramModel, fixed_of, tokenizer_of
from tokui.training.words import CountedWords, symbol_table

LONGEST_PIECE = 16


def _words(counted: CountedWords, monitor: Monitor) -> tuple[Texts, Ints]:
    symbols = symbol_table(counted.start) - len(fixed_of(counted.start))
    parts, counts = [], []
    for words in counted.batches(LONGEST_WORD, monitor):
        parts.append(Texts(symbols.take(words.units), words.lengths))
        counts.append(words.counts)
    if not parts:
        raise TokuiError(tr("The corpus has no word for Unigram to learn from."))
    return Texts.joined(parts), np.concatenate(counts)


class UnigramTrainer(Trainer[Phase]):
    """Without the corpus it has only the table of the step at which it was saved."""

    def __init__(
        self,
        recipe: Recipe,
        origin: Origin,
        corpus: Corpus | None,
        start: Tokenizer,
        start_counts: StartCounts,
        lattices: CorpusLattices | None,
    ) -> None:
        super().__init__(recipe, origin, corpus, start, start_counts)
        self._lattices = lattices
        self.phases: list[Phase] = []
        """They run from the seed on, with those that were taken back."""
        self._tables: dict[int, PhaseTable] = {}
        self._step, self._fixed, self._spelling = 0, fixed_of(start), start.vocabulary.listed.spelling
        self._spelled, self._places = (lattices.seed.spelled, lattices.seed.places) if lattices else ([], {})
        self._shown: tuple[PhaseTable, Tokenizer] | None = None

    @classmethod
    def check(cls, recipe: Recipe, base: Tokenizer | None, files: RecipeFiles) -> None:
        UnigramModel(recipe, files).check()

    @classmethod
    def start_tokenizer(cls, recipe: Recipe, alphabet: str, base: Tokenizer | None, files: RecipeFiles) -> Tokenizer:
        return UnigramModel(recipe, files).start(alphabet)

    @classmethod
    def begin(
        cls, corpus: Corpus, recipe: Recipe, base: Tokenizer | None, files: RecipeFiles, monitor: Monitor
    ) -> Self:
        return cls._seeded(corpus, recipe, UnigramModel(recipe, files).count(corpus, monitor), (), monitor)

    @classmethod
    def _seeded(
        cls, corpus: Corpus, recipe: Recipe, counted: CountedWords, bans: Iterable[bytes], monitor: Monitor
    ) -> Self:
        start, start_counts = counted.start, StartCounts(tuple(counted.other_counts()), counted.ranked_characters)
        words, counts = _words(counted, monitor)
        longest = min(recipe.max_token_length or LONGEST_PIECE, LONGEST_WORD)
        symbols = UnigramModel(recipe).symbols(start.alphabet)
        seed = seed_of(words, counts, symbols, longest, MAX_VOCAB_SIZE - len(fixed_of(start)), monitor)
        trainer = cls(recipe, corpus.origin, corpus, start, start_counts, CorpusLattices(words, counts, seed))
        trainer._start_from_seed(recipe, bans, monitor)
        return trainer

    @classmethod
    def read_state(cls, contents: dict[str, Any], start: Tokenizer) -> UnigramState:
        return UnigramState.from_json(contents, start)

    @classmethod
    def restore(cls, run: SavedRun, corpus: Corpus | None, monitor: Monitor) -> Self:
        """With its corpus a run is trained again, since only its last table is saved."""
        saved = run.state
        assert isinstance(saved, UnigramState)
        if corpus is None:
            trainer = cls(run.recipe, run.origin, None, run.start, run.start_counts, None)
            trainer._take_table(saved, run.step, run.bans)
            return trainer
        counted = UnigramModel(run.recipe).count_from(run.start, run.start_counts.ranked_characters, corpus, monitor)
        trainer = cls._seeded(corpus, run.recipe, counted, run.bans, monitor)
        trainer.travel(run.step, monitor)
        again = trainer._state()
        if (again.pieces, again.scores) != (saved.pieces, saved.scores):
            raise NotRepeatable(tr("Training again here gives other pieces than the run has saved."))
        return trainer

    @property
    def step(self) -> int:
        return self._step

    @property
    def _schedule(self) -> Schedule:
        return Schedule(self.recipe.vocab_size, len(self._fixed))

    @property
    def target(self) -> int:
        return self._schedule.last_step(self.phases)

    @property
    def _live(self) -> CorpusLattices:
        if self._lattices is None:
            raise TokuiError(tr(NO_CORPUS))
        return self._lattices

    @property
    def tokenizer(self) -> Tokenizer:
        table = self._tables[self._step]
        if self._shown is None or self._shown[0] is not table:
            self._shown = table, tokenizer_of(self.start, self._spelled, self._places, table)
        return self._shown[1]

    @property
    def stopped(self) -> str | None:
        phase = self.phases[self._step]
        if phase.kind == "finish":
            return "vocab_size" if phase.size == self.recipe.vocab_size else "no_pairs"
        return None if self._lattices else "no_corpus"

    def _fitted(self, kind: PhaseKind, choice: Survivors, monitor: Monitor) -> tuple[Phase, PhaseTable]:
        likelihood, expected, uses = self._live.fit(choice.members, choice.scores, monitor)
        tokens = int(uses.sum()) + sum(self.start_counts.base_counts[: len(self._fixed)])
        phase = Phase(kind, len(self._fixed) + len(choice.members), likelihood, tokens)
        return phase, PhaseTable(choice.members, choice.scores, expected, uses, choice.dropped)

    def _allowed(self, recipe: Recipe, rules: TokenRules, monitor: Monitor) -> Mask:
        allowed = allowed_in(self._live.seed, recipe, rules, self._spelling, self._fixed, monitor)
        check_pins(self._live.seed, recipe, allowed, self._spelling, recipe.vocab_size - len(self._fixed))
        return allowed

    def _start_from_seed(self, recipe: Recipe, bans: Iterable[bytes], monitor: Monitor) -> None:
        """Begin again from the seed. If that fails or is cancelled, the run stays as it was."""
        rules = TokenRules(self.start, recipe)
        rules.bans = dict.fromkeys(bans)
        monitor.report(Stage.SEEDING)
        phase, table = self._fitted("seed", seeded(self._live.seed, self._allowed(recipe, rules, monitor)), monitor)
        self.recipe, self.rules, self._step, self.phases, self._tables = recipe, rules, 0, [phase], {0: table}

    def _next(self, monitor: Monitor) -> tuple[Phase, PhaseTable]:
        seed, table, move = self._live.seed, self._tables[self._step], self._schedule.after(self.phases)
        assert move is not None
        pinned = pinned_in(table, seed, self.recipe, self._spelling)
        if move.kind == "em":
            return self._fitted("em", maximised(table, pinned | (table.members < seed.symbols)), monitor)
        losses = losses_of(seed, table, self._live.word_count, monitor) if move.kind == "prune" else table.scores
        return self._fitted(
            move.kind, after_cut(move, table, cut_of(move, table, losses, seed.symbols, pinned)), monitor
        )

    def forward(self, monitor: Monitor = SILENT) -> Phase:
        if self._step + 1 == len(self.phases):
            phase, self._tables[self._step + 1] = self._next(monitor)
            self.phases.append(phase)
        self._step += 1
        return self.phases[self._step]

    def back(self) -> Phase:
        self.require_corpus()
        self._step -= 1
        return self.phases[self._step + 1]

    def travel(self, goal: int, monitor: Monitor) -> None:
        start = self._step
        while self._step > goal:
            self.back()
        while self._step < goal and not self.stopped:
            monitor.report(Stage.TRAINING, self._step - start, min(goal, self.target) - start)
            self.forward(monitor)

    def finish(self, monitor: Monitor) -> None:
        while not self.stopped:
            self.travel(max(self.target, self._step + 1), monitor)

    def _forget_from(self, step: int) -> None:
        self._step = min(self._step, step - 1)
        del self.phases[step:]
        self._tables = {known: table for known, table in self._tables.items() if known < step}

    def set_limits(self, recipe: Recipe, monitor: Monitor) -> None:
        """The phases stay up to the first that the new size would have done otherwise."""
        if recipe.vocab_size != self.recipe.vocab_size:
            self._allowed(recipe, self.rules, monitor)
        old, self.recipe = self._schedule, recipe
        for step in range(1, len(self.phases)):
            if old.after(self.phases[:step]) != self._schedule.after(self.phases[:step]):
                self._forget_from(step)
                return

    def _return_to(self, step: int, was_finished: bool, monitor: Monitor) -> None:
        if was_finished:
            self.finish(monitor)
        else:
            self.travel(step, monitor)

    def ban(self, tokens: Sequence[bytes], monitor: Monitor) -> None:
        if tokens:
            self._set_rules(self.recipe, [*self.rules.bans, *tokens], monitor)

    def unban(self, tokens: Sequence[bytes], monitor: Monitor) -> None:
        self._set_rules(self.recipe, [data for data in self.rules.bans if data not in tokens], monitor)

    def set_ban_regex(self, patterns: Sequence[str], monitor: Monitor) -> None:
        self._set_rules(self.recipe.but(ban_regex=patterns), list(self.rules.bans), monitor)

    def _set_rules(self, recipe: Recipe, bans: Sequence[bytes], monitor: Monitor) -> None:
        """A ban holds from the seed on, so that the result does not depend on when it was made."""
        for data in bans:
            if len(spelling_of(data, self._spelling)) < 2:
                message = tr("'{text}' cannot be banned: Unigram keeps every single symbol.", text=token_label(data))
                raise TokuiError(message)
        step, was_finished = self._step, bool(self.stopped)
        self._start_from_seed(recipe, bans, monitor)
        self._return_to(step, was_finished, monitor)

    def set_pins(self, pins: Sequence[str], monitor: Monitor) -> None:
        """A new pin matters from the step that dropped its piece, and to the finish."""
        recipe, step, was_finished = self.recipe.but(pins=pins), self._step, bool(self.stopped)
        self._allowed(recipe, self.rules, monitor)
        kept = len(self.phases) - (self.phases[-1].kind == "finish") if set(self.recipe.pins) <= set(pins) else 1
        for pin in recipe.pins:
            piece = self._places[spelling_of(token_data(pin), self._spelling)]
            kept = next((known for known in range(kept) if self._tables[known].place_of(piece) is None), kept)
        self.recipe = recipe
        self._forget_from(kept)
        self._return_to(step, was_finished, monitor)

    def _state(self) -> UnigramState:
        table = self._tables[self._step]
        pieces = tuple(self._spelled[piece] for piece in table.members[table.by_id].tolist())
        scores, uses = (tuple(column[table.by_id].tolist()) for column in (table.scores, table.uses))
        return UnigramState(tuple(self.phases), pieces, scores, uses)

    def _take_table(self, saved: UnigramState, step: int, bans: Iterable[bytes]) -> None:
        order = np.array(sorted(range(len(saved.pieces)), key=lambda rank: len(saved.pieces[rank])))
        self._spelled = [saved.pieces[rank] for rank in order.tolist()]
        self._places = {text: place for place, text in enumerate(self._spelled)}
        uses = np.array(saved.uses)[order]
        table = PhaseTable(
            np.arange(len(order)), np.array(saved.scores)[order], uses.astype(np.float64), uses, NOTHING_DROPPED
        )
        self.rules.bans = dict.fromkeys(bans)
        self.phases, self._step, self._tables = list(saved.phases), step, {step: table}

    def snapshot(self, candidates: int = 0, containing: bytes = b"") -> UnigramSnapshot:
        """Ranking the pieces is slow for a large step, so that is left for another thread to ask for."""
        lattices = self._lattices
        return UnigramSnapshot(
            **self._snapshot_fields(),
            known_steps=len(self.phases) - 1,
            end=End(self.target, self.phases[-1].kind == "finish"),
            phases=tuple(self.phases),
            schedule=self._schedule,
            table=self._tables[self._step],
            seed=lattices.seed if lattices else None,
            dropped=tuple(self._tables[step].dropped for step in range(self._step + 1)) if lattices else (),
            word_count=lattices.word_count if lattices else 0,
        )
