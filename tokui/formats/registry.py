"""Every tokenizer format."""

from tokui.formats.format import Reader, Target, Writer
from tokui.formats.gguf.reader import GgufReader
from tokui.formats.gguf.writer import GgufWriter
from tokui.formats.huggingface import TokenizerJson
from tokui.formats.nanochat import Nanochat
from tokui.formats.sentencepiece import SentencePiece
from tokui.formats.tekken import Tekken
from tokui.formats.tiktoken import TiktokenRanks
from tokui.formats.vocab_merges import VocabMerges
from tokui.formats.vocab_txt import VocabTxt

FORMATS = (TokenizerJson(), TiktokenRanks(), VocabMerges(), SentencePiece(), VocabTxt(), Tekken(), GgufReader())
"""Of several in one folder, the first is opened."""
MAIN_FILES = tuple(names for found in FORMATS if isinstance(found, Reader) for names in found.main_files)
READERS = tuple(found for found in (*FORMATS[1:], FORMATS[0]) if isinstance(found, Reader))
"""The first that reads a file gets it. The last takes any other JSON."""
WRITERS = tuple(found for found in FORMATS if isinstance(found, Writer))
"""What every export writes."""
TARGETS = {found.name: found for found in (*FORMATS, Nanochat(), GgufWriter()) if isinstance(found, Target)}
"""What `convert` writes."""
