"""What the tokenizer classes of `transformers` take for granted, and so no file says."""

from typing import NamedTuple

from tokui.tokenizer.pipeline import PATTERNS, Pipeline

_END = "<|endoftext|>"
_SENTENCE = {"bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>"}
_ROBERTA = {**_SENTENCE, "sep_token": "</s>", "cls_token": "<s>", "pad_token": "<pad>", "mask_token": "<mask>"}
_BERT = {f"{role}_token": f"[{role.upper()}]" for role in ("unk", "sep", "pad", "cls", "mask")}


class Family(NamedTuple):
    roles: dict[str, str]
    split: str | None = None
    """For vocab.json and merges.txt."""
    processor: str | None = None
    """The post-processor that puts `cls_token` and `sep_token` around a text."""


FAMILIES = {
    "gpt2": Family({"bos_token": _END, "eos_token": _END, "unk_token": _END}, "gpt2"),
    "qwen2": Family({"eos_token": _END, "unk_token": _END, "pad_token": _END}, "qwen2"),
    "roberta": Family(_ROBERTA, "gpt2", "RobertaProcessing"),
    "bart": Family(_ROBERTA, "gpt2", "RobertaProcessing"),
    "llama": Family(_SENTENCE),
    "bert": Family(_BERT, processor="BertProcessing"),
    "distilbert": Family(_BERT, processor="BertProcessing"),
    "electra": Family(_BERT, processor="BertProcessing"),
}
"""By the lower-case start of the class's name, which is also the `model_type`."""

CLASSES = {
    **dict.fromkeys(("gpt2", "gpt_neo", "gptj", "opt", "starcoder2"), "GPT2Tokenizer"),
    **dict.fromkeys(
        ("qwen2", "qwen2_moe", "qwen2_vl", "qwen2_5_vl", "qwen3", "qwen3_moe", "qwen3_vl"), "Qwen2Tokenizer"
    ),
    **dict.fromkeys(("gemma", "gemma2", "gemma3", "gemma3_text"), "GemmaTokenizer"),
    "gpt_neox": "GPTNeoXTokenizer",
    "bert": "BertTokenizer",
    "distilbert": "DistilBertTokenizer",
    "roberta": "RobertaTokenizer",
    "xlm-roberta": "XLMRobertaTokenizer",
    "t5": "T5Tokenizer",
    "whisper": "WhisperTokenizer",
}
"""The class that a `model_type` gets where tokenizer_config.json names none."""

SPLITS = {
    "gpt2": Pipeline.over_bytes(PATTERNS["gpt2"]),
    "gpt4": Pipeline.over_bytes(PATTERNS["gpt4"]),
    "llama3": Pipeline.over_bytes(PATTERNS["gpt4"]),
    "qwen2": Pipeline.over_bytes(PATTERNS["qwen2"], normalizer={"type": "NFC"}),
}
"""What may follow a colon in a tokenizer's name."""


def family_of(class_name: str) -> str:
    return class_name.removesuffix("Fast").removesuffix("Tokenizer").lower()
