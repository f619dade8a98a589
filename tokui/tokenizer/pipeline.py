"""A pipeline is the normalizer, pre-tokenizer, post-processor and decoder, as tokenizer.json states them."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import Any

from tokui.core.errors import without_panics
from tokui.tokenizer.spelling import METASPACE, Spelling

_REPEATED_GROUP = re.compile(r"\)[*+{]")

WORD_END = "</w>"
PATTERNS = {
    "words": r" ?[\p{L}\p{M}]+|\p{N}{1,3}|\s*[\r\n]|\s+(?= [\p{L}\p{M}])|\s+|\S",
    "gpt2": r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+",
    # Not cl100k's own text: Hugging Face reads its possessive {1,3}+ as any number of digits.
    "gpt4": r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+",
}
_DIGIT_RUN = re.compile(r"\\p\{N\}(?:\{1,([1-9]\d*)\}|\+)?(?=\|)")


WHITESPACE_SPLIT = {"type": "WhitespaceSplit"}

_ENDS = ("cls", "sep")  # Of BERT's and RoBERTa's.


def may_backtrack(text: str) -> bool:
    """Tell whether a pattern, or JSON with patterns in it, repeats a group. Then a few words may take it a second."""
    return _REPEATED_GROUP.search(text) is not None


def compile_problem(pattern: str) -> str | None:
    """Say why a pattern does not compile, in the regex engine's words."""
    from tokenizers import Regex

    try:
        Regex(pattern)
    except Exception as error:  # The library raises nothing narrower.
        return str(error)
    return None


def _covering(pattern: str) -> str:
    """Give a pattern whose matches are all the words. tiktoken drops other text, and cannot take an empty match."""
    return rf"(?>{pattern})(?!\G)|[\s\S](?:(?!{pattern})[\s\S])*"


Json = dict[str, Any]
PATTERNS["qwen2"] = PATTERNS["gpt4"].replace(r"\p{N}{1,3}", r"\p{N}")
PATTERNS["jieba"] = PATTERNS["words"]  # A dictionary cannot be saved in tokenizer.json.


def split_pattern(split: str, digits: int | None = None) -> str:
    """Give a split's pattern, with runs of at most so many digits."""
    if digits is None:
        return PATTERNS[split]
    run = r"\p{N}" if digits == 1 else rf"\p{{N}}{{1,{digits}}}"
    return _DIGIT_RUN.sub(lambda _: run, PATTERNS[split])


def named_split(pattern: str) -> tuple[str, int | None] | None:
    """Find what `split_pattern` makes this pattern from, if anything. No number means runs of any length."""
    if (run := _DIGIT_RUN.search(pattern)) is None:
        return None
    digits = None if run[0].endswith("+") else int(run[1] or 1)
    for split in PATTERNS:
        if pattern == _DIGIT_RUN.sub(lambda _: run[0], PATTERNS[split]):
            return split, digits
    return None


def split_step(regex: str) -> Json:
    return {"type": "Split", "pattern": {"Regex": regex}, "behavior": "Isolated", "invert": False}


def digits_step(longest: int) -> Json:
    """The step cuts within longer runs of digits, and nowhere else."""
    return {**split_step(rf"\p{{N}}{{{longest}}}(?=\p{{N}})"), "behavior": "MergedWithPrevious"}


def byte_level(use_regex: bool) -> Json:
    return {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": use_regex}


def replace_step(regex: str, content: str) -> Json:
    return {"type": "Replace", "pattern": {"Regex": regex}, "content": content}


# The model adds the rest of the mark to a word's last symbol, so that </w> is a token of its own.
MARK_WORD_ENDS = replace_step(r"(?<=\S)(?!\S)", WORD_END[0])


def sequence(key: str, steps: list[Json]) -> Json | None:
    return {"type": "Sequence", key: steps} if len(steps) > 1 else next(iter(steps), None)


def steps_of(part: Json | None) -> list[Json]:
    """Give the single steps of a normalizer, a pre-tokenizer or a decoder, in order."""
    if part is None:
        return []
    for key in ("normalizers", "pretokenizers", "decoders"):
        if key in part:
            return [step for nested in part[key] for step in steps_of(nested)]
    return [part]


@dataclass(frozen=True)
class Pipeline:
    normalizer: Json | None = None
    pre_tokenizer: Json | None = None
    post_processor: Json | None = None
    decoder: Json | None = None

    @classmethod
    def over_bytes(cls, pattern: str, normalizer: Json | None = None) -> "Pipeline":
        split = sequence("pretokenizers", [split_step(pattern), byte_level(use_regex=False)])
        return cls(normalizer, pre_tokenizer=split, decoder=byte_level(use_regex=True))

    def spelling(self, prefix: str = "") -> Spelling:
        steps = steps_of(self.pre_tokenizer) + steps_of(self.decoder)
        kinds = {step.get("type") for step in steps}
        metaspace = any(METASPACE in str(step.get("replacement") or step.get("pattern")) for step in steps)
        return Spelling("ByteLevel" in kinds, "ByteFallback" in kinds, metaspace, prefix)

    @cached_property
    def is_byte_level(self) -> bool:
        return self.spelling().byte_level

    @cached_property
    def may_keep_bytes(self) -> bool:
        """The bytes of its tokens join to the text that they came from, as a rule."""
        spelling = self.spelling()
        return (spelling.byte_level or spelling.byte_fallback) and not (spelling.metaspace or self.ends_words)

    @cached_property
    def may_backtrack(self) -> bool:
        return may_backtrack(json.dumps([self.normalizer, self.pre_tokenizer]))

    @cached_property
    def ends_words(self) -> bool:
        return MARK_WORD_ENDS in steps_of(self.normalizer)

    @property
    def normalizing_steps(self) -> list[Json]:
        """These steps change the text itself."""
        return [step for step in steps_of(self.normalizer) if step != MARK_WORD_ENDS]

    @property
    def pattern(self) -> str | None:
        """This regex cuts the words, where the split is no more than that. Text between matches is a word too."""
        steps = [step for step in steps_of(self.pre_tokenizer) if not _is_plain_byte_level(step, use_regex=False)]
        if len(steps) != 1:
            return None
        if _is_plain_byte_level(steps[0], use_regex=True):
            return PATTERNS["gpt2"]
        regex = steps[0].get("pattern", {}).get("Regex")
        return regex if steps[0] == split_step(regex) else None

    @property
    def covering_pattern(self) -> str | None:
        """This is `pattern`, written so that it matches all of any text."""
        pattern = self.pattern
        return pattern if pattern is None or named_split(pattern) else _covering(pattern)

    def normalizing(self) -> Callable[[str], str]:
        """The function goes by Hugging Face's Unicode tables, which differ from Python's. Word ends are not marked."""
        if not self.normalizing_steps:
            return str
        return without_panics()(_live("normalizer", sequence("normalizers", self.normalizing_steps)).normalize_str)

    def as_in_a_token(self, text: str) -> str:
        """Normalize text, but skip the steps that only prepare a whole text, such as putting a space before it."""
        steps = [step for step in self.normalizing_steps if step["type"] not in ("Prepend", "Replace", "Strip")]
        text = Pipeline(sequence("normalizers", steps)).normalizing()(text)
        return text.replace(METASPACE, " ") if self.spelling().metaspace else text

    @without_panics()
    def origins(self, text: str) -> list[tuple[int, int]]:
        """Give for each character of the normalized text the characters that it came from."""
        from tokenizers import PreTokenizedString, Regex

        marked = PreTokenizedString(text)
        marked.normalize(_live("normalizer", self.normalizer).normalize)
        marked.split(lambda _, whole: whole.split(Regex(r"[\s\S]"), "isolated"))
        return [place for _, place, _ in marked.get_splits("original", "char")]

    def splitting(self) -> Callable[[str], list[str]]:
        """The function turns normalized text into its words, spelled as the model gets them."""
        if self.pre_tokenizer is None:
            return lambda text: [text]
        split = without_panics()(_live("pre_tokenizer", self.pre_tokenizer).pre_tokenize_str)
        return lambda text: [word for word, _ in split(text)]

    @without_panics()
    def decode(self, spelled: list[str]) -> str:
        return _live("decoder", self.decoder).decode(spelled) if self.decoder else " ".join(spelled)


def _is_plain_byte_level(step: Json, use_regex: bool) -> bool:
    is_plain = step.get("type") == "ByteLevel" and not step.get("add_prefix_space")
    return is_plain and step.get("use_regex", True) == use_regex


def _live(name: str, part: Json | None) -> Any:
    """`tokenizers` reads a part from JSON only within a whole tokenizer."""
    from tokenizers import Tokenizer

    empty_model = {"type": "BPE", "vocab": {}, "merges": []}
    return getattr(Tokenizer.from_str(json.dumps({name: part, "model": empty_model})), name)


def tokens_in(processor: Json | None) -> list[str]:
    if processor is None:
        return []
    nested = [text for step in processor.get("processors", ()) for text in tokens_in(step)]
    listed = [text for entry in processor.get("special_tokens", {}).values() for text in entry["tokens"]]
    return [*nested, *listed, *(processor[end][0] for end in _ENDS if end in processor)]


def opening_of(processor: Json | None) -> list[int]:
    """Give the ids that a post-processor puts before a single text."""
    if processor is None:
        return []
    if "cls" in processor:
        return [processor["cls"][1]]
    before = takewhile(lambda item: "SpecialToken" in item, processor.get("single", ()))
    own = [token for item in before for token in processor["special_tokens"][item["SpecialToken"]["id"]]["ids"]]
    return own + [token for step in reversed(processor.get("processors", ())) for token in opening_of(step)]


def with_token_ids(processor: Json | None, ids: Mapping[str, int], successors: Mapping[str, str]) -> Json | None:
    """Replace each token of a post-processor by its successor, and give it its id in `ids` if it has one."""
    if processor is None:
        return None

    def token_for(text: str, token: int) -> tuple[str, int]:
        text = successors.get(text, text)
        return text, ids.get(text, token)

    def entry_for(entry: Json) -> Json:
        tokens = list(map(token_for, entry["tokens"], entry["ids"]))
        return {**entry, "ids": [token for _, token in tokens], "tokens": [text for text, _ in tokens]}

    changes: Json = {end: list(token_for(*processor[end])) for end in _ENDS if end in processor}
    if "processors" in processor:
        changes["processors"] = [with_token_ids(step, ids, successors) for step in processor["processors"]]
    if "special_tokens" in processor:
        changes["special_tokens"] = {key: entry_for(entry) for key, entry in processor["special_tokens"].items()}
    return {**processor, **changes}
