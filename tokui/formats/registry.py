"""Every tokenizer format."""

from tokui.formats.format import Reader, Target, Writer
from tokui.formats.gguf_reader import GgufReader
from tokui.formats.gguf_vocabulary import GgufVocabulary
from tokui.formats.huggingface import HuggingFace
from tokui.formats.merge_list import MergeList
from tokui.formats.nanochat import Nanochat
from tokui.formats.ranks import Ranks
from tokui.formats.sentence_piece import SentencePiece
from tokui.formats.tekken import Tekken
from tokui.formats.word_list import WordList

FORMATS = (HuggingFace(), Ranks(), MergeList(), SentencePiece(), WordList(), Tekken(), GgufReader())
"""Of several in one folder, the first is opened."""
MAIN_FILES = tuple(names for found in FORMATS if isinstance(found, Reader) for names in found.main_files)
READERS = tuple(found for found in (*FORMATS[1:], FORMATS[0]) if isinstance(found, Reader))
"""The first that reads a file gets it. The last takes any other JSON."""
WRITERS = tuple(found for found in FORMATS if isinstance(found, Writer))
"""What every export writes."""
TARGETS = {found.name: found for found in (*FORMATS, Nanochat(), GgufVocabulary()) if isinstance(found, Target)}
"""What `convert` writes."""
