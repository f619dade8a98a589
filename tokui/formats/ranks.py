"""tiktoken's files. They are parsed here, since tiktoken's own loader caches by path and gives stale ranks."""

import base64
import json
from pathlib import Path

from tokui.core.errors import TokuiError
from tokui.core.filenames import RANKS, RANKS_LOADER, RANKS_SETTINGS
from tokui.tokenizer.pipeline import PATTERNS
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.value import Tokenizer
from tokui.tokenizer.vocabulary import Vocabulary

LOADER = f'''"""Load the tokenizer in this folder with tiktoken: `from load_tiktoken import encoding`."""

import base64
import json
from pathlib import Path

import tiktoken

folder = Path(__file__).parent
lines = (folder / "{RANKS}").read_text().splitlines()
ranks = {{base64.b64decode(token): int(rank) for token, rank in map(str.split, lines)}}
settings = json.loads((folder / "{RANKS_SETTINGS}").read_bytes())
encoding = tiktoken.Encoding("tokui", mergeable_ranks=ranks, **settings)
'''


def why_no_ranks(recipe: Recipe) -> str | None:
    if recipe.level == "char":
        return "tiktoken works on bytes, and this run on characters"
    if recipe.normalize != "none":
        return "tiktoken cannot normalise text"
    return "tiktoken cannot end words in </w>" if recipe.ends_words else None


def write_ranks(folder: Path, vocabulary: Vocabulary) -> None:
    recipe = vocabulary.recipe
    tokens = range(len(recipe.specials), vocabulary.size)
    (folder / RANKS).write_bytes(
        b"".join(b"%s %d\n" % (base64.b64encode(vocabulary.data(token)), token) for token in tokens)
    )
    settings = {
        "pat_str": PATTERNS[recipe.split],
        "special_tokens": {text: n for n, text in enumerate(recipe.specials)},
    }
    (folder / RANKS_SETTINGS).write_text(json.dumps(settings, indent=2) + "\n", newline="\n")
    (folder / RANKS_LOADER).write_text(LOADER, newline="\n")


def open_ranks(path: Path, name: str) -> Tokenizer:
    from tiktoken import Encoding

    from tokui.tokenizer.encoders.ranks import TiktokenEncoder

    beside = path.with_name(path.name + ".json")
    if not beside.is_file():
        raise TokuiError(f"{path} holds only ranks. It needs {beside.name} beside it, with pat_str and special_tokens.")
    try:
        lines = filter(None, map(str.split, path.read_text("utf-8-sig").splitlines()))
        ranks = {base64.b64decode(token, validate=True): int(rank) for token, rank in lines}
        if any(bytes([byte]) not in ranks for byte in range(256)) or len(set(ranks.values())) < len(ranks):
            raise ValueError("it lacks some of the 256 bytes, or has a rank twice")
        settings = json.loads(beside.read_bytes())
        encoding = Encoding(
            name, pat_str=settings["pat_str"], mergeable_ranks=ranks, special_tokens=settings["special_tokens"]
        )
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError) as error:
        raise TokuiError(f"{path} or {beside.name} is damaged: {error}.") from None
    encoder = TiktokenEncoder(name, encoding)
    encoder.files = path, beside
    return encoder
