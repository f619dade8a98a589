"""Stream the rows of a Parquet file as records."""

from itertools import chain
from typing import IO

from tokui.core.errors import TokuiError
from tokui.core.messages import tr, translatable
from tokui.corpus.parsing.records import Inside, NoCorpus, Records

_ROW = translatable("row {key}")


def parquet_rows(name: str, data: IO[bytes]) -> Records:
    try:
        from pyarrow import ArrowException, parquet
    except ImportError:
        raise TokuiError(tr("{name} is Parquet, which needs: pip install pyarrow", name=name)) from None
    try:
        batches = parquet.ParquetFile(data, buffer_size=1 << 20, pre_buffer=False).iter_batches(256)
        for number, row in enumerate(chain.from_iterable(batch.to_pylist() for batch in batches), 1):
            yield Inside(_ROW, number), row
    except (ArrowException, OSError, UnicodeError) as error:
        cause = str(error).splitlines()[0]
        raise NoCorpus(tr("{name} cannot be read as Parquet: {cause}", name=name, cause=cause)) from None
