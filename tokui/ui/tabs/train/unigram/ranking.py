"""The rows of the table of pieces: the best first, the cut line, those under it, and the gone that a filter finds."""

import math
from bisect import bisect_left
from dataclasses import dataclass

from tokui.analysis.standing import id_of_piece
from tokui.core.progress import Monitor
from tokui.training.unigram.snapshot import Fate, UnigramSnapshot
from tokui.training.unigram.standings import Standing, Standings
from tokui.ui.state.requests.general import Lookup
from tokui.ui.tabs.train.unigram.gone import gone_holding

MOST_GONE = 200
MOST_SEARCHED = 2000  # Each row costs a split.


@dataclass(frozen=True, eq=False)
class Ranking:
    run: UnigramSnapshot
    containing: bytes
    standings: Standings
    gone: list[Fate]

    @property
    def has_line(self) -> bool:
        return not self.run.stopped and len(self.standings) > 0

    @property
    def has_room_for_all(self) -> bool:
        return self.run.vocabulary.size <= self.run.recipe.vocab_size

    @property
    def staying(self) -> int:
        """Also the row of the cut line."""
        return len(self.standings) - self.standings.going

    @property
    def first_gone(self) -> int:
        return len(self.standings) + self.has_line

    @property
    def length(self) -> int:
        return self.first_gone + len(self.gone)

    def at(self, row: int) -> Standing | Fate | None:
        """None is the cut line."""
        if row >= self.first_gone:
            return self.gone[row - self.first_gone]
        if self.has_line and row == self.staying:
            return None
        return self.standings[len(self.standings) - 1 - row + (self.has_line and row > self.staying)]

    def after_symbols(self) -> int:
        """The symbols head the table, and a Chinese corpus has thousands."""

        def is_longer(row: int) -> bool:
            return self.standings[len(self.standings) - 1 - row].loss != math.inf

        return bisect_left(range(self.staying), True, key=is_longer)

    def opening_row(self) -> int:
        """The piece that the filter spells, or else one by the cut line. At the end it is the best."""
        if self.gone and self.gone[0].data == self.containing:
            return self.first_gone
        if self.containing and (token := id_of_piece(self.run, self.containing)) is not None:
            for row in range(min(self.first_gone, MOST_SEARCHED)):
                if isinstance(standing := self.at(row), Standing) and standing.token == token:
                    return row
        if self.containing:
            return 0
        if not self.has_line:
            return self.after_symbols()
        return self.staying if self.has_room_for_all else self.staying - 1


class RankPieces(Lookup[tuple[Ranking, int]]):
    """With the row to open it at."""

    run: UnigramSnapshot
    containing: bytes

    def find(self, monitor: Monitor) -> tuple[Ranking, int]:
        run, containing = self.run, self.containing
        standings = run.standings(containing, monitor)
        monitor.check()
        ranking = Ranking(run, containing, standings, gone_holding(run, containing, MOST_GONE) if containing else [])
        return ranking, ranking.opening_row()
