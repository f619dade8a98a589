"""Print, as JSON, what `AutoTokenizer` does with each folder. It runs under any version of transformers.

Tokens are given by their text, since `shrink` moves their ids.
"""

import json
import sys

from transformers import AutoTokenizer

TEXTS = ["x =  12", " the cat", "It is a day.\n\n  And so on", ""]
TOOLS = [{"type": "function", "function": {"name": "a", "description": "the", "parameters": {"type": "object"}}}]
CHAT = [{"role": "user", "content": "the cat"}, {"role": "assistant", "content": "a day"}]


def attempt(work):
    try:
        return work()
    except Exception as error:
        return type(error).__name__


def behaviour_of(folder):
    tokenizer = AutoTokenizer.from_pretrained(folder)

    def spelled(*texts, **options):
        encoded = dict(tokenizer(*texts, **options))
        rows = encoded.pop("input_ids")
        tokens = [tokenizer.convert_ids_to_tokens(row) for row in rows]
        texts = [[tokenizer.decode(row, skip_special_tokens=skips) for skips in (False, True)] for row in rows]
        return {"tokens": tokens, "decoded": texts, **encoded}

    def chat(**options):
        text = tokenizer.apply_chat_template(CHAT, tokenize=False, **options)
        return text, spelled([text], add_special_tokens=False)

    specials = " a ".join(sorted(tokenizer.all_special_tokens)[:4])
    return {
        "class": type(tokenizer).__name__,
        "roles": {role: str(token) for role, token in tokenizer.special_tokens_map.items() if role.endswith("_token")},
        "specials": sorted(tokenizer.all_special_tokens),
        "limits": [tokenizer.model_max_length, tokenizer.padding_side, tokenizer.truncation_side],
        "single": spelled([*TEXTS, specials], return_offsets_mapping=True, return_special_tokens_mask=True),
        "pairs": spelled(TEXTS[:2], TEXTS[1:3]),
        "words": attempt(lambda: spelled([["the", "cat"]], is_split_into_words=True)),
        "padded": attempt(lambda: spelled(TEXTS[:3], padding=True, truncation=True, max_length=6)),
        "chat": attempt(lambda: chat(add_generation_prompt=True)),
        "tools": attempt(lambda: chat(tools=TOOLS)),
    }


if __name__ == "__main__":
    print(json.dumps([behaviour_of(folder) for folder in sys.argv[1:]]))
