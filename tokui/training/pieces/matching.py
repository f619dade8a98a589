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

_MARKS = [bytes([code]) for code in range(1, 128)]


def _marked(pattern: str, documents: list[str], mark: bytes) -> Places:
    """For each match, the bytes that are left before its mark."""
    text = decoders.Replace(Regex(pattern), mark.decode()).decode(documents)
    places = np.flatnonzero(np.frombuffer(text.encode(), np.uint8) == mark[0])
    return places - np.arange(len(places))


def matched_pieces(chunk: bytes, pattern: str) -> tuple[bytes, Places, Places] | None:
    """Matches and the text between them, in documents that each end with END. None where this way cannot tell."""
    mark = next((mark for mark in _MARKS if mark not in chunk), None)
    at_ends = rf"(?:{pattern})\K"
    if mark is None or r"\K" in pattern or r"\g" in pattern or compile_problem(at_ends):
        return None
    documents = list(filter(None, chunk.split(END)))
    texts = list(map(bytes.decode, documents))
    ends, unmatched = _marked(at_ends, texts, mark), _marked(pattern, texts, mark)
    data = b"".join(documents)
    is_cut = np.zeros(len(data) + 1, bool)
    is_cut[np.cumsum([0, *map(len, documents)])] = True
    is_cut[ends] = True
    is_cut[np.concatenate(([0], ends))[:-1] + np.diff(unmatched, prepend=0)] = True
    cuts = np.flatnonzero(is_cut)
    return data, cuts[:-1], np.diff(cuts)
