"""SentencePiece's BPE has scores and no merges: it joins the neighbours that spell the best token, leftmost first.

A list of merges says the same, unless tokens of one score compete for a symbol, or a token is made from a character
that is none itself. Such a model keeps its `scores` among its settings, and only tokui's own encoder can run it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import groupby

from tokui.core.i18n import tr
from tokui.tokenizer.definition import Definition
from tokui.tokenizer.pipeline import Json

SCORES = "scores"
SpelledPair = tuple[str, str]


def _cuts(texts: Iterable[str], scores: Mapping[str, float]) -> list[SpelledPair]:
    """Find the ways to make each of these tokens of two others, with the longest left part first."""
    return [
        (left, right)
        for text in texts
        for cut in range(len(text) - 1, 0, -1)
        if (right := text[cut:]) in scores and (left := text[:cut]) in scores
    ]


def _compete(tied: list[SpelledPair]) -> bool:
    """Runs of one character do not count, since taking the longest left part first is going from the left."""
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
    """Give what the model of a tokenizer.json needs to merge as these scores do."""
    sharing, best_first = Counter(scores.values()), sorted(scores, key=scores.__getitem__, reverse=True)
    merges, has_rivals = [], False
    for tied_score, texts in groupby(best_first, lambda text: scores[text] if sharing[scores[text]] > 1 else None):
        cuts = _cuts(texts, scores)
        if tied_score is not None:
            cuts.sort(key=lambda pair: (-len(pair[0]), -len(pair[1])))
            has_rivals = has_rivals or _compete(cuts)
        merges += cuts
    model: Json = {"merges": merges}
    if has_rivals or _needs_missing_characters(scores):
        model[SCORES] = dict(scores)
    return model


def needs_scores(definition: Definition) -> bool:
    return SCORES in definition.model_settings


def scores_refusal(definition: Definition) -> str | None:
    """Say why no tokenizer.json can be made of this tokenizer, if none can."""
    if not needs_scores(definition):
        return None
    return tr(
        "No list of merges gives the ids of {name}: its tokens tie in score, or need characters that it lacks.",
        name=definition.name,
    )
