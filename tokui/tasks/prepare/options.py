"""The options of `prepare` say how the ids are ordered, split and written."""

from dataclasses import dataclass
from typing import Any

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr, translatable
from tokui.core.options import Choice, Fraction, OptionType, Switch, Whole, check_options, option

SHARD_TOKENS = 100_000_000
MOST_SHARD_TOKENS = 2**31 - 1  # A shard's header counts them in an int32.


class _ValFraction(Fraction):
    def checked(self, value: Any, flag: str) -> float:
        if not (isinstance(value, int | float) and self.least <= value < self.most):
            raise TokuiError(tr("{flag} must be from 0 to below 1, such as 0.1, not {value}.", flag=flag, value=value))
        return value


@dataclass(frozen=True, kw_only=True)
class PrepareOptions:
    val_fraction: float = option(0.1, _ValFraction(0, 1), translatable("The share to validate on (0.1)."))
    shuffle: bool = option(
        False, Switch(), translatable("Put the documents in a random order, and draw val at random.")
    )
    layout: str = option(
        "nanogpt",
        Choice("nanogpt", "megatron", "llmc", "huggingface"),
        translatable("The trainer that reads the files (nanogpt). huggingface has labels, for fine-tuning."),
    )
    max_length: int | None = option(
        None, Whole(least=2), translatable("The most tokens in a row of --layout huggingface.")
    )
    end_token: str | None = option(
        None, OptionType("TOKEN"), translatable("What follows a file or a text record. By default, the eos_token.")
    )
    special_text: str | None = option(
        None,
        Choice("text", "tokens"),
        translatable("What a special token's text in the corpus is. By default text, unless the records are rendered."),
    )
    shard_tokens: int | None = option(
        None, Whole(least=1), translatable("The tokens in each file of --layout llmc (100,000,000).")
    )

    @property
    def has_labels(self) -> bool:
        return self.layout == "huggingface"

    def __post_init__(self) -> None:
        check_options(self)
        if self.max_length is not None and not self.has_labels:
            raise TokuiError(tr("--max-length is for --layout huggingface. The other layouts have no rows."))
        if self.shard_tokens is not None and self.layout != "llmc":
            raise TokuiError(tr("--shard-tokens is for --layout llmc. The other layouts have no shards."))
        if (self.shard_tokens or 0) > MOST_SHARD_TOKENS:
            raise TokuiError(tr("--shard-tokens must be at most {most:,}.", most=MOST_SHARD_TOKENS))
