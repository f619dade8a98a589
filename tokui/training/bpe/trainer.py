"""Decide which merge comes next, and keep the engine at the current step.

Change a decision in the past of a run, and train back up to the same step.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, takewhile
from typing import ClassVar

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.progress import SILENT, Monitor
from tokui.core.regexes import Search
from tokui.core.text import token_label, token_text
from tokui.corpus.loader import Corpus, Origin
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.tokenizer.vocab import Pair, Vocabulary
from tokui.training.bans import Rules
from tokui.training.bpe import queries
from tokui.training.bpe.batches import MAX_PAIRS, merge_batch, merge_known
from tokui.training.bpe.bound import BestEnd, MergesLeft
from tokui.training.bpe.engine import Engine
from tokui.training.bpe.holdout import HeldOutCounter
from tokui.training.bpe.packing import tie_pair
from tokui.training.bpe.pairs import symbol_of, token_of
from tokui.training.bpe.ranking import RIVALS, Order, Ranking
from tokui.training.bpe.snapshot import BpeSnapshot, Merge, PairCount, Pick, StartCounts, TermMerge, is_too_rare
from tokui.training.bpe.terms import Plan, Terms
from tokui.training.trainer import NO_CORPUS, End, Trainer, stop_text

NEVER = 1 << 62


class BpeTrainer(Trainer[Merge]):
    snapshot_kind: ClassVar[type[BpeSnapshot]] = BpeSnapshot

    def __init__(
        self,
        recipe: Recipe,
        origin: Origin,
        corpus: Corpus | None,
        start: Tokenizer,
        start_counts: StartCounts,
        engine: Engine | None,
    ) -> None:
        super().__init__(recipe, origin, corpus, start)
        self.start_counts, self.engine = start_counts, engine
        self.vocabulary = start.vocabulary
        self.rules = Rules(start, recipe)
        self.history: list[Merge] = []
        """The merges made and, past the current step, those taken back."""
        self.waiting: list[Pick] = []
        """Picks that a ban or an unban rewound. Each is made again once its step has come and its pair occurs."""
        self._tokenizer = start.grown(self.vocabulary)
        self._ranking = self._new_ranking(engine) if engine else None
        self._merges_left = MergesLeft(engine) if engine else None
        self._best_end = BestEnd()
        self._counters: dict[str, HeldOutCounter] = {}
        self.terms = Terms(recipe.terms, start, self.rules)
        self.next_look = NEVER
        """Steps before this one need no thought of the terms. NEVER without terms, or once their merges are known."""
        self.review_terms()

    def _new_ranking(self, engine: Engine) -> Order:
        return Ranking(engine, self.recipe.tie_break == "shortest", self._allows)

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
    def ranking(self) -> Order:
        if self._ranking is None:
            raise TokuiError(tr(NO_CORPUS))
        return self._ranking

    @property
    def live_engine(self) -> Engine:
        if self.engine is None:
            raise TokuiError(tr(NO_CORPUS))
        return self.engine

    def _pair(self, row: int) -> Pair:
        left, right = self.live_engine.table.pair(row)
        return token_of(left), token_of(right)

    def _row(self, left: int, right: int) -> int | None:
        known = 0 <= left < self.vocabulary.size and 0 <= right < self.vocabulary.size
        return self.live_engine.table.find(symbol_of(left), symbol_of(right)) if known else None

    def _count(self, row: int) -> int:
        return self.live_engine.table.counts.item(row)

    def _allows(self, row: int) -> bool:
        return self._allows_in(self.vocabulary, row)

    def _allows_in(self, vocabulary: Vocabulary, row: int) -> bool:
        return self.rules.objection(vocabulary, *self._pair(row)) is None

    def _due_pick(self) -> tuple[Pick, int] | None:
        for pick in self.waiting:
            left, right = self.vocabulary.find(pick.left), self.vocabulary.find(pick.right)
            if pick.step <= self.step + 1 and left is not None and right is not None:
                row = self._row(left, right)
                if row is not None and self._allows(row):
                    return pick, row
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
        if reason and self.next_look != NEVER and self.engine and self.terms.plan_at(self.vocabulary).pairs:
            return None
        return reason

    def _lack_of_pairs(self) -> str | None:
        if self.step < len(self.history):
            return "min_frequency" if is_too_rare(self.history[self.step], self.recipe.min_frequency) else None
        if self.engine is None:
            return "no_corpus"
        if self._due_pick():
            return None
        if not (best := self.ranking.top(1)):
            return "no_pairs"
        return "min_frequency" if self._count(best[0]) < self.recipe.min_frequency else None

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
        if self._merges_left is None or self.terms.all:
            return End(target, False)
        last = step + self._merges_left.at_most(floor, target - step)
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
        if self.next_look != NEVER and self.engine:
            self._look_at_terms()
            if self.next_look != NEVER and self._lack_of_pairs():
                self._schedule(self.terms.plan_at(self.vocabulary))
        most = max(1, min(most, MAX_PAIRS, self.next_look - self.step))
        if self.step < len(self.history):
            self._replay(self.history[self.step : self.step + most])
        elif due := self._due_pick():
            pick, row = due
            self.waiting.remove(pick)
            self._make_pick(row)
        else:
            self._make_best(max(1, min([most, *(pick.step - 1 - self.step for pick in self.waiting)])))

    def _replay(self, merges: list[Merge]) -> None:
        """The first of them, and those after it that can go with it."""
        first, made = merges[0], 1
        if engine := self.engine:
            first_born, least = engine.table.size, self.recipe.min_frequency
            more = takewhile(lambda merge: merge.count and not is_too_rare(merge, least), merges[1:])
            pairs = ((symbol_of(merge.left), symbol_of(merge.right)) for merge in chain([first], more))
            if not first.count:
                engine.merge_absent(*next(pairs))
            elif not (made := merge_known(engine, pairs)):
                raise TokuiError(tr("Merge {step} of the saved run does not occur in this corpus.", step=self.step + 1))
            self.ranking.add_born(first_born)
        self.vocabulary = self.vocabulary.extended_by([merge[:2] for merge in merges[:made]])

    def _make_best(self, most: int) -> None:
        engine, ranking, before = self.live_engine, self.ranking, self.vocabulary
        assert isinstance(ranking, Ranking)
        size, found = ranking.next_batch(most, self.recipe.min_frequency)
        counts = [-negated for negated, _, _ in found]
        pairs = [(token_of(left), token_of(right)) for left, right in (tie_pair(tie) for _, tie, _ in found)]
        first_born = engine.table.size
        born = merge_batch(engine, [row for _, _, row in found[:size]])
        after = before.extended_by(pairs[:size])
        if born and (sure := ranking.sure_part(size, found, born, first_born, partial(self._allows_in, after))) < size:
            for _ in range(sure, size):
                engine.undo()
            ranking.put_back(found[sure:size])
            size = sure
        ranking.add_born(first_born)
        for place, applied in enumerate(engine.applied[-size:]):
            rivals = counts[place + 1 : place + 1 + RIVALS].count(counts[place])
            rival = pairs[place + 1] if rivals else None
            self.history.append(
                Merge(*pairs[place], counts[place], applied.weight, False, applied.one_piece, rival, rivals > 1)
            )
        self.vocabulary = after.at(before.step + size)  # Last, so that a run saved after Ctrl+C has all its steps.

    def _make_pick(self, row: int) -> Merge:
        (left, right), count = self._pair(row), self._count(row)
        rival = next((self._pair(best) for best in self.ranking.top(1) if best != row), None)
        applied = self.live_engine.merge(row)
        self.ranking.add_born(applied.first_born)
        merge = Merge(left, right, count, applied.weight, True, applied.one_piece, rival)
        self.history.append(merge)
        self.vocabulary = self.vocabulary.extended(left, right)
        return merge

    def _term_steps(self) -> range:
        """The places of the terms' merges in the history."""
        places = [place for place, merge in enumerate(self.history) if isinstance(merge, TermMerge)]
        return range(places[0], places[-1] + 1) if places else range(0)

    def review_terms(self) -> None:
        """Call after the history, the rules or the limits have changed."""
        self.next_look = 0 if self.terms.all and not self._term_steps() else NEVER

    def _look_at_terms(self) -> None:
        if self.step >= self.next_look:
            answer = self.terms.next_look(self.vocabulary, self.next_look, self.target)
            if isinstance(answer, Plan):
                self._schedule(answer)
            else:
                self.next_look = answer

    def _schedule(self, plan: Plan) -> None:
        """Make the terms' merges the future of the run. They are tried and taken back, to learn their counts."""
        if not plan.pairs:
            return
        self.forget_after(plan.step, SILENT)
        engine, whole, merges = self.live_engine, self.vocabulary, []
        for left, right in plan.pairs:
            symbols = symbol_of(left), symbol_of(right)
            row = engine.table.find(*symbols)
            count = 0 if row is None else self._count(row)
            applied = engine.merge_absent(*symbols) if row is None else engine.merge(row)
            merges.append(TermMerge(left, right, count, applied.weight))
            whole = whole.extended(left, right)
        for _ in merges:
            engine.undo()
        self.ranking.reset()
        self.vocabulary, self.next_look = whole.at(plan.step), NEVER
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
            self.forget_after(steps.start, monitor)
        self.review_terms()
        self._look_at_terms()

    def picks_after(self, start: int) -> list[Pick]:
        data = self.whole_vocabulary().marked
        numbered = enumerate(self.history[start:], start + 1)
        return [Pick(step, data(merge.left), data(merge.right)) for step, merge in numbered if merge.picked]

    def forget_after(self, step: int, monitor: Monitor) -> None:
        """The later merges are then decided again, the terms' all together. Picks wait for their turn."""
        if step in (steps := self._term_steps()):
            step = steps.start
        if step < len(self.history):
            self.ranking.reset()
            self.travel(min(step, self.step), monitor)
            self.waiting = sorted(self.waiting + self.picks_after(step))
            del self.history[step:]
            self.review_terms()

    def back(self) -> Merge:
        if self.engine:
            self.engine.undo()
            self.ranking.reset()
        self.vocabulary = self.vocabulary.at(self.step - 1)
        return self.history[self.step]

    def pick(self, left: int, right: int) -> Merge:
        """Merge any pair that occurs. Unless it was coming next anyway, that starts a new future."""
        if limit := self._limit_reached():
            raise TokuiError(tr("No more merges: {reason}.", reason=stop_text(limit, self.recipe)))
        if (row := self._row(left, right)) is None:
            raise TokuiError(tr("That pair does not occur in the corpus at this step."))
        if objection := self.rules.objection(self.vocabulary, left, right):
            raise TokuiError(tr(objection, limit=self.recipe.max_token_length))
        if self.step < len(self.history) and self.history[self.step][:2] == (left, right):
            return self.forward()
        if self.terms.all:
            self._check_room_for_pick(left, right)
        del self.history[self.step :]
        self.review_terms()
        if self.ranking.top(1) == [row] and not self._due_pick() and self._count(row) >= self.recipe.min_frequency:
            return self.forward()
        return self._make_pick(row)

    def _check_room_for_pick(self, left: int, right: int) -> None:
        plan = self.terms.plan_at(self.vocabulary.extended(left, right))
        if self.step in self._term_steps()[1:] or plan.step + len(plan.pairs) > self.target:
            raise TokuiError(tr("The steps from here on are kept for the terms. Go back, or raise the size."))

    def whole_vocabulary(self) -> Vocabulary:
        """With the tokens of the merges that were taken back."""
        return self.vocabulary.at(len(self.history))

    def restore(self, history: Iterable[Merge], bans: Iterable[bytes], waiting: Iterable[Pick]) -> None:
        """Take a saved run as the future of a trainer at step 0."""
        self.history, self.rules.bans, self.waiting = list(history), dict.fromkeys(bans), list(waiting)
        self.vocabulary = self.vocabulary.extended_by([merge[:2] for merge in self.history]).at(0)
        self.review_terms()

    def candidates(self, limit: int, containing: bytes = b"") -> list[PairCount]:
        containing = containing.removeprefix(self.vocabulary.listed.spelling.prefix.encode()) or containing
        return queries.top_pairs(self.live_engine, self.ranking, self.vocabulary, limit, containing)

    def lengths_of(self, held_out: Corpus, monitor: Monitor) -> tuple[int, ...]:
        if (text := held_out.origin.sha256) not in self._counters:
            self._counters[text] = HeldOutCounter(held_out, self.recipe, self.start, monitor)
        return self._counters[text].lengths(self.whole_vocabulary().pairs, monitor)

    def snapshot(self, candidates: int = 0, containing: bytes = b"") -> BpeSnapshot:
        history = tuple(self.history)
        return self.snapshot_kind(
            recipe=self.recipe,
            origin=self.origin,
            corpus=self.corpus,
            tokenizer=self.tokenizer,
            step=self.step,
            known_steps=len(self.history),
            target=self.target,
            stopped=self.stopped,
            held_out=self.measured(),
            bans=tuple(self.rules.bans),
            start_counts=self.start_counts,
            history=history,
            waiting=tuple(self.waiting),
            terms=self.terms.all,
            end=self._end(history),
            candidates=tuple(self.candidates(candidates, containing)) if candidates and self.engine else (),
        )


@contextmanager
def _training_again(trainer: BpeTrainer, kept: int | None, monitor: Monitor) -> Iterator[None]:
    """Around a change of the rules, after which only `kept` merges hold. None keeps them all."""
    goal = trainer.target if trainer.terms.all and trainer.stopped else trainer.step  # No term is left half built.
    if kept is not None:
        trainer.forget_after(kept, monitor)
    yield
    trainer.review_terms()
    trainer.travel(goal, monitor)


def _prefix_of(trainer: BpeTrainer) -> bytes:
    """In WordPiece, the right token of every pair has this mark."""
    return trainer.vocabulary.listed.spelling.prefix.encode()


def _after_banning(trainer: BpeTrainer) -> None:
    if trainer.engine:
        trainer.ranking.forget_best()
    prefix, is_banned = _prefix_of(trainer), trainer.rules.is_banned
    trainer.waiting = [pick for pick in trainer.waiting if not is_banned(pick.left + pick.right.removeprefix(prefix))]


def ban(trainer: BpeTrainer, tokens: Sequence[bytes], monitor: Monitor) -> None:
    whole, steps = trainer.whole_vocabulary(), []
    terms = {term.data for term in trainer.terms.all if not term.is_cut}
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
    with _training_again(trainer, min(steps, default=None), monitor):
        trainer.rules.bans.update(dict.fromkeys(tokens))
        _after_banning(trainer)


def unban(trainer: BpeTrainer, tokens: Sequence[bytes], monitor: Monitor) -> None:
    whole, steps = trainer.whole_vocabulary(), []
    for data in tokens:
        # The ban can have mattered only since two tokens that spell it both existed.
        halves = ((whole.find(data[:cut]), whole.find(_prefix_of(trainer) + data[cut:])) for cut in range(1, len(data)))
        newer = [max(left, right) for left, right in halves if left is not None and right is not None]
        steps += [whole.step_of(token) or 0 for token in newer]
    with _training_again(trainer, min(steps, default=None), monitor):
        for data in set(tokens):
            del trainer.rules.bans[data]
        if trainer.engine:
            trainer.ranking.forget_refusals()


def set_ban_regex(trainer: BpeTrainer, patterns: Sequence[str], monitor: Monitor) -> None:
    recipe, whole = trainer.recipe.but(ban_regex=patterns), trainer.whole_vocabulary()
    Terms(recipe.terms, trainer.start, Rules(trainer.start, recipe)).check_rules()
    searches = [Search(pattern, "--ban-regex") for pattern in recipe.ban_regex]
    texts = (token_text(whole.data(token)) for token in whole.learned)
    first_match = next((step for step, text in enumerate(texts) if any(search(text) for search in searches)), None)
    lifts_one = not set(trainer.recipe.ban_regex) <= set(recipe.ban_regex)
    with _training_again(trainer, 0 if lifts_one else first_match, monitor):
        trainer.recipe = recipe
        trainer.rules.ban_matching(recipe.ban_regex)
        if lifts_one and trainer.engine:
            trainer.ranking.forget_refusals()
        _after_banning(trainer)


def unpick(trainer: BpeTrainer, pick: Pick, monitor: Monitor) -> None:
    is_made = pick in trainer.picks_after(0)
    if not is_made and pick not in trainer.waiting:
        raise TokuiError(tr("There is no such pick."))
    with _training_again(trainer, pick.step - 1 if is_made else None, monitor):
        trainer.waiting.remove(pick)
