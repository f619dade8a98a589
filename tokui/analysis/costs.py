"""Set what several texts cost under several tokenizers in one matrix, and say how evenly each treats them."""

from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath
from typing import NamedTuple

from tokui.core.errors import TokuiError
from tokui.core.i18n import listed, tr
from tokui.core.text import distinct_name


class TextCost(NamedTuple):
    name: str
    characters: int
    tokens: tuple[int, ...]
    """There is a count for each tokenizer."""


def gini(costs: Sequence[float]) -> float:
    """It is 0 where all cost the same, and nears 1 where one bears all of the cost."""
    count, total = len(costs), sum(costs)
    weighted = sum((2 * rank - count - 1) * cost for rank, cost in enumerate(sorted(costs), 1))
    return weighted / (count * total) if total else 0.0


def short_names(names: Sequence[str]) -> list[str]:
    """Drop the folders that are not needed to tell the texts apart."""
    endings = Counter(PurePath(name).name for name in set(names))
    return [distinct_name(name, names if endings[PurePath(name).name] > 1 else ()) for name in names]


class CostMatrix(NamedTuple):
    texts: Sequence[TextCost]
    reference: TextCost | None = None
    """The texts say the same as this one, so their costs can be given as multiples of its own."""

    def relative_to(self, name: str) -> "CostMatrix":
        """Sort the texts by the first tokenizer's cost. The name is a path, a file's name, or that without suffixes."""

        def spellings(text: TextCost) -> tuple[str, ...]:
            path = PurePath(text.name)
            return str(path), path.name, path.name.partition(".")[0], path.parent.name

        for kind in range(4):
            wanted = str(PurePath(name)).casefold()
            found = [text for text in self.texts if spellings(text)[kind].casefold() == wanted]
            if len(found) == 1:
                return CostMatrix(sorted(self.texts, key=lambda text: text.tokens), found[0])
            if found:
                both = {"first": found[0].name, "second": found[1].name}
                raise TokuiError(tr("{name} could be {first} or {second}. Give its path.", name=name, **both))
        names = listed(short_names([text.name for text in self.texts[:20]]))
        raise TokuiError(tr("No text is named {name}. The texts are: {names}", name=name, names=names))

    def multiples(self, text: TextCost) -> list[float]:
        assert self.reference is not None
        return [own / max(1, unit) for own, unit in zip(text.tokens, self.reference.tokens, strict=True)]

    @property
    def _columns(self) -> list[tuple[int, ...]]:
        return list(zip(*(text.tokens for text in self.texts), strict=True))

    @property
    def totals(self) -> list[int]:
        return list(map(sum, self._columns))

    @property
    def worst_over_best(self) -> list[float]:
        return [max(column) / max(1, min(column)) for column in self._columns]

    @property
    def gini(self) -> list[float]:
        return list(map(gini, self._columns))

    def shown_rows(self) -> list[list[str]]:
        """Give a row of text for each text, with its name first."""
        rows = []
        for name, text in zip(short_names([text.name for text in self.texts]), self.texts, strict=True):
            if self.reference:
                rows.append([name, *(f"{multiple:.2f}" for multiple in self.multiples(text))])
            else:
                rows.append([name, *(f"{count:,}" for count in text.tokens)])
        return rows

    def shown_footer(self) -> list[list[str]]:
        """Give the rows that sum each tokenizer up."""
        totals = [tr("tokens in all"), *(f"{total:,}" for total in self.totals)]
        if self.reference is None:
            characters = sum(text.characters for text in self.texts)
            return [totals, [tr("ch/tok"), *(f"{characters / max(1, total):.2f}" for total in self.totals)]]
        return [
            [tr("worst over best"), *(f"{ratio:.2f}" for ratio in self.worst_over_best)],
            [tr("Gini"), *(f"{value:.3f}" for value in self.gini)],
            totals,
        ]

    @property
    def caption(self) -> str:
        if self.reference is None:
            return tr("Tokens of each text")
        return tr("Cost as a multiple of {name}'s", name=distinct_name(self.reference.name, ()))
