"""BPE's trainer decides which merge comes next, and its engine makes it.

Start reading at `advance`. It is the body of the merge loop, which is `Trainer.travel`.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from itertools import chain, takewhile
from typing import Any, ClassVar, Self

from tokui.core.errors import TokuiError, explain
from tokui.core.i18n import tr
from tokui.core.progress import SILENT, Monitor, Stage
from tokui.core.regexes import Search
from tokui.core.text import token_label, token_text
from tokui.corpus.loader import Corpus, Origin
from tokui.tokenizer.initial import check_template, start_of
from tokui.tokenizer.pretrained import RecipeFiles, extension_start
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.tokenizer.vocab import Pair, Vocabulary
from tokui.training.bans import TokenRules
from tokui.training.bpe.engine import MergeEngine, Order
from tokui.training.bpe.holdout import HeldOutCounter
from tokui.training.bpe.snapshot import BpeSnapshot
from tokui.training.bpe.start import BpeStart, from_base, from_recipe, from_tokenizer
from tokui.training.bpe.state import BpeState
from tokui.training.languages import MAX_LANGUAGES, Languages, excerpts_of, language_names, load_parallel
from tokui.training.merges import Allows, Context, Merge, PairCount, Pick, TermMerge, is_too_rare
from tokui.training.saved_run import SavedRun, StartCounts
from tokui.training.terms import TermPlan, Terms
from tokui.training.trainer import NO_CORPUS, End, HeldOut, NotRepeatable, Trainer, stop_text

NEVER = 1 << 62
AT_ONCE = 1024  # The engine makes no more merges than this in one go.


class _BestEnd:
    """It keeps the most that is known of where one course ends, so that neither a step nor an undo loosens that."""

    _steering: object = None
    _history: tuple[Merge, ...] = ()
    _end = End(0, False)

    def _is_same_course(self, steering: object, history: tuple[Merge, ...]) -> bool:
        known = len(self._history)
        if steering != self._steering or history[:known] != self._history:
            return False
        return not any(merge.picked for merge in history[known:])

    def with_news(self, steering: object, history: tuple[Merge, ...], step: int, seen: End) -> End:
        """`steering` is all but the history that decides the course, and `seen` is the end as `step` shows it."""
        is_no_better = not seen.is_known and step <= self._end.step <= seen.step
        if not (is_no_better and self._is_same_course(steering, history)):
            self._end = seen
        self._steering, self._history = steering, history
        return self._end


class BpeTrainer(Trainer[Merge]):
    snapshot_kind: ClassVar[type[BpeSnapshot]] = BpeSnapshot

    def __init__(
        self,
        recipe: Recipe,
        origin: Origin,
        corpus: Corpus | None,
        start: Tokenizer,
        start_counts: StartCounts,
        engine: MergeEngine | None,
    ) -> None:
        super().__init__(recipe, origin, corpus, start, start_counts)
        self._loaded_engine = engine
        self.vocabulary = start.vocabulary
        self.history: list[Merge] = []
        """It has the merges made and, past the current step, those taken back."""
        self.waiting: list[Pick] = []
        """A ban or an unban rewound these picks. Each is made again once its step has come and its pair occurs."""
        self._tokenizer = start.grown(self.vocabulary)
        self._best_end = _BestEnd()
        self._counters: dict[str, HeldOutCounter] = {}
        self._parallel: HeldOutCounter | None = None
        self.terms = Terms(recipe.terms, start, self.rules)
        self._next_look = NEVER
        """Steps before this one can ignore the terms. It is NEVER without terms, or once their merges are known."""
        self._review_terms()
        if engine:
            self._rank()

    @classmethod
    def check(cls, recipe: Recipe, base: Tokenizer | None, files: RecipeFiles) -> None:
        start = cls.start_tokenizer(recipe, "", base, files)
        if base is None:
            recipe.check_room_for(start.vocab_size)
        elif start.vocab_size > recipe.vocab_size:
            count = start.vocab_size - base.vocab_size
            raise TokuiError(
                tr("--add {add} is too few: the new special tokens alone take {count}.", add=recipe.add, count=count)
            )
        Terms(recipe.terms, start, TokenRules(start, recipe)).check_rules()
        check_template(start, recipe)

    @classmethod
    def start_tokenizer(cls, recipe: Recipe, alphabet: str, base: Tokenizer | None, files: RecipeFiles) -> Tokenizer:
        if base is None:
            return start_of(recipe, alphabet, recipe_files=files)
        return extension_start(base, recipe, alphabet, files.chat_template)

    @classmethod
    def begin(
        cls, corpus: Corpus, recipe: Recipe, base: Tokenizer | None, files: RecipeFiles, monitor: Monitor
    ) -> Self:
        if base is None:
            return cls.at_start(corpus, recipe, from_recipe(corpus, recipe, files, monitor), monitor)
        return cls.at_start(corpus, recipe, from_base(corpus, recipe, base, files.chat_template, monitor), monitor)

    @classmethod
    def at_start(cls, corpus: Corpus, recipe: Recipe, start: BpeStart, monitor: Monitor) -> Self:
        counts = StartCounts(start.engine.start_counts, start.ranked_characters)
        trainer = cls(recipe, corpus.origin, corpus, start.tokenizer, counts, start.engine)
        trainer.terms.check_room(trainer.target)
        trainer._load_parallel(monitor)
        return trainer

    @classmethod
    def read_state(cls, contents: dict[str, Any], start: Tokenizer) -> BpeState:
        return BpeState.from_json(contents, start)

    @classmethod
    def _start_again(cls, run: SavedRun, corpus: Corpus, monitor: Monitor) -> BpeStart:
        return from_tokenizer(corpus, run.recipe, run.start, monitor)

    @classmethod
    def restore(cls, run: SavedRun, corpus: Corpus | None, monitor: Monitor) -> Self:
        """The saved merges become the future of a trainer at step 0, which then replays them."""
        assert isinstance(run.state, BpeState)
        engine = cls._start_again(run, corpus, monitor).engine if corpus else None
        trainer = cls(run.recipe, run.origin, corpus, run.start, run.start_counts, engine)
        trainer.history, trainer.waiting = list(run.state.history), list(run.state.waiting)
        trainer.rules.bans = dict.fromkeys(run.bans)
        trainer.vocabulary = trainer.vocabulary.extended_by([merge[:2] for merge in trainer.history]).at(0)
        trainer._review_terms()
        try:
            trainer._load_parallel(monitor)
        except TokuiError as error:
            raise NotRepeatable(explain(error)) from None
        while (step := trainer.step) < run.step:
            monitor.report(Stage.REPLAYING, step, run.step)
            trainer.advance(run.step - step)
        return trainer

    def _state(self) -> BpeState:
        return BpeState(tuple(self.history), tuple(self.waiting))

    @property
    def _order(self) -> Order:
        return "count_then_shortest" if self.recipe.tie_break == "shortest" else "count"

    def _rank(self) -> None:
        self._engine.rank_by(self._order, self.recipe.min_frequency, self._allows)

    @property
    def merges(self) -> list[Merge]:
        return self.history[: self.step]

    @property
    def step(self) -> int:
        return self.vocabulary.step

    @property
    def target(self) -> int:
        last = self.vocabulary.step_at(self.recipe.vocab_size)
        return last if self.recipe.merges is None else min(last, self.recipe.merges)

    @property
    def tokenizer(self) -> Tokenizer:
        if self._tokenizer.vocabulary != self.vocabulary:
            self._tokenizer = self.start.grown(self.vocabulary)
        return self._tokenizer

    @property
    def _engine(self) -> MergeEngine:
        if self._loaded_engine is None:
            raise TokuiError(tr(NO_CORPUS))
        return self._loaded_engine

    def _allows(self, pair: Pair) -> bool:
        return self.rules.objection(self.vocabulary, *pair) is None

    def _allows_after(self, pairs: list[Pair]) -> Allows:
        later = self.vocabulary.extended_by(pairs)
        return lambda pair: self.rules.objection(later, *pair) is None

    def _due_pick(self) -> tuple[Pick, Pair] | None:
        for pick in self.waiting:
            left, right = self.vocabulary.find(pick.left), self.vocabulary.find(pick.right)
            if pick.step > self.step + 1 or left is None or right is None:
                continue
            if self._engine.count((left, right)) and self._allows((left, right)):
                return pick, (left, right)
        return None

    def _limit_reached(self) -> str | None:
        if self.vocabulary.size >= self.recipe.vocab_size:
            return "vocab_size"
        return "merges" if self.recipe.merges is not None and self.step >= self.recipe.merges else None

    @property
    def stopped(self) -> str | None:
        if limit := self._limit_reached():
            return limit
        reason = self._lack_of_pairs()
        if reason and self._next_look != NEVER and self.corpus and self.terms.plan_at(self.vocabulary).pairs:
            return None
        return reason

    def _lack_of_pairs(self) -> str | None:
        if self.step < len(self.history):
            return "min_frequency" if is_too_rare(self.history[self.step], self.recipe.min_frequency) else None
        if self.corpus is None:
            return "no_corpus"
        if self._due_pick():
            return None
        if (best := self._best()) is None:
            return "no_pairs"
        _, count = best
        return "min_frequency" if count < self.recipe.min_frequency else None

    def _end_seen_from_here(self) -> End:
        step, target = self.step, self.target
        if self.stopped not in (None, "no_corpus"):
            return End(step, True)
        floor, ahead = self.recipe.min_frequency, self.history[step:target]
        for place, merge in enumerate(ahead, step):
            if merge.count < floor and is_too_rare(merge, floor):
                return End(target, False) if self.terms.all else End(place, True)
        if len(self.history) >= target:
            return End(target, True)
        if self.corpus is None or self.terms.all:
            return End(target, False)
        last = step + self._engine.merges_left(floor, target - step)
        if last < target:  # A pick may be of any count.
            last += len(self.waiting) + sum(merge.picked for merge in ahead)
        return End(min(last, target), False)

    def _end(self, history: tuple[Merge, ...]) -> End:
        steering = self.recipe, tuple(self.rules.bans), tuple(self.waiting)
        return self._best_end.with_news(steering, history, self.step, self._end_seen_from_here())

    def forward(self, monitor: Monitor = SILENT) -> Merge:
        self.advance(1)
        return self.history[self.step - 1]

    def advance(self, most: int) -> None:
        """Make the next merges: known ones that were taken back, a pick whose turn has come, or else the best."""
        if self._next_look != NEVER and self.corpus:
            self._look_at_terms()
            if self._next_look != NEVER and self._lack_of_pairs():
                self._schedule(self.terms.plan_at(self.vocabulary))
        most = max(1, min(most, AT_ONCE, self._next_look - self.step))
        if self.step < len(self.history):
            self._replay(self.history[self.step : self.step + most])
        elif due := self._due_pick():
            pick, pair = due
            self.waiting.remove(pick)
            self._make_pick(pair)
        else:
            self._make_best(max(1, min([most, *(pick.step - 1 - self.step for pick in self.waiting)])))

    def _replay(self, merges: list[Merge]) -> None:
        """Make the first of these merges, and those after it that can go with it."""
        first, made = merges[0], 1
        if self.corpus and not first.count:
            self._engine.merge(first[:2])
        elif self.corpus:
            least = self.recipe.min_frequency
            more = takewhile(lambda merge: merge.count and not is_too_rare(merge, least), merges[1:])
            made = len(self._engine.merge_known(merge[:2] for merge in chain([first], more)))
            if not made:
                raise TokuiError(tr("Merge {step} of the saved run does not occur in this corpus.", step=self.step + 1))
        self.vocabulary = self.vocabulary.extended_by([merge[:2] for merge in merges[:made]])

    def _best(self) -> tuple[Pair, int] | None:
        return self._engine.best()

    def _make_best(self, most: int) -> None:
        self._record(self._engine.merge_best(most, self.recipe.min_frequency, self._allows_after))

    def _record(self, merges: list[Merge]) -> None:
        # The history comes first, so that a run saved after Ctrl+C has all its steps.
        self.history += merges
        self.vocabulary = self.vocabulary.extended_by([merge[:2] for merge in merges])

    def _make_pick(self, pair: Pair) -> Merge:
        best = self._best()
        rival = best[0] if best and best[0] != pair else None
        merge = self._engine.merge(pair)._replace(picked=True, rival=rival)
        self._record([merge])
        return merge

    def _term_steps(self) -> range:
        """Give the places of the terms' merges in the history."""
        places = [place for place, merge in enumerate(self.history) if isinstance(merge, TermMerge)]
        return range(places[0], places[-1] + 1) if places else range(0)

    def _review_terms(self) -> None:
        """Call after the history, the rules or the limits have changed."""
        self._next_look = 0 if self.terms.all and not self._term_steps() else NEVER

    def _look_at_terms(self) -> None:
        if self.step >= self._next_look:
            answer = self.terms.next_look(self.vocabulary, self._next_look, self.target)
            if isinstance(answer, TermPlan):
                self._schedule(answer)
            else:
                self._next_look = answer

    def _schedule(self, plan: TermPlan) -> None:
        """Make the terms' merges the future of the run. They are tried and taken back, to learn their counts."""
        if not plan.pairs:
            return
        self._forget_after(plan.step, SILENT)
        merges = [TermMerge(*self._engine.merge(pair)[:4]) for pair in plan.pairs]
        for _ in merges:
            self._engine.undo()
        self.vocabulary, self._next_look = self.vocabulary.extended_by(plan.pairs).at(plan.step), NEVER
        self.history += merges

    def set_limits(self, recipe: Recipe, monitor: Monitor) -> None:
        """The terms' merges move with the end of the run."""
        before, target = self.recipe, self.target
        self.recipe = recipe
        if not self.terms.all or (self.target, recipe.min_frequency) == (target, before.min_frequency):
            return
        try:
            self.require_corpus()
            self.terms.check_room(self.target)
        except TokuiError:
            self.recipe = before
            raise
        if steps := self._term_steps():
            self._forget_after(steps.start, monitor)
        self._review_terms()
        self._look_at_terms()

    def _picks_after(self, start: int) -> list[Pick]:
        data = self._whole_vocabulary().marked
        numbered = enumerate(self.history[start:], start + 1)
        return [Pick(step, data(merge.left), data(merge.right)) for step, merge in numbered if merge.picked]

    def _forget_after(self, step: int, monitor: Monitor) -> None:
        """Have the merges after a step decided again, the terms' all together. Picks wait for their turn."""
        if step in (steps := self._term_steps()):
            step = steps.start
        if step < len(self.history):
            self.require_corpus()
            self.travel(min(step, self.step), monitor)
            self.waiting = sorted(self.waiting + self._picks_after(step))
            del self.history[step:]
            self._review_terms()

    def back(self) -> Merge:
        if self.corpus:
            self._engine.undo()
        self.vocabulary = self.vocabulary.at(self.step - 1)
        return self.history[self.step]

    def pick(self, left: int, right: int) -> Merge:
        """Merge any pair that occurs. Unless it was coming next anyway, that starts a new future."""
        if limit := self._limit_reached():
            raise TokuiError(tr("No more merges: {reason}.", reason=stop_text(limit, self.recipe)))
        if not self._engine.count((left, right)):
            raise TokuiError(tr("That pair does not occur in the corpus at this step."))
        if objection := self.rules.objection(self.vocabulary, left, right):
            raise TokuiError(tr(objection, limit=self.recipe.max_token_length))
        if self.step < len(self.history) and self.history[self.step][:2] == (left, right):
            return self.forward()
        if self.terms.all:
            self._check_room_for_pick(left, right)
        del self.history[self.step :]
        self._review_terms()
        best = self._best()
        is_best = best and best[0] == (left, right) and best[1] >= self.recipe.min_frequency
        return self.forward() if is_best and not self._due_pick() else self._make_pick((left, right))

    def _check_room_for_pick(self, left: int, right: int) -> None:
        plan = self.terms.plan_at(self.vocabulary.extended(left, right))
        if self.step in self._term_steps()[1:] or plan.step + len(plan.pairs) > self.target:
            raise TokuiError(tr("The steps from here on are kept for the terms. Go back, or raise the size."))

    def _whole_vocabulary(self) -> Vocabulary:
        """It includes the tokens of the merges that were taken back."""
        return self.vocabulary.at(len(self.history))

    def limits_to_reach(self, step: int) -> dict[str, int | None]:
        if step <= self.target:
            return {}
        merges = None if self.recipe.merges is None else max(step, self.recipe.merges)
        return {"vocab_size": max(self.recipe.vocab_size, self.vocabulary.size_at(step)), "merges": merges}

    @contextmanager
    def _training_again(self, kept: int | None, monitor: Monitor) -> Iterator[None]:
        """Wrap a change of the rules, after which only `kept` merges hold, or all if that is None."""
        goal = self.target if self.terms.all and self.stopped else self.step  # No term is left half built.
        if kept is not None:
            self._forget_after(kept, monitor)
        yield
        self._review_terms()
        self.travel(goal, monitor)

    @property
    def _prefix(self) -> bytes:
        """In WordPiece, the right token of every pair has this mark."""
        return self.vocabulary.listed.spelling.prefix.encode()

    def _rules_changed(self, *, allows_more: bool) -> None:
        if self.corpus:
            self._engine.rules_changed(allows_more=allows_more)
        is_banned, prefix = self.rules.is_banned, self._prefix
        self.waiting = [pick for pick in self.waiting if not is_banned(pick.left + pick.right.removeprefix(prefix))]

    def ban(self, tokens: Sequence[bytes], monitor: Monitor) -> None:
        whole, steps = self._whole_vocabulary(), []
        terms = {term.data for term in self.terms.all if not term.is_cut}
        for data in tokens:
            token = whole.find(data)
            made_at = None if token is None else whole.step_of(token)
            if not data or (token is not None and made_at is None):
                message = tr("'{text}' cannot be banned: only tokens that merges make can be.", text=token_label(data))
                raise TokuiError(message)
            if data in terms:
                raise TokuiError(tr("'{text}' cannot be banned: it is a term.", text=token_label(data)))
            if made_at:
                steps.append(made_at - 1)
        with self._training_again(min(steps, default=None), monitor):
            self.rules.bans.update(dict.fromkeys(tokens))
            self._rules_changed(allows_more=False)

    def unban(self, tokens: Sequence[bytes], monitor: Monitor) -> None:
        whole, steps = self._whole_vocabulary(), []
        for data in tokens:
            # The ban can have mattered only since two tokens that spell it both existed.
            halves = ((whole.find(data[:cut]), whole.find(self._prefix + data[cut:])) for cut in range(1, len(data)))
            newer = [max(left, right) for left, right in halves if left is not None and right is not None]
            steps += [whole.step_of(token) or 0 for token in newer]
        with self._training_again(min(steps, default=None), monitor):
            for data in set(tokens):
                del self.rules.bans[data]
            self._rules_changed(allows_more=True)

    def set_ban_regex(self, patterns: Sequence[str], monitor: Monitor) -> None:
        recipe, whole = self.recipe.but(ban_regex=patterns), self._whole_vocabulary()
        Terms(recipe.terms, self.start, TokenRules(self.start, recipe)).check_rules()
        searches = [Search(pattern, "--ban-regex") for pattern in recipe.ban_regex]
        texts = (token_text(whole.data(token)) for token in whole.learned)
        first_match = next((step for step, text in enumerate(texts) if any(search(text) for search in searches)), None)
        lifts_one = not set(self.recipe.ban_regex) <= set(recipe.ban_regex)
        with self._training_again(0 if lifts_one else first_match, monitor):
            self.recipe = recipe
            self.rules.ban_matching(recipe.ban_regex)
            self._rules_changed(allows_more=lifts_one)

    def unpick(self, pick: Pick, monitor: Monitor) -> None:
        is_made = pick in self._picks_after(0)
        if not is_made and pick not in self.waiting:
            raise TokuiError(tr("There is no such pick."))
        with self._training_again(pick.step - 1 if is_made else None, monitor):
            self.waiting.remove(pick)

    def expect_picks(self, picks: Iterable[Pick]) -> None:
        self.waiting = sorted([*self.waiting, *picks])

    def top_pairs(self, limit: int, containing: bytes) -> list[PairCount]:
        return self._engine.top_pairs(self.vocabulary, limit, containing.removeprefix(self._prefix) or containing)

    def contexts(self, tokens: Sequence[int], limit: int) -> list[Context]:
        engine = self._engine
        is_known = len(tokens) in (1, 2) and all(token in self.vocabulary for token in tokens)
        return engine.contexts(tokens, limit) if is_known else []

    def measure(self, held_out: Corpus, monitor: Monitor) -> HeldOut:
        if (text := held_out.origin.sha256) not in self._counters:
            self._counters[text] = HeldOutCounter(held_out, self.recipe, self.start, monitor)
        self._counters[text].follow(self._whole_vocabulary().pairs, monitor)
        return HeldOut(held_out, self._counters[text].lengths())

    def _load_parallel(self, monitor: Monitor) -> None:
        if self.corpus and self.recipe.parallel:
            named = replace(self.corpus.origin.selection, directory=self.origin.selection.directory)
            text = load_parallel(named, self.recipe.parallel, monitor)
            self._parallel = HeldOutCounter(text, self.recipe, self.start, monitor, by_source=True)

    @cached_property
    def _excerpts(self) -> HeldOutCounter:
        return HeldOutCounter(excerpts_of(self.require_corpus()), self.recipe, self.start, SILENT, by_source=True)

    @property
    def _ratios(self) -> tuple[float, ...]:
        return self.recipe.fair_ratios or (1.0,) * len(self.origin.selection.sources)

    def _language_lengths(self, is_watched: bool) -> tuple[tuple[int, ...], ...]:
        """Without a parallel text they are measured on excerpts, and only for someone who watches."""
        spans = self.require_corpus().source_spans
        has_languages = 1 < len(spans) <= MAX_LANGUAGES and all(spans) and self.recipe.traits.keeps_merges
        counter = self._parallel or (self._excerpts if is_watched and has_languages else None)
        if counter is None:
            return ()
        counter.follow(self._whole_vocabulary().pairs, SILENT)
        return counter.source_lengths(self.step)

    def _languages(self, is_watched: bool) -> Languages | None:
        if not (self.corpus and (lengths := self._language_lengths(is_watched))):
            return None
        return Languages(language_names(self.corpus.origin.selection), lengths, bool(self._parallel), self._ratios)

    def snapshot(self, candidates: int = 0, containing: bytes = b"") -> BpeSnapshot:
        history = tuple(self.history)
        return self.snapshot_kind(
            **self._snapshot_fields(),
            known_steps=len(self.history),
            history=history,
            waiting=tuple(self.waiting),
            terms=self.terms.all,
            languages=self._languages(is_watched=candidates > 0),
            end=self._end(history),
            candidates=tuple(self.top_pairs(candidates, containing)) if candidates and self.corpus else (),
        )
