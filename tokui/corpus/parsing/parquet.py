"""Stream the rows of a Parquet file as records."""

from itertools import chain
from typing import IO, Any

from tokui.core.errors import TokuiError
from tokui.core.messages import tr, translatable
from tokui.corpus.parsing.records import Inside, NoCorpus, Records

_ROW = translatable("row {key}")


def _python_type(kind: Any) -> Any:
    """Python's dates and times have no nanoseconds, so those become text."""
    import pyarrow

    if getattr(kind, "unit", None) == "ns":
        return pyarrow.int64() if pyarrow.types.is_duration(kind) else pyarrow.string()
    if pyarrow.types.is_struct(kind):
        return pyarrow.struct([field.with_type(_python_type(field.type)) for field in kind])
    if pyarrow.types.is_list(kind) or pyarrow.types.is_large_list(kind):
        item = _python_type(kind.value_type)
        return kind if item == kind.value_type else pyarrow.large_list(item)
    return kind


def python_rows(batch: Any) -> list[dict[str, Any]]:
    """Those of an Arrow record batch."""
    import pyarrow

    schema = pyarrow.schema([field.with_type(_python_type(field.type)) for field in batch.schema])
    return (batch if schema.equals(batch.schema) else pyarrow.table(batch).cast(schema)).to_pylist()


def parquet_rows(name: str, data: IO[bytes]) -> Records:
    try:
        from pyarrow import ArrowException, parquet
    except ImportError:
        raise TokuiError(tr("{name} is Parquet, which needs: pip install pyarrow", name=name)) from None
    try:
        batches = parquet.ParquetFile(data, buffer_size=1 << 20, pre_buffer=False).iter_batches(256)
        for number, row in enumerate(chain.from_iterable(map(python_rows, batches)), 1):
            yield Inside(_ROW, number), row
    except (ArrowException, OSError, UnicodeError) as error:
        cause = str(error).splitlines()[0]
        raise NoCorpus(tr("{name} cannot be read as Parquet: {cause}", name=name, cause=cause)) from None
