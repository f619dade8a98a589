"""Prompt a model to repeat the tokens that `tokui check` calls under-trained, and as many that it does not.

    python benchmarks/repeat.py openai-community/gpt2 HuggingFaceTB/SmolLM2-135M-Instruct

It needs PyTorch. Each prompt shows a few texts that are repeated, and then the token, by its id. A token fails if in
none of the prompts it is the likeliest next one, and fails badly if it never gets a probability of 1%.
"""

import random
import sys

import torch
from transformers import AutoModelForCausalLM

from tokui.formats.load import open_tokenizer
from tokui.tasks.check import check

EXAMPLES = ("apple", " Zurich", "ingly", "7")
FRAMES = (('Text: "', '"\nCopy: "', '"\n'), ("[", "] = [", "]\n"), ("say <", "> again <", ">\n"))
BATCH = 32
UNLIKELY = 0.01


def prompt_for(tokenizer, token, frame):
    before, between, after = frame
    shown = "".join(before + text + between + text + after for text in EXAMPLES)
    return [*tokenizer.encode(shown + before), token, *tokenizer.encode(between)]


@torch.inference_mode()
def failures(model, tokenizer, tokens):
    """Count the tokens that are never repeated, and those that are never likely."""
    is_repeated, best = torch.zeros(len(tokens), dtype=torch.bool), torch.zeros(len(tokens))
    for frame in FRAMES:
        for first in range(0, len(tokens), BATCH):
            some, wanted = slice(first, first + BATCH), torch.tensor(tokens[first : first + BATCH])
            ids = torch.tensor([prompt_for(tokenizer, token, frame) for token in tokens[some]])
            chances = model(ids, logits_to_keep=1).logits[:, -1].softmax(-1)
            is_repeated[some] |= chances.argmax(-1) == wanted
            best[some] = best[some].maximum(chances[range(len(wanted)), wanted])
    return int((~is_repeated).sum()), int((best < UNLIKELY).sum())


def main(names):
    print("| Model | Tokens | Tried | Never repeated | Never above 1% |\n|---|---|--:|--:|--:|")
    for name in names:
        tokenizer, checkup = open_tokenizer(name), check(name)
        named = [token.id for token in checkup.under_trained]
        left_out = checkup.scores.untrained | checkup.scores.idle | {token.id for token in tokenizer.added}
        others = random.Random(0).sample(sorted(set(range(tokenizer.vocab_size)) - left_out), len(named))
        model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
        for kind, tokens in (("under-trained", named), ("others, at random", others)):
            never, unlikely = failures(model, tokenizer, tokens)
            print(f"| {name} | {kind} | {len(tokens)} | {never} | {unlikely} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
