"""What the tokenizer classes of `transformers` take for granted, and so no file says."""

from typing import NamedTuple

from tokui.core.messages import tr
from tokui.tokenizer.pipeline import PATTERNS, Pipeline, steps_of
from tokui.tokenizer.value import Tokenizer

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

SPLITS = {
    "gpt2": Pipeline.over_bytes(PATTERNS["gpt2"]),
    "gpt4": Pipeline.over_bytes(PATTERNS["gpt4"]),
    "llama3": Pipeline.over_bytes(PATTERNS["gpt4"]),
    "qwen2": Pipeline.over_bytes(PATTERNS["qwen2"], normalizer={"type": "NFC"}),
}
"""What may follow a colon in a tokenizer's name."""


def family_of(class_name: str) -> str:
    return class_name.removesuffix("Fast").removesuffix("Tokenizer").lower()


def splits_as(pipeline: Pipeline, split: str) -> bool:
    return (pipeline.pattern, pipeline.normalizing_steps) == (SPLITS[split].pattern, SPLITS[split].normalizing_steps)


def class_notice(tokenizer: Tokenizer) -> str | None:
    """For these classes transformers 5 builds a pipeline of its own, whatever the files say."""
    family, pipeline = family_of(tokenizer.class_name or ""), tokenizer.pipeline
    if family == "llama":
        kinds = [step["type"] for step in steps_of(pipeline.normalizer) + steps_of(pipeline.pre_tokenizer)]
        differs = kinds != ["Metaspace"] and not pipeline.is_byte_level
    else:
        differs = family in ("gpt2", "qwen2") and not splits_as(pipeline, family)
    if not differs:
        return None
    return tr(
        "These are the ids that the files of {name} define. AutoTokenizer can give others, "
        "since it builds its own pipeline for the class {kind}.",
        name=tokenizer.name,
        kind=tokenizer.class_name,
    )
