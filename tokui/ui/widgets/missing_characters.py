"""Say which characters of the typed text are not what they seem, and which the vocabulary lacks, and why."""

from collections.abc import Iterator, Sequence

from tokui.core.i18n import tr, translatable
from tokui.core.progress import Monitor
from tokui.core.text import token_label
from tokui.corpus.spool import END, Spool
from tokui.tasks.compare import Fitted
from tokui.tokenizer.pipeline import Pipeline
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.training.trainer import Snapshot
from tokui.ui.state.requests import Lookup
from tokui.ui.widgets.line_panes import LinePane
from tokui.ui.widgets.lines import Line, paragraph

_NAMED = 3
SOUGHT = 20
MOST_LINES = 3
# Each cause has a remark for text that fell into bytes, and one for text that became the unknown token.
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


class CauseLookup(Lookup[dict[str, str]]):
    """Find out for each character whether the corpus lacks it, or it is too rare."""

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


class MissingCharacters(LinePane):
    """It takes no room while there is nothing to say."""

    _remarks: tuple[str, ...] = ()

    def _run_of(self, tokenizer: Tokenizer) -> Snapshot | None:
        """Return the run that chose the tokenizer's alphabet, at whatever step."""
        if isinstance(tokenizer, Fitted):
            return tokenizer.run
        run = self.scene.run
        is_same = run and (run.tokenizer.start or run.tokenizer) is (tokenizer.start or tokenizer)
        return run if is_same and not tokenizer.base else None

    def _causes(self, tokenizer: Tokenizer, missing: tuple[str, ...]) -> dict[str, str]:
        run = self._run_of(tokenizer)
        if run is None:  # Many tokenizers spell every newline as a byte, which is no loss.
            return {text: "absent" for text in missing if text.strip()}
        if run.start_counts.ranked_characters <= len(run.alphabet):
            return dict.fromkeys(missing, "unseen")
        known: dict[str, str] = {}
        if run.corpus:
            self.send(CauseLookup(run.corpus.spool, tokenizer.pipeline, missing))
            known = self.scene.latest(CauseLookup) or {}
        return {text: known.get(text, "absent") for text in missing}

    def _say(self) -> Iterator[str]:
        found = self.scene.tokenized
        if suspects := list(dict.fromkeys(found.suspects.values())):
            more = " " + tr("({count} more)", count=len(suspects) - 1) if len(suspects) > 1 else ""
            yield f"! {suspects[0].description}{more}"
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
