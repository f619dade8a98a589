"""Which tokens stay.

Without a token, each use of it costs a token more, and that includes its uses inside longer tokens. So the best to
keep are those that new text like the corpus will use most. `forecast` says which those are.
"""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from tokui.core.errors import TokuiError
from tokui.core.messages import tr
from tokui.core.parallel import THREADS, Workers, in_order_without_threads
from tokui.core.progress import Monitor, Stage
from tokui.corpus.spool import END, Spool, SpoolShare
from tokui.tokenizer.config_ids import named_ids
from tokui.tokenizer.reach import unreachable
from tokui.tokenizer.value import Tokenizer
from tokui.training.shrinking.forecast import FOLDS, forecast
from tokui.training.shrinking.renumbering import ids_in_post_processor

SHARE_BYTES = 1 << 19
Counts = NDArray[np.int64]


def _ids_in(tokenizer: Tokenizer, share: SpoolShare) -> tuple[SpoolShare, NDArray[np.int32]]:
    texts = [document.decode() for document in share.read().split(END)[:-1]]
    return share, np.concatenate([np.asarray(ids, np.int32) for ids in tokenizer.encode_many(texts)])


def count_tokens(spool: Spool, tokenizer: Tokenizer, monitor: Monitor, workers: Workers = THREADS) -> Counts:
    """A row for each of `FOLDS` equal stretches of the corpus."""
    counts = np.zeros((FOLDS, tokenizer.vocab_size), np.int64)
    for share, ids in in_order_without_threads(partial(_ids_in, tokenizer), spool.shares(SHARE_BYTES), workers):
        monitor.report(Stage.COUNTING, share.end, spool.size)
        places = np.linspace(share.start, share.end, len(ids), endpoint=False)
        np.add.at(counts, ((places * FOLDS / spool.size).astype(np.intp), ids), 1)
    return counts


def required_tokens(base: Tokenizer) -> set[int]:
    """Added tokens, bytes, and those that a config names. With byte fallback also the space, which no byte replaces."""
    listed = base.vocabulary.listed
    found = {token.id for token in base.added} | ids_in_post_processor(base.pipeline.post_processor)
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
    """In order of id. Each comes with the tokens that it is built from, so it can still be reached."""
    listed, dead = base.vocabulary.listed, unreachable(base)
    living = [token for token in listed.of_kind("text") if token not in dead]
    longest_first = sorted(living, key=lambda token: -len(listed.data(token)))
    parts = {token: pair for token in longest_first if (pair := listed.parts_of(token))}
    uses = counts.T.copy()
    for token, (left, right) in parts.items():
        uses[left] += uses[token]
        uses[right] += uses[token]

    worth = forecast(base, uses).tolist()
    for token in living:
        if token not in parts:  # A character, which would fall back to its bytes.
            worth[token] *= max(1, len(listed.data(token).decode("utf-8", "ignore")[:1].encode()) - 1)
    for token, (left, right) in parts.items():
        worth[left], worth[right] = max(worth[left], worth[token]), max(worth[right], worth[token])

    kept = required_tokens(base)
    # A part is worth at least as much as its whole and is shorter, so it comes first.
    best = sorted(set(living) - kept, key=lambda token: (-worth[token], len(listed.data(token)), token))
    return sorted([*kept, *best[: size - len(kept)]])
