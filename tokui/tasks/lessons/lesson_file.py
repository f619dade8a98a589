"""Find a lesson, and read its TOML file. All that can be checked is checked here, before a class sees it."""

import os
import re
from collections.abc import Collection
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.locales import current_locale
from tokui.core.options import options_of
from tokui.core.paths import is_classroom_sample, locate
from tokui.corpus.selection import Selection
from tokui.tasks.lessons.lesson import Lesson, Page, Setup, message_of
from tokui.tasks.recipe_file import checked_value, read_toml
from tokui.tokenizer.recipe import PATH, Recipe
from tokui.training.languages import check_languages

TABS = ("train", "vocabulary", "compare", "corpus", "export")
PAGE_KEYS = ("set", "ask", "choices", "answer", "hide_table", "do", "wait", "say")
SET_KEYS = ("corpus", "corpus_text", "parallel", "recipe", "step", "text", "tab")
WAIT_KEYS = ("recipe", "step", "text", "tab", "token")
LONGEST_TEXT = 280  # With no more characters than this, even Chinese leaves the panes room on a small screen.
MOST_CHOICES = 4

FOLDER = Path(__file__).parent / "shipped"
NAMES = ("merges", "ties", "unknown", "bytes", "size", "algorithms", "languages")
"""The shipped lessons are in the order in which they build on each other."""

Table = dict[str, Any]


def _table(value: Any, name: str, keys: Collection[str]) -> Table:
    if not isinstance(value, dict):
        raise TokuiError(tr("{key} takes a table, as in {key} = {{ ... }}.", key=name))
    table = {key.strip().lower().replace("-", "_"): entry for key, entry in value.items()}
    if len(table) < len(value):
        raise TokuiError(tr("{name} has one key in two spellings.", name=name))
    for key in (key for key in table if key not in keys):
        for near in get_close_matches(key, keys, 1):
            raise TokuiError(tr("There is no key {key!r}. Did you mean {near}?", key=key, near=near))
        raise TokuiError(tr("{name} has no key {key!r}. It takes {keys}.", name=name, key=key, keys=", ".join(keys)))
    return table


def _text(value: Any, key: str) -> str:
    if not isinstance(value, str):
        raise TokuiError(tr("{key} takes a text in quotes.", key=key))
    return value.strip()


def _words(value: Any, key: str) -> str:
    """Check a text that the learner reads. It is wrapped to the screen, so the file's own line breaks go."""
    words = " ".join(_text(str(value) if type(value) is int else value, key).split())
    if len(words) > LONGEST_TEXT:
        raise TokuiError(tr("{key} is over {limit} characters. Make it two pages.", key=key, limit=LONGEST_TEXT))
    return words


def _step(value: Any) -> int | None:
    written = str(value).strip().lower()
    if written == "end":
        return None
    if not re.fullmatch("[0-9]{1,9}", written):
        raise TokuiError(tr('step takes a whole number, or "end".'))
    return int(written)


def _tab(value: Any) -> str:
    if (code := _text(value, "tab").lower()) not in TABS:
        raise TokuiError(tr("There is no tab {name!r}. The tabs are {names}.", name=value, names=", ".join(TABS)))
    return code


def _recipe(value: Any, before: Recipe) -> Recipe:
    names = [name for name in options_of(Recipe) if name not in options_of(Recipe, PATH)]
    changes = {key: checked_value(key, entry) for key, entry in _table(value, "recipe", ["preset", *names]).items()}
    if "preset" in changes:
        return Recipe.preset(changes.pop("preset"), **changes)
    return before.edited(**changes)


def _corpus_file(name: str, folder: Path) -> str:
    if name and os.path.exists(beside := folder / os.path.expanduser(name)):
        return os.path.abspath(beside)
    if name.startswith("samples/") and os.path.isfile(locate(name)):
        return name
    raise TokuiError(tr("There is no corpus {name!r}, beside the lesson or among the samples.", name=name))


def _on_new_corpus(table: Table, folder: Path) -> Setup:
    if "corpus" in table and "corpus_text" in table:
        raise TokuiError(tr("Give corpus or corpus_text, but not both."))
    if "corpus" in table:
        given = table["corpus"] if isinstance(table["corpus"], list) and table["corpus"] else [table["corpus"]]
        names = tuple(_corpus_file(_text(name, "corpus"), folder) for name in given)
        preset = "classroom" if len(names) == 1 and is_classroom_sample(names[0]) else "default"
        return Setup(names, False, Recipe.preset(preset), 0, None, "train")
    if not (text := _text(table["corpus_text"], "corpus_text")):
        raise TokuiError(tr("corpus_text is empty."))
    return Setup((text,), True, Recipe.preset("classroom"), 0, None, "train")


def _changed(setup: Setup, table: Table) -> Setup:
    """`set` and `wait` are written alike, as what differs from the setup before."""
    if "recipe" in table:
        setup = setup._replace(recipe=_recipe(table["recipe"], setup.recipe), step=0)
    return setup._replace(
        step=_step(table["step"]) if "step" in table else setup.step,
        text=_text(table["text"], "text") if "text" in table else setup.text,
        tab=_tab(table["tab"]) if "tab" in table else setup.tab,
        token=_text(table["token"], "token") if "token" in table else None,
    )


def _question(table: Table) -> tuple[str, tuple[str, ...], str]:
    if not table.keys() & {"ask", "choices", "answer"}:
        return "", (), ""
    ask, answer = (_words(table.get(key, ""), key) for key in ("ask", "answer"))
    if not (ask and answer and "choices" in table):
        raise TokuiError(tr("A question needs all of ask, choices and answer."))
    listed = table["choices"] if isinstance(table["choices"], list) else []
    choices = tuple(dict.fromkeys(filter(None, (_words(choice, "choices") for choice in listed))))
    if len(choices) != len(listed) or not 2 <= len(choices) <= MOST_CHOICES:
        raise TokuiError(tr("choices takes a list of 2 to {most} different texts.", most=MOST_CHOICES))
    if answer not in choices:
        raise TokuiError(tr("The answer {answer!r} is not one of the choices. Write it out in full.", answer=answer))
    return ask, choices, answer


def _page(value: Any, before: Setup | None, folder: Path) -> Page:
    table = _table(value, "page", PAGE_KEYS)
    set_up = _table(table.get("set", {}), "set", SET_KEYS)
    if set_up.keys() & {"corpus", "corpus_text"}:
        before = _on_new_corpus(set_up, folder)
    if before is None:
        raise TokuiError(tr('The first page needs a corpus, as in set.corpus = "samples/classroom.txt".'))
    start = _changed(before, set_up)
    if "parallel" in set_up:
        parallel = _corpus_file(_text(set_up["parallel"], "parallel"), folder)
        start = start._replace(
            recipe=start.recipe.but(parallel=parallel), step=0 if "step" not in set_up else start.step
        )
    check_languages(Selection(start.corpus), start.recipe)
    end = _changed(start, _table(table.get("wait", {}), "wait", WAIT_KEYS))
    do, say = (_words(table.get(key, ""), key) for key in ("do", "say"))
    if not say:
        raise TokuiError(tr("Every page needs say."))
    if bool(do) != (end != start):
        raise TokuiError(tr("do and wait go together, and wait must name something that is not so yet."))
    if not isinstance(hides_table := table.get("hide_table", False), bool):
        raise TokuiError(tr("{key} takes true or false, without quotes.", key="hide_table"))
    return Page(start, end, *_question(table), hides_table, do, say)


def _lesson(path: Path) -> Lesson:
    table = _table(read_toml(path), tr("A lesson"), ("title", "page"))
    if not (isinstance(table.get("page"), list) and table["page"]):
        raise TokuiError(tr("It has no pages. Begin each with [[page]]."))
    pages: list[Page] = []
    for number, value in enumerate(table["page"], 1):
        try:
            pages.append(_page(value, pages[-1].end if pages else None, path.parent))
        except TokuiError as error:
            raise TokuiError(tr("Page {number}: {problem}", number=number, problem=error)) from None
    return Lesson(path.stem, _words(table.get("title", ""), "title") or path.stem, tuple(pages))


def _read_lesson(path: Path) -> Lesson:
    try:
        return _lesson(path)
    except TokuiError as error:
        raise TokuiError(tr("{name}: {problem}", name=path, problem=error)) from None


def built_in_lessons() -> list[Lesson]:
    return [find_lesson(name) for name in NAMES]


def built_in_messages() -> list[str]:
    """List every text of the shipped lessons, for the catalogue of translations."""
    paths = [*(FOLDER / f"{name}.toml" for name in NAMES), *sorted(FOLDER.glob("*/*.toml"))]
    return list(dict.fromkeys(message_of(text) for lesson in map(_read_lesson, paths) for text in lesson.texts()))


def find_lesson(name: str) -> Lesson:
    """Find a shipped lesson by its name, or a file by its path. A language may have a version on a text of its own."""
    if name in NAMES:
        own = FOLDER / current_locale() / f"{name}.toml"
        return _read_lesson(own if own.exists() else FOLDER / own.name)._replace(is_shipped=True)
    if not os.path.exists(path := os.path.expanduser(name)):
        raise TokuiError(
            tr("There is no lesson or file {name!r}. The lessons are {names}.", name=name, names=", ".join(NAMES))
        )
    return _read_lesson(Path(path))
