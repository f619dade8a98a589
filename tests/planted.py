"""A small sound model's folder, and the faults that can be planted in it."""

import json
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file
from support import sample_model

from tokui.formats.load import open_tokenizer

SIZE, WIDTH = 420, 64
INPUT, OUTPUT = "model.embed_tokens.weight", "lm_head.weight"
TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
IDS = {"bos_token_id": 1, "eos_token_id": 2, "pad_token_id": 0}


def edit(path, change=None, **keys):
    value = json.loads(Path(path).read_bytes()) | keys
    if change:
        change(value)
    Path(path).write_text(json.dumps(value), "utf-8")


def unused_ids(tokenizer):
    never = {bytes([byte]) for byte in (0xC0, 0xC1, *range(0xF5, 0x100))}
    return [token for token in range(tokenizer.vocab_size) if tokenizer.token_bytes(token) in never]


def untrain(folder, tokens, tensor=INPUT, shrinks=False, spread=0.01):
    """Training pushes all unused rows the same way, and weight decay shrinks them."""
    tensors = load_file(folder / "model.safetensors")
    noise = np.random.default_rng(1).normal(size=(len(tokens), WIDTH)) * spread
    tensors[tensor][tokens] = noise if shrinks else 1 + noise
    save_file(tensors, folder / "model.safetensors")


def write_sound_model(folder):
    model = sample_model("english.txt", "gpt4", vocab_size=SIZE, reserve=2)
    model.run()
    model.export(folder)
    for path in folder.iterdir():
        if path.name not in ("tokenizer.json", "tokenizer_config.json"):
            path.unlink()
    edit(folder / "tokenizer_config.json", chat_template=TEMPLATE)
    config = {"model_type": "llama", "vocab_size": SIZE, "tie_word_embeddings": True}
    (folder / "config.json").write_text(json.dumps(config | IDS))
    (folder / "generation_config.json").write_text(json.dumps(IDS))
    rows = np.random.default_rng(0).normal(size=(SIZE, WIDTH)).astype(np.float32)
    save_file({INPUT: rows}, folder / "model.safetensors")
    untrain(folder, unused_ids(open_tokenizer(str(folder))))
