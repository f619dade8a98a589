"""Decide what each phase does to the vocabulary: which pieces go, in what order, and which must stay."""

from functools import partial
from typing import NamedTuple

import numpy as np

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.progress import Monitor
from tokui.core.text import token_data, token_label
from tokui.tokenizer.encoders.stepwise import best_splits
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.spelling import Spelling, spelling_of
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.training.bans import TokenRules
from tokui.training.unigram.lattice import GRAIN, Lattice, blocks_of, each, numbers_for
from tokui.training.unigram.phases import Dropped, NextPhase, PhaseKind, PhaseTable, PruneReason
from tokui.training.unigram.seed import Seed
from tokui.training.unigram.trie import Floats, Ints, Mask

LEAST_EXPECTED = 0.5
_SHIFT = 7  # From here on, digamma's series is exact to ten digits.


class Survivors(NamedTuple):
    members: Ints
    scores: Floats
    dropped: Dropped


def _in_grains(scores: Floats) -> Floats:
    return np.rint(scores * GRAIN) / GRAIN


def _digamma(values: Floats) -> Floats:
    shifted = values + _SHIFT
    square = shifted**-2
    series = (
        np.log(shifted) - 0.5 / shifted - square * (1 / 12 - square * (1 / 120 - square * (1 / 252 - square / 240)))
    )
    result: Floats = series - sum(1 / (values + step) for step in range(_SHIFT))
    return result


def _losses(members: Ints, stays: Mask, reasons: Ints | PruneReason, figures: Floats, line: float = 0.0) -> Dropped:
    return Dropped(members[~stays], np.broadcast_to(np.uint8(reasons), len(stays))[~stays], figures[~stays], line)


def seeded(seed: Seed, allowed: Mask) -> Survivors:
    """A piece's first score is the share of text that it covers. A byte that never occurs counts as once."""
    pieces, covered = np.arange(len(allowed)), np.maximum(1, seed.counts) * seed.pieces.lengths
    scores = _in_grains(np.log(covered[allowed] / covered[allowed].sum()))
    return Survivors(
        pieces[allowed], scores, _losses(pieces, allowed, PruneReason.BANNED, seed.counts.astype(np.float64))
    )


def maximised(table: PhaseTable, required: Mask) -> Survivors:
    """Digamma, in place of a logarithm, takes about half an occurrence from each piece, which starves the rare."""
    stays = required | (table.expected >= LEAST_EXPECTED)
    counts = np.maximum(table.expected[stays], LEAST_EXPECTED)
    scores = _in_grains(_digamma(counts) - _digamma(counts.sum(keepdims=True)))
    return Survivors(
        table.members[stays], scores, _losses(table.members, stays, PruneReason.RARE, table.expected, LEAST_EXPECTED)
    )


def _block_losses(seed: Seed, table: PhaseTable, numbers: Ints, word_count: int, places: Ints) -> Floats:
    uses, total = table.uses[places], table.uses.sum()
    own_text = Lattice.of(seed.pieces.take(table.members[places]), uses, seed.trie, whole_words=False)
    owners, parts = own_text.renumbered(numbers).best_splits(table.scores)
    grown_total = total + uses * (np.bincount(owners) - 1)
    in_parts = np.bincount(owners, np.log((table.uses[parts] + uses[owners]) / grown_total[owners]))
    losses: Floats = uses / word_count * (np.log(uses / total) - in_parts)
    return losses


def losses_of(seed: Seed, table: PhaseTable, word_count: int, monitor: Monitor) -> Floats:
    """Give the mean fall in a word's log-likelihood if each piece gave way to its second-best split.

    It is infinite for a symbol, which has no such split, and minus infinity for a piece that is not used.
    """
    losses = np.full(len(table.members), -np.inf)
    losses[: seed.symbols] = np.inf
    used = seed.symbols + np.flatnonzero(table.uses[seed.symbols :])
    blocks = [used[block] for block in blocks_of(seed.pieces.lengths[table.members[used]])]
    work = partial(_block_losses, seed, table, numbers_for(table.members, len(seed.pieces)), word_count)
    for block, found in zip(blocks, each(work, blocks, monitor), strict=True):
        losses[block] = found
    return losses


class PruneCut(NamedTuple):
    """A cut is a prune or the finish."""

    ranking: Ints
    """These are places in the table, with the one that is worth most first."""
    stays: Mask
    figures: Floats
    line: float


def cut_of(move: NextPhase, table: PhaseTable, losses: Floats, symbols: int, pinned: Mask) -> PruneCut:
    """In a prune the pinned stay beside the best, and take nobody's place. The finish has no room for that."""
    is_symbol, is_prune = np.arange(len(pinned)) < symbols, move.kind == "prune"
    figures = losses if is_prune else table.scores
    worth = losses.astype(np.float32) if is_prune else np.where(is_symbol | pinned, np.inf, table.scores)
    ranking = (-worth).argsort(kind="stable")  # At that precision, the order of a sum decides no tie.
    stays = np.zeros(len(pinned), bool)
    stays[ranking[: move.keep]] = True
    stays &= worth > -np.inf
    on_merit = figures[stays & np.isfinite(worth)]
    return PruneCut(ranking, stays | pinned | is_symbol, figures, float(on_merit.min()) if len(on_merit) else np.inf)


def after_cut(move: NextPhase, table: PhaseTable, cut: PruneCut) -> Survivors:
    reasons = (
        np.where(table.uses > 0, PruneReason.CHEAP, PruneReason.UNUSED)
        if move.kind == "prune"
        else PruneReason.UNLIKELY
    )
    dropped = _losses(table.members, cut.stays, reasons, cut.figures, cut.line)
    return Survivors(table.members[cut.stays], table.scores[cut.stays], dropped)


class PieceStats(NamedTuple):
    token: int
    probability: float
    expected: float
    uses: int
    loss: float
    """It is infinite for a symbol, and minus infinity for a piece that no best split uses."""
    fallback: tuple[int, ...]
    """This is the best split of its text without it."""
    stays: bool
    pinned: bool


class RankedPieces:
    """A row is worked out when it is asked for, since there may be a million."""

    def __init__(
        self,
        tokenizer: Tokenizer,
        table: PhaseTable,
        losses: Floats,
        pinned: Mask,
        kind: PhaseKind,
        cut: PruneCut,
        shown: Mask,
    ) -> None:
        self._listed, self._table, self._losses, self._pinned = tokenizer.vocabulary.listed, table, losses, pinned
        self._ids = tokenizer.vocab_size - len(losses) + numbers_for(table.by_id, len(losses))
        self._stays = cut.stays
        worst_first = cut.ranking[::-1][shown[cut.ranking[::-1]]]
        self._places: Ints = worst_first[cut.stays[worst_first].argsort(kind="stable")]
        self.kind = kind
        """The cut is a prune, by loss, or the finish, by score."""
        self.line = cut.line
        """This is the least loss or score that stays."""
        self.going = int(np.count_nonzero(~cut.stays[self._places]))
        """So many of the first rows are under the cut line."""

    def __len__(self) -> int:
        return len(self._places)

    def token_at(self, row: int) -> int:
        return self._ids.item(self._places.item(row))

    def score_at(self, row: int) -> float:
        return self._table.scores.item(self._places.item(row))

    def loss_at(self, row: int) -> float:
        return self._losses.item(self._places.item(row))

    def fallback_at(self, row: int) -> tuple[int, ...]:
        splits = best_splits(self._listed, self._listed.spelled(self.token_at(row)), 2)
        return next((split.tokens for split in splits if len(split.tokens) > 1), ())

    def __getitem__(self, row: int) -> PieceStats:
        table, place = self._table, self._places.item(row)
        token, fallback = self.token_at(row), self.fallback_at(row)
        figures = float(np.exp(table.scores[place])), table.expected.item(place), table.uses.item(place)
        return PieceStats(
            token, *figures, self._losses.item(place), fallback, self._stays.item(place), self._pinned.item(place)
        )


def pinned_in(table: PhaseTable, seed: Seed, recipe: Recipe, spelling: Spelling) -> Mask:
    return np.isin(table.members, [seed.places[spelling_of(token_data(pin), spelling)] for pin in recipe.pins])


def allowed_in(
    seed: Seed, recipe: Recipe, rules: TokenRules, spelling: Spelling, fixed: list[str], monitor: Monitor
) -> Mask:
    """Asking the rules about a million pieces is slow, so without a pattern only the suspects are asked about."""
    allowed = np.ones(len(seed.pieces), bool)
    if recipe.script or recipe.ban_regex:
        suspects = list(range(seed.symbols, len(allowed)))
    else:
        named = [*fixed, *(spelling_of(data, spelling) for data in (*rules.bans, *map(str.encode, fixed)))]
        suspects = [seed.places.get(text, 0) for text in named]
        suspects += np.flatnonzero(seed.pieces.symbols[seed.pieces.starts] == seed.places.get("<", -1)).tolist()
    for piece in suspects:
        monitor.check()
        data = seed.spelled[piece].encode() if not spelling.byte_level else spelling.read(seed.spelled[piece])
        allowed[piece] = piece < seed.symbols or rules.objection_to(data, data) is None
    return allowed


def check_pins(seed: Seed, recipe: Recipe, allowed: Mask, spelling: Spelling, room: int) -> None:
    for data in map(token_data, recipe.pins):
        if (piece := seed.places.get(spelling_of(data, spelling))) is None:
            message = tr(
                "'{text}' cannot be pinned: it is not in the seed, which has only what repeats within a word.",
                text=token_label(data),
            )
            raise TokuiError(message)
        if not allowed[piece]:
            raise TokuiError(tr("'{text}' cannot be both pinned and banned.", text=token_label(data)))
    if seed.symbols + len(recipe.pins) > room:
        raise TokuiError(tr("The vocabulary has no room for {count:,} pins. Raise its size.", count=len(recipe.pins)))
