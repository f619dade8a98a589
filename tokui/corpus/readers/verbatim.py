"""Read a file as it stands, as `count` and `chunk` do, and tell a dataset from other JSON and other tables.

package.json and a table of prices have records too, but whoever counts a checkout means all of their text.
"""

import io
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from tokui.core.errors import TokuiError
from tokui.corpus.documents import Document
from tokui.corpus.options import ReadOptions
from tokui.corpus.readers import decoding
from tokui.corpus.readers.decoding import Decoded, decoded, not_in_encoding
from tokui.corpus.report import Report

PROBE = 1 << 22  # A file is judged by this many of its bytes. Larger JSON is taken for a dataset.
PROBED_DOCUMENTS = 64
MAYBE_DATASETS = (".json", ".csv", ".tsv")


def verbatim_documents(name: str, contents: Decoded) -> Iterator[Document]:
    """Yield the text in blocks, with its carriage returns. A block may end anywhere, so a line may have any length."""
    contents.text.reconfigure(newline="\n")
    line = 1
    while block := contents.text.read(decoding.BLOCK):
        if (place := decoding.undecoded_at(block)) is not None:
            raise not_in_encoding(name, line + block.count("\n", 0, place), contents.encoding)
        line += block.count("\n")
        yield Document(block, file=name)


def _holds_prose(documents: list[Document]) -> bool:
    from tokui.corpus.prose import is_prose

    columns = defaultdict(list)
    for document in documents:
        for path, text in document.parts:
            columns[path].append(text)
    return any(is_prose(path, texts, is_label=False, is_beside_prose=False) for path, texts in columns.items())


def is_dataset(name: str, head: bytes, kind: str, suffix: str, options: ReadOptions) -> bool:
    """Most of a dataset's records give text, and they have a known shape, or else there are several with prose."""
    from tokui.corpus.fields.shapes import has_shape
    from tokui.corpus.readers.record_files import written_documents

    if kind == "json" and len(head) == PROBE:
        return True
    documents: list[Document] = []
    report = Report()
    with suppress(TokuiError, UnicodeError):  # Then it is read as text, which names any fault in its encoding.
        contents = decoded(name, io.BytesIO(head), options.encoding, report)
        documents.extend(islice(written_documents(name, contents, kind, suffix, options, report), PROBED_DOCUMENTS))
    if len(documents) <= report.skipped:
        return False
    is_known = any(document.record is None or has_shape(document.record) for document in documents)
    return is_known or (len(documents) > 1 and _holds_prose(documents))
