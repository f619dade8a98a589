"""Filters on what a document says: its language, listed terms, and the user's own classifier."""

import os
import re
import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

from tokui.core.display import well_formed
from tokui.core.errors import TokuiError
from tokui.core.paths import locate
from tokui.corpus.documents import Report
from tokui.corpus.options import ReadOptions
from tokui.corpus.readers import read_file
from tokui.corpus.sources import File

Judge = Callable[[list[str]], list[str | None]]
"""For each text, why it goes; or None."""
_CHINESE = {"wuu": "zh", "yue": "zh"}  # The model takes much classical Chinese for these.
# Letters and digits, except those of scripts that are written without spaces.
_SPACED = re.compile("[^\\W\u0e00-\u109f\u1780-\u17ff\u2e80-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]")


def language_judge(wanted: list[str]) -> Judge:
    try:
        from py3langid.langid import MODEL_FILE, LanguageIdentifier
    except ImportError:
        raise TokuiError("--language needs: pip install py3langid") from None
    model = LanguageIdentifier.from_model_file(MODEL_FILE)
    if unknown := [code for code in wanted if code not in model.nb_classes]:
        raise TokuiError(f"--language {unknown[0]} is unknown. Give ISO 639-1 codes, such as zh,en,ja,ko.")

    def verdict(text: str) -> str | None:
        spread = (
            text if len(text) < 2000 else " ".join(text[at : at + 200] for at in range(0, len(text), len(text) // 8))
        )
        found = model.classify(well_formed(spread))[0]
        return None if found in wanted or _CHINESE.get(found) in wanted else _CHINESE.get(found, found)

    return lambda texts: list(map(verdict, texts))


def blocklist_judge(name: str) -> Judge:
    from ahocorasick_rs import AhoCorasick

    report = Report()
    try:
        blocks = list(read_file(File(name, locate(name)), ReadOptions(format="text"), report, lambda _: None))
    except TokuiError:
        blocks = None
    if blocks is None or report.warnings:  # A wrong guess would block nothing, and say nothing.
        raise TokuiError(f"The blocklist {name} is damaged, or its encoding is unclear. Save it as UTF-8 text.")
    terms = list({line.strip().casefold() for block in blocks for line in block.text.split("\n")} - {""})
    if not terms:
        raise TokuiError(f"The blocklist {name} is empty. Put a term on each line.")
    automaton = AhoCorasick(terms)

    def verdict(text: str) -> str | None:
        text = well_formed(text).casefold()
        for term, start, end in automaton.find_matches_as_indexes(text, overlapping=True):
            if not any(
                edge > 0 and _SPACED.match(text, edge - 1) and _SPACED.match(text, edge) for edge in (start, end)
            ):
                return terms[term]
        return None

    return lambda texts: list(map(verdict, texts))


def custom_judge(name: str) -> Judge:
    """`name` is MODULE:FUNCTION. The function takes a list of texts, and gives True for each one that stays."""
    module, _, attribute = name.rpartition(":")
    if not module or not attribute:
        raise TokuiError(f"--filter takes MODULE:FUNCTION, such as my_filters:keep, not {name!r}.")
    folder, module = os.path.split(module.removesuffix(".py"))
    sys.path.append(os.path.abspath(folder))

    def users_code(call: Callable[[], Any]) -> Any:
        try:
            return call()
        except Exception as error:
            raise TokuiError(f"--filter {name} failed with {type(error).__name__}: {error}") from None

    function = users_code(lambda: getattr(import_module(module), attribute))

    def judge(texts: list[str]) -> list[str | None]:
        answers = users_code(lambda: list(function(list(map(well_formed, texts)))))
        if len(answers) != len(texts) or not users_code(lambda: all(answer in (True, False) for answer in answers)):
            raise TokuiError(f"--filter {name} must give True or False for each text, not {answers!r:.60}.")
        return [None if stays else name for stays in answers]

    return judge
