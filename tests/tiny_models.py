"""Tiny random models of `transformers`, each in a folder with a small tokenizer."""

from pathlib import Path

from support import sample_model

SIZE = 400
LAYERS = {"hidden_size": 16, "intermediate_size": SIZE, "num_hidden_layers": 2, "num_attention_heads": 2}
TINY = {
    "tied": ("llama", "bfloat16", SIZE, {"tie_word_embeddings": True}),
    "untied": ("llama", "float16", SIZE, {}),
    "sharded": ("llama", "bfloat16", SIZE, {}),
    "spare rows": ("qwen3", "bfloat16", SIZE + 64, {"num_key_value_heads": 2}),
    "too few spare rows": ("mistral", "float32", SIZE + 8, {"num_key_value_heads": 2}),
    "with a bias": ("phi", "bfloat16", SIZE, {}),
    "gpt2": ("gpt2", "float32", SIZE, {"n_positions": SIZE}),
    "neox": ("gpt_neox", "float16", SIZE, {}),
    "scaled and capped": ("gemma2", "bfloat16", SIZE, {"num_key_value_heads": 2, "head_dim": 8}),
}


def write_tiny_model(layout, folder="base", **changes):
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM

    tokenizer = sample_model("english.txt", "gpt4", vocab_size=SIZE)
    tokenizer.run()
    tokenizer.export(folder)
    kind, dtype, rows, options = TINY[layout]
    torch.manual_seed(0)
    config = AutoConfig.for_model(kind, vocab_size=rows, bos_token_id=1, eos_token_id=2, **LAYERS, **options | changes)
    model = AutoModelForCausalLM.from_config(config, dtype=getattr(torch, dtype))
    model.save_pretrained(folder, max_shard_size="30KB" if layout == "sharded" else "1GB")
    assert Path(folder, "model.safetensors.index.json").exists() == (layout == "sharded")
    return model
