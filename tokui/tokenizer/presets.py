"""The recipes that have names, as changes to the default one."""

from typing import Any

from tokui.core.messages import translatable
from tokui.tokenizer.definition import UNKNOWN

CHATML = ("<|endoftext|>", "<|im_start|>", "<|im_end|>")
NANOCHAT = (
    "<|bos|>",
    *(f"<|{part}_{edge}|>" for part in ("user", "assistant", "python", "output") for edge in ("start", "end")),
)
MINIMIND3_SPECIALS = (
    *CHATML,
    *(f"<|{part}_{edge}|>" for part in ("object_ref", "box", "quad", "vision") for edge in ("start", "end")),
    *("<|vision_pad|>", "<|image_pad|>", "<|video_pad|>", "<|audio_start|>", "<|audio_end|>", "<|audio_pad|>"),
    *("<tts_pad>", "<tts_text_bos>", "<tts_text_eod>", "<tts_text_bos_single>"),
)
MINIMIND3_ADDED = (
    *("<tool_call>", "</tool_call>", "<tool_response>", "</tool_response>", "<think>", "</think>"),
    *(f"<|buffer{number}|>" for number in range(1, 10)),
)
AS_BPE_TRAINER: dict[str, Any] = {"special_text": "keep", "min_frequency": 1}

PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "minimind": {"level": "byte", "split": "gpt2", **AS_BPE_TRAINER},
    "gpt4": {"level": "byte", "split": "gpt4"},
    "minimind3": {
        "level": "byte",
        "split": "gpt2",
        **AS_BPE_TRAINER,
        "specials": MINIMIND3_SPECIALS,
        "added_tokens": MINIMIND3_ADDED,
    },
    "nanochat": {
        "vocab_size": 32768,
        "level": "byte",
        "split": "gpt4",
        "digits": 2,
        "specials": NANOCHAT,
        "eos": "<|assistant_end|>",
    },
    "classroom": {"split": "whitespace", "specials": (UNKNOWN,), "unknown": "unk", "tie_break": "shortest"},
}
PRESET_HELP = {
    "default": translatable("Characters, with bytes for rare ones. Readable and lossless, but not for llama.cpp."),
    "minimind": translatable("Bytes and GPT-2's split: Hugging Face's BpeTrainer, merge for merge."),
    "gpt4": translatable("Bytes and GPT-4's split, with digits in threes."),
    "minimind3": translatable("As minimind, with MiniMind 3's 36 tokens for reasoning, tools and media."),
    "nanochat": translatable("Bytes, GPT-4's split with digits in twos, and nanochat's nine special tokens."),
    "classroom": translatable("The textbook: words end in </w>, and unknown characters are <unk>."),
}
