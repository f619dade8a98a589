"""Load the tokenizer in this folder with tiktoken: `from load_tiktoken import encoding`."""

import base64
import json
from pathlib import Path

import tiktoken

folder = Path(__file__).parent
lines = (folder / "tokenizer.tiktoken").read_text().splitlines()
ranks = {base64.b64decode(token): int(rank) for token, rank in map(str.split, lines)}
settings = json.loads((folder / "tokenizer.tiktoken.json").read_bytes())
encoding = tiktoken.Encoding("tokui", mergeable_ranks=ranks, **settings)
