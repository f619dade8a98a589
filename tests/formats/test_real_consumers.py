"""llama.cpp and PyTorch read what `convert` writes, and agree with tokui."""

import json
import pickle
from pathlib import Path

import pytest
from bases import SMOL, base_name
from gguf_files import llama_tokenize
from support import SAMPLES

from tokui.formats.export import AWKWARD
from tokui.formats.load import open_tokenizer

CORPORA = [SAMPLES / name for name in ("chinese.txt", "english.txt", "python.txt")]
TEXT = "".join(path.read_text("utf-8") for path in CORPORA) + "".join(AWKWARD[1:4]) + "a<|im_end|> <think>b\n  "
TRAINED = {
    "gpt-2": ("--preset", "minimind"),
    "dbrx": ("--preset", "gpt4", "--added-token", "<think>", "--reserve", 4),
    "qwen2": ("--preset", "gpt4", "--digits", 1),
}
PUBLISHED = {"gpt2": "gpt-2", "minimind": "gpt-2", "cl100k_base": "dbrx", "qwen2": "qwen2", SMOL: "smollm"}


def succeed(cli, *arguments):
    done = cli(*arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def llama_ids(cli):
    """Converts a tokenizer, and gives the ids that llama.cpp finds in `TEXT`."""

    def ids(name, split):
        assert f"with the split {split}," in succeed(cli, "convert", "-t", name, "--to", "gguf", "-o", "out")
        return llama_tokenize("out/tokenizer.gguf", TEXT)

    return ids


@pytest.mark.llama
@pytest.mark.parametrize("split", TRAINED)
def test_llama_cpp_agrees_on_a_trained_tokenizer(cli, llama_ids, split):
    succeed(cli, "train", *CORPORA, *TRAINED[split], "--min-frequency", 1, "-o", "in")
    assert llama_ids("in", split) == open_tokenizer("in").encode(TEXT)


@pytest.mark.llama
@pytest.mark.parametrize("is_extended", [False, True], ids=["published", "extended"])
@pytest.mark.parametrize("base", PUBLISHED)
def test_llama_cpp_agrees_on_a_published_tokenizer(cli, published, llama_ids, base, is_extended):
    name = base_name(base, published)
    if is_extended:
        succeed(cli, "extend", *CORPORA, "--base", name, "--add", 300, "--special", "<|new|>", "-o", "in")
        name = "in"
    assert llama_ids(name, PUBLISHED[base]) == open_tokenizer(name).encode(TEXT)


@pytest.mark.llama
def test_llama_cpp_takes_whole_pieces_and_adds_the_first_token_as_for_llama_3(cli, llama_ids):
    succeed(cli, "train", *CORPORA, "--preset", "gpt4", "-o", "in")
    spec = json.loads(Path("in/tokenizer.json").read_bytes())
    del spec["model"]["merges"][-500:]
    spec["model"]["ignore_merges"] = True
    spec["post_processor"] = {
        "type": "TemplateProcessing",
        "single": [{"SpecialToken": {"id": "first", "type_id": 0}}, {"Sequence": {"id": "A", "type_id": 0}}],
        "pair": [{"Sequence": {"id": "A", "type_id": 0}}, {"Sequence": {"id": "B", "type_id": 1}}],
        "special_tokens": {"first": {"id": "first", "ids": [1], "tokens": ["<|im_start|>"]}},
    }
    Path("in/tokenizer.json").write_text(json.dumps(spec))
    assert llama_ids("in", "llama-bpe") == [1, *open_tokenizer("in").encode(TEXT)]


@pytest.mark.torch
def test_torch_loads_nanochats_lengths_which_add_up_to_the_text(cli):
    import torch

    succeed(cli, "train", *CORPORA, "--preset", "nanochat", "-o", "in")
    succeed(cli, "convert", "-t", "in", "--to", "nanochat", "-o", "out")
    encoding = pickle.loads(Path("out/tokenizer.pkl").read_bytes())
    with open("out/token_bytes.pt", "rb") as file:
        lengths = torch.load(file, map_location="cpu", weights_only=True)
    ids, specials = encoding.encode_ordinary(TEXT), list(map(encoding.encode_single_token, encoding.special_tokens_set))
    assert ids == open_tokenizer("in").encode(TEXT)
    assert (lengths.dtype, lengths.shape) == (torch.int32, (encoding.n_vocab,))
    assert lengths[ids].sum() == len(TEXT.encode()) and lengths[specials].tolist() == [0] * 9
