"""The part of tokui.json that only a Unigram run has."""

import math
from typing import Any, get_args

from tokui.core.messages import tr
from tokui.runs.stored_values import typed, whole
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.starts import NEVER_CHOSEN, fixed_tokens, symbols_of
from tokui.training.unigram.phases import Kind, Phase, Pruning


def pruning_json(pruning: Pruning) -> dict[str, Any]:
    pieces = zip(pruning.pieces, pruning.scores, pruning.uses, strict=True)
    return {"phases": [phase._asdict() for phase in pruning.phases], "pieces": list(pieces)}


def _log(value: Any, least: float) -> float:
    if not least < typed(value, float) <= 0:
        raise ValueError(tr("{value} is out of range", value=value))
    return float(value)


def _phase(entry: dict[str, Any]) -> Phase:
    if entry["kind"] not in get_args(Kind):
        raise ValueError(tr("{value} is out of range", value=str(entry["kind"])[:40]))
    likelihood = typed(entry["likelihood"], float)
    if not math.isfinite(likelihood):
        raise ValueError(tr("{value} is out of range", value=likelihood))
    return Phase(entry["kind"], whole(entry["size"], least=1), likelihood, whole(entry["tokens"]))


def pruning_from(contents: dict[str, Any], recipe: Recipe, alphabet: str) -> Pruning:
    phases = tuple(map(_phase, typed(contents["phases"], list)))
    pieces, scores, uses = zip(*typed(contents["pieces"], list), strict=True)
    fixed, symbols = fixed_tokens(recipe), set(symbols_of(recipe, alphabet))
    size = phases[whole(contents["step"], len(phases))].size
    if not len(fixed) + len(pieces) == len({*fixed, *pieces} - {""}) == size:
        raise ValueError(tr("a list has the wrong length"))
    if not set("".join(pieces)) <= symbols <= set(pieces):
        raise ValueError(tr("the pieces do not go with the alphabet"))
    return Pruning(phases, pieces, tuple(_log(score, NEVER_CHOSEN) for score in scores), tuple(map(whole, uses)))
