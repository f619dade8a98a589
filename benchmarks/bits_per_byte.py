"""How many bits each causal language model needs for a byte of text. Lower is better. It needs PyTorch.

Bits for a byte can be compared across tokenizers, which loss for a token cannot.
"""

import argparse
import math
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from tokui.core.progress import SILENT
from tokui.corpus.loader import load_corpus
from tokui.corpus.options import ReadOptions
from tokui.corpus.selection import Selection

PASSAGE_BYTES = 1200


def passages(corpus: str, count: int) -> list[str]:
    """From evenly spaced places."""
    spool = load_corpus(Selection((corpus,), ReadOptions(document="file")), SILENT).spool
    return [text for text in spool.excerpts(count, PASSAGE_BYTES) if len(text) > 100]


@torch.no_grad()
def bits_per_byte(name: str, corpora: list[list[str]]) -> list[float]:
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    found = []
    for texts in corpora:
        nats = 0.0
        for text in texts:
            ids = torch.tensor([[tokenizer.eos_token_id, *tokenizer.encode(text, add_special_tokens=False)]])
            nats += model(ids, labels=ids).loss.item() * (ids.shape[1] - 1)
        found.append(nats / math.log(2) / len("".join(texts).encode()))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--text", action="append", required=True, help="A corpus. Repeat it.")
    parser.add_argument("--passages", type=int, default=12)
    args = parser.parse_args()
    corpora = [passages(corpus, args.passages) for corpus in args.text]
    print(f"| Model | {' | '.join(Path(corpus).name for corpus in args.text)} |\n|---|{'--:|' * len(corpora)}")
    for name in args.models:
        print(f"| {name} | {' | '.join(f'{bits:.3f}' for bits in bits_per_byte(name, corpora))} |", flush=True)


if __name__ == "__main__":
    main()
