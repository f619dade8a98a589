"""Say what a tokenizer loses of a text, in code points since the two often look alike, and which step does it."""

import unicodedata
from difflib import SequenceMatcher
from itertools import takewhile
from typing import NamedTuple

from tokui.core.i18n import tr
from tokui.core.suspects import code_points
from tokui.tokenizer.pipeline import Pipeline, sequence
from tokui.tokenizer.spelling import METASPACE
from tokui.tokenizer.tokenizer import Tokenizer

NAMED = 4  # No more characters of a change are named.


class Change(NamedTuple):
    place: int
    before: str
    after: str


class Loss(NamedTuple):
    """This is the first change between a text and what its ids decode to."""

    before: str
    after: str
    step: str
    """It is `normalizer`, `pre_tokenizer`, `model` or `decoder`, as tokenizer.json calls them."""
    normalizer: str = ""
    """This is the type of the normalizer that did it, such as NFC."""

    def as_json(self) -> dict[str, str]:
        return {"before": code_points(self.before), "after": code_points(self.after), "step": self.step}

    def describe(self) -> str:
        if self.step == "model":
            return tr("The vocabulary has no token for {before}.", before=_named(self.before))
        culprit = {
            "normalizer": tr("The normalizer {name}", name=self.normalizer),
            "pre_tokenizer": tr("The split"),
            "decoder": tr("The decoder"),
        }[self.step]
        if not self.after:
            return tr("{step} drops {before}.", step=culprit, before=_named(self.before))
        if not self.before:
            return tr("{step} adds {after}.", step=culprit, after=_named(self.after))
        return tr(
            "{step} turns {before} into {after}.", step=culprit, before=_named(self.before), after=_named(self.after)
        )


def _named(text: str) -> str:
    names = (f"{code_points(character)} {unicodedata.name(character, '')}".rstrip() for character in text[:NAMED])
    return " + ".join([*names, "..."] if len(text) > NAMED else names)


def _first_change(text: str, changed: str) -> Change | None:
    if text == changed:
        return None
    same = sum(takewhile(bool, map(str.__eq__, text, changed)))
    _, _, before_end, _, after_end = SequenceMatcher(None, text[same:], changed[same:]).get_opcodes()[0]
    return Change(same, text[same : same + before_end], changed[same : same + after_end])


def _by_a_normalizer(pipeline: Pipeline, text: str, place: int) -> Loss | None:
    """Apply more and more of the steps. What only marks spaces is no change, since the decoder takes it back."""
    steps = [step for step in pipeline.normalizing_steps if step["type"] != "Prepend"]
    for number, step in enumerate(steps, 1):
        normalized = Pipeline(sequence("normalizers", steps[:number])).normalizing()(text)
        change = _first_change(text, normalized.replace(METASPACE, " "))
        if change and change.place == place:
            return Loss(change.before, change.after, "normalizer", step["type"])
    return None


def loss_of(tokenizer: Tokenizer, text: str, decoded: str) -> Loss:
    """The two are short excerpts that start at the same place, and they differ."""
    change = _first_change(text, decoded)
    assert change is not None
    place, before, after = change
    if loss := _by_a_normalizer(tokenizer.pipeline, text, place):
        return loss
    for token in tokenizer.tokenize(text):
        if token.kind == "unknown" and token.start <= place < token.end:
            return Loss(text[place : token.end], "", "model")
    if tokenizer.encode(text) != tokenizer.encode(text[:place] + after + text[place + len(before) :]):
        return Loss(before, after, "decoder")
    return Loss(before, after, "model" if before.strip() and not after else "pre_tokenizer")
