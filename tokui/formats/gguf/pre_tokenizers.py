"""llama.cpp reads no pattern from a file. It has its splits built in, and a name chooses one.

The patterns say what llama.cpp does, also where that only comes near a model's own tokenizer.json. Where its releases
differ, they follow the later one.
"""

from typing import NamedTuple

from tokui.tokenizer.pipeline import PATTERNS, Json, Pipeline, byte_level, sequence, split_step, steps_of
from tokui.tokenizer.tokenizer import Tokenizer

_GPT2, _GPT4, _QWEN2, _DIGIT = PATTERNS["gpt2"], PATTERNS["gpt4"], PATTERNS["qwen2"], r"\p{N}"
_CONTRACTIONS = "'s|'t|'re|'ve|'m|'ll|'d"
_ENDING, _LEAD = f"(?i:{_CONTRACTIONS})", r"[^\r\n\p{L}\p{N}]?"
_SIGNS, _SPACES = r" ?[^\s\p{L}\p{N}]+", r"\s*[\r\n]+|\s+(?!\S)|\s+"
_THREE_DIGITS, _LINE_END = "[0-9][0-9][0-9]", r"[\r\n]"
_BLOOM = r" ?[^(\s|.,!?…。，、\x{964}\x{6D4}\x{60C})]+"
_HAN_AND_KANA = r"[\x{4E00}-\x{9FA5}\x{3040}-\x{30FF}]+"
_ASIAN = r"[\x{800}-\x{9FA5}\x{AC00}-\x{D7FF}&&\S]+"
_DEEPSEEK_WORDS = r"[!-/:-@\[-`{-~][A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+| ?[\p{P}\p{S}]+[\r\n]*|" + _SPACES
_DEEPSEEK_LETTERS = (  # These are the letters that have a case, in some blocks.
    r"\s?[\p{Lu}\p{Ll}\p{Lt}&&[A-\x{556}\x{10A0}-\x{10C5}\x{13A0}-\x{13FD}\x{1C90}-\x{2184}\x{2C00}-\x{2CF3}"
    r"\x{A640}-\x{A78E}\x{AB70}-\x{104FB}\x{10C80}-\x{10CF2}\x{118A0}-\x{118DF}\x{1E900}-\x{1E943}]]+"
)
_HAN = r"\x{3400}-\x{4DBF}\x{4E00}-\x{9FFF}\x{F900}-\x{FAFF}\x{20000}-\x{2A6DF}\x{2A700}-\x{2EBEF}\x{2F800}-\x{2FA1F}"
_KIMI = rf"[{_HAN}]+|{_LEAD}[\p{{L}}&&[^{_HAN}]]+{_ENDING}?|\p{{N}}{{1,3}}|{_SIGNS}[\r\n]*|{_SPACES}"


def _by_case(ending: str, digits: str) -> str:
    """Give the split of GPT-4o or of Tekken. llama.cpp knows the case only of ASCII letters."""
    upper, lower = r"[\p{L}\p{M}&&[^a-z]]", r"[\p{L}\p{M}&&[^A-Z]]"
    words = f"{_LEAD}{upper}*{lower}+{ending}|{_LEAD}{upper}+{lower}*{ending}"
    return rf"{words}|{digits}|{_SIGNS}[\r\n/]*|{_SPACES}"


_GPT4O = _by_case(f"{_ENDING}?", r"\p{N}{1,3}")
_ANY_CASE = rf"{_LEAD}[\p{{L}}\p{{M}}]+{_ENDING}?|\p{{N}}{{1,3}}|{_SIGNS}[\r\n/]*|{_SPACES}"
_THOUSANDS = r"\p{N}{1,3}(?=(?:\p{N}{3})*(?!\p{N}))"
_UP_TO_THOUSANDS = rf"\P{{N}}+(?:{_THOUSANDS})?|{_THOUSANDS}"  # llama.cpp cuts after each group, and not before.
_SINGLE_DIGITS = {"type": "Digits", "individual_digits": True}


class LlamaSplit(NamedTuple):
    names: tuple[str, ...]
    """tokui writes the first."""
    patterns: tuple[str, ...]
    """Each pattern cuts the words that the one before it left."""
    ignores_merges: bool = False
    """A word that is a token is taken whole."""
    adds_bos: bool = False
    """This holds unless the file says otherwise."""

    @property
    def name(self) -> str:
        return self.names[0]

    @property
    def pipeline(self) -> Pipeline:
        """State the split as such a model's tokenizer.json does, so that `diff` finds the two alike."""
        steps = [_SINGLE_DIGITS if pattern == _DIGIT else split_step(pattern) for pattern in self.patterns]
        ends_as_gpt2 = self.patterns[-1] == _GPT2
        steps = [*(steps[:-1] if ends_as_gpt2 else steps), byte_level(use_regex=ends_as_gpt2)]
        return Pipeline(pre_tokenizer=sequence("pretokenizers", steps), decoder=byte_level(use_regex=True))


SPLITS = (
    LlamaSplit(
        (
            *("gpt-2", "phi-2", "mpt", "olmo", "jais", "trillion", "granite-docling", "exaone4", "gigachat"),
            *("mellum", "a.x-4.0", "modern-bert", "roberta-bpe", "jina-es", "jina-de", "jina-v1-en"),
            *("jina-v2-es", "jina-v2-de", "jina-v2-code"),
        ),
        (_GPT2,),
    ),
    LlamaSplit(("dbrx", "smaug-bpe", "chatglm-bpe"), (_GPT4,)),
    LlamaSplit(
        ("llama-bpe", "llama3", "llama-v3", "falcon3", "falcon-h1", "midm-2.0", "lfm2", "jina-v5-nano"),
        (_GPT4,),
        ignores_merges=True,
        adds_bos=True,
    ),
    LlamaSplit(
        (
            *("qwen2", "deepseek-r1-qwen", "stablelm2", "megrez", "kormo", "f2llmv2", "hunyuan"),
            *("solar-open", "grok-2", "bailingmoe", "bailingmoe2", "llada-moe"),
        ),
        (_QWEN2,),
    ),
    LlamaSplit(
        ("qwen35",), (rf"{_ENDING}|{_LEAD}[\p{{L}}\p{{M}}]+|\p{{N}}| ?[^\s\p{{L}}\p{{M}}\p{{N}}]+[\r\n]*|{_SPACES}",)
    ),
    LlamaSplit(
        ("smollm", "starcoder", "refact", "command-r", "codeshell", "exaone", "minerva-7b", "mellum2"), (_DIGIT, _GPT2)
    ),
    LlamaSplit(("gpt-4o", "llama4", "kanana2", "minimax-m2"), (_GPT4O,)),
    LlamaSplit(("tekken", "pixtral"), (_by_case("", _DIGIT),), ignores_merges=True, adds_bos=True),
    LlamaSplit(("deepseek-v3", "hunyuan-dense", "joyai-llm"), (r"\p{N}{1,3}", _HAN_AND_KANA, _DEEPSEEK_WORDS)),
    LlamaSplit(("deepseek-coder",), (_LINE_END, r"\s?\p{L}+", r"\s?\p{P}+", _ASIAN, _DIGIT)),
    LlamaSplit(
        ("deepseek-llm",),
        (_LINE_END, _DEEPSEEK_LETTERS, r"\s?[!-/:-~！-／：-～‘-‟、。]+", r"(?<!\s)\s+\z", _ASIAN, r"\p{N}+"),
    ),
    LlamaSplit(("kimi-k2",), (_KIMI,)),
    LlamaSplit(("seed-coder",), (rf"{_ENDING}|{_LEAD}\p{{L}}+|\p{{N}}|{_SIGNS}|{_SPACES}",)),
    LlamaSplit(
        ("exaone-moe",),
        (rf"{_ENDING}|{_LEAD}\p{{L}}\p{{M}}*(?: ?\p{{L}}\p{{M}}*)*|\p{{N}}|{_SIGNS}[\r\n/]?|{_SPACES}",),
    ),
    LlamaSplit(("glm4", "glm5"), (_GPT4,), ignores_merges=True),
    LlamaSplit(("minicpm5",), (r"\p{N}{1,3}", _GPT4), ignores_merges=True),
    LlamaSplit(("laguna",), (r"\n+", _QWEN2)),
    LlamaSplit(("tiny_aya", "cohere2moe"), (_UP_TO_THOUSANDS, _ANY_CASE)),
    LlamaSplit(("falcon",), (r"[\p{P}$+<=>^~|`]+", _GPT2, _THREE_DIGITS)),
    LlamaSplit(("bloom", "poro-chat", "gpt3-finnish"), (_BLOOM,)),
    LlamaSplit(("viking",), (_BLOOM, _DIGIT)),
    LlamaSplit(("chameleon",), (r"[\t\n]|    |  ", _DIGIT, r"[\p{P}!-/:-@\[-`{-~]", _GPT2), adds_bos=True),
    LlamaSplit(("default",), (r"[\p{P}$+<=>^~|]+", _GPT2, r"\p{N}+", _THREE_DIGITS)),
)
LLAMA_SPLITS = {name: split for split in SPLITS for name in split.names}

# tiktoken and others write the same patterns in these ways, which are undone in this order.
_SPELLINGS = {
    "'(?:[sdmt]|ll|ve|re)": _CONTRACTIONS,
    "'(?i:[sdmt]|ll|ve|re)": _ENDING,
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


def _pattern_of(step: Json) -> str:
    """Give "" for a step that is more than a pattern."""
    return _DIGIT if step == _SINGLE_DIGITS else _respelled(Pipeline(pre_tokenizer=step).pattern or "")


def _only_spells_bytes(step: Json) -> bool:
    return step.get("type") == "ByteLevel" and not (step.get("use_regex", True) or step.get("add_prefix_space"))


def llama_split_of(tokenizer: Tokenizer) -> LlamaSplit | None:
    steps = steps_of(tokenizer.pipeline.pre_tokenizer)
    patterns = tuple(_pattern_of(step) for step in steps if not _only_spells_bytes(step))
    alike = [split for split in SPLITS if split.patterns == patterns]
    ignores_merges = bool(tokenizer.model_settings.get("ignore_merges"))
    return min(alike, key=lambda split: split.ignores_merges != ignores_merges, default=None)
