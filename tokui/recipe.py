"""How text becomes symbols, and when training stops."""

from dataclasses import dataclass, replace
from typing import Any

from tokui.errors import TokuiError

CHATML = ("<|endoftext|>", "<|im_start|>", "<|im_end|>")
UNKNOWN = "<unk>"
WORD_END = "</w>"
MAX_VOCAB_SIZE = 1_000_000

ALGORITHMS = ("bpe", "wordpiece", "unigram")
CHOICES = {
    "level": ("char", "byte"),
    "split": ("words", "gpt2", "gpt4", "whitespace", "jieba"),
    "normalize": ("none", "nfc", "nfd", "nfkc", "nfkd"),
    "tie_break": ("ids", "shortest"),
    "unknown": ("bytes", "unk"),
    "special_text": ("cut", "keep"),
}
MINIMUMS = {"vocab_size": 1, "merges": 0, "min_frequency": 1, "max_token_length": 1, "alphabet_size": 0}
LIMITS = ("vocab_size", "merges", "min_frequency")
OPTIONAL = ("merges", "max_token_length", "alphabet_size")
HELP = {
    "vocab_size": "Stop when the vocabulary has this many tokens.",
    "level": "Start from the corpus's characters, or from the 256 bytes.",
    "split": "Cut text into pieces first; no token crosses a cut.",
    "merges": "Stop after this many merges.",
    "min_frequency": "Stop when the best pair occurs fewer times than this.",
    "tie_break": "Among equal counts, take the lowest ids or the shortest result.",
    "normalize": "Unicode normalisation before all else. It is lossy.",
    "max_token_length": "Make no token of more characters (or bytes) than this.",
    "alphabet_size": "Characters that get an id; by default up to half of the free ids.",
    "unknown": "A character outside the alphabet becomes its bytes, or <unk>.",
    "specials": "Tokens that are never split or learned. They take the first ids.",
    "special_text": "Cut special tokens out of the corpus, or keep them as plain text.",
}
PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "minimind": {"level": "byte", "split": "gpt2", "special_text": "keep", "min_frequency": 1},
    "gpt4": {"level": "byte", "split": "gpt4"},
    "classroom": {"split": "whitespace", "specials": (UNKNOWN,), "unknown": "unk", "tie_break": "shortest"},
}
PRESET_HELP = {
    "default": "Characters, with bytes for rare ones. Easy to read, and lossless.",
    "minimind": "Bytes and GPT-2's split: Hugging Face's BpeTrainer, merge for merge.",
    "gpt4": "Bytes and GPT-4's split, with digits in threes.",
    "classroom": "The textbook: words end in </w>, and unknown characters are <unk>.",
}


def flag(option: str) -> str:
    return "--special" if option == "specials" else "--" + option.replace("_", "-")


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The options of a training run. `HELP` says what each one does."""

    vocab_size: int = 6400
    level: str = "char"
    split: str = "words"
    merges: int | None = None
    min_frequency: int = 2
    tie_break: str = "ids"
    normalize: str = "none"
    max_token_length: int | None = None
    alphabet_size: int | None = None
    unknown: str = "bytes"
    specials: tuple[str, ...] = CHATML
    special_text: str = "cut"

    @classmethod
    def preset(cls, name: str = "default", **changes: Any) -> "Recipe":
        if name not in PRESETS:
            raise TokuiError(f"There is no preset {name!r}. Choose from {', '.join(PRESETS)}.")
        return cls(**{**PRESETS[name], **changes})

    def but(self, **changes: Any) -> "Recipe":
        return replace(self, **changes)

    def __post_init__(self) -> None:
        for option, choices in CHOICES.items():
            if getattr(self, option) not in choices:
                raise TokuiError(f"{flag(option)} must be one of {', '.join(choices)}, not {getattr(self, option)!r}.")
        for option, least in MINIMUMS.items():
            value = getattr(self, option)
            if not (value is None and option in OPTIONAL) and (type(value) is not int or value < least):
                least = self.reserved_ids if option == "vocab_size" else least
                raise TokuiError(f"{flag(option)} must be a whole number of at least {least}, not {value!r}.")
        self._settle_specials()
        least = self.reserved_ids + (self.alphabet_size or 0 if self.level == "char" else 0)
        if self.vocab_size < least:
            raise TokuiError(
                f"--vocab-size {self.vocab_size} is too small: this recipe needs at least {least} tokens "
                "before its first merge."
            )
        if self.vocab_size > MAX_VOCAB_SIZE:
            raise TokuiError(f"--vocab-size {self.vocab_size} is over the limit of {MAX_VOCAB_SIZE:,}.")

    def _settle_specials(self) -> None:
        if isinstance(self.specials, str) or not all(isinstance(special, str) for special in self.specials):
            raise TokuiError("specials must be a list of strings.")
        needed = (UNKNOWN,) if self.uses_unk and UNKNOWN not in self.specials else ()
        object.__setattr__(self, "specials", tuple(dict.fromkeys((*needed, *self.specials))))
        for special in self.specials:
            if not special or any("\ud800" <= character <= "\udfff" for character in special):
                raise TokuiError(f"--special {special!r} is not text. Give a name such as '<|pad|>'.")

    @property
    def uses_unk(self) -> bool:
        return self.level == "char" and self.unknown == "unk"

    @property
    def ends_words(self) -> bool:
        return self.split == "whitespace"

    @property
    def reserved_ids(self) -> int:
        """The tokens that exist whatever the corpus is."""
        return len(self.specials) + (0 if self.uses_unk else 256) + self.ends_words

    @property
    def nearest_preset(self) -> str:
        return min(PRESETS, key=lambda name: len(self.changes_from(name)))

    def changes_from(self, preset: str) -> dict[str, Any]:
        base = vars(Recipe.preset(preset))
        return {option: value for option, value in vars(self).items() if value != base[option]}

    def same_but_for_limits(self, other: "Recipe") -> bool:
        """Whether both make the same merges from the same alphabet, and differ only in where they stop."""
        return all(value == getattr(other, option) for option, value in vars(self).items() if option not in LIMITS)
