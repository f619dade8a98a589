"""The `--language` filter keeps the documents that are in certain languages."""

from typing import Any

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.text import well_formed
from tokui.corpus.filter.verdict import NAMED
from tokui.corpus.report import DropReason

_LONG_TEXT, _EXCERPT, _EXCERPTS = 2000, 200, 8
_CHINESE = {"wuu": "zh", "yue": "zh"}  # The model takes much classical Chinese for these.


def _excerpts(text: str) -> str:
    if len(text) < _LONG_TEXT:
        return text
    return " ".join(text[start : start + _EXCERPT] for start in range(0, len(text), len(text) // _EXCERPTS))


class LanguageFilter:
    def __init__(self, wanted: list[str]) -> None:
        try:
            from py3langid.langid import MODEL_FILE, LanguageIdentifier
        except ImportError:
            raise TokuiError(tr("--language needs: pip install py3langid")) from None
        self._wanted, self._model = wanted, LanguageIdentifier.from_model_file(MODEL_FILE)
        if unknown := [code for code in wanted if code not in self._model.nb_classes]:
            message = tr("--language {code} is unknown. Give ISO 639-1 codes, such as zh,en,ja,ko.", code=unknown[0])
            raise TokuiError(message)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process loads the model for itself."""
        return LanguageFilter, (self._wanted,)

    def _reason(self, text: str) -> DropReason | None:
        found = self._model.classify(well_formed(_excerpts(text)))[0]
        language = _CHINESE.get(found, found)
        return None if found in self._wanted or language in self._wanted else DropReason(NAMED, language)

    def __call__(self, texts: list[str]) -> list[DropReason | None]:
        reasons = {text: self._reason(text) for text in dict.fromkeys(texts)}
        return [reasons[text] for text in texts]
