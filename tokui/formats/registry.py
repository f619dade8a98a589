"""Every tokenizer format."""

from tokui.formats.format import Reader, Writer
from tokui.formats.huggingface import HuggingFace
from tokui.formats.merge_list import MergeList
from tokui.formats.ranks import Ranks
from tokui.formats.sentence_piece import SentencePiece
from tokui.formats.word_list import WordList

FORMATS = (HuggingFace(), Ranks(), MergeList(), SentencePiece(), WordList())
"""Of several in one folder, the first is opened."""
READERS = tuple(found for found in FORMATS if isinstance(found, Reader))
WRITERS = tuple(found for found in FORMATS if isinstance(found, Writer))
