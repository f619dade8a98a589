"""Why the typed text is cut as it is: characters that the vocabulary lacks, and the splits that lost."""

import math
from collections.abc import Iterator, Sequence

from rich.segment import Segment

from tokui.analysis.tokenized import Choice, Choices, Tokenized, choices_at, failed_matches
from tokui.core.i18n import listed, tr, tr_n, translatable
from tokui.core.progress import Monitor
from tokui.core.text import token_label
from tokui.corpus.spool import END, Spool
from tokui.tasks.compare import Fitted
from tokui.tokenizer.pipeline import Pipeline
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.training.algorithms import AnySnapshot
from tokui.ui.state.requests import Lookup
from tokui.ui.widgets.colours import Palette
from tokui.ui.widgets.line_panes import LinePane
from tokui.ui.widgets.lines import Line, bar, fit, flush_right, paragraph, width_of

_NAMED, SOUGHT = 3, 20
MOST_LINES = 3
# By cause, for bytes and for the unknown token.
_REMARKS = {
    "unseen": (
        translatable("{text}: not in the corpus, so in bytes. Train on more (o) or on this (F5)."),
        translatable("{text}: not in the corpus, so unknown. Use bytes (b) or train on it (F5)."),
    ),
    "rare": (
        translatable("{text}: too rare for an id, so in bytes. Raise --alphabet-size (tab 4)."),
        translatable("{text}: too rare for an id, so unknown. Raise --alphabet-size (tab 4)."),
    ),
    "absent": (
        translatable("{text}: not in this vocabulary, so in bytes."),
        translatable("{text}: not in this vocabulary, so unknown."),
    ),
}

_SPLITS = 5
BAR_WIDTH = 8
LONGEST_TRY = 16  # Characters.


class FindInCorpus(Lookup[dict[str, str]]):
    """Gives each character its cause."""

    spool: Spool
    pipeline: Pipeline
    characters: tuple[str, ...]

    def find(self, monitor: Monitor) -> dict[str, str]:
        normalize, unseen = self.pipeline.normalizing(), set(self.characters)
        for chunk in self.spool.chunks(1 << 19):
            monitor.check()
            text = normalize(chunk.replace(END, b"").decode())
            unseen = {character for character in unseen if normalize(character) not in text}
            if not unseen:
                break
        return {character: "unseen" if character in unseen else "rare" for character in self.characters}


def _named(texts: Sequence[str]) -> str:
    named = " ".join(token_label(text.encode(), limit=12) for text in texts[:_NAMED])
    return f"{named}.." if len(texts) > _NAMED else named


class Missing(LinePane):
    """It takes no room while there is nothing to say."""

    _remarks: tuple[str, ...] = ()

    def _run_of(self, tokenizer: Tokenizer) -> AnySnapshot | None:
        """The run that chose its alphabet, at whatever step."""
        if isinstance(tokenizer, Fitted):
            return tokenizer.run
        run = self.scene.run
        is_same = run and (run.tokenizer.start or run.tokenizer) is (tokenizer.start or tokenizer)
        return run if is_same and not tokenizer.base else None

    def _causes(self, tokenizer: Tokenizer, missing: tuple[str, ...]) -> dict[str, str]:
        run = self._run_of(tokenizer)
        if run is None:  # Many spell every newline as a byte, which is no loss.
            return {text: "absent" for text in missing if text.strip()}
        if run.start_counts.ranked_characters <= len(run.alphabet):
            return dict.fromkeys(missing, "unseen")
        known: dict[str, str] = {}
        if run.corpus:
            self.send(FindInCorpus(run.corpus.spool, tokenizer.pipeline, missing))
            known = self.scene.latest(FindInCorpus) or {}
        return {text: known.get(text, "absent") for text in missing}

    def _say(self) -> Iterator[str]:
        found = self.scene.tokenized
        if found.tokenizer and found.missing:
            causes = self._causes(found.tokenizer, found.missing[:SOUGHT])
            for cause in dict.fromkeys(causes.values()):
                texts = [text for text in causes if causes[text] == cause]
                yield tr(_REMARKS[cause][found.unknown > 0], text=_named(texts))

    def scene_changed(self) -> None:
        self._remarks = tuple(self._say())
        self._take_room()

    def _take_room(self) -> None:
        self.styles.height = min(MOST_LINES, len(self.lines(self.app.size.width - 2, MOST_LINES)))

    def on_resize(self) -> None:
        self._take_room()

    def depends_on(self) -> object:
        return self._remarks

    def lines(self, width: int, height: int) -> list[Line]:
        return [line for remark in self._remarks for line in paragraph(remark, width, self.palette.warning)]


def _try_label(mark: str, data: bytes) -> str:
    """The middle gives way, since one try differs from the next at its end."""
    text = data.decode("utf-8", "surrogateescape")
    parts = [text] if len(text) <= LONGEST_TRY else [text[:4], text[-4:]]
    return mark + "..".join(token_label(part.encode("utf-8", "surrogateescape")) for part in parts)


def _shortenings(tried: Sequence[str]) -> Iterator[Sequence[str]]:
    """Ever shorter. The first try and the last ones say most."""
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


class FindChoices(Lookup[Choices]):
    """In a thread, since a published vocabulary is indexed when it is first asked."""

    tokenizer: Tokenizer
    found: Tokenized
    place: int

    def find(self, monitor: Monitor) -> Choices:
        return choices_at(self.tokenizer, self.found, self.place, _SPLITS)


def _probability(score: float) -> str:
    return f"{math.exp(score):.2g}".replace("e-0", "e-")


def _share(share: float) -> str:
    return "<0.01%" if share < 0.0001 else f"{share:.2%}".replace("100.00", "100")


def _heading(choices: Choices) -> str:
    ways = f"{choices.ways:,}" if choices.ways < 10**6 else f"{choices.ways:.1e}".replace("e+0", "e").replace("+", "")
    if choices.is_whole_piece:
        return tr_n(
            "This piece has only {ways} split.",
            "This piece has {ways} splits. The likeliest, with their shares:",
            choices.ways,
            ways=ways,
        )
    return tr_n(
        "This part of a piece has only {ways} split.",
        "This part of a piece has {ways} splits. The likeliest, with their shares:",
        choices.ways,
        ways=ways,
    )


def _split_line(choice: Choice, is_best: bool, palette: Palette) -> Line:
    line = [
        Segment(flush_right(_share(choice.share), 6) + " ", palette.strong if is_best else None),
        Segment(fit(bar(choice.share, BAR_WIDTH) if choice.share >= 0.01 else "", BAR_WIDTH + 1), palette.accent),
    ]
    for place, data in enumerate(choice.pieces):
        line += [Segment("|", palette.faint)] if place else []
        line.append(Segment(token_label(data), palette.strong if is_best else None))
    return line


def choice_lines(choices: Choices, width: int, palette: Palette) -> list[Line]:
    """A split's probability is the product of its pieces', which is spelled out where there is room."""
    lines = [_split_line(choice, place == 0, palette) for place, choice in enumerate(choices.best)]
    column = max(map(width_of, lines), default=0) + 2
    for line, choice in zip(lines, choices.best, strict=True):
        product = f"p = {_probability(sum(choice.scores))}"
        factors = [f"{product} = {' x '.join(map(_probability, choice.scores))}"] if len(choice.scores) > 1 else []
        if text := next((text for text in (*factors, product) if column + len(text) <= width), ""):
            line.append(Segment(" " * (column - width_of(line)) + text, palette.faint))
    return [[Segment(fit(_heading(choices), width))], *lines]
