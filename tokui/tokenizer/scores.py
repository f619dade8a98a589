"""SentencePiece's BPE has scores and no merges: it joins the neighbours that spell the best token, leftmost first.

A list of merges says the same, unless tokens of one score compete for a symbol, or a token is made from a character
that is none itself. Such a model keeps its `scores` among its settings, and only tokui's own encoder can run it.
"""

from collections import defaultdict
from collections.abc import Mapping

from tokui.core.messages import tr
from tokui.tokenizer.definition import Definition
from tokui.tokenizer.pipeline import Json

SCORES = "scores"
Merge = tuple[str, str]


def _cuts(scores: Mapping[str, float]) -> dict[float, list[Merge]]:
    """By score, the ways to make a token of two others."""
    found = defaultdict(list)
    for text, score in scores.items():
        for cut in range(1, len(text)):
            if (left := text[:cut]) in scores and (right := text[cut:]) in scores:
                found[score].append((left, right))
    return found


def _compete(tied: list[Merge]) -> bool:
    """Runs of one character do not count, since taking the longest left part first is going from the left."""
    if "".join(tied[0]) == "".join(tied[-1]):
        return False
    starting, ending = defaultdict(set), defaultdict(set)
    for left, right in tied:
        starting[left].add(left + right)
        ending[right].add(left + right)
    rivals = (starting[shared] | ending[shared] for shared in starting.keys() & ending.keys())
    return any(len(texts) > 1 and len(set("".join(texts))) > 1 for texts in rivals)


def _needs_missing_characters(scores: Mapping[str, float]) -> bool:
    missing = set("".join(scores)) - scores.keys()
    return bool(missing) and any(
        end in missing and (rest in scores or len(rest) == 1)
        for text in scores
        for end, rest in ((text[0], text[1:]), (text[-1], text[:-1]))
    )


def merging_by(scores: Mapping[str, float]) -> Json:
    """What the model of a tokenizer.json needs to merge as these scores do."""
    cuts = _cuts(scores)
    ordered = (sorted(cuts[score], key=lambda pair: (-len(pair[0]), -len(pair[1]))) for score in sorted(cuts)[::-1])
    model: Json = {"merges": [merge for tied in ordered for merge in tied]}
    if any(map(_compete, cuts.values())) or _needs_missing_characters(scores):
        model[SCORES] = dict(scores)
    return model


def needs_scores(definition: Definition) -> bool:
    return SCORES in definition.model_settings


def scores_refusal(definition: Definition) -> str | None:
    """Why no tokenizer.json can be made of it."""
    if not needs_scores(definition):
        return None
    return tr(
        "No list of merges gives the ids of {name}: its tokens tie in score, or need characters that it lacks.",
        name=definition.name,
    )
