"""A finding is one fault with its evidence and its cure. A subject is all that the checks look at."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum, auto
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from tokui.core.errors import TokuiError
from tokui.core.i18n import listed, tr, translatable
from tokui.core.options import flag_words
from tokui.core.shell import command_line
from tokui.core.signature import RUN_FILE, fingerprints_in, is_unchanged
from tokui.core.text import token_label
from tokui.formats.config import GENERATION, MODEL_CONFIG, language_config, stated_rows
from tokui.formats.gguf.reader import END_TOKENS, is_from_gguf
from tokui.formats.load import is_hub_id
from tokui.formats.weights.model import can_be_rewritten
from tokui.tokenizer.config_ids import ids_in
from tokui.tokenizer.pipeline import Json
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.tokenizer import Tokenizer

if TYPE_CHECKING:
    from tokui.analysis.under_trained import RowScores
    from tokui.formats.weights.rows import TokenRows

NAMED_TOKENS = 5


class Severity(StrEnum):
    ERROR = auto()
    """Training or generation will go wrong."""
    WARNING = auto()
    """It goes wrong with some common code or text. Sound models have these too."""
    NOTE = auto()

    @property
    def label(self) -> str:
        return tr(_LABELS[self])


_LABELS = {
    Severity.ERROR: translatable("error"),
    Severity.WARNING: translatable("warning"),
    Severity.NOTE: translatable("note"),
}


class Code(StrEnum):
    """Programs rely on these values."""

    ID_MOVED = auto()
    IDS_DISAGREE = auto()
    IDS_PAST_ROWS = auto()
    ROWS_DISAGREE = auto()
    PAD_IS_END = auto()
    TEMPLATE_FAILS = auto()
    TEMPLATE_LACKS_END = auto()
    END_NOT_STOPPED = auto()
    DOUBLE_BOS = auto()
    MARKER_SPLIT = auto()
    AUTO_TOKENIZER_DIFFERS = auto()
    TEXT_LOST = auto()
    TEXT_UNKNOWN = auto()
    TEXT_CHANGED = auto()
    UNREACHABLE = auto()
    ROWS_BROKEN = auto()
    UNDER_TRAINED = auto()
    UNDER_TRAINED_IN_TEMPLATE = auto()
    UNDER_TRAINED_IN_CORPUS = auto()


class Finding(NamedTuple):
    code: Code
    severity: Severity
    message: str
    evidence: str
    cure: str
    ids: tuple[int, ...] = ()
    command: tuple[str, ...] = ()
    """These are the words of a command that carries the cure out, if there is one."""

    @property
    def command_line(self) -> str | None:
        return command_line(self.command) if self.command else None

    def as_json(self) -> dict[str, Any]:
        return self._asdict() | {"command": self.command_line}


class Stops(NamedTuple):
    """Generation stops at these ids, as this file says."""

    file: str
    ids: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Subject:
    tokenizer: Tokenizer
    generation: Json
    weights: "TokenRows | None" = None
    scores: "RowScores | None" = None

    @property
    def rows(self) -> int | None:
        return self.weights.input.rows if self.weights else stated_rows(self.tokenizer.model_config)

    @cached_property
    def stops(self) -> Stops | None:
        """`transformers` reads config.json for this only where there is no generation_config.json."""
        if is_from_gguf(self.tokenizer):
            ends = map(self.tokenizer.id_of, dict.fromkeys([self.tokenizer.end_token or "", *END_TOKENS]))
            return Stops(self.tokenizer.files[0].name, tuple(token for token in ends if token is not None))
        if self.generation:
            return Stops(GENERATION, tuple(ids_in(self.generation.get("eos_token_id"))))
        config = self.tokenizer.model_config
        for own in (config, language_config(config)):
            if ids := tuple(ids_in(own.get("eos_token_id"))):
                return Stops(MODEL_CONFIG, ids)
        return None

    @cached_property
    def recipe(self) -> Recipe | None:
        """tokui made the tokenizer from this, and nobody has edited its files since."""
        files = self.tokenizer.files
        with suppress(TokuiError, OSError):
            written = fingerprints_in(files[0].parent / RUN_FILE) if files else None
            if written and all(is_unchanged(path, written) for path in files):
                from tokui.runs.run_file import read_recipe

                return read_recipe(files[0].parent)
        return None

    def role_id(self, role: str) -> int | None:
        return self.tokenizer.id_of(self.tokenizer.roles[role]) if role in self.tokenizer.roles else None

    def named(self, token: int) -> str:
        """Name a token with its id."""
        if token not in self.tokenizer.vocabulary:
            return tr("{id} (no token)", id=token)
        return f"{token_label(self.tokenizer.vocabulary.marked(token), limit=32) or '∅'} ({token})"

    def first_named(self, tokens: Sequence[int]) -> str:
        first = listed(map(self.named, tokens[:NAMED_TOKENS]))
        others = len(tokens) - NAMED_TOKENS
        return tr("{first} and {others} more", first=first, others=f"{others:,}") if others > 0 else first

    @property
    def can_write_model(self) -> bool:
        return self.weights is not None and can_be_rewritten(self.tokenizer.model_config)

    def mending(self, flags: Iterable[tuple[str, str]]) -> tuple[str, ...]:
        """Give the `extend` command with these flags and values, or nothing where it would not cure this model."""
        from tokui.formats.bases import check_can_grow

        tokenizer, flags = self.tokenizer, list(flags)
        needs_rows = any((token := tokenizer.id_of(text)) is None or token >= (self.rows or 0) for _, text in flags)
        try:
            check_can_grow(tokenizer)
        except TokuiError:
            return ()
        if not tokenizer.files or is_from_gguf(tokenizer):
            return ()
        if self.weights and needs_rows and not self.can_write_model:
            return ()
        folder = (
            tokenizer.name.partition("/")[2] if is_hub_id(tokenizer.name) else tokenizer.files[0].absolute().parent.name
        )
        words = [word for flag, text in (("--base", tokenizer.name), *flags) for word in flag_words(flag, text)]
        model = ["--with-model"] if self.can_write_model else []
        return ("tokui", "extend", *words, *model, "-o", f"{folder.lstrip('-')}-mended")
