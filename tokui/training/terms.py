"""Plan the merges that make each term one token, and the step at which they must begin.

Merges that come last cannot break a token up, so a term that is whole stays whole. They can be planned from the
term's own text, whether or not the corpus holds it.
"""

from functools import cache
from itertools import accumulate
from typing import NamedTuple

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.text import CONTINUATION_BYTES, token_label
from tokui.tokenizer.encoders.stepwise import apply_merges
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.tokenizer.vocab import Pair, Vocabulary
from tokui.training.bans import TokenRules


class Term(NamedTuple):
    text: str
    words: tuple[tuple[int, ...], ...]
    """The split makes these of it, in the tokens that the run starts from."""
    data: bytes
    """These are its token's bytes, with any space that the pipeline puts before a text, and any </w>."""
    is_cut: bool
    is_one_character: bool
    """It is one character above byte level, so the alphabet will hold it."""

    def tokens(self, vocabulary: Vocabulary) -> list[int]:
        spans = ([(token, 0, 0) for token in word] for word in self.words)
        return [token for word in spans for token, _, _ in apply_merges(vocabulary, word)]

    @property
    def gained_a_space(self) -> bool:
        return self.data.startswith(b" ") and not self.text.startswith(" ")


class TermPlan(NamedTuple):
    step: int
    """The merges follow this one."""
    pairs: list[Pair]


def _term_of(text: str, start: Tokenizer) -> Term:
    found = list(start.words(text))
    words = tuple(tuple(token.id for token in word) for word in found)
    data = b"".join(token.data for word in found for token in word)
    spans_a_space = start.lacks_split and b" " in data.lstrip(b" ")  # No new token of such a base does.
    return Term(
        text, words, data, len(words) != 1 or spans_a_space, len(text) == 1 and not start.pipeline.is_byte_level
    )


def _joined(tokens: list[int], pair: Pair, made: int) -> list[int]:
    joined: list[int] = []
    for token in tokens:
        if joined and (joined[-1], token) == pair:
            joined[-1] = made
        else:
            joined.append(token)
    return joined


class Terms:
    def __init__(self, texts: tuple[str, ...], start: Tokenizer, rules: TokenRules) -> None:
        self.all = tuple(_term_of(text, start) for text in texts)
        self._start, self._rules = start.vocabulary, rules
        # A short term may serve as a part of a longer one.
        self._buildable = sorted(filter(self._can_pair, self.all), key=lambda term: len(term.data))

    def _can_pair(self, term: Term) -> bool:
        if term.is_cut or len(term.words[0]) == 1:
            return False
        return all(self._start.kind(token) == "text" for token in term.words[0])

    def check_rules(self) -> None:
        """Refuse a term that the rules forbid, since both cannot be kept."""
        for term in self.all:
            is_token_already = sum(map(len, term.words)) == 1
            if term.is_cut or is_token_already or term.is_one_character:
                continue
            if flag := self._rules.flag_against(term.data):
                message = tr(
                    "The term '{term}' goes against {flag}. Leave one of them out.",
                    term=token_label(term.text.encode(), limit=30),
                    flag=flag,
                )
                raise TokuiError(message)

    def check_room(self, target: int) -> None:
        needed = len(self._pairs_from(self._start))
        if needed > max(0, target):
            message = tr(
                "The terms may need {needed:,} merges, and the limits leave room for {room:,}. "
                "Raise the size by {more:,}, or give fewer terms.",
                needed=needed,
                room=target,
                more=needed - target,
            )
            raise TokuiError(message)

    def next_look(self, vocabulary: Vocabulary, look: int, target: int) -> int | TermPlan:
        """Give the plan if its time has come by the vocabulary's step, and otherwise the step at which to ask again.

        `look` is 0, or the last answer. Each ordinary merge takes an id and may spare the terms one, so the ids that
        are to spare at one step tell how far the run can go before the next look.
        """
        while look <= vocabulary.step:
            pairs = self._pairs_from(vocabulary.at(look))
            if (spare := target - look - len(pairs)) <= 0:
                return self._fitting(vocabulary, TermPlan(look, pairs), target)
            look += spare
        return look

    def _fitting(self, vocabulary: Vocabulary, plan: TermPlan, target: int) -> TermPlan:
        """An ordinary merge can also spoil a part that terms shared. Then their merges must begin earlier."""
        while plan.step and (excess := plan.step + len(plan.pairs) - target) > 0:
            plan = self.plan_at(vocabulary.at(max(0, plan.step - excess)))
        return TermPlan(plan.step, plan.pairs[: target - plan.step])

    def plan_at(self, vocabulary: Vocabulary) -> TermPlan:
        return TermPlan(vocabulary.step, self._pairs_from(vocabulary))

    def _pairs_from(self, vocabulary: Vocabulary) -> list[Pair]:
        first = vocabulary.step
        for term in self._buildable:
            vocabulary = self._with_term(vocabulary, term) or vocabulary
        return vocabulary.pairs[first:]

    def _with_term(self, vocabulary: Vocabulary, term: Term) -> Vocabulary | None:
        tokens = term.tokens(vocabulary)
        while len(tokens) > 1:
            place = self._first_join(list(map(vocabulary.data, tokens)), term.gained_a_space)
            if place is None:
                return None
            pair = tokens[place], tokens[place + 1]
            tokens = _joined(tokens, pair, vocabulary.size)
            vocabulary = vocabulary.extended(*pair)
        return vocabulary

    def _first_join(self, parts: list[bytes], gained_a_space: bool) -> int | None:
        """Find the place of the pair to merge next, on a way to the whole that makes no token against the rules.

        Where it can, the way completes each character, and then goes from the left. A space that the pipeline added is
        joined last, so that the term is also a token within text that has no spaces.
        """
        whole, offsets = b"".join(parts), list(accumulate(map(len, parts), initial=0))

        def rank(cut: int) -> tuple[bool, bool, int]:
            parts_off_the_space = gained_a_space and offsets[cut] == 1
            return not parts_off_the_space, parts[cut][0] in CONTINUATION_BYTES, -cut

        @cache
        def first_within(start: int, end: int) -> int | None:
            if self._rules.objection_to(whole[offsets[start] : offsets[end]], parts[end - 1]):
                return None
            for cut in sorted(range(start + 1, end), key=rank):
                joins = []
                for first, last in ((start, cut), (cut, end)):
                    if last - first > 1:
                        joins.append(first_within(first, last))
                if None not in joins:
                    return joins[0] if joins else start
            return None

        return first_within(0, len(parts))
