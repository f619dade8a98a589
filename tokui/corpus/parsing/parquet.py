"""Stream the rows of a Parquet file as records, with only the columns that hold their text."""

from collections import Counter
from contextlib import suppress
from typing import IO, Any

from tokui.core.errors import TokuiError
from tokui.core.messages import tr, translatable
from tokui.corpus.account import Account
from tokui.corpus.options import ReadOptions
from tokui.corpus.parsing.finding import record_documents
from tokui.corpus.parsing.records import NoCorpus, Records
from tokui.corpus.parsing.shapes import SHAPE_FIELDS
from tokui.corpus.paths import paths_in
from tokui.corpus.places import Inside
from tokui.corpus.report import Report

BATCH_ROWS = 256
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


def _is_within(path: str, column: str) -> bool:
    return f"{path}.".lower().startswith(f"{column}.".lower())


def _sample(file: Any, named: list[str]) -> list[dict[str, Any]]:
    """The strings of some rows from the start, the middle and the end."""
    strings = [column.path for column in file.schema if column.logical_type.type == "STRING"]
    wanted = [*named, *(path for path in strings if not any(_is_within(path, column) for column in named))]
    rows = []
    for group in sorted({0, file.num_row_groups // 2, file.num_row_groups - 1}):
        if (batch := next(file.iter_batches(BATCH_ROWS, [group], wanted), None)) is not None:
            rows += python_rows(batch)
    return rows


class _Columns:
    """Those to read, and an estimate of what the others hold."""

    def __init__(self, file: Any, field: str | None) -> None:
        names = file.schema_arrow.names
        paths = [field, *paths_in(field)] if field else SHAPE_FIELDS
        named = [name for name in names if any(_is_within(path, name.strip()) for path in paths)]
        rows, trial = _sample(file, named), Report()
        with suppress(NoCorpus):
            list(record_documents("", enumerate(rows), field, trial))
        self._found, self._rows = trial.account, len(rows)
        # A column that is empty in the sample may have text further on.
        sampled = {name for row in rows[:1] for name in row}
        empty = [name for name in sampled if not self._holds(name, self._found.left) and not field]
        needed = {*named, *empty, *(name for name in names if self._holds(name, self._found.read))}
        self.needed = [name for name in names if name in needed] if self._found.read else names

    @staticmethod
    def _holds(column: str, paths: Counter[str]) -> bool:
        return any(_is_within(path, column) for path in paths)

    def estimate(self, account: Account, rows: int) -> None:
        """Enter what that many more rows hold in the other columns."""
        for path in self._found.paths:
            name = account.name_for(path)
            if not any(_is_within(path, column) for column in self.needed):
                account.estimated.add(name)
                account.left[name] += round(self._found.left[path] * rows / self._rows)
                if path in self._found.left_prose:
                    account.left_prose[name] += round(self._found.left_prose[path] * rows / self._rows)


def _rows(file: Any, options: ReadOptions, account: Account, groups: range | None) -> Records:
    columns = _Columns(file, options.field) if file.metadata.num_rows and not options.KEEPS_RECORDS else None
    done = sum(file.metadata.row_group(group).num_rows for group in range(groups.start if groups else 0))
    for batch in file.iter_batches(BATCH_ROWS, list(groups) if groups else None, columns.needed if columns else None):
        if columns:
            columns.estimate(account, len(batch))
        for number, row in enumerate(python_rows(batch), done + 1):
            yield Inside(_ROW, number), row
        done += len(batch)


def parquet_rows(
    name: str, data: IO[bytes], options: ReadOptions, account: Account, groups: range | None = None
) -> Records:
    """Those of some row `groups`, or of all."""
    try:
        from pyarrow import ArrowException, parquet
    except ImportError:
        raise TokuiError(tr("{name} is Parquet, which needs: pip install pyarrow", name=name)) from None
    try:
        yield from _rows(parquet.ParquetFile(data, buffer_size=1 << 20, pre_buffer=False), options, account, groups)
    except (ArrowException, OSError, UnicodeError, OverflowError) as error:
        cause = str(error).splitlines()[0]
        raise NoCorpus(tr("{name} cannot be read as Parquet: {cause}", name=name, cause=cause)) from None


def row_group_sizes(data: IO[bytes]) -> list[int]:
    """In bytes, unpacked. For a file that `parquet_rows` can read."""
    from pyarrow import parquet

    metadata = parquet.read_metadata(data)
    return [metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups)]
