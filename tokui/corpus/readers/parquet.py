"""Stream the rows of Parquet and Arrow files as records, with only the columns that may hold their text."""

import json
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import IO, Any

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr, translatable
from tokui.corpus.chat.dialects import ALL_TALKS, BESIDE_TURNS
from tokui.corpus.chat.preferences import is_verdict
from tokui.corpus.chat.slots import Slot, slot_of
from tokui.corpus.coverage import TEXT, Coverage
from tokui.corpus.field_paths import paths_in
from tokui.corpus.fields.extract import record_documents
from tokui.corpus.fields.extras import any_has_prose, prose_test
from tokui.corpus.options import ReadOptions
from tokui.corpus.records import Inside, NoCorpus, Records
from tokui.corpus.report import Report

BATCH_ROWS = 256
_ROW = translatable("row {key}")
_ARROW_FILE_START = b"ARROW1"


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


def _parsed_json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _decoder(field: Any) -> Callable[[Any], Any] | None:
    """Give a function that makes a value of that Arrow field as JSON would have it, or None if it is so already."""
    import pyarrow

    kind, decode = field.type, None
    # Before version 19, pyarrow has the name of this type only in the field's metadata.
    extension = getattr(kind, "extension_name", "").encode() or (field.metadata or {}).get(b"ARROW:extension:name")
    if extension == b"arrow.json":
        return _parsed_json
    if pyarrow.types.is_map(kind):
        decode = _decoder(kind.item_field)
        return lambda pairs: {str(key): _decoded(decode, value) for key, value in pairs}
    if pyarrow.types.is_struct(kind) and (members := _decoders(kind)):
        return partial(_with_decoded, members)
    if hasattr(kind, "value_field") and (decode := _decoder(kind.value_field)):
        return lambda items: [_decoded(decode, item) for item in items]
    return None


def _decoded(decode: Callable[[Any], Any] | None, value: Any) -> Any:
    return value if decode is None or value is None else decode(value)


def _decoders(fields: Any) -> dict[str, Callable[[Any], Any]]:
    return {field.name: decode for field in fields if (decode := _decoder(field))}


def _with_decoded(decoders: dict[str, Callable[[Any], Any]], row: dict[str, Any]) -> dict[str, Any]:
    return row | {name: _decoded(decode, row[name]) for name, decode in decoders.items()}


def _python_rows(batch: Any) -> list[dict[str, Any]]:
    """Convert an Arrow record batch. `datasets` stores objects that differ in their fields as strings of JSON."""
    import pyarrow

    schema = pyarrow.schema([field.with_type(_python_type(field.type)) for field in batch.schema])
    rows = (batch if schema.equals(batch.schema) else pyarrow.table(batch).cast(schema)).to_pylist()
    decoders = _decoders(batch.schema)
    return [_with_decoded(decoders, row) for row in rows] if decoders else rows


def _is_within(path: str, column: str) -> bool:
    return f"{path}.".lower().startswith(f"{column}.".lower())


def _string_paths(file: Any) -> list[str]:
    return [column.path for column in file.schema if column.logical_type.type in ("STRING", "JSON")]


def _sample(file: Any, named: list[str]) -> list[dict[str, Any]]:
    """Read the strings of some rows from the start, the middle and the end."""
    others = (path for path in _string_paths(file) if not any(_is_within(path, column) for column in named))
    wanted, rows = [*named, *others], []
    for group in sorted({0, file.num_row_groups // 2, file.num_row_groups - 1}):
        if (batch := next(file.iter_batches(BATCH_ROWS, [group], wanted), None)) is not None:
            rows += _python_rows(batch)
    return rows


def _is_said(column: str) -> bool:
    return slot_of(column) is not Slot.OTHER or column.lower() in ALL_TALKS


def _possible_columns(file: Any, field: str | None) -> list[str]:
    """List the columns that any row may need: for its text, or to tell which answer is right."""
    names = file.schema_arrow.names
    if field:
        paths = [field, *paths_in(field), *BESIDE_TURNS, "current_node"]
        return [name for name in names if is_verdict(name) or any(_is_within(path, name.strip()) for path in paths)]
    strings = _string_paths(file)
    with_prose = [name for name in names if any(_is_within(path, name) and prose_test(path) for path in strings)]
    said = list(filter(_is_said, names))
    return [name for name in names if name in with_prose or name in said or (said and is_verdict(name))]


class _Columns:
    """This chooses the columns to read, and estimates what the others hold."""

    def __init__(self, file: Any, field: str | None) -> None:
        names, possible = file.schema_arrow.names, _possible_columns(file, field)
        rows, trial = _sample(file, possible), Report()
        with suppress(NoCorpus):
            list(record_documents("", enumerate(rows), field, trial))
        self._found, self._rows = trial.coverage, len(rows)
        needed = [name for name in names if name in possible or self._holds(name, self._found.read)]
        self.needed = needed if self._found.read else names
        is_plain = field is None and TEXT in names and not any(map(_is_said, names))
        flat = [column.name for column in file.schema_arrow if str(column.type) in ("string", "large_string")]
        self._metadata = (
            [name for name in needed if name in flat and name not in self._found.read]
            if is_plain and TEXT in flat
            else []
        )

    @staticmethod
    def _holds(column: str, paths: Counter[str]) -> bool:
        return any(_is_within(path, column) for path in paths)

    def rows(self, batch: Any, coverage: Coverage) -> list[dict[str, Any]]:
        """Beside a `text`, a column that has no prose in these rows is only counted, which is far quicker."""
        if not self._metadata or not all(texts := batch[TEXT].to_pylist()):
            return _python_rows(batch)
        others = [name for name in self.needed if name != TEXT]
        for name in self._metadata:
            values = list(filter(None, batch[name].to_pylist()))
            if not any_has_prose(name, values):
                coverage.left.update({coverage.name_for(name): sum(map(len, values))} if values else {})
                others.remove(name)
        if others:
            return _python_rows(batch.select([name for name in self.needed if name == TEXT or name in others]))
        return [{TEXT: text} for text in texts]

    def estimate(self, coverage: Coverage, rows: int) -> None:
        """Count what that many more rows hold in the other columns."""
        for path in self._found.paths:
            name = coverage.name_for(path)
            if not any(_is_within(path, column) for column in self.needed):
                coverage.estimated.add(name)
                coverage.left[name] += round(self._found.left[path] * rows / self._rows)
                if path in self._found.left_prose:
                    coverage.left_prose[name] += round(self._found.left_prose[path] * rows / self._rows)


def _rows(file: Any, options: ReadOptions, coverage: Coverage, groups: range | None) -> Records:
    columns = _Columns(file, options.field) if file.metadata.num_rows and not options.KEEPS_RECORDS else None
    done = sum(file.metadata.row_group(group).num_rows for group in range(groups.start if groups else 0))
    for batch in file.iter_batches(BATCH_ROWS, list(groups) if groups else None, columns.needed if columns else None):
        if columns:
            columns.estimate(coverage, len(batch))
        for number, row in enumerate(columns.rows(batch, coverage) if columns else _python_rows(batch), done + 1):
            yield Inside(_ROW, number), row
        done += len(batch)


def parquet_rows(
    name: str, data: IO[bytes], options: ReadOptions, coverage: Coverage, groups: range | None = None
) -> Records:
    """Yield the rows of some row `groups`, or of all."""
    try:
        from pyarrow import ArrowException, parquet
    except ImportError:
        raise TokuiError(tr("{name} is Parquet, which needs: pip install pyarrow", name=name)) from None
    try:
        yield from _rows(parquet.ParquetFile(data, buffer_size=1 << 20, pre_buffer=False), options, coverage, groups)
    except (ArrowException, OSError, UnicodeError, OverflowError) as error:
        cause = str(error).splitlines()[0]
        raise NoCorpus(tr("{name} cannot be read as Parquet: {cause}", name=name, cause=cause)) from None


def row_group_sizes(data: IO[bytes]) -> list[int]:
    """Give each row group's unpacked bytes. The file must be one that `parquet_rows` can read."""
    from pyarrow import parquet

    metadata = parquet.read_metadata(data)
    return [metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups)]


def arrow_rows(name: str, data: IO[bytes]) -> Records:
    try:
        from pyarrow import ArrowException, ipc
    except ImportError:
        raise TokuiError(tr("{name} is Arrow, which needs: pip install pyarrow", name=name)) from None
    try:
        if data.peek(len(_ARROW_FILE_START)).startswith(_ARROW_FILE_START):  # type: ignore[attr-defined]
            file = ipc.open_file(data)
            batches = map(file.get_batch, range(file.num_record_batches))
        else:
            batches = ipc.open_stream(data)
        parts = (batch.slice(at, BATCH_ROWS) for batch in batches for at in range(0, len(batch), BATCH_ROWS))
        for number, row in enumerate(chain.from_iterable(map(_python_rows, parts)), 1):
            yield Inside(_ROW, number), row
    except (ArrowException, OSError, UnicodeError) as error:
        cause = str(error).partition("\n")[0]
        raise NoCorpus(tr("{name} cannot be read as Arrow: {cause}", name=name, cause=cause)) from None
