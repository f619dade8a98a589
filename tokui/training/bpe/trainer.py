"""Decide which merge comes next, and keep the engine at the current step.

Ids here are token ids; the engine's symbols are one higher.
"""

from collections.abc import Iterable

from tokui.core.display import token_label
from tokui.core.errors import TokuiError
from tokui.core.progress import Monitor, Stage
from tokui.tokenizer.vocabulary import Pair, Vocabulary
from tokui.training.bpe.engine import Engine
from tokui.training.bpe.history import Merge, Pick
from tokui.training.bpe.ranking import Ranking
from tokui.training.pieces.layout import Layout, StartCounts

NO_CORPUS = "That needs the corpus, which is not loaded. The merges made so far can still be browsed."


class Trainer:
    """`history` holds the merges made and, past the current step, those taken back. Without an engine
    the trainer can only move along them."""

    def __init__(self, vocabulary: Vocabulary, start_counts: StartCounts, engine: Engine | None = None) -> None:
        self.vocabulary, self.start_counts, self.engine = vocabulary, start_counts, engine
        self.history: list[Merge] = []
        self.bans: dict[bytes, None] = {}
        self.waiting: list[Pick] = []
        """Picks that a ban or an unban rewound. Each is made again once its step has come and its pair occurs."""
        self._ranking = Ranking(engine, vocabulary.recipe.tie_break == "shortest", self.allows) if engine else None

    @classmethod
    def over(cls, layout: Layout, monitor: Monitor) -> "Trainer":
        symbols, total = layout.vocabulary.base_size + 1, sum(layout.start_counts.base_counts)
        return cls(
            layout.vocabulary, layout.start_counts, Engine(layout.cells, layout.weights, symbols, total, monitor)
        )

    @property
    def step(self) -> int:
        return self.vocabulary.step

    @property
    def ranking(self) -> Ranking:
        if self._ranking is None:
            raise TokuiError(NO_CORPUS)
        return self._ranking

    @property
    def live_engine(self) -> Engine:
        if self.engine is None:
            raise TokuiError(NO_CORPUS)
        return self.engine

    def pair(self, row: int) -> Pair:
        left, right = self.live_engine.table.pair(row)
        return left - 1, right - 1

    def row(self, left: int, right: int) -> int | None:
        known = 0 <= left < self.vocabulary.size and 0 <= right < self.vocabulary.size
        return self.live_engine.table.find(left + 1, right + 1) if known else None

    def count(self, row: int) -> int:
        return self.live_engine.table.counts.item(row)

    def allows(self, row: int) -> bool:
        return self._objection(*self.pair(row)) is None

    def _objection(self, left: int, right: int) -> str | None:
        if self.bans and self.vocabulary.data(left) + self.vocabulary.data(right) in self.bans:
            return "it is banned"
        return self.vocabulary.objection(left, right)

    def _due_pick(self) -> tuple[Pick, int] | None:
        for pick in self.waiting:
            left, right = self.vocabulary.find(pick.left), self.vocabulary.find(pick.right)
            if pick.step <= self.step + 1 and left is not None and right is not None:
                row = self.row(left, right)
                if row is not None and self.allows(row):
                    return pick, row
        return None

    def obstacle(self, min_frequency: int) -> str | None:
        """Why there is no next merge, if there is none."""
        if self.step < len(self.history):
            merge = self.history[self.step]
            return None if merge.picked or merge.count >= min_frequency else "min_frequency"
        if self.engine is None:
            return "no_corpus"
        if self._due_pick():
            return None
        best = self.ranking.top(1)
        return "no_pairs" if not best else "min_frequency" if self.count(best[0]) < min_frequency else None

    def forward(self) -> Merge:
        """Replay the next merge, or make it. `obstacle` says whether there is one."""
        if self.step < len(self.history):
            merge = self.history[self.step]
            if self.engine:
                row = self.row(merge.left, merge.right)
                if row is None:
                    raise TokuiError(f"Merge {self.step + 1} of the saved run does not occur in this corpus.")
                self.ranking.add_born(self.engine.merge(row).first_born)
            self.vocabulary = self.vocabulary.extended(merge.left, merge.right)
            return merge
        if due := self._due_pick():
            self.waiting.remove(due[0])
            return self._make(due[1], picked=True, rivals=[row for row in self.ranking.top(1) if row != due[1]])
        best, *others = self.ranking.top(3)
        return self._make(best, picked=False, rivals=[row for row in others if self.count(row) == self.count(best)])

    def _make(self, row: int, picked: bool, rivals: list[int]) -> Merge:
        (left, right), count = self.pair(row), self.count(row)
        applied = self.live_engine.merge(row)
        self.ranking.add_born(applied.first_born)
        rival = self.pair(rivals[0]) if rivals else None
        merge = Merge(left, right, count, applied.weight, picked, applied.one_piece, rival, len(rivals) > 1)
        self.history.append(merge)
        self.vocabulary = self.vocabulary.extended(left, right)
        return merge

    def back(self) -> Merge:
        if self.engine:
            self.engine.undo()
            self.ranking.reset()
        self.vocabulary = self.vocabulary.at(self.step - 1)
        return self.history[self.step]

    def pick(self, left: int, right: int, min_frequency: int) -> Merge:
        """Merge any pair that occurs. Unless it was coming next anyway, that starts a new future."""
        row = self.row(left, right)
        if row is None:
            raise TokuiError("That pair does not occur in the corpus at this step.")
        if reason := self._objection(left, right):
            raise TokuiError(f"That pair cannot be merged: {reason}.")
        if self.history[self.step : self.step + 1] and self.history[self.step][:2] == (left, right):
            return self.forward()
        del self.history[self.step :]
        rivals = [best for best in self.ranking.top(1) if best != row]
        if not rivals and not self._due_pick() and self.count(row) >= min_frequency:
            return self.forward()
        return self._make(row, picked=True, rivals=rivals)

    def whole_vocabulary(self) -> Vocabulary:
        """With the tokens of the merges that were taken back."""
        return self.vocabulary.at(len(self.history))

    def picks(self, start: int = 0) -> list[Pick]:
        data = self.whole_vocabulary().data
        numbered = enumerate(self.history[start:], start + 1)
        return [Pick(step, data(merge.left), data(merge.right)) for step, merge in numbered if merge.picked]

    def restore(self, history: Iterable[Merge], bans: Iterable[bytes], waiting: Iterable[Pick]) -> None:
        """Take a saved run as the future of a trainer at step 0."""
        self.history, self.bans, self.waiting = list(history), dict.fromkeys(bans), list(waiting)
        whole = self.vocabulary
        for merge in self.history:
            whole = whole.extended(merge.left, merge.right)
        self.vocabulary = whole.at(0)

    def rewrite_from(self, step: int, monitor: Monitor) -> None:
        """Forget the merges after `step`, so that they are decided again. Their picks wait for their turn."""
        if step < len(self.history):
            self.ranking.reset()
            for done in range(distance := self.step - step):
                monitor.report(Stage.GOING_BACK, done, distance)
                self.back()
            self.waiting = sorted(self.waiting + self.picks(step))
            del self.history[step:]

    def ban(self, data: bytes, monitor: Monitor) -> None:
        whole = self.whole_vocabulary()
        token = whole.find(data)
        if not data or (token is not None and token < whole.base_size):
            raise TokuiError(f"'{token_label(data)}' cannot be banned: only tokens that merges make can be.")
        if token is not None:
            self.rewrite_from(token - whole.base_size, monitor)
        self.bans[data] = None
        self.waiting = [pick for pick in self.waiting if pick.left + pick.right != data]

    def unban(self, data: bytes, monitor: Monitor) -> None:
        if data not in self.bans:
            raise TokuiError(f"'{token_label(data)}' is not banned.")
        # The ban can have mattered only since two tokens that spell it both existed.
        whole = self.whole_vocabulary()
        halves = ((whole.find(data[:cut]), whole.find(data[cut:])) for cut in range(1, len(data)))
        newest = [max(left, right) for left, right in halves if left is not None and right is not None]
        if newest:
            self.rewrite_from(max(0, min(newest) + 1 - whole.base_size), monitor)
        del self.bans[data]
        if self.engine:
            self.ranking.reset()

    def unpick(self, pick: Pick, monitor: Monitor) -> None:
        if pick in self.picks():
            self.rewrite_from(pick.step - 1, monitor)
        if pick not in self.waiting:
            raise TokuiError("There is no such pick.")
        self.waiting.remove(pick)
