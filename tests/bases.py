"""The published tokenizers that tests extend and shrink, and text to do it with."""

import json
import lzma
from itertools import islice

from support import outside_data

FILES = {"qwen2": "qwen2", "minimind": "minimind", "phi3": "phi3", "mistral": "mistral/tokenizer.model"}
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
NAMES = (SMOL, "gpt2", "cl100k_base", *FILES)


def base_name(name, published):
    """What `--base` takes. The test skips where the tokenizer cannot be had."""
    if name in FILES:
        return str(outside_data(f"tokenizers/{FILES[name]}"))
    published(name)
    return name


def chinese_documents(start, stop):
    with lzma.open(outside_data("corpora/zh.jsonl.xz"), "rt", encoding="utf-8") as file:
        return [json.loads(line)["text"] for line in islice(file, start, stop)]
