"""Save and read what a Unigram run holds beyond what every run does: its phases, and its current pieces."""

import math
from typing import Any, NamedTuple, Self, get_args

from tokui.core.i18n import tr
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.training.saved_run import typed, whole
from tokui.training.unigram.phases import Phase, PhaseKind
from tokui.training.unigram.vocab import NEVER_CHOSEN, fixed_of


def _log(value: Any, least: float) -> float:
    if not least < typed(value, float) <= 0:
        raise ValueError(tr("{value} is out of range", value=value))
    return float(value)


def _phase(entry: dict[str, Any]) -> Phase:
    if entry["kind"] not in get_args(PhaseKind):
        raise ValueError(tr("{value} is out of range", value=str(entry["kind"])[:40]))
    likelihood = typed(entry["likelihood"], float)
    if not math.isfinite(likelihood):
        raise ValueError(tr("{value} is out of range", value=likelihood))
    return Phase(entry["kind"], whole(entry["size"], least=1), likelihood, whole(entry["tokens"]))


class UnigramState(NamedTuple):
    phases: tuple[Phase, ...]
    pieces: tuple[str, ...]
    """They are those of the current phase, in order of id."""
    scores: tuple[float, ...]
    uses: tuple[int, ...]

    @classmethod
    def from_json(cls, contents: dict[str, Any], start: Tokenizer) -> Self:
        phases = tuple(map(_phase, typed(contents["phases"], list)))
        pieces, scores, uses = zip(*typed(contents["pieces"], list), strict=True)
        fixed = fixed_of(start)
        symbols = {start.vocabulary.spelled(token) for token in range(len(fixed), start.vocab_size)}
        size = phases[whole(contents["step"], len(phases))].size
        if not len(fixed) + len(pieces) == len({*fixed, *pieces} - {""}) == size:
            raise ValueError(tr("a list has the wrong length"))
        if not set("".join(pieces)) <= symbols <= set(pieces):
            raise ValueError(tr("the pieces do not go with the alphabet"))
        return cls(phases, pieces, tuple(_log(score, NEVER_CHOSEN) for score in scores), tuple(map(whole, uses)))

    @property
    def known_steps(self) -> int:
        return len(self.phases) - 1

    @property
    def is_costly(self) -> bool:
        """A resume trains Unigram's phases again anyway."""
        return False

    def as_json(self) -> dict[str, Any]:
        pieces = zip(self.pieces, self.scores, self.uses, strict=True)
        return {"phases": [phase._asdict() for phase in self.phases], "pieces": list(pieces)}
