"""A file with a term on each line."""

import io

from tokui.core.display import well_formed
from tokui.core.errors import TokuiError, explain
from tokui.core.messages import tr
from tokui.core.paths import locate
from tokui.corpus.parsing.decoding import UnclearEncoding, decoded
from tokui.corpus.parsing.records import NoCorpus
from tokui.corpus.report import Report


def read_term_list(name: str) -> tuple[str, ...]:
    """Spaces around a line are dropped, since nobody sees them. ␣ stands for one that is meant."""
    try:
        text = decoded(name, io.BytesIO(locate(name).read_bytes()), None, Report()).text.read()
    except OSError as error:
        raise TokuiError(explain(error)) from None
    except UnclearEncoding as error:
        message = tr(
            "The encoding of the list {name} is unclear; it may be {guess}. Save it as UTF-8.",
            name=name,
            guess=error.guess,
        )
        raise TokuiError(message) from None
    except (NoCorpus, UnicodeError):
        text = None
    if text is None or "\0" in text or well_formed(text) != text:
        raise TokuiError(tr("The list {name} is damaged, or its encoding is unclear. Save it as UTF-8.", name=name))
    lines = (line.replace("\ufeff", "").strip().replace("␣", " ") for line in text.splitlines())
    if not (terms := tuple(dict.fromkeys(filter(None, lines)))):
        raise TokuiError(tr("The list {name} is empty. Put a term on each line.", name=name))
    return terms
