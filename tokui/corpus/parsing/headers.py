"""Tell a table's header from its first row, by how its cells compare with those below."""

import re
from enum import Enum, auto

from tokui.corpus.prose import Kind, is_sentence, kind_of

Row = list[str]

_QUESTION_MARKS = ("?", "？")
_CODED_NAME = re.compile(r"#|[^\W\d]\D*\d{0,2}\D*")
_NO_NAME = re.compile(r".*(?:[.!?。！？]|://.*)|n/a|nan|null|none", re.IGNORECASE | re.DOTALL)
# A name only tips the scales, where the values cannot.
_USUAL_NAME = re.compile(
    r"id|label|title|body|review|comment|sentence|tweet|question|prompt"
    r"|.{0,2}(?:编号|序号|标题|正文|内容|文本|评论|句子|标签|类别)|问题|答案|回答",
    re.IGNORECASE,
)


class Role(Enum):
    HEADER = auto()
    MAYBE_HEADER = auto()
    DATA = auto()


def column_of(rows: list[Row], number: int) -> list[str]:
    return [row[number] for row in rows if number < len(row) and row[number]]


def _may_be_name(cell: str) -> bool:
    kind = kind_of(cell)
    if kind is Kind.SENTENCE or _NO_NAME.fullmatch(cell):
        return False
    return kind is not Kind.MACHINE or bool(_CODED_NAME.fullmatch(cell))


def _pattern(cell: str) -> str:
    """Ids such as q1 and q27 have the same one."""
    return re.sub(r"\d+", "0", cell)


def is_machine_made(values: list[str]) -> bool:
    return bool(values) and all(kind_of(value) is Kind.MACHINE for value in values)


def _is_wordy(values: list[str]) -> bool:
    return 2 * sum(kind_of(value) >= Kind.PHRASE for value in values) > len(values)


def _is_numbering(row: Row, below: list[Row]) -> bool:
    """pandas calls unnamed columns 0, 1 and so on, after a blank for its index."""
    names = row[1:] if not row[0] else row
    has_words = any(not is_machine_made(column_of(below, at)) for at in range(len(row)))
    return has_words and names == [str(number) for number in range(len(names))]


def _is_odd_one_out(cell: str, values: list[str]) -> bool:
    """A year above sentences may be a name after all, and so may a survey's question above its answers."""
    if cell.endswith(_QUESTION_MARKS):
        return bool(values) and not any(value.endswith(_QUESTION_MARKS) for value in values)
    return kind_of(cell) is Kind.MACHINE and _is_wordy(values)


def role_of(row: Row, below: list[Row]) -> Role:
    below = [other for other in below if other != row]  # Files that were joined repeat their header.
    if _is_numbering(row, below):
        return Role.HEADER
    columns = [(cell, column_of(below, at)) for at, cell in enumerate(row) if cell]
    like_values = like_names = 0
    for cell, values in columns:
        is_unlike_a_name = not _may_be_name(cell) and not _is_odd_one_out(cell, values)
        if is_unlike_a_name or _pattern(cell) in map(_pattern, values):
            like_values += 1
        elif _USUAL_NAME.fullmatch(cell) or (is_machine_made(values) and not any(map(_may_be_name, values))):
            like_names += 1
    has_statement = any(is_sentence(cell) and not cell.endswith(_QUESTION_MARKS) for cell in row)
    if like_values:
        return Role.DATA if like_values + has_statement > like_names else Role.MAYBE_HEADER
    are_identifiers = all(cell.isascii() and cell.isidentifier() and cell.islower() for cell in row if cell)
    is_above_prose = are_identifiers and any(_is_wordy(values) for _, values in columns)
    if (like_names or is_above_prose) and not any(map(is_sentence, row)):
        return Role.HEADER
    return Role.MAYBE_HEADER
