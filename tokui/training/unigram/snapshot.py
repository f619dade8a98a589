"""A snapshot is the state of a Unigram run at one moment."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr, tr_n
from tokui.core.progress import SILENT, Monitor
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.spelling import spelling_of
from tokui.training.trainer import NO_CORPUS, Snapshot
from tokui.training.unigram.phases import Dropped, NextPhase, Phase, PhaseTable, PruneReason, Schedule
from tokui.training.unigram.vocab import UnigramModel

if TYPE_CHECKING:
    from tokui.training.unigram.pruning import RankedPieces
    from tokui.training.unigram.seed import Seed


class DroppedPiece(NamedTuple):
    """It says when and why a piece went."""

    data: bytes
    step: int
    reason: PruneReason
    figure: float
    line: float


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class UnigramSnapshot(Snapshot):
    phases: tuple[Phase, ...]
    """They run from the seed on, with those that were taken back."""
    schedule: Schedule
    table: PhaseTable
    seed: "Seed | None"
    """There is none without the corpus."""
    dropped: tuple[Dropped, ...]
    """It has an entry for each step up to this one, but none without the corpus."""
    word_count: int

    @property
    def alphabet(self) -> str:
        assert self.tokenizer.start is not None
        return self.tokenizer.start.alphabet

    @property
    def phase(self) -> Phase:
        return self.phases[self.step]

    @property
    def next_move(self) -> NextPhase | None:
        return self.schedule.after(self.phases[: self.step + 1])

    def usual_alphabet_size(self, size: int) -> int:
        return UnigramModel(self.recipe).usual_alphabet_size(size, self.start_counts.ranked_characters)

    def recipe_ending_here(self) -> Recipe:
        """The limits decide Unigram's earlier steps too, so they stay."""
        return self._recipe_with_alphabet()

    def learned_tokens(self, size: int) -> Sequence[int]:
        return range(self.schedule.fixed, self.vocabulary.size)

    @property
    def notes(self) -> tuple[str, ...]:
        if self.phase.kind == "finish":
            return ()
        return (tr("Unigram has not finished. Its command and tokui.toml go on from this step to the end."),)

    def _phase_sentences(self) -> list[str]:
        """The weightiest comes first."""
        size, bits = self.phase.size, self.bits_per_character(self.step)
        cost = tr("The corpus costs {bits:.2f} bits a character.", bits=bits)
        if self.phase.kind == "seed":
            return [tr("Seed: {size:,} tokens, from each symbol and what repeats within words.", size=size), cost]
        gone = self.size_at(self.step - 1) - size
        stay = tr("{size:,} tokens stay.", size=size)
        if self.phase.kind == "em":
            before = self.bits_per_character(self.step - 1)
            refit = tr("EM refits the odds: {before:.2f} to {bits:.2f} bits a character.", before=before, bits=bits)
            return [refit, tr_n("{count:,} rare piece goes.", "{count:,} rare pieces go.", gone) if gone else "", stay]
        if self.phase.kind == "prune":
            return [
                tr_n(
                    "Prune: the {count:,} piece that the corpus misses least goes.",
                    "Prune: the {count:,} pieces that the corpus misses least go.",
                    gone,
                ),
                stay,
                cost,
            ]
        if not gone:
            return [tr("Finish: all {size:,} tokens fit the vocabulary.", size=size), cost]
        finish = tr_n(
            "Finish: the {count:,} least likely piece goes.", "Finish: the {count:,} least likely pieces go.", gone
        )
        return [finish, stay, cost]

    def step_sentences(self) -> Iterator[list[str]]:
        parts = self._phase_sentences()
        return (parts[:count] for count in range(len(parts), 0, -1))

    @property
    def summary(self) -> str:
        figures = {"size": self.vocabulary.size, "ratio": self.chars_per_token, "steps": self.step}
        return tr("{size} tokens (Unigram, in {steps} steps), {ratio:.2f} characters per token", **figures)

    @property
    def least_size(self) -> int:
        return len(self.start_counts.base_counts)

    def find(self, data: bytes) -> int | None:
        """`Vocabulary.find` would first list all pieces, of which there may be a million."""
        listed = self.vocabulary.listed
        return listed.ids.get(spelling_of(data, listed.spelling))

    def size_at(self, step: int) -> int:
        return self.phases[step].size if step < len(self.phases) else self.recipe.vocab_size

    def step_at(self, size: int) -> int:
        """Give the first step that leaves no more tokens than this."""
        return next((step for step, phase in enumerate(self.phases) if phase.size <= size), self.target)

    def step_of(self, token: int) -> None:
        return None

    def tokens_at(self, step: int) -> int:
        return self.phases[step].tokens

    def bits_per_character(self, step: int) -> float:
        """Give the likelihood in a unit that does not grow with the corpus. Fewer bits are likelier."""
        return float(-self.phases[step].likelihood / np.log(2) / max(1, self.origin.characters))

    @cached_property
    def token_counts(self) -> list[int]:
        return [*self.start_counts.base_counts[: self.schedule.fixed], *self.table.uses[self.table.by_id].tolist()]

    @property
    def last_allowed_step(self) -> int:
        return self.step

    def _live_seed(self) -> "Seed":
        if self.seed is None:
            raise TokuiError(tr(NO_CORPUS))
        return self.seed

    def ranked_pieces(self, containing: bytes = b"", monitor: Monitor = SILENT) -> "RankedPieces":
        """Rank the pieces as if the next prune, or the finish, came now. It takes a second for a million."""
        from tokui.training.unigram.pruning import RankedPieces, cut_of, losses_of, pinned_in

        seed, table, spelling = self._live_seed(), self.table, self.vocabulary.listed.spelling
        move = (
            NextPhase("finish", len(table.members))
            if self.stopped
            else self.schedule.next_cut(self.phases[: self.step + 1])
        )
        losses, pinned = losses_of(seed, table, self.word_count, monitor), pinned_in(table, seed, self.recipe, spelling)
        shown = np.ones(len(losses), bool)
        if containing:
            needle = spelling_of(containing, spelling)
            shown[:] = [needle in seed.spelled[piece] for piece in table.members.tolist()]
        cut = cut_of(move, table, losses, seed.symbols, pinned)
        return RankedPieces(self.tokenizer, table, losses, pinned, move.kind, cut, shown)

    def _fate(self, step: int, place: int) -> DroppedPiece:
        pieces, reasons, figures, line = self.dropped[step]
        data = self.vocabulary.listed.spelling.read(self._live_seed().spelled[pieces[place]])
        return DroppedPiece(data, step, PruneReason(reasons.item(place)), figures.item(place), line)

    def fate_of(self, data: bytes) -> DroppedPiece | None:
        """Say why a piece went. Text that is still a piece, or never was one, has no answer."""
        piece = self._live_seed().places.get(spelling_of(data, self.vocabulary.listed.spelling), -1)
        for step, (pieces, *_) in enumerate(self.dropped):
            place = int(pieces.searchsorted(piece))
            if place < len(pieces) and pieces[place] == piece:
                return self._fate(step, place)
        return None

    def gone(self, limit: int, containing: bytes = b"") -> list[DroppedPiece]:
        """List dropped pieces: the latest first, and within a step those that came nearest to staying."""
        needle = spelling_of(containing, self.vocabulary.listed.spelling)
        found: list[DroppedPiece] = []
        for step, (pieces, _, figures, _) in reversed(list(enumerate(self.dropped))):
            spelled = self._live_seed().spelled
            places = (
                place for place in (-figures).argsort(kind="stable").tolist() if needle in spelled[pieces.item(place)]
            )
            found += [self._fate(step, place) for place in islice(places, limit - len(found))]
            if len(found) == limit:
                break
        return found
