"""The files that `transformers` and `tokenizers` load."""

import json
from pathlib import Path
from typing import Any

from tokui.bpe.pipeline import Json
from tokui.bpe.spec import added_tokens
from tokui.recipe import CHATML, UNKNOWN, Recipe

CHAT_TEMPLATE = (
    "{% if messages[0]['role'] != 'system' %}"
    "{{ '<|im_start|>system\\nYou are a helpful assistant<|im_end|>\\n' }}"
    "{% endif %}"
    "{% for message in messages %}"
    "{{ '<|im_start|>' + message['role'] + '\\n' + message['content'] + '<|im_end|>\\n' }}"
    "{% endfor %}"
    "{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif %}"
)
# For each role, the usual names in order of preference. Naming a token that the vocabulary lacks would add an id.
_ROLES = {
    "bos_token": ("<|im_start|>", "<s>", "<bos>", "<|bos|>", "[BOS]", "[CLS]"),
    "eos_token": ("<|im_end|>", "</s>", "<eos>", "<|eos|>", "[EOS]", "[SEP]", "<|endoftext|>"),
    "pad_token": ("<pad>", "<|pad|>", "[PAD]", "<|endoftext|>"),
    "unk_token": (UNKNOWN, "[UNK]", "<|endoftext|>"),
}


def write_json(path: Path, value: Any, indent: int | None = 2) -> None:
    path.write_text(json.dumps(value, ensure_ascii=False, indent=indent) + "\n", "utf-8", newline="\n")


def tokenizer_config(recipe: Recipe) -> Json:
    roles = {role: next((name for name in names if name in recipe.specials), None) for role, names in _ROLES.items()}
    config = {
        "tokenizer_class": "PreTrainedTokenizerFast",  # The one name that both transformers 4 and 5 accept.
        **{role: name for role, name in roles.items() if name},
        "add_bos_token": False,
        "add_eos_token": False,
        "add_prefix_space": False,
        "clean_up_tokenization_spaces": False,
        "spaces_between_special_tokens": False,
        "legacy": True,
        "model_max_length": 32768,
        "model_input_names": ["input_ids", "attention_mask"],
        "additional_special_tokens": [],
        "sp_model_kwargs": {},
        "added_tokens_decoder": {str(token.pop("id")): token for token in added_tokens(recipe)},
    }
    return {**config, "chat_template": CHAT_TEMPLATE} if set(CHATML[1:]) <= set(recipe.specials) else config


def has_merge_list(recipe: Recipe) -> bool:
    """merges.txt separates tokens by spaces, which only byte-level tokens never hold."""
    return recipe.level == "byte"


def write_huggingface(folder: Path, spec: Json, recipe: Recipe) -> None:
    write_json(folder / "tokenizer.json", spec)
    write_json(folder / "tokenizer_config.json", tokenizer_config(recipe))
    if has_merge_list(recipe):
        write_json(folder / "vocab.json", spec["model"]["vocab"], indent=None)
        lines = ["#version: 0.2", *map(" ".join, spec["model"]["merges"]), ""]
        (folder / "merges.txt").write_text("\n".join(lines), "utf-8", newline="\n")
