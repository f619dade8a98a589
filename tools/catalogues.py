"""Bring each catalogue in tokui/locales up to date with the source, and list what is left to translate.

python tools/catalogues.py [LOCALE]

LOCALE starts a catalogue for one more language.
"""

import ast
import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from string import Formatter
from typing import NamedTuple

import polib

from tokui.core.locales import CATALOGUES
from tokui.core.options import options_of
from tokui.corpus.options import Filters, ReadOptions
from tokui.tasks.lessons.lesson_file import built_in_messages
from tokui.tokenizer.recipe import Recipe

SOURCE = CATALOGUES.parent
MARKS = {"tr": 1, "translatable": 1, "tr_n": 2}
HEADER = {"Content-Type": "text/plain; charset=UTF-8", "Plural-Forms": "nplurals=2; plural=(n != 1);"}


class Message(NamedTuple):
    text: str
    plural: str
    file: str


def _marked_in(path: Path) -> Iterator[Message]:
    calls = (node for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.Call))
    for call in sorted(calls, key=lambda call: (call.lineno, call.col_offset)):
        arguments = call.args[: MARKS.get(getattr(call.func, "id", ""), 0)]
        if arguments and all(isinstance(argument, ast.Constant) for argument in arguments):
            text, plural, *_ = (*(argument.value for argument in arguments), "")
            yield Message(text, plural, path.relative_to(SOURCE.parent).as_posix())


def _option_labels() -> list[str]:
    """See `label_of`."""
    declared = [option.flag for holder in (Recipe, ReadOptions, Filters) for option in options_of(holder).values()]
    return ["--preset", "--clean", "--filter", *declared]


@cache
def messages() -> list[Message]:
    marked = [message for path in sorted(SOURCE.rglob("*.py")) for message in _marked_in(path)]
    labels = [Message(flag, "", "tokui/core/options.py") for flag in _option_labels()]
    return [*marked, *labels, *(Message(text, "", "tokui/tasks/lessons/shipped") for text in built_in_messages())]


def fields_of(text: str) -> set[object]:
    """Each with its conversion and format. argparse's messages have fields with %."""
    braces = {tuple(field) for _, *field in Formatter().parse(text) if field[0] is not None}
    return braces | set(re.findall(r"%(?:\(\w+\))?[sr]\b", text))


def _problem_with(entry: polib.POEntry, message: Message) -> str | None:
    translations = list(entry.msgstr_plural.values()) or [entry.msgstr]
    if not all(translations) or entry.fuzzy or entry.msgid_plural != message.plural:
        return "not translated"
    try:
        found = list(map(fields_of, translations))
    except ValueError:
        return "a brace is left open"
    allowed = [fields_of(message.plural or message.text), *([fields_of(message.text)] if len(found) > 1 else [])]
    return None if all(fields in allowed for fields in found) else "other fields"


def problems(catalogue: polib.POFile, wanted: list[Message]) -> list[str]:
    entries = {entry.msgid: entry for entry in catalogue if not entry.obsolete}
    by_text = {message.text: message for message in sorted(wanted, key=lambda message: bool(message.plural))}
    found = [f"stale: {entry.msgid}" for entry in catalogue if entry.obsolete or entry.msgid not in by_text]
    for text, message in by_text.items():
        if problem := _problem_with(entries[text], message) if text in entries else "missing":
            found.append(f"{problem}: {text}")
    return found


def updated(old: polib.POFile, wanted: list[Message]) -> polib.POFile:
    """In the source's order. Entries name files and no lines, so that moving code changes little here."""
    new = polib.POFile(wrapwidth=0)
    new.header, new.metadata = old.header, old.metadata
    forms = int(re.findall(r"nplurals=(\d+)", old.metadata["Plural-Forms"])[0])
    known, entries = {entry.msgid: entry for entry in old}, {}
    for text, plural, file in wanted:
        entry = entries.setdefault(text, polib.POEntry(msgid=text, occurrences=[(file, "")]))
        entry.msgid_plural = plural or entry.msgid_plural
    for entry in entries.values():
        before = known.get(entry.msgid)
        if before and before.msgid_plural == entry.msgid_plural:
            entry.msgstr, entry.msgstr_plural, entry.tcomment = before.msgstr, before.msgstr_plural, before.tcomment
            entry.flags = before.flags
        elif entry.msgid_plural:
            entry.msgstr_plural = dict.fromkeys(range(forms), "")
        new.append(entry)
    return new


def main() -> None:
    for locale in sys.argv[1:]:
        if not (path := CATALOGUES / f"{locale}.po").exists():
            first = polib.POFile()
            first.metadata = {"Language": locale, **HEADER}
            first.save(str(path))
    wanted = messages()
    for path in sorted(CATALOGUES.glob("*.po")):
        catalogue = updated(polib.pofile(str(path), encoding="utf-8"), wanted)
        catalogue.save(str(path), newline="\n")
        for problem in problems(catalogue, wanted):
            print(f"{path.name}: {problem}")


if __name__ == "__main__":
    main()
