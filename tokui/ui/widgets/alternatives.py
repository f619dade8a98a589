"""Show what else could have stood in a token's place: the matches that WordPiece tried, and Unigram's other splits."""

import math
from collections.abc import Iterator, Sequence

from rich.segment import Segment

from tokui.analysis.tokenized import Tokenized, UnigramSplit, UnigramSplits, failed_matches, splits_at
from tokui.core.i18n import listed, tr, tr_n
from tokui.core.progress import Monitor
from tokui.core.text import token_label
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.ui.state.requests import Lookup
from tokui.ui.widgets.colours import Palette
from tokui.ui.widgets.lines import Line, bar, fit, flush_right, paragraph, width_of

_SPLITS = 5
BAR_WIDTH = 8
LONGEST_TRY = 16  # A try of more characters is shortened.


def _try_label(mark: str, data: bytes) -> str:
    """The middle gives way, since one try differs from the next at its end."""
    text = data.decode("utf-8", "surrogateescape")
    parts = [text] if len(text) <= LONGEST_TRY else [text[:4], text[-4:]]
    return mark + "..".join(token_label(part.encode("utf-8", "surrogateescape")) for part in parts)


def _shortenings(tried: Sequence[str]) -> Iterator[Sequence[str]]:
    """List the tries in ever shorter ways. The first and the last ones say most."""
    yield tried
    for kept in range(min(len(tried) - 3, 20), -1, -1):
        yield [tried[0], tr("({count} more)", count=len(tried) - 1 - kept), *tried[len(tried) - kept :]]


def _search(tried: Sequence[str], match: str, width: int) -> list[Line]:
    for shown in _shortenings(tried):
        text = tr("Tried in vain, longest first: {tried}. Matched: {match}", tried=listed(shown), match=match)
        if len(lines := paragraph(text, width)) <= 2:
            break
    return lines


def search_lines(tokenizer: Tokenizer, found: Tokenized, place: int, width: int, palette: Palette) -> list[Line]:
    vocabulary, token = tokenizer.vocabulary, found.tokens[place]
    mark = vocabulary.marked(token.id).removesuffix(token.data).decode()
    match = _try_label(mark, token.data)
    if tried := [_try_label(mark, data) for data in failed_matches(tokenizer, found, place)]:
        lines = _search(tried, match, width)
    elif mark:
        lines = paragraph(tr("The rest of the word, {match}, matched at the first try.", match=match), width)
    else:
        lines = paragraph(tr("The whole word, {match}, matched at the first try.", match=match), width)
    if departure := found.departures.get(place):
        matched, trained = (" ".join(token_label(vocabulary.marked(token)) for token in cut) for cut in departure)
        note = tr("* Longest match gives {matched}; training's merges gave {trained}", trained=trained, matched=matched)
        lines += paragraph(note, width, palette.warning)
    return lines


class SplitsLookup(Lookup[UnigramSplits]):
    """This needs a thread, since a published vocabulary is indexed when it is first asked."""

    tokenizer: Tokenizer
    found: Tokenized
    place: int

    def find(self, monitor: Monitor) -> UnigramSplits:
        return splits_at(self.tokenizer, self.found, self.place, _SPLITS)


def _probability(score: float) -> str:
    return f"{math.exp(score):.2g}".replace("e-0", "e-")


def _share(share: float) -> str:
    return "<0.01%" if share < 0.0001 else f"{share:.2%}".replace("100.00", "100")


def _heading(splits: UnigramSplits) -> str:
    ways = f"{splits.ways:,}" if splits.ways < 10**6 else f"{splits.ways:.1e}".replace("e+0", "e").replace("+", "")
    if splits.is_whole_word:
        return tr_n(
            "This word has only {ways} split.",
            "This word has {ways} splits. The likeliest, with their shares:",
            splits.ways,
            ways=ways,
        )
    return tr_n(
        "This part of a word has only {ways} split.",
        "This part of a word has {ways} splits. The likeliest, with their shares:",
        splits.ways,
        ways=ways,
    )


def _split_line(split: UnigramSplit, is_best: bool, palette: Palette) -> Line:
    line = [
        Segment(flush_right(_share(split.share), 6) + " ", palette.strong if is_best else None),
        Segment(fit(bar(split.share, BAR_WIDTH) if split.share >= 0.01 else "", BAR_WIDTH + 1), palette.accent),
    ]
    for place, data in enumerate(split.pieces):
        line += [Segment("|", palette.faint)] if place else []
        line.append(Segment(token_label(data), palette.strong if is_best else None))
    return line


def split_lines(splits: UnigramSplits, width: int, palette: Palette) -> list[Line]:
    """A split's probability is the product of its pieces', which is spelled out where there is room."""
    lines = [_split_line(split, place == 0, palette) for place, split in enumerate(splits.best)]
    column = max(map(width_of, lines), default=0) + 2
    for line, split in zip(lines, splits.best, strict=True):
        product = f"p = {_probability(sum(split.scores))}"
        factors = [f"{product} = {' x '.join(map(_probability, split.scores))}"] if len(split.scores) > 1 else []
        if text := next((text for text in (*factors, product) if column + len(text) <= width), ""):
            line.append(Segment(" " * (column - width_of(line)) + text, palette.faint))
    return [[Segment(fit(_heading(splits), width))], *lines]
