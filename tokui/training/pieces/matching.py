"""Find the pieces that any one pattern makes, without an object for each.

The library's `Replace` decoder runs the export's own regex engine over plain strings, several times as fast as its
pre-tokenizer. One pass puts a mark after each match. Another puts the mark in place of each match, which leaves the
text between them.
"""

import numpy as np
from tokenizers import Regex, decoders

from tokui.corpus.spool import END
from tokui.tokenizer.patterns import compile_problem
from tokui.training.pieces.splitting import Places

TRIAL = 2000  # Characters of a document that show whether a pattern leaves gaps.
_MARKS = [bytes([code]) for code in range(1, 128)]


def _marked(pattern: str, texts: list[str], mark: bytes) -> tuple[Places, int]:
    """For each match, the bytes that are left before its mark. Then all the bytes that are left."""
    data = decoders.Replace(Regex(pattern), mark.decode()).decode(texts).encode()
    places = np.flatnonzero(np.frombuffer(data, np.uint8) == mark[0])
    return places - np.arange(len(places)), len(data) - len(places)


def _ends_if_all_matches(pattern: str, texts: list[str], mark: bytes) -> Places | None:
    """One pass will do where no text lies between matches. Any that does is dropped here, which shows."""
    ends, left = _marked(rf"(?>{pattern})(?!\G)\K|[\s\S]", texts, mark)
    return ends if left == len("".join(texts).encode()) else None


def _edges(pattern: str, texts: list[str], mark: bytes) -> Places:
    """Where matches start and end, in the texts' bytes."""
    looks_whole = _ends_if_all_matches(pattern, [text[:TRIAL] for text in texts[:8]], mark) is not None
    if looks_whole and (ends := _ends_if_all_matches(pattern, texts, mark)) is not None:
        return ends
    ends, _ = _marked(rf"(?:{pattern})\K", texts, mark)
    unmatched, _ = _marked(pattern, texts, mark)
    starts = np.concatenate(([0], ends))[:-1] + np.diff(unmatched, prepend=0)
    return np.concatenate((starts, ends))


def matched_pieces(chunk: bytes, pattern: str) -> tuple[bytes, Places, Places] | None:
    """Matches and the text between them, in documents that each end with END. None where this way cannot tell."""
    mark = next((mark for mark in _MARKS if mark not in chunk), None)
    if mark is None or r"\K" in pattern or r"\g" in pattern.lower() or compile_problem(f"(?:{pattern})"):
        return None
    documents = list(filter(None, chunk.split(END)))
    data = b"".join(documents)
    is_cut = np.zeros(len(data) + 1, bool)
    is_cut[np.cumsum([0, *map(len, documents)])] = True
    is_cut[_edges(pattern, list(map(bytes.decode, documents)), mark)] = True
    cuts = np.flatnonzero(is_cut)
    return data, cuts[:-1], np.diff(cuts)
