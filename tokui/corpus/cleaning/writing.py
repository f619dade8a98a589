"""A value as a line of JSON."""

import base64
import json
from collections.abc import Iterator
from typing import IO, Any

from tokui.corpus.cleaning.slicing import slices_of
from tokui.corpus.values import MAX_DEPTH


def _as_text(value: Any) -> str:
    """For what JSON has no type for."""
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)


_strict_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=_as_text).encode


def _to_json(value: Any) -> str:
    try:
        return _strict_json(value)
    except ValueError:  # JSON has no NaN and no infinity.
        return _strict_json(json.loads(json.dumps(value, default=_as_text), parse_constant=lambda _: None))


def _fragments(value: Any, depth: int = 0) -> Iterator[str]:
    """Together they are `_to_json(value)`."""
    if isinstance(value, str):
        yield '"'
        yield from (_to_json(part)[1:-1] for part in slices_of(value))
        yield '"'
    elif isinstance(value, dict) and value and depth < MAX_DEPTH:
        for number, (name, item) in enumerate(value.items()):
            yield (", " if number else "{") + _to_json(str(name)) + ": "
            yield from _fragments(item, depth + 1)
        yield "}"
    elif isinstance(value, list) and value and depth < MAX_DEPTH:
        for number, item in enumerate(value):
            yield ", " if number else "["
            yield from _fragments(item, depth + 1)
        yield "]"
    else:
        yield _to_json(value)


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "backslashreplace")  # A lone surrogate goes back to its escape.


def write_line(file: IO[bytes], value: Any, *, is_long: bool) -> None:
    """A long one is written bit by bit, which is slower but takes no copy."""
    if is_long:
        file.writelines(map(_encoded, _fragments(value)))
        file.write(b"\n")
    else:
        file.write(_encoded(_to_json(value)) + b"\n")
