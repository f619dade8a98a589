"""A model that was grown or shrunk loads in `transformers`, and gives its old logits for the old ids."""

import json
from pathlib import Path

import pytest
from bases import SMOL, chinese_documents
from support import SAMPLES, write_jsonl
from tiny_models import LAYERS, SIZE, TINY, write_tiny_model

from tokui.formats.load import open_tokenizer

pytestmark = pytest.mark.torch
ENGLISH = (SAMPLES / "english.txt").read_text("utf-8")[:400]


def loaded(name, **options):
    from transformers import AutoModelForCausalLM

    model, report = AutoModelForCausalLM.from_pretrained(name, output_loading_info=True, **options)
    assert not any(report.values()), report
    return model.eval()


def logits(name, ids):
    import torch

    with torch.no_grad():
        return loaded(name, dtype=torch.float32)(torch.tensor([ids])).logits[0]


def assert_same_logits(base, folder, old_ids):
    import torch
    from transformers import AutoTokenizer

    ids = AutoTokenizer.from_pretrained(folder).encode(ENGLISH, add_special_tokens=False)
    assert ids == open_tokenizer(folder).encode(ENGLISH)
    before, after = logits(base, [old_ids[token] for token in ids]), logits(folder, ids)
    torch.testing.assert_close(after[:, : len(old_ids)], before[:, old_ids], atol=1e-4, rtol=1e-5)
    return ids


def test_smollm2_grown(cli, published, tmp_path):
    old, corpus = published(SMOL), write_jsonl(tmp_path / "zh.jsonl", chinese_documents(0, 100))
    done = cli("extend", corpus, "--base", SMOL, "--add", 1000, "--script", "han", "--with-model", "-o", "out")
    assert done.returncode == 0, done.stderr
    assert assert_same_logits(SMOL, "out", list(range(old.vocab_size))) == old.encode(ENGLISH)
    assert logits("out", open_tokenizer("out").encode("深度学习的方法")).isfinite().all()


def test_smollm2_shrunk(cli, published):
    published(SMOL)
    done = cli("shrink", "samples/english.txt", "--base", SMOL, "--vocab-size", 16000, "--with-model", "-o", "out")
    assert done.returncode == 0, done.stderr
    assert_same_logits(SMOL, "out", json.loads(Path("out/id_map.json").read_bytes()))


@pytest.mark.parametrize("layout", TINY)
def test_a_tiny_random_model(cli, layout):
    import torch

    model, (_, _, rows, _) = write_tiny_model(layout), TINY[layout]
    cli(
        "extend", "samples/chinese.txt", "--base", "base", "--add", 40, "--script", "han", "--with-model", "-o", "grown"
    )
    assert_same_logits("base", "grown", list(range(SIZE)))
    base, extended, grown = open_tokenizer("base"), open_tokenizer("grown"), loaded("grown")
    for side in ("get_input_embeddings", "get_output_embeddings"):
        old, new = getattr(model, side)().weight, getattr(grown, side)().weight
        assert (len(new), new.dtype) == (max(rows, SIZE + 40), old.dtype)
        for token in range(SIZE, SIZE + 40):
            parts = base.bare_model.encode(extended.vocabulary.spelled(token)).ids
            assert torch.equal(new[token], old[parts].double().mean(0).float().to(old.dtype))

    cli("shrink", "samples/python.txt", "--base", "base", "--vocab-size", 300, "--with-model", "-o", "shrunk")
    assert_same_logits("base", "shrunk", json.loads(Path("shrunk/id_map.json").read_bytes()))


TEXT = {**LAYERS, "num_key_value_heads": 2, "bos_token_id": 1, "eos_token_id": 2, "pad_token_id": 0}
TOWER = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
PICTURES = {**TOWER, "image_size": 8, "patch_size": 4}
MULTIMODAL = {
    "llava": ("image_token_index", {"model_type": "llama"}, {"vision_config": PICTURES}),
    "gemma3": ("image_token_index", {"head_dim": 8}, {"vision_config": PICTURES, "mm_tokens_per_image": 4}),
    "qwen2_5_vl": (
        "image_token_id",
        {"rope_scaling": {"type": "mrope", "mrope_section": [1, 1, 2]}},
        {
            "vision_config": {
                "depth": 1,
                "hidden_size": 16,
                "intermediate_size": 16,
                "num_heads": 2,
                "out_hidden_size": 16,
            }
        },
    ),
}


@pytest.mark.parametrize("has_outer_size", [False, True])
@pytest.mark.parametrize("kind", MULTIMODAL)
def test_x6_a_model_with_a_nested_config(cli, kind, has_outer_size):
    import torch
    from transformers import AutoConfig, AutoModelForImageTextToText

    def opened(folder):
        model, report = AutoModelForImageTextToText.from_pretrained(folder, output_loading_info=True)
        assert not any(report.values()), report
        return model.eval()

    key, text, outer = MULTIMODAL[kind]
    cli("train", "samples/english.txt", "--preset=gpt4", "--vocab-size", SIZE - 1, "-o", "plain")
    cli("extend", "samples/english.txt", "--base=plain", "--add=1", "--special=<image>", "-o", "base")
    config = AutoConfig.for_model(kind, text_config={**TEXT, **text, "vocab_size": SIZE}, **outer, **{key: SIZE - 1})
    AutoModelForImageTextToText.from_config(config).save_pretrained("base")
    if has_outer_size:
        path = Path("base/config.json")
        path.write_text(json.dumps(json.loads(path.read_bytes()) | {"vocab_size": SIZE}))
    grow = "extend", "samples/chinese.txt", "--add=40", "--script=han", "--eos=<|done|>", "-o", "grown"
    for command in (grow, ("shrink", "samples/python.txt", "--vocab-size=300", "-o", "shrunk")):
        done = cli(*command, "--base=base", "--with-model")
        assert done.returncode == 0, done.stderr
    for folder, old_ids in (
        ("grown", list(range(SIZE))),
        ("shrunk", json.loads(Path("shrunk/id_map.json").read_bytes())),
    ):
        model, tokenizer = opened(folder), open_tokenizer(folder)
        ids = tokenizer.encode(ENGLISH)[:50]
        with torch.no_grad():
            before = opened("base")(torch.tensor([[old_ids[token] for token in ids]])).logits[0]
            torch.testing.assert_close(model(torch.tensor([ids])).logits[0, :, : len(old_ids)], before[:, old_ids])
        assert getattr(model.config, key) == tokenizer.id_of("<image>")
        assert model.config.text_config.vocab_size == tokenizer.vocab_size
        assert model.generation_config.eos_token_id == tokenizer.id_of(tokenizer.roles["eos_token"])
