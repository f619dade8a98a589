"""Choose the tokens of a base that a corpus needs, and renumber them.

Counts alone cannot order the many tokens that the corpus lacks. The weights here were tuned on eight samples of novels
and of Chinese, from 0.2 to 7 MB, by the length of other text.

Without a token, each use of it costs a token more, and that includes its uses inside longer tokens. So the best to
keep are those that new text like the corpus will use most. `_forecast` says which those are.
"""

import json
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.parallel import in_order
from tokui.core.progress import Monitor, Stage
from tokui.corpus.spool import END, Spool, SpoolShard
from tokui.tokenizer.config_ids import named_ids, renumbered
from tokui.tokenizer.pretrained import unreachable
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.tokenizer.vocab import ListedTokens, Vocabulary

_FOLDS = 8
PEERS = 500
PEER_WEIGHT = 0.3  # It is below one use, so peers only order tokens whose counts are equal.
NOVELTY_WEIGHT = 80

SHARD_BYTES = 1 << 19
Floats = NDArray[np.float64]


def _kind(data: bytes) -> str:
    """Tell roughly a token's script, and whether it starts a word."""
    text = data.decode("utf-8", "ignore")
    letter = next(filter(str.isalpha, text), "")
    script = unicodedata.name(letter, "").partition(" ")[0] if letter else ""
    return f"{script} {text[:1].isalpha()} {letter.isupper()}"


def _among_peers(base: Tokenizer, totals: NDArray[np.int64]) -> Floats:
    """Score from 0 to 1 how common the tokens of the same kind and of like rank are."""
    kinds: dict[str, list[int]] = {}
    for token in range(base.vocab_size):
        kinds.setdefault(_kind(base.vocabulary.data(token)), []).append(token)
    common = np.zeros(len(totals))
    for tokens in kinds.values():
        for peers in np.array_split(tokens, max(1, len(tokens) // PEERS)):
            common[peers] = 1 - np.exp(-np.log1p(totals[peers]).mean())
    return common


def _forecast(base: Tokenizer, uses: NDArray[np.int64]) -> Floats:
    """`uses` has a row for each token, and a column for each stretch of the corpus.

    The more of them fall in one stretch alone, the more new text will differ. It may well bring what the base learned
    first, such as curly quotes where the corpus has straight ones.
    """
    totals, ranks = uses.sum(axis=1), np.arange(1.0, len(uses) + 1)
    novelty = 1 + totals[np.count_nonzero(uses, axis=1) == 1].sum()
    return totals + PEER_WEIGHT * _among_peers(base, totals) + NOVELTY_WEIGHT * novelty / ranks**2


def _ids_in_post_processor(part: Any) -> set[int]:
    found: set[int] = set()

    def noted(token: int) -> int:
        found.add(token)
        return token

    _with_ids(part, noted)
    return found


def _with_ids(part: Any, new_id: Callable[[int], int]) -> Any:
    """A template lists `ids`, and BERT's and RoBERTa's processors have `cls` and `sep`, each a text and an id."""
    if isinstance(part, list):
        return [_with_ids(item, new_id) for item in part]
    if not isinstance(part, dict):
        return part
    changed = {key: _with_ids(value, new_id) for key, value in part.items()}
    if isinstance(part.get("ids"), list):
        changed["ids"] = list(map(new_id, part["ids"]))
    for key in ("cls", "sep"):
        if isinstance(part.get(key), list):
            changed[key] = [part[key][0], new_id(part[key][1])]
    return changed


def _with_new_ids(name: str, text: str, new_ids: dict[int, int]) -> str:
    """A file that holds no id stays as it was written."""
    if not name.endswith("_config.json"):
        return text
    try:
        config = json.loads(text)
    except ValueError:
        return text
    changed = renumbered(config, new_ids)
    return text if changed == config else json.dumps(changed, ensure_ascii=False, indent=2) + "\n"


def with_only(base: Tokenizer, kept: Sequence[int]) -> Tokenizer:
    """`kept` has the old id of each new id."""
    listed, new_ids = base.vocabulary.listed, {old: new for new, old in enumerate(kept)}
    entries = {new: listed.spelled(old) for old, new in new_ids.items()}
    spellings = set(entries.values())
    merges = [pair for pair in listed.spelled_merges() if spellings.issuperset((*pair, "".join(pair)))]
    added = tuple(token._replace(id=new_ids[token.id]) for token in listed.added)
    post_processor = _with_ids(base.pipeline.post_processor, new_ids.__getitem__)
    return replace(
        base,
        vocabulary=Vocabulary.of(ListedTokens(entries, listed.spelling, added, merges)),
        pipeline=replace(base.pipeline, post_processor=post_processor),
        config=renumbered(base.config, new_ids),
        model_config=renumbered(base.model_config, new_ids),
        companions={name: _with_new_ids(name, text, new_ids) for name, text in base.companions.items()},
        files=(),
        tiktoken_name=None,
    )


Counts = NDArray[np.int64]


def _ids_in(tokenizer: Tokenizer, shard: SpoolShard) -> tuple[SpoolShard, NDArray[np.int32]]:
    texts = [document.decode() for document in shard.read().split(END)[:-1]]
    return shard, np.concatenate([np.asarray(ids, np.int32) for ids in tokenizer.encode_many(texts)])


def count_tokens(spool: Spool, tokenizer: Tokenizer, monitor: Monitor) -> Counts:
    """Count the tokens in each of `_FOLDS` equal stretches of the corpus, with a row for each."""
    counts = np.zeros((_FOLDS, tokenizer.vocab_size), np.int64)
    tokenizer.expect(spool.size)
    for shard, ids in in_order(partial(_ids_in, tokenizer), spool.shards(SHARD_BYTES), in_shifts=True):
        monitor.report(Stage.COUNTING, shard.end, spool.size)
        places = np.linspace(shard.start, shard.end, len(ids), endpoint=False)
        np.add.at(counts.ravel(), (places * _FOLDS / spool.size).astype(np.intp) * tokenizer.vocab_size + ids, 1)
    return counts


def required_tokens(base: Tokenizer) -> set[int]:
    """Give the added tokens, the bytes and those that a config names, and with byte fallback the space."""
    listed = base.vocabulary.listed
    found = {token.id for token in base.added} | _ids_in_post_processor(base.pipeline.post_processor)
    found |= {token for _, token in named_ids(base.model_config) if token < base.vocab_size}
    if listed.spelling.byte_level:
        others = [token for text, token in listed.ids.items() if len(text) == 1]
    else:
        others = [*listed.of_kind("byte"), *(token for data, token in listed.text_ids.items() if len(data) == 1)]
    return found | set(others) | ({base.unknown_id} if base.unknown_id is not None else set())


def check_size(base: Tokenizer, size: int) -> None:
    if size >= base.vocab_size:
        raise TokuiError(
            tr("{name} has {size:,} tokens, so --vocab-size must be below that.", name=base.name, size=base.vocab_size)
        )
    if size < (least := len(required_tokens(base))):
        raise TokuiError(
            tr("--vocab-size {size} is too small: the bytes and added tokens take {least:,}.", size=size, least=least)
        )


def choose_tokens(base: Tokenizer, counts: Counts, size: int) -> list[int]:
    """Choose the tokens that stay, in order of id. Each comes with its parts, so it can still be reached."""
    listed, dead = base.vocabulary.listed, unreachable(base)
    living = [token for token in listed.of_kind("text") if token not in dead]
    longest_first = sorted(living, key=lambda token: -len(listed.data(token)))
    parts = {token: pair for token in longest_first if (pair := listed.parts_of(token))}
    uses = counts.T.copy()
    for token, (left, right) in parts.items():
        uses[left] += uses[token]
        uses[right] += uses[token]

    worth = _forecast(base, uses).tolist()
    for token in living:
        if token not in parts:  # A character, which would fall back to its bytes.
            worth[token] *= max(1, len(listed.data(token).decode("utf-8", "ignore")[:1].encode()) - 1)
    for token, (left, right) in parts.items():
        worth[left], worth[right] = max(worth[left], worth[token]), max(worth[right], worth[token])

    kept = required_tokens(base)
    # A part is worth at least as much as its whole and is shorter, so it comes first.
    best = sorted(set(living) - kept, key=lambda token: (-worth[token], len(listed.data(token)), token))
    return sorted([*kept, *best[: size - len(kept)]])
