"""A file with a term on each line."""

import io

from tokui.core.announcing import announce
from tokui.core.display import well_formed
from tokui.core.errors import TokuiError, explain
from tokui.core.messages import tr
from tokui.core.paths import locate
from tokui.corpus.parsing.decoding import decoded
from tokui.corpus.report import Report


def _text_of(name: str, data: bytes) -> tuple[str, str | None]:
    """With the encoding, where that is a guess."""
    report = Report()
    try:
        found = decoded(name, io.BytesIO(data), None, report)
    except TokuiError:  # A few words of GBK are too few to tell. Little else passes as its strict core.
        return data.decode("gb2312"), "gb2312"
    return found.text.read(), found.encoding if report.warnings else None


def read_term_list(name: str) -> tuple[str, ...]:
    """Spaces around a line are dropped, since nobody sees them. ␣ stands for one that is meant."""
    try:
        text, guess = _text_of(name, locate(name).read_bytes())
    except OSError as error:
        raise TokuiError(explain(error)) from None
    except UnicodeError:
        text = None
    if text is None or "\0" in text or well_formed(text) != text:
        raise TokuiError(tr("The list {name} is damaged, or its encoding is unclear. Save it as UTF-8.", name=name))
    lines = (line.replace("\ufeff", "").strip().replace("␣", " ") for line in text.splitlines())
    if not (terms := tuple(dict.fromkeys(filter(None, lines)))):
        raise TokuiError(tr("The list {name} is empty. Put a term on each line.", name=name))
    if guess:
        news = tr(
            "{name} is read as {guess}, which is a guess. If its first term is not '{term}', save it as UTF-8.",
            name=name,
            guess=guess,
            term=terms[0][:30],
        )
        announce(news)
    return terms
