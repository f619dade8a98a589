"""The state of a Unigram run at one moment."""

from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.progress import SILENT, Monitor
from tokui.tokenizer.spelling import spelling_of
from tokui.training.bpe.snapshot import StartCounts
from tokui.training.trainer import NO_CORPUS, End, Snapshot
from tokui.training.unigram.phases import Losses, Move, Phase, Reason, Schedule, Table

if TYPE_CHECKING:
    from tokui.training.unigram.pruning import Standings
    from tokui.training.unigram.seed import Seed


class Fate(NamedTuple):
    """Why a piece is gone."""

    data: bytes
    step: int
    reason: Reason
    figure: float
    line: float


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class UnigramSnapshot(Snapshot):
    start_counts: StartCounts
    phases: tuple[Phase, ...]
    """From the seed on, with those that were taken back."""
    schedule: Schedule
    table: Table
    seed: "Seed | None"
    """None without the corpus."""
    dropped: tuple[Losses, ...]
    """By step, up to this one. Empty without the corpus."""
    word_count: int

    @property
    def alphabet(self) -> str:
        assert self.tokenizer.start is not None
        return self.tokenizer.start.alphabet

    @property
    def phase(self) -> Phase:
        return self.phases[self.step]

    @property
    def end(self) -> End:
        return End(self.target, self.phases[-1].kind == "finish")

    @property
    def next_move(self) -> Move | None:
        return self.schedule.after(self.phases[: self.step + 1])

    def usual_alphabet_size(self, size: int) -> int:
        from tokui.training.pretokenize.words import usual_alphabet_size

        return usual_alphabet_size(self.recipe.but(vocab_size=size), self.start_counts.ranked_characters)

    @property
    def notes(self) -> tuple[str, ...]:
        if self.phase.kind == "finish":
            return ()
        return (tr("Unigram has not finished. Its command and tokui.toml go on from this step to the end."),)

    def size_at(self, step: int) -> int:
        return self.phases[step].size if step < len(self.phases) else self.recipe.vocab_size

    def step_at(self, size: int) -> int:
        """The first step that leaves no more tokens than this."""
        return next((step for step, phase in enumerate(self.phases) if phase.size <= size), self.target)

    def step_of(self, token: int) -> None:
        return None

    def tokens_at(self, step: int) -> int:
        return self.phases[step].tokens

    def bits_per_character(self, step: int) -> float:
        """The likelihood, in a unit that does not grow with the corpus. Fewer is likelier."""
        return float(-self.phases[step].likelihood / np.log(2) / max(1, self.origin.characters))

    @cached_property
    def token_counts(self) -> list[int]:
        return [*self.start_counts.base_counts[: self.schedule.fixed], *self.table.uses[self.table.by_id].tolist()]

    @property
    def last_allowed_step(self) -> int:
        return self.step

    @property
    def steered(self) -> bool:
        return bool(self.bans or self.recipe.pins)

    def _live_seed(self) -> "Seed":
        if self.seed is None:
            raise TokuiError(tr(NO_CORPUS))
        return self.seed

    def standings(self, containing: bytes = b"", monitor: Monitor = SILENT) -> "Standings":
        """As they would be if the next prune, or the finish, came now. It takes a second for a million pieces."""
        from tokui.training.unigram.pruning import Standings, cut_of, losses_of, pinned_in

        seed, table, spelling = self._live_seed(), self.table, self.vocabulary.listed.spelling
        move = (
            Move("finish", len(table.members)) if self.stopped else self.schedule.next_cut(self.phases[: self.step + 1])
        )
        losses, pinned = losses_of(seed, table, self.word_count, monitor), pinned_in(table, seed, self.recipe, spelling)
        shown = np.ones(len(losses), bool)
        if containing:
            needle = spelling_of(containing, spelling)
            shown[:] = [needle in seed.spelled[piece] for piece in table.members.tolist()]
        cut = cut_of(move, table, losses, seed.symbols, pinned)
        return Standings(self.tokenizer, table, losses, pinned, move.kind, cut, shown)

    def _fate(self, step: int, place: int) -> Fate:
        pieces, reasons, figures, line = self.dropped[step]
        data = self.vocabulary.listed.spelling.read(self._live_seed().spelled[pieces[place]])
        return Fate(data, step, Reason(reasons.item(place)), figures.item(place), line)

    def fate_of(self, data: bytes) -> Fate | None:
        """None for a piece that is still there, and for text that never was one."""
        piece = self._live_seed().places.get(spelling_of(data, self.vocabulary.listed.spelling), -1)
        for step, (pieces, *_) in enumerate(self.dropped):
            place = int(pieces.searchsorted(piece))
            if place < len(pieces) and pieces[place] == piece:
                return self._fate(step, place)
        return None

    def gone(self, limit: int, containing: bytes = b"") -> list[Fate]:
        """The latest first, and within a step those that came nearest to staying."""
        needle = spelling_of(containing, self.vocabulary.listed.spelling)
        found: list[Fate] = []
        for step, (pieces, _, figures, _) in reversed(list(enumerate(self.dropped))):
            spelled = self._live_seed().spelled
            places = (
                place for place in (-figures).argsort(kind="stable").tolist() if needle in spelled[pieces.item(place)]
            )
            found += [self._fate(step, place) for place in islice(places, limit - len(found))]
            if len(found) == limit:
                break
        return found
