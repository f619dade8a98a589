"""Stream the rows of an Arrow file as records: a stream, as `datasets` saves them, or a Feather file."""

from itertools import chain
from typing import IO

from tokui.core.errors import TokuiError
from tokui.core.messages import tr, translatable
from tokui.corpus.parsing.parquet import python_rows
from tokui.corpus.parsing.records import NoCorpus, Records
from tokui.corpus.places import Inside

ROWS_AT_ONCE = 256
_FILE_START = b"ARROW1"
_ROW = translatable("row {key}")


def arrow_rows(name: str, data: IO[bytes]) -> Records:
    try:
        from pyarrow import ArrowException, ipc
    except ImportError:
        raise TokuiError(tr("{name} is Arrow, which needs: pip install pyarrow", name=name)) from None
    try:
        if data.peek(len(_FILE_START)).startswith(_FILE_START):  # type: ignore[attr-defined]
            file = ipc.open_file(data)
            batches = map(file.get_batch, range(file.num_record_batches))
        else:
            batches = ipc.open_stream(data)
        parts = (batch.slice(at, ROWS_AT_ONCE) for batch in batches for at in range(0, len(batch), ROWS_AT_ONCE))
        for number, row in enumerate(chain.from_iterable(map(python_rows, parts)), 1):
            yield Inside(_ROW, number), row
    except (ArrowException, OSError, UnicodeError) as error:
        cause = str(error).partition("\n")[0]
        raise NoCorpus(tr("{name} cannot be read as Arrow: {cause}", name=name, cause=cause)) from None
