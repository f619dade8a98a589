"""llama.cpp reads no pattern from a file. It has its splits built in, and a name chooses one."""

from typing import NamedTuple

from tokui.tokenizer.pipeline import PATTERNS, Pipeline, byte_level, sequence, steps_of
from tokui.tokenizer.value import Tokenizer


class LlamaSplit(NamedTuple):
    name: str
    pipeline: Pipeline
    ignores_merges: bool = False
    """A piece that is a token is taken whole."""


_SINGLE_DIGITS = {"type": "Digits", "individual_digits": True}
_DIGITS_THEN_GPT2 = Pipeline(
    pre_tokenizer=sequence("pretokenizers", [_SINGLE_DIGITS, byte_level(use_regex=True)]),
    decoder=byte_level(use_regex=True),
)
LLAMA_SPLITS = {
    split.name: split
    for split in (
        LlamaSplit("gpt-2", Pipeline.over_bytes(PATTERNS["gpt2"])),
        LlamaSplit("dbrx", Pipeline.over_bytes(PATTERNS["gpt4"])),
        LlamaSplit("llama-bpe", Pipeline.over_bytes(PATTERNS["gpt4"]), ignores_merges=True),
        LlamaSplit("qwen2", Pipeline.over_bytes(PATTERNS["qwen2"])),
        LlamaSplit("smollm", _DIGITS_THEN_GPT2),
    )
}

_CONTRACTIONS = "'s|'t|'re|'ve|'m|'ll|'d"
# How tiktoken and others write the same patterns, in the order in which they are undone.
_SPELLINGS = {
    "'(?:[sdmt]|ll|ve|re)": _CONTRACTIONS,
    "'(?i:[sdmt]|ll|ve|re)": f"(?i:{_CONTRACTIONS})",
    r"|\s++$": "",  # It joins the spaces at the end of a text, which the check tries.
    r"|\s++\z": "",
    "?+": "?",
    "*+": "*",
    "++": "+",
    "{1,3}+": "{1,3}",
    "{1,1}": "",
    "{1}": "",
    r"|\s*[\r\n]|": r"|\s*[\r\n]+|",
}


def _respelled(pattern: str) -> str:
    for theirs, ours in _SPELLINGS.items():
        pattern = pattern.replace(theirs, ours)
    return pattern + "+" if pattern.endswith(r"|\s+(?!\S)|\s") else pattern


def _splits_alike(pipeline: Pipeline, built_in: Pipeline) -> bool:
    if built_in.pattern is None:
        steps = steps_of(pipeline.pre_tokenizer)
        after_digits = Pipeline(pre_tokenizer=sequence("pretokenizers", steps[1:]))
        return steps[:1] == [_SINGLE_DIGITS] and after_digits.pattern == PATTERNS["gpt2"]
    return _respelled(pipeline.pattern or "") == built_in.pattern


def llama_split_of(tokenizer: Tokenizer) -> LlamaSplit | None:
    alike = [split for split in LLAMA_SPLITS.values() if _splits_alike(tokenizer.pipeline, split.pipeline)]
    ignores_merges = bool(tokenizer.model_settings.get("ignore_merges"))
    return min(alike, key=lambda split: split.ignores_merges != ignores_merges, default=None)
