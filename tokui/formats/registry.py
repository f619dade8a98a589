"""Every tokenizer format. A new one is a file beside this, and an entry in `FORMATS`."""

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

FORMATS = (
    TokenizerJson(),
    TiktokenRanks(),
    VocabMerges(),
    SentencePiece(),
    VocabTxt(),
    Tekken(),
    Nanochat(),
    GgufReader(),
    GgufWriter(),
)
"""Where a folder holds several formats, the first of these is opened."""
MAIN_FILES = tuple(names for found in FORMATS if isinstance(found, Reader) for names in found.main_files)
READERS = tuple(found for found in (*FORMATS[1:], FORMATS[0]) if isinstance(found, Reader))
"""A file goes to the first of these that reads it. tokenizer.json's reader is last, since it takes any other JSON."""
WRITERS = tuple(found for found in FORMATS if isinstance(found, Writer) and found.is_exported)
"""Every export writes those of these that suit its tokenizer."""
TARGETS = {found.name: found for found in FORMATS if isinstance(found, Target)}
"""`convert` writes any one of these."""
