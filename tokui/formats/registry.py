"""Every tokenizer format."""

from tokui.formats.format import Reader, Target, Writer
from tokui.formats.gguf_vocabulary import GgufVocabulary
from tokui.formats.huggingface import HuggingFace
from tokui.formats.merge_list import MergeList
from tokui.formats.nanochat import Nanochat
from tokui.formats.ranks import Ranks
from tokui.formats.sentence_piece import SentencePiece
from tokui.formats.word_list import WordList

FORMATS = (HuggingFace(), Ranks(), MergeList(), SentencePiece(), WordList())
"""Of several in one folder, the first is opened."""
READERS = tuple(found for found in FORMATS if isinstance(found, Reader))
WRITERS = tuple(found for found in FORMATS if isinstance(found, Writer))
"""What every export writes."""
TARGETS = {found.name: found for found in (*FORMATS, Nanochat(), GgufVocabulary()) if isinstance(found, Target)}
"""What `convert` writes."""
